"""The learning-rate schedule and the optimiser."""

import jax
import jax.numpy as jnp
import optax

from lcmt_jax.model.interface import Params
from lcmt_jax.training.embedding_sharing import share_by_spelling
from lcmt_jax.training.muon import muon
from lcmt_jax.training.settings import TrainSettings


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


def make_optimizer(
    settings: TrainSettings, axis: str | None = None
) -> optax.GradientTransformation:
    """Adam or Muon, with clipping and weight decay. `axis` is the `pmap` axis, if there is one."""
    direction = optax.scale_by_adam(b1=0.9, b2=0.98, eps=1e-9)
    if settings.spelling_share and settings.spelling_groups:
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
