"""Runs each contender in a process of its own, in turn, and takes medians."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from data_pipeline.cores import usable_cores

Job = dict[str, Any]
Figures = dict[str, Any]


class Contender(NamedTuple):
    """Its command reads a job as JSON, and prints its figures as JSON on its last line."""

    command: list[str]
    job: Job

    def run(self, seed: int = 1) -> Figures:
        with tempfile.TemporaryFile("w+") as job, tempfile.TemporaryFile("w+") as output:
            json.dump({"cores": usable_cores(), "seed": seed, **self.job}, job)
            job.seek(0)
            process = subprocess.Popen(self.command, stdin=job, stdout=output)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise SystemExit(f"{' '.join(self.command)} failed")
            output.seek(0)
            return {**json.loads(output.readlines()[-1]), "peak_megabytes": usage.ru_maxrss / 1024}


def ours(module: str, action: str, **job: Any) -> Contender:
    return Contender([sys.executable, "-m", f"{__package__}.{module}", action], job)


def peer(python: str, script: str, action: str = "", /, **job: Any) -> Contender:
    return Contender([python, str(Path(__file__).with_name("peers") / f"{script}.py"), action], job)


def serve(*actions: Callable[[Job], Figures]) -> None:
    """The other end of `ours`."""
    [action] = (action for action in actions if action.__name__ == sys.argv[1])
    print(json.dumps(action(json.load(sys.stdin))))


def alternate(contenders: Mapping[str, Contender], repeats: int) -> dict[str, Figures]:
    """Medians, with each repeat's figures under `runs` and the first's `outputs`."""
    runs: dict[str, list[Figures]] = {name: [] for name in contenders}
    for repeat in range(1, repeats + 1):
        for name, contender in contenders.items():
            runs[name].append(figures := contender.run(repeat))
            print(name, numbers(figures), file=sys.stderr)
    return {name: {**own[0], **medians(list(map(numbers, own)))} for name, own in runs.items()}


def numbers(figures: Figures) -> dict[str, float]:
    return {name: value for name, value in figures.items() if isinstance(value, int | float)}


def medians(runs: list[dict[str, float]]) -> Figures:
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]} | {"runs": runs}
