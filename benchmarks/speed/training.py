"""Times our training and its input pipeline on a real corpus."""

import dataclasses
import itertools
import os
import time
from collections.abc import Iterator

import jax
import numpy as np

from benchmarks.speed.contenders import Figures, Job, serve
from data_pipeline.encoding.vocabulary import Vocabulary
from lcmt_jax.commands.load_config import load_config, to_experiment
from lcmt_jax.commands.runtime import set_up_jax
from lcmt_jax.commands.train import ROWS_FOR_A_CORE
from lcmt_jax.experiment.data import preparation_of
from lcmt_jax.experiment.inputs import open_inputs
from lcmt_jax.experiment.settings import Experiment
from lcmt_jax.model.architectures.transformer import Transformer
from lcmt_jax.model.interface import Batch, initial_params
from lcmt_jax.training.embedding_sharing import spelling_groups
from lcmt_jax.training.prefetch import prefetched
from lcmt_jax.training.step import initial_state, make_train_step, on_devices

SIDES = ("source", "target")
PIPELINE_EXAMPLES = 250_000


def _open(job: Job) -> tuple[Experiment, Vocabulary, Iterator[tuple[Batch, np.ndarray]]]:
    """With each batch come its counts of examples, of source pieces and of target pieces."""
    from data_pipeline.stream.batches import Stream

    overrides = [f"--config.{key}={value}" for key, value in job["overrides"].items()]
    experiment = to_experiment(load_config(job["config"], overrides))
    prepared = preparation_of(experiment, open_inputs(experiment)).finish()

    def counts(batch: Batch) -> np.ndarray:
        pieces = (np.count_nonzero(batch[f"{side}_examples"]) for side in SIDES)
        return np.array([batch["target_examples"].max(axis=1).sum(), *pieces])

    batches = Stream(prepared.shards, prepared.vocabulary, experiment.stream).batches()
    return experiment, prepared.vocabulary, ((batch, counts(batch)) for batch, _ in batches)


def train(job: Job) -> Figures:
    set_up_jax(job["overrides"]["batch.rows"] // ROWS_FOR_A_CORE)
    experiment, vocabulary, batches = _open(job)
    model = Transformer(experiment.model, vocabulary.size)
    groups = spelling_groups(vocabulary.piece_bytes())
    settings = dataclasses.replace(experiment.train, spelling_groups=groups)
    state = initial_state(model, settings, initial_params(model, 0))
    state, step = on_devices(state, jax.devices()), make_train_step(model, settings, 0)
    ends, counts, before = [], [], None
    for batch, batch_counts in prefetched(batches, job["warm_up"] + job["steps"] + 1, 1):
        ends.append(time.perf_counter())
        state, metrics = step(state, batch)
        jax.block_until_ready(before)
        before = metrics
        counts.append(batch_counts)
    jax.block_until_ready(before)
    # The loop runs one step ahead, so the time of the last `steps` turns is that of as many steps.
    seconds = ends[-1] - ends[-1 - job["steps"]]
    examples, source, target = np.sum(counts[-1 - job["steps"] : -1], axis=0)
    return {
        "sentences_a_second": examples / seconds,
        "sentences_a_step": examples / job["steps"],
        "source_length": source / examples,
        "target_length": target / examples,
        "first_step_seconds": ends[2] - ends[0],
    }


def pipeline(job: Job) -> Figures:
    """Times the input pipeline on one core, over far more examples than it prefetches."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    *_, batches = _open(job)
    first, total = next(batches)[0], np.zeros(3)
    began, count = time.perf_counter(), itertools.count(1)
    while total[0] < PIPELINE_EXAMPLES:
        total, steps = total + next(batches)[1], next(count)
    slots = steps * sum(first[side].size for side in SIDES)
    return {
        "examples_a_second": total[0] / (time.perf_counter() - began),
        "padding": 1 - total[1:].sum() / slots,
    }


if __name__ == "__main__":
    serve(train, pipeline)
