"""Reads a glossary in any format into one entry for each source term."""

import functools
import hashlib
import logging
import os
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_pipeline.support.charsets import likely_encodings
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import ending_of, read_bytes
from data_pipeline.support.heap import without_cycle_collection
from data_pipeline.support.sheets.reading import is_workbook, read_tables
from data_pipeline.terminology.glossary.concepts import LINES_NAMED, Concept
from data_pipeline.terminology.glossary.dictd import is_dictd, read_dictd
from data_pipeline.terminology.glossary.entries import Entry, global_bans, merge
from data_pipeline.terminology.glossary.json_lines import concepts_in_row, read_json_lines
from data_pipeline.terminology.glossary.layering import overlay, without_banned
from data_pipeline.terminology.glossary.table import Table
from data_pipeline.terminology.glossary.tbx import read_tbx

logger = logging.getLogger(__name__)

MAX_BYTES = 100 * 2**20
_XML_START = re.compile(rb"[^\w<]*<(\?xml|!|martif|tbx)")


@dataclass(frozen=True, eq=False)
class Glossary:
    """The entries of a termbase for one language pair. Use `Glossary.load` to read a file."""

    entries: Sequence[Entry]
    languages: tuple[str, str]
    avoid: Sequence[str] = ()
    """The bans that have no source term, and so hold in every sentence."""

    @functools.cached_property
    def signature(self) -> str:
        """A hash of the sources and targets, which does not depend on the file's format."""
        pairs = repr([(entry.source, entry.targets) for entry in self.entries])
        return hashlib.sha256(pairs.encode()).hexdigest()

    def sample(self, one_in: int) -> "Glossary":
        """About one entry in `one_in`, chosen by a hash of its source and not by file order."""
        kept = [entry for entry in self.entries if zlib.crc32(entry.source.encode()) % one_in == 0]
        return Glossary(kept, self.languages, self.avoid)

    def to_xlsx(self) -> bytes:
        """A workbook that reads back as the same entries, and whose cells are all text."""
        # openpyxl is slow to load.
        from data_pipeline.terminology.glossary.workbook import write_workbook

        return write_workbook(self.entries, self.avoid, self.languages)

    @classmethod
    def from_rows(
        cls, rows: Iterable[dict[str, Any]], source_lang: str, target_lang: str
    ) -> "Glossary":
        """From rows as a JSONL glossary has them: `{"source": "customer", "target": "Debitor"}`."""
        concepts = [
            concept
            for number, row in enumerate(rows, 1)
            for concept in concepts_in_row(row, f"entry {number}")
        ]
        return cls(merge(concepts), (source_lang, target_lang), global_bans(concepts))

    @classmethod
    @without_cycle_collection()
    def load(
        cls,
        path: str | Path | Sequence[str | Path],
        source_lang: str,
        target_lang: str,
        encoding: str | None = None,
    ) -> "Glossary":
        """Reads one file, or merges several. The later file wins a conflict, with a warning."""
        paths = [Path(path)] if isinstance(path, str | os.PathLike) else list(map(Path, path))
        if not paths:
            raise InputError("the list of glossaries is empty; name at least one file")
        pair = (source_lang, target_lang)
        entries, bans = _entries_and_bans(paths[0], pair, encoding)
        for later in paths[1:]:
            more_entries, more_bans = _entries_and_bans(later, pair, encoding)
            entries, now_banned = without_banned(entries, more_bans)
            entries, replaced = overlay(entries, more_entries)
            # An earlier ban stays, as it yields to a term wherever that term applies.
            _, now_required = without_banned(more_entries, bans)
            conflicts = list(dict.fromkeys([*now_banned, *replaced, *now_required]))
            bans = list(dict.fromkeys([*bans, *more_bans]))
            if conflicts:
                named = ", ".join(f"'{source}'" for source in conflicts[:LINES_NAMED])
                rest = len(conflicts) - LINES_NAMED
                more = f" and {rest} more" if rest > 0 else ""
                logger.warning("%s: overrides an earlier glossary for %s%s", later, named, more)
        return cls(entries, pair, bans)


def _entries_and_bans(
    path: Path, pair: tuple[str, str], encoding: str | None
) -> tuple[list[Entry], list[str]]:
    try:
        concepts = _read(path, pair, encoding)
    except UnicodeError:
        raise InputError(f"{path}: is not {encoding} text; give the right --encoding") from None
    entries, bans = merge(concepts), global_bans(concepts)
    if not (entries or bans):
        raise InputError(f"{path}: has no term with a translation into {pair[1]}; add at least one")
    return entries, bans


def _read(path: Path, pair: tuple[str, str], encoding: str | None) -> list[Concept]:
    if is_dictd(path):
        return read_dictd(path, pair, MAX_BYTES)
    data = read_bytes(path, MAX_BYTES, f"export only the languages {' and '.join(pair)}")
    encodings = [encoding] if encoding else likely_encodings(pair)
    if ending_of(path) == ".jsonl":
        return list(read_json_lines(path, encodings))
    looks_xml = _XML_START.match(data[:200].replace(b"\0", b""))
    if not is_workbook(data, path) and (looks_xml or path.suffix.lower() in (".tbx", ".xml")):
        return read_tbx(data, path, pair, encoding)
    sheets = read_tables(data, path, encodings)
    return _concepts([Table(rows, name, pair) for name, rows in sheets.items()], pair)


def _concepts(tables: list[Table], pair: tuple[str, str]) -> list[Concept]:
    """The concepts of every sheet that has a header for the pair, or else of the first sheet."""
    chosen = [table for table in tables if table.header] or tables[:1]
    for table in tables:
        if table not in chosen:
            logger.warning(
                "%s: is not read, as it has no header naming %s and %s", table.name, *pair
            )
    return [concept for table in chosen for concept in table.concepts()]
