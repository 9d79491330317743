"""Orbax checkpoints of the whole training state, the stream's position included."""

import dataclasses
from pathlib import Path

import jax
import numpy as np
import orbax.checkpoint as ocp

from data_pipeline.errors import InputError
from lcmt_jax.training.loop import Progress
from lcmt_jax.training.step import TrainState

FORMAT_VERSION = 1
KEPT = 2


class Checkpoints:
    """Arrays are saved unreplicated, so any number of devices can resume from them."""

    def __init__(self, folder: Path) -> None:
        options = ocp.CheckpointManagerOptions(
            max_to_keep=KEPT, enable_async_checkpointing=False, cleanup_tmp_directories=True
        )
        self._manager = ocp.CheckpointManager(folder.resolve(), options=options)

    @staticmethod
    def latest_step(folder: Path) -> int:
        """Orbax gives a checkpoint its number only once it is complete."""
        return max(
            (int(path.name) for path in folder.glob("*") if path.name.isdecimal()), default=0
        )

    def save(self, state: TrainState, progress: Progress) -> None:
        record = {"format_version": FORMAT_VERSION, **dataclasses.asdict(progress)}
        items = ocp.args.Composite(
            state=ocp.args.StandardSave(state), progress=ocp.args.JsonSave(record)
        )
        self._manager.save(int(state.step), args=items)

    def restore_or(self, initial: TrainState) -> tuple[TrainState, Progress]:
        step = self._manager.latest_step()
        if step is None:
            return initial, Progress()
        only_progress = ocp.args.Composite(progress=ocp.args.JsonRestore())
        record = self._manager.restore(step, args=only_progress)["progress"]
        if record.pop("format_version") > FORMAT_VERSION:
            raise InputError(f"{self._manager.directory}: is from a newer lcmt-jax; upgrade it")
        template = ocp.args.StandardRestore(jax.tree.map(np.asarray, initial))
        state = self._manager.restore(step, args=ocp.args.Composite(state=template))["state"]
        return state, Progress(**record)
