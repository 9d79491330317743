"""The compiled parts of a search: encode sentences, admit them to the batch, and take steps.

Each runs on all devices of a mesh, and each device has its own share of the rows.
"""

import dataclasses
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.decoding import beam_search
from lcmt_jax.decoding.alphabet import Alphabet
from lcmt_jax.decoding.beam_search import SearchSpec, SearchState
from lcmt_jax.devices.export_cache import on_each_device
from lcmt_jax.devices.hosts import DEVICES
from lcmt_jax.inference.engine.batching import steps_in
from lcmt_jax.inference.engine.shortlist import Extras, shortlisted_alphabet, shortlisted_step
from lcmt_jax.model import kv_cache
from lcmt_jax.model.interface import Batch, EncoderDecoder, EncoderOutput, Params
from lcmt_jax.model.kv_cache import Cache

Mesh = jax.sharding.Mesh


class Rows(NamedTuple):
    """All that the devices hold of the sentences of a batch. Each array's first axis is B."""

    cache: Cache
    extras: Extras | None
    search: SearchState

    @property
    def size(self) -> int:
        return self.cache.source_BxS.shape[1]


def _start(model: EncoderDecoder, params: Params, batch: Batch) -> tuple[Any, ...]:
    layers, copy_keys = model.bind({"params": params}).encode(batch)
    extras = tuple(Extras.of(params, batch["extras"])) if "extras" in batch else None
    return layers, copy_keys, extras


@functools.partial(jax.jit, static_argnames=("model", "spec", "mesh"))
def start(
    model: EncoderDecoder, spec: SearchSpec, mesh: Mesh, params: Params, batch: Batch, tables: Any
) -> Rows:
    """Encodes sentences. Their rows have no room for steps until they are admitted."""
    encode, name = functools.partial(_start, model), repr((model.settings, "encode"))
    *encoded, extras = on_each_device(encode, name, mesh, (params,), (batch,))
    cache = kv_cache.empty_cache(EncoderOutput(*encoded), batch, spec.beam, 1)
    search = beam_search.start_search(batch["limits"], tables, dataclasses.replace(spec, steps=1))
    rows = Rows(cache, extras and Extras(*extras), search)
    return jax.lax.with_sharding_constraint(rows, jax.NamedSharding(mesh, jax.P(DEVICES)))


@functools.partial(jax.jit, static_argnames=("size", "end_id"))
def resized(rows: Rows, size: int, end_id: int) -> Rows:
    steps = steps_in(size)
    cache, search = kv_cache.resized(rows.cache, size, steps), rows.search.resized(steps, end_id)
    return Rows(cache, rows.extras, search)


@functools.partial(jax.jit, static_argnames=("mesh", "end_id"), donate_argnames="rows")
def admit(mesh: Mesh, end_id: int, rows: Rows, new: Rows, places: Array) -> Rows:
    """Copies each new row to its place among its device's rows, unless that is past their end."""

    def without_steps(rows: Rows) -> Rows:
        # The keys and values of the row's last sentence can stay, as the mask of ancestors is new.
        return rows._replace(cache=rows.cache._replace(written=[]))

    def on_device(rows: Rows, new: Rows, places: Array) -> Rows:
        filled = jax.tree.map(
            lambda old, new: old.at[places].set(new, mode="drop"),
            without_steps(rows),
            resized(without_steps(new), rows.size, end_id),
        )
        return filled._replace(cache=filled.cache._replace(written=rows.cache.written))

    split = jax.P(DEVICES)
    sharded = jax.shard_map(on_device, mesh=mesh, in_specs=split, out_specs=split, check_vma=False)
    return sharded(rows, new, places)


def _advance(
    model: EncoderDecoder,
    spec: SearchSpec,
    params: Params,
    alphabet: Alphabet,
    rows: Rows,
    count_1: Array,
) -> list[Array]:
    step = functools.partial(kv_cache.decode_step, model, params)
    if rows.extras:
        step = functools.partial(shortlisted_step, model, params, rows.extras)
        alphabet = shortlisted_alphabet(params, alphabet)
    cache, search = beam_search.advance(step, rows.cache, rows.search, count_1[0], alphabet, spec)
    return jax.tree.leaves(Rows(cache, rows.extras, search))


@functools.partial(jax.jit, static_argnames=("model", "spec", "mesh"), donate_argnames="rows")
def advance(
    model: EncoderDecoder, spec: SearchSpec, mesh: Mesh, weights: Any, rows: Rows, count: int
) -> Rows:
    """Takes up to `count` steps. `weights` are the parameters and the alphabet."""
    spec = dataclasses.replace(spec, steps=steps_in(rows.size))
    steps, name = functools.partial(_advance, model, spec), repr((model.settings, spec))
    leaves = on_each_device(steps, name, mesh, weights, (rows, jnp.full(mesh.size, count)))
    return jax.tree.unflatten(jax.tree.structure(rows), leaves)
