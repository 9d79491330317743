"""Finds the empty targets of an XLIFF file, and the edits that fill them.

The edits apply to the file's original text. Serialising the parsed tree instead would reformat the
rest of the file.
"""

import codecs
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from data_pipeline.localisation.file_formats.units import Document, Edit, EmptyTarget, fits
from data_pipeline.localisation.file_formats.xliff import Segment, segments, sentence_marks
from data_pipeline.localisation.file_formats.xml_text import encloses_text, parse_xml
from data_pipeline.support.errors import InputError
from data_pipeline.support.xml_files import Element, name_of

REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
REVIEW_2 = {"state": "translated", "subState": "lcmt:needs-review"}

_TOKEN = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>|<!DOCTYPE(?:[^[>]|\[.*?])*>"""
    r"""|(?P<tag><(?:[^>"']|"[^"]*"|'[^']*')*+>)""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_INDENT = re.compile(r"(?<=\S) *\n[ \t]{2,}(?=\S)")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_OPENING, _CLOSING = ("bpt", "bx", "sc"), ("ept", "ex", "ec")


@dataclass
class _ElementSpan:
    """An element's offsets in the text. Start tag: `start:inner`. End tag: `closing:end`."""

    start: int
    inner: int
    closing: int
    end: int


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
    empty_targets, skipped = [], []
    for segment in segments(root):
        place = f"{path}:{segment.source.sourceline}"
        if not fits(segment.languages, pair):
            raise InputError(
                f"{place}: is from {' to '.join(str(tag) for tag in segment.languages)}, and the "
                f"model is from {' to '.join(pair)}; use a model for this file's languages"
            )
        if not segment.is_translatable or segment.is_locked or _is_empty(segment.source):
            continue
        lacks_its_mark = segment.target is None and name_of(segment.source) == "mrk"
        awaits = segment.awaits_translation and not _was_filled(segment)
        is_open = _is_empty(segment.target) or (replace_copies and awaits and segment.is_copy)
        if is_open and not lacks_its_mark:
            empty_targets.append(file.empty_target(segment, place))
        elif lacks_its_mark or awaits:
            skipped.append(place)
    return Document(file.text, encoding, empty_targets, skipped, is_xml=True)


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


def _with_attributes(tag: str, attributes: dict[str, str]) -> str:
    """The start tag with these attributes set. A self-closing tag becomes an opening tag."""
    kept = _ATTRIBUTE.sub(lambda old: "" if old[1] in attributes else old[0], tag)
    added = "".join(f" {name}={quoteattr(value)}" for name, value in attributes.items())
    return f"{kept[:-1].removesuffix('/').rstrip()}{added}>"


def _paired_tag(element: Element, prefix: str) -> str | None:
    """A simplified tag for an element that opens or closes a span, and None for any other.

    Angular marks such elements only by an id that begins with `START_` or `CLOSE_`.
    """
    link = element.get("startRef") or element.get("rid") or element.get("id") or ""
    name = f"{prefix}-{re.sub('^(START|CLOSE)_', '', link).encode().hex()}"
    if name_of(element) in _OPENING or link.startswith("START_"):
        return f"<{name}>"
    return f"</{name}>" if name_of(element) in _CLOSING or link.startswith("CLOSE_") else None


class _File:
    """The text of an XLIFF file, with the offsets of each of its elements."""

    def __init__(self, text: str, root: Element, target_lang: str) -> None:
        self.text, self._root, self._target_lang = text, root, target_lang
        self._newline = "\r\n" if "\r\n" in text[:2000] else "\n"
        spans, still_open = list[_ElementSpan](), list[_ElementSpan]()
        for token in _TOKEN.finditer(text):
            if (token["tag"] or "").startswith("</"):
                span = still_open.pop()
                span.closing, span.end = token.span()
            elif token["tag"]:
                spans.append(_ElementSpan(token.start(), *[token.end()] * 3))
                still_open += spans[-1:] * (not token["tag"].endswith("/>"))
        self._spans = dict(zip(root.iter("*"), spans, strict=True))

    def empty_target(self, segment: Segment, place: str) -> EmptyTarget:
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
        sentences = sentence_marks(source) or [source]
        texts = [self._with_simple_tags(sentence, prefix, tags) for sentence in sentences]
        if all(node.get(_SPACE) != "preserve" for node in (source, *source.iterancestors())):
            texts = [_INDENT.sub(" ", text) for text in texts]
        edits = functools.partial(self._edits, segment, source, tags)
        return EmptyTarget(texts, place, edits, tags)

    def _with_simple_tags(self, element: Element, prefix: str, tags: dict[str, str]) -> str:
        """The element's text with simplified tags such as `<lcmt0>` for its inline elements.

        Placeholder masking recognises these tags. `tags` records the original of each.
        """
        parts = [element.text or ""]
        for child in element:
            if name_of(child):
                span, name = self._spans[child], f"{prefix}{len(tags)}"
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

    def _content(self, source: Element, tags: dict[str, str], translations: Sequence[str]) -> str:
        """The XML inside the source element, with each sentence replaced by its translation."""
        content, done = "", self._spans[source].inner
        for sentence, text in zip(sentence_marks(source) or [source], translations, strict=True):
            span = self._spans[sentence]
            content += self.text[done : span.inner] + "".join(
                tags.get(part)
                or escape(_NOT_XML.sub("", part), {"\r": "&#13;", "\n": self._newline})
                for part in re.split(r"(<[^<>]*>)", text)
            )
            done = span.closing
        return content + self.text[done : self._spans[source].closing]

    def _edits(
        self, segment: Segment, source: Element, tags: dict[str, str], translations: Sequence[str]
    ) -> list[Edit]:
        content, is_mark = self._content(source, tags, translations), name_of(source) == "mrk"
        name = f"{source.prefix}:target" if source.prefix else "target"
        if segment.target is None:
            before = self.text[max(0, self._spans[source].start - 200) : self._spans[source].start]
            indent = re.findall(r"(?:\r?\n)?[ \t]*\Z", before)[0]
            start = end = self._spans[source].end
            space = source.get(_SPACE)
            opening = _with_attributes(f"<{name}>", {"xml:space": space} if space else {})
        else:
            span = self._spans[segment.target]
            indent, start, end = "", span.start, span.end
            opening = self.text[start : span.inner]
            name = re.findall(r"[^\s</>]+", opening)[0]
        opening = _with_attributes(opening, {} if segment.is_version_2 or is_mark else REVIEW_1)
        edits = [Edit(start, end, f"{indent}{opening}{content}</{name}>")]
        if is_mark:
            edits.append(self._retagged(segment.element.find("{*}target"), REVIEW_1))
        if segment.is_version_2:
            edits.append(self._retagged(segment.element, REVIEW_2))
            if not segment.languages[1]:  # XLIFF 2 requires trgLang once there are targets.
                edits.append(self._retagged(self._root, {"trgLang": self._target_lang}))
        elif segment.element.get("approved") == "yes":
            edits.append(self._retagged(segment.element, {"approved": "no"}))
        return edits

    def _retagged(self, element: Element, attributes: dict[str, str]) -> Edit:
        start, inner = self._spans[element].start, self._spans[element].inner
        return Edit(start, inner, _with_attributes(self.text[start:inner], attributes))
