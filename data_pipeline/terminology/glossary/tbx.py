"""TBX 2, and TBX 3 in both of its styles."""

from collections.abc import Iterator
from pathlib import Path

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import same_language, standard_tag
from data_pipeline.support.xml_files import Element, name_of, read_xml
from data_pipeline.terminology.glossary.concepts import (
    UNKNOWN_STATUS,
    Concept,
    ranked,
    warn_about,
    wrong_languages,
)
from data_pipeline.terminology.glossary.labels import value_meaning

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_STATUS_KINDS = {"administrativestatus", "normativeauthorization", "usagestatus", "status"}
_SECTIONS, _TERM_GROUPS = ("langSet", "langSec"), ("tig", "ntig", "termSec")

Notes = set[str | None]
"""What a term's notes mean. None is a status that is not known."""
Terms = list[tuple[str, Notes]]


def read_tbx(data: bytes, path: Path, pair: tuple[str, str], encoding: str | None) -> list[Concept]:
    concepts, languages, unknown = [], set[str](), []
    for entry in _entries(data, path, encoding):
        by_language: dict[str, Terms] = {}
        entry_notes = _notes(entry)
        for section in entry.iter(*(f"{{*}}{name}" for name in _SECTIONS)):
            tag = standard_tag(section.get(_LANG) or section.get("lang") or "unnamed")
            by_language.setdefault(tag, []).extend(_terms(section, entry_notes))
        languages |= by_language.keys()
        sources, targets = (
            [
                term
                for tag in sorted(same_language(by_language, wanted))
                for term in by_language[tag]
            ]
            for wanted in pair
        )
        targets.sort(key=lambda term: "preferred" not in term[1])
        all_banned = "forbidden" in entry.get("weblate-flags", "")
        allowed = [text for text, notes in targets if "banned" not in notes and not all_banned]
        avoid = [text for text, notes in targets if "banned" in notes or all_banned]
        inflect = all("fixed" not in notes for _, notes in targets)
        location = f"{path}:{entry.sourceline}"
        if any(None in notes and "banned" not in notes for _, notes in targets):
            unknown.append(location)
        preferred = [text for text, notes in targets if "preferred" in notes and text in allowed]
        preferred = preferred or [
            t for t, notes in targets if "admitted" not in notes and t in allowed
        ]
        concept = Concept([text for text, _ in sources], allowed, avoid, inflect, location)
        concepts += ranked(concept, preferred)
    if not any(concept.is_complete for concept in concepts):
        raise wrong_languages(path, pair, languages)
    warn_about(unknown, UNKNOWN_STATUS)
    return concepts


def _entries(data: bytes, path: Path, encoding: str | None) -> Iterator[Element]:
    data = data.decode(encoding).encode() if encoding else data
    root = read_xml(data, path, encoding=encoding and "utf-8", remove_comments=True)
    if name_of(root) not in ("martif", "tbx"):
        raise InputError(
            f"{path}: is <{name_of(root)}> XML, not TBX; export the termbase as TBX, CSV or XLSX"
        )
    return root.iter("{*}termEntry", "{*}conceptEntry")


def _terms(section: Element, inherited: Notes) -> Terms:
    terms: Terms = []
    inherited = inherited | _notes(section)
    for group in section.iter(*(f"{{*}}{name}" for name in _TERM_GROUPS)):
        text = clean("".join(text for term in group.iter("{*}term") for text in term.itertext()))
        if text:
            terms.append((text, inherited | _notes(group)))
    return terms


def _notes(element: Element) -> Notes:
    """The notes of an entry, a language or a term, without those of the levels below it."""
    notes: Notes = set()
    for note in element.iterchildren("{*}*"):
        if (name := name_of(note)) not in (*_SECTIONS, *_TERM_GROUPS):
            # The DCA style names a note's kind in an attribute, the DCT style in its tag.
            kind, text = (note.get("type") or name).lower(), (note.text or "").strip()
            meaning = value_meaning(text)
            if (text and kind in _STATUS_KINDS) or (meaning == "fixed" and kind != "term"):
                notes.add(meaning)
            notes |= _notes(note)
    return notes
