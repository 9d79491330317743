"""The learning-rate schedule and the optimiser."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import optax
from flax import traverse_util

from lcmt_jax.model.interface import Params
from lcmt_jax.training.embedding_sharing import share_by_spelling
from lcmt_jax.training.muon import muon
from lcmt_jax.training.settings import FREEZABLE, TrainSettings

USUAL_SIZE, SMALLEST_SIZE = 0.1, 0.01
"""Adafactor moves weights of the usual size as far as Adam would, at the same learning rate."""


def learning_rate(settings: TrainSettings) -> optax.Schedule:
    warmup = max(1, settings.warmup_steps)

    def schedule(done: jax.typing.ArrayLike) -> jax.Array:
        step = jnp.asarray(done) + 1
        if settings.schedule == "inverse_sqrt":
            decay = jnp.sqrt(warmup / step)
        else:
            decay = (settings.steps + 1 - step) / max(1, settings.steps + 1 - warmup)
        return settings.learning_rate * jnp.minimum(step / warmup, decay)

    return schedule


def _labels(params: Params) -> Params:
    def label(path: jax.tree_util.KeyPath, _: jax.Array) -> str:
        name = jax.tree_util.keystr(path, simple=True, separator="/")
        in_block = name.startswith(("encoder", "decoder"))
        return "kernel" if in_block and name.endswith("kernel") else "other"

    return jax.tree.map_with_path(label, params)


def split_frozen(params: Params, frozen: Sequence[str]) -> tuple[Params, Params]:
    """The parameters to train, and those that belong to one of the `frozen` parts."""
    names = {name for part in frozen for name in FREEZABLE[part]}
    flat = traverse_util.flatten_dict(params)
    fixed = {path: flat.pop(path) for path in list(flat) if names & {path[0], *path[1:-1]}}
    return traverse_util.unflatten_dict(flat), traverse_util.unflatten_dict(fixed)


def merged(trained: Params, frozen: Params) -> Params:
    flat = traverse_util.flatten_dict(trained) | traverse_util.flatten_dict(frozen)
    return traverse_util.unflatten_dict(flat)


def _adafactor(embedding_size: float) -> optax.GradientTransformation:
    """Adafactor (Shazeer and Stern 2018), whose updates are in proportion to each weight's size.

    T5 needs that, as its weights range from 0.02 to 30 in size. The vectors for the roles of terms
    start at zero, and go by the size of the embeddings that they are added to.
    """

    def relative(path: jax.tree_util.KeyPath, update: jax.Array, weights: jax.Array) -> jax.Array:
        is_role = jax.tree_util.keystr(path, simple=True) in ("segment", "factors")
        size = embedding_size if is_role else jnp.sqrt(jnp.mean(weights**2)).clip(SMALLEST_SIZE)
        return update * (size / USUAL_SIZE)

    return optax.chain(
        optax.scale_by_factored_rms(),
        optax.clip_by_block_rms(1.0),
        optax.stateless(lambda updates, params: jax.tree.map_with_path(relative, updates, params)),
    )


def make_optimizer(
    settings: TrainSettings, axis: str | None = None
) -> optax.GradientTransformation:
    """The optimiser, with clipping and weight decay. `axis` is the `pmap` axis, if there is one."""
    direction = optax.scale_by_adam(b1=0.9, b2=0.98, eps=1e-9)
    if settings.optimizer == "adafactor":
        direction = _adafactor(settings.embedding_size)
    elif (
        settings.spelling_share and settings.spelling_groups and "embedding" not in settings.frozen
    ):
        direction = share_by_spelling(direction, settings.spelling_groups, settings.spelling_share)
    if settings.optimizer == "muon":
        direction = optax.partition({"kernel": muon(axis), "other": direction}, _labels)
    return optax.chain(
        optax.clip_by_global_norm(settings.clip_norm),
        direction,
        optax.add_decayed_weights(
            settings.weight_decay, mask=lambda params: jax.tree.map(lambda p: p.ndim > 1, params)
        ),
        optax.scale_by_learning_rate(learning_rate(settings)),
    )
