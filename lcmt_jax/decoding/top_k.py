"""A top-k that stays a top-k."""

import jax
from jax import Array


def top_k(scores: Array, k: int) -> tuple[Array, Array]:
    """The largest `k` of the last axis, or all of them if there are fewer, and their indices.

    Without the barrier, XLA folds later slices into it and then sorts the whole axis on a CPU,
    which made the search ten times slower.
    """
    values, indices = jax.lax.optimization_barrier(jax.lax.top_k(scores, min(k, scores.shape[-1])))
    return values, indices
