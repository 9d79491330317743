"""The endless stream of training batches, a pure function of its settings and a position.

A "visit" reads one shard and packs it into rows. Visits are numbered from 0, and each pass over the
corpus visits every shard once, in a new random order.

As in `tf.data.Dataset.interleave`, `cycle_length` datasets are read side by side. Dataset i makes
the visits i, i + cycle_length, ... and supplies an equal share of every batch. Each host runs some
of the datasets, so the batches are the same however many hosts there are.

With back-translated shards, a block of visits to parallel text alternates with a block of visits to
back-translated text. A block's length is a multiple of `cycle_length`, and each kind of text goes
on where its last block stopped.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.preparation.shards import Shard
from data_pipeline.stream.attach import Side, attach
from data_pipeline.stream.packing import pack, shuffled
from data_pipeline.stream.sampling import Spans, sample_spans
from data_pipeline.stream.settings import StreamSettings
from data_pipeline.support.tensorflow_setup import tf

Position = list[list[int]]
"""For each interleaved dataset, its current visit and how many of that visit's rows are used."""

_SHARD_ORDER, _CONSTRAINTS, _PACKING, _SPELLING = range(4)
_ROW_LENGTH_STEP = 4


def read_shard(path: tf.Tensor | str) -> Shard[tf.Tensor]:
    numbers = tf.io.decode_raw(tf.io.read_file(path), tf.int32)
    fields = len(Shard._fields)
    return Shard(*tf.split(numbers[fields:], numbers[:fields], num=fields))


class Stream:
    """The training batches of a prepared corpus, with new constraints in every pass."""

    def __init__(
        self,
        shards: Sequence[Path],
        vocabulary: Vocabulary,
        settings: StreamSettings,
        backtranslated: Sequence[Path] = (),
    ) -> None:
        self._kinds = [list(map(str, kind)) for kind in (shards, backtranslated) if kind]
        self._vocabulary = vocabulary
        self._settings = settings
        self._block_visits = list(map(self._visits_in_block, self._kinds))
        self.row_lengths = self._balanced_row_lengths()

    def batches(
        self, position: Position | None = None, host: int = 0, hosts: int = 1, delay: int = 0
    ) -> Iterator[tuple[dict[str, np.ndarray], Position]]:
        """This host's rows of each batch, and the position of its datasets after that batch.

        The first `delay` batches have no constraints.
        """
        cycle_length = self._settings.cycle_length
        position = position or [[index, 0] for index in range(cycle_length)]
        ours = position[host * cycle_length // hosts : (host + 1) * cycle_length // hosts]
        for batch, after in itertools.islice(self._batches(ours, constrained=False), delay):
            ours = after
            yield batch, after
        yield from self._batches(ours, constrained=True)

    def _batches(
        self, position: Position, constrained: bool
    ) -> Iterator[tuple[dict[str, np.ndarray], Position]]:
        cycle_length = self._settings.cycle_length
        rows_of = tf.function(
            functools.partial(self._rows, constrained=constrained),
            input_signature=[tf.TensorSpec([], tf.int64)],
        )
        datasets = tuple(
            tf.data.Dataset.counter(visit, cycle_length)
            .map(rows_of)
            .prefetch(1)  # Packing a shard takes as long as many steps on an accelerator.
            .unbatch()
            .skip(rows_used)
            .batch(self._settings.rows // cycle_length)
            for visit, rows_used in position
        )
        # Autotuning would add threads, which compete with training on a CPU.
        options = tf.data.Options()
        options.autotune.enabled = False
        options.experimental_optimization.inject_prefetch = False
        for parts in tf.data.Dataset.zip(datasets).with_options(options).as_numpy_iterator():
            after = [part.pop("position")[-1].tolist() for part in parts]
            yield {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, after

    def _seed(self, purpose: int, index: tf.Tensor | int) -> tf.Tensor:
        return tf.random.fold_in(tf.constant([self._settings.seed, purpose], tf.int64), index)

    def _attach(
        self, shard: Shard[tf.Tensor], spans: Spans, visit: tf.Tensor | int
    ) -> tuple[Side, Side]:
        seed = self._seed(_SPELLING, visit)
        return attach(shard, spans, self._vocabulary, self._settings.constraints, seed)

    def _visits_in_block(self, shards: Sequence[str]) -> int:
        pairs, cycle_length = len(read_shard(shards[0]).target_lengths), self._settings.cycle_length
        return cycle_length * max(1, round(self._settings.block_size / pairs / cycle_length))

    def _shard_of(self, visit: tf.Tensor) -> tf.Tensor:
        """The path of the shard that a visit reads."""
        blocks = tf.constant(self._block_visits, tf.int64)
        sizes = tf.constant(list(map(len, self._kinds)), tf.int64)
        cycle, within = visit // sum(self._block_visits), visit % sum(self._block_visits)
        kind = tf.cast(within >= blocks[0], tf.int64)
        visit_of_kind, count = cycle * blocks[kind] + within - kind * blocks[0], sizes[kind]
        pass_number, index = visit_of_kind // count, visit_of_kind % count
        order = shuffled(tf.cast(count, tf.int32), self._seed(_SHARD_ORDER, pass_number))
        paths = list(itertools.chain.from_iterable(self._kinds))
        return tf.gather(paths, kind * sizes[0] + tf.cast(order[index], tf.int64))

    def _balanced_row_lengths(self) -> tuple[int, int]:
        """Lengthens the side that has more pieces, so that both sides of a row fill up together."""
        shard = read_shard(self._kinds[0][0])
        spans = sample_spans(shard, self._settings.constraints, self._seed(_CONSTRAINTS, 0))
        totals = [int(tf.reduce_sum(side.lengths)) for side in self._attach(shard, spans, 0)]
        length = self._settings.row_length
        source, target = (
            length + round(length * (total / min(totals) - 1) / _ROW_LENGTH_STEP) * _ROW_LENGTH_STEP
            for total in totals
        )
        return source, target

    def _rows(self, visit: tf.Tensor, constrained: bool) -> dict[str, tf.Tensor]:
        shard = read_shard(self._shard_of(visit))
        spans = sample_spans(shard, self._settings.constraints, self._seed(_CONSTRAINTS, visit))

        # If its constraints make an example too long for a row, it gets none in this pass.
        source, target = self._attach(shard, spans, visit)
        fits = (source.lengths <= self.row_lengths[0]) & (target.lengths <= self.row_lengths[1])
        spans = spans.only_in(fits & constrained, shard)

        source, target = self._attach(shard, spans, visit)
        rows = pack(source, target, self.row_lengths, self._seed(_PACKING, visit))
        used = tf.range(tf.shape(rows["source"], tf.int64)[0]) + 1
        return {**rows, "position": tf.stack([tf.fill(tf.shape(used), visit), used], axis=1)}
