"""Sorts sentences into batches of a few shapes, as each shape takes seconds to compile."""

import collections
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lcmt_jax.decoding.settings import OutputLimit

SHORT_INPUT = 24
"""Longer inputs come fewer at a time: memory stays the same, and fewer wait for the slowest."""
SPARE_STEPS = 32
"""For enforced terms, beyond those that the longest input of a size needs without any."""
FEW_SENTENCES = 32
"""Padding fewer than this to a size that is needed anyway is quicker than a size for them."""
MANY_HYPOTHESES = 512
WIDE_MODEL = 512


class SearchSize(NamedTuple):
    level: int
    """Of the term tables, or -1 without any."""
    effort: int
    """Grows with the steps that its search is likely to take."""
    steps: int
    length: int


class Bucket(NamedTuple):
    size: int
    """Inputs are padded to this."""
    steps: int
    rows: int
    """On each device."""
    indices: list[int]
    """From the quickest sentence to the slowest, so that those of a batch end together."""
    stragglers: int = 0

    def for_cpu(self, beam: int, width: int = 0) -> "Bucket":
        """A CPU pays for every finished sentence that waits in a batch.

        Finishing the slowest apart saves most of that, if there is work enough to repay the
        compiling. Smaller batches do otherwise, except for a model of great `width`, whose
        step spends more on reading its weights than on a few rows.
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
    for own, larger in itertools.pairwise(sorted(members)):
        is_near = own[0] == larger[0] and larger[1] <= 2 * smallest[own]
        if is_near and len(members[own]) < FEW_SENTENCES:
            smallest[larger] = smallest[own]
            members[larger] = sorted(members.pop(own) + members[larger], key=needs.__getitem__)
    return [
        Bucket(size, steps(enforced, size), -(-batch_size * SHORT_INPUT // size), own)
        for (enforced, size), own in members.items()
    ]
