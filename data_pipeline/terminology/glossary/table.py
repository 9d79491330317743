"""Finds the columns of a table of terms, whatever file it came from."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from data_pipeline.errors import InputError
from data_pipeline.morphology.words import clean
from data_pipeline.terminology.glossary.concepts import Concept, wrong_languages
from data_pipeline.terminology.glossary.delimited import Row
from data_pipeline.terminology.glossary.labels import (
    column_language,
    column_role,
    same_language,
    value_meaning,
)

logger = logging.getLogger(__name__)

HEADER_ROWS = 20
"""How far down a header may stand."""


class Columns(NamedTuple):
    source: Sequence[int]
    target: Sequence[int]
    status: Sequence[int] = ()
    avoid: Sequence[int] = ()
    inflect: Sequence[int] = ()


class Table:
    def __init__(self, rows: Sequence[Row], name: str, pair: tuple[str, str]) -> None:
        self.name, self._pair = name, pair
        cleaned = ((number, [clean(cell) for cell in cells]) for number, cells in rows)
        self.rows = [(number, cells) for number, cells in cleaned if any(cells)]
        headers = (
            (i, self._columns_named(cells)) for i, (_, cells) in enumerate(self.rows[:HEADER_ROWS])
        )
        self.header = next(((index, columns) for index, columns in headers if columns), None)

    def concepts(self) -> list[Concept]:
        if self.header:
            index, columns = self.header
            heading, rows = self.rows[index][1], self.rows[index + 1 :]
            for number, cells in self.rows[:index]:
                if _filled(cells) > 1 and not _is_comment(cells):
                    logger.warning(
                        "%s:%d: is above the header, so it is not read as a term", self.name, number
                    )
            rows = [row for row in rows if row[1] != heading and not _is_comment(row[1])]
        else:
            rows = [row for row in self.rows if not _is_comment(row[1])]
            columns = self._columns_by_position(rows)
        return [_concept(cells, columns, f"{self.name}:{number}") for number, cells in rows]

    def _columns_named(self, cells: list[str]) -> Columns | None:
        tags = [column_language(cell, self._pair) for cell in cells]
        roles = [None if tag else column_role(cell) for cell, tag in zip(cells, tags, strict=True)]
        found = {
            role: [i for i, own in enumerate(roles) if own == role] for role in Columns._fields
        }
        for role, language in zip(("source", "target"), self._pair, strict=True):
            wanted = same_language(filter(None, tags), language)
            found[role] = [index for index, tag in enumerate(tags) if tag in wanted] or found[role]
        return Columns(**found) if found["source"] and found["target"] else None

    def _columns_by_position(self, rows: Sequence[Row]) -> Columns:
        """The first two columns that hold words; any others may hold a status."""
        full = [row for row in rows[: 10 * HEADER_ROWS] if _filled(row[1]) > 1]
        if not full:
            raise InputError(
                f"{self.name}: has no row with a term and its translation; "
                "separate them by a tab, comma or semicolon"
            )
        number, first = full[0]
        languages = {column_language(cell, self._pair) or "" for cell in first} - {""}
        if len(languages) > 1:
            raise wrong_languages(f"{self.name}:{number}", self._pair, languages)
        width = max(len(cells) for _, cells in rows)
        worded = [
            i
            for i in range(width)
            if any(cell.strip("0123456789.") for _, c in full for cell in c[i : i + 1])
        ]
        source, target = worded[:2] if len(worded) > 1 else (0, 1)
        return Columns([source], [target], range(target + 1, width))


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ") or (cells[0].startswith("#") and _filled(cells) == 1)


def _concept(cells: list[str], columns: Columns, place: str) -> Concept:
    sources, targets, statuses, avoid, inflect = (
        [cells[index] for index in indices if index < len(cells) and cells[index]]
        for indices in columns
    )
    meanings = {value_meaning(word) for status in statuses for word in status.split(",")}
    if unclear := [cell for cell in inflect if value_meaning(cell) not in ("yes", "no", "fixed")]:
        raise InputError(
            f"{place}: '{unclear[0]}' does not say whether to inflect; write yes or no"
        )
    inflects = "fixed" not in meanings and all(value_meaning(cell) == "yes" for cell in inflect)
    # A column of bans either ticks the row's target or lists other words.
    bans = [
        clean(word)
        for cell in avoid
        if value_meaning(cell) not in ("yes", "no")
        for word in cell.split(";")
    ]
    if "banned" in meanings or "yes" in map(value_meaning, avoid):
        targets, bans = [], targets + bans
    return Concept(sources, targets, [ban for ban in bans if ban], inflects, place)
