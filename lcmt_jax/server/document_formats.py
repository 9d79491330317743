"""Translates an uploaded file: a format of `Translator.translate_document`, or plain text."""

import codecs
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from lcmt_jax import Fragment, Glossary, InputError, Request, Translation, Translator
from lcmt_jax.server.engines import Engine

FORMATS = Translator.document_formats() | {".txt": "text"}
"""The format of each ending."""

Translate = Callable[[Iterable[Request]], Iterator[Translation]]
Progress = Callable[[int, int], None]


class Upload(NamedTuple):
    """A document to translate, with the engine and the glossary that were chosen for it."""

    name: str
    content: bytes
    engine: Engine
    glossary: Glossary | None


class Translated(NamedTuple):
    """The parts of a `TranslatedDocument` that a client gets."""

    content: bytes
    problems: list[str]
    counts: dict[str, int]


def ending_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def translate_upload(upload: Upload, translate: Translate, progress: Progress) -> Translated:
    if (file_format := FORMATS[ending_of(upload.name)]) == "text":
        return _translate_text(upload, translate, progress)
    result = upload.engine.translator.translate_document(
        upload.content,
        name=upload.name,
        file_format=file_format,
        progress=progress,
        translate=translate,
        glossary=upload.glossary,
    )
    return Translated(result.content, result.problems, dataclasses.asdict(result.counts))


def _translate_text(upload: Upload, translate: Translate, progress: Progress) -> Translated:
    marks = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16"}
    encoding = next((marks[mark] for mark in marks if upload.content.startswith(mark)), "utf-8")
    try:
        lines = upload.content.decode(encoding).split("\n")
    except UnicodeError:
        raise InputError(f"{upload.name}: is not Unicode text; save it as UTF-8") from None
    results = translate(Request(text) for line in lines for text in Fragment(line).segments)
    written, problems, translated = [], [], 0
    for number, fragment in enumerate(map(Fragment, lines), 1):
        own = [next(results) for _ in fragment.segments]
        written.append(fragment.joined([result.text for result in own])[0])
        translated += not all(result.untranslated for result in own)
        if unmet := [item for result in own for item in result.unmet]:
            problems.append(f"{upload.name}:{number}: unmet: {', '.join(unmet)}")
        progress(number, len(lines))
    counts = {"translated": translated, "reused": 0, "skipped": len(lines) - translated}
    content = "\n".join(written).encode(encoding)
    return Translated(content, problems, counts | {"flagged": len(problems)})
