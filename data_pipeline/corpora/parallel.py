"""Sentence pairs from files: one file for each language, or one tab-separated file."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from data_pipeline.errors import InputError
from data_pipeline.files import read_lines
from data_pipeline.morphology.words import clean

Pair = tuple[str, str]


@dataclass(frozen=True)
class ParallelFiles:
    source: Path
    target: Path

    def __iter__(self) -> Iterator[Pair]:
        lines = itertools.zip_longest(read_lines(self.source), read_lines(self.target))
        for count, (source, target) in enumerate(lines):
            if source is None or target is None:
                short, long = (self.source, self.target)[:: 1 if source is None else -1]
                raise InputError(
                    f"{short} has {count} lines but {long} has "
                    f"{count + 1 + sum(1 for _ in lines)}; "
                    "each line of one must translate the same line of the other"
                )
            yield clean(source), clean(target)


def read_tab_separated(path: Path) -> Iterator[Pair]:
    for number, line in enumerate(read_lines(path), 1):
        cells = line.split("\t")
        if line.strip() and (len(cells) < 2 or "".join(cells[2:]).strip()):
            raise InputError(f"{path}:{number}: write one pair a line, as source, a tab, target")
        yield (clean(cells[0]), clean(cells[1])) if line.strip() else ("", "")
