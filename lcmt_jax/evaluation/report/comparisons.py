"""Fills the tables of `comparisons.toml` from whichever of their runs a group has."""

import collections
import functools
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from data_pipeline.support.package_data import read_table
from lcmt_jax.evaluation.label_sheets import CATEGORIES, UNLABELLED, tally
from lcmt_jax.evaluation.report import claims
from lcmt_jax.evaluation.report.runs import Group, Run, System
from lcmt_jax.evaluation.report.tables import NO_VALUE, Table, cell, describe, figure
from lcmt_jax.evaluation.run_files import LABELS

Spec = Mapping[str, Any]

BEST = ("headline", "lemma_suffix")
"""The run `best` is the first of these that a group has."""


class Comparisons(NamedTuple):
    """The tables of `comparisons.toml` that a group of runs can fill."""

    tables: list[Table]
    left_out: list[str]
    """The titles of the tables whose runs are missing."""


def compare(group: Group) -> Comparisons:
    """Fills every table whose runs the group has.

    A run is known by its folder's name, without the preset that `lcmt train` adds. If two runs then
    have one name, the one with the group's commoner preset is used; the demo preset comes last.
    """
    presets = {run: run.settings.get("preset") for run in group.runs}
    counts = collections.Counter(preset for preset in presets.values() if preset != "demo")
    runs = {
        run.name.removesuffix(f"-{presets[run]}"): run
        for run in sorted(group.runs, key=lambda run: counts[presets[run]])
    }
    if best := next(filter(None, map(runs.get, BEST)), None):
        runs["best"] = best
    specs = read_table(__package__, "comparisons")["tables"]
    tables = [(_labels if "labelled" in spec else _table)(spec, runs) for spec in specs]
    rows = list(zip(specs, tables, strict=True))
    sweeps = {spec.get("sweep") for spec, table in rows if table}
    left_out = [_title(spec) for spec, table in rows if not table and spec.get("sweep") in sweeps]
    return Comparisons(list(filter(None, tables)), left_out)


def _title(spec: Spec) -> str:
    return spec["title"] + (f" ({spec['paper']})" if "paper" in spec else "")


def _find(spec: Spec, runs: Mapping[str, Run], name: str) -> System | None:
    """`name` is a run and a row, and then a test set if that is not the table's."""
    run, row, test, *_ = *name.split(), spec["set"]
    if run not in runs or (test, row) not in runs[run].systems:
        return None
    return System(runs[run], test, row, spec.get("split", ""))


def _table(spec: Spec, runs: Mapping[str, Run]) -> Table | None:
    find, columns = functools.cache(functools.partial(_find, spec, runs)), spec["columns"]
    systems = [find(row["of"]) for row in spec["rows"]]
    present = [system for system in systems if system]
    verdicts = [claims.judge(claim, find) for claim in spec.get("claims", ())]
    undecided = verdicts and all(verdict.outcome == claims.NOT_RUN for verdict in verdicts)
    if len(present) < 2 or undecided or ("needs" in spec and spec["needs"] not in runs):
        return None
    in_paper = [
        index
        for index in range(len(columns))
        if any(_paper_cell(row, index) != NO_VALUE for row in spec["rows"])
    ]
    rows, labels = [], {row["of"]: f"row {n}" for n, row in enumerate(spec["rows"], 1)}
    for row, system in zip(spec["rows"], systems, strict=True):
        first = next((other for other in present if system and _same_set(other, system)), None)
        against = find(row["against"]) if "against" in row else first
        ours = [cell(system, column, against) if system else NO_VALUE for column in columns]
        label = row["label"] + f" ({claims.NOT_RUN})" * (not system)
        if system and against and "against" in row:
            label += f" (tested against {labels[row['against']]})"
        rows.append([label, *ours, *(_paper_cell(row, index) for index in in_paper)])
    if spec.get("spread"):
        rows.append(["Mean ± standard deviation", *_spread(present, columns)])
    header = ["System", *columns, *(f"Paper: {columns[index]}" for index in in_paper)]
    note = " ".join([*_sets(present), spec.get("note", "")]).strip()
    return Table(_title(spec), note, header, rows, 1, len(in_paper), verdicts, present)


def _same_set(one: System, other: System) -> bool:
    return bool(one.report["checksum"] == other.report["checksum"])


def _sets(systems: Sequence[System]) -> Iterator[str]:
    for index, system in enumerate(systems):
        if not any(_same_set(system, other) for other in systems[:index]):
            yield describe(system)


def _paper_cell(row: Spec, index: int) -> str:
    value = (row.get("paper", [])[index:] or [math.nan])[0]
    return NO_VALUE if math.isnan(value) else str(value)


def _spread(systems: Sequence[System], columns: Sequence[str]) -> Iterator[str]:
    for column in columns:
        values = [value for system in systems if (value := figure(system, column)) is not None]
        if len(values) > 1:
            yield f"{statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}"
        else:
            yield NO_VALUE


def _sheets(run: Run) -> Iterator[tuple[str, Path]]:
    """The run's label sheets by name. A name keeps its extension only if two share a stem."""
    sheets = sorted(filter(Path.is_file, (run.folder / LABELS).glob("[!.~]*")))
    stems = [sheet.stem for sheet in sheets]
    for sheet in sheets:
        yield sheet.name if stems.count(sheet.stem) > 1 else sheet.stem, sheet


def _labels(spec: Spec, runs: Mapping[str, Run]) -> Table | None:
    """Each sheet in a run's folder of labels is a column, headed by the sheet's name."""
    ours = {
        f"{name}, {heading}": tally(sheet)
        for name, run in {run.name: run for run in runs.values()}.items()
        for heading, sheet in _sheets(run)
    }
    if not ours:
        return None
    paper = {
        f"Paper: {name}": dict(zip(CATEGORIES, counts, strict=True))
        for name, counts in spec["labelled"].items()
    }
    shown = [*CATEGORIES, *[UNLABELLED] * any(counts[UNLABELLED] for counts in ours.values())]
    columns = (ours | paper).values()
    rows = [[name, *(str(counts.get(name, 0)) for counts in columns)] for name in shown]
    return Table(_title(spec), spec["note"], ["Category", *ours, *paper], rows, 1, len(paper))
