"""Turns the inline elements of an XLIFF or TMX segment into simplified tags, and back.

file        Press <g id="7">Save</g><x id="8"/>
simplified  Press <lcmt0>Save</lcmt0><lcmt2/>
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.sax.saxutils import escape

from data_pipeline.localisation.file_formats.xml_spans import XmlText
from data_pipeline.localisation.file_formats.xml_text import encloses_text
from data_pipeline.support.xml_files import Element, name_of

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_INDENT = re.compile(r"(?<=\S) *\n[ \t]{2,}(?=\S)")
_OPENING, _CLOSING = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_ANGULAR = re.compile(r"^(?:START|CLOSE)_(.*?)(_\d+)?$")
"""Angular marks the ends of a span only by their ids: `START_LINK_1` and `CLOSE_LINK`."""
_ANNOTATIONS = ("mrk", "sm", "em")
SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class _Node(NamedTuple):
    """A child element or the text between two, with its offsets in the file."""

    start: int
    end: int
    content: Element | str


class InlineElements:
    """The inline elements of one segment. An element has the same tag in source and target.

    Attributes:
        originals: Maps each simplified tag to the XML that it stands for.
        annotations: The tags of comments and other marks, which a translation need not copy.
    """

    def __init__(self, file: XmlText, owner: Element) -> None:
        """`owner` is an element that holds the source and its translations."""
        self._file, self._prefix = file, "lcmt"
        while self._prefix in "".join(owner.itertext()):
            self._prefix += "x"
        self.originals: dict[str, str] = {}
        self.annotations: set[str] = set()
        self._in_source: dict[object, list[str]] = {}
        self._unused: dict[object, list[str]] | None = None
        self._still_open: dict[str, list[str]] = {}

    def source_text(self, element: Element) -> str:
        self._unused = None
        return self._text(element)

    def target_text(self, element: Element) -> str:
        """Call it after `source_text`, whose tags it uses for the same elements."""
        self._unused = {identity: list(tags) for identity, tags in self._in_source.items()}
        return self._text(element)

    def as_xml(self, text: str) -> str:
        entities = {"\r": "&#13;", "\n": self._file.newline}
        return "".join(
            self.originals.get(part) or escape(_NOT_XML.sub("", part), entities)
            for part in re.split(r"(<[^<>]*>)", text)
        )

    def _text(self, element: Element) -> str:
        self._still_open.clear()
        text = self._simplified(element, self._protected_spans(element))
        spaces = (node.get(SPACE) for node in (element, *element.iterancestors()))
        return text if "\n" not in text or "preserve" in spaces else _INDENT.sub(" ", text)

    def _protected_spans(self, element: Element) -> list[tuple[int, int]]:
        """From each `<sm translate="no"/>` to its `<em/>`, which may be in a later segment."""
        unit, spans, found = next(element.iterancestors("{*}unit"), None), self._file.spans, []
        for start in () if unit is None else unit.iterfind(".//{*}sm[@translate='no']"):
            side = next(start.iterancestors(element.tag), None)
            if unit is not None and side is not None:
                sides = unit.iterfind(f"*/{element.tag}")
                ends = (end for part in sides for end in part.iter("{*}em"))
                end = next((end for end in ends if end.get("startRef") == start.get("id")), side)
                found.append((spans[start].start, spans[end].end))
        return found

    def _nodes(self, element: Element) -> Iterator[_Node]:
        at, text = self._file.spans[element].inner, element.text or ""
        for child in element:
            if name_of(child):
                span = self._file.spans[child]
                yield from [_Node(at, span.start, text)] * bool(text)
                yield _Node(span.start, span.end, child)
                at, text = span.end, ""
            text += child.tail or ""
        yield from [_Node(at, self._file.spans[element].closing, text)] * bool(text)

    def _simplified(self, element: Element, protected: list[tuple[int, int]]) -> str:
        def is_protected(node: _Node) -> bool:
            return any(start <= node.start and node.end <= end for start, end in protected)

        parts = []
        for is_kept, group in itertools.groupby(self._nodes(element), is_protected):
            nodes = list(group)
            if is_kept:
                raw = self._file.text[nodes[0].start : nodes[-1].end]
                parts.append(self._tag("<{}/>", raw, raw))
            else:
                parts += [
                    content if isinstance(content, str) else self._element(content, protected)
                    for _, _, content in nodes
                ]
        return "".join(parts)

    def _element(self, element: Element, protected: list[tuple[int, int]]) -> str:
        span, name, text = self._file.spans[element], name_of(element), self._file.text
        raw, is_annotation = text[span.start : span.end], name in _ANNOTATIONS
        # TMX's `x` links a code to the other language's. `i` only pairs it within its own.
        label = element.get("id") or element.get("x")
        identity = (name, label or element.text or element.get("mid") or element.get("type"))
        link = next(filter(None, map(element.get, ("startRef", "rid", "id", "i"))), "")
        pair = self._still_open.setdefault(f"{is_annotation}:" + _ANGULAR.sub(r"\1", link), [])
        if element.get("mtype") == "x-sdl-deleted" and self._unused is not None:
            return self._tag("<{}/>", raw, raw, is_annotation=True)
        if encloses_text(element) and span.inner < span.end:
            opening = self._tag("<{}>", text[span.start : span.inner], identity, is_annotation)
            closing = self._closing(opening, text[span.closing : span.end])
            return opening + self._simplified(element, protected) + closing
        if name in _OPENING or link.startswith("START_"):
            pair.append(self._tag("<{}>", raw, identity, is_annotation))
            return pair[-1]
        if (name in _CLOSING or link.startswith("CLOSE_")) and pair:
            return self._closing(pair.pop(), raw)
        if name == "mrk":  # Its text is protected, so a changed one is another element.
            return self._tag("<{}/>", raw, (name, "".join(element.itertext())))
        shape = "</{}>" if name in _CLOSING or link.startswith("CLOSE_") else "<{}/>"
        return self._tag(shape, raw, (*identity, link * (name in _CLOSING)), is_annotation)

    def _tag(self, shape: str, raw: str, identity: object, is_annotation: bool = False) -> str:
        if self._unused and (same := self._unused.get((shape, identity))):
            return same.pop(0)
        tag = shape.format(f"{self._prefix}{len(self.originals)}")
        self.originals[tag] = raw
        if self._unused is None:
            self._in_source.setdefault((shape, identity), []).append(tag)
        if is_annotation:
            self.annotations.add(tag)
        return tag

    def _closing(self, opening: str, raw: str) -> str:
        self.originals.setdefault(tag := f"</{opening[1:]}", raw)
        if opening in self.annotations:
            self.annotations.add(tag)
        return tag
