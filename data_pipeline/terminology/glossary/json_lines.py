"""Reads and writes a glossary as JSON lines, the format that `lcmt terms` writes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import read_lines
from data_pipeline.terminology.glossary.concepts import Concept, ranked
from data_pipeline.terminology.glossary.entries import Entry
from data_pipeline.terminology.requests import parse_json_line


def entry_as_json(entry: Entry) -> dict[str, Any]:
    fields: dict[str, Any] = {"source": entry.source, "target": entry.targets, "avoid": entry.avoid}
    fields |= {"preferred": entry.preferred} if entry.preferred else {}
    return fields if entry.inflect else {**fields, "inflect": False}


def read_json_lines(path: Path, encodings: Sequence[str]) -> Iterator[Concept]:
    for number, line in enumerate(read_lines(path, encodings), 1):
        if line.strip():
            fields = parse_json_line(line, place := f"{path}:{number}")
            sources, targets, avoid, preferred = (
                _texts(fields.get(key) or [], key, place)
                for key in ("source", "target", "avoid", "preferred")
            )
            if not isinstance(inflect := fields.get("inflect", True), bool):
                raise InputError(f'{place}: "inflect" must be true or false')
            concept = Concept(sources, targets, avoid, inflect, place)
            yield from ranked(concept, preferred) if preferred else [concept]


def _texts(value: Any, key: str, place: str) -> list[str]:
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f'{place}: "{key}" must be text, or a list of texts')
    return list(filter(None, map(clean, texts)))
