"""Runs an experiment, or whatever is left of it."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data_pipeline.errors import InputError
from lcmt_jax.evaluation.scores import Scores
from lcmt_jax.experiment import workdir as folder
from lcmt_jax.experiment.fit import fit
from lcmt_jax.experiment.inputs import open_inputs
from lcmt_jax.experiment.report import report
from lcmt_jax.experiment.settings import Experiment
from lcmt_jax.storage.checkpoints import Checkpoints

logger = logging.getLogger(__name__)


def run(experiment: Experiment, workdir: Path, config: Mapping[str, Any]) -> Scores:
    """Returns the report that is also saved as `metrics.json`. `config` is the flat record."""
    inputs = open_inputs(experiment)
    record = {**config, **inputs.checksums}
    with folder.claim(workdir, record):
        done = Checkpoints.latest_step(workdir / "checkpoints")
        if done > experiment.train.steps:
            raise InputError(
                f"{workdir}: is already at step {done}; raise train.steps or give another --workdir"
            )
        if done:
            logger.info("Resuming from step %d", done)
        if done < experiment.train.steps:
            fit(experiment, inputs, workdir, on_start=lambda: folder.write_record(workdir, record))
        folder.write_record(workdir, record)
        return report(experiment, inputs, workdir)
