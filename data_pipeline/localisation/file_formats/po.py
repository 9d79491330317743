"""Reads gettext PO files, and finds the translations to fill."""

import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import regex
from translate.storage import pypo

from data_pipeline.localisation.file_formats import units
from data_pipeline.localisation.file_formats.format_strings import with_literal_percents
from data_pipeline.localisation.file_formats.po_plurals import (
    TEMPLATE_RULE,
    PluralForms,
    usual_rule,
)
from data_pipeline.localisation.file_formats.po_text import PoText
from data_pipeline.localisation.file_formats.size_limits import limits_in_flags, split_flags
from data_pipeline.localisation.file_formats.units import (
    Document,
    DocumentUnit,
    Edit,
    EmptyTarget,
    FilledTarget,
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


def _parse(data: bytes, path: Path, pair: tuple[str, str]) -> tuple[Any, str, str]:
    """The parsed catalogue, the file's text and its encoding.

    A template (.pot) declares no encoding, so its encoding is detected.
    """
    named = _CHARSET.findall(data.decode("latin-1"))[:1]
    declared = [name for name in named if name.upper() not in _NO_CHARSET]
    try:
        text, encoding = decode(data, declared or likely_encodings(pair), path)
        in_utf8 = _CHARSET.sub("UTF-8", text.removeprefix("\ufeff"), count=1).encode()
        # The library takes the first line's ending for that of all lines.
        return pypo.pofile.parsestring(re.sub(rb"\r\n?", b"\n", in_utf8)), text, encoding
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
    data: bytes,
    path: Path,
    pair: tuple[str, str],
    *,
    replace_copies: bool = False,
    update: bool = False,
) -> Document:
    """Finds the empty translations of a PO file.

    `replace_copies` is ignored: in PO, a copy of the source is a finished translation.

    With `update`, a fuzzy translation counts as empty. As ours are fuzzy too, each that is written
    then gets a checksum of its source, and is kept for as long as that matches.
    """
    catalog, text, encoding = _parse(data, path, pair)
    if not fits([language := _language(catalog, pair)], pair[1:]):
        raise InputError(
            f"{path}: is for {language}, and the target language is {pair[1]}; "
            "choose this file's language with --target-lang or --model"
        )
    file = PoText(text)
    entries = [entry for entry in catalog.units if entry.msgid and not entry.isobsolete()]
    if len(entries) != len(file.msgids):
        raise InputError(f"{path}: has a msgid that does not start a line; tidy it with msgcat")
    if broken := [msgid for msgid in file.msgids if not file.forms(msgid)]:
        raise InputError(f"{path}:{broken[0] + 1}: has a msgid without a msgstr; add an empty one")
    plurals = PluralForms(catalog.parseheader().get("Plural-Forms", ""), pair[1])
    header = []  # What a template leaves open.
    if (charset := _CHARSET.search(text)) and charset[0].upper() in _NO_CHARSET:
        header.append(Edit(charset.start(), charset.end(), encoding.upper().replace("_", "-")))
    if rule := TEMPLATE_RULE.search(text):
        header.append(Edit(rule.start(), rule.end(), usual_rule(pair[1])))

    def empty_target(entry: Any, msgid: int) -> EmptyTarget:
        given, counts = _strings(entry.source), ()
        sources: Sequence[str] = given
        if entry.hasplural() and len(given) > 1:
            forms = plurals.sources(given[0], given[1], plurals.count or file.forms(msgid))
            sources, counts = zip(*forms, strict=True)
        flags = tuple(flag for flag in split_flags(entry.typecomments) if flag != "fuzzy")

        def edits(translations: Sequence[str]) -> list[Edit]:
            texts = [with_literal_percents(t, " ".join(given), flags) for t in translations]
            checksum = _checksum(entry) if update else ""
            return [*header, *file.filled(msgid, texts, checksum, is_plural=len(given) > 1)]

        def note_edits(notes: Sequence[str]) -> list[Edit]:
            changes = file.noted(msgid, notes[0])
            return [*header, *changes] if changes else []

        unit = DocumentUnit(
            _id(entry),
            flags,
            limits_in_flags(flags),
            is_plural=len(sources) > 1,
            note_edits=note_edits,
        )
        return EmptyTarget(sources, f"{path}:{msgid + 1}", edits, unit=unit, counts=counts)

    empty, filled, skipped, skipped_units, others = [], [], [], [], 0
    for entry, msgid in zip(entries, file.msgids, strict=True):
        if not entry.source.strip():
            continue
        target, texts = empty_target(entry, msgid), _targets(entry)
        is_stale = update and entry.isfuzzy() and file.checksum(msgid) != _checksum(entry)
        if _is_text(entry) and (is_stale or not any(texts)):
            empty.append(target)
        elif not all(texts):
            skipped.append(target.place)
            skipped_units.append((_id(entry), Unit(str(entry.source), texts[0])))
        elif _is_text(entry) and len(texts) == len(target.sources):
            filled.append(FilledTarget(target, texts, is_approved=not entry.isfuzzy()))
        else:
            others += 1
    return Document(
        text,
        encoding,
        empty,
        skipped,
        skipped_units=skipped_units,
        filled_targets=filled,
        untranslatable=others,
    )


def _checksum(entry: Any) -> str:
    """It must depend on the source, because msgmerge copies comments to a changed entry."""
    source = "\0".join([entry.getcontext(), *_strings(entry.source)])
    return f"{zlib.crc32(source.encode()):08x}"
