"""Flags that several commands share."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from data_pipeline.terminology.requests import INPUT_FORMATS, read_requests
from data_pipeline.terminology.terms import Request


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise argparse.ArgumentTypeError(
            f"'{name}' is not an encoding; try utf-8 or cp1250"
        ) from None
    return name


def add_input_arguments(parser: argparse.ArgumentParser, *, glossary_required: bool) -> None:
    parser.add_argument(
        "--glossary",
        type=Path,
        required=glossary_required,
        metavar="FILE",
        help="CSV, TSV, OmegaT text, XLSX or TBX",
    )
    parser.add_argument(
        "--input-format",
        choices=INPUT_FORMATS,
        help="default: by INPUT's ending, or else text and JSON lines",
    )
    parser.add_argument(
        "--encoding",
        type=_encoding,
        metavar="NAME",
        help="of the glossary, or of INPUT if there is none (default: detected)",
    )
    parser.add_argument(
        "--input-encoding", type=_encoding, metavar="NAME", help="of INPUT (default: detected)"
    )


def input_requests(arguments: argparse.Namespace, languages: tuple[str, str]) -> Iterator[Request]:
    path = None if arguments.input in (None, Path("-")) else arguments.input
    encoding = arguments.input_encoding or (None if arguments.glossary else arguments.encoding)
    return read_requests(path, languages, arguments.input_format, encoding)
