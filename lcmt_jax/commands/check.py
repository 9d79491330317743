"""Check existing translations against a glossary, and for lost placeholders, tags and numbers."""

import argparse
import gc
import logging
from collections.abc import Iterator
from pathlib import Path

from data_pipeline.localisation import folders
from data_pipeline.localisation.file_formats import translated_files
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import name_of
from data_pipeline.support.progress import reporting
from data_pipeline.terminology.requests import json_line
from lcmt_jax.commands import options, outputs

logger = logging.getLogger(__name__)

FAULTS_FOUND = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_path(
        parser,
        "files",
        "FILE",
        nargs="+",
        help="XLIFF, PO, TMX, JSONL or a folder of them; for a key-value format, a source file "
        "and then its translation; - for standard input",
    )
    options.add_language_arguments(parser)
    options.add_glossary_arguments(parser, required=False)
    options.add_path(
        parser, "--source-file", "FILE", help="the source of every key-value file among the FILEs"
    )
    parser.add_argument(
        "--input-format",
        choices=translated_files.translated_formats(),
        help="default: by each FILE's ending",
    )
    options.add_path(
        parser, "--hunspell", "FILE.dic", help="a dictionary for more target word forms"
    )
    parser.add_argument(
        "--only", choices=("terms",), help="report missing terms and broken bans, and nothing else"
    )
    options.add_path(parser, "--output", "FILE", help="default: standard output")
    options.add_output_format(parser, "a row for each unit, with or without a fault")


def _is_key_value(path: Path | None, arguments: argparse.Namespace) -> bool:
    kind = translated_files.translated_format_of(path, arguments.input_format)
    return translated_files.needs_source(kind)


def _files(arguments: argparse.Namespace) -> Iterator[tuple[Path | None, Path | None]]:
    """Each file to check, with its source file if it is in a key-value format."""
    given = iter(None if path == Path("-") else path for path in arguments.files)
    for path in given:
        if path and path.is_dir():
            yield from ((file, None) for file in folders.bilingual_files(path))
            continue
        if not _is_key_value(path, arguments):
            yield path, None
        elif source := arguments.source_file:
            if not (path and path.resolve() == source.resolve()):  # A hook passes any changed file.
                yield path, source
        elif (target := next(given, None)) and _is_key_value(target, arguments):
            yield target, path
        else:
            other = f", and {target} is not in its format" if target else ""
            raise InputError(
                f"{name_of(path)}: has only one language{other}; give the source file and then "
                "its translation, or --source-file"
            )


def run(arguments: argparse.Namespace) -> int:
    from data_pipeline.terminology.glossary.loading import Glossary
    from lcmt_jax.checker import Checker
    from lcmt_jax.inference.findings import Summary

    files, languages = list(_files(arguments)), (arguments.source_lang, arguments.target_lang)
    outputs.check_not_among(arguments, [path for path, _ in files if path and path.exists()])
    checker = Checker(
        *languages,
        glossary=arguments.glossary
        and Glossary.load(arguments.glossary, *languages, arguments.encoding),
        hunspell=arguments.hunspell,
        source_udpipe=arguments.source_udpipe,
        target_udpipe=arguments.target_udpipe,
        only_terms=arguments.only == "terms",
    )
    gc.freeze()  # The glossary and the modules live until exit, so the collector can skip them.
    summary, as_json = Summary(), options.writes_jsonl(arguments)
    with (
        reporting(lambda: f"{summary.units} units checked"),
        options.output_stream(arguments) as out,
    ):
        try:
            for path, source in files:
                before = summary.units
                for unit in checker.check_file(path, source, file_format=arguments.input_format):
                    summary.add(unit)
                    lines = [json_line(unit.as_json())] if as_json else unit.messages()
                    out.writelines(f"{line}\n".encode() for line in lines)
                if summary.units == before:
                    which = f" of a key in {source}" if source else ""
                    logger.warning("%s: has no translation%s to check", name_of(path), which)
        finally:
            out.flush()
    if not (arguments.glossary or summary.has_terms):
        logger.warning("no terms were checked; give --glossary")
    elif summary.units and not summary.has_terms:
        advice = "; name the source file first" * any(source for _, source in files)
        logger.warning("no source text has a term of the glossary%s", advice)
    for line in summary.lines():
        logger.info("%s", line)
    return FAULTS_FOUND if summary.faulty else 0
