"""Tidies a glossary's concepts and merges them into one entry for each source term."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import regex

from data_pipeline.localisation.access_keys import take_access_key
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.glossary.concepts import Concept, warn_about
from data_pipeline.terminology.glossary.labels import parts_of_speech_in
from data_pipeline.terminology.terms import MAX_ALTERNATIVES, checked_phrase

LONGEST_ACRONYM = 5
# A note in brackets, or the endings in `nový(-á)(-é)`.
_TRAILING_NOTE = regex.compile(r"( \([^()]*\)| \[[^][]*\]|(?<=\w)(\(-\w+\))+)$")
# A semicolon separates alternatives, except in an entity such as `&lt;` or in `TL;DR`.
_SEMICOLON = regex.compile(r"(?<!&#?\w+)(?!(?<=\p{Lu});\p{Lu}+\b) ?; ?")
_ANY_SEPARATOR = regex.compile(rf"{_SEMICOLON.pattern}| [/|] ")
_WILDCARD = regex.compile(r"\p{L}{3}\*(?!\S)|(?<!\S)\*\p{L}{3}|\p{L}\|\p{L}")


@dataclass
class Entry:
    """All that a glossary says about one source term."""

    source: str
    targets: list[str] = field(default_factory=list)
    avoid: list[str] = field(default_factory=list)
    inflect: bool = True
    preferred: list[str] = field(default_factory=list)
    """The targets that are preferred to the rest. Empty if all are equal."""
    parts_of_speech: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each target or ban, the parts of speech that the glossary gives it."""
    case_sensitive: bool | None = None
    """None if the glossary does not say."""


def merge(concepts: Sequence[Concept]) -> list[Entry]:
    """One entry for each source term. Concepts with the same source become alternatives."""
    entries: dict[str, Entry] = {}
    admitted: dict[str, list[str]] = {}
    for concept in _tidied(concepts):
        try:
            if both := [text for text in concept.targets if text in concept.avoid]:
                raise InputError(f"'{both[0]}' is both required and banned; remove one of them")
            for source in map(checked_phrase, concept.sources):
                entry = entries.setdefault(source, Entry(source))
                entry.targets = _union(entry.targets, concept.targets)
                if concept.avoid:
                    entry.avoid = _union(entry.avoid, concept.avoid)
                if concept.is_preferred:
                    entry.preferred = _union(entry.preferred, concept.targets)
                if concept.is_admitted:
                    admitted[source] = _union(admitted.get(source, []), concept.targets)
                entry.inflect &= concept.inflect
                if concept.case_sensitive is not None:
                    entry.case_sensitive = entry.case_sensitive or concept.case_sensitive
                if concept.parts_of_speech:
                    for text in map(checked_phrase, (*concept.targets, *concept.avoid)):
                        known = entry.parts_of_speech.get(text, ())
                        entry.parts_of_speech[text] = (*sorted({*known, *concept.parts_of_speech}),)
        except InputError as error:
            raise error.at(concept.place) from None
    for entry in entries.values():
        if entry.source in admitted and not entry.preferred:
            entry.preferred = [t for t in entry.targets if t not in admitted[entry.source]]
        if len(entry.preferred) == len(entry.targets):
            entry.preferred = []
    return list(entries.values())


def global_bans(concepts: Sequence[Concept]) -> list[str]:
    """The bans that have no source term."""
    bans = []
    for concept in concepts:
        if concept.avoid and not concept.sources:
            listed = (part for text in concept.avoid for part in _parts(text, _ANY_SEPARATOR))
            try:
                bans += [checked_phrase(_TRAILING_NOTE.sub("", text)) for text in listed]
            except InputError as error:
                raise error.at(concept.place) from None
    return list(dict.fromkeys(bans))


def _tidied(concepts: Sequence[Concept]) -> list[Concept]:
    skipped = [concept for concept in concepts if not concept.is_complete]
    for reason in dict.fromkeys(concept.skip_reason for concept in skipped):
        warn_about([c.place for c in skipped if c.skip_reason == reason], f"skipped, as {reason}")
    complete = [concept for concept in concepts if concept.is_complete and concept.sources]
    if _is_typed_in_capitals(complete):
        warn_about([complete[0].place], "the glossary is all in capitals; it is read in lower case")
        complete = list(map(_lowered, complete))
    complete = [new for c in complete for new in _by_part_of_speech(_with_lists_split(c))]
    tidy = list(map(_without_notes, complete))
    warn_about(
        [new.place for old, new in zip(complete, tidy, strict=True) if new is not old],
        "the note in brackets at the end of a term is ignored",
    )
    warn_about(
        [concept.place for concept in tidy if _may_be_a_list(concept)],
        "a translation with a comma or slash is read as one phrase; "
        "put alternatives in rows of their own",
    )
    warn_about(
        [c.place for c in tidy if any(take_access_key(source)[1] for source in c.sources)],
        "will not match a label in XLIFF or PO, which is read without its access key; "
        "leave out the &, ~ or _",
    )
    warn_about(
        [c.place for c in tidy if _WILDCARD.search(" ".join((*c.sources, *c.targets, *c.avoid)))],
        "a * or | is read as part of the term; write the whole word, which matches in any form",
    )
    return tidy


def synonyms_in(target: str, source: str) -> list[str]:
    """Splits `soukromý, privátní` if the source is one word, but not `ten, kdo platí`."""
    parts = target.split(", ")
    is_list = (
        len(parts) > 1
        and source.isalpha()
        and all(part.replace(" ", "").isalpha() for part in parts)
        and all(part.count(" ") <= min(1, parts[0].count(" ")) for part in parts)
        and source not in parts[0]
    )
    return parts if is_list else [target]


def _may_be_a_list(concept: Concept) -> bool:
    sources = "".join(concept.sources)
    targets = "".join(
        target for target in concept.targets if synonyms_in(target, sources) == [target]
    )
    return (", " in targets and "," not in sources) or ("/" in targets and "/" not in sources)


def _is_typed_in_capitals(concepts: Sequence[Concept]) -> bool:
    """Whether the whole glossary was typed in capitals, as opposed to listing acronyms.

    It was if every term is upper-case, and some source is too long for an acronym and differs from
    its translation.
    """
    has_words = (
        len(text) > LONGEST_ACRONYM and text not in c.targets
        for c in concepts
        for text in c.sources
    )
    in_capitals = (text == text.upper() for c in concepts for text in (*c.sources, *c.targets))
    return len(concepts) > 1 and all(in_capitals) and any(has_words)


def _lowered(concept: Concept) -> Concept:
    if concept.case_sensitive or (concept.sources == concept.targets and not concept.inflect):
        return concept
    sources, targets, avoid = ([text.lower() for text in texts] for texts in concept[:3])
    return concept._replace(sources=sources, targets=targets, avoid=avoid)


def _with_lists_split(concept: Concept) -> Concept:
    """Splits `požadavek / úkol` into alternatives, unless the source is like `input / output`."""

    def split(texts: Sequence[str], separator: regex.Pattern[str]) -> list[str]:
        return [part for text in texts for part in _parts(text, separator)]

    if not _ANY_SEPARATOR.search("".join((*concept.sources, *concept.targets))):
        return concept
    sources = split(concept.sources, _SEMICOLON)
    is_phrase = any(map(_ANY_SEPARATOR.search, sources))
    return concept._replace(
        sources=sources,
        targets=concept.targets if is_phrase else split(concept.targets, _ANY_SEPARATOR),
    )


def _parts(text: str, separator: regex.Pattern[str]) -> list[str]:
    """Splits the text at the separator. A trailing note stays whole, with the last part."""
    listed = _TRAILING_NOTE.sub("", text)
    *others, last = [part for part in separator.split(listed) if part] or [listed]
    return [*others, last + text[len(listed) :]]


def _by_part_of_speech(concept: Concept) -> list[Concept]:
    """Splits a concept whose terms end in notes such as `(verb)`, and reads those notes."""

    def read(text: str) -> tuple[str, tuple[str, ...]]:
        note = _TRAILING_NOTE.search(text)
        noted = parts_of_speech_in(note[1]) if note else ()
        return (_TRAILING_NOTE.sub("", text) if noted else text), noted

    if not any(text[-1] in ")]" and read(text)[1] for text in (*concept.sources, *concept.targets)):
        return [concept]
    return [
        concept._replace(
            sources=[source],
            targets=[target] if target else [],
            parts_of_speech=of_source or of_target or concept.parts_of_speech,
        )
        for source, of_source in map(read, concept.sources)
        for target, of_target in map(read, concept.targets or [""])
    ]


def _without_notes(concept: Concept) -> Concept:
    texts = (*concept.sources, *concept.targets, *concept.avoid)
    if not any(map(_TRAILING_NOTE.search, texts)):
        return concept
    sources, targets, avoid = (
        [_TRAILING_NOTE.sub("", text) for text in texts] for texts in concept[:3]
    )
    return concept._replace(sources=sources, targets=targets, avoid=avoid)


def _union(known: list[str], more: Iterable[str]) -> list[str]:
    union = list(dict.fromkeys([*known, *map(checked_phrase, more)]))
    if len(union) > MAX_ALTERNATIVES:
        raise InputError(
            f"its source term has over {MAX_ALTERNATIVES} translations; keep the useful ones"
        )
    return union
