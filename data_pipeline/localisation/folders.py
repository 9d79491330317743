"""Decides what becomes of each file when a folder is translated into another."""

import logging
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from data_pipeline.localisation.file_formats import registry
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import ending_of, replacing

logger = logging.getLogger(__name__)

TEXT = "text"
MAX_FILES = 1_000_000
_FOR_PROGRAMS = re.compile(
    r"(?i)(robots|humans|security|ads|cmakelists|licen[cs]e|copying|(.*-)?requirements(-.*)?)\.txt"
    r"|(package(-lock)?|composer|[jt]sconfig(\..*)?|.*[.-]schema)\.json"
    r"|(gradle(-wrapper)?|local|log4j2?|logging|application(-.*)?)\.properties"
)
"""Files that have a document's ending, but are read by a program and not by people."""


class FolderFile(NamedTuple):
    """A file of the input folder, and where it goes.

    Attributes:
        source: Its path.
        output: The same path in the output folder.
        file_format: A key of `FILE_FORMATS`, `TEXT` for lines, or None if it is only copied.
    """

    source: Path
    output: Path
    file_format: str | None

    def copy(self) -> None:
        """A newer file in the output stays: it may be a picture that was localised by hand."""
        if self.output.exists() and self.output.stat().st_mtime >= self.source.stat().st_mtime:
            return
        with self.source.open("rb") as original, replacing(self.output, compress=False) as copy:
            shutil.copyfileobj(original, copy)
        shutil.copystat(self.source, self.output)


def files_of(folder: Path, output: Path | None, only: str | None = None) -> list[FolderFile]:
    """The folder's files in the order of their names. `only` is the one format to translate."""
    if output and output.exists() and not output.is_dir():
        raise InputError(f"{output}: is a file, and {folder} is a folder; give a folder as output")
    files: list[FolderFile] = []
    for path in _walk(folder, output):
        kind = _format_of(path)
        place = (output or folder) / path.relative_to(folder)
        files.append(FolderFile(path, place, kind if only in (None, kind) else None))
        if len(files) > MAX_FILES:
            raise InputError(f"{folder}: has over {MAX_FILES:,} files; give a smaller folder")
    if not any(file.file_format for file in files):
        known = only or ", ".join([*registry.document_formats(), TEXT])
        raise InputError(f"{folder}: has no file to translate; give a folder with files of {known}")
    return files


def bilingual_files(folder: Path) -> list[Path]:
    """The files that hold both a source and its translation, as XLIFF and TMX do."""
    kinds = [kind for kind in registry.FILE_FORMATS.values() if kind.is_bilingual]
    endings = {ending for kind in kinds for ending in kind.endings}
    if not (files := [path for path in _walk(folder, None) if ending_of(path) in endings]):
        raise InputError(f"{folder}: has no XLIFF, PO or TMX file; name the files to check")
    return files


def check_outputs(files: Iterable[FolderFile], inputs: Iterable[Path]) -> None:
    """Refuses to write over any of the folder's files, or over other `inputs`, by any link.

    A file that keeps its source text, as XLIFF does, may be filled in place.
    """
    files = list(files)
    read = {_identity(path) for path in (*inputs, *(file.source for file in files))}
    for source, output, file_format in files:
        if output.exists() and _identity(output) in read:
            kind = registry.FILE_FORMATS.get(file_format or "")
            is_harmless = not file_format or (kind and kind.is_bilingual)
            if not (is_harmless and output.samefile(source)):
                raise InputError(
                    f"{output}: is an input, and would be overwritten; give another output folder"
                )


def _identity(path: Path) -> object:
    return (status.st_dev, status.st_ino) if path.exists() and (status := path.stat()) else None


def _format_of(path: Path) -> str | None:
    if _FOR_PROGRAMS.fullmatch(path.name):
        return None
    name = registry.format_of(path)
    return (
        name if name in registry.document_formats() else TEXT if ending_of(path) == ".txt" else None
    )


def _walk(folder: Path, output: Path | None) -> Iterator[Path]:
    """Leaves out what is hidden, the output, and links that lead to a folder or out of this one."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror}); check its mode")

    root, skipped = folder.resolve(), output and output.resolve()
    for parent, folders, names in os.walk(folder, onerror=refuse):
        # Word keeps a lock file named `~$name.docx` beside an open document.
        paths = [Path(parent, n) for n in sorted(folders + names) if not n.startswith((".", "~$"))]
        folders.clear()
        for path in paths:
            real = Path(os.path.realpath(path))
            if path.is_file() and real.is_relative_to(root):
                yield path
            elif path.is_symlink() or not path.is_dir():
                logger.warning(
                    "%s: is not a file of this folder, but a link or device; left out", path
                )
            elif real != skipped:
                folders.append(path.name)
