"""Rows of different lengths, held as flat values and lengths."""

import tensorflow as tf

Rows = tuple[tf.Tensor, tf.Tensor]
"""Flat values, and the length of each row."""


def indices_within(lengths: tf.Tensor) -> tf.Tensor:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    return tf.ragged.range(lengths).values


def row_numbers(lengths: tf.Tensor) -> tf.Tensor:
    """[2, 3] gives [0, 0, 1, 1, 1]."""
    return tf.repeat(tf.range(tf.size(lengths)), lengths)


def opens_run(values: tf.Tensor) -> tf.Tensor:
    """[4, 4, 0, 7] gives [True, False, True, True]. No value may be negative."""
    return values != tf.concat([[-1], values], 0)[:-1]


def take(rows: Rows, indices: tf.Tensor) -> Rows:
    starts = tf.gather(tf.cumsum(rows[1], exclusive=True), indices)
    lengths = tf.gather(rows[1], indices)
    return tf.gather(rows[0], tf.ragged.range(starts, starts + lengths).values), lengths


def merge(rows: Rows, owners: tf.Tensor, count: tf.Tensor) -> Rows:
    """`count` rows, each made of the rows that it owns. `owners` never falls."""
    return rows[0], tf.math.unsorted_segment_sum(rows[1], owners, count)


def one_where(condition: tf.Tensor, values: tf.Tensor | int) -> Rows:
    """A row of one value where the condition holds, and an empty row elsewhere."""
    lengths = tf.cast(condition, tf.int32)
    return tf.boolean_mask(lengths * values, condition), lengths


def join(*parts: Rows) -> Rows:
    """Joins the parts row by row."""
    lengths = tf.add_n([part_lengths for _, part_lengths in parts])
    starts, places = tf.cumsum(lengths, exclusive=True), []
    for _, part_lengths in parts:
        places.append(tf.ragged.range(starts, starts + part_lengths).values)
        starts += part_lengths
    values = tf.concat([values for values, _ in parts], 0)
    return tf.gather(values, tf.math.invert_permutation(tf.concat(places, 0))), lengths
