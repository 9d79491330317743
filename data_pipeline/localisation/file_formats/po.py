"""Reads gettext PO files, and makes the edits that fill their empty translations."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import regex
from translate.storage import pypo

from data_pipeline.localisation.file_formats import units
from data_pipeline.localisation.file_formats.size_limits import limits_in_flags, split_flags
from data_pipeline.localisation.file_formats.units import (
    Document,
    DocumentUnit,
    Edit,
    EmptyTarget,
    Unit,
    fits,
)
from data_pipeline.support.charsets import decode, likely_encodings
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.glossary.labels import read_heading

_CHARSET = regex.compile(r"(?i)(?<=text/plain; *charset=)[\w-]+")
_NO_CHARSET = ("CHARSET", "ASCII", "US-ASCII")
_RARE_ESCAPE = re.compile(r'(?<!\\)(\\\\)*\\[^ntr"\\]')
"""Escape sequences that translate-toolkit does not decode. Entries that have one are skipped."""
_CREDITS = ("translator-credits", "translator_credits", "Your names", "Your emails")
_MSGID = re.compile(r'[ \t\ufeff]*msgid[\s"]')
_MSGSTR = re.compile(r"[ \t]*msgstr")
_BEFORE_MSGID = re.compile(r'[ \t\ufeff]*(msgctxt|"|#\|)')
_COMMENT = re.compile(r"\ufeff?#(?!~)")
_NOTE = f"# {units.NOTE_AUTHOR}: "
"""A translator's comment, because msgmerge keeps those and drops the extracted ones (`#.`)."""
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def _parse(data: bytes, path: Path, pair: tuple[str, str]) -> tuple[Any, str, str]:
    """The parsed catalogue, the file's text and its encoding.

    A template (.pot) declares no encoding, so its encoding is detected.
    """
    named = _CHARSET.findall(data.decode("latin-1"))[:1]
    declared = [name for name in named if name.upper() not in _NO_CHARSET]
    try:
        text, encoding = decode(data, declared or likely_encodings(pair), path)
        in_utf8 = _CHARSET.sub("UTF-8", text.removeprefix("\ufeff"), count=1).encode()
        return pypo.pofile.parsestring(in_utf8), text, encoding
    except InputError:
        raise
    except (ValueError, LookupError) as error:
        raise InputError(
            f"{path}: is not a readable PO file ({error!s:.120}); fix its syntax or charset"
        ) from None


def _language(catalog: Any, pair: tuple[str, str]) -> str:
    """The file's target language. Some headers give a name, such as `Czech`, and not a code."""
    given = catalog.parseheader().get("Language", "")
    return given if fits([given], pair[1:]) else read_heading(given, pair).language or given


def _strings(text: Any) -> list[str]:
    return list(map(str, getattr(text, "strings", [text])))


def _targets(entry: Any) -> list[str]:
    """The entry's translations, with a stub as an empty one."""
    sources = _strings(entry.source)
    return [
        "" if any(units.is_stub(source, target) for source in sources) else target
        for target in _strings(entry.target)
    ]


def _id(entry: Any) -> str:
    """The msgid, after the msgctxt if there is one: `menu|Open`."""
    return "|".join(filter(None, (entry.getcontext(), str(entry.source))))


def _is_text(entry: Any) -> bool:
    lines = (*entry.msgid, *entry.msgid_plural)
    return entry.source not in _CREDITS and not any(map(_RARE_ESCAPE.search, lines))


def read_po(data: bytes, path: Path, pair: tuple[str, str], seen: set[str]) -> Iterator[Unit]:
    """Yields a unit for each entry. Adds the file's language to `seen`.

    A plural entry gives two: `msgid` with `msgstr[0]`, and `msgid_plural` with `msgstr[1]`.
    """
    catalog, _, _ = _parse(data, path, pair)
    language = _language(catalog, pair)
    seen.update([language] if language else [])
    for entry in catalog.units:
        if entry.source:
            skip_reasons = {
                units.OTHER_LANGUAGES: not fits([language], pair[1:]),
                units.NOT_FOR_USE: entry.isobsolete() or not _is_text(entry),
                units.FUZZY: entry.isfuzzy(),
            }
            skip_reason = next(filter(skip_reasons.__getitem__, skip_reasons), "")
            texts = zip(_strings(entry.source), _targets(entry), strict=False)
            yield from (Unit(source, target, skip_reason) for source, target in texts)


def open_po(
    data: bytes, path: Path, pair: tuple[str, str], *, replace_copies: bool = False
) -> Document:
    """Finds the empty translations of a PO file.

    `replace_copies` is ignored: in PO, a copy of the source is a finished translation.
    """
    catalog, text, encoding = _parse(data, path, pair)
    if not fits([language := _language(catalog, pair)], pair[1:]):
        raise InputError(
            f"{path}: is for {language}, and the model translates into {pair[1]}; "
            "use a model for this file's language"
        )
    lines = _LINE.findall(text)
    offsets = list(itertools.accumulate(map(len, lines), initial=0))
    numbers = [number for number, line in enumerate(lines) if _MSGID.match(line)]
    entries = [entry for entry in catalog.units if entry.msgid and not entry.isobsolete()]
    if len(entries) != len(numbers):
        raise InputError(f"{path}: has a msgid that does not start a line; tidy it with msgcat")
    plurals = re.search(r"nplurals=\s*(\d)", catalog.parseheader().get("Plural-Forms", ""))
    header = []
    if (charset := _CHARSET.search(text)) and charset[0].upper() in _NO_CHARSET:  # A template.
        header.append(Edit(charset.start(), charset.end(), encoding.upper().replace("_", "-")))

    def edits(msgid: int, translations: Sequence[str]) -> list[Edit]:
        forms = int(plurals[1]) if plurals else None
        return [*header, *_edits(lines, offsets, msgid, forms, translations)]

    def note_edits(msgid: int, notes: Sequence[str]) -> list[Edit]:
        changes = _note_edits(lines, offsets, msgid, notes[0])
        return [*header, *changes] if changes else []

    empty_targets, skipped, skipped_units = [], [], []
    for entry, number in zip(entries, numbers, strict=True):
        place, sources, targets = f"{path}:{number + 1}", _strings(entry.source), _targets(entry)
        if not entry.source.strip() or all(targets):
            continue
        if any(targets) or not _is_text(entry):
            skipped.append(place)
            skipped_units.append((_id(entry), Unit(sources[0], targets[0])))
            continue
        flags = tuple(flag for flag in split_flags(entry.typecomments) if flag != "fuzzy")
        unit = DocumentUnit(
            _id(entry),
            flags,
            limits_in_flags(flags),
            is_plural=len(sources) > 1,
            note_edits=functools.partial(note_edits, number),
        )
        fill = functools.partial(edits, number)
        empty_targets.append(EmptyTarget(sources, place, fill, unit=unit))
    return Document(text, encoding, empty_targets, skipped, skipped_units=skipped_units)


def _edits(
    lines: list[str], offsets: list[int], msgid: int, forms: int | None, translations: Sequence[str]
) -> list[Edit]:
    """The edits that fill the entry at line `msgid` and mark it fuzzy.

    In a plural entry, the first form gets the singular's translation and the other forms get the
    plural's. A language with only one form gets the plural's.
    """
    newline = _newline(lines[msgid])
    first = end = next(n for n in range(msgid, len(lines)) if _MSGSTR.match(lines[n]))
    while end < len(lines) and (_MSGSTR.match(lines[end]) or lines[end].lstrip()[:1] == '"'):
        end += 1
    singular, *plural = map(pypo.escapeforpo, translations)
    forms = forms or sum(map(bool, map(_MSGSTR.match, lines[first:end])))
    if plural:
        texts = [singular, *plural * (forms - 1)] if forms > 1 else plural
        filled = newline.join(f'msgstr[{n}] "{text}"' for n, text in enumerate(texts))
    else:
        filled = f'msgstr "{singular}"'
    stop = offsets[end - 1] + len(lines[end - 1].rstrip("\r\n"))
    return [_marked_fuzzy(lines, offsets, msgid, newline), Edit(offsets[first], stop, filled)]


def _newline(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :] or "\n"


def _comments(lines: list[str], msgid: int) -> range:
    """The line numbers of the comments of the entry at line `msgid`, up to `#|` or `msgctxt`."""
    stop = msgid
    for number in range(msgid - 1, -1, -1):
        if not _BEFORE_MSGID.match(lines[number]):
            break
        if lines[number].lstrip()[:1] != '"':  # A bare string may belong to the entry above.
            stop = number
    start = stop
    while start and _COMMENT.match(lines[start - 1]):
        start -= 1
    return range(start, stop)


def _line_start(lines: list[str], offsets: list[int], number: int) -> int:
    return offsets[number] + lines[number].startswith("\ufeff")


def _marked_fuzzy(lines: list[str], offsets: list[int], msgid: int, newline: str) -> Edit:
    """The edit that adds the fuzzy flag to the entry at line `msgid`, after its other comments."""
    comments = _comments(lines, msgid)
    for number in reversed(comments):
        if lines[number].lstrip("\ufeff").startswith("#,"):
            at = offsets[number] + lines[number].index(",") + 1
            return Edit(at, at, " fuzzy," * ("fuzzy" not in lines[number]))
    at = _line_start(lines, offsets, comments.stop)
    return Edit(at, at, f"#, fuzzy{newline}")


def _note_edits(lines: list[str], offsets: list[int], msgid: int, note: str) -> list[Edit]:
    """The edits that put the note first in the entry at line `msgid`, and remove an earlier one."""
    comments = _comments(lines, msgid)
    edits = [
        Edit(_line_start(lines, offsets, number), offsets[number + 1], "")
        for number in comments
        if lines[number].lstrip("\ufeff").startswith(_NOTE)
    ]
    if note := units.as_one_line(note):
        note += "." * note.endswith("\\")  # gettext would join the next line to the comment.
        at = _line_start(lines, offsets, comments.start)
        edits.append(Edit(at, at, f"{_NOTE}{note}{_newline(lines[msgid])}"))
    return edits
