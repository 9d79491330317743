"""Reads and writes sentences with their terms: plain text, TSV or JSON lines."""

import itertools
import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from data_pipeline.support.charsets import likely_encodings
from data_pipeline.support.errors import InputError
from data_pipeline.support.file_types import type_by_content, type_by_ending
from data_pipeline.support.files import ending_of, name_of, open_bytes, read_lines
from data_pipeline.terminology.terms import Request, Term
from data_pipeline.terminology.wmt import from_wmt25, is_wmt23, read_wmt23

logger = logging.getLogger(__name__)

INPUT_FORMATS = ("text", "tsv", "jsonl")
_RECORD = re.compile(r'\s*\{\s*"[^"]*"\s*:')
"""With no format given, a line like this is read as JSON. As text, it would lose its terms."""
_QUOTED_OR_EMPTY = re.compile('("([^"]|"")*")?')


def parse_term(value: object) -> Term:
    """From a string, a list of alternatives, or an object with `target`."""
    if isinstance(value, Term):
        return value
    fields = value if isinstance(value, Mapping) else {"target": value}
    target, source = fields.get("target"), fields.get("source")
    inflect = fields.get("inflect", True)
    if not isinstance(target, str | list | tuple):
        raise InputError(
            f'the term {value!r:.60} has no target; write "word" or {{"target": "word"}}'
        )
    if not isinstance(source, str | None) or not isinstance(inflect, bool):
        raise InputError(
            f'in the term {value!r:.60}, "source" must be text and "inflect" true or false'
        )
    targets, form = (target,) if isinstance(target, str) else tuple(target), fields.get("form")
    preferred = fields.get("preferred") or ()
    preferred = tuple(preferred) if isinstance(preferred, list | tuple) else (preferred,)
    return Term(targets, source, inflect, form if isinstance(form, str) else None, preferred)


def parse_request(fields: Mapping[str, Any], place: str) -> Request:
    try:
        source = fields.get("source")
        if not isinstance(source, str):
            raise InputError('has no "source"; give the sentence as text under that key')
        for key in fields.keys() - {"terms", "avoid"}:
            if key.lower().rstrip("s") in ("term", "avoid"):
                logger.warning('%s: "%s" is ignored; write "terms" or "avoid"', place, key)
        terms, avoid = fields.get("terms") or [], fields.get("avoid") or []
        if not isinstance(terms, list | tuple) or not isinstance(avoid, list | tuple):
            raise InputError('"terms" and "avoid" must be lists; put them in square brackets')
        return Request(
            source, tuple(map(parse_term, terms)), tuple(avoid), place, id=fields.get("id")
        )
    except InputError as error:
        raise error.at(place) from None


def parse_json_line(line: str, place: str) -> dict[str, Any]:
    try:
        fields = json.loads(line)
        json.dumps(fields, ensure_ascii=False).encode()  # Rejects escaped lone surrogates.
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", type(error).__name__)
        raise InputError(
            f"{place}: is not valid JSON ({reason}); write one object a line"
        ) from None
    if not isinstance(fields, dict):
        raise InputError(f'{place}: is not a JSON object; write {{"source": "..."}}')
    return fields


def read_records(
    path: Path | None,
    languages: tuple[str, str],
    input_format: str | None = None,
    encoding: str | None = None,
    *,
    flag: str = "",
    check_start: Callable[[bytes], None] | None = None,
) -> Iterator[tuple[dict[str, Any], str]]:
    """Yields the fields and location of each line, even a blank one. None is standard input.

    `flag` and `check_start` are those of `read_lines`.
    """
    if path and is_wmt23(path):
        for number, fields in enumerate(read_wmt23(path, languages), 1):
            yield fields, f"{path}:{number}"
        return
    if input_format is None:
        ending = ending_of(path)[1:] if path else ""
        input_format = ending if ending in INPUT_FORMATS else None
    encodings = [encoding] if encoding else likely_encodings(languages)
    lines = read_lines(path, encodings, flag=flag, check_start=check_start)
    may_be_tsv, lacks_tabs = input_format is None, input_format == "tsv"
    for number, line in enumerate(lines, 1):
        place = f"{name_of(path)}:{number}"
        is_json = input_format == "jsonl" or (not input_format and _RECORD.match(line))
        if input_format == "tsv":
            source, *terms = _cells(line)
            lacks_tabs &= not terms
            yield {"source": source, "terms": [term for term in terms if term.strip()]}, place
        elif line.strip() and is_json:
            yield from_wmt25(parse_json_line(line, place), languages, place), place
        else:
            if may_be_tsv and "\t" in line.strip():
                may_be_tsv = False
                logger.warning(
                    "%s: has a tab, but is read as text; if terms follow, give --input-format tsv",
                    place,
                )
            yield {"source": line}, place
    if lacks_tabs:
        logger.warning("%s: has no tab, and so no terms; put a tab before each", name_of(path))


def has_json_lines(path: Path) -> bool:
    """Whether `read_records` would read any line of the file as JSON, if given no format."""
    with open_bytes(path) as stream:
        # The pattern is ASCII, so dropping zeros and undecodable bytes serves for any encoding.
        lines = (line.replace(b"\0", b"").decode("utf-8-sig", "ignore") for line in stream)
        return any(map(_RECORD.match, lines))


def _cells(line: str) -> list[str]:
    """A TSV line's cells. Quotes are a spreadsheet's only if the terms have them too."""
    cells = line.split("\t")
    is_quoted = len(cells) > 1 and all(map(_QUOTED_OR_EMPTY.fullmatch, cells)) and cells[1]
    return [cell[1:-1].replace('""', '"') for cell in cells] if is_quoted else cells


def read_requests(
    path: Path | None, languages: tuple[str, str], input_format: str | None, encoding: str | None
) -> Iterator[Request]:
    """The lines of a command's INPUT. Unless its format is given, it must look like lines."""

    def check_start(start: bytes) -> None:
        kind = type_by_content(start, may_have_zeros=bool(encoding))
        if path and ending_of(path) == ".json" and not _starts_with_request(start, languages):
            kind = kind or "JSON"
        if kind := kind or (type_by_ending(path) if path else None):
            remedy = (
                f"give --input-format {kind.lower()}"
                if kind in ("XLIFF", "PO")
                else "convert it to XLIFF, PO or JSON lines, "
                "or give --input-format text to translate each line as it is"
            )
            raise InputError(f"{name_of(path)}: is {kind}, not lines of text; {remedy}")

    check = None if input_format else check_start
    records = read_records(
        path, languages, input_format, encoding, flag="--input-encoding", check_start=check
    )
    return itertools.starmap(parse_request, records)


def _starts_with_request(start: bytes, languages: tuple[str, str]) -> bool:
    """Whether the first line is a whole JSON object with a sentence, as in JSON lines."""
    line = start.replace(b"\0", b"").strip().partition(b"\n")[0].strip()
    keys = (f'"{key}"'.encode() for key in ("source", languages[0]))
    return line.endswith(b"}") and any(key in line for key in keys)


def request_as_json(request: Request) -> dict[str, Any]:
    terms = [
        {
            "source": term.source,
            "target": term.targets[0] if len(term.targets) == 1 else list(term.targets),
        }
        | ({} if term.inflect else {"inflect": False})
        | ({"preferred": list(term.preferred)} if term.preferred else {})
        for term in request.terms
    ]
    fields = {"source": request.source, "terms": terms, "avoid": list(request.avoid)}
    skipped = [match._asdict() for match in request.skipped]
    return fields | ({"skipped": skipped} if skipped else {})


def json_line(fields: Mapping[str, Any]) -> str:
    """One line of JSON. Non-ASCII text is kept readable, but Unicode line breaks are escaped."""
    text = json.dumps(fields, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)
