"""Translate lines of text, one for one, or fill the empty targets of an XLIFF or PO file."""

import argparse
import dataclasses
import functools
import gc
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING

from data_pipeline.localisation.file_formats.reports import UnitReport
from data_pipeline.localisation.file_formats.units import Unit
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import ending_of, replacing
from data_pipeline.support.heap import without_cycle_collection
from data_pipeline.terminology.glossary.concepts import warn_about
from data_pipeline.terminology.requests import has_json_lines, json_line
from data_pipeline.terminology.terms import Request
from data_pipeline.terminology.wmt import is_wmt23
from lcmt_jax.commands import options
from lcmt_jax.commands.runtime import set_up_jax
from lcmt_jax.inference.modes import MODES
from lcmt_jax.inference.options import TERM_FORMS, TranslationOptions
from lcmt_jax.model.settings import INFERENCE_DTYPES

if TYPE_CHECKING:
    from data_pipeline.localisation.file_formats.units import Document
    from lcmt_jax.inference.translation import Translation

logger = logging.getLogger(__name__)

TERMS_UNMET = 1
_LEFT_ALONE = "looks unfinished, but is not a plain empty target; left alone"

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
    parser.add_argument(
        "--output-format",
        choices=("text", "jsonl"),
        default="text",
        help="jsonl has a row for each line, or for each unit instead of a filled document",
    )
    options.add_path(
        parser,
        "--problems",
        "FILE",
        help="write JSONL with a row for each line or unit that has problems or skipped matches",
    )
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
    parser.add_argument(
        "--n-best", type=int, default=1, metavar="N", help="list N translations in JSON output"
    )
    options.add_path(
        parser, "--hunspell", "FILE.dic", help="a dictionary for more target word forms"
    )
    options.add_path(
        parser, "--source-udpipe", "MODEL", help="lemmatise and tag the source with this model"
    )


def keeps_kind(arguments: argparse.Namespace) -> bool:
    """Whether the output is the same kind of thing as INPUT: a filled document, or plain text."""
    path = options.input_path(arguments)
    given = arguments.input_format or (ending_of(path)[1:] if path else "")
    has_terms = given in ("tsv", "jsonl", "json") or is_wmt23(path)
    if has_terms or arguments.output_format != "text":
        return False
    # Only a file that is about to be replaced is read ahead, as a pipe can be read just once.
    source, output = path or Path("/dev/stdin"), arguments.output
    is_replaced = output and output.is_file() and source.is_file() and output.samefile(source)
    if not is_replaced or arguments.input_format or options.document_format(arguments):
        return True
    return not has_json_lines(output)


def run(arguments: argparse.Namespace) -> int:
    kind = options.document_format(arguments)
    if kind and (arguments.n_best > 1 or arguments.verbatim):
        raise InputError(f"{kind} is translated unit by unit; leave out --n-best and --verbatim")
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
        source_udpipe=arguments.source_udpipe,
    )
    if translator.model.generated:
        logger.info(
            "This model was trained on the demo's generated text, and knows only its grammar."
        )
    if arguments.glossary:
        glossary = Glossary.load(arguments.glossary, *translator.languages, arguments.encoding)
        chosen = dataclasses.replace(chosen, glossary=glossary)
    translate = functools.partial(translator.stream, options=chosen)
    problems_stream = replacing(arguments.problems) if arguments.problems else nullcontext()
    all_met = True
    with problems_stream as problems, options.output_stream(arguments) as output:
        if kind:
            document = options.input_document(arguments, translator.languages)
            reports = _fill(translate, document, arguments, output)
        else:
            requests = options.input_requests(arguments, translator.languages)
            reports = _print(translate, requests, arguments, output)
        try:
            for report in reports:
                all_met &= not report.unmet
                if problems and (report.unmet or report.skipped):
                    _write(problems, json_line(report.as_json()))
        finally:  # The lines before a mistake come out before its message.
            output.flush()
    return TERMS_UNMET if arguments.strict and not all_met else 0


def _write(stream: IO[bytes], line: str) -> None:
    stream.write(f"{line}\n".encode())


def _print(
    translate: Translate,
    requests: Iterable[Request],
    arguments: argparse.Namespace,
    output: IO[bytes],
) -> Iterator[UnitReport]:
    """Writes a line for each request, and yields its report."""
    as_json, n_best = arguments.output_format == "jsonl", arguments.n_best > 1
    requests, originals = itertools.tee(requests)
    for result, request in zip(translate(requests), originals, strict=True):
        _write(output, json_line(result.as_json(n_best=n_best)) if as_json else result.text)
        if result.unmet:
            what = "left untranslated" if result.untranslated else "unmet"
            logger.warning("%s: %s: %s", request.place, what, ", ".join(result.unmet))
        yield UnitReport(
            request.place,
            request.id,
            request.source,
            result.text,
            result.unmet,
            result.skipped,
            result.untranslated,
        )


def _fill(
    translate: Translate, document: "Document", arguments: argparse.Namespace, output: IO[bytes]
) -> Iterator[UnitReport]:
    """Writes the filled document or its rows, and yields a report for each unfinished unit."""
    from lcmt_jax.inference.documents import translate_units

    as_json, edits, filled = arguments.output_format == "jsonl", [], 0
    for unit in translate_units(document, translate):
        edits += unit.edits
        filled += unit.targets
        if as_json:
            _write(output, json_line(unit.report.as_json()))
        for problem in unit.problems:
            logger.warning("%s", problem)
        yield unit.report
    if not as_json:
        output.write(document.edited(edits))
    hint = ". If it copies the source, give --replace-copies" * document.is_xml
    warn_about(document.skipped, _LEFT_ALONE + hint)
    units = document.skipped_units or [(None, Unit("", ""))] * len(document.skipped)
    for place, (id_, text) in zip(document.skipped, units, strict=True):
        yield UnitReport(place, id_, text.source, text.target, [_LEFT_ALONE])
    logger.info(
        "%s %d of %d empty targets; review them before use",
        *("Translated" if as_json else "Filled", filled, len(document.empty_targets)),
    )
