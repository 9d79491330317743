"""Runs a sweep through XManager: on this machine, or on Vertex AI with GPUs or TPUs.

XManager has no dependencies between jobs, so this keeps running to start each when it is ready.
"""

import argparse
import asyncio
import contextlib
import json
import os
import sys
from collections.abc import Sequence
from typing import Any

from data_pipeline.support.errors import InputError
from launch.flags import describe, logger, make_parser, outcome, run_launcher
from launch.job import CHECKOUT, Job, environment
from launch.plan import Plan
from launch.vertex_machines import (
    ACCELERATORS,
    cpu_resources,
    parse_accelerator,
    training_resources,
)
from lcmt_jax.commands.options import positive

BUCKETS = "/gcs/"
"""Where a job on Vertex AI sees Cloud Storage."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--executor", choices=("local", "vertex"), default="local", help="default: local")
    add("--accelerator", metavar="TYPE=N", help="on vertex, as in v100=4, a100=4 or tpu_v3=8")
    cpus = "on vertex, of each job that does not train (default: 32)"
    add("--cpus", type=positive, default=32, metavar="N", help=cpus)


def launch(plan: Plan, arguments: argparse.Namespace) -> int:
    target = _Vertex(plan, arguments) if arguments.executor == "vertex" else _Local(arguments)
    try:
        from absl import flags
        from xmanager import xm_local
    except ImportError:
        raise InputError("XManager is not installed; run pip install '.[xmanager]'") from None
    flags.FLAGS(["launch"])  # It reads flags of its own, which keep their defaults.
    if arguments.dry_run:
        for job in plan.jobs:
            print(describe(job.on(target.platform)), f"# on {target.machine(job)}", sep="\n")
        return 0
    asyncio.run(_run(plan, target, xm_local.create_experiment(plan.name)))
    return outcome(plan)


class _Local:
    """The package and the executor for jobs on this machine."""

    trains_side_by_side = False
    platform = None

    def __init__(self, arguments: argparse.Namespace) -> None:
        if arguments.accelerator:
            raise InputError("a local job uses this machine's devices; leave out --accelerator")

    def package(self) -> Any:
        from xmanager import xm, xm_local

        return xm.binary(xm_local.Local.Spec(), sys.executable, env_vars=environment())

    def executor(self, _: Job) -> Any:
        from xmanager import xm_local

        return xm_local.Local(experimental_stream_output=False)

    def machine(self, _: Job) -> str:
        return "this machine"


class _Vertex:
    """The container and the executors for jobs on Vertex AI."""

    trains_side_by_side = True

    def __init__(self, plan: Plan, arguments: argparse.Namespace) -> None:
        name, count = parse_accelerator(arguments.accelerator)
        self.platform, self._extra, _ = ACCELERATORS[name]
        self._training, self._other = training_resources(name, count), cpu_resources(arguments.cpus)
        self._cache = os.environ.get("LCMT_CACHE", "")
        paths = (plan.workdir, self._cache, *(path for _, path in arguments.input))
        if not all(str(path).startswith(BUCKETS) for path in paths):
            raise InputError(
                f"jobs on Vertex AI see only {BUCKETS}BUCKET; mount the bucket there on this "
                "machine too, and put --workdir, every --input and LCMT_CACHE in it"
            )

    def package(self) -> Any:
        from xmanager import xm, xm_local

        # A job's own disk ends with it, so the next job would download the corpus again.
        tfds_folder = os.environ.get("TFDS_DATA_DIR", "")
        if not tfds_folder.startswith(BUCKETS):
            tfds_folder = f"{self._cache}/tensorflow_datasets"
        return xm.python_container(
            xm_local.Vertex.Spec(),
            entrypoint=xm.CommandList(["python"]),
            path=str(CHECKOUT),
            base_image="python:3.12",
            docker_instructions=[
                f"COPY {json.dumps([f'{CHECKOUT.name}/', '/lcmt'])}",
                "WORKDIR /lcmt",
                f"RUN pip install --no-cache-dir '.[{self._extra}]'",
            ],
            env_vars={
                "LCMT_CACHE": self._cache,
                "TFDS_DATA_DIR": tfds_folder,
                # The GPU's driver is mounted here, where only NVIDIA's own images look.
                "LD_LIBRARY_PATH": "/usr/local/nvidia/lib64",
            },
        )

    def executor(self, job: Job) -> Any:
        from xmanager import xm, xm_local

        resources: Any = self._training if job.trains else self._other
        return xm_local.Vertex(xm.JobRequirements(**resources))

    def machine(self, job: Job) -> str:
        """The machine that XManager would ask for. Working it out contacts nothing."""
        from xmanager import xm
        from xmanager.cloud.vertex import get_machine_spec

        executor = self.executor(job)
        spec = get_machine_spec(xm.Job(xm.Executable(name=job.name), executor))
        return f"{spec['machine_type']}, for {executor.requirements!r}"


async def _run(plan: Plan, target: _Local | _Vertex, experiment: Any) -> None:
    from xmanager import xm

    # Buckets have no file locks, so jobs that fill the cache run one at a time on Vertex AI too.
    turn = asyncio.Lock()
    tasks: dict[str, asyncio.Task[bool]] = {}

    async def succeeds(job: Job) -> bool:
        if not all([await tasks[name] for name in job.after]):
            return False
        async with contextlib.nullcontext() if job.trains and target.trains_side_by_side else turn:
            logger.info("Starting %s", job.name)
            arguments = job.on(target.platform).as_arguments(plan.workdir)
            unit = await experiment.add(xm.Job(executable, target.executor(job), args=arguments))
            with contextlib.suppress(xm.ExperimentUnitError):
                await unit.wait_until_complete()
        return job.is_finished(plan.workdir)

    all_ended = False
    try:
        async with experiment:
            [executable] = experiment.package([target.package()])
            for job in plan.jobs:
                tasks[job.name] = asyncio.create_task(succeeds(job))
            await asyncio.gather(*tasks.values())
            all_ended = True
    except RuntimeError:  # On leaving, XManager raises again for a local job that failed.
        if not all_ended:
            raise


def main(argv: Sequence[str] | None = None) -> int:
    add_arguments(parser := make_parser("xmanager", __doc__))
    return run_launcher(parser, launch, argv)


if __name__ == "__main__":
    sys.exit(main())
