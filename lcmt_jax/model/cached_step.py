"""Decoding one piece at a time, with a key/value cache that is never reordered.

A sentence's K hypotheses attend together over everything that any of them has written. A mask
of ancestors picks out each one's own history, so following a new parent moves only that mask.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.model.copying import copy_cues
from lcmt_jax.model.layers import KeysValues
from lcmt_jax.model.transformer import Batch, Memory, Params, Prediction, Transformer, View, logits


class History(NamedTuple):
    """The small part of the cache that does follow a row's parent."""

    ancestors_BxKxL: Array
    latest_BxKxS: Array
    """The source pieces that equal the row's latest piece."""
    used_BxKxS: Array


class Cache(NamedTuple):
    memory: Memory
    source_BxS: Array
    """Padding is -1."""
    written: list[KeysValues]
    """Row k writes step t at position t * K + k."""
    history: History


def start_cache(model: Transformer, params: Params, batch: Batch, beam: int, steps: int) -> Cache:
    memory = model.bind({"params": params}).encode(batch)
    keys_BxHxSxE = memory.layers[0][0]
    rows, heads, length, head_width = keys_BxHxSxE.shape
    empty = jnp.zeros((rows, heads, steps * beam, head_width), keys_BxHxSxE.dtype)
    history = History(
        *(jnp.zeros((rows, beam, size), bool) for size in (steps * beam, length, length))
    )
    source_BxS = jnp.where(batch["source_examples"] > 0, batch["source"], -1)
    return Cache(memory, source_BxS, [(empty, empty) for _ in memory.layers], history)


def decode_step(
    model: Transformer,
    params: Params,
    cache: Cache,
    pieces_BxK: Array,
    parents_BxK: Array,
    step: Array,
) -> tuple[Array, Cache]:
    """Log-probabilities of the next piece, once each row has added its piece to its parent's."""
    beam = pieces_BxK.shape[1]
    parent = History(
        *(jnp.take_along_axis(rows, parents_BxK[..., None], axis=1) for rows in cache.history)
    )
    own_KxL = jnp.arange(parent.ancestors_BxKxL.shape[2]) == step * beam + jnp.arange(beam)[:, None]
    latest_BxKxS = pieces_BxK[..., None] == cache.source_BxS[:, None]
    history = History(
        parent.ancestors_BxKxL | own_KxL, latest_BxKxS, parent.used_BxKxS | latest_BxKxS
    )
    cues = copy_cues(latest_BxKxS, parent.latest_BxKxS, history.used_BxKxS)
    written = list(cache.written)

    def with_history(layer: int, current: KeysValues) -> KeysValues:
        keys, values = (
            jax.lax.dynamic_update_slice_in_dim(old, new, step * beam, axis=2)
            for old, new in zip(written[layer], current, strict=True)
        )
        written[layer] = (keys, values)
        return keys, values

    bound = model.bind({"params": params})
    view = View(history.ancestors_BxKxL, cache.source_BxS[:, None] >= 0, cues)
    prediction = bound.decode(bound.embed(pieces_BxK, step), cache.memory, view, with_history)
    return log_probs(params, prediction, cache.source_BxS), cache._replace(
        written=written, history=history
    )


def log_probs(params: Params, prediction: Prediction, source_BxS: Array) -> Array:
    """A piece's probability is that of generating it plus that of copying it from anywhere."""
    logits_BxTxV, copy_BxTxS = logits(params, prediction.states_BxTxD), prediction.copy_logits_BxTxS
    if copy_BxTxS is None:
        return jax.nn.log_softmax(logits_BxTxV)
    total_BxTx1 = jnp.logaddexp(
        *(jax.nn.logsumexp(x, -1, keepdims=True) for x in (logits_BxTxV, copy_BxTxS))
    )

    def add_copies(logits_TxV: Array, copy_TxS: Array, source_S: Array) -> Array:
        same_SxS = (source_S[:, None] == source_S).astype(jnp.float32)
        copied_TxS = jnp.log(jnp.exp(copy_TxS) @ same_SxS)
        return logits_TxV.at[:, source_S].max(jnp.logaddexp(logits_TxV[:, source_S], copied_TxS))

    return jax.vmap(add_copies)(logits_BxTxV - total_BxTx1, copy_BxTxS - total_BxTx1, source_BxS)
