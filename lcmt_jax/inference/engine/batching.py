"""Sorts sentences into batches of a few shapes, as each shape takes seconds to compile."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lcmt_jax.decoding.settings import OutputLimit

SHORT_INPUT = 24
"""The batch size is for inputs of this many pieces. Longer ones come in smaller batches."""
SPARE_STEPS = 32
"""Extra decoding steps for a bucket whose sentences have terms to enforce."""
FEW_SENTENCES = 32
"""A bucket with fewer sentences joins the next size up: padding costs less than compiling."""
MANY_HYPOTHESES = 512
WIDE_MODEL = 512


class SearchSize(NamedTuple):
    """The size of one sentence's search, by which it is bucketed and sorted.

    Attributes:
        level: The size class of its term tables, or -1 if it has none.
        effort: An estimate of the steps that it will take, used only for sorting.
        steps: The length limit of its output.
        length: The number of pieces in its input.
    """

    level: int
    effort: int
    steps: int
    length: int


class Bucket(NamedTuple):
    """A group of sentences that are searched with the same array shapes.

    Attributes:
        size: The length that inputs are padded to.
        steps: The length that outputs are padded to.
        rows: The sentences in a batch, on each device.
        indices: The sentences, from the quickest to the slowest, so that those of one batch finish
            at about the same time.
        stragglers: As in `SearchSpec`.
    """

    size: int
    steps: int
    rows: int
    indices: list[int]
    stragglers: int = 0

    def for_cpu(self, beam: int, width: int = 0) -> "Bucket":
        """The bucket tuned for a CPU, where finished sentences in a batch still cost time.

        With enough work to repay a second compilation, the slowest sentences finish in a smaller
        batch. Otherwise all batches are made smaller, unless the model is so wide that a step
        spends more time on reading the weights than on a few extra rows.
        """
        if len(self.indices) * beam >= MANY_HYPOTHESES:
            return self._replace(stragglers=self.rows // 4)
        if width >= WIDE_MODEL and len(self.indices) > self.rows:
            return self
        return self._replace(rows=-(-self.rows // 3))


def _sizes() -> Iterator[int]:
    return (base * 2**power for power in itertools.count() for base in (SHORT_INPUT, 32))


def bucket_sentences(
    needs: Sequence[SearchSize], batch_size: int, limit: OutputLimit
) -> list[Bucket]:
    def steps(enforced: bool, size: int) -> int:
        return limit.factor * size + limit.margin + enforced * SPARE_STEPS

    members = collections.defaultdict(list)
    for index, needed in sorted(enumerate(needs), key=lambda pair: pair[1]):
        enforced = needed.level >= 0
        size = next(
            s for s in _sizes() if s >= needed.length and steps(enforced, s) >= needed.steps
        )
        members[enforced, size].append(index)
    smallest = {key: key[1] for key in members}
    for smaller, larger in itertools.pairwise(sorted(members)):
        is_near = smaller[0] == larger[0] and larger[1] <= 2 * smallest[smaller]
        if is_near and len(members[smaller]) < FEW_SENTENCES:
            smallest[larger] = smallest[smaller]
            members[larger] = sorted(members.pop(smaller) + members[larger], key=needs.__getitem__)
    return [
        Bucket(size, steps(enforced, size), -(-batch_size * SHORT_INPUT // size), indices)
        for (enforced, size), indices in members.items()
    ]
