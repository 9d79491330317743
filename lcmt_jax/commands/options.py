"""Flags that several commands share."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from data_pipeline.localisation.file_formats import registry
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import ending_of, name_of, replacing
from data_pipeline.terminology.requests import INPUT_FORMATS, read_requests
from data_pipeline.terminology.terms import Request
from lcmt_jax.config import DEFAULT_PRESET, KEYS, PRESETS

if TYPE_CHECKING:
    from data_pipeline.localisation.file_formats.units import Document
    from data_pipeline.morphology.lemmatizers import Lemmatizer
    from data_pipeline.terminology.glossary.loading import Glossary
    from data_pipeline.terminology.glossary.matching import Matcher


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise argparse.ArgumentTypeError(
            f"'{name}' is not an encoding; try utf-8 or cp1250"
        ) from None
    return name


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of at least 1")
    return int(text)


def add_path(parser: argparse.ArgumentParser, name: str, metavar: str, **options: Any) -> None:
    """`add_argument` for a file or a folder."""
    parser.add_argument(name, type=Path, metavar=metavar, **options)


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(takes_overrides=True)
    parser.allow_abbrev = False
    parser.add_argument(
        "--config",
        default="lemma_suffix",
        metavar="FILE[:PRESET]",
        help=f"a config file or a shipped config's name; the presets are {', '.join(PRESETS)} "
        f"(default: %(default)s:{DEFAULT_PRESET})",
    )
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = (
        "settings, as --config.KEY=VALUE, with their values in the preset small:\n"
        + "\n".join(
            f"  {f'{name}={key.default}':38}{key.meaning}"
            + (f" ({'|'.join(key.choices)})" if key.choices else "")
            for name, key in KEYS.items()
            if name != "preset"
        )
    )


def add_language_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source-lang", required=True, metavar="CODE")
    parser.add_argument("--target-lang", required=True, metavar="CODE")
    add_path(parser, "--source-udpipe", "MODEL", help="default: simplemma")
    add_path(parser, "--target-udpipe", "MODEL", help="default: simplemma")


def add_pair_arguments(parser: argparse.ArgumentParser) -> None:
    """For a command whose model may know its languages."""
    parser.add_argument("--source-lang", metavar="CODE", help="default: the model's, or en")
    parser.add_argument("--target-lang", metavar="CODE", help="default: the model's, if it has one")


def check_new_folder(folder: Path) -> None:
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(f"{folder}: exists and is not empty; give another --output")


def lemmatizers_of(arguments: argparse.Namespace) -> tuple["Lemmatizer", "Lemmatizer"]:
    from data_pipeline.morphology.lemmatizers import load_lemmatizer

    return (
        load_lemmatizer(arguments.source_lang, arguments.source_udpipe),
        load_lemmatizer(arguments.target_lang, arguments.target_udpipe),
    )


def matcher_of(glossary: "Glossary", arguments: argparse.Namespace) -> "Matcher":
    from data_pipeline.morphology.inflector import Inflector
    from data_pipeline.terminology.glossary.matching import Matcher
    from data_pipeline.terminology.phrases import Phrases

    source, target = lemmatizers_of(arguments)
    return Matcher(glossary, source, target, Phrases(Inflector(target, {})))


def add_test_arguments(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    add_path(
        parser,
        "--test",
        "TERMS.jsonl",
        required=required,
        help="sentences with terms and a reference, or a WMT terminology file",
    )
    parser.add_argument("--target-lang", required=True, metavar="CODE")
    parser.add_argument(
        "--source-lang",
        default="en",
        metavar="CODE",
        help="default: en",
    )
    add_path(parser, "--udpipe", "MODEL", help="lemmatise with this instead of simplemma")


def add_glossary_arguments(
    parser: argparse.ArgumentParser, *, required: bool, encoded: str = "the glossary"
) -> None:
    add_path(
        parser,
        "--glossary",
        "FILE",
        required=required,
        action="append",
        help="CSV, TSV, OmegaT text, XLSX, TBX, dictd or JSONL; repeat it to merge several",
    )
    parser.add_argument(
        "--encoding", type=_encoding, metavar="NAME", help=f"of {encoded} (default: detected)"
    )


def add_input_arguments(
    parser: argparse.ArgumentParser, *, glossary_required: bool, formats: tuple[str, ...] = ()
) -> None:
    encoded = "the glossary, or of INPUT if there is none"
    add_glossary_arguments(parser, required=glossary_required, encoded=encoded)
    parser.add_argument(
        "--input-format",
        choices=formats or (*INPUT_FORMATS, *registry.document_formats()),
        help="default: by INPUT's ending, or else text and JSON lines",
    )
    parser.add_argument(
        "--input-encoding", type=_encoding, metavar="NAME", help="of INPUT (default: detected)"
    )
    parser.add_argument(
        "--replace-copies",
        action="store_true",
        help="in XLIFF, count an unconfirmed copy of the source as an empty target",
    )
    parser.add_argument(
        "--update",
        action="store_true",
        help="in XLIFF and PO, count a target whose source has changed as empty",
    )


def add_output_format(parser: argparse.ArgumentParser, rows: str) -> None:
    parser.add_argument(
        "--output-format",
        choices=("text", "jsonl"),
        help=f"jsonl has {rows} (default: jsonl if --output ends in .jsonl)",
    )


def writes_jsonl(arguments: argparse.Namespace) -> bool:
    is_named_so = arguments.output and ending_of(arguments.output) == ".jsonl"
    return (arguments.output_format or (is_named_so and "jsonl")) == "jsonl"


def input_path(arguments: argparse.Namespace) -> Path | None:
    return None if arguments.input in (None, Path("-")) else arguments.input


def output_stream(arguments: argparse.Namespace) -> AbstractContextManager[IO[bytes]]:
    return replacing(arguments.output) if arguments.output else nullcontext(sys.stdout.buffer)


def input_requests(arguments: argparse.Namespace, languages: tuple[str, str]) -> Iterator[Request]:
    encoding = arguments.input_encoding or (None if arguments.glossary else arguments.encoding)
    return read_requests(input_path(arguments), languages, arguments.input_format, encoding)


def document_format(arguments: argparse.Namespace) -> str | None:
    """None if INPUT is read line by line."""
    kind = arguments.input_format or (arguments.input and registry.format_of(arguments.input))
    documents = registry.document_formats()
    if not kind or kind in documents:
        return kind or None
    if not arguments.input_format and ending_of(arguments.input)[1:] not in INPUT_FORMATS:
        raise InputError(
            f"{arguments.input}: is a memory ({kind}), which has no targets to fill; give a file "
            f"of {', '.join(documents)} or text, or choose an --input-format"
        )
    return None


def input_document(arguments: argparse.Namespace, languages: tuple[str, str]) -> "Document":
    path, kind = input_path(arguments), registry.FILE_FORMATS[str(document_format(arguments))]
    content, name = registry.read_whole(path), Path(name_of(path))
    update, replace_copies = vars(arguments).get("update", False), arguments.replace_copies
    return kind.open_document(
        content, name, languages, replace_copies=replace_copies, update=update
    )
