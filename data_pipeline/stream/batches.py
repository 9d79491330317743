"""The endless stream of batches, a pure function of its settings and a position.

Visit v reads one shard of pass v // shards, in an order that each pass shuffles, and turns it into
rows. Lane l makes the visits l, l + lanes, ... and supplies an equal share of every batch. A host
runs some of the lanes, so the batches are the same however many hosts there are.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.shards import Shard
from data_pipeline.stream.attach import Side, attach
from data_pipeline.stream.packing import pack, shuffled
from data_pipeline.stream.sampling import Spans, sample_spans
from data_pipeline.stream_settings import StreamSettings

Position = list[list[int]]
"""For each lane, the visit it is making and the number of that visit's rows already used."""

_SHARD_ORDER, _CONSTRAINTS, _PACKING = range(3)
_ROW_LENGTH_STEP = 4


def read_shard(path: tf.Tensor | str) -> Shard[tf.Tensor]:
    numbers = tf.io.decode_raw(tf.io.read_file(path), tf.int32)
    fields = len(Shard._fields)
    return Shard(*tf.split(numbers[fields:], numbers[:fields], num=fields))


class Stream:
    def __init__(
        self, shards: Sequence[Path], vocabulary: Vocabulary, settings: StreamSettings
    ) -> None:
        self._shards = [str(path) for path in shards]
        self._vocabulary = vocabulary
        self._settings = settings
        self.row_lengths = self._balanced_row_lengths()

    def batches(
        self, position: Position | None = None, host: int = 0, hosts: int = 1
    ) -> Iterator[tuple[dict[str, np.ndarray], Position]]:
        """This host's rows of each batch, with the position of its lanes after that batch."""
        lanes = self._settings.lanes
        position = position or [[lane, 0] for lane in range(lanes)]
        rows_of = tf.function(self._rows, input_signature=[tf.TensorSpec([], tf.int64)])
        datasets = tuple(
            tf.data.Dataset.counter(visit, lanes)
            .map(rows_of)
            .unbatch()
            .skip(rows_used)
            .batch(self._settings.rows // lanes)
            for visit, rows_used in position[host * lanes // hosts : (host + 1) * lanes // hosts]
        )
        # Batches are ready far sooner than they are needed, so extra threads would only compete.
        options = tf.data.Options()
        options.autotune.enabled = False
        options.experimental_optimization.inject_prefetch = False
        for parts in tf.data.Dataset.zip(datasets).with_options(options).as_numpy_iterator():
            after = [part.pop("position")[-1].tolist() for part in parts]
            yield {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, after

    def _seed(self, purpose: int, index: tf.Tensor | int) -> tf.Tensor:
        return tf.random.fold_in(tf.constant([self._settings.seed, purpose], tf.int64), index)

    def _attach(self, shard: Shard[tf.Tensor], spans: Spans) -> tuple[Side, Side]:
        return attach(shard, spans, self._vocabulary, self._settings.constraints)

    def _balanced_row_lengths(self) -> tuple[int, int]:
        """Lengthens the side that has more pieces, so that both sides of a row fill up together."""
        shard = read_shard(self._shards[0])
        spans = sample_spans(shard, self._settings.constraints, self._seed(_CONSTRAINTS, 0))
        totals = [int(tf.reduce_sum(side.lengths)) for side in self._attach(shard, spans)]
        length = self._settings.row_length
        source, target = (
            length + round(length * (total / min(totals) - 1) / _ROW_LENGTH_STEP) * _ROW_LENGTH_STEP
            for total in totals
        )
        return source, target

    def _rows(self, visit: tf.Tensor) -> dict[str, tf.Tensor]:
        count = len(self._shards)
        order = shuffled(tf.constant(count), self._seed(_SHARD_ORDER, visit // count))
        shard = read_shard(tf.gather(self._shards, order[visit % count]))
        spans = sample_spans(shard, self._settings.constraints, self._seed(_CONSTRAINTS, visit))

        # An example that outgrows a row with its constraints goes without them in this pass.
        source, target = self._attach(shard, spans)
        fits = (source.lengths <= self.row_lengths[0]) & (target.lengths <= self.row_lengths[1])
        spans = spans.only_in(fits, shard)

        rows = pack(*self._attach(shard, spans), self.row_lengths, self._seed(_PACKING, visit))
        used = tf.range(tf.shape(rows["source"], tf.int64)[0]) + 1
        return {**rows, "position": tf.stack([tf.fill(tf.shape(used), visit), used], axis=1)}
