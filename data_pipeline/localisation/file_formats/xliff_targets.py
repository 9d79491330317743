"""Finds the empty targets of an XLIFF file, and the edits that fill them.

The edits apply to the file's original text. Serialising the parsed tree instead would reformat the
rest of the file.
"""

import codecs
import functools
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from xml.sax.saxutils import escape

from data_pipeline.localisation.file_formats.units import (
    Document,
    DocumentUnit,
    Edit,
    EmptyTarget,
    Unit,
    fits,
)
from data_pipeline.localisation.file_formats.xliff import Segment, segments, sentence_marks
from data_pipeline.localisation.file_formats.xliff_units import document_unit
from data_pipeline.localisation.file_formats.xml_spans import XmlText, name_like, with_attributes
from data_pipeline.localisation.file_formats.xml_text import encloses_text, parse_xml, plain_text
from data_pipeline.localisation.markup import GAP
from data_pipeline.support.errors import InputError
from data_pipeline.support.xml_files import Element, name_of

REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
REVIEW_2 = {"state": "translated", "subState": "lcmt:needs-review"}

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_INDENT = re.compile(r"(?<=\S) *\n[ \t]{2,}(?=\S)")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_OPENING, _CLOSING = ("bpt", "bx", "sc"), ("ept", "ex", "ec")


def open_xliff(
    data: bytes, path: Path, pair: tuple[str, str], *, replace_copies: bool = False
) -> Document:
    """With `replace_copies`, a copy of the source that awaits translation counts as empty."""
    root = parse_xml(data, path, "xliff")
    # The byte-order mark is kept as a character, and so is written back.
    marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    encoding = marks.get(data[:2]) or root.getroottree().docinfo.encoding
    try:
        file = _File(data.decode(encoding), root, pair[1])
    except (ValueError, LookupError):
        raise InputError(
            f"{path}: has entities that hold tags, or a rare encoding; export it again as UTF-8"
        ) from None

    def place_of(segment: Segment) -> str:
        return f"{path}:{segment.source.sourceline}"

    empty, skipped, skipped_units = [], [], []
    for segment in segments(root):
        place = place_of(segment)
        if not fits(segment.languages, pair):
            raise InputError(
                f"{place}: is from {' to '.join(str(tag) for tag in segment.languages)}, and the "
                f"model is from {' to '.join(pair)}; use a model for this file's languages"
            )
        if not segment.is_translatable or segment.is_locked or _is_empty(segment.source):
            continue
        lacks_its_mark = segment.target is None and name_of(segment.source) == "mrk"
        awaits = segment.awaits_translation and not _was_filled(segment)
        is_blank = _is_empty(segment.target) or segment.is_stub
        if (is_blank or (replace_copies and awaits and segment.is_copy)) and not lacks_its_mark:
            empty.append(segment)
        elif lacks_its_mark or awaits:
            texts = (plain_text(text).replace(GAP, "") for text in (segment.source, segment.target))
            skipped.append(place)
            skipped_units.append((segment.unit.get("id"), Unit(*texts)))
    empty_targets = []
    for _, group in itertools.groupby(empty, lambda segment: segment.unit):
        unit = document_unit(file, own := list(group))
        empty_targets += [file.empty_target(segment, place_of(segment), unit) for segment in own]
    return Document(file.text, encoding, empty_targets, skipped, True, skipped_units)


def _was_filled(segment: Segment) -> bool:
    """Whether an earlier run filled the segment.

    A translation can equal its source, as `OK` does, and must not be replaced on the next run.
    """
    if segment.is_version_2:
        return REVIEW_2.items() <= dict(segment.element.attrib).items()
    targets = segment.element.iterfind("{*}target")
    return any(REVIEW_1.items() <= dict(target.attrib).items() for target in targets)


def _is_empty(element: Element | None) -> bool:
    if element is None:
        return True
    has_code = any(name_of(node) and not encloses_text(node) for node in element.iterdescendants())
    return not has_code and not element.xpath("normalize-space()")


def _paired_tag(element: Element, prefix: str) -> str | None:
    """A simplified tag for an element that opens or closes a span, and None for any other.

    Angular marks such elements only by an id that begins with `START_` or `CLOSE_`.
    """
    link = element.get("startRef") or element.get("rid") or element.get("id") or ""
    name = f"{prefix}-{re.sub('^(START|CLOSE)_', '', link).encode().hex()}"
    if name_of(element) in _OPENING or link.startswith("START_"):
        return f"<{name}>"
    return f"</{name}>" if name_of(element) in _CLOSING or link.startswith("CLOSE_") else None


def _open_sentences(segment: Segment, source: Element) -> list[Element]:
    """The parts of the source to translate: its marked sentences that are not locked, or itself."""
    marks = sentence_marks(source) or [source]
    return [mark for mark in marks if not segment._replace(source=mark).is_locked]


class _File(XmlText):
    """The text of an XLIFF file, and the edits that fill its targets."""

    def __init__(self, text: str, root: Element, target_lang: str) -> None:
        super().__init__(text, root)
        self._target_lang = target_lang

    def empty_target(self, segment: Segment, place: str, unit: DocumentUnit) -> EmptyTarget:
        """The segment as an `EmptyTarget`.

        If the unit has a `seg-source`, the new target goes after it and copies its segmentation.
        """
        source = segment.source
        if name_of(source) == "source":
            source = next(segment.element.iterfind("{*}seg-source"), source)
        prefix = "lcmt"
        while prefix in "".join(source.itertext()):
            prefix += "x"
        tags: dict[str, str] = {}
        sentences = _open_sentences(segment, source)
        texts = [self._with_simple_tags(sentence, prefix, tags) for sentence in sentences]
        if all(node.get(_SPACE) != "preserve" for node in (source, *source.iterancestors())):
            texts = [_INDENT.sub(" ", text) for text in texts]
        edits = functools.partial(self._edits, segment, source, tags)
        return EmptyTarget(texts, place, edits, tags, unit)

    def _with_simple_tags(self, element: Element, prefix: str, tags: dict[str, str]) -> str:
        """The element's text with simplified tags such as `<lcmt0>` for its inline elements.

        Placeholder masking recognises these tags. `tags` records the original of each.
        """
        parts = [element.text or ""]
        for child in element:
            if name_of(child):
                span, name = self.spans[child], f"{prefix}{len(tags)}"
                if encloses_text(child) and span.inner < span.end:
                    tags[f"<{name}>"] = self.text[span.start : span.inner]
                    tags[f"</{name}>"] = self.text[span.closing : span.end]
                    parts.append(f"<{name}>{self._with_simple_tags(child, prefix, tags)}</{name}>")
                else:
                    raw, tag = self.text[span.start : span.end], _paired_tag(child, prefix)
                    if not tag or tags.get(tag, raw) != raw:
                        tag = f"<{name}/>"
                    tags[tag] = raw
                    parts.append(tag)
            parts.append(child.tail or "")
        return "".join(parts)

    def _content(self, source: Element, tags: dict[str, str], texts: dict[Element, str]) -> str:
        """The XML inside the source element, with each sentence replaced by its text, if any."""
        content, done = "", self.spans[source].inner
        for sentence in sentence_marks(source) or [source]:
            span = self.spans[sentence]
            content += self.text[done : span.inner] + "".join(
                tags.get(part)
                or escape(_NOT_XML.sub("", part), {"\r": "&#13;", "\n": self.newline})
                for part in re.split(r"(<[^<>]*>)", texts.get(sentence, ""))
            )
            done = span.closing
        return content + self.text[done : self.spans[source].closing]

    def _edits(
        self, segment: Segment, source: Element, tags: dict[str, str], translations: Sequence[str]
    ) -> list[Edit]:
        texts = dict(zip(_open_sentences(segment, source), translations, strict=True))
        content, is_mark = self._content(source, tags, texts), name_of(source) == "mrk"
        if segment.target is None:
            # The edit takes in the source's last character, so that it sorts before a note's.
            end, name = self.spans[source].end, name_like(source, "target")
            start, before, opening = end - 1, f">{self.indent(source)}", f"<{name}>"
        else:
            span = self.spans[segment.target]
            start, end, before = span.start, span.end, ""
            opening = self.text[start : span.inner]
            name = re.findall(r"[^\s</>]+", opening)[0]
        space = source.get(_SPACE) or segment.source.get(_SPACE)
        has_space = segment.target is not None and segment.target.get(_SPACE) == space
        attributes = {"xml:space": space} if space and not has_space else {}
        if not (segment.is_version_2 or is_mark):
            attributes |= REVIEW_1
        opening = with_attributes(opening, attributes)
        edits = [Edit(start, end, f"{before}{opening}{content}</{name}>")]
        if is_mark:
            edits.append(self.retagged(segment.element.find("{*}target"), REVIEW_1))
        if segment.is_version_2:
            edits.append(self.retagged(segment.element, REVIEW_2))
            if not segment.languages[1]:  # XLIFF 2 requires trgLang once there are targets.
                edits.append(self.retagged(self.root, {"trgLang": self._target_lang}))
        elif segment.element.get("approved") == "yes":
            edits.append(self.retagged(segment.element, {"approved": "no"}))
        return edits
