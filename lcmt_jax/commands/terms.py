"""Show a glossary as it was read or, given INPUT, the terms found in each sentence."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from data_pipeline.terminology.requests import json_line, request_as_json
from lcmt_jax.commands.options import (
    add_input_arguments,
    add_language_arguments,
    input_requests,
    matcher_of,
    output_stream,
    positive,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", nargs="?", type=Path, metavar="INPUT", help="sentences; - for standard input"
    )
    add_language_arguments(parser)
    add_input_arguments(parser, glossary_required=True)
    parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--one-in",
        type=positive,
        default=1,
        metavar="N",
        help="use a sample of the source terms, the same every time",
    )


def run(arguments: argparse.Namespace) -> int:
    from data_pipeline.terminology.glossary.json_lines import entry_as_json
    from data_pipeline.terminology.glossary.loading import Glossary

    languages = (arguments.source_lang, arguments.target_lang)
    glossary = Glossary.load(arguments.glossary, *languages, arguments.encoding)
    glossary = glossary.sample(arguments.one_in)
    records: Iterable[dict[str, Any]] = map(entry_as_json, glossary.entries)
    if arguments.input is not None:
        match = matcher_of(glossary, arguments).apply_outside_placeholders
        records = map(request_as_json, map(match, input_requests(arguments, languages)))
    with output_stream(arguments) as output:
        output.writelines(f"{json_line(record)}\n".encode() for record in records)
        output.flush()
    return 0
