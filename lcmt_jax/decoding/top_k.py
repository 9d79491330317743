"""Top-k and arg-max operations that avoid sorting a whole axis."""

import jax
import jax.numpy as jnp
from jax import Array

BLOCK = 32


def top_k(scores: Array, k: int) -> tuple[Array, Array]:
    """The largest `k` of the last axis, or all of them if there are fewer, and their indices."""
    size = scores.shape[-1]
    blocks = -(-size // BLOCK)
    if blocks < 4 * k:
        return _direct(scores, min(k, size))
    # The top k scores lie in the k blocks with the largest maxima. A block is every `blocks`th
    # score, not a contiguous run, so that the maxima are computed with vector instructions.
    padding = [(0, 0)] * (scores.ndim - 1) + [(0, blocks * BLOCK - size)]
    padded = jnp.pad(scores, padding, constant_values=-jnp.inf)
    chosen = _direct(padded.reshape(*scores.shape[:-1], BLOCK, blocks).max(axis=-2), k)[1]
    indices = (chosen[..., None] + blocks * jnp.arange(BLOCK)).reshape(*scores.shape[:-1], -1)
    values, positions = _direct(take(padded, indices), k)
    return values, jnp.minimum(take(indices, positions), size - 1)


def best(*keys_N: Array) -> Array:
    """The index with the greatest keys, compared lexicographically; the first of them in a tie.

    All keys must be floats.
    """

    def better(one: tuple[Array, ...], other: tuple[Array, ...]) -> tuple[Array, ...]:
        wins = one[-1] < other[-1]
        for key, other_key in zip(one[-2::-1], other[-2::-1], strict=True):
            wins = (key > other_key) | ((key == other_key) & wins)
        return tuple(jnp.where(wins, *pair) for pair in zip(one, other, strict=True))

    count = len(keys_N[0])
    worst = (*[jnp.float32(-jnp.inf)] * len(keys_N), jnp.int32(count - 1))
    return jax.lax.reduce((*keys_N, jnp.arange(count)), worst, better, [0])[-1]


def take(values: Array, indices: Array) -> Array:
    """`take_along_axis` on the last axis, without bounds checks: indices must be in range."""
    return jnp.take_along_axis(
        values, indices, -1, mode="promise_in_bounds", wrap_negative_indices=False
    )


def _direct(scores: Array, k: int) -> tuple[Array, Array]:
    """`jax.lax.top_k`, with an optimisation barrier on each result.

    Without the barriers, XLA folds later slices into it and sorts the whole axis on a CPU. A single
    barrier around both results crashes XLA's compiler under `shard_map`.
    """
    values, indices = map(jax.lax.optimization_barrier, jax.lax.top_k(scores, k))
    return values, indices
