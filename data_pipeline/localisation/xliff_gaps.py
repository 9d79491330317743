"""Finds the empty targets of an XLIFF file, and the edits that fill them.

Edits go into the file's own text, as writing the tree out again would restyle the rest of it.
"""

import codecs
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from data_pipeline.errors import InputError
from data_pipeline.localisation.units import Document, Edit, Gap, fits
from data_pipeline.localisation.xliff import Segment, segments
from data_pipeline.localisation.xml_text import Element, encloses_text, name_of, parse_xml

REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
REVIEW_2 = {"state": "translated", "subState": "lcmt:needs-review"}

_TOKEN = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>|<!DOCTYPE(?:[^[>]|\[.*?])*>"""
    r"""|(?P<tag><(?:[^>"']|"[^"]*"|'[^']*')*+>)""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_OPENING, _CLOSING = ("bpt", "bx", "sc"), ("ept", "ex", "ec")


@dataclass
class _Place:
    """A start tag is from `start` to `inner`, and its end tag from `closing` to `end`."""

    start: int
    inner: int
    closing: int
    end: int


def open_xliff(data: bytes, path: Path, pair: tuple[str, str]) -> Document:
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
    gaps = []
    for segment in segments(root):
        place = f"{path}:{segment.source.sourceline}"
        if not fits(segment.languages, pair):
            raise InputError(
                f"{place}: is from {' to '.join(str(tag) for tag in segment.languages)}, and the "
                f"model from {' to '.join(pair)}; use a model for this file's languages"
            )
        if segment.is_translatable and _is_empty(segment.target) and not _is_empty(segment.source):
            gaps.append(file.gap(segment, place))
    return Document(file.text, encoding, gaps, is_xml=True)


def _is_empty(element: Element | None) -> bool:
    if element is None:
        return True
    has_code = any(
        name_of(child) and not encloses_text(child) for child in element.iterdescendants()
    )
    return not has_code and not element.xpath("normalize-space()")


def _with_attributes(tag: str, attributes: dict[str, str]) -> str:
    """The start tag of an element that will have content."""
    kept = _ATTRIBUTE.sub(lambda old: "" if old[1] in attributes else old[0], tag)
    added = "".join(f" {name}={quoteattr(value)}" for name, value in attributes.items())
    return f"{kept[:-1].removesuffix('/').rstrip()}{added}>"


class _File:
    def __init__(self, text: str, root: Element, target_lang: str) -> None:
        self.text, self._root, self._target_lang = text, root, target_lang
        places, still_open = list[_Place](), list[_Place]()
        for token in _TOKEN.finditer(text):
            if (token["tag"] or "").startswith("</"):
                place = still_open.pop()
                place.closing, place.end = token.span()
            elif token["tag"]:
                places.append(_Place(token.start(), *[token.end()] * 3))
                still_open += places[-1:] * (not token["tag"].endswith("/>"))
        self._places = dict(zip(root.iter("*"), places, strict=True))

    def gap(self, segment: Segment, place: str) -> Gap:
        """The target follows the segmented source, and mirrors it, if there is one."""
        source = next(segment.element.iterfind("{*}seg-source"), segment.source)
        prefix = "lcmt"
        while prefix in "".join(source.itertext()):
            prefix += "x"
        tags: dict[str, str] = {}
        text = self._with_simple_tags(source, prefix, tags)
        return Gap([text], place, functools.partial(self._edits, segment, source, tags), tags)

    def _with_simple_tags(self, element: Element, prefix: str, tags: dict[str, str]) -> str:
        """Writes inline elements as tags that masking knows, and notes in `tags` what each was."""
        parts = [element.text or ""]
        for child in element:
            if kind := name_of(child):
                place, name = self._places[child], f"{prefix}{len(tags)}"
                if encloses_text(child) and place.inner < place.end:
                    tags[f"<{name}>"] = self.text[place.start : place.inner]
                    tags[f"</{name}>"] = self.text[place.closing : place.end]
                    parts += [
                        f"<{name}>",
                        self._with_simple_tags(child, prefix, tags),
                        f"</{name}>",
                    ]
                else:
                    link = child.get("startRef") or child.get("rid") or child.get("id") or ""
                    paired = f"{prefix}-{link.encode().hex()}"
                    tag = f"<{paired}>" if kind in _OPENING else f"</{paired}>"
                    if kind not in (*_OPENING, *_CLOSING) or tag in tags:
                        tag = f"<{name}/>"
                    tags[tag] = self.text[place.start : place.end]
                    parts.append(tag)
            parts.append(child.tail or "")
        return "".join(parts)

    def _edits(
        self, segment: Segment, source: Element, tags: dict[str, str], translations: Sequence[str]
    ) -> list[Edit]:
        content = "".join(
            tags.get(part) or escape(_NOT_XML.sub("", part), {"\r": "&#13;"})
            for part in re.split(r"(<[^<>]*>)", translations[0])
        ).replace("\n", "\r\n" if "\r\n" in self.text[:2000] else "\n")
        name = f"{source.prefix}:target" if source.prefix else "target"
        if segment.target is None:
            before = self.text[
                max(0, self._places[source].start - 200) : self._places[source].start
            ]
            indent = re.findall(r"(?:\r?\n)?[ \t]*\Z", before)[0]
            start = end = self._places[source].end
            space = source.get("{http://www.w3.org/XML/1998/namespace}space")
            opening = _with_attributes(f"<{name}>", {"xml:space": space} if space else {})
        else:
            place = self._places[segment.target]
            indent, start, end = "", place.start, place.end
            opening = self.text[start : place.inner]
            name = re.findall(r"[^\s</>]+", opening)[0]
        opening = _with_attributes(opening, {} if segment.is_version_2 else REVIEW_1)
        edits = [Edit(start, end, f"{indent}{opening}{content}</{name}>")]
        if segment.is_version_2:
            edits.append(self._retagged(segment.element, REVIEW_2))
            if not segment.languages[1]:  # Version 2 demands it of a file that has targets.
                edits.append(self._retagged(self._root, {"trgLang": self._target_lang}))
        elif segment.element.get("approved") == "yes":
            edits.append(self._retagged(segment.element, {"approved": "no"}))
        return edits

    def _retagged(self, element: Element, attributes: dict[str, str]) -> Edit:
        start, inner = self._places[element].start, self._places[element].inner
        return Edit(start, inner, _with_attributes(self.text[start:inner], attributes))
