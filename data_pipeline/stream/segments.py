"""Small operations on flat and ragged tensors that the stream's modules share."""

from collections.abc import Sequence

from data_pipeline.support.tensorflow_setup import tf


def ragged(values: tf.Tensor, lengths: tf.Tensor) -> tf.RaggedTensor:
    return tf.RaggedTensor.from_row_lengths(values, lengths, validate=False)


def indices_within(lengths: tf.Tensor) -> tf.Tensor:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    return tf.ragged.range(lengths).values


def row_numbers(lengths: tf.Tensor) -> tf.Tensor:
    """[2, 3] gives [0, 0, 1, 1, 1]."""
    return tf.repeat(tf.range(tf.size(lengths)), lengths)


def opens_run(values: tf.Tensor) -> tf.Tensor:
    """[4, 4, 0, 7] gives [True, False, True, True]. No value may be negative."""
    return values != tf.concat([[-1], values], 0)[:-1]


def join_rows(rows: tf.RaggedTensor, segments: tf.Tensor, count: tf.Tensor) -> tf.RaggedTensor:
    """[[1], [2, 3], [4]] in the sorted segments [0, 0, 2] of 3 gives [[1, 2, 3], [], [4]]."""
    return ragged(rows.values, tf.math.unsorted_segment_sum(rows.row_lengths(), segments, count))


def rows_where(condition: tf.Tensor, ids: Sequence[int]) -> tf.RaggedTensor:
    """A row of the ids where the condition holds, and an empty row elsewhere."""
    counts = tf.cast(condition, tf.int32)
    return ragged(tf.tile(tf.constant(ids, tf.int32), [tf.reduce_sum(counts)]), counts * len(ids))
