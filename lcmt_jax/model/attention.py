"""Dot-product attention, with cuDNN's fused kernel where the device and the shapes allow it."""

import functools
import os
from collections.abc import Callable
from typing import Any, Literal

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.model.matmul import transposed_product

KeysValues = tuple[Array, Array]
"""Keys as BxHxExL and values as BxHxLxE, so that neither matrix product needs a transpose."""
AttentionFn = Callable[[Array, KeysValues, Array], Array]

# Finite, so that a row of padding attends evenly instead of giving NaN.
MASKED = -1e9
_HIGHEST_MASKING_BIAS = -1e4
_FEWEST_FUSED_QUERIES = 16


def same_example(queries_BxT: Array, keys_BxL: Array) -> Array:
    """An attention mask that keeps apart the examples that are packed into one row."""
    return queries_BxT[:, :, None] == keys_BxL[:, None, :]


def attention_bias(allowed_BxTxL: Array) -> Array:
    return jnp.where(allowed_BxTxL, 0.0, MASKED)[:, None]


def as_bias(mask_or_bias: Array) -> Array:
    """A boolean mask as a bias to add to the scores. A bias is returned as it is."""
    return jnp.where(mask_or_bias, 0.0, MASKED) if mask_or_bias.dtype == bool else mask_or_bias


def attend(queries_BxHxTxE: Array, keys_values: KeysValues, bias_BxHxTxL: Array) -> Array:
    """`softmax(queries @ keys + bias) @ values`. The queries must be scaled already.

    The bias may be a boolean mask instead. Only a mask goes to cuDNN, which would round a bias to
    half precision.
    """
    is_mask = bias_BxHxTxL.dtype == bool
    if is_mask and suits_cudnn(queries_BxHxTxE, bias_BxHxTxL) and _has_cudnn_attention():
        return fused_attention(queries_BxHxTxE, keys_values, bias_BxHxTxL, "cudnn")
    return _plain_attention(queries_BxHxTxE, *keys_values, as_bias(bias_BxHxTxL))


def attend_with(
    attention_fn: AttentionFn, queries_BxHxTxE: Array, keys_values: KeysValues, mask_or_bias: Array
) -> Array:
    """Calls an attention function. Only `attend` takes a mask, so any other is given a bias."""
    given = mask_or_bias if attention_fn is attend else as_bias(mask_or_bias)
    return attention_fn(queries_BxHxTxE, keys_values, given)


def _forward(queries: Array, keys: Array, values: Array, bias: Array) -> tuple[Array, Any]:
    """Attention, and the residuals for `_backward`.

    It divides by the softmax's sum after multiplying by the values, when the array is smaller.
    """
    scores_BxHxTxL = (queries @ keys).astype(jnp.float32) + bias
    exp_BxHxTxL = jnp.exp(scores_BxHxTxL - scores_BxHxTxL.max(axis=-1, keepdims=True))
    scale_BxHxTx1 = 1 / exp_BxHxTxL.sum(axis=-1, keepdims=True)
    exp_BxHxTxL = exp_BxHxTxL.astype(values.dtype)
    mixed = (exp_BxHxTxL @ values * scale_BxHxTx1).astype(values.dtype)
    return mixed, (queries, keys, values, bias, exp_BxHxTxL, scale_BxHxTx1, mixed)


def _backward(residuals: Any, gradient_BxHxTxE: Array) -> tuple[Array, ...]:
    queries, keys, values, bias, exp_BxHxTxL, scale_BxHxTx1, mixed = residuals
    scaled_BxHxTxE = (gradient_BxHxTxE * scale_BxHxTx1).astype(values.dtype)
    mean_BxHxTx1 = jnp.sum(scaled_BxHxTxE * mixed, axis=-1, keepdims=True)
    scores_BxHxTxL = exp_BxHxTxL * (scaled_BxHxTxE @ values.mT - mean_BxHxTx1)
    shared_axes = tuple(axis for axis, size in enumerate(bias.shape) if size == 1)
    return (
        scores_BxHxTxL @ keys.mT,
        transposed_product(queries, scores_BxHxTxL),
        transposed_product(exp_BxHxTxL, scaled_BxHxTxE),
        scores_BxHxTxL.sum(shared_axes, bias.dtype, keepdims=True),
    )


@jax.custom_vjp
def _plain_attention(queries: Array, keys: Array, values: Array, bias: Array) -> Array:
    return _forward(queries, keys, values, bias)[0]


_plain_attention.defvjp(_forward, _backward)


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


def fused_attention(
    queries_BxHxTxE: Array,
    keys_values: KeysValues,
    bias_Bx1xTxL: Array,
    implementation: Literal["cudnn", "xla"],
) -> Array:
    """`attend` through JAX's own attention. Of a bias, the masking part is passed as a mask."""
    mask, bias = bias_Bx1xTxL, None
    if mask.dtype != bool:
        mask = bias_Bx1xTxL > _HIGHEST_MASKING_BIAS
        bias = jnp.where(mask, bias_Bx1xTxL, 0).astype(queries_BxHxTxE.dtype)
    # cuDNN's softmax is unreliable if every key is masked. A row of padding therefore sees all
    # keys, with a query of zero, and so attends evenly.
    is_padding = ~mask.any(axis=-1, keepdims=True)
    by_heads = (jnp.where(is_padding, 0, queries_BxHxTxE), keys_values[0].mT, keys_values[1])
    queries, keys, values = (x.swapaxes(1, 2) for x in by_heads)
    mixed_BxTxHxE = jax.nn.dot_product_attention(
        queries,
        keys,
        values,
        bias,
        mask=mask | is_padding,
        scale=1.0,
        implementation=implementation,
    )
    return mixed_BxTxHxE.swapaxes(1, 2)


@functools.cache
def _has_cudnn_attention() -> bool:
    """Whether fused attention is enabled and the GPU has it: compute capability 8.0 or later."""
    device = jax.local_devices()[0]
    return (
        os.environ.get("LCMT_FUSED_ATTENTION") != "0"
        and "cuda" in device.client.platform_version
        and float(device.compute_capability) >= 8
    )
