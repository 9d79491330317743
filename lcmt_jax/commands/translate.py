"""Translate lines of text, a document, an app's messages, or a folder of them."""

import argparse
import dataclasses
import gc
import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from data_pipeline.localisation.file_formats.registry import FILE_FORMATS
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import ending_of
from data_pipeline.support.heap import without_cycle_collection
from data_pipeline.terminology.requests import has_json_lines
from data_pipeline.terminology.terms import Request
from data_pipeline.terminology.wmt import is_wmt23
from lcmt_jax.commands import options
from lcmt_jax.commands.runtime import set_up_jax
from lcmt_jax.inference.modes import MODES
from lcmt_jax.inference.options import TERM_FORMS, TranslationOptions
from lcmt_jax.model.settings import INFERENCE_DTYPES

if TYPE_CHECKING:
    from lcmt_jax.inference.translation import Translation
    from lcmt_jax.translator import Translator

logger = logging.getLogger(__name__)

TERMS_UNMET = 1

Translate = Callable[[Iterable[Request]], Iterator["Translation"]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_path(
        parser, "input", "INPUT", nargs="?", help="a file or a folder (default: standard input)"
    )
    add_model_arguments(parser)
    options.add_input_arguments(parser, glossary_required=False)
    options.add_path(
        parser,
        "--memory",
        "FILE",
        action="append",
        help="reuse the exact matches of a TMX, XLIFF or PO file; repeat it for several",
    )
    parser.add_argument(
        "--mode", choices=MODES, default="hybrid", help="how terms are used (default: hybrid)"
    )
    parser.add_argument(
        "--term-form",
        choices=TERM_FORMS,
        help="how the model reads the terms (default: as it did in training)",
    )
    parser.add_argument(
        "--verbatim",
        action="store_true",
        help="do not split lines into sentences or protect their placeholders",
    )
    options.add_path(parser, "--output", "PATH", help="default: standard output")
    options.add_output_format(parser, "a row for each line, or for each unit of a document")
    options.add_path(
        parser,
        "--problems",
        "FILE",
        help="write JSONL with a row for each line or unit that has problems or skipped matches",
    )
    parser.add_argument(
        "--n-best", type=int, default=1, metavar="N", help="list N translations in JSON output"
    )


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that `repair` has too."""
    parser.add_argument(
        "--model",
        metavar="DIR_OR_HUB_NAME",
        help="a model folder, or a Marian or T5 model (default: chosen by the languages)",
    )
    options.add_pair_arguments(parser)
    parser.add_argument(
        "--strict", action="store_true", help=f"exit with status {TERMS_UNMET} if anything is unmet"
    )
    parser.add_argument(
        "--dtype",
        choices=INFERENCE_DTYPES,
        help="default: auto, a model folder's own, and int8 for a published T5 on a CPU",
    )
    parser.add_argument("--beam", type=int, metavar="N", help="default: the model's")
    parser.add_argument(
        "--batch-size", type=int, metavar="N", help="on each device (default: the model's)"
    )
    options.add_path(
        parser, "--hunspell", "FILE.dic", help="a dictionary for more target word forms"
    )
    options.add_path(
        parser, "--source-udpipe", "MODEL", help="lemmatise and tag the source with this model"
    )


def keeps_kind(arguments: argparse.Namespace) -> bool:
    """Whether the output is the same kind of thing as INPUT: XLIFF, PO or plain text."""
    if (path := options.input_path(arguments)) and path.is_dir():
        return False
    given = arguments.input_format or (ending_of(path)[1:] if path else "")
    has_terms = given in ("tsv", "jsonl", "json") or is_wmt23(path)
    if has_terms or options.writes_jsonl(arguments):
        return False
    if kind := options.document_format(arguments):
        return not FILE_FORMATS[kind].replaces_source
    # Only a file that is about to be replaced is read ahead, as a pipe can be read just once.
    source, output = path or Path("/dev/stdin"), arguments.output
    is_replaced = output and output.is_file() and source.is_file() and output.samefile(source)
    if not is_replaced or arguments.input_format:
        return True
    return not has_json_lines(output)


def run(arguments: argparse.Namespace) -> int:
    from lcmt_jax.commands import translate_job

    inputs = translate_job.read_inputs(arguments)  # A bad one is refused before the model loads.
    if arguments.n_best > 1 and not options.writes_jsonl(arguments):
        raise InputError(
            "text output has one translation a line; add --output-format jsonl to --n-best"
        )
    fields = dataclasses.fields(TranslationOptions)
    chosen = TranslationOptions(**{field.name: vars(arguments)[field.name] for field in fields})
    translator = load_translator(arguments)
    from data_pipeline.localisation.memory import Memory
    from data_pipeline.terminology.glossary.loading import Glossary

    if arguments.glossary:
        glossary = Glossary.load(arguments.glossary, *translator.languages, arguments.encoding)
        chosen = dataclasses.replace(chosen, glossary=glossary)
    if arguments.memory:
        memory = Memory.load(arguments.memory, *translator.languages)
        chosen = dataclasses.replace(chosen, memory=memory)
    counts = translate_job.Job(translator, chosen, arguments).run(inputs)
    return TERMS_UNMET if arguments.strict and counts.flagged else 0


def load_translator(arguments: argparse.Namespace) -> "Translator":
    with without_cycle_collection():
        set_up_jax()
        from lcmt_jax.translator import Translator

        gc.freeze()  # Imported modules live until exit, so the collector can skip them.

    translator = Translator.load(
        arguments.model,
        source_lang=arguments.source_lang,
        target_lang=arguments.target_lang,
        hunspell=arguments.hunspell,
        dtype=arguments.dtype,
        source_udpipe=arguments.source_udpipe,
    )
    if translator.model.generated:
        logger.info(
            "This model was trained on the demo's generated text, and knows only its grammar."
        )
    return translator
