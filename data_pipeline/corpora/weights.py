"""Reads sentence weights: a file with one number for each line of a corpus."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

from data_pipeline.corpora.parallel import Pair, ParallelFiles
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines

MAX_WEIGHT = 10_000


def with_weights(files: ParallelFiles, path: Path | None) -> Iterator[tuple[Pair, float]]:
    """Yields each pair with its weight from `path`, or with weight 1 if `path` is None."""
    if path is None:
        yield from zip(files, itertools.repeat(1.0))
        return
    total = 0.0
    for number, (pair, line) in enumerate(itertools.zip_longest(files, read_lines(path)), 1):
        if pair is None and not line.strip():
            continue
        if pair is None or line is None:
            raise InputError(
                f"{path}:{number}: has {'fewer' if line is None else 'more'} lines than "
                f"{files.source}; give one weight for each pair"
            )
        total += (weight := _weight(line, f"{path}:{number}") if all(pair) else 0.0)
        yield pair, weight
    if not total:
        raise InputError(f"{path}: has no weight above 0; correct it or remove it")


def _weight(text: str, place: str) -> float:
    try:
        weight = float(text.replace(",", "."))
    except ValueError:
        weight = math.nan
    if not 0 <= weight <= MAX_WEIGHT:
        raise InputError(
            f"{place}: {text!r:.40} is no weight; write a number from 0 to {MAX_WEIGHT}"
        )
    return weight
