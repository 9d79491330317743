"""The matrix rate, the training step and the search on whatever devices JAX finds.

The batches are random and have no padding, so this needs no corpus and no TensorFlow.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.speed.contenders import Figures, Job, serve
from benchmarks.speed.shapes import Shape
from lcmt_jax.commands.runtime import set_up_jax
from lcmt_jax.decoding.alphabet import make_alphabet
from lcmt_jax.decoding.beam_allocation import Policy
from lcmt_jax.decoding.beam_search import SearchSpec
from lcmt_jax.devices.hosts import DEVICES
from lcmt_jax.inference.engine.batching import Queue
from lcmt_jax.inference.engine.continuous_batching import ContinuousBatch
from lcmt_jax.model.architectures.transformer import Transformer
from lcmt_jax.model.interface import Batch, initial_params
from lcmt_jax.model.settings import ModelSettings
from lcmt_jax.training.settings import TrainSettings
from lcmt_jax.training.step import initial_state, make_train_step, on_devices, split_batch

SENTENCE, END = 24, 2
ADAM = TrainSettings(
    steps=10**6,
    accumulate=1,
    optimizer="adam",
    learning_rate=1e-4,
    warmup_steps=100,
    schedule="inverse_sqrt",
    weight_decay=0.0,
    clip_norm=5.0,
    label_smoothing=0.1,
    exponential_smoothing=1e-4,
    log_every=1,
    checkpoint_every=1,
    validate_every=1,
    validation_sentences=1,
)


def _seconds(call: Callable[[], Any], count: int) -> float:
    began = time.perf_counter()
    jax.block_until_ready([call() for _ in range(count)][-1])
    return (time.perf_counter() - began) / count


def matrix_rate(job: Job) -> Figures:
    """The best of several tries, with all devices at work."""
    size = 1024 if jax.default_backend() == "cpu" else 8192
    noise = np.random.default_rng(0).normal(size=(jax.device_count(), size, size))
    factors = on_devices(noise.astype(jnp.dtype(job["dtype"])), jax.devices(), split=True)
    multiply = jax.pmap(lambda x: x @ x, DEVICES)
    seconds = min(_seconds(lambda: multiply(factors), 8) for _ in range(8))
    return {
        "gflops": jax.device_count() * 2 * size**3 / seconds / 1e9,
        "device": jax.devices()[0].device_kind,
        "devices": jax.device_count(),
    }


def _model(job: Job) -> Transformer:
    shape = Shape(**job["shape"])
    settings = ModelSettings(*shape, shape.layers, "post", 0.1, False, False, job["dtype"])
    return Transformer(settings, job["pieces"])


def _batch(rows: int, length: int, pieces: int) -> Batch:
    ids = np.random.default_rng(0).integers(END + 1, pieces, (3, rows, length), np.int32)
    ones = np.ones((rows, length), np.int32)
    batch: Any = dict(zip(("source", "target", "target_inputs"), ids, strict=True))
    for side in ("source", "target"):
        batch |= {f"{side}_examples": ones, f"{side}_positions": ones.cumsum(1, np.int32) - 1}
    return batch | {"source_roles": 0 * ones, "target_weights": np.float32(ones)}


def _memory() -> Figures:
    peak = (jax.local_devices()[0].memory_stats() or {}).get("peak_bytes_in_use")
    return {"device_megabytes": peak / 2**20} if peak else {}


def train(job: Job) -> Figures:
    model, devices, length = _model(job), jax.devices(), job["length"]
    rows = job["rows"] * len(devices)
    batch = split_batch(_batch(rows, length, job["pieces"]), len(devices), 1)
    batch = on_devices(batch, devices, split=True)
    state = on_devices(initial_state(model, ADAM, initial_params(model, 0)), devices)
    train_step = make_train_step(model, ADAM, 0)

    def step() -> Any:
        nonlocal state
        state, metrics = train_step(state, batch)
        return metrics

    first, seconds = _seconds(step, 1), _seconds(step, job["steps"])
    flops = rows * Shape(**job["shape"]).training_flops(length, length, job["pieces"])
    return {
        "pieces_a_second_on_a_device": job["rows"] * length / seconds,
        "gflops": flops / seconds / 1e9,
        "first_step_seconds": first,
        "loss": float(step()["loss"]),
        **_memory(),
    }


def search(job: Job) -> Figures:
    """No hypothesis may end, so every sentence takes as many steps as it has pieces."""
    model, devices = _model(job), jax.local_devices()
    params, rows = initial_params(model, 0), job["rows"] * len(devices)
    params["output_bias"] = params["output_bias"].at[END].set(-1e4)
    alphabet = make_alphabet([b""] * (END + 1) + [b" a"] * (job["pieces"] - END - 1))
    weights = on_devices((params, alphabet), devices)
    spec = SearchSpec(4, 1, 0, 0.6, 1, END, Policy(0.0, None))
    mesh = jax.sharding.Mesh(devices, (DEVICES,))
    queue = Queue(list(range(rows)), [SENTENCE] * rows, job["rows"], -1)

    def arrays(indices: Sequence[int | None], size: int) -> tuple[Any, None]:
        limits = np.full(len(indices), SENTENCE, np.int32)
        return {**_batch(len(indices), size, job["pieces"]), "limits": limits}, None

    def run() -> Any:
        return list(ContinuousBatch(model, spec, mesh, weights, queue, arrays).results())

    first = _seconds(run, 1)
    return {"sentences_a_second": rows / _seconds(run, 3), "first_pass_seconds": first, **_memory()}


if __name__ == "__main__":
    set_up_jax()
    serve(matrix_rate, train, search)
