"""Reads a glossary in any format into one entry for each source term."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from data_pipeline.bulk import without_cycle_collection
from data_pipeline.charsets import choose_encoding, likely_encodings
from data_pipeline.errors import InputError
from data_pipeline.files import open_bytes
from data_pipeline.terminology.glossary.concepts import Concept
from data_pipeline.terminology.glossary.delimited import read_rows
from data_pipeline.terminology.glossary.entries import Entry, merge
from data_pipeline.terminology.glossary.table import Table
from data_pipeline.terminology.glossary.tbx import read_tbx

logger = logging.getLogger(__name__)

MAX_BYTES = 100 * 2**20
_XML_START = re.compile(rb"[^\w<]*<(\?xml|!|martif|tbx)")


@dataclass(frozen=True, eq=False)
class Glossary:
    entries: Sequence[Entry]
    languages: tuple[str, str]

    @classmethod
    @without_cycle_collection()
    def load(
        cls, path: str | Path, source_lang: str, target_lang: str, encoding: str | None = None
    ) -> "Glossary":
        path, pair = Path(path), (source_lang, target_lang)
        try:
            entries = merge(_read(path, pair, encoding))
        except UnicodeError:
            raise InputError(f"{path}: is not {encoding} text; give its true --encoding") from None
        if not entries:
            raise InputError(
                f"{path}: has no term with a translation into {target_lang}; fill some in"
            )
        return cls(entries, pair)


def _read(path: Path, pair: tuple[str, str], encoding: str | None) -> list[Concept]:
    with open_bytes(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(
            f"{path}: is over {MAX_BYTES >> 20} MB; export only the languages {' and '.join(pair)}"
        )
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{path}: is an old or password-protected Excel file; save it as plain XLSX or CSV"
        )
    if data.startswith(b"PK\x03\x04") or path.suffix.lower() == ".xlsx":
        return _read_workbook(data, path, pair)
    if _XML_START.match(data[:200].replace(b"\0", b"")) or path.suffix.lower() in (".tbx", ".xml"):
        return read_tbx(data, path, pair, encoding)
    encoding = encoding or choose_encoding(data, likely_encodings(pair), path)
    if encoding is None or "\0" in (text := data.decode(encoding).removeprefix("\ufeff")):
        raise InputError(
            f"{path}: is not text in a usual encoding; save it as UTF-8 or give --encoding"
        )
    return Table(read_rows(text, path), str(path), pair).concepts()


def _read_workbook(data: bytes, path: Path, pair: tuple[str, str]) -> list[Concept]:
    """Every sheet with a header for the pair, or else the first that holds anything."""
    from data_pipeline.terminology.glossary.workbook import read_sheets

    tables = [
        Table(rows, f"{path}[{name}]", pair)
        for name, rows in read_sheets(data, path).items()
        if rows
    ]
    chosen = [table for table in tables if table.header] or tables[:1]
    for table in tables:
        if table not in chosen:
            logger.warning(
                "%s: is not read, as it has no header naming %s and %s", table.name, *pair
            )
    return [concept for table in chosen for concept in table.concepts()]
