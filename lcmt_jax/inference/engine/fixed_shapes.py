"""The few array shapes that a server keeps to, so that it can compile them all before it starts."""

from collections.abc import Mapping
from typing import NamedTuple

from lcmt_jax.inference.engine.batching import LONG_INPUT, SMALL_BATCH, Queue, SearchSize, steps_in

NO_ROOM = "is too long with its terms for a translator that is warmed up; split it"
LATTICE_LEVEL = 0
"""The size class of a lattice in the usual shape."""
LARGE_LEVELS = (2, 4)
"""The size classes in the large shape. The last has room for 100 terms, and is for no lattice."""


class FixedShapes(NamedTuple):
    """A usual shape in three batch sizes, and a large one for a sentence on each device.

    Attributes:
        large: The input length of the large shape.
    """

    large: int

    @classmethod
    def for_sentences_of(cls, pieces: int) -> "FixedShapes":
        """An input is longer than its sentence by its terms."""
        return cls(max(256, 2 ** (2 * pieces - 1).bit_length()))

    @property
    def longest_rescored(self) -> int:
        return 2 * self.large

    def has_room(self, size: SearchSize, *, is_lattice: bool) -> bool:
        if is_lattice and (size.level > LARGE_LEVELS[0] or size.steps > steps_in(self.large)):
            return False
        return size.length <= self.large and size.level <= LARGE_LEVELS[-1]

    def large_queues(self, needs: Mapping[int, SearchSize]) -> list[Queue]:
        levels = {
            index: next(level for level in (-1, *LARGE_LEVELS) if level >= need.level)
            for index, need in sorted(needs.items(), key=lambda item: -item[1].effort)
        }
        groups = {level: [i for i in levels if levels[i] == level] for level in levels.values()}
        return [Queue(own, [self.large] * len(own), 1, level) for level, own in groups.items()]


def fits(size: SearchSize) -> bool:
    """Whether the sentence is likely to fit the usual shape."""
    is_short = size.length <= LONG_INPUT and size.effort <= steps_in(LONG_INPUT)
    return is_short and size.level <= LATTICE_LEVEL


def limited(size: SearchSize, length: int) -> SearchSize:
    """The size with a length limit that the shape has room for."""
    return size._replace(steps=min(size.steps, steps_in(length)))


def usual_queues(needs: Mapping[int, SearchSize], batch_size: int, devices: int) -> list[Queue]:
    """One queue, or none if there is no sentence. All are lattices, or none is."""
    if not needs:
        return []
    indices = sorted(needs, key=lambda index: -needs[index].effort)
    level, rows = needs[indices[0]].level, -(-batch_size // SMALL_BATCH)
    if len(needs) <= devices:
        rows = 1
    elif level < 0 and len(needs) >= 2 * batch_size * devices:
        rows = batch_size
    return [Queue(indices, [LONG_INPUT] * len(indices), rows, level)]
