"""Reads the rows of a CSV, TSV or OmegaT text file, and detects its separator."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from data_pipeline.support.errors import InputError

Row = tuple[int, list[str]]
"""A line number and its cells."""

SEPARATORS = "\t;,|"
ROWS_SAMPLED = 500


def read_rows(text: str, path: Path) -> list[Row]:
    if declared := re.match(r'"?sep=(.)"?[\r\n]', text):  # Excel's way to name the separator.
        return _parse_checked(text, declared[1], path)[1:]

    def rows_split(separator: str) -> int:
        rows = itertools.islice(_parse(text, separator, quoted=False), ROWS_SAMPLED)
        return sum(sum(bool(cell.strip()) for cell in cells) > 1 for _, cells in rows)

    # A tie goes to the separator that is less likely to be part of a term.
    return _parse_checked(text, max(SEPARATORS, key=rows_split), path)


def _parse_checked(text: str, separator: str, path: Path) -> list[Row]:
    rows: list[Row] = []
    try:
        rows.extend(_parse(text, separator, quoted=True))
    except csv.Error as error:
        if separator == "\t":  # Spreadsheets quote cells there, but OmegaT does not.
            return list(_parse(text, separator, quoted=False))
        line = rows[-1][0] + 1 if rows else 1
        raise InputError(
            f"{path}:{line}: {error}; close the quotation mark, and double any inside a cell"
        ) from None
    # A cell with both a tab and a line break means that two unrelated quotation marks were paired.
    all_cells = (cell for _, cells in rows for cell in cells)
    if separator == "\t" and any("\t" in cell and "\n" in cell for cell in all_cells):
        return list(_parse(text, separator, quoted=False))
    return rows


def _parse(text: str, separator: str, *, quoted: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    if not quoted:
        yield from ((number, line.split(separator)) for number, line in enumerate(lines, 1))
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    yield from ((reader.line_num, cells) for cells in reader)
