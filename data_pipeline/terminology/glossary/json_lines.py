"""Reads and writes a glossary as JSON lines, the format that `lcmt terms` writes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines
from data_pipeline.terminology.glossary.concepts import Concept, untranslated
from data_pipeline.terminology.glossary.entries import Entry
from data_pipeline.terminology.glossary.labels import parts_of_speech_in
from data_pipeline.terminology.requests import parse_json_line


def entry_as_json(entry: Entry) -> dict[str, Any]:
    fields: dict[str, Any] = {"source": entry.source, "target": entry.targets, "avoid": entry.avoid}
    fields |= {"preferred": entry.preferred} if entry.preferred else {}
    if given := entry.parts_of_speech:
        fields["part_of_speech"] = {text: list(parts) for text, parts in given.items()}
    if entry.case_sensitive is not None:
        fields["case_sensitive"] = entry.case_sensitive
    return fields if entry.inflect else {**fields, "inflect": False}


def glossary_as_json(entries: Sequence[Entry], bans: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A row for each entry, and then one for each ban that has no source."""
    yield from map(entry_as_json, entries)
    yield from ({"source": "", "target": [], "avoid": [ban]} for ban in bans)


def read_json_lines(path: Path, encodings: Sequence[str]) -> Iterator[Concept]:
    for number, line in enumerate(read_lines(path, encodings, flag="--encoding"), 1):
        if line.strip():
            place = f"{path}:{number}"
            yield from concepts_in_row(parse_json_line(line, place), place)


def concepts_in_row(fields: dict[str, Any], place: str) -> Iterator[Concept]:
    sources, targets, avoid, preferred = (
        _texts(fields.get(key) or [], key, place)
        for key in ("source", "target", "avoid", "preferred")
    )
    inflect, translate, case_sensitive = (
        _flag(fields, key, place) for key in ("inflect", "translate", "case_sensitive")
    )
    concept = Concept(
        sources, targets, avoid, inflect is not False, place, case_sensitive=case_sensitive
    )
    for whole in untranslated(concept) if translate is False else [concept]:
        for part in _with_parts_of_speech(whole, fields.get("part_of_speech")):
            is_preferred = bool(part.targets) and part.targets[0] in preferred
            yield part._replace(is_preferred=is_preferred)


def _flag(fields: dict[str, Any], key: str, place: str) -> bool | None:
    if not isinstance(value := fields.get(key), bool | None):
        raise InputError(f'{place}: "{key}" must be true or false')
    return value


def _with_parts_of_speech(concept: Concept, given: Any) -> list[Concept]:
    """A concept for each target and ban. `given` holds for all, or is an object by target."""

    def parts(text: str) -> tuple[str, ...]:
        value = given.get(text) if isinstance(given, dict) else given
        listed = ",".join(_texts(value or [], "part_of_speech", concept.place))
        if listed and not parts_of_speech_in(listed):
            raise InputError(
                f"{concept.place}: '{listed}' is not a part of speech; "
                "write noun, verb, adjective, adverb or other"
            )
        return parts_of_speech_in(listed)

    if not (concept.sources and concept.is_complete) or set(concept.targets) & set(concept.avoid):
        return [concept]  # Merging reports it.
    return [
        *(
            concept._replace(targets=[t], avoid=[], parts_of_speech=parts(t))
            for t in concept.targets
        ),
        *(concept._replace(targets=[], avoid=[b], parts_of_speech=parts(b)) for b in concept.avoid),
    ]


def _texts(value: Any, key: str, place: str) -> list[str]:
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f'{place}: "{key}" must be text, or a list of texts')
    return list(filter(None, map(clean, texts)))
