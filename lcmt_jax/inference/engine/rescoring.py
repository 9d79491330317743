"""Teacher forcing: the log-probabilities and cross-attention of given translations."""

import collections
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from data_pipeline.encoding.layout import EncoderInput
from lcmt_jax.devices.export_cache import on_each_device
from lcmt_jax.devices.hosts import DEVICES
from lcmt_jax.model.interface import Batch, EncoderDecoder, Params
from lcmt_jax.model.kv_cache import logits_with_copies

SHORTEST = 32
PIECES_A_BATCH = 256
"""Source or target pieces for each device. Their logits take 33 MB with T5's vocabulary."""

_NAMES = (
    *("source", "source_positions", "source_roles", "source_examples"),
    *("target_inputs", "target", "target_positions", "target_examples"),
)


class Pair(NamedTuple):
    """A source, and a translation's pieces from the start symbol to the end symbol."""

    source: EncoderInput
    target: Sequence[int]


class Forced(NamedTuple):
    """The result of teacher forcing one pair. Step t reads target piece t and predicts the next."""

    log_probs_T: Any
    attention_HxTxS: Any


def _force(model: EncoderDecoder, params: Params, batch: Batch) -> Forced:
    prediction, attention_BxHxTxS = model.bind({"params": params}).with_cross_attention(batch)
    logits_BxTxV = logits_with_copies(params, prediction, batch["source"])
    target_logit_BxT = jnp.take_along_axis(logits_BxTxV, batch["target"][..., None], -1)[..., 0]
    return Forced(target_logit_BxT - jax.nn.logsumexp(logits_BxTxV, axis=-1), attention_BxHxTxS)


@functools.partial(jax.jit, static_argnames=("model", "mesh"))
def _force_on_devices(
    model: EncoderDecoder, mesh: jax.sharding.Mesh, params: Params, batch: Batch
) -> list[Array]:
    name = repr((model.settings, "forced"))
    return on_each_device(functools.partial(_force, model), name, mesh, (params,), (batch,))


def force(
    model: EncoderDecoder, params: Params, pairs: Sequence[Pair]
) -> Iterator[tuple[int, Forced]]:
    """Each pair's index and result, in any order. `params` are on all of this host's devices."""
    mesh = jax.sharding.Mesh(jax.local_devices(), (DEVICES,))
    by_size = collections.defaultdict(list)
    for index, pair in enumerate(pairs):
        length = max(len(pair.source.pieces), len(pair.target) - 1)
        sizes = (SHORTEST * 2**power for power in itertools.count())
        by_size[next(size for size in sizes if size >= length)].append(index)
    for size, indices in by_size.items():
        rows = max(1, PIECES_A_BATCH // size) * mesh.size
        for first in range(0, len(indices), rows):
            chunk = indices[first : first + rows]
            batch = _arrays([pairs[index] for index in chunk], rows, size)
            found = jax.device_get(_force_on_devices(model, mesh, params, batch))
            for index, log_probs_T, attention_HxTxS in zip(chunk, *found, strict=False):
                steps, length = len(pairs[index].target) - 1, len(pairs[index].source.pieces)
                yield index, Forced(log_probs_T[:steps], attention_HxTxS[:, :steps, :length])


def _arrays(pairs: Sequence[Pair], rows: int, size: int) -> Batch:
    arrays = np.zeros((len(_NAMES), rows, size), np.int32)
    for row, (source, target) in enumerate(pairs):
        length, steps = len(source.pieces), len(target) - 1
        arrays[:4, row, :length] = [*source, [1] * length]
        arrays[4:, row, :steps] = [target[:-1], target[1:], range(steps), [1] * steps]
    return dict(zip(_NAMES, arrays, strict=True))
