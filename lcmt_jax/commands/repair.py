"""Put the glossary's terms into existing translations, and change as little else as possible."""

import argparse
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

from data_pipeline.localisation.file_formats import translated_files
from data_pipeline.localisation.file_formats.translated_files import JSON_LINES
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import name_of
from data_pipeline.support.progress import reporting
from data_pipeline.terminology.requests import json_line
from lcmt_jax.commands import options, translate

if TYPE_CHECKING:
    from lcmt_jax.inference.document_repair import RepairedDocument, RepairedUnit

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_path(
        parser, "source", "SOURCE", nargs="?", help="for a key-value format, the source of FILE"
    )
    options.add_path(
        parser, "input", "FILE", help="XLIFF, PO, TMX, JSONL or key-value; - for standard input"
    )
    options.add_path(parser, "--source-file", "FILE", help="the same as SOURCE")
    translate.add_model_arguments(parser)
    options.add_glossary_arguments(parser, required=False)
    parser.add_argument(
        "--input-format",
        choices=translated_files.translated_formats(),
        help="default: by FILE's ending",
    )
    options.add_path(parser, "--output", "FILE", help="may be FILE (default: standard output)")
    parser.add_argument(
        "--output-format",
        choices=("text", "jsonl"),
        help="jsonl has a row for each unit (default: jsonl if FILE or --output is JSONL)",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="write no file, and show each change as a word diff"
    )


def _format(arguments: argparse.Namespace) -> str:
    if (path := options.input_path(arguments)) and path.is_dir():
        raise InputError(f"{path}: is a folder; give one file at a time")
    return translated_files.translated_format_of(path, arguments.input_format)


def keeps_kind(arguments: argparse.Namespace) -> bool:
    """Whether the output may replace FILE. Rows of output lack the terms of JSON lines."""
    return _format(arguments) != JSON_LINES and not options.writes_jsonl(arguments)


def run(arguments: argparse.Namespace) -> int:
    path, source = options.input_path(arguments), arguments.source or arguments.source_file
    kind = _format(arguments)
    if source and not translated_files.needs_source(kind):
        raise InputError(f"{name_of(path)}: has both languages; give this one file alone")
    if kind != JSON_LINES and not arguments.glossary:
        raise InputError(f"{name_of(path)}: has no terms of its own; give --glossary")
    for file in filter(None, (path, source)):  # Before the model, which takes a while to load.
        if not file.exists():
            raise InputError(f"{file}: cannot be read, as it does not exist; check its name")
    translator = translate.load_translator(arguments)
    from data_pipeline.terminology.glossary.loading import Glossary

    languages, status = translator.languages, ["starting"]
    glossary = arguments.glossary and Glossary.load(
        arguments.glossary, *languages, arguments.encoding
    )
    with reporting(lambda: f"{name_of(path)}: {status[-1]}"):
        result = translator.repair_document(
            path,
            source=source,
            file_format=kind,
            progress=lambda done, total: status.append(f"{done} of {total} units done"),
            glossary=glossary,
            beam=arguments.beam,
            batch_size=arguments.batch_size,
        )
    if arguments.dry_run:
        for unit in result.units:
            print(*unit.word_diffs(), sep="\n", end="\n" * unit.changed)
    else:
        with options.output_stream(arguments) as output:
            output.writelines(_output(arguments, result, kind))
            output.flush()
    _report(result.units, "would be changed" if arguments.dry_run else "changed")
    is_flagged = any(unit.unmet for unit in result.units)
    return translate.TERMS_UNMET if arguments.strict and is_flagged else 0


def _output(
    arguments: argparse.Namespace, result: "RepairedDocument", kind: str
) -> Iterator[bytes]:
    if kind != JSON_LINES and not options.writes_jsonl(arguments):
        yield result.content
        return
    for unit in result.units:
        as_text = " ".join(unit.results[0].text.splitlines())
        line = as_text if arguments.output_format == "text" else json_line(unit.as_json())
        yield f"{line}\n".encode()


def _report(units: list["RepairedUnit"], verb: str) -> None:
    for unit in units:
        for message in unit.messages():
            is_term = unit.reason and ": missing term: " in message
            logger.warning("%s%s", message, f"; left, as {unit.reason}" if is_term else "")
    if not any(unit.terms for unit in units):
        logger.warning("no unit has a term; give a --glossary whose terms are in the source")
    changed, flagged = sum(u.changed for u in units), sum(bool(u.unmet) for u in units)
    logger.info("Units: %d checked, %d %s, %d with a fault", len(units), changed, verb, flagged)
