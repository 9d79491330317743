"""Muon (Jordan et al. 2024): momentum whose singular values are all brought near 1.

Optax orthogonalises one matrix at a time, and every device would repeat that work. Here matrices
of one shape are stacked, and each device takes its share of the stack.
"""

import collections
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

COEFFICIENTS = (3.4445, -4.775, 2.0315)
ITERATIONS = 5
ADAM_SIZE = 0.2
"""The usual root mean square of Adam's updates. Matching it lets both share a learning rate."""


def muon(axis: str | None) -> optax.GradientTransformation:
    """`axis` names the devices that share the work."""
    normalised_momentum = optax.contrib.scale_by_muon(
        ns_steps=0,
        weight_dimension_numbers=lambda kernels: jax.tree.map(
            lambda _: optax.contrib.MuonDimensionNumbers(), kernels
        ),
    )
    orthogonal = optax.stateless(lambda updates, _: _orthogonalised(updates, axis))
    return optax.chain(normalised_momentum, orthogonal)


def _orthogonalised(updates: Any, axis: str | None) -> Any:
    matrices, tree = jax.tree.flatten(updates)
    wide = [matrix.T if len(matrix) > matrix.shape[1] else matrix for matrix in matrices]
    by_shape = collections.defaultdict(list)
    for index, matrix in enumerate(wide):
        by_shape[matrix.shape].append(index)
    for (_, columns), indices in by_shape.items():
        stack = _sharded_newton_schulz(jnp.stack([wide[index] for index in indices]), axis)
        for index, matrix in zip(indices, stack, strict=False):
            scaled = ADAM_SIZE * columns**0.5 * matrix
            matrices[index] = scaled if scaled.shape == matrices[index].shape else scaled.T
    return jax.tree.unflatten(tree, matrices)


def _sharded_newton_schulz(stack: Array, axis: str | None) -> Array:
    if axis is None:
        return _newton_schulz(stack)
    devices = jax.lax.axis_size(axis)
    padded = jnp.pad(stack, [(0, -len(stack) % devices), (0, 0), (0, 0)])
    shard = padded.reshape(devices, -1, *stack.shape[1:])[jax.lax.axis_index(axis)]
    return jax.lax.all_gather(_newton_schulz(shard), axis, tiled=True)


def _newton_schulz(stack: Array) -> Array:
    linear, cubic, quintic = COEFFICIENTS
    for _ in range(ITERATIONS):
        gram = stack @ stack.mT
        stack = (linear * jnp.eye(gram.shape[1]) + cubic * gram + quintic * (gram @ gram)) @ stack
    return stack
