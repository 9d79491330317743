"""The training loop: steps, curves, validation and checkpoints."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
from tensorboardX import SummaryWriter
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from data_pipeline.errors import InputError
from lcmt_jax.model.transformer import Batch, Params
from lcmt_jax.training.optimizer import learning_rate
from lcmt_jax.training.prefetch import prefetched
from lcmt_jax.training.settings import TrainSettings
from lcmt_jax.training.step import TrainState, on_devices, on_host

logger = logging.getLogger(__name__)

STEPS_TO_DIVERGE = 20
"""More than float16 needs to bring its loss scale down from the start."""


@dataclass(frozen=True)
class Progress:
    """What a checkpoint holds besides the arrays."""

    position: list[list[int]] | None = None
    best_score: float | None = None


@dataclass(frozen=True)
class Hooks:
    validate: Callable[[Params], dict[str, float]]
    """Scores by name. Their sum decides which model is the best."""
    keep_best: Callable[[Params], None]
    checkpoint: Callable[[TrainState, Progress], None]
    curves: Path


def train(
    train_step: Callable[[TrainState, Batch], tuple[TrainState, dict[str, jax.Array]]],
    start: tuple[TrainState, Progress],
    batches: Iterator[tuple[Batch, list[list[int]]]],
    settings: TrainSettings,
    hooks: Hooks,
) -> None:
    first, best_score = int(start[0].step), start[1].best_score
    state = on_devices(start[0], jax.local_devices())
    recent: list[dict[str, jax.Array]] = []
    began = time.monotonic()
    bar = tqdm(desc="Training", total=settings.steps, initial=first, disable=None, smoothing=0.02)
    with (
        bar,
        logging_redirect_tqdm(),
        SummaryWriter(str(hooks.curves), purge_step=first + 1) as curves,
    ):
        ready = prefetched(batches, settings.steps - first, settings.accumulate)
        for step, (batch, position) in enumerate(ready, first + 1):
            state, metrics = train_step(state, batch)
            # Waiting for the step before keeps one step queued, and the bar honest.
            jax.block_until_ready(recent[-1:])
            recent.append(metrics)
            bar.update()
            logs, validates, saves = (
                step % every == 0 or step == settings.steps
                for every in (
                    settings.log_every,
                    settings.validate_every,
                    settings.checkpoint_every,
                )
            )
            if logs:
                means = _finite_means(recent)
                if np.isnan(means["loss"]) and len(recent) >= STEPS_TO_DIVERGE:
                    raise InputError(
                        f"no gradient was finite in the {len(recent)} steps to {step}; "
                        "lower train.learning_rate"
                    )
                recent.clear()
                _plot(
                    curves,
                    "train",
                    {**means, "learning_rate": learning_rate(settings)(step - 1)},
                    step,
                )
                bar.set_postfix(loss=f"{means['loss']:.3f}")
                if bar.disable:  # A log file gets lines instead of a bar.
                    left = (time.monotonic() - began) / (step - first) * (settings.steps - step)
                    loss, clock = means["loss"], tqdm.format_interval(left)
                    logger.info(
                        "Step %d of %d: loss %.3f, %s left", step, settings.steps, loss, clock
                    )
            if validates:
                params = on_host(state.smoothed)
                scores = hooks.validate(params)
                _plot(curves, "valid", scores, step)
                logger.info(
                    "Step %d, validation: %s",
                    step,
                    ", ".join(f"{n} {s:.1f}" for n, s in scores.items()),
                )
                if best_score is None or sum(scores.values()) >= best_score:
                    best_score = sum(scores.values())
                    hooks.keep_best(params)
            if saves:
                hooks.checkpoint(on_host(state), Progress(position, best_score))


def _finite_means(recent: list[dict[str, jax.Array]]) -> dict[str, float]:
    """Leaves out the steps that were skipped, as float16 skips some on purpose."""
    applied = [metrics for metrics in on_host(recent) if np.isfinite(metrics["gradient_norm"])]
    return {name: float(np.mean([m[name] for m in applied] or np.nan)) for name in recent[0]}


def _plot(curves: SummaryWriter, group: str, values: dict[str, Any], step: int) -> None:
    for name, value in values.items():
        curves.add_scalar(f"{group}/{name}", float(value), step)
    curves.flush()
