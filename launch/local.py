"""Runs a sweep on this machine, one job at a time, and skips what is finished."""

import argparse
import contextlib
import os
import subprocess
import sys
from collections.abc import Sequence

from data_pipeline.support.signals import deferred_signals
from launch.flags import describe, logger, make_parser, outcome, run_launcher
from launch.job import environment
from launch.plan import Plan

_POLL_SECONDS = 0.2


def launch(plan: Plan, arguments: argparse.Namespace) -> int:
    if arguments.dry_run:
        print(*map(describe, plan.jobs), sep="\n")
        return 0
    failed: set[str] = set()
    with deferred_signals() as signals:
        for job in plan.jobs:
            if failed.isdisjoint(job.after):
                logger.info("Starting %s", job.name)
                status = _run([sys.executable, *job.as_arguments(plan.workdir)], signals)
            if signals:
                return 128 + signals[0]
            if not failed.isdisjoint(job.after) or status:
                failed.add(job.name)
    return outcome(plan)


def _run(command: list[str], signals: list[int]) -> int:
    """Runs a job and returns its status. A signal is passed on, and the job has time to save."""
    with subprocess.Popen(command, env={**os.environ, **environment()}) as process:
        while not signals:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(_POLL_SECONDS)
        process.terminate()
        return process.wait()


def main(argv: Sequence[str] | None = None) -> int:
    return run_launcher(make_parser("local", __doc__), launch, argv)


if __name__ == "__main__":
    sys.exit(main())
