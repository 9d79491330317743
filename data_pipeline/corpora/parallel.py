"""Reads sentence pairs from two line-aligned files, one for each language."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from data_pipeline.morphology.words import clean
from data_pipeline.support.charsets import UNICODE
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines

Pair = tuple[str, str]


@dataclass(frozen=True)
class ParallelFiles:
    """A source file and a target file. Iterating yields their lines as cleaned pairs."""

    source: Path
    target: Path
    encodings: Sequence[str] = UNICODE

    def __iter__(self) -> Iterator[Pair]:
        """Either file may end in blank lines that the other lacks."""
        sources, targets = (read_lines(path, self.encodings) for path in (self.source, self.target))
        lines = itertools.zip_longest(sources, targets)
        for count, (source, target) in enumerate(lines):
            if source is not None and target is not None:
                yield clean(source), clean(target)
                continue
            rest = itertools.chain([(source, target)], lines)
            filled = (
                n for n, pair in enumerate(rest, count + 1) if "".join(filter(None, pair)).strip()
            )
            if total := max(filled, default=0):
                short, long = (self.source, self.target)[:: 1 if source is None else -1]
                raise InputError(
                    f"{short} has {count} lines but {long} has {total}; "
                    "each line of one must translate the same line of the other"
                )


def find_file(folder: Path, name: str) -> Path | None:
    """Finds a file by name in any letter case, also with `.gz`, `.txt` or `.txt.gz` added."""
    files = {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_file()}
    names = (f"{name.lower()}{ending}" for ending in ("", ".gz", ".txt", ".txt.gz"))
    return next((files[key] for key in names if key in files), None)
