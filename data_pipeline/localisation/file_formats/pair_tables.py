"""Reads sentence pairs from the columns of a TSV, CSV or XLSX file."""

from collections.abc import Iterator
from pathlib import Path

from data_pipeline.localisation.file_formats.units import OTHER_LANGUAGES, Unit
from data_pipeline.morphology.words import clean
from data_pipeline.support.charsets import likely_encodings
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import same_language
from data_pipeline.support.sheets.delimited import Row
from data_pipeline.support.sheets.reading import read_tables
from data_pipeline.terminology.glossary.columns import columns_named
from data_pipeline.terminology.glossary.labels import read_heading

HEADER_ROWS = 3
"""Rows to search for a header. Further down, `English`, `Czech` is an ordinary pair."""
ROWS_SAMPLED = 500


def read_pair_tables(
    data: bytes, path: Path, pair: tuple[str, str], seen: set[str]
) -> Iterator[Unit]:
    """Yields a unit for each row. Adds the languages that a header names to `seen`."""
    tables = read_tables(data, path, likely_encodings(pair), flag="")
    for name, rows in tables.items():
        filled = [
            (number, list(map(clean, cells))) for number, cells in rows if "".join(cells).strip()
        ]
        if len(tables) > 1 and all(sum(map(bool, cells)) < 2 for _, cells in filled):
            yield from [Unit("", "", "on a sheet of one column")] * len(filled)
        else:
            yield from _units(filled, name, pair, seen)


def _units(rows: list[Row], name: str, pair: tuple[str, str], seen: set[str]) -> Iterator[Unit]:
    sample = [cells for _, cells in rows[:ROWS_SAMPLED]]
    full = [index for index, cells in enumerate(sample) if sum(map(bool, cells)) > 1]
    for above, index in enumerate(full[:HEADER_ROWS]):
        header = sample[index]
        languages = {tag for cell in header if (tag := read_heading(cell, pair).language)}
        columns = columns_named(header, pair)
        # A header must name the source language: `No`, `Ne` is a pair, not two language codes.
        is_for_others = not above and len(languages) > 1 and same_language(languages, pair[0])
        if columns or is_for_others:
            seen.update(languages)
            yield from [Unit("", "", "above the header")] * above
            for _, cells in rows[index + 1 :]:
                if not columns:
                    yield Unit("", "", OTHER_LANGUAGES)
                elif cells != header:
                    yield _unit(cells, columns.source[0], columns.target[0])
            return
    numbered = (numbered_cell for index in full for numbered_cell in enumerate(sample[index]))
    worded = sorted({column for column, cell in numbered if any(map(str.isalpha, cell))})
    is_table = len(worded) > 1 and 2 * len(full) >= len(sample)
    for number, cells in rows:
        if not is_table or any(map(str.isalpha, "".join(cells[worded[1] + 1 :]))):
            raise InputError(
                f"{name}:{number}: is not one pair; write the source, a tab and the target, "
                f"or name the columns in a header of {pair[0]} and {pair[1]}"
            )
        yield _unit(cells, *worded[:2])


def _unit(cells: list[str], source: int, target: int) -> Unit:
    return Unit("".join(cells[source : source + 1]), "".join(cells[target : target + 1]))
