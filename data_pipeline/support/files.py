"""Reading lines of text, and writing files so that a crash never leaves half of one."""

import gzip
import hashlib
import io
import os
import re
import shutil
import sys
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, cast

from data_pipeline.support.charsets import UNICODE, encoding_of
from data_pipeline.support.errors import InputError
from data_pipeline.support.signals import removed_if_terminated

MAX_LINE_CHARACTERS = 1_000_000
PARTIAL = ".partial-"
"""The name prefix of files and folders that are still being written."""
_SAMPLE_BYTES = 2**18
_NOT_TEXT = re.compile("[\x00\udc80-\udcff]")
_LONE_CR = re.compile("\r(?![\r\n])")
_MOST_LINKS = 40


def name_of(path: Path | None) -> str:
    return "standard input" if path is None else str(path)


def ending_of(path: Path) -> str:
    """`.po` for `App.PO.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def open_bytes(path: Path | None) -> Iterator[IO[bytes]]:
    """A plain or gzipped file, or standard input for None."""
    if path is None:
        yield sys.stdin.buffer
        return
    try:
        with gzip.open(path) if _is_gzipped(path) else path.open("rb") as stream:
            yield cast(IO[bytes], stream)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read ({reason}); check the path and file") from error


def read_bytes(path: Path | None, most: int, remedy: str) -> bytes:
    """Reads a whole file. If it has over `most` bytes, raises an error that ends in `remedy`."""
    with open_bytes(path) as stream:
        data = stream.read(most + 1)
    if len(data) > most:
        raise InputError(f"{name_of(path)}: is over {most >> 20} MB; {remedy}")
    return data


def read_lines(
    path: Path | None,
    encodings: Sequence[str] = UNICODE,
    *,
    flag: str = "",
    check_start: Callable[[bytes], None] | None = None,
) -> Iterator[str]:
    """Streams lines. U+2028 or a stray CR ends none, and so cannot misalign parallel files.

    Args:
        path: The file, or None for standard input.
        encodings: Those that the text may be in.
        flag: The flag that names its encoding, for messages.
        check_start: Is given the first bytes, and may refuse the file. A pipe is read only once.
    """
    with open_bytes(path) as stream:
        buffered = io.BufferedReader(cast(io.RawIOBase, stream), _SAMPLE_BYTES)
        start = buffered.peek()
        if check_start:
            check_start(start)
        if len(start) == _SAMPLE_BYTES:  # End it between characters, also in UTF-16.
            start = start[: (max(map(start.rfind, b"\r\n ")) + 1) // 2 * 2]
        encoding = encoding_of(start, encodings, name_of(path), flag)
        sample = start.decode(encoding, "ignore")
        ends_lines_in_cr = len(_LONE_CR.findall(sample)) > sample.count("\n")
        text = io.TextIOWrapper(
            buffered, encoding, "surrogateescape", newline=None if ends_lines_in_cr else "\n"
        )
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


def flush(paths: Iterable[Path]) -> None:
    """Waits until the files are written to the disk, so that they survive a machine crash."""
    for path in paths:
        with path.open("ab") as stream:
            os.fsync(stream.fileno())


@contextmanager
def partial_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder in `parent` for unfinished files. It is removed even on SIGTERM."""
    folder = parent / f"{PARTIAL}{uuid.uuid4().hex[:12]}"
    with removed_if_terminated(folder):
        try:
            folder.mkdir(0o700)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def descriptor_of(path: Path) -> int | None:
    """The open file descriptor that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def replacing(path: Path, *, compress: bool = True) -> Iterator[IO[bytes]]:
    """Opens a temporary file that replaces `path` once it is complete.

    With `compress`, what is written to a name that ends in `.gz` is gzipped.
    """
    # Opening /dev/stdout anew would empty a file that the shell opened for appending.
    if (descriptor := descriptor_of(path)) is not None:
        with os.fdopen(descriptor, "wb", closefd=False) as stream:
            yield stream
        return
    if path.exists() and not path.is_file():  # Such as /dev/null or a pipe.
        with path.open("wb") as stream:
            yield stream
        return
    gzipped, path = compress and _is_gzipped(path), path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with partial_folder(path.parent) as folder:
        partial = folder / path.name
        with partial.open("wb") as stream:
            # With a fixed timestamp, equal content gives an equal checksum.
            packing = gzip.GzipFile(fileobj=stream, mode="wb", mtime=0) if gzipped else None
            with packing or nullcontext(stream) as content:
                yield cast(IO[bytes], content)
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(OSError):  # There is no earlier file, or the file system has no modes.
            shutil.copymode(path, partial)
        partial.replace(path)


def write_atomically(path: Path, content: bytes | str) -> None:
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
