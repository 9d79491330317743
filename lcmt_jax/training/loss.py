"""Label-smoothed cross-entropy."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lcmt_jax.devices.hosts import on_cpu
from lcmt_jax.model.attention import MASKED
from lcmt_jax.model.interface import Batch, Params, Prediction, output_embedding
from lcmt_jax.model.matmul import product, transposed_product


def _log_total(states_NxD: Array, embedding_VxD: Array, bias_V: Array) -> tuple[Array, Any]:
    embedding_VxD = embedding_VxD.astype(states_NxD.dtype)
    unbiased_NxV = states_NxD @ embedding_VxD.T
    # Any upper bound near the largest logit prevents overflow. This one saves a pass over NxV.
    shift_Nx1 = unbiased_NxV.max(axis=1, keepdims=True) + bias_V.max()
    exp_NxV = jnp.exp(unbiased_NxV + bias_V - shift_Nx1)
    sum_Nx1 = exp_NxV.sum(axis=1, keepdims=True)
    residuals = (states_NxD, embedding_VxD, exp_NxV, sum_Nx1)
    return (shift_Nx1 + jnp.log(sum_Nx1))[:, 0], residuals


def _log_total_gradients(residuals: Any, gradient_N: Array) -> tuple[Array, Array, Array]:
    """Scales the NxD arrays, so that the large NxV array is read only by matrix products."""
    states_NxD, embedding_VxD, exp_NxV, sum_Nx1 = residuals
    scale_Nx1, dtype = gradient_N[:, None], states_NxD.dtype
    if dtype == jnp.float32:
        scale_Nx1 /= sum_Nx1
    else:  # Half precision lacks the range for unnormalised probabilities.
        exp_NxV = (exp_NxV / sum_Nx1).astype(dtype)
    # Appending ones to the states gives the bias's gradient too. A GPU needs 8 columns to align.
    width = states_NxD.shape[1]
    ones = 1 if on_cpu() else 8
    scaled_NxD = scale_Nx1 * jnp.pad(states_NxD, [(0, 0), (0, ones)], constant_values=1)
    both_VxD = transposed_product(exp_NxV, scaled_NxD.astype(dtype)).astype(jnp.float32)
    states_NxD = (scale_Nx1 * product(exp_NxV, embedding_VxD)).astype(dtype)
    return states_NxD, both_VxD[:, :width], both_VxD[:, width]


@jax.custom_vjp
def log_total(states_NxD: Array, embedding_VxD: Array, bias_V: Array) -> Array:
    """The log-sum-exp of each state's logits."""
    return _log_total(states_NxD, embedding_VxD, bias_V)[0]


log_total.defvjp(_log_total, _log_total_gradients)


def piece_losses(
    params: Params,
    prediction: Prediction,
    batch: Batch,
    smoothing: float,
    pieces: Sequence[int] = (),
) -> Array:
    """The loss at each target position. Given `pieces`, the softmax runs over those alone.

    The target's logit and the mean logit are linear in the embedding, so they are taken before
    the projection, and no one-hot of vocabulary size is ever built.
    """
    states_BxTxD, copy_BxTxS = prediction
    targets_BxT = batch["target"]
    embedding_VxD, bias_V = output_embedding(params), params["output_bias"]
    target_logit_BxT = jnp.sum(states_BxTxD * embedding_VxD[targets_BxT], axis=-1)
    target_logit_BxT += bias_V[targets_BxT]
    if pieces:
        embedding_VxD, bias_V = embedding_VxD[np.array(pieces)], bias_V[np.array(pieces)]
    mean_BxT = jnp.sum(states_BxTxD * embedding_VxD.mean(axis=0), axis=-1) + bias_V.mean()
    log_z_BxT = log_total(states_BxTxD.reshape(targets_BxT.size, -1), embedding_VxD, bias_V)
    log_z_BxT = log_z_BxT.reshape(targets_BxT.shape)
    if copy_BxTxS is not None:
        matches_BxTxS = targets_BxT[..., None] == batch["source"][:, None]
        copied_BxT = jax.nn.logsumexp(jnp.where(matches_BxTxS, copy_BxTxS, MASKED), axis=-1)
        target_logit_BxT = jnp.logaddexp(target_logit_BxT, copied_BxT)
        log_z_BxT = jnp.logaddexp(log_z_BxT, jax.nn.logsumexp(copy_BxTxS, axis=-1))
    return log_z_BxT - (1 - smoothing) * target_logit_BxT - smoothing * mean_BxT
