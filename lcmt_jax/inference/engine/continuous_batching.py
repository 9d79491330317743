"""Keeps the rows of a batch busy: when a sentence finishes, the next in the queue takes its row.

The batch's arrays shrink as the sentences get shorter, and grow if a translation outruns them.
"""

import collections
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from data_pipeline.support.heap import release_freed_memory
from lcmt_jax.decoding.beam_search import FinishedHypotheses, SearchSpec
from lcmt_jax.devices.hosts import DEVICES, on_cpu
from lcmt_jax.inference.engine import search_programs as programs
from lcmt_jax.inference.engine.batching import Queue, steps_in
from lcmt_jax.inference.engine.search_programs import Rows
from lcmt_jax.model.interface import Batch, EncoderDecoder

WIDE_MODEL = 512
"""From this width, a step on a CPU takes far longer than a refill, so one follows every step."""
STEPS_BETWEEN_REFILLS = 3
STEPS_AT_THE_END = 8
"""With no sentence waiting, the search stops only to collect results and to resize its arrays."""
FREE = -1

Arrays = Callable[[Sequence[int | None], int], tuple[Batch, Any]]
"""From sentences (None for padding) and the length to pad them to, to their batch and tables."""


class _Waiting(NamedTuple):
    """Sentences that are encoded, and their places in the queue by device. Some may be `FREE`."""

    rows: Rows
    turns: np.ndarray


class ContinuousBatch:
    """The search of one queue of sentences on a mesh of devices."""

    def __init__(
        self,
        model: EncoderDecoder,
        spec: SearchSpec,
        mesh: jax.sharding.Mesh,
        weights: Any,
        queue: Queue,
        arrays: Arrays,
    ) -> None:
        self._model, self._spec, self._mesh, self._weights = model, spec, mesh, weights
        self._queue, self._arrays = queue, arrays
        self._unencoded = collections.deque(range(len(queue.indices)))
        self._waiting: list[_Waiting] = []
        # For each row of each device: its sentence's place in the queue, and its steps so far.
        self._turns = np.full((mesh.size, queue.rows), FREE)
        self._positions = np.zeros_like(self._turns)
        self._encode_more()
        self._rows = self._empty_rows(self._waiting[0].rows)

    def results(self) -> Iterator[tuple[int, FinishedHypotheses]]:
        """Each sentence's index and n-best list, in the order in which they finish."""
        is_slow = on_cpu() and self._model.settings.width >= WIDE_MODEL
        while self._refill():
            count = 1 if is_slow else STEPS_BETWEEN_REFILLS
            count = count if self._waiting or self._unencoded else STEPS_AT_THE_END
            count = min(count, steps_in(self._rows.size) - int(self._positions.max()))
            self._rows = programs.advance(
                self._model, self._spec, self._mesh, self._weights, self._rows, count
            )
            yield from self._collect()

    def _refill(self) -> bool:
        """Gives the free rows new sentences. Returns whether any row has a sentence."""
        admissions = []
        for waiting in self._waiting_sentences():
            places = np.full(waiting.turns.shape, self._queue.rows, np.int32)
            for device, (own, new) in enumerate(zip(self._turns, waiting.turns, strict=True)):
                free, ready = np.flatnonzero(own == FREE), np.flatnonzero(new != FREE)
                for row, index in zip(free, ready, strict=False):
                    own[row], new[index], places[device, index] = new[index], FREE, row
            if places.min() < self._queue.rows:
                admissions.append((waiting.rows, places.ravel()))
        self._waiting = [waiting for waiting in self._waiting if waiting.turns.max() != FREE]
        if self._turns.max() == FREE:
            return False
        self._resize(max((new.size for new, _ in admissions), default=0))
        for admission in admissions:
            self._rows = programs.admit(self._mesh, self._spec.end_id, self._rows, *admission)
        return True

    def _waiting_sentences(self) -> Iterator[_Waiting]:
        """Those that are encoded, and then more for as long as a row is free."""
        yield from list(self._waiting)
        while self._unencoded and self._turns.min() == FREE:
            yield self._encode_more()

    def _encode_more(self) -> _Waiting:
        """Encodes half a batch: enough for fast matrix products, and little to hold in memory."""
        queue, devices = self._queue, self._mesh.size
        count = -(-queue.rows // 2) * devices
        taken = [self._unencoded.popleft() for _ in range(count) if self._unencoded]
        # The devices take sentences in turn, so that they have equal work.
        turns = np.array(taken + [FREE] * (count - len(taken))).reshape(-1, devices).T
        indices = [None if turn == FREE else queue.indices[turn] for turn in turns.flat]
        batch, tables = self._arrays(indices, queue.sizes[taken[0]])
        rows = programs.start(self._model, self._spec, self._mesh, self._weights[0], batch, tables)
        self._waiting.append(_Waiting(rows, turns))
        return self._waiting[-1]

    def _empty_rows(self, like: Rows) -> Rows:
        # In NumPy, as one more program would add to the time that every start takes.
        shapes = programs.resized.eval_shape(like, like.size, self._spec.end_id)
        empty = jax.tree.map(lambda x: np.zeros((self._turns.size, *x.shape[1:]), x.dtype), shapes)
        empty.search.done[:] = True
        return jax.device_put(empty, jax.NamedSharding(self._mesh, jax.P(DEVICES)), may_alias=False)

    def _resize(self, least: int) -> None:
        longest = self._queue.sizes[self._turns[self._turns != FREE].min()]
        size = self._queue.size_for(max(least, longest), int(self._positions.max()) + 1)
        if size != self._rows.size:
            self._rows = programs.resized(self._rows, size, self._spec.end_id)
            release_freed_memory()

    def _collect(self) -> Iterator[tuple[int, FinishedHypotheses]]:
        search, shape = self._rows.search, self._turns.shape
        # These are copies, since the next step overwrites the devices' arrays.
        done, positions = (np.array(x).reshape(shape) for x in (search.done, search.position))
        self._positions = np.where(done, 0, positions)
        if len(rows := np.flatnonzero(done & (self._turns != FREE))):
            finished = [np.array(x) for x in search.finished]
            for row in rows:
                index = self._queue.indices[self._turns.flat[row]]
                self._turns.flat[row] = FREE
                yield index, FinishedHypotheses(*(x[row] for x in finished))
