"""Orbax checkpoints of the whole training state, the stream's position included.

<step>/state               the arrays, unreplicated, so that any number of devices can resume
<step>/progress/metadata   JSON: the format version, the progress, and each file's checksum

Orbax writes and reads the arrays. Its CheckpointManager is not used, because it restores a file
with a flipped bit without complaint. Our checksum has to be computed after the arrays are written
and before the folder gets its name, and the manager does both in one call.
"""

import dataclasses
import functools
import json
import logging
import os
import shutil
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp

from data_pipeline.support.cache import digest
from data_pipeline.support.errors import NO_ROOM, InputError
from data_pipeline.support.files import PARTIAL, flush, sha256, write_atomically
from lcmt_jax.training.loop import Progress
from lcmt_jax.training.step import TrainState

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
"""Format 1 has no checksums."""
KEPT = 2
_RECORD = "progress/metadata"


class Checkpoints:
    """A run's folder of checkpoints. Every host reads it by itself, and one host writes it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._damaged: list[int] = []

    @functools.cached_property
    def step(self) -> int:
        """The step of the newest checkpoint that was intact at the start, or 0 without one."""
        for step in reversed(self._steps()):
            if self._is_intact(self._folder / str(step)):
                return step
            logger.warning("%s: is damaged, and is skipped", self._folder / str(step))
            self._damaged.append(step)
        if self._damaged:
            raise InputError(
                f"{self._folder}: every checkpoint is damaged; copy one back, or delete the folder "
                "to train from the start"
            )
        return 0

    @property
    def progress(self) -> Progress:
        """The progress at `step`."""
        if not self.step:
            return Progress()
        record = _record(self._folder / str(self.step))
        return Progress(record["position"], record["best_score"], record.get("stale", 0))

    def restore_or(self, initial: TrainState) -> tuple[TrainState, Progress]:
        if not self.step:
            return initial, Progress()
        folder = self._folder / str(self.step)
        template = ocp.args.StandardRestore(jax.tree.map(np.asarray, initial))
        try:
            state = _checkpointer().restore(folder / "state", args=template)
        except (OSError, ValueError, LookupError) as error:
            raise InputError(
                f"{folder}: cannot be restored ({error!r:.200}); delete it to use the one before"
            ) from error
        return state, self.progress

    def save(self, state: TrainState, progress: Progress) -> None:
        """Older checkpoints are deleted only after this one is complete and on the disk."""
        self._folder.mkdir(parents=True, exist_ok=True)
        while self._damaged:
            self._remove(self._damaged.pop())
        step, partial = int(state.step), self._folder / f"{PARTIAL}new"
        try:
            _checkpointer().save(partial / "state", args=ocp.args.StandardSave(state))
            record = {"format_version": FORMAT_VERSION, **dataclasses.asdict(progress)}
            record["checksum"] = _checksum(partial, record)
            flush(_state_files(partial))
            write_atomically(partial / _RECORD, json.dumps(record))
            partial.rename(self._folder / str(step))
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError.
            shutil.rmtree(partial, ignore_errors=True)
            raise InputError(
                f"{self._folder}: step {step} cannot be saved ({_reason(error)}); free some space, "
                f"and the same command goes on from step {max(self._steps(), default=0)}"
            ) from error
        for old in self._steps()[:-KEPT]:
            self._remove(old)

    def _steps(self) -> list[int]:
        return sorted(int(path.name) for path in self._folder.glob("*") if path.name.isdecimal())

    def _remove(self, step: int) -> None:
        shutil.rmtree((self._folder / str(step)).rename(self._folder / f"{PARTIAL}{step}"))

    def _is_intact(self, folder: Path) -> bool:
        try:
            record = _record(folder)
            version = int(record["format_version"])
            intact = version == 1 or record.pop("checksum", None) == _checksum(folder, record)
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return False  # Other read errors may be temporary, so they are raised instead.
        if version > FORMAT_VERSION:
            raise InputError(f"{folder}: is from a newer lcmt-jax; upgrade it")
        return intact


def _checkpointer() -> ocp.Checkpointer:
    """A checkpointer that never waits for other hosts."""
    host = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(host, {host}, f"host-{host}")
    handler = ocp.StandardCheckpointHandler(multiprocessing_options=alone)
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


def _record(folder: Path) -> dict[str, Any]:
    return json.loads((folder / _RECORD).read_text("utf-8"))


def _state_files(folder: Path) -> list[Path]:
    """Hidden files are left out, since a file manager may add some."""
    return sorted(path for path in (folder / "state").rglob("[!.]*") if path.is_file())


def _checksum(folder: Path, record: dict[str, Any]) -> str:
    return digest((json.dumps(record), list(map(sha256, _state_files(folder)))))


def _reason(error: Exception) -> str:
    """TensorStore's message runs to pages, with the system's own somewhere inside."""
    known = (os.strerror(number) for number in NO_ROOM)
    return next((reason for reason in known if reason in str(error)), f"{error!s:.200}")
