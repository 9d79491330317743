"""The report's plots, as SVG."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lcmt_jax.evaluation.frequency import BANDS
from lcmt_jax.evaluation.report.runs import Group, Run, System

_STYLE: Any = {
    **{"svg.fonttype": "none", "svg.hashsalt": "report", "font.size": 9},
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "grid.alpha": 0.25},
    "text.parse_math": False,  # A run's name may hold dollar signs.
}
_LABELS: Any = {"size": 7, "arrowprops": {"arrowstyle": "-", "color": "#999999", "lw": 0.4}}
_LABEL_SIZE = np.array([0.03, 0.025])  # Width and height, as shares of the panel.
_MODES = {
    "none": ("o", "#767676"),
    "learned": ("s", "#0072b2"),
    "forced": ("^", "#d55e00"),
    "hybrid": ("D", "#009e73"),
}
_COVERAGES = {"cvg_l": "Cvg_L: terms present, %", "cvg": "Cvg: in the reference's form, %"}
_CURVES = {
    "train/loss": "Training loss",
    "valid/bleu": "Validation BLEU",
    "valid/cvg_l": "Validation Cvg_L",
}
_PANELS_IN_A_ROW = 3
_LONGEST_NAME = 32


class Plot(NamedTuple):
    """One figure of the report."""

    title: str
    svg: str


def all_plots(group: Group) -> list[Plot]:
    plots = [
        coverage_against_bleu(group, name, systems)
        for name, everyone in group.by_test_set().items()
        if (systems := [s for s in everyone if s.test == s.run.metrics["split"] and _is_plotted(s)])
    ]
    return [*plots, coverage_by_frequency(group.runs), training_curves(group.runs)]


@mpl.rc_context(_STYLE)
def coverage_against_bleu(group: Group, test: str, systems: Sequence[System]) -> Plot:
    numbers = [group.runs.index(system.run) for system in systems]
    figure = Figure((11, max(4.5, 0.2 * len(set(numbers)) + 1.5)), layout="constrained")
    modes = {m: _dot(_MODES[m][0], "black") for m in _MODES if any(s.row == m for s in systems)}
    runs = {_label(i, group.runs[i]): _dot("o", _line(i)["color"]) for i in sorted(set(numbers))}
    _legend(figure, modes | runs)
    for axes, (score, title) in zip(figure.subplots(1, 2), _COVERAGES.items(), strict=True):
        axes.set(xlabel="BLEU", ylabel=title)
        labels = []
        for index, system in zip(numbers, systems, strict=True):
            if system.scores[score] is not None:
                x, y = system.scores["bleu"], system.scores[score]
                axes.plot(x, y, marker=_MODES[system.row][0], color=_line(index)["color"], ms=4)
                labels.append((x, y, str(index + 1)))
        _label_apart(axes, labels)
    return Plot(f"Coverage against BLEU on {test}", _svg(figure))


def _label_apart(axes: Axes, points: Sequence[tuple[float, float, str]]) -> None:
    """Variants of one model score alike, so a label moves up until it covers no other."""
    axes.autoscale_view()
    taken: list[tuple[float, float]] = []
    for x, y, text in sorted(points, key=lambda point: point[1]):
        across, up = axes.transLimits.transform((x, y)) + _LABEL_SIZE / 2
        while any((abs(other - np.array([across, up])) < _LABEL_SIZE).all() for other in taken):
            up += _LABEL_SIZE[1] / 2
        taken.append((across, up))
        axes.annotate(text, (x, y), taken[-1], textcoords="axes fraction", **_LABELS)


@mpl.rc_context(_STYLE)
def coverage_by_frequency(runs: Sequence[Run]) -> Plot:
    across = min(len(runs), _PANELS_IN_A_ROW)
    down = math.ceil(len(runs) / across)
    figure = Figure((max(7, 3.4 * across), 0.8 + 2.4 * down), layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    lines: dict[str, Line2D] = {}
    for run, axes in zip(runs, panels, strict=False):
        lines |= _frequency_panel(run, axes)
    for axes in panels[len(runs) :]:
        axes.set_visible(False)
    figure.supxlabel("The term's count in the training targets", fontsize=9)
    figure.supylabel(_COVERAGES["cvg_l"], fontsize=9)
    figure.legend(lines.values(), lines, loc="outside right upper", frameon=False)
    return Plot("Coverage by term frequency", _svg(figure))


def _frequency_panel(run: Run, axes: Axes) -> dict[str, Line2D]:
    lines, terms = {}, [0] * len(BANDS)
    for system in run.systems.values():
        if system.test == run.metrics["split"] and _is_plotted(system):
            bands, (marker, colour) = system.scores["by_frequency"].values(), _MODES[system.row]
            values = [math.nan if band["cvg_l"] is None else band["cvg_l"] for band in bands]
            [lines[system.row]] = axes.plot(values, marker=marker, color=colour, markersize=4)
            terms = [band["terms"] for band in bands]
    axes.set(title=_short(run.name), ylim=(-4, 104), xlim=(-0.3, len(BANDS) - 0.7))
    axes.set_xticks(range(len(BANDS)), [f"{b}\nn={n}" for b, n in zip(BANDS, terms, strict=True)])
    return lines


@mpl.rc_context(_STYLE)
def training_curves(runs: Sequence[Run]) -> Plot:
    figure = Figure((11, max(3.2, 0.2 * len(runs) + 0.5)), layout="constrained")
    for axes, (tag, title) in zip(figure.subplots(1, len(_CURVES)), _CURVES.items(), strict=True):
        axes.set(title=title, xlabel="Step")
        for index, run in enumerate(runs):
            if points := run.metrics["curves"].get(tag):
                marker = "." if len(points) < 10 else ""
                axes.plot(*zip(*points, strict=True), marker=marker, **_line(index))
    _legend(figure, {_label(i, run): Line2D([], [], **_line(i)) for i, run in enumerate(runs)})
    return Plot("Training curves", _svg(figure))


def _is_plotted(system: System) -> bool:
    return system.row in _MODES and system.scores["cvg_l"] is not None


def _line(index: int) -> dict[str, Any]:
    return {"color": f"C{index % 10}", "linestyle": ("-", "--", ":", "-.")[index // 10 % 4]}


def _dot(marker: str, colour: str) -> Line2D:
    return Line2D([], [], marker=marker, color=colour, linestyle="")


def _short(name: str) -> str:
    shown = "".join(letter if letter.isprintable() else " " for letter in name)
    return shown if len(shown) <= _LONGEST_NAME else f"…{shown[1 - _LONGEST_NAME :]}"


def _label(index: int, run: Run) -> str:
    return f"{index + 1} {_short(run.name)}"


def _legend(figure: Figure, lines: dict[str, Line2D]) -> None:
    figure.legend(lines.values(), lines, loc="outside right upper", frameon=False, fontsize=8)


def _svg(figure: Figure) -> str:
    """Without a date, so that the same scores give the same file."""
    text, unsaid = io.StringIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser brings its own fonts.
        figure.savefig(text, format="svg", metadata=unsaid)
    return text.getvalue()[text.getvalue().index("<svg") :]
