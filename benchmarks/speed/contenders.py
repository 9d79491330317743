"""Runs each contender in a process of its own, in turn, and takes medians."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from data_pipeline.support.cores import usable_cores

Job = dict[str, Any]
Figures = dict[str, Any]

KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}
"""Our commands ask glibc for this, so the peers get it too."""


class Contender(NamedTuple):
    """A program to time, with the job to give it.

    The command reads the job as JSON, and prints its figures as JSON on its last line.
    """

    command: list[str]
    job: Job

    def run(self, seed: int = 1) -> Figures:
        with tempfile.TemporaryFile("w+") as job, tempfile.TemporaryFile("w+") as output:
            json.dump({"cores": usable_cores(), "seed": seed, **self.job}, job)
            job.seek(0)
            environment = os.environ | KEEP_FREED_MEMORY
            process = subprocess.Popen(self.command, stdin=job, stdout=output, env=environment)
            peak = 0.0
            while process.poll() is None:
                peak = max(peak, _peak_megabytes(process.pid))
                time.sleep(0.1)
            if process.returncode:
                raise SystemExit(f"{' '.join(self.command)} failed")
            output.seek(0)
            return {**json.loads(output.readlines()[-1]), "peak_megabytes": peak}


def _peak_megabytes(pid: int) -> float:
    """The process's peak memory so far. That from `wait4` would include the parent's."""
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def ours(module: str, action: str, **job: Any) -> Contender:
    return Contender([sys.executable, "-m", f"{__package__}.{module}", action], job)


def peer(python: str, script: str, action: str = "", /, **job: Any) -> Contender:
    return Contender([python, str(Path(__file__).with_name("peers") / f"{script}.py"), action], job)


def serve(*actions: Callable[[Job], Figures]) -> None:
    """Runs the action that the command line names, in a process that `ours` started."""
    [action] = (action for action in actions if action.__name__ == sys.argv[1])
    print(json.dumps(action(json.load(sys.stdin))))


def alternate(contenders: Mapping[str, Contender], repeats: int) -> dict[str, Figures]:
    """Medians, with each repeat's figures under `runs` and the first's `outputs`."""
    runs: dict[str, list[Figures]] = {name: [] for name in contenders}
    for repeat in range(1, repeats + 1):
        for name, contender in contenders.items():
            runs[name].append(figures := contender.run(repeat))
            print(name, numbers(figures), file=sys.stderr)
    return {name: runs[name][0] | medians(list(map(numbers, runs[name]))) for name in runs}


def numbers(figures: Figures) -> dict[str, float]:
    return {name: value for name, value in figures.items() if isinstance(value, int | float)}


def medians(runs: list[dict[str, float]]) -> Figures:
    """The median of each figure. One named `first_...` is the first run's, which compiles."""
    later = [name for name in runs[0] if not name.startswith("first_")]
    middle = {name: statistics.median(run[name] for run in runs) for name in later}
    return {**runs[0], **middle, "runs": runs}
