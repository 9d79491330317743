"""Translate lines of text, one for one, or fill the empty targets of an XLIFF or PO file."""

import argparse
import dataclasses
import functools
import gc
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import IO, TYPE_CHECKING

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import name_of
from data_pipeline.support.heap import without_cycle_collection
from data_pipeline.terminology.glossary.concepts import warn_about
from data_pipeline.terminology.requests import json_line
from data_pipeline.terminology.terms import Request
from lcmt_jax.commands import options
from lcmt_jax.commands.runtime import set_up_jax
from lcmt_jax.inference.modes import MODES
from lcmt_jax.inference.options import TERM_FORMS, TranslationOptions
from lcmt_jax.model.settings import DTYPES

if TYPE_CHECKING:
    from data_pipeline.localisation.file_formats.units import Document
    from lcmt_jax.inference.translation import Translation

logger = logging.getLogger(__name__)

TERMS_UNMET = 1

Translate = Callable[[Iterable[Request]], Iterator["Translation"]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_path(parser, "input", "INPUT", nargs="?", help="default: standard input")
    parser.add_argument(
        "--model",
        metavar="DIR_OR_HUB_NAME",
        help="a model folder, or a Marian or T5 model (default: chosen by the languages)",
    )
    options.add_pair_arguments(parser)
    options.add_input_arguments(parser, glossary_required=False)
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
    options.add_path(parser, "--output", "FILE", help="default: standard output")
    parser.add_argument("--output-format", choices=("text", "jsonl"), default="text")
    parser.add_argument(
        "--strict", action="store_true", help=f"exit with status {TERMS_UNMET} if anything is unmet"
    )
    parser.add_argument("--dtype", choices=DTYPES, help="default: the one used in training")
    parser.add_argument("--beam", type=int, metavar="N", help="default: the model's")
    parser.add_argument(
        "--batch-size", type=int, metavar="N", help="on each device (default: the model's)"
    )
    parser.add_argument(
        "--n-best", type=int, default=1, metavar="N", help="list N translations in JSON output"
    )
    options.add_path(
        parser, "--hunspell", "FILE.dic", help="a dictionary for more target word forms"
    )


def run(arguments: argparse.Namespace) -> int:
    kind = options.document_format(arguments)
    if kind and (arguments.output_format != "text" or arguments.verbatim):
        raise InputError(f"{kind} is written as it came; leave out --output-format and --verbatim")
    if arguments.n_best > 1 and arguments.output_format != "jsonl":
        raise InputError(
            "text output has one translation a line; add --output-format jsonl to --n-best"
        )
    fields = dataclasses.fields(TranslationOptions)
    chosen = TranslationOptions(**{field.name: vars(arguments)[field.name] for field in fields})
    with without_cycle_collection():
        set_up_jax()
        from data_pipeline.terminology.glossary.loading import Glossary
        from lcmt_jax.translator import Translator

        gc.freeze()  # Imported modules live until exit, so the collector can skip them.

    translator = Translator.load(
        arguments.model,
        source_lang=arguments.source_lang,
        target_lang=arguments.target_lang,
        hunspell=arguments.hunspell,
        dtype=arguments.dtype,
    )
    if translator.model.generated:
        logger.info(
            "This model was trained on the demo's generated text, and knows only its grammar."
        )
    if arguments.glossary:
        glossary = Glossary.load(arguments.glossary, *translator.languages, arguments.encoding)
        chosen = dataclasses.replace(chosen, glossary=glossary)
    translate = functools.partial(translator.stream, options=chosen)
    with options.output_stream(arguments) as output:
        if kind:
            document = options.input_document(arguments, translator.languages)
            all_met = _fill(translate, document, output)
        else:
            requests = options.input_requests(arguments, translator.languages)
            all_met = _print(translate(requests), arguments, output)
    return TERMS_UNMET if arguments.strict and not all_met else 0


def _print(
    results: Iterable["Translation"], arguments: argparse.Namespace, output: IO[bytes]
) -> bool:
    all_met, as_json = True, arguments.output_format == "jsonl"
    for number, result in enumerate(results, 1):
        line = json_line(result.as_json(n_best=arguments.n_best > 1)) if as_json else result.text
        output.write(f"{line}\n".encode())
        if result.unmet:
            all_met, what = False, "left untranslated" if result.untranslated else "unmet"
            place = f"{name_of(arguments.input)}:{number}"
            logger.warning("%s: %s: %s", place, what, ", ".join(result.unmet))
    output.flush()
    return all_met


def _fill(translate: Translate, document: "Document", output: IO[bytes]) -> bool:
    from lcmt_jax.inference.documents import fill

    content, filled, problems = fill(document, translate)
    output.write(content)
    output.flush()
    for problem in problems:
        logger.warning("%s", problem)
    warn_about(
        document.skipped,
        "looks unfinished, but is not a plain empty target; left alone"
        + ". If it copies the source, give --replace-copies" * document.is_xml,
    )
    logger.info(
        "Filled %d of %d empty targets, marked for review", filled, len(document.empty_targets)
    )
    return not problems and not document.skipped
