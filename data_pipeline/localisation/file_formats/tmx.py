"""Reads translation memories in TMX 1.1 to 1.4."""

import codecs
import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from data_pipeline.localisation.file_formats.inline_elements import InlineElements
from data_pipeline.localisation.file_formats.units import (
    NOTE_AUTHOR,
    OTHER_LANGUAGES,
    UNTRANSLATED,
    Document,
    DocumentUnit,
    Edit,
    EmptyTarget,
    FilledTarget,
    Unit,
)
from data_pipeline.localisation.file_formats.xml_spans import XmlText, name_like
from data_pipeline.localisation.file_formats.xml_text import LANG, parse_xml, plain_text
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import same_language, standard_tag
from data_pipeline.support.xml_files import Element

REVIEW = f"x-{NOTE_AUTHOR}-state"
"""TMX has no states, so a changed translation gets a `prop` of this type."""
_CONTROL = re.compile(r"&#(x0*([0-8BCEF]|1[0-9A-F])|0*([0-8]|1[124-9]|2\d|3[01]));", re.IGNORECASE)
_WORD_CHARACTERS = {0x0B: " ", 0x0C: " ", 0x1E: "-"}
"""Word's line break, page break and non-breaking hyphen."""


def _segments(unit: Element, pair: tuple[str, str], seen: set[str]) -> list[list[Element | None]]:
    """The unit's `seg` elements in each of the two languages. Adds its languages to `seen`."""
    found: dict[str, list[Element | None]] = {}
    for variant in unit.iterfind("{*}tuv"):
        tag = standard_tag(variant.get(LANG) or variant.get("lang") or "unnamed")
        found.setdefault(tag, []).append(variant.find("{*}seg"))
    seen.update(found)
    return [[s for tag in sorted(same_language(found, code)) for s in found[tag]] for code in pair]


def read_tmx(data: bytes, path: Path, pair: tuple[str, str], seen: set[str]) -> Iterator[Unit]:
    """Yields a unit for each translation in the file. Adds the file's languages to `seen`."""
    for unit in parse_xml(_without_illegal_references(data), path, "tmx").iter("{*}tu"):
        sources, targets = _segments(unit, pair, languages := set[str]())
        seen.update(languages)
        if sources and targets:
            yield from (Unit(plain_text(sources[0]), plain_text(target)) for target in targets)
        else:
            yield Unit("", "", UNTRANSLATED if sources and len(languages) == 1 else OTHER_LANGUAGES)


def open_tmx(data: bytes, path: Path, pair: tuple[str, str]) -> Document:
    """The file's translations, with their inline codes, as filled targets."""
    file = XmlText.of(data, parse_xml(_without_illegal_references(data), path, "tmx"), path)
    filled, seen = [], set[str]()
    for unit in file.root.iter("{*}tu"):
        sources, targets = (
            [seg for seg in side if seg is not None and plain_text(seg).strip()]
            for side in _segments(unit, pair, seen)
        )
        for target in targets if sources else ():
            inline = InlineElements(file, unit)
            as_empty = EmptyTarget(
                [inline.source_text(sources[0])],
                f"{path}:{target.sourceline}",
                functools.partial(_edits, file, target, inline),
                inline.originals,
                DocumentUnit(unit.get("tuid")),
            )
            filled.append(
                FilledTarget(as_empty, [inline.target_text(target)], not _needs_review(target))
            )
    if seen and not all(same_language(seen, code) for code in pair):
        raise InputError(
            f"{path}: has {', '.join(sorted(seen))}, not both {' and '.join(pair)}; "
            "give a file in these languages"
        )
    return Document(file.text, file.encoding, [], [], True, filled_targets=filled)


def _needs_review(segment: Element) -> bool:
    return any(other.get("type") == REVIEW for other in segment.itersiblings(preceding=True))


def _edits(
    file: XmlText, segment: Element, inline: InlineElements, texts: Sequence[str]
) -> list[Edit]:
    span, name = file.spans[segment], name_like(segment, "prop")
    mark = f'<{name} type="{REVIEW}">needs-review</{name}>{file.indent(segment)}'
    return [
        Edit(span.start, span.start, mark * (not _needs_review(segment))),
        Edit(span.inner, span.closing, inline.as_xml(texts[0])),
    ]


def _without_illegal_references(data: bytes) -> bytes:
    """Replaces references that XML forbids but tools export: control characters and `&nbsp;`."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if is_utf16 else "latin-1"
    text = data.decode(encoding, "replace").replace("&nbsp;", " ")

    def replacement(reference: re.Match[str]) -> str:
        code = int(reference[2], 16) if reference[2] else int(reference[3])
        return _WORD_CHARACTERS.get(code, "")

    return _CONTROL.sub(replacement, text).encode(encoding)
