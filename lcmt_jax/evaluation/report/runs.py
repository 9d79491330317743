"""Finished runs, the systems in them, and the groups in which they are compared."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lcmt_jax.evaluation.run_files import Counts
from lcmt_jax.evaluation.scores import Scores
from lcmt_jax.evaluation.sentence_statistics import by_sentence, in_split, of_split
from lcmt_jax.evaluation.significance import resampled


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run: its scores, its settings and its counts for each sentence."""

    name: str
    folder: Path
    metrics: Scores
    settings: dict[str, Any]
    counts: Counts

    @property
    def tests(self) -> dict[str, Scores]:
        """The corpus's own test set comes first."""
        return {self.metrics["split"]: self.metrics, **self.metrics["more"]}

    @functools.cached_property
    def systems(self) -> dict[tuple[str, str], "System"]:
        tests = self.tests.items()
        return {(t, row): System(self, t, row) for t, report in tests for row in report["systems"]}


@dataclass(frozen=True)
class System:
    """One way in which one run translated one test set, or the split `same` or `diff` of it."""

    run: Run
    test: str
    row: str
    split: str = ""

    @property
    def name(self) -> str:
        return f"{self.run.name}, {self.row}"

    @property
    def report(self) -> Scores:
        return self.run.tests[self.test]

    @property
    def scores(self) -> Scores:
        whole = self.report["systems"][self.row]
        return whole[self.split] if self.split else whole

    @property
    def sentences(self) -> list[int]:
        """The indices of the examples that hold a term of its split."""
        return np.flatnonzero(in_split(self._counts, self.split)).tolist()

    @property
    def distinct_sentences(self) -> int:
        return len(by_sentence(self._counts))

    @functools.cached_property
    def resampled(self) -> np.ndarray:
        rows = of_split(self._counts, self.split) if self.split else self._counts
        return resampled(rows)

    @property
    def _counts(self) -> np.ndarray:
        return self.run.counts[self.test][self.row]


class Group(NamedTuple):
    """Runs that are compared with each other: a sweep's, or those that were named one by one."""

    name: str
    runs: list[Run]

    def by_test_set(self) -> dict[str, list[System]]:
        """The systems by test set. Sets with one name but different contents are kept apart."""
        titles: dict[str, str] = {}
        found: dict[str, list[System]] = {}
        for system in (system for run in self.runs for system in run.systems.values()):
            title = f"{system.test} of {system.run.name}" if system.test in found else system.test
            found.setdefault(titles.setdefault(system.report["checksum"], title), []).append(system)
        return found
