"""Inference in int8: weights with a scale for each output, and activations scaled as they come.

A quantised matrix is stored with one row for each output, and its scales as `<name>_scale`.
Axes: N rows of activations, I inputs, O outputs.
"""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import traverse_util
from jax import Array

LARGEST = 127
_EMBEDDINGS = ("embedding", "output_embedding")
_UNQUANTIZED = "copy_head/"
_TINY = 1e-12


def is_quantized(names: Container[str]) -> bool:
    """Whether the parameters with these names are in int8."""
    return "embedding_scale" in names


def quantize(params: dict[str, Any]) -> dict[str, Any]:
    """The parameters with their dense layers and embeddings in int8."""
    flat = traverse_util.flatten_dict(params, sep="/")
    for path, value in list(flat.items()):
        if _is_quantizable(path, value.shape):
            matrix_OxI = np.asarray(value if path in _EMBEDDINGS else value.T, np.float32)
            scale_O = np.maximum(np.abs(matrix_OxI).max(axis=1), _TINY) / LARGEST
            flat[path] = np.rint(matrix_OxI / scale_O[:, None]).astype(np.int8, order="C")
            flat[f"{path}_scale"] = scale_O
    return traverse_util.unflatten_dict(flat, sep="/")


def quantized_shapes(shapes: Mapping[str, list[int]]) -> dict[str, list[int]]:
    """The shape of each parameter after `quantize`, by its path."""
    changed = dict(shapes)
    for path, shape in shapes.items():
        if _is_quantizable(path, shape):
            changed[path] = shape if path in _EMBEDDINGS else shape[::-1]
            changed[f"{path}_scale"] = changed[path][:1]
    return changed


def _is_quantizable(path: str, shape: Sequence[int]) -> bool:
    return path in _EMBEDDINGS or (path.endswith("/kernel") and _UNQUANTIZED not in path)


def int8_product(x: Array, matrix_OxI: Array, scale_O: Array) -> Array:
    """`x @ matrix.T`, in float32. Each row has its own scale, so its batch does not affect it."""
    x_NxI = x.reshape(-1, x.shape[-1]).astype(jnp.float32)
    scale_Nx1 = jnp.maximum(jnp.abs(x_NxI).max(axis=1, keepdims=True), _TINY) / LARGEST
    rounded_NxI = jnp.rint(x_NxI * (1 / scale_Nx1)).astype(jnp.int8)
    # XLA's fast kernel needs two rows. With one, it is forty times as slow.
    if len(x_NxI) == 1:
        rounded_NxI = jnp.pad(rounded_NxI, ((0, 1), (0, 0)))
    contracting = (((1,), (1,)), ((), ()))
    product_NxO = jax.lax.dot_general(
        rounded_NxI, matrix_OxI, contracting, preferred_element_type=jnp.int32
    )
    return (product_NxO[: len(x_NxI)] * scale_Nx1 * scale_O).reshape(*x.shape[:-1], -1)
