"""The training loop: steps, validation and checkpoints, until the end or a signal."""

import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from data_pipeline.support.errors import InputError, Stopped
from data_pipeline.support.signals import deferred_signals
from lcmt_jax.devices import hosts
from lcmt_jax.model.interface import Batch, Params
from lcmt_jax.training.curves import Curves, open_curves
from lcmt_jax.training.prefetch import prefetched
from lcmt_jax.training.settings import TrainSettings
from lcmt_jax.training.step import TrainState, on_devices, on_host

logger = logging.getLogger(__name__)

STEPS_TO_DIVERGE = 20
"""Non-finite steps in a row that end a run. float16 needs fewer to lower its first loss scale."""


@dataclass(frozen=True)
class Progress:
    """What a checkpoint holds besides the arrays: the data stream's position and the best score."""

    position: list[list[int]] | None = None
    best_score: float | None = None
    stale: int = 0
    """How many validations in a row have been below the best score."""


@dataclass(frozen=True)
class Hooks:
    """The training loop's callbacks and output folder. Only the first host uses them.

    Attributes:
        validate: Returns validation scores by name. Their sum decides which model is the best.
        keep_best: Saves the parameters with the best score so far.
        checkpoint: Saves a checkpoint.
        curves: The folder for TensorBoard's files.
    """

    validate: Callable[[Params], dict[str, float]]
    keep_best: Callable[[Params], None]
    checkpoint: Callable[[TrainState, Progress], None]
    curves: Path


class _PendingStep(NamedTuple):
    """A step that the devices may still be working on."""

    step: int
    metrics: dict[str, jax.Array]
    stop: Any


class _StepMonitor:
    """Logs each step's metrics, and notices divergence and requests to stop.

    It reads a step's results only once the next step has been dispatched, so that the devices never
    wait for the host. `catch_up` reads them at once.
    """

    def __init__(self, curves: Curves | None, last_step: int) -> None:
        self._curves, self._last_step = curves, last_step
        self._pending: list[_PendingStep] = []
        self.bad_steps, self.stop = 0, False

    def add(self, pending: _PendingStep) -> None:
        self.catch_up()
        self._pending.append(pending)

    def catch_up(self) -> None:
        if not self._pending:
            return
        step, on_device, stop = self._pending.pop()
        metrics = on_host(on_device)
        self.stop |= bool(stop)
        self.bad_steps = 0 if np.isfinite(metrics["gradient_norm"]) else self.bad_steps + 1
        if self._curves:
            self._curves.add_step(step, metrics)
        ends_badly = step == self._last_step and not np.isfinite(metrics["loss"])
        if self.bad_steps >= STEPS_TO_DIVERGE or ends_badly:
            raise InputError(
                f"the loss or its gradient has not been finite since step "
                f"{step - self.bad_steps + 1}, and nothing was saved after that; lower "
                "train.learning_rate and use another --workdir. If this run saved a model, you "
                "can start from it with init_from"
            )


def train(
    train_step: Callable[[TrainState, Batch], tuple[TrainState, dict[str, jax.Array]]],
    start: tuple[TrainState, Progress],
    batches: Iterator[tuple[Batch, list[list[int]]]],
    settings: TrainSettings,
    hooks: Hooks,
) -> None:
    """Trains from `start` until `settings.steps`, validation stops improving, or a signal comes.

    `batches` yields this host's part of each batch, with the data stream's position after it.
    """
    first = saved = int(start[0].step)
    state, best_score = on_devices(start[0], jax.local_devices()), start[1].best_score
    stale = start[1].stale
    logs = open_curves(hooks.curves, first, settings) if hosts.is_first() else nullcontext()
    ready = prefetched(batches, settings.steps - first, settings.accumulate)
    # If the garbage collector had to end its thread, that could deadlock a thread that is starting.
    with deferred_signals() as signals, logs as curves, closing(ready):
        monitor, every = _StepMonitor(curves, settings.steps), settings.checkpoint_every
        for step, (batch, position) in enumerate(ready, first + 1):
            state, metrics = train_step(state, batch)
            monitor.add(_PendingStep(step, metrics, hosts.on_any(bool(signals))))
            last = step == settings.steps
            validates = last or step % settings.validate_every == 0
            if not (validates or monitor.stop or step // every > saved // every):
                continue
            monitor.catch_up()
            if validates and curves:
                params = on_host(state.smoothed)
                curves.add_validation(step, scores := hooks.validate(params))
                stale += 1
                if best_score is None or sum(scores.values()) >= best_score:
                    best_score, stale = sum(scores.values()), 0
                    hooks.keep_best(params)
            if validates and settings.patience and hosts.on_any(stale >= settings.patience):
                logger.info("Validation no longer improves, so training ends with the best model")
                last = True
            # Don't replace a good checkpoint with weights whose gradient is not finite.
            if last or (not monitor.bad_steps and (monitor.stop or step // every > saved // every)):
                progress, saved = Progress(hosts.gathered(position), best_score, stale), step
                if hosts.is_first():
                    hooks.checkpoint(on_host(state), progress)
            if monitor.stop and saved == step:
                hosts.wait_for_all()
                raise Stopped(
                    f"Stopped and saved at step {step}; the same command goes on from there",
                    signals[0] if signals else signal.SIGTERM,
                )
            if last:
                return
