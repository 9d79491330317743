"""Label-smoothed cross-entropy."""

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.model.layers import MASKED
from lcmt_jax.model.transformer import Batch, Params, Prediction, logits


def piece_losses(params: Params, prediction: Prediction, batch: Batch, smoothing: float) -> Array:
    """The loss at each target position.

    The target's logit and the mean logit are linear in the embedding, so they are taken before
    the projection, and no one-hot of vocabulary size is ever built.
    """
    states_BxTxD, copy_BxTxS = prediction
    targets_BxT, embedding_VxD, bias_V = batch["target"], params["embedding"], params["output_bias"]
    right_BxT = jnp.sum(states_BxTxD * embedding_VxD[targets_BxT], axis=-1) + bias_V[targets_BxT]
    mean_BxT = jnp.sum(states_BxTxD * embedding_VxD.mean(axis=0), axis=-1) + bias_V.mean()
    total_BxT = jax.nn.logsumexp(logits(params, states_BxTxD), axis=-1)
    if copy_BxTxS is not None:
        matches_BxTxS = targets_BxT[..., None] == batch["source"][:, None]
        copied_BxT = jax.nn.logsumexp(jnp.where(matches_BxTxS, copy_BxTxS, MASKED), axis=-1)
        right_BxT = jnp.logaddexp(right_BxT, copied_BxT)
        total_BxT = jnp.logaddexp(total_BxT, jax.nn.logsumexp(copy_BxTxS, axis=-1))
    return total_BxT - (1 - smoothing) * right_BxT - smoothing * mean_BxT
