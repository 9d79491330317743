"""Writes a glossary as a workbook that reads back as the same entries.

A CSV file cannot do both jobs: a spreadsheet runs a term such as `=SUM(A1)` unless it is altered.
"""

import io
import re
from collections.abc import Iterator

import openpyxl
from fastapi import APIRouter, Response
from openpyxl.cell import Cell, WriteOnlyCell

from data_pipeline.terminology.glossary.columns import Columns
from data_pipeline.terminology.glossary.rows import read_concepts
from lcmt_jax import Glossary, InputError
from lcmt_jax.server.parameters import EntryList, LanguagePair

router = APIRouter(tags=["Glossaries"])

_NOT_IN_XML = re.compile("[\0-\x1f\ufffe\uffff]")
_YES_OR_NO = {True: "yes", False: "no", None: ""}
_TWO_COLUMNS = Columns(source=[0], target=[1])


class GlossaryEntries(LanguagePair):
    """The entries of one language pair, as a client holds them."""

    entries: EntryList


class WorkbookResponse(Response):
    """An XLSX file."""

    media_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@router.post("/lcmt/glossary/export", response_class=WorkbookResponse)
def export_glossary(given: GlossaryEntries) -> Response:
    """The entries as an XLSX workbook, with a row for each target and ban. Nothing is stored."""
    glossary = Glossary.from_rows((entry.as_row() for entry in given.entries), *given.pair)
    rows = list(_rows(glossary))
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
    return WorkbookResponse(content.getvalue())


def _rows(glossary: Glossary) -> Iterator[list[str]]:
    # With a number in front, a term that starts with # is not read as a comment.
    yield ["Concept ID", *glossary.languages, "Status", "Inflect", "Part of speech", "Match case"]
    for number, entry in enumerate(glossary.entries, 1):
        statuses = {text: "preferred" * (text in entry.preferred) for text in entry.targets}
        for text, status in [*statuses.items(), *((ban, "forbidden") for ban in entry.avoid)]:
            parts = ", ".join(entry.parts_of_speech.get(text, ()))
            inflect, case = _YES_OR_NO[entry.inflect], _YES_OR_NO[entry.case_sensitive]
            yield [str(number), *_terms(entry.source, text), status, inflect, parts, case]
    for number, ban in enumerate(glossary.avoid, len(glossary.entries) + 1):
        yield [str(number), *_terms("", ban), "forbidden"]


def _terms(source: str, target: str) -> list[str]:
    """Their cells. A table's reader takes a bare `TBD` as empty, but drops a note after a term."""
    [concept] = read_concepts([("", [source, target])], _TWO_COLUMNS)
    return [source, target if concept.targets else f"{target} (literally)"]
