"""Label-smoothed cross-entropy."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.devices.hosts import on_cpu
from lcmt_jax.model.attention import MASKED
from lcmt_jax.model.interface import Batch, Params, Prediction, output_embedding
from lcmt_jax.model.matmul import transposed_product


def _log_total(states_NxD: Array, embedding_VxD: Array, bias_V: Array) -> tuple[Array, Any]:
    embedding_VxD = embedding_VxD.astype(states_NxD.dtype)
    unbiased_NxV = states_NxD @ embedding_VxD.T
    # Any number a little above the logits keeps the odds in range, and this one saves a pass.
    top_Nx1 = unbiased_NxV.max(axis=1, keepdims=True) + bias_V.max()
    odds_NxV = jnp.exp(unbiased_NxV + bias_V - top_Nx1)
    sum_Nx1 = odds_NxV.sum(axis=1, keepdims=True)
    kept = (states_NxD, embedding_VxD, odds_NxV, sum_Nx1)
    return (top_Nx1 + jnp.log(sum_Nx1))[:, 0], kept


def _log_total_gradients(kept: Any, gradient_N: Array) -> tuple[Array, Array, Array]:
    """Scales the small factors, so that the large one is only ever read by a product."""
    states_NxD, embedding_VxD, odds_NxV, sum_Nx1 = kept
    scale_Nx1, dtype = gradient_N[:, None], states_NxD.dtype
    if dtype == jnp.float32:
        scale_Nx1 /= sum_Nx1
    else:  # Half precision lacks the range for odds that do not sum to 1.
        odds_NxV = (odds_NxV / sum_Nx1).astype(dtype)
    # Columns of ones beside the states give the gradient of the bias. A GPU wants eight.
    width = states_NxD.shape[1]
    scaled_NxD = scale_Nx1 * jnp.pad(
        states_NxD, [(0, 0), (0, 1 if on_cpu() else 8)], constant_values=1
    )
    both_VxD = transposed_product(odds_NxV, scaled_NxD.astype(dtype)).astype(jnp.float32)
    states_NxD = (scale_Nx1 * (odds_NxV @ embedding_VxD)).astype(dtype)
    return states_NxD, both_VxD[:, :width], both_VxD[:, width]


@jax.custom_vjp
def log_total(states_NxD: Array, embedding_VxD: Array, bias_V: Array) -> Array:
    """The log-sum-exp of each state's logits."""
    return _log_total(states_NxD, embedding_VxD, bias_V)[0]


log_total.defvjp(_log_total, _log_total_gradients)


def piece_losses(params: Params, prediction: Prediction, batch: Batch, smoothing: float) -> Array:
    """The loss at each target position.

    The target's logit and the mean logit are linear in the embedding, so they are taken before
    the projection, and no one-hot of vocabulary size is ever built.
    """
    states_BxTxD, copy_BxTxS = prediction
    targets_BxT = batch["target"]
    embedding_VxD, bias_V = output_embedding(params), params["output_bias"]
    right_BxT = jnp.sum(states_BxTxD * embedding_VxD[targets_BxT], axis=-1) + bias_V[targets_BxT]
    mean_BxT = jnp.sum(states_BxTxD * embedding_VxD.mean(axis=0), axis=-1) + bias_V.mean()
    total_BxT = log_total(states_BxTxD.reshape(targets_BxT.size, -1), embedding_VxD, bias_V)
    total_BxT = total_BxT.reshape(targets_BxT.shape)
    if copy_BxTxS is not None:
        matches_BxTxS = targets_BxT[..., None] == batch["source"][:, None]
        copied_BxT = jax.nn.logsumexp(jnp.where(matches_BxTxS, copy_BxTxS, MASKED), axis=-1)
        right_BxT = jnp.logaddexp(right_BxT, copied_BxT)
        total_BxT = jnp.logaddexp(total_BxT, jax.nn.logsumexp(copy_BxTxS, axis=-1))
    return total_BxT - (1 - smoothing) * right_BxT - smoothing * mean_BxT
