"""Reports training progress: a progress bar or log lines, and curves for TensorBoard."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.summary import scalar
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from lcmt_jax.training.settings import TrainSettings

logger = logging.getLogger(__name__)


class Curves:
    """A writer of training and validation metrics, to TensorBoard and to the progress bar or log.

    It uses no background thread, so that a full disk raises an error instead of hanging the run.
    """

    def __init__(self, writer: EventsWriter, bar: tqdm, settings: TrainSettings) -> None:
        self._writer, self._bar, self._settings = writer, bar, settings
        self._began = (time.monotonic(), bar.n)
        self._recent: list[Mapping[str, float]] = []

    def add_step(self, step: int, metrics: Mapping[str, float]) -> None:
        self._bar.update()
        # Leave out skipped steps, which are normal while float16's loss scale adapts.
        if np.isfinite(metrics["gradient_norm"]):
            self._recent.append(metrics)
        steps = self._settings.steps
        if step % self._settings.log_every and step < steps:
            return
        means = {
            name: np.mean([recent[name] for recent in self._recent] or np.nan) for name in metrics
        }
        self._recent.clear()
        self._plot("train", means, step)
        self._bar.set_postfix(loss=f"{means['loss']:.3f}")
        if self._bar.disable:  # A log file gets lines instead of a bar.
            step_seconds = (time.monotonic() - self._began[0]) / (step - self._began[1])
            left = tqdm.format_interval(step_seconds * (steps - step))
            logger.info("Step %d of %d: loss %.3f, %s left", step, steps, means["loss"], left)

    def add_validation(self, step: int, scores: Mapping[str, float]) -> None:
        self._plot("valid", scores, step)
        listed = ", ".join(f"{name} {score:.1f}" for name, score in scores.items())
        logger.info("Step %d, validation: %s", step, listed)

    def _plot(self, group: str, values: Mapping[str, Any], step: int) -> None:
        for name, value in values.items():
            summary = scalar(f"{group}/{name}", float(value))
            self._writer.write_event(Event(wall_time=time.time(), step=step, summary=summary))
        self._writer.flush()


@contextmanager
def open_curves(folder: Path, done: int, settings: TrainSettings) -> Iterator[Curves]:
    folder.mkdir(parents=True, exist_ok=True)
    bar = tqdm(desc="Training", total=settings.steps, initial=done, disable=None, smoothing=0.02)
    writer = EventsWriter(str(folder / "events"), f".{done}")
    with bar, logging_redirect_tqdm(), closing(writer):
        # TensorBoard then hides the points that an earlier start wrote past its last checkpoint.
        writer.write_event(Event(step=done + 1, session_log=SessionLog(status=SessionLog.START)))
        yield Curves(writer, bar, settings)
