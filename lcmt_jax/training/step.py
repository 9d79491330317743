"""One update of the model, on every device at once."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from lcmt_jax.devices.hosts import DEVICES
from lcmt_jax.model.interface import Batch, EncoderDecoder, Params, random_key
from lcmt_jax.training.loss import piece_losses
from lcmt_jax.training.optimizer import learning_rate, make_optimizer, merged, split_frozen
from lcmt_jax.training.settings import TrainSettings

INITIAL_LOSS_SCALE = 2.0**15
LOSS_SCALE_PATIENCE = 2000


class TrainState(NamedTuple):
    """The arrays that a training step updates and a checkpoint saves.

    Attributes:
        step: The number of steps taken.
        params: The model's parameters.
        smoothed: The exponential moving average of `params`: the model that is validated and saved.
        optimizer: The optimiser's state.
        loss_scale: The dynamic loss scale in float16, and otherwise 1.
        finite_steps: How many steps in a row have had a finite gradient.
    """

    step: Array
    params: Params
    smoothed: Params
    optimizer: Any
    loss_scale: Array
    finite_steps: Array


def initial_state(model: EncoderDecoder, settings: TrainSettings, params: Params) -> TrainState:
    scale = INITIAL_LOSS_SCALE if model.settings.dtype == "float16" else 1.0
    optimizer = jax.jit(make_optimizer(settings).init)(split_frozen(params, settings.frozen)[0])
    return TrainState(jnp.int32(0), params, params, optimizer, jnp.float32(scale), jnp.int32(0))


def on_devices(tree: Any, devices: Sequence[Any], *, split: bool = False) -> Any:
    """Copies `tree` to every device or, if `split`, shards its first axis across them."""
    spec = jax.P(DEVICES) if split else jax.P()
    mesh = jax.sharding.Mesh(devices, (DEVICES,))
    return jax.device_put(jax.tree.map(np.array, tree), jax.NamedSharding(mesh, spec))


def on_host(replicated: Any) -> Any:
    """One device's copy, as NumPy arrays that outlive the next step."""
    return jax.tree.map(lambda copies: np.array(copies.addressable_data(0)), replicated)


def split_batch(batch: Batch, devices: int, accumulate: int) -> Batch:
    """Reshapes rows to (devices, micro-batches, rows), with padding if they do not divide."""

    def split(rows: np.ndarray) -> np.ndarray:
        missing = -len(rows) % (devices * accumulate)
        padded = np.pad(rows, [(0, missing), (0, 0)]) if missing else rows
        return padded.reshape(devices, accumulate, -1, rows.shape[1])

    return {name: split(rows) for name, rows in batch.items()}


def make_train_step(
    model: EncoderDecoder, settings: TrainSettings, seed: int
) -> Callable[[TrainState, Batch], tuple[TrainState, dict[str, Array]]]:
    """Builds the `pmap`ped training step.

    It takes a state from `on_devices`, whose buffers are donated, and a batch from `split_batch`.
    """
    optimizer = make_optimizer(settings, DEVICES)

    def precision() -> contextlib.AbstractContextManager[Any]:
        if settings.matmul_precision == "bfloat16":
            return jax.default_matmul_precision("bfloat16")
        return contextlib.nullcontext()

    def loss_and_gradients(state: TrainState, batch: Batch) -> tuple[Array, Params]:
        # To stay in float16's range, divide by the batch size, which approximates the total weight
        # and needs no communication. The exact weight is divided out below.
        scale = state.loss_scale / (batch["target_weights"].size * jax.lax.axis_size(DEVICES))
        key = jax.random.fold_in(random_key(seed), state.step)
        key = jax.random.fold_in(key, jax.lax.axis_index(DEVICES))
        keys = jax.random.split(key, settings.accumulate)

        trained, frozen = split_frozen(state.params, settings.frozen)

        @jax.value_and_grad
        def scaled_loss(trained: Params, micro: Batch, key: Array) -> Array:
            params = merged(trained, frozen)
            prediction: Any = model.apply({"params": params}, micro, rngs={"dropout": key})
            losses = piece_losses(
                params, prediction, micro, settings.label_smoothing, settings.output_pieces
            )
            return jnp.sum(losses * micro["target_weights"]) * scale

        def add(total: Any, inputs: tuple[Batch, Array]) -> tuple[Any, None]:
            return optax.tree.add(total, scaled_loss(trained, *inputs)), None

        zeros = (jnp.float32(0), optax.tree.zeros_like(trained))
        total, _ = jax.lax.scan(add, zeros, (batch, keys), unroll=settings.accumulate == 1)
        total, weight = jax.lax.psum((total, batch["target_weights"].sum()), DEVICES)
        # Divide once, over all devices and micro-batches, so that every piece counts equally.
        return optax.tree.scale(1 / (scale * weight), total)

    def train_step(state: TrainState, batch: Batch) -> tuple[TrainState, dict[str, Array]]:
        with precision():
            loss, gradients = loss_and_gradients(state, batch)
        norm = optax.tree.norm(gradients)
        finite = jnp.isfinite(norm)
        before, frozen = split_frozen(state.params, settings.frozen)
        updates, moments = optimizer.update(gradients, state.optimizer, before)
        after: Any = optax.apply_updates(before, updates)
        after, moments = optax.tree.where(finite, (after, moments), (before, state.optimizer))
        # Average over fewer steps early on, so that the random initial weights are soon forgotten.
        rate = jnp.maximum(settings.exponential_smoothing or 1.0, 9 / (10 + state.step))
        smoothed, frozen_copy = split_frozen(state.smoothed, settings.frozen)
        average: Any = optax.incremental_update(after, smoothed, rate)
        params, smoothed = merged(after, frozen), merged(average, frozen_copy)

        scale, finite_steps = state.loss_scale, jnp.where(finite, state.finite_steps + 1, 0)
        if model.settings.dtype == "float16":
            grown = jnp.where(finite_steps % LOSS_SCALE_PATIENCE == 0, 2 * scale, scale)
            scale = jnp.where(finite, grown, jnp.maximum(scale / 2, 1))
        metrics = {"loss": loss, "gradient_norm": norm, "loss_scale": scale}
        metrics["learning_rate"] = learning_rate(settings)(state.step)
        return TrainState(state.step + 1, params, smoothed, moments, scale, finite_steps), metrics

    # Without an axis of devices on the state, XLA updates it in place.
    return jax.pmap(train_step, DEVICES, in_axes=(None, 0), out_axes=None, donate_argnums=0)
