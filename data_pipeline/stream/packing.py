"""Packs examples into rows, filling the source side and the target side together."""

from data_pipeline.stream.attach import Side
from data_pipeline.stream.segments import indices_within
from data_pipeline.support.tensorflow_setup import tf

GROUP = 512
"""Examples are split into random groups of this size, which are packed in parallel."""

# Tuned on Multi30k. Finishing a row is preferred if that wastes less than GOING_ON of it.
GOING_ON, IMBALANCE, SIZE_BONUS = 0.03, 0.1, 0.1


def shuffled(count: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """A random permutation of range(count)."""
    return tf.argsort(tf.random.stateless_uniform([count], seed, dtype=tf.float64), stable=True)


def pack(
    source: Side, target: Side, row_lengths: tuple[int, int], seed: tf.Tensor
) -> dict[str, tf.Tensor]:
    """Rows in random order that hold every example once. Each example must fit in a row."""
    example_seed, row_seed = tf.unstack(tf.random.split(seed))
    count = tf.size(source.lengths)
    groups = (count + GROUP - 1) // GROUP
    # Index `count` is an empty example, for padding. The transpose spreads it over the groups.
    members = tf.pad(shuffled(count, example_seed), [[0, -count % groups]], constant_values=count)
    members = tf.transpose(tf.reshape(members, [-1, groups]))
    sizes = tf.pad(tf.stack([source.lengths, target.lengths]), [[0, 0], [0, 1]])
    picks, offsets = _fill_rows(tf.gather(sizes, members, axis=1), row_lengths)

    placed = tf.reshape(tf.gather(members, picks, batch_dims=1), [-1])
    offsets = tf.boolean_mask(tf.reshape(offsets, [2, -1]), placed < count, axis=1)
    order = tf.math.invert_permutation(tf.boolean_mask(placed, placed < count))
    opens_row = offsets[0] == 0
    rows = tf.cumsum(tf.cast(opens_row, tf.int32)) - 1
    numbers = 1 + tf.range(count) - tf.gather(tf.boolean_mask(tf.range(count), opens_row), rows)
    row_count = rows[-1] + 1
    rows = tf.gather(shuffled(row_count, row_seed), rows)

    packed = {}
    for axis, (name, side) in enumerate((("source", source), ("target", target))):
        length = row_lengths[axis]
        starts = tf.gather(rows * length + offsets[axis], order)
        indices = tf.repeat(starts, side.lengths) + indices_within(side.lengths)
        examples = tf.repeat(tf.gather(numbers, order), side.lengths)
        for key, values in {**side.arrays, f"{name}_examples": examples}.items():
            flat = tf.math.unsorted_segment_sum(values, indices, row_count * length)
            packed[key] = tf.reshape(flat, [-1, length])
    return packed


@tf.function(reduce_retracing=True)
def _fill_rows(sizes_2xGxN: tf.Tensor, row_lengths: tuple[int, int]) -> tuple[tf.Tensor, tf.Tensor]:
    """Packs G groups of N examples greedily. Returns their order, and their offsets in the rows.

    Each step takes the example that finishes the row, or else a large one that keeps the two sides
    equally full.
    """
    capacity = tf.constant(row_lengths, tf.float32)[:, None, None]
    sizes = tf.cast(sizes_2xGxN, tf.float32)
    shares = sizes / capacity
    groups, count = tf.shape(sizes)[1], tf.shape(sizes)[2]
    smallest_useful = 0.6 * tf.reduce_mean(shares)
    bonus = SIZE_BONUS * (shares[0] + shares[1])

    waiting, used = tf.ones([groups, count], tf.bool), tf.zeros([2, groups])
    picks, offsets = tf.TensorArray(tf.int32, count), tf.TensorArray(tf.float32, count)
    for step in tf.range(count):
        room = capacity - used[..., None]
        fits = waiting & (sizes[0] <= room[0]) & (sizes[1] <= room[1])
        row_has_room = tf.reduce_any(fits, axis=1)
        used = tf.where(row_has_room, used, 0.0)
        fits = tf.where(row_has_room[:, None], fits, waiting)
        source_left, target_left = tf.unstack(1 - used[..., None] / capacity - shares, 2)
        cost = tf.where(
            tf.minimum(source_left, target_left) < smallest_useful,
            source_left + target_left,
            GOING_ON + IMBALANCE * tf.abs(source_left - target_left),
        )
        pick = tf.argmin(tf.where(fits, cost - bonus, 9.0), axis=1, output_type=tf.int32)
        picks, offsets = picks.write(step, pick), offsets.write(step, used)
        waiting &= tf.range(count) != pick[:, None]
        used += tf.gather(tf.reshape(sizes, [2, -1]), tf.range(groups) * count + pick, axis=1)
        used = tf.ensure_shape(used, [2, None])
    return tf.transpose(picks.stack()), tf.cast(tf.transpose(offsets.stack(), [1, 2, 0]), tf.int32)
