"""Decoding one piece at a time, with a key/value cache that is never reordered.

The usual beam search gathers the whole cache by parent at every step. Here the K hypotheses of a
sentence share one cache of everything that any of them has written, and a mask of ancestors picks
out the history of each. Only that mask has to be gathered.
"""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.model import interface
from lcmt_jax.model.attention import KeysValues, attend
from lcmt_jax.model.copying import copy_cues
from lcmt_jax.model.interface import Batch, DecoderMasks, EncoderDecoder, Params, Prediction


class History(NamedTuple):
    """The small part of the cache that is gathered by parent at every step.

    Attributes:
        ancestors_BxKxL: The positions of the cache that belong to each hypothesis.
        latest_BxKxS: The source pieces that equal its last piece.
        used_BxKxS: The source pieces that equal any of its pieces.
    """

    ancestors_BxKxL: Array
    latest_BxKxS: Array
    used_BxKxS: Array


class Cache(NamedTuple):
    """The decoder's state during a search.

    Attributes:
        encoded: The encoder's output.
        source_BxS: The source pieces, padded with -1.
        written: Each layer's self-attention keys and values. Row k of the beam writes step t at
            position t * K + k.
        history: The state of each hypothesis.
    """

    encoded: interface.EncoderOutput
    source_BxS: Array
    written: list[KeysValues]
    history: History


def start_cache(
    model: EncoderDecoder, params: Params, batch: Batch, beam: int, steps: int
) -> Cache:
    """Encodes the source, and allocates a cache for `steps` steps of `beam` hypotheses."""
    return empty_cache(model.bind({"params": params}).encode(batch), batch, beam, steps)


def empty_cache(encoded: interface.EncoderOutput, batch: Batch, beam: int, steps: int) -> Cache:
    values_BxHxSxE = encoded.layers[0][1]
    rows, heads, length, head_width = values_BxHxSxE.shape
    empty = jnp.zeros((rows, heads, steps * beam, head_width), values_BxHxSxE.dtype)
    sizes = (steps * beam, length, length)
    history = History(*(jnp.zeros((rows, beam, size), bool) for size in sizes))
    source_BxS = jnp.where(batch["source_examples"] > 0, batch["source"], -1)
    return Cache(encoded, source_BxS, [(empty.mT, empty)] * len(encoded.layers), history)


def resized(cache: Cache, length: int, steps: int) -> Cache:
    """The cache padded or cut to a source of `length` pieces, and to `steps` steps."""

    def fit(x: Array, size: int, axis: int = -1, filler: int = 0) -> Array:
        padding = [(0, 0, 0)] * x.ndim
        padding[axis] = (0, size - x.shape[axis], 0)
        return jax.lax.pad(x, jnp.array(filler, x.dtype), padding)

    def fit_layers(layers: list[KeysValues], size: int) -> list[KeysValues]:
        return [(fit(keys, size), fit(values, size, -2)) for keys, values in layers]

    layers, copy_keys = cache.encoded
    positions = steps * cache.history.ancestors_BxKxL.shape[1]
    return Cache(
        interface.EncoderOutput(
            fit_layers(layers, length), None if copy_keys is None else fit(copy_keys, length)
        ),
        fit(cache.source_BxS, length, filler=-1),
        fit_layers(cache.written, positions),
        History(*map(fit, cache.history, (positions, length, length))),
    )


def decode_step(
    model: EncoderDecoder,
    params: Params,
    cache: Cache,
    pieces_BxK: Array,
    parents_BxK: Array,
    step: Array,
) -> tuple[Array, Array, Cache]:
    """Feeds each row its new piece. Returns the next logits, their log-sum-exp and the cache.

    `step` is one number, or one for each sentence.
    """
    prediction, cache = predict_step(model, params, cache, pieces_BxK, parents_BxK, step)
    logits_BxKxV = logits_with_copies(params, prediction, cache.source_BxS)
    return logits_BxKxV, jax.nn.logsumexp(logits_BxKxV, axis=-1), cache


def predict_step(
    model: EncoderDecoder,
    params: Params,
    cache: Cache,
    pieces_BxK: Array,
    parents_BxK: Array,
    step: Array,
) -> tuple[Prediction, Cache]:
    """`decode_step` without the output layer."""
    rows, beam = pieces_BxK.shape
    step_Bx1 = jnp.broadcast_to(step, rows)[:, None]
    parent = History(
        *(jnp.take_along_axis(rows, parents_BxK[..., None], axis=1) for rows in cache.history)
    )
    positions_L = jnp.arange(parent.ancestors_BxKxL.shape[2])
    current_BxKxL = positions_L == (step_Bx1 * beam + jnp.arange(beam))[..., None]
    latest_BxKxS = pieces_BxK[..., None] == cache.source_BxS[:, None]
    history = History(
        parent.ancestors_BxKxL | current_BxKxL, latest_BxKxS, parent.used_BxKxS | latest_BxKxS
    )
    cues = copy_cues(latest_BxKxS, parent.latest_BxKxS, history.used_BxKxS)
    written = list(cache.written)

    def attend_to_cache(layer: int, queries: Array, current: KeysValues, bias: Array) -> Array:
        write = jax.vmap(jax.lax.dynamic_update_slice_in_dim, (0, 0, 0, None))
        keys, values = (
            write(old, new, step_Bx1[:, 0] * beam, axis)
            for old, new, axis in zip(written[layer], current, (2, 1), strict=True)
        )
        written[layer] = (keys, values)
        return attend(queries, (keys, values), bias)

    bound = model.bind({"params": params})
    distances_Bx1xL = (step_Bx1 - positions_L // beam)[:, None]
    source_Bx1xS = cache.source_BxS[:, None] >= 0
    masks = DecoderMasks(history.ancestors_BxKxL, source_Bx1xS, cues, distances_Bx1xL)
    prediction = bound.decode(
        bound.embed(pieces_BxK, step_Bx1),
        cache.encoded,
        masks,
        lambda layer: functools.partial(attend_to_cache, layer),
    )
    return prediction, cache._replace(written=written, history=history)


def logits_with_copies(params: Params, prediction: Prediction, source_BxS: Array) -> Array:
    """Logits in which a piece's probability is that of generating it plus that of copying it."""
    states_BxTxD, copy_BxTxS = prediction
    logits_BxTxV = interface.logits(params, states_BxTxD)
    if copy_BxTxS is None:
        return logits_BxTxV

    def add_copies(logits_TxV: Array, copy_TxS: Array, source_S: Array) -> Array:
        same_SxS = (source_S[:, None] == source_S).astype(jnp.float32)
        generate_TxS = logits_TxV[:, source_S]
        max_Tx1 = jnp.maximum(generate_TxS, copy_TxS).max(axis=1, keepdims=True)
        exp_TxS = jnp.exp(generate_TxS - max_Tx1) + jnp.exp(copy_TxS - max_Tx1) @ same_SxS
        return logits_TxV.at[:, source_S].max(max_Tx1 + jnp.log(exp_TxS))

    # Padding is mapped to piece 0. Its copy logits are masked, so it adds nothing to that piece.
    return jax.vmap(add_copies)(logits_BxTxV, copy_BxTxS, jnp.maximum(source_BxS, 0))
