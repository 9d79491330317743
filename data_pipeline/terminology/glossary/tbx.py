"""TBX 2, and TBX 3 in both of its styles."""

from collections.abc import Iterator
from pathlib import Path

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import base_language, same_language, standard_tag
from data_pipeline.support.xml_files import Element, name_of, read_xml
from data_pipeline.terminology.glossary.concepts import (
    UNKNOWN_PART_OF_SPEECH,
    UNKNOWN_STATUS,
    Concept,
    ranked,
    untranslated,
    warn_about,
    without_global_bans,
    wrong_languages,
)
from data_pipeline.terminology.glossary.labels import (
    case_sensitivity,
    column_role,
    flag_meaning,
    parts_of_speech_in,
    value_meaning,
)

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_STATUS_KINDS = {"administrativestatus", "normativeauthorization", "usagestatus", "status"}
_PARTS_OF_SPEECH = ("noun", "verb", "adjective", "adverb", "other")
_UNKNOWN_PART = "unknown part of speech"
_SECTIONS, _TERM_GROUPS = ("langSet", "langSec"), ("tig", "ntig", "termSec")

Notes = set[str | None]
"""What a term's notes mean: statuses and parts of speech. None is a status that is not known."""
Terms = list[tuple[str, Notes]]


def read_tbx(data: bytes, path: Path, pair: tuple[str, str], encoding: str | None) -> list[Concept]:
    concepts, languages, unknown, unknown_parts = list[Concept](), set[str](), [], []
    for entry in _entries(data, path, encoding):
        by_language: dict[str, Terms] = {}
        flags = entry.get("weblate-flags", "").split(",")
        entry_notes = _notes(entry) | set(filter(None, map(value_meaning, flags)))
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
        location = f"{path}:{entry.sourceline}"
        if any(None in notes and "banned" not in notes for _, notes in targets):
            unknown.append(location)
        if any(_UNKNOWN_PART in notes for _, notes in (*sources, *targets)):
            unknown_parts.append(location)
        found = _concepts(sources, targets, location)
        others = {base_language(tag) for tag, terms in by_language.items() if terms}
        concepts += map(without_global_bans, found) if others - {base_language(pair[1])} else found
    # A file in other languages may well have a few do-not-translate entries and bans.
    has_pair = all(same_language(languages, wanted) for wanted in pair)
    if not any(c.is_complete for c in concepts) or (len(languages) > 1 and not has_pair):
        raise wrong_languages(path, pair, languages)
    warn_about(unknown, UNKNOWN_STATUS)
    warn_about(unknown_parts, UNKNOWN_PART_OF_SPEECH)
    return concepts


def _concepts(sources: Terms, targets: Terms, place: str) -> list[Concept]:
    """The concepts of one entry. Each source term has its own part of speech and letter case."""
    targets = sorted(targets, key=lambda term: "preferred" not in term[1])
    allowed = [text for text, notes in targets if "banned" not in notes]
    avoid = [text for text, notes in targets if "banned" in notes]
    preferred = [text for text, notes in targets if "preferred" in notes and text in allowed]
    preferred = preferred or [t for t, notes in targets if "admitted" not in notes and t in allowed]
    of_targets = {note for _, notes in targets for note in notes}
    whole = Concept([], allowed, avoid, "fixed" not in of_targets, place)
    if not sources or not (targets or any("untranslatable" in notes for _, notes in sources)):
        return [whole]
    concepts = []
    for text, notes in sources:
        own, theirs = ([p for p in _PARTS_OF_SPEECH if p in of] for of in (notes, of_targets))
        concept = whole._replace(
            sources=[text],
            parts_of_speech=tuple(own or theirs),
            case_sensitive=case_sensitivity(notes),
        )
        for kept in untranslated(concept) if "untranslatable" in notes | of_targets else [concept]:
            concepts += ranked(kept, preferred)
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
        texts = (clean("".join(term.itertext())) for term in group.iter("{*}term"))
        terms += [(text, inherited | _notes(group)) for text in texts if text]
    return terms


def _notes(element: Element) -> Notes:
    """The notes of an entry, a language or a term, without those of the levels below it."""
    notes: Notes = set()
    for note in element.iterchildren("{*}*"):
        if (name := name_of(note)) not in (*_SECTIONS, *_TERM_GROUPS):
            # The DCA style names a note's kind in an attribute, the DCT style in its tag.
            kind, text = (note.get("type") or name).lower(), (note.text or "").strip()
            if text and kind != "term":
                notes |= _meanings(kind, text)
            notes |= _notes(note)
    return notes


def _meanings(kind: str, text: str) -> Notes:
    role, meaning = column_role(kind.removeprefix("x-")), value_meaning(text)
    if role == "part_of_speech":
        return {*(parts_of_speech_in(text) or [_UNKNOWN_PART])}
    # Weblate marks an untranslatable term with the translation note `no`.
    if flagged := flag_meaning("translatable" if kind == "translationnote" else role, text):
        return {flagged}
    is_plain = meaning in ("fixed", "untranslatable", "case_sensitive")
    return {meaning} if is_plain or kind in _STATUS_KINDS else set()
