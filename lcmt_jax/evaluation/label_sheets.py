"""Writes the sheet in which misses are labelled with the paper's categories, and tallies it."""

import collections
import io
import re
from collections.abc import Sequence
from pathlib import Path

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.datavalidation import DataValidation

from data_pipeline.morphology.words import clean
from data_pipeline.support.charsets import UNICODE
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_bytes
from data_pipeline.support.sheets.delimited import Row
from data_pipeline.support.sheets.reading import read_tables
from lcmt_jax.evaluation.error_analysis import Miss

CATEGORIES = {
    "Incorrect inflection": "The term is there, but its form does not fit the translation.",
    "Correct in correct context": "Its form fits, and the translation is valid.",
    "Correct in incorrect context": "Its form fits, but the translation as a whole is wrong.",
    "Different correct word choice": "The term is missing; another word translates the source.",
    "Different incorrect word choice": "The term is missing; the word in its place is wrong.",
    "Invalid translation": "The translation goes wrong in some other way.",
}
UNLABELLED = "Not labelled"
MAX_SHEET_BYTES = 50 * 2**20

_COLUMNS = {
    **{"Line": 7, "Source": 45, "Term": 18, "Reference form": 18, "Output form": 18},
    **{"Translation": 45, "Reference": 45, "Category": 32},
}
"""Headings and their widths."""
_SPELLINGS = {
    **{name.lower(): name for name in CATEGORIES},
    **{str(number): name for number, name in enumerate(CATEGORIES, 1)},
    **dict(zip(("inflection", "ccc", "cic"), CATEGORIES, strict=False)),
    "": UNLABELLED,
}


def as_workbook(misses: Sequence[Miss]) -> bytes:
    workbook = openpyxl.Workbook()
    sheet, legend = workbook.worksheets[0], workbook.create_sheet("Categories")
    sheet.title, sheet.freeze_panes = "Misses", "A2"
    for number, values in enumerate([_COLUMNS, *((*miss, "") for miss in misses)], 1):
        for column, (value, width) in enumerate(zip(values, _COLUMNS.values(), strict=True), 1):
            cell = sheet.cell(number, column, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
            # Text that starts with = stays text, now and when someone edits the cell.
            cell.data_type, cell.number_format = "s", "@"
            cell.font = Font(bold=number == 1)
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            sheet.column_dimensions[cell.column_letter].width = width
    for number, row in enumerate(CATEGORIES.items(), 1):
        legend.append([*row, number])
    legend.column_dimensions["A"].width, legend.column_dimensions["B"].width = 32, 70
    choices = DataValidation("list", f"Categories!$A$1:$A${len(CATEGORIES)}")
    choices.add(f"{cell.column_letter}2:{cell.column_letter}{len(misses) + 2}")
    sheet.add_data_validation(choices)
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def tally(path: Path) -> dict[str, int]:
    """How many rows have each category, in the paper's order."""
    data = read_bytes(path, MAX_SHEET_BYTES, "give a sheet of misses")
    # The labels are ASCII, so any one code page reads them.
    for name, rows in read_tables(data, path, (*UNICODE, "latin_1"), flag="").items():
        for index, (_, cells) in enumerate(rows):
            if "category" in (header := [clean(cell).lower() for cell in cells]):
                counts = _count(rows[index + 1 :], header, name)
                return {category: counts[category] for category in (*CATEGORIES, UNLABELLED)}
    raise InputError(f"{path}: has no column Category; give a sheet from `lcmt errors sample`")


def _count(rows: Sequence[Row], header: list[str], name: str) -> collections.Counter[str]:
    counts, column = collections.Counter[str](), header.index("category")
    for number, cells in rows:
        cells = [clean(cell).lower() for cell in cells]
        if cells == header or not (any(cells[column:]) or sum(map(bool, cells)) > 1):
            continue
        label = re.sub(r"(\.0*|,0+)$", "", "".join(cells[column : column + 1]))
        if label not in _SPELLINGS:
            raise InputError(
                f"{name}:{number}: '{label:.40}' is not a category; "
                f"write a number from 1 to {len(CATEGORIES)}, or one of: {', '.join(CATEGORIES)}"
            )
        counts[_SPELLINGS[label]] += 1
    return counts
