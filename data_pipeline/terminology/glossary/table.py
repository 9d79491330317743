"""Finds the header and the rows of terms in a table, whatever file it came from."""

import logging
from collections.abc import Sequence

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import same_language
from data_pipeline.support.sheets.delimited import Row
from data_pipeline.terminology.glossary.columns import (
    Columns,
    columns_by_position,
    columns_named,
    language_columns,
    languages_in,
)
from data_pipeline.terminology.glossary.concepts import Concept, warn_about, wrong_languages
from data_pipeline.terminology.glossary.labels import read_heading
from data_pipeline.terminology.glossary.rows import read_concepts

logger = logging.getLogger(__name__)

HEADER_ROWS = 20
"""The number of rows that are searched for a header."""
TITLE_ROWS = 2
"""After more full rows than this, a header must name languages, as `source` could be a term."""
ROWS_SAMPLED = 200


class Table:
    """One sheet or text file of a glossary: its non-empty rows and its header, if it has one."""

    def __init__(self, rows: Sequence[Row], name: str, pair: tuple[str, str]) -> None:
        self.name, self._pair = name, pair
        cleaned = ((number, [clean(cell) for cell in cells]) for number, cells in rows)
        self._rows = [(number, cells) for number, cells in cleaned if any(cells)]
        self._other_languages = self._keep_rows_of_pair()
        self.header = self._find_header()

    def _keep_rows_of_pair(self) -> set[str]:
        """In a table like DeepL's, whose rows name their languages, drops those of other pairs.

        Returns the directions that it has instead, if no row is for the pair.
        """
        first = language_columns(
            [cells for _, cells in _full(self._rows[:ROWS_SAMPLED])], self._pair
        )
        if first is None:
            return set()
        rows = [
            (number, cells, languages_in(cells[first : first + 2], self._pair))
            for number, cells in self._rows
        ]
        directions = {tuple(tags) for *_, tags in rows if tags}
        sources = same_language({source for source, _ in directions}, self._pair[0])
        targets = same_language({t for s, t in directions if s in sources}, self._pair[1])
        start = next(number for number, _, tags in rows if tags)
        unclear = {
            n for n, cells, tags in rows if n > start and not tags and any(cells[first : first + 2])
        }
        warn_about(
            [f"{self.name}:{number}" for number in sorted(unclear)],
            "skipped, as its languages are not two codes such as EN,CS",
        )
        self._rows = [
            (number, cells[:first] + cells[first + 2 :] or [""])
            for number, cells, tags in rows
            if (tags[0] in sources and tags[1] in targets if tags else number not in unclear)
        ]
        return set() if targets else {" to ".join(direction) for direction in directions}

    def _find_header(self) -> tuple[int, Columns] | None:
        for index, (_, cells) in enumerate(self._rows[:HEADER_ROWS]):
            if (columns := columns_named(cells, self._pair)) and (
                len(_full(self._rows[:index])) <= TITLE_ROWS
                or all(read_heading(cells[side[0]], self._pair).language for side in columns[:2])
            ):
                return index, columns
        for index, (_, cells) in enumerate(self._rows[: TITLE_ROWS + 1]):
            if columns := columns_named(cells, self._pair, one_sided=True):
                return index, columns
        return None

    def concepts(self) -> list[Concept]:
        if self._other_languages:
            raise wrong_languages(self.name, self._pair, self._other_languages)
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
        located = [(f"{self.name}:{number}", cells) for number, cells in rows]
        warn_about(
            [place for place, cells in located if _is_comment(cells) and any(cells[1:])],
            "starts with #, so it is read as a comment",
        )
        located = [(place, cells) for place, cells in located if not _is_comment(cells)]
        return read_concepts(located, columns)


def _full(rows: Sequence[Row]) -> list[Row]:
    """The rows that could be terms."""
    return [row for row in rows if sum(map(bool, row[1])) > 1 and not _is_comment(row[1])]


def _is_comment(cells: list[str]) -> bool:
    if not any(cells[1:]):
        return cells[0].startswith("#")
    return cells[0].startswith("# ") and not cells[0].lower().startswith("# of ")
