"""Writes a glossary as a workbook that reads back as the same entries.

A CSV file cannot do both jobs: a spreadsheet runs a term such as `=SUM(A1)` unless it is altered.
"""

import io
import re
from collections.abc import Iterator, Sequence

import openpyxl
from openpyxl.cell import Cell, WriteOnlyCell

from data_pipeline.support.errors import InputError
from data_pipeline.terminology.glossary.entries import Entry
from data_pipeline.terminology.glossary.rows import is_translation

_NOT_IN_XML = re.compile("[\0-\x1f\ufffe\uffff]")
_YES_OR_NO = {True: "yes", False: "no", None: ""}


def write_workbook(entries: Sequence[Entry], bans: Sequence[str], pair: tuple[str, str]) -> bytes:
    """An XLSX file, with a row for each target and ban."""
    header = ["Concept ID", *pair, "Status", "Inflect", "Part of speech", "Match case"]
    rows = [header, *_rows(entries, bans)]
    if bad := [text for row in rows for text in row if _NOT_IN_XML.search(text)]:
        raise InputError(f"entries: {bad[0]!r} has a character that XLSX cannot hold; remove it")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Glossary")
    sheet.freeze_panes = "A2"
    for column, width in zip("ABCDEFG", (11, 32, 32, 12, 9, 16, 15), strict=True):
        sheet.column_dimensions[column].width = width

    def text_cell(text: str) -> Cell:
        cell = WriteOnlyCell(sheet, text)
        # Neither a formula now, nor after the user has edited it.
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for row in rows:
        sheet.append([text_cell(text) if text else None for text in row])
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def _rows(entries: Sequence[Entry], bans: Sequence[str]) -> Iterator[list[str]]:
    # With a number in front, a term that starts with # is not read as a comment.
    for number, entry in enumerate(entries, 1):
        statuses = {text: "preferred" * (text in entry.preferred) for text in entry.targets}
        for text, status in [*statuses.items(), *((ban, "forbidden") for ban in entry.avoid)]:
            parts = ", ".join(entry.parts_of_speech.get(text, ()))
            inflect, case = _YES_OR_NO[entry.inflect], _YES_OR_NO[entry.case_sensitive]
            yield [str(number), *_terms(entry.source, text), status, inflect, parts, case]
    for number, ban in enumerate(bans, len(entries) + 1):
        yield [str(number), *_terms("", ban), "forbidden"]


def _terms(source: str, target: str) -> list[str]:
    """Their cells. A table's reader takes a bare `TBD` as empty, but drops a note after a term."""
    return [source, target if is_translation(target, [source]) else f"{target} (literally)"]
