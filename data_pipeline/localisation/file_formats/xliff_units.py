"""What belongs to a whole XLIFF unit: its id, its size limits, and our notes for the reviewer."""

import functools
import re
from collections.abc import Sequence
from xml.sax.saxutils import escape

from data_pipeline.localisation.file_formats.size_limits import (
    SizeLimit,
    limit_of,
    limits_in_flags,
    split_flags,
)
from data_pipeline.localisation.file_formats.units import (
    NOTE_AUTHOR,
    DocumentUnit,
    Edit,
    as_one_line,
)
from data_pipeline.localisation.file_formats.xliff import Segment, sentence_marks
from data_pipeline.localisation.file_formats.xml_spans import XmlText, name_like
from data_pipeline.localisation.file_formats.xml_text import plain_text
from data_pipeline.localisation.markup import GAP
from data_pipeline.support.xml_files import Element, name_of

_SLR = "{urn:oasis:names:tc:xliff:sizerestriction:2.0}"
_MEASURES = {
    **{"char": "characters", "col": "characters", "glyph": "glyphs", "byte": "bytes"},
    **{"xliff:codepoints": "characters", "xliff:utf8": "bytes"},
    **{"xliff:utf16": "bytes of UTF-16", "xliff:utf32": "bytes of UTF-32"},
}
"""By XLIFF 1.2's `size-unit` and XLIFF 2's profiles."""
_LABEL = re.compile(r"segment \d+: ")


def document_unit(file: XmlText, empty: Sequence[Segment]) -> DocumentUnit:
    """The unit that these segments with empty targets belong to."""
    unit = empty[0].unit
    flags = split_flags([unit.get("weblate-flags", "")])
    limits = _limits_2(unit) if empty[0].is_version_2 else _limits_1(unit)
    return DocumentUnit(
        unit.get("id"),
        flags,
        [*limits, *limits_in_flags(flags)],
        _kept_text(empty).replace(GAP, ""),
        note_edits=functools.partial(_note_edits, file, empty),
    )


def _limits_1(unit: Element) -> list[SizeLimit]:
    def inherited(name: str) -> str | None:
        return next(filter(None, (node.get(name) for node in (unit, *unit.iterancestors()))), None)

    # The standard's default is pixels, but no text has fewer pixels than characters, and a file
    # that names no unit usually means characters.
    size_unit = inherited("size-unit") or "char"
    return [
        *limit_of("maxwidth", inherited("maxwidth"), _MEASURES.get(size_unit, size_unit)),
        *limit_of("maxbytes", inherited("maxbytes"), "bytes"),
    ]


def _limits_2(unit: Element) -> list[SizeLimit]:
    """A group's limit is on the sum of its units, so no single unit may exceed it either."""
    limits, owners = [], (unit, *unit.iterancestors())
    for name, kind, default in (
        ("sizeRestriction", "generalProfile", "xliff:codepoints"),
        ("storageRestriction", "storageProfile", "xliff:utf8"),
    ):
        if values := [value for node in owners if (value := node.get(_SLR + name))]:
            profiles = owners[-2].iterchildren(f"{_SLR}profiles")  # Those of the file.
            profile = next((node.get(kind) for node in profiles), None) or default
            for value in values:
                limits += limit_of(name, value, _MEASURES.get(profile, profile))
    return limits


def _kept_text(empty: Sequence[Segment]) -> str:
    """The text that the unit's target will have besides the translations of `empty`."""
    unit = empty[0].unit
    if empty[0].is_version_2:
        filled = [segment.element for segment in empty]
        others = [p for p in unit.iterchildren("{*}segment", "{*}ignorable") if p not in filled]
        # An ignorable needs no target, and then keeps its source.
        return "".join(
            plain_text(part.find("{*}target")) or plain_text(part.find("{*}source"))
            for part in others
        )
    if name_of(empty[0].source) == "mrk":
        whole, replaced = unit.find("{*}target"), [segment.target for segment in empty]
    elif marks := sentence_marks(whole := unit.find("{*}seg-source")):
        replaced = list(marks)
    else:
        return ""
    return functools.reduce(
        lambda text, part: text.replace(plain_text(part), "", 1), replaced, plain_text(whole)
    )


def _label(segment: Segment) -> str:
    """Opens a note about one of a unit's several segments."""
    if segment.is_version_2:
        own, parts = segment.element, segment.unit.findall("{*}segment")
    else:
        own, parts = segment.source, sentence_marks(segment.unit.find("{*}seg-source"))
    return f"segment {parts.index(own) + 1}: " if own in parts and len(parts) > 1 else ""


def _note_edits(file: XmlText, empty: Sequence[Segment], notes: Sequence[str]) -> list[Edit]:
    """Replaces our notes on these segments. Those on segments that were filled earlier stay."""
    unit, is_version_2 = empty[0].unit, empty[0].is_version_2
    labels, attribute = list(map(_label, empty)), "category" if is_version_2 else "from"
    name = name_like(unit, "note")
    new = [
        f'<{name} {attribute}="{NOTE_AUTHOR}">{label}{escape(as_one_line(note))}</{name}>'
        for label, note in zip(labels, notes, strict=True)
        if note
    ]

    def is_outdated(element: Element) -> bool:
        label = _LABEL.match(element.text or "")
        is_ours = name_of(element) == "note" and element.get(attribute) == NOTE_AUTHOR
        return is_ours and (not label or label[0] in labels or labels == [""])

    # Both schemas keep XLIFF's own children apart from those of other namespaces.
    own_names = unit.tag.removesuffix(name_of(unit)) + "*" if "}" in unit.tag else "{}*"
    holder = unit.find(own_names.replace("*", "notes")) if is_version_2 else unit
    children = [] if holder is None else list(holder.iterchildren(own_names))
    outdated = list(filter(is_outdated, children))
    if not (new or outdated):
        return []
    if kept := [child for child in children if child not in outdated]:
        end, indent = file.spans[kept[-1]].end, file.indent(kept[-1])
        return [*map(file.removed, outdated), Edit(end, end, "".join(indent + n for n in new))]
    # XLIFF 2 wants its notes in an element that comes first and is not empty.
    wrapper = name_like(unit, "notes")
    text = f"<{wrapper}>{''.join(new)}</{wrapper}>"
    if holder is None:
        first = next(unit.iterchildren(own_names))
        return [Edit(file.spans[first].start, file.spans[first].start, text + file.indent(first))]
    span = file.spans[holder]
    return [Edit(span.start, span.end, text) if new else file.removed(holder)]
