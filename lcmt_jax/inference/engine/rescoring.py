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

SHORTEST = 64
"""The length of a row. Several pairs are packed into one, and a longer pair gets a longer row."""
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

    @property
    def lengths(self) -> tuple[int, int]:
        """The positions that it takes in the encoder and in the decoder."""
        return len(self.source.pieces), len(self.target) - 1


_Row = list[tuple[int, slice, slice]]
"""The pairs of a packed row: the index of each, and its source and target positions."""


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
        sizes = (SHORTEST * 2**power for power in itertools.count())
        by_size[next(size for size in sizes if size >= max(pair.lengths))].append(index)
    for size, indices in by_size.items():
        packed, count = _packed(pairs, indices, size), max(1, PIECES_A_BATCH // size) * mesh.size
        for first in range(0, len(packed), count):
            rows = packed[first : first + count]
            batch = _arrays(pairs, rows, count, size)
            found = jax.device_get(_force_on_devices(model, mesh, params, batch))
            for row, log_probs_T, attention_HxTxS in zip(rows, *found, strict=False):
                for index, source, target in row:
                    yield index, Forced(log_probs_T[target], attention_HxTxS[:, target, source])


def _packed(pairs: Sequence[Pair], indices: Sequence[int], size: int) -> list[_Row]:
    """First-fit packing of the pairs with these indices, the longest first."""
    rows: list[_Row] = []
    for index in sorted(indices, key=lambda index: -max(pairs[index].lengths)):
        length, steps = pairs[index].lengths
        for row in rows:
            _, source, target = row[-1]
            if source.stop + length <= size and target.stop + steps <= size:
                source = slice(source.stop, source.stop + length)
                row.append((index, source, slice(target.stop, target.stop + steps)))
                break
        else:
            rows.append([(index, slice(0, length), slice(0, steps))])
    return rows


def _arrays(pairs: Sequence[Pair], rows: Sequence[_Row], count: int, size: int) -> Batch:
    arrays = np.zeros((len(_NAMES), count, size), np.int32)
    for number, row in enumerate(rows):
        for example, (index, in_source, in_target) in enumerate(row, 1):
            (source, target), (length, steps) = pairs[index], pairs[index].lengths
            arrays[:4, number, in_source] = [*source, [example] * length]
            arrays[4:, number, in_target] = [
                target[:-1],
                target[1:],
                range(steps),
                [example] * steps,
            ]
    return dict(zip(_NAMES, arrays, strict=True))
