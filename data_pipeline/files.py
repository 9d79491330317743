"""Reading lines of text, and writing files so that a crash never leaves half of one."""

import gzip
import hashlib
import io
import logging
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import charset_normalizer

from data_pipeline.errors import InputError

logger = logging.getLogger(__name__)

MAX_LINE_CHARACTERS = 1_000_000
_NOT_TEXT = re.compile("[\x00\udc80-\udcff]")


def name_of(path: Path | None) -> str:
    return "standard input" if path is None else str(path)


@contextmanager
def open_bytes(path: Path | None) -> Iterator[IO[bytes]]:
    """A plain or gzipped file, or standard input for None."""
    if path is None:
        yield sys.stdin.buffer
        return
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield cast(IO[bytes], stream)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read ({reason}); check the path and file") from error


def choose_encoding(data: bytes, candidates: Sequence[str], place: object) -> str:
    match = charset_normalizer.from_bytes(data, cp_isolation=list(candidates), threshold=2).best()
    if match is None:
        raise InputError(
            f"{place}: is not text in {', '.join(candidates)}; save it as UTF-8 or give --encoding"
        )
    if not match.encoding.startswith("utf"):
        logger.info("%s is not Unicode; reading it as %s", place, match.encoding)
    return match.encoding


def read_lines(path: Path | None, encoding: str = "utf-8") -> Iterator[str]:
    """Streams lines. Only a line feed ends one, so U+2028 and its kin never shift the rest."""
    with open_bytes(path) as stream:
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="\n")
        number = 1
        try:
            while line := text.readline(MAX_LINE_CHARACTERS + 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{name_of(path)}:{number}: is over {MAX_LINE_CHARACTERS:,} characters "
                        "long; put each sentence or paragraph on a line of its own"
                    )
                if _NOT_TEXT.search(line):
                    raise UnicodeError
                yield line.removeprefix("\ufeff").rstrip("\r\n")
                number += 1
        except UnicodeError as error:
            raise InputError(
                f"{name_of(path)}:{number}: is not {encoding} text; save the file as UTF-8"
            ) from error


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_atomically(path: Path, content: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder, path.name)
        with partial.open("wb") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
