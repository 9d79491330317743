"""Reads a glossary in any format into one entry for each source term."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from data_pipeline.charsets import choose_encoding, likely_encodings
from data_pipeline.errors import InputError
from data_pipeline.files import open_bytes
from data_pipeline.terminology.glossary.concepts import Concept
from data_pipeline.terminology.glossary.delimited import read_rows
from data_pipeline.terminology.glossary.table import Table
from data_pipeline.terminology.glossary.tbx import read_tbx
from data_pipeline.terminology.terms import MAX_ALTERNATIVES, checked_phrase

logger = logging.getLogger(__name__)

MAX_BYTES = 100 * 2**20
LONGEST_ACRONYM = 5
_XML_START = re.compile(rb"[^\w<]*<(\?xml|!|martif|tbx)")
_TRAILING_NOTE = re.compile(r" (\([^()]*\)|\[[^][]*\])$")


@dataclass
class Entry:
    source: str
    targets: list[str] = field(default_factory=list)
    avoid: list[str] = field(default_factory=list)
    inflect: bool = True


@dataclass(frozen=True, eq=False)
class Glossary:
    entries: Sequence[Entry]
    languages: tuple[str, str]

    @classmethod
    def load(
        cls, path: str | Path, source_lang: str, target_lang: str, encoding: str | None = None
    ) -> "Glossary":
        path, pair = Path(path), (source_lang, target_lang)
        try:
            entries = _merge(_read(path, pair, encoding))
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


def _merge(concepts: Sequence[Concept]) -> list[Entry]:
    """Rows with the same source give alternatives."""
    complete = [c for c in concepts if c.sources and (c.targets or c.avoid)]
    _warn(
        [c for c in concepts if not c.sources or not (c.targets or c.avoid)],
        "skipped for want of a term or its translation",
    )
    lower = _is_typed_in_capitals(complete)
    if lower:
        logger.warning(
            "%s: the glossary is all in capitals; it is read in lower case", complete[0].place
        )
    entries: dict[str, Entry] = {}
    annotated = []
    for concept in complete:
        sources, targets, avoid = (
            [t.lower() for t in texts] if lower else texts for texts in concept[:3]
        )
        if any(map(_TRAILING_NOTE.search, [*targets, *avoid])) and not any(
            map(_TRAILING_NOTE.search, sources)
        ):
            annotated.append(concept)
            targets, avoid = (
                [_TRAILING_NOTE.sub("", text) for text in texts] for texts in (targets, avoid)
            )
        try:
            if both := [text for text in targets if text in avoid]:
                raise InputError(f"'{both[0]}' is both required and banned; remove one of them")
            for source in map(checked_phrase, sources):
                entry = entries.setdefault(source, Entry(source))
                entry.targets = _union(entry.targets, targets)
                entry.avoid = _union(entry.avoid, avoid)
                entry.inflect &= concept.inflect
        except InputError as error:
            raise error.at(concept.place) from None
    _warn(annotated, "read without the note in brackets that ends the translation")
    return list(entries.values())


def _union(known: list[str], more: Iterable[str]) -> list[str]:
    union = list(dict.fromkeys([*known, *map(checked_phrase, more)]))
    if len(union) > MAX_ALTERNATIVES:
        raise InputError(
            f"its source term has over {MAX_ALTERNATIVES} translations; keep the useful ones"
        )
    return union


def _is_typed_in_capitals(concepts: Sequence[Concept]) -> bool:
    """Otherwise a word in capitals is an acronym."""
    texts = [text for concept in concepts for text in (*concept.sources, *concept.targets)]
    has_words = any(len(text) > LONGEST_ACRONYM for text in texts)
    return len(concepts) > 1 and has_words and all(text == text.upper() for text in texts)


def _warn(concepts: Sequence[Concept], what: str) -> None:
    if concepts:
        lines = ", ".join(concept.place.rpartition(":")[2] for concept in concepts[1:10])
        others = (
            f" (and {len(concepts) - 1} more: line {lines}{' …' * (len(concepts) > 10)})"
            if lines
            else ""
        )
        logger.warning("%s: %s%s", concepts[0].place, what, others)
