"""Checks the files that a user supplies, before any job starts."""

import glob
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from data_pipeline.corpora.corpus import SPLITS, open_corpus
from data_pipeline.corpora.czeng_files import checked_files
from data_pipeline.corpora.parallel import ParallelFiles
from data_pipeline.morphology.lemmatizers import UDPipe
from data_pipeline.support.charsets import likely_encodings
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines
from data_pipeline.terminology.glossary.dictd import is_dictd
from data_pipeline.terminology.glossary.loading import Glossary

Languages = tuple[str, str]


class Input(NamedTuple):
    """A file that a sweep asks for: its kind in `CHECKS`, a description and a default path."""

    kind: str
    about: str
    default: Path | None = None


def _text(path: Path, languages: Languages) -> None:
    if not any(line.strip() for line in read_lines(path, likely_encodings(languages))):
        raise InputError(f"{path}: is empty; check the path")


def _parallel(stem: Path, languages: Languages) -> None:
    """`stem` is the path of the two files without their extension, the language code."""
    source, target = (stem.with_name(f"{stem.name}.{code}") for code in languages)
    if not sum(map(all, ParallelFiles(source, target, likely_encodings(languages)))):
        raise InputError(f"{source}: holds no sentence pair; check the path")


def _folder(path: Path, _: Languages) -> None:
    if not path.is_dir():
        raise InputError(f"{path}: is not a folder; check the path")


CHECKS: dict[str, Callable[[Path, Languages], object]] = {
    "text": _text,
    "parallel": _parallel,
    "folder": _folder,
    "corpus": lambda path, languages: open_corpus(str(path), *languages).checksums(*SPLITS),
    "czeng": lambda path, languages: checked_files(path, languages, backtranslated=True),
    "glossary": lambda path, languages: Glossary.load(path, *languages),
    "udpipe": lambda path, languages: UDPipe(languages[0], path),
}


def state_of(path: Path) -> list[tuple[str, int, int]]:
    """The name, size and time of each file of an input, to tell when it has changed.

    A parallel text and a dictd dictionary are two files each.
    """
    if not path.is_absolute():  # A name such as multi30k.
        return []
    if path.is_dir():
        files = [file for file in path.rglob("[!.]*") if file.is_file()]
    elif path.is_file() and not is_dictd(path):
        files = [path]
    else:
        stem = path.name.partition(".")[0] if path.exists() else path.name
        files = list(path.parent.glob(f"{glob.escape(stem)}.*"))
    return sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
