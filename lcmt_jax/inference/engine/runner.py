"""Takes sentences in pieces to the devices, and brings back their hypotheses."""

import dataclasses
import functools
import itertools
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from data_pipeline.encoding.layout import EncoderInput
from data_pipeline.support.heap import release_freed_memory
from lcmt_jax.decoding import lattice
from lcmt_jax.decoding.alphabet import Alphabet
from lcmt_jax.decoding.beam_search import EMPTY, FinishedHypotheses, SearchSpec
from lcmt_jax.decoding.tables import Compiled, stack
from lcmt_jax.devices.hosts import DEVICES
from lcmt_jax.inference.engine import fixed_shapes
from lcmt_jax.inference.engine.batching import Queue, SearchSize, queues_of
from lcmt_jax.inference.engine.continuous_batching import ContinuousBatch
from lcmt_jax.inference.engine.fixed_shapes import FixedShapes
from lcmt_jax.inference.engine.shortlist import Shortlist
from lcmt_jax.model.interface import Batch, EncoderDecoder, Params

SEARCHES_BETWEEN_RELEASES = 32
"""Fixed shapes are never resized, which is when other searches return their freed memory."""


class Encoded(NamedTuple):
    """A query in pieces, with its term tables or the `edges` of its lattice if it has either.

    With `extras`, it is searched over the shortlist and those pieces.
    """

    input: EncoderInput
    tables: Compiled | None
    size: SearchSize
    edges: Sequence[tuple[int, int, int]] = ()
    extras: list[int] | None = None


_Found = dict[int, FinishedHypotheses]


class Runner:
    """A model's weights on this host's devices, which searches sentences that are encoded.

    Attributes:
        fixed_shapes: The few array shapes that it keeps to, if it does.
        lock: Is held while the devices run, so that threads take turns and add no memory.
    """

    def __init__(
        self, model: EncoderDecoder, params: Params, alphabet: Alphabet, shortlist: Shortlist | None
    ) -> None:
        self._model, self._shortlist = model, shortlist
        self._host_weights = (
            shortlist.with_output_layer(params) if shortlist else params,
            alphabet,
        )
        self.fixed_shapes: FixedShapes | None = None
        self.lock, self._searches = threading.Lock(), itertools.count(1)

    @functools.cached_property
    def _mesh(self) -> jax.sharding.Mesh:
        return jax.sharding.Mesh(jax.local_devices(), (DEVICES,))

    @functools.cached_property
    def weights(self) -> tuple[Params, Alphabet]:
        return jax.device_put(self._host_weights, jax.NamedSharding(self._mesh, jax.P()))

    def run(
        self, encoded: Sequence[Encoded], spec: SearchSpec, batch_size: int
    ) -> list[FinishedHypotheses]:
        """Each sentence's n-best list, in pieces of the whole vocabulary."""
        with self.lock:
            if self.fixed_shapes:
                found = self._in_fixed_shapes(encoded, spec, batch_size, self.fixed_shapes)
                if encoded and next(self._searches) % SEARCHES_BETWEEN_RELEASES == 0:
                    release_freed_memory()
            else:
                found = self._in_fitting_shapes(encoded, spec, batch_size)
        return [found[index] for index in range(len(encoded))]

    def _in_fitting_shapes(
        self, encoded: Sequence[Encoded], spec: SearchSpec, batch_size: int
    ) -> _Found:
        found: _Found = {}
        for is_listed in (False, True):
            sizes = {i: e.size for i, e in enumerate(encoded) if bool(e.extras) == is_listed}
            for queue in queues_of(sizes, batch_size, self._mesh.size):
                found |= self._search(encoded, queue, spec)
        return found

    def _in_fixed_shapes(
        self, encoded: Sequence[Encoded], spec: SearchSpec, batch_size: int, shapes: FixedShapes
    ) -> _Found:
        """Whatever is unusual, or outruns the usual shape, is searched in one large shape."""

        def limited(size: int, **changes: Any) -> list[Encoded]:
            return [e._replace(size=fixed_shapes.limited(e.size, size), **changes) for e in encoded]

        # Keeping as many hypotheses as any caller asks for lets them all share one program.
        wanted, spec = spec.n_best, dataclasses.replace(spec, n_best=max(spec.n_best, spec.beam))
        usual = {
            index: item.size
            for index, item in enumerate(encoded)
            if fixed_shapes.fits(item.size) and not item.tables
            if item.extras or not self._shortlist
        }
        found: _Found = {}
        for queue in fixed_shapes.usual_queues(usual, batch_size, self._mesh.size):
            results = self._search(limited(queue.sizes[0]), queue, spec).items()
            found |= {i: h for i, h in results if set(h.violations.tolist()) <= {0, EMPTY}}
        others = {index: item.size for index, item in enumerate(encoded) if index not in found}
        for queue in shapes.large_queues(others):
            found |= self._search(limited(queue.sizes[0], extras=None), queue, spec)
        return {i: FinishedHypotheses(*(x[:wanted] for x in own)) for i, own in found.items()}

    def _search(self, encoded: Sequence[Encoded], queue: Queue, spec: SearchSpec) -> _Found:
        """Either all sentences of the queue use the shortlist, or none does."""
        shortlist = self._shortlist if encoded[queue.indices[0]].extras else None
        if shortlist:
            start, end = shortlist.column(spec.start_id), shortlist.column(spec.end_id)
            spec = dataclasses.replace(spec, start_id=start, end_id=end)
        arrays = functools.partial(_arrays, encoded, shortlist, queue.level)
        batch = ContinuousBatch(self._model, spec, self._mesh, self.weights, queue, arrays)
        if not shortlist:
            return dict(batch.results())
        return {
            index: own._replace(pieces=shortlist.pieces(own.pieces, encoded[index].extras or ()))
            for index, own in batch.results()
        }


def _arrays(
    encoded: Sequence[Encoded],
    shortlist: Shortlist | None,
    level: int,
    indices: Sequence[int | None],
    size: int,
) -> tuple[Batch, Any]:
    """The batch and the tables of these sentences. A row of padding repeats the first of them."""
    first = next(index for index in indices if index is not None)
    items = [encoded[first if index is None else index] for index in indices]
    names = ("source", "source_positions", "source_roles", "source_examples")
    arrays = np.zeros((len(names), len(items), size), np.int32)
    for row, item in enumerate(items):
        arrays[:, row, : item.size.length] = [*item.input, [1] * item.size.length]
    limits = np.array([item.size.steps for item in items], np.int32)
    batch = {**dict(zip(names, arrays, strict=True)), "limits": limits}
    edges = [item.edges for item in items]
    if shortlist:
        batch["extras"] = np.array([item.extras for item in items], np.int32)
        edges = [
            [(start, end, shortlist.column(piece, e.extras or ())) for start, end, piece in e.edges]
            for e in items
        ]
    if edges[0]:
        return batch, lattice.stack(edges, len(items), level)
    compiled = [item.tables for item in items if item.tables]
    return batch, stack(compiled, len(items), level) if compiled else None
