"""Groups a plan's jobs into Slurm job arrays, and writes the script of each."""

import collections
import dataclasses
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from launch.job import Job, environment

MOST_REQUEUES = 100
"""A cap, so that a job that cannot save within the time limit is not requeued for ever."""


def with_shared_preparation(jobs: Sequence[Job], shares: int) -> Iterator[Job]:
    """Splits each job that prepares data into three stages, so that `shares` jobs share it.

    One job prepares the text, `shares` jobs each make a part of the shards, and the original job
    then sums them up.
    """
    for job in jobs:
        if job.prepares and shares > 1:
            text = _stage(job, "text", "--text-only", job.after)
            parts = [_stage(job, n, f"--share={n}/{shares}", (text.name,)) for n in range(shares)]
            yield from (text, *parts)
            job = dataclasses.replace(job, after=tuple(part.name for part in parts))
        yield job


def _stage(job: Job, name: object, flag: str, after: tuple[str, ...]) -> Job:
    return Job(f"{job.name}.{name}", (*job.arguments, flag), after, job.mark)


def as_arrays(jobs: Sequence[Job]) -> list[list[Job]]:
    """Jobs that need the same machines and wait for the same jobs make one array."""
    arrays = collections.defaultdict(list)
    for job in jobs:
        arrays[job.trains, job.uses_all_cores, frozenset(job.after)].append(job)
    return list(arrays.values())


def script_of(array: Sequence[Job], workdir: Path) -> str:
    cases = (
        f"  {index}) name={shlex.quote(job.name)}; "
        f"command=({shlex.join([sys.executable, *job.as_arguments(workdir)])}) ;;"
        for index, job in enumerate(array)
    )
    lines = [
        "#!/bin/bash",
        *(f"export {name}={shlex.quote(value)}" for name, value in environment().items()),
        f"most_requeues={MOST_REQUEUES}",
        'case "$SLURM_ARRAY_TASK_ID" in',
        *cases,
        "esac",
        Path(__file__).with_name("slurm_job.sh").read_text(),
    ]
    return "\n".join(lines)
