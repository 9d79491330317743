"""Orbax checkpoints of the whole training state, the stream's position included.

<step>/state               the arrays, unreplicated, so that any number of devices can resume
<step>/progress/metadata   JSON: the format version, the progress, and each file's checksum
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
    """Every host reads them by itself, and one writes them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._damaged: list[int] = []

    @functools.cached_property
    def step(self) -> int:
        """Of the newest checkpoint that was sound at the start, or 0 if there was none at all."""
        for step in reversed(self._steps()):
            if self._is_sound(self._folder / str(step)):
                return step
            logger.warning("%s: is damaged, and is passed over", self._folder / str(step))
            self._damaged.append(step)
        if self._damaged:
            raise InputError(
                f"{self._folder}: every checkpoint is damaged; copy one back, or delete the folder "
                "to train from the start"
            )
        return 0

    def restore_or(self, initial: TrainState) -> tuple[TrainState, Progress]:
        if not self.step:
            return initial, Progress()
        folder = self._folder / str(self.step)
        record = _record(folder)
        template = ocp.args.StandardRestore(jax.tree.map(np.asarray, initial))
        try:
            state = _checkpointer().restore(folder / "state", args=template)
        except (OSError, ValueError, LookupError) as error:
            raise InputError(
                f"{folder}: cannot be restored ({error!r:.200}); delete it to use the one before"
            ) from error
        return state, Progress(record["position"], record["best_score"])

    def save(self, state: TrainState, progress: Progress) -> None:
        """The older ones go only once this one is whole and on the disk."""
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

    def _is_sound(self, folder: Path) -> bool:
        try:
            record = _record(folder)
            version = int(record["format_version"])
            sound = version == 1 or record.pop("checksum", None) == _checksum(folder, record)
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return False  # Any other failure to read may pass, and says nothing of the checkpoint.
        if version > FORMAT_VERSION:
            raise InputError(f"{folder}: is from a newer lcmt-jax; upgrade it")
        return sound


def _checkpointer() -> ocp.Checkpointer:
    own = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(own, {own}, f"host-{own}")
    handler = ocp.StandardCheckpointHandler(multiprocessing_options=alone)
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


def _record(folder: Path) -> dict[str, Any]:
    return json.loads((folder / _RECORD).read_text("utf-8"))


def _state_files(folder: Path) -> list[Path]:
    """Not the hidden ones, which a file manager may add."""
    return sorted(path for path in (folder / "state").rglob("[!.]*") if path.is_file())


def _checksum(folder: Path, record: dict[str, Any]) -> str:
    return digest((json.dumps(record), list(map(sha256, _state_files(folder)))))


def _reason(error: Exception) -> str:
    """TensorStore's message runs to pages, with the system's own somewhere inside."""
    known = (os.strerror(number) for number in NO_ROOM)
    return next((reason for reason in known if reason in str(error)), f"{error!s:.200}")
