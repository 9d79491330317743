"""Opens any file of existing translations as a `Document`, whose `filled_targets` they are.

Each has its place, source, translation and tags, and edits that replace the translation and mark
it for review. A key-value format has no such mark.
"""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from data_pipeline.localisation.file_formats import registry
from data_pipeline.localisation.file_formats.registry import FILE_FORMATS, ExistingOutput
from data_pipeline.localisation.file_formats.units import (
    Document,
    DocumentUnit,
    Edit,
    EmptyTarget,
    FilledTarget,
)
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import ending_of, name_of
from data_pipeline.terminology.requests import json_line, parse_request, read_records

JSON_LINES = "jsonl"


def translated_formats() -> list[str]:
    names = (name for name, kind in FILE_FORMATS.items() if kind.is_bilingual or kind.has_keys)
    return [*names, JSON_LINES]


def translated_format_of(path: Path | None, given: str | None = None) -> str:
    """`given`, or else the format that the file's ending stands for. None is standard input."""
    name = given or (path and registry.format_of(path))
    if not name and (path is None or ending_of(path) in (".jsonl", ".json", ".ndjson")):
        return JSON_LINES
    if name not in translated_formats():
        raise InputError(
            f"{name_of(path)}: is not in a format that holds translations; "
            f"give a file of {', '.join(translated_formats())}, or name its --input-format"
        )
    return str(name)


def needs_source(file_format: str) -> bool:
    return file_format in FILE_FORMATS and FILE_FORMATS[file_format].has_keys


def open_translated(
    path: Path | None,
    pair: tuple[str, str],
    source: Path | None = None,
    file_format: str | None = None,
) -> Document:
    """`source` is the source language's file, for a key-value format."""
    if (name := translated_format_of(path, file_format)) == JSON_LINES:
        return _open_json_lines(path, pair)
    kind, shown = FILE_FORMATS[name], Path(name_of(path))
    if not kind.has_keys:
        return kind.open_translations(registry.read_whole(path), shown, pair)
    if source is None:
        raise InputError(f"{shown}: has only one language; give its source file too")
    if translated_format_of(source, file_format) != name:
        raise InputError(f"{source}: is not in the format of {shown}; give that file's source")
    existing = ExistingOutput(registry.read_whole(path), shown, adds_keys=False)
    return kind.open_document(registry.read_whole(source), source, pair, existing=existing)


def _open_json_lines(path: Path | None, pair: tuple[str, str]) -> Document:
    lines, filled, size = [], [], 0
    for fields, place in read_records(path, pair, JSON_LINES):
        line = ""
        if fields.keys() != {"source"} or str(fields["source"]).strip():
            request, line = parse_request(fields, place), json_line(fields)
            if not isinstance(text := fields.get("translation"), str):
                raise InputError(f'{place}: has no "translation"; give it as text under that key')
            edits = functools.partial(_row_edits, fields, size, size + len(line))
            as_empty = EmptyTarget([request.source], place, edits, unit=DocumentUnit())
            filled.append(FilledTarget(as_empty, [text], request=request))
        lines.append(f"{line}\n")
        if (size := size + len(line) + 1) > registry.MAX_BYTES:
            raise InputError(f"{name_of(path)}: is over {registry.MAX_BYTES >> 20} MB; split it")
    return Document(
        *("".join(lines), "utf-8", [], []),
        source_lang=pair[0],
        filled_targets=filled,
        has_access_keys=False,
    )


def _row_edits(fields: Mapping[str, Any], start: int, end: int, texts: Sequence[str]) -> list[Edit]:
    mark = "" if "needs_review" in fields else ', "needs_review": true'
    line = json_line({**fields, "translation": texts[0]} | ({} if mark else {"needs_review": True}))
    return [Edit(start, end - 1, line[:-1]), Edit(end - 1, end - 1, mark)]
