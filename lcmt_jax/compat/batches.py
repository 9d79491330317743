"""The released search in fixed batches, which continuous batching has replaced."""

import collections
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax

from lcmt_jax.decoding.beam_search import FinishedHypotheses, SearchSpec, beam_search
from lcmt_jax.decoding.settings import OutputLimit
from lcmt_jax.devices.export_cache import on_each_device
from lcmt_jax.inference.engine.batching import SearchSize
from lcmt_jax.model.interface import Batch, EncoderDecoder, Params
from lcmt_jax.model.kv_cache import decode_step, start_cache

SHORT_INPUT = 24
"""The batch size is for inputs of this many pieces. Longer ones come in smaller batches."""
SPARE_STEPS = 32
"""Extra decoding steps for a bucket whose sentences have terms to enforce."""
FEW_SENTENCES = 32
"""A bucket with fewer sentences joins the next size up: padding costs less than compiling."""
MANY_HYPOTHESES = 512
BATCHES_IN_FLIGHT = 3
CPU_WINDOWS = (8, 16, 24, 32, 48, 96)


class Bucket(NamedTuple):
    """A group of sentences that are searched with the same array shapes."""

    size: int
    steps: int
    rows: int
    indices: list[int]
    stragglers: int = 0

    def for_cpu(self, beam: int) -> "Bucket":
        if len(self.indices) * beam >= MANY_HYPOTHESES:
            return self._replace(stragglers=self.rows // 4)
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


@functools.partial(jax.jit, static_argnames=("model", "spec", "mesh"))
def search_on_devices(
    model: EncoderDecoder, spec: SearchSpec, mesh: jax.sharding.Mesh, shared: Any, rows: Any
) -> FinishedHypotheses:
    def search(params: Params, alphabet: Any, batch: Batch, tables: Any) -> FinishedHypotheses:
        cache = start_cache(model, params, batch, spec.beam, spec.steps)
        step = functools.partial(decode_step, model, params)
        return beam_search(step, cache, batch["limits"], alphabet, tables, spec)

    name = repr((model.settings, spec))
    return FinishedHypotheses(*on_each_device(search, name, mesh, shared, rows))
