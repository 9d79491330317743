"""Runs an experiment, or whatever is left of it."""

import contextlib
import dataclasses
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data_pipeline.support.errors import InputError
from lcmt_jax.devices import hosts
from lcmt_jax.evaluation.run_files import COUNTS
from lcmt_jax.evaluation.scores import Scores
from lcmt_jax.experiment import provenance
from lcmt_jax.experiment import workdir as folder
from lcmt_jax.experiment.data import preparation_of
from lcmt_jax.experiment.fit import check_hosts, fit
from lcmt_jax.experiment.inputs import Inputs, open_inputs
from lcmt_jax.experiment.recipe import with_length
from lcmt_jax.experiment.scoring import score_run
from lcmt_jax.experiment.settings import Experiment
from lcmt_jax.storage.checkpoints import Checkpoints

logger = logging.getLogger(__name__)


def run(experiment: Experiment, workdir: Path, config: Mapping[str, Any]) -> Scores | None:
    """Returns the report that is also saved as `metrics.json`. `config` has dotted keys.

    With several hosts, all of them train, but only the first writes files and returns the report.
    """
    check_hosts(experiment)
    writes = hosts.is_first()
    inputs = open_inputs(experiment)
    record = {**config, **inputs.checksums}
    with folder.claim(workdir, record) if writes else contextlib.nullcontext():
        hosts.wait_for_all()
        experiment = _with_length(experiment, inputs)
        checkpoints = Checkpoints(workdir / "checkpoints")
        done = checkpoints.step
        if any(other != [done] for other in hosts.gathered([[done]])):
            raise InputError(
                f"{workdir}: the hosts see different checkpoints; give a shared folder"
            )
        if done > experiment.train.steps:
            raise InputError(
                f"{workdir}: is already at step {done}; raise train.steps or give another --workdir"
            )
        if not done and (workdir / COUNTS).exists():
            raise InputError(
                f"{workdir}: is finished, but its checkpoints are gone and training would replace "
                "its model; give another --workdir"
            )
        if done:
            logger.info("Resuming from step %d", done)

        def on_start() -> None:
            if writes:
                folder.write_record(workdir, record)
                checksums = inputs.checksums | inputs.test_checksums
                provenance.add_start(workdir, done, config, checksums)

        has_stopped = 0 < experiment.train.patience <= checkpoints.progress.stale
        if done < experiment.train.steps and not has_stopped:
            fit(experiment, inputs, workdir, checkpoints, on_start)
        hosts.leave()
        if not writes:
            return None
        folder.write_record(workdir, record)
        return score_run(experiment, inputs, workdir)


def _with_length(experiment: Experiment, inputs: Inputs) -> Experiment:
    if experiment.train.steps and experiment.train.validate_every:
        return experiment
    prepared = preparation_of(experiment, inputs).finish(experiment.data.workers, quiet=True)
    train = with_length(experiment.train, experiment.stream, prepared, inputs.parent)
    return dataclasses.replace(experiment, train=train)
