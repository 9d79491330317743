"""Reads the rows of a table of terms, whatever file they came from."""

import logging
import re
from collections.abc import Sequence

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.sheets.delimited import Row
from data_pipeline.terminology.glossary.columns import Columns, columns_by_position, columns_named
from data_pipeline.terminology.glossary.concepts import UNKNOWN_STATUS, Concept, warn_about
from data_pipeline.terminology.glossary.labels import read_heading, value_meaning

logger = logging.getLogger(__name__)

HEADER_ROWS = 20
"""The number of rows that are searched for a header."""
TITLE_ROWS = 2
"""After more full rows than this, a header must name languages, as `source` could be a term."""
ROWS_SAMPLED = 200

_NO_TRANSLATION = re.compile(r"[-–—?]+|n/a|tbd|todo|#(n/a|ref!|value!|name\?)", re.IGNORECASE)


class Table:
    """One sheet or text file of a glossary: its non-empty rows and its header, if it has one."""

    def __init__(self, rows: Sequence[Row], name: str, pair: tuple[str, str]) -> None:
        self.name, self._pair = name, pair
        cleaned = ((number, [clean(cell) for cell in cells]) for number, cells in rows)
        self._rows = [(number, cells) for number, cells in cleaned if any(cells)]
        self.header = self._find_header()

    def _find_header(self) -> tuple[int, Columns] | None:
        for index, (_, cells) in enumerate(self._rows[:HEADER_ROWS]):
            if (columns := columns_named(cells, self._pair)) and (
                len(_full(self._rows[:index])) <= TITLE_ROWS
                or all(read_heading(cells[side[0]], self._pair).language for side in columns[:2])
            ):
                return index, columns
        return None

    def concepts(self) -> list[Concept]:
        rows = self._rows
        if self.header:
            index, columns = self.header
            for number, _ in _full(rows[:index]):
                logger.warning(
                    "%s:%d: is above the header, so it is not read as a term", self.name, number
                )
            rows = [row for row in rows[index + 1 :] if row[1] != rows[index][1]]
        elif sample := _full(rows[:ROWS_SAMPLED]):
            columns = columns_by_position(
                [cells for _, cells in sample], self._pair, f"{self.name}:{sample[0][0]}"
            )
        else:
            raise InputError(
                f"{self.name}: has no row with a term and its translation; "
                "separate them by a tab, comma or semicolon"
            )
        located = [
            (f"{self.name}:{number}", cells) for number, cells in rows if not _is_comment(cells)
        ]
        warn_about(
            [
                place
                for place, cells in located
                if columns.status and None in _statuses(_cells(cells, columns.status))
            ],
            UNKNOWN_STATUS,
        )
        return [_concept(cells, columns, place) for place, cells in located]


def _full(rows: Sequence[Row]) -> list[Row]:
    """The rows that could be terms."""
    return [row for row in rows if sum(map(bool, row[1])) > 1 and not _is_comment(row[1])]


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ") or (cells[0].startswith("#") and not any(cells[1:]))


def _cells(cells: list[str], indices: Sequence[int]) -> list[str]:
    return [cells[index] for index in indices if index < len(cells) and cells[index]]


def _statuses(cells: list[str]) -> set[str | None]:
    return {value_meaning(word) for cell in cells for word in re.split("[,;]", cell)}


def _concept(cells: list[str], columns: Columns, place: str) -> Concept:
    sources, targets = _cells(cells, columns.source), _cells(cells, columns.target)
    is_plain = len(cells) == len(sources) + len(targets)
    targets = [cell for cell in targets if cell in sources or not _NO_TRANSLATION.fullmatch(cell)]
    if is_plain:  # A fast path for nearly every row of a large dictionary.
        return Concept(sources, targets, (), True, place)
    statuses, avoid, inflect, notes = (_cells(cells, indices) for indices in columns[2:])
    meanings = _statuses(statuses) | set(map(value_meaning, notes))
    if unclear := [cell for cell in inflect if value_meaning(cell) not in ("yes", "no", "fixed")]:
        raise InputError(
            f"{place}: '{unclear[0]}' does not say whether to inflect; write yes or no"
        )
    inflects = "fixed" not in meanings and all(value_meaning(cell) == "yes" for cell in inflect)
    # An "avoid" cell either says yes, which bans the row's target, or lists other words to ban.
    listed = [
        cell
        for cell in avoid
        if value_meaning(cell) not in ("yes", "no") and not _NO_TRANSLATION.fullmatch(cell)
    ]
    bans = [text for cell in listed for text in re.split(r" ?[,;] ?| [/|] ", cell) if text]
    if "banned" in meanings or "yes" in map(value_meaning, avoid):
        targets, bans = [], targets + bans
    return Concept(
        sources, targets, bans, inflects, place, "preferred" in meanings, "admitted" in meanings
    )
