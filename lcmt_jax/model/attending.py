"""The core of attention, by the quickest kernel that the device has."""

import functools
import os
from collections.abc import Callable
from typing import Literal

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.model.products import product

KeysValues = tuple[Array, Array]
"""BxHxExL and BxHxLxE, as their products read them."""
Mix = Callable[[Array, KeysValues, Array], Array]

# Finite, so that a row of padding attends evenly instead of giving NaN.
MASKED = -1e9
_MASKED_IN_HALF_PRECISION = -1e4
_FEWEST_FUSED_QUERIES = 16


def attention_bias(allowed_BxTxL: Array) -> Array:
    return jnp.where(allowed_BxTxL, 0.0, MASKED)[:, None]


def mix(queries_BxHxTxE: Array, keys_values: KeysValues, bias_BxHxTxL: Array) -> Array:
    """The queries are scaled already. A bias that all heads share is a mask, and is not learned."""
    if suits_cudnn(queries_BxHxTxE, bias_BxHxTxL) and has_cudnn_attention():
        return fused_mix(queries_BxHxTxE, keys_values, bias_BxHxTxL, "cudnn")
    keys_BxHxExL, values_BxHxLxE = keys_values
    scores_BxHxTxL = product(queries_BxHxTxE, keys_BxHxExL).astype(jnp.float32)
    weights_BxHxTxL = jax.nn.softmax(scores_BxHxTxL + bias_BxHxTxL)
    return product(weights_BxHxTxL.astype(values_BxHxLxE.dtype), values_BxHxLxE)


def suits_cudnn(queries_BxHxTxE: Array, bias_BxHxTxL: Array) -> bool:
    _, heads, length, head_width = queries_BxHxTxE.shape
    return (
        queries_BxHxTxE.dtype != jnp.float32
        and bias_BxHxTxL.shape[1:3] == (1, length)
        and heads > 1
        and length >= _FEWEST_FUSED_QUERIES
        and length % 2 == bias_BxHxTxL.shape[3] % 2 == head_width % 8 == 0
        and head_width <= 128
    )


def fused_mix(
    queries_BxHxTxE: Array,
    keys_values: KeysValues,
    bias_Bx1xTxL: Array,
    implementation: Literal["cudnn", "xla"],
) -> Array:
    mask = jnp.maximum(bias_Bx1xTxL, _MASKED_IN_HALF_PRECISION).astype(queries_BxHxTxE.dtype)
    by_heads = (queries_BxHxTxE, keys_values[0].mT, keys_values[1])
    queries, keys, values = (x.swapaxes(1, 2) for x in by_heads)
    mixed_BxTxHxE = jax.nn.dot_product_attention(
        queries, keys, values, mask, scale=1.0, implementation=implementation
    )
    return mixed_BxTxHxE.swapaxes(1, 2)


@functools.cache
def has_cudnn_attention() -> bool:
    """It came with Ampere, whose compute capability is 8.0."""
    device = jax.local_devices()[0]
    return (
        os.environ.get("LCMT_FUSED_ATTENTION") != "0"
        and "cuda" in device.client.platform_version
        and float(device.compute_capability) >= 8
    )
