"""Hands a client its glossary as a workbook."""

from fastapi import APIRouter, Response

from lcmt_jax import Glossary
from lcmt_jax.server.parameters import EntryList, LanguagePair

router = APIRouter(tags=["Glossaries"])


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
    return WorkbookResponse(glossary.to_xlsx())
