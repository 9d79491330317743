"""Submits a sweep to Slurm, as job arrays that wait for each other."""

import argparse
import collections
import getpass
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import write_atomically
from launch.flags import logger, make_parser, outcome, run_launcher
from launch.job import Job
from launch.plan import Plan
from launch.slurm_arrays import as_arrays, script_of, with_shared_preparation
from lcmt_jax.commands.options import positive

LONGEST_PAUSE = 30
"""The most seconds to wait between polls of the queue."""

ArrayTask = tuple[str, int, int]
"""A job's array, its index there, and the array's size."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--wait", action="store_true", help="stay until all jobs end, and fail if one did")
    add("--account")
    add("--partition", help="for training")
    add("--cpu-partition", help="for preparing data (default: the same as for training)")
    add("--gpus", metavar="[TYPE:]N", help="on each node of a training job")
    add("--nodes", type=positive, default=1, metavar="N", help="of a training job (default: 1)")
    add("--tasks-per-node", type=positive, default=1, metavar="N", help="above 1 only without GPUs")
    add("--cpus", type=positive, metavar="N", help="of each task that can use them (default: 1)")
    add("--mem", metavar="SIZE", help="of each node, as in 64G")
    add("--time", help="of a job, as in 24:00:00; one that needs more is requeued")
    warning = "how long before its time limit a job is told to save (default: 300)"
    add("--warning", type=positive, default=300, metavar="SECONDS", help=warning)
    add("--prepare-jobs", type=positive, default=1, metavar="N", help="that share the lemmatising")
    add("--sbatch", action="append", default=[], metavar="OPTION", help="as in --sbatch=--qos=long")


def launch(plan: Plan, arguments: argparse.Namespace) -> int:
    _check(plan, arguments)
    jobs = [job.on("gpu" if _asks_for_gpus(arguments) else None) for job in plan.jobs]
    arrays = as_arrays(list(with_shared_preparation(jobs, arguments.prepare_jobs)))
    tasks: dict[str, ArrayTask] = {}
    if arguments.dry_run:
        for number, array in enumerate(arrays, 1):
            print(shlex.join(_sbatch(plan, array, tasks, arguments)))
            print(script_of(array, plan.workdir))
            tasks |= _tasks(array, f"ARRAY{number}")
        return 0

    submitted = _submit(plan, arrays, arguments)
    if not arguments.wait:
        logger.info("The logs will be in %s", plan.workdir / "logs")
        return 0
    pause = 1.0
    while _active(submitted) != set():
        time.sleep(pause := min(LONGEST_PAUSE, 1.05 * pause))
    return outcome(plan, f"; see {plan.workdir / 'logs'}")


def _asks_for_gpus(arguments: argparse.Namespace) -> bool:
    """Through --gpus, or through any of sbatch's own options for it. A count of 0 asks for none."""
    options = [f"--gpus={arguments.gpus or 0}", *arguments.sbatch]
    request = r"(?:^--gpus[\w-]*=|^-G|^--(?:gres|tres-per-task)=(?:.*,)?(?:gres[/:])?gpu\b)([^,]*)"
    found = (re.search(request, option) for option in options)
    return any(match and re.split("[:=]", match[1])[-1] != "0" for match in found)


def _check(plan: Plan, arguments: argparse.Namespace) -> None:
    if arguments.gpus and arguments.tasks_per_node > 1:
        raise InputError("one task uses all of a node's GPUs; leave out --tasks-per-node")
    hosts = arguments.nodes * arguments.tasks_per_node
    if uneven := [name for name, run in plan.runs.items() if run.stream.cycle_length % hosts]:
        raise InputError(f"run {uneven[0]}: make batch.lanes a multiple of its {hosts} hosts")
    # Slurm reads a bare number, or two, as minutes and seconds.
    minutes = re.fullmatch(r"(?:0+:(?=\d+:))?(\d+)(?::\d+)?", arguments.time or "")
    if minutes and 60 * int(minutes[1]) <= arguments.warning:
        raise InputError(
            f"--time={arguments.time} is {minutes[1]} minutes, which leaves no time before the "
            "warning; write hours as 24:00:00, or lower --warning"
        )


def _submit(plan: Plan, arrays: Sequence[Sequence[Job]], arguments: argparse.Namespace) -> set[str]:
    if not shutil.which("sbatch"):
        raise InputError("sbatch is not installed; log in to the cluster, or use launch.local")
    record = plan.workdir / "jobs" / "submitted"
    active = _active(set(record.read_text().split())) if record.exists() else set()
    if active is None:
        raise InputError("squeue does not answer, so earlier jobs may still be queued; try again")
    if active:
        raise InputError(
            f"{plan.workdir}: still has jobs in the queue; wait, or `scancel {' '.join(active)}`"
        )
    (plan.workdir / "logs").mkdir(parents=True, exist_ok=True)
    tasks: dict[str, ArrayTask] = {}
    ids: list[str] = []
    for array in arrays:
        write_atomically(_script_file(plan, array), script_of(array, plan.workdir))
        command = _sbatch(plan, array, tasks, arguments)
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            if ids:
                subprocess.run(["scancel", *ids], check=False)
            raise InputError(f"Slurm refused {array[0].name}, so nothing runs: {result.stderr}")
        ids.append(result.stdout.strip().partition(";")[0])
        write_atomically(record, " ".join(ids))
        tasks |= _tasks(array, ids[-1])
        print(ids[-1], *(job.name for job in array), flush=True)
    return set(ids)


def _tasks(array: Sequence[Job], id_: str) -> dict[str, ArrayTask]:
    return {job.name: (id_, index, len(array)) for index, job in enumerate(array)}


def _script_file(plan: Plan, array: Sequence[Job]) -> Path:
    return plan.workdir / "jobs" / f"{array[0].name}.sh"


def _sbatch(
    plan: Plan, array: Sequence[Job], tasks: Mapping[str, ArrayTask], arguments: argparse.Namespace
) -> list[str]:
    """Options go on the command line, as a script's #SBATCH lines have no reliable quoting."""
    trains = array[0].trains
    cpu_partition = arguments.cpu_partition or arguments.partition
    options = {
        "job-name": f"{plan.name}-{array[0].name}",
        "array": f"0-{len(array) - 1}",
        "dependency": _dependency([tasks[name] for name in array[0].after]),
        "kill-on-invalid-dep": "yes",
        "chdir": plan.workdir,
        # The script opens its own log, as Slurm would expand a % in the workdir's name.
        "output": "/dev/null",
        "signal": f"B:USR1@{arguments.warning}",
        "account": arguments.account,
        "partition": arguments.partition if trains else cpu_partition,
        "nodes": arguments.nodes if trains else 1,
        "ntasks-per-node": arguments.tasks_per_node if trains else 1,
        "gpus-per-node": trains and arguments.gpus,
        "cpus-per-task": array[0].uses_all_cores and arguments.cpus,
        "mem": arguments.mem,
        "time": arguments.time,
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    script = str(_script_file(plan, array))
    return ["sbatch", "--parsable", "--requeue", *flags, *arguments.sbatch, script]


def _dependency(tasks: Sequence[ArrayTask]) -> str:
    counts = collections.Counter(array for array, _, _ in tasks)
    ids = (array if counts[array] == size else f"{array}_{index}" for array, index, size in tasks)
    return ":".join(["afterok", *dict.fromkeys(ids)]) if tasks else ""


def _active(ids: set[str]) -> set[str] | None:
    """The ids that are still queued or running, or None if Slurm did not answer."""
    command = ["squeue", "--all", "--noheader", "--format=%F", f"--user={getpass.getuser()}"]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    return None if result.returncode else ids & set(result.stdout.split())


def main(argv: Sequence[str] | None = None) -> int:
    add_arguments(parser := make_parser("slurm", __doc__))
    return run_launcher(parser, launch, argv)


if __name__ == "__main__":
    sys.exit(main())
