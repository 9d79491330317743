"""Sorts sentences into queues that need few array shapes, as each takes seconds to compile."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

SHORT_INPUT = 16
LONG_INPUT = 48
"""Longer inputs are searched in a small batch, as their caches take much memory."""
FEW_SENTENCES = 32
"""Fewer sentences than this join those of the next size up: padding costs less than compiling."""
SMALL_BATCH = 4
"""A small batch has this many times fewer rows than a full one."""


class SearchSize(NamedTuple):
    """The size of one sentence's search, by which it is queued.

    Attributes:
        level: The size class of its term tables or its lattice, or -1 if it has neither.
        effort: An estimate of the steps that it will take.
        steps: The length limit of its output.
        length: The number of pieces in its input.
    """

    level: int
    effort: int
    steps: int
    length: int


class Queue(NamedTuple):
    """Sentences that take turns in the rows of one batch, the longest first.

    Attributes:
        indices: The sentences.
        sizes: The length that the input of each is padded to.
        rows: The sentences that each device searches at once.
        level: The size class that their tables are padded to.
    """

    indices: list[int]
    sizes: list[int]
    rows: int
    level: int

    def size_for(self, size: int, steps: int) -> int:
        """The smallest of this queue's shapes that has room for an input and for `steps` steps."""
        larger = (self.sizes[0] * 2**power for power in itertools.count(1))
        sizes = itertools.chain(sorted(set(self.sizes)), larger)
        return next(own for own in sizes if own >= size and steps_in(own) >= steps)


def steps_in(size: int) -> int:
    """The steps that a cache has room for, if its inputs are padded to `size`.

    Attention reads the whole cache, so it is kept tight, and grows if a translation needs more.
    """
    return size * 5 // 4 + 4


def queues_of(needs: Mapping[int, SearchSize], batch_size: int, devices: int) -> list[Queue]:
    small, queues = -(-batch_size // SMALL_BATCH), []
    groups = collections.defaultdict(list)
    for index, level in zip(needs, _merged([need.level for need in needs.values()]), strict=True):
        groups[level].append(index)
    for level, indices in groups.items():
        short = [index for index in indices if needs[index].length <= LONG_INPUT]
        # A full batch is mostly idle unless there is enough work beside the slowest sentence.
        efforts = [needs[index].effort for index in short]
        if short and sum(efforts) >= max(efforts) * batch_size * devices:
            queues.append(_queue(needs, short, batch_size, level, is_full=True))
            indices = sorted({*indices} - {*short})
        if indices:
            queues.append(_queue(needs, indices, small if len(indices) > 2 else 1, level))
    return queues


def _queue(
    needs: Mapping[int, SearchSize],
    indices: list[int],
    rows: int,
    level: int,
    *,
    is_full: bool = False,
) -> Queue:
    def size_of(need: SearchSize) -> int:
        fitting = (size for size in _sizes(is_full) if steps_in(size) >= need.effort)
        return next(size for size in fitting if size >= need.length)

    sizes = dict(zip(indices, _merged([size_of(needs[index]) for index in indices]), strict=True))
    indices = sorted(indices, key=lambda index: (-sizes[index], -needs[index].effort))
    return Queue(indices, [sizes[index] for index in indices], rows, level)


def _sizes(is_full: bool) -> Iterator[int]:
    """Small batches have fewer shapes, as they do too little work to repay compiling more."""
    bases = (SHORT_INPUT, SHORT_INPUT * 3 // 2) if is_full else (LONG_INPUT,)
    return (base * 2**power for power in itertools.count() for base in bases)


def _merged(sizes: Sequence[int]) -> Iterable[int]:
    """The sizes, with each rare one raised to the next that occurs. -1 stays as it is."""
    counts, raised, waiting = collections.Counter(sizes), {-1: -1}, []
    for size in sorted(counts.keys() - {-1}):
        waiting.append(size)
        raised.update(dict.fromkeys(waiting, size))
        if sum(counts[own] for own in waiting) >= FEW_SENTENCES:
            waiting = []
    return [raised[size] for size in sizes]
