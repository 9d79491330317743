"""The few array shapes that a server keeps to, so that it can compile them all before it starts."""

from collections.abc import Mapping

from lcmt_jax.inference.engine.batching import LONG_INPUT, SMALL_BATCH, Queue, SearchSize, steps_in

LARGE = 256
"""The input length of the large shape. Only an input with very many terms needs a multiple."""
LATTICE_LEVEL, LARGE_LEVEL = 0, 2
"""The size classes of a lattice in the usual shape, and of any tables in the large one."""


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
    if level < 0 and len(needs) <= devices:
        rows = 1
    elif level < 0 and len(needs) >= 2 * batch_size * devices:
        rows = batch_size
    return [Queue(indices, [LONG_INPUT] * len(indices), rows, level)]


def large_queues(needs: Mapping[int, SearchSize]) -> list[Queue]:
    """A queue for the sentences that have tables or a lattice, and one for those that do not."""
    queues = []
    for has_tables in (False, True):
        if own := {i: need for i, need in needs.items() if (need.level >= 0) == has_tables}:
            level = max(LARGE_LEVEL, *(need.level for need in own.values())) if has_tables else -1
            size = LARGE
            while any(need.length > size or need.effort > steps_in(size) for need in own.values()):
                size *= 2
            queues.append(Queue(list(own), [size] * len(own), 1, level))
    return queues
