"""Finds and reads finished runs, and saves their scores without any text."""

import json
import logging
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import write_atomically
from lcmt_jax.evaluation import run_files
from lcmt_jax.evaluation.report.runs import Group, Run
from lcmt_jax.evaluation.run_files import METRICS, RECORD
from lcmt_jax.evaluation.scores import Scores

logger = logging.getLogger(__name__)

MAX_RUNS = 200


def find_groups(workdirs: Sequence[Path]) -> list[Group]:
    """A workdir is a run's folder, or a folder of those."""
    folders = list(dict.fromkeys(Path(os.path.abspath(path)) for path in workdirs))  # noqa: PTH100
    single = [folder for folder in folders if _is_run(folder)]
    sweeps = [folder for folder in folders if folder not in single]
    members = {"Runs": single} if single else {}
    members |= {name: _runs_in(folder) for name, folder in _named(sweeps, taken=members)}
    if sum(map(len, members.values())) > MAX_RUNS:
        raise InputError(f"these are over {MAX_RUNS} runs; make several reports")
    return [
        Group(name, [_read(*run) for run in _named(folders)]) for name, folders in members.items()
    ]


def _is_run(folder: Path) -> bool:
    return (folder / METRICS).is_file() or (folder / RECORD).is_file()


def _runs_in(folder: Path) -> list[Path]:
    runs = sorted(filter(_is_run, folder.iterdir())) if folder.is_dir() else []
    if unfinished := [run.name for run in runs if not (run / METRICS).is_file()]:
        logger.warning("%s: not finished, and so left out: %s", folder, ", ".join(unfinished))
    if len(unfinished) == len(runs):
        raise InputError(f"{folder}: holds no finished run; give the workdir of a run or a sweep")
    return [run for run in runs if run.name not in unfinished]


def _named(folders: Sequence[Path], taken: Any = ()) -> Iterator[tuple[str, Path]]:
    """Names each folder by the shortest end of its path that no other has."""
    for folder in folders:
        others = [other.parts for other in folders if other != folder] + [(name,) for name in taken]
        depths = range(1, len(folder.parts) + 1)
        depth = next(n for n in depths if all(o[-n:] != folder.parts[-n:] for o in others))
        yield "/".join(folder.parts[-depth:]), folder


def _read(name: str, folder: Path) -> Run:
    again = "run its `lcmt train` command again"
    if not (folder / METRICS).is_file():
        raise InputError(f"{folder}: is not finished; {again}")
    try:
        metrics = json.loads((folder / METRICS).read_text("utf-8"))
        if metrics.get("format_version", 0) != run_files.FORMAT:
            older = metrics.get("format_version", 0) < run_files.FORMAT
            remedy = f"{again}, which only rescores it" if older else "upgrade lcmt-jax"
            raise InputError(f"{folder}: another release scored it; {remedy}")
        settings = json.loads((folder / RECORD).read_text("utf-8"))
        run = Run(name, folder, metrics, settings, run_files.read_counts(folder))
        for (test, row), system in run.systems.items():
            if len(run.counts[test][row]) != system.report["sentences"]:
                raise ValueError("the counts are of another test set")
    except InputError:
        raise
    except (
        *(OSError, ValueError, LookupError, TypeError, AttributeError, EOFError),
        *(zipfile.BadZipFile, zlib.error),
    ) as error:
        raise InputError(
            f"{folder}: its scores are damaged ({error!r}); delete {METRICS} and {again}"
        ) from error
    return run


def save_scores(run: Run, folder: Path, private: Sequence[str]) -> None:
    """All that the tables and plots need, with no sentence and none of the `private` settings."""

    def without_text(name: str, report: Scores) -> Scores:
        return {key: report[key] for key in report if key != "examples"} | {"test_set": name}

    if (folder / "model").exists():
        raise InputError(f"{folder}: is a run's own folder; save the scores somewhere else")
    settings = {key: value for key, value in run.settings.items() if key not in private}
    write_atomically(folder / RECORD, json.dumps(settings, indent=2) + "\n")
    first, *_ = reports = {name: without_text(name, test) for name, test in run.tests.items()}
    run_files.write_scores(folder, reports.pop(first) | {"more": reports}, run.counts)
