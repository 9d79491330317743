r"""Turns the content of an Android string into plain text with tags, and back.

file   Don\'t delete <b><xliff:g id="n">%d</xliff:g></b> files &amp; folders
text   Don't delete <b>%d</b> files & folders
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.sax.saxutils import escape

import regex

from data_pipeline.localisation.file_formats.format_strings import (
    JAVA_ARGUMENT,
    java_flags,
    with_literal_percents,
)
from data_pipeline.localisation.file_formats.key_value.tree import (
    Message,
    is_text,
    with_unicode_escapes,
)
from data_pipeline.localisation.file_formats.xml_spans import XmlText
from data_pipeline.localisation.markup import TAG
from data_pipeline.support.xml_files import Element, name_of

_XML_TEXT = re.compile(
    r"(?s)<!\[CDATA\[(?P<cdata>.*?)]]>|&(?P<entity>#?[\w.-]+);|(?P<other><!--.*?-->|<\?.*?\?>)|[^<&]+"
)
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
_ANDROID_TEXT = regex.compile(
    rf"(?s)(?P<html>{TAG.pattern})|(?P<code>(\\u[\dA-Fa-f]{{4}})+)|\\(?P<escaped>.)"
    r'|(?P<quote>")|(?P<space>[ \t\r\n]+)'
)
_REFERENCE = re.compile(r"\s*[@?]")
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t"})
# Android would join or drop these spaces, and XML cannot hold the control characters.
_NEEDS_CODE = r"(?<= ) |[^\S \xa0\u202f]|[\0-\x1f\x7f-\x9f\ufffe\uffff\ud800-\udfff]"


class _Markup(NamedTuple):
    """A part of the content that is written back as it is, and what the model is shown for it."""

    shown: str
    xml: str


def read_string(file: XmlText, element: Element) -> Message | None:
    """None if the content is a reference, such as `@string/name`, or is not text."""
    if _REFERENCE.match(element.text or ""):
        return None
    string = _String(file, element)
    if not is_text(string.text):
        return None
    tags = {shown: xml[0] for shown, xml in string.markup.items() if shown.startswith("<")}
    return Message([string.text], string.write, string.flags, tags)


class _String:
    """The content of a `<string>` or an `<item>`.

    Attributes:
        text: The content as the app shows it, with tags and placeholders.
        markup: The XML of each element's tag in `text`, in order, and of each protected part.
        flags: The format flags of `text`.
    """

    def __init__(self, file: XmlText, element: Element) -> None:
        self._file, self._plain = file, "".join(element.itertext())
        span = file.spans[element]
        raw = file.text[span.inner : span.closing]
        self._edges = (raw[: -len(raw.lstrip(" \t\r\n"))], raw[len(raw.rstrip(" \t\r\n")) :])
        self._is_cdata = "<![CDATA[" in raw and not len(element)
        self._html: set[str] = set()
        self._is_quoted, self._names = False, 0
        arguments = [match for match in JAVA_ARGUMENT.finditer(self._plain) if match["type"]]
        self._may_be_numbered = sum(not match["number"] for match in arguments) > 1
        self.markup: dict[str, list[str]] = {}
        parts, run = list[str](), ""
        for part in self._parts(element):
            if isinstance(part, str):
                run += part
            else:
                self.markup.setdefault(part.shown, []).append(part.xml)
                parts, run = [*parts, self._unescaped(run), part.shown], ""
        # Until here, a space that Android may trim is U+0000.
        self.text = "".join([*parts, self._unescaped(run)]).strip("\0").replace("\0", " ")
        self.flags = java_flags(self._plain)

    def _parts(self, element: Element) -> Iterator[str | _Markup]:
        text, at = self._file.text, self._file.spans[element].inner
        for child in element.iterchildren("*"):
            span = self._file.spans[child]
            yield from self._characters(text[at : span.start])
            yield from self._element(child)
            at = span.end
        yield from self._characters(text[at : self._file.spans[element].closing])

    def _characters(self, xml: str) -> Iterator[str | _Markup]:
        for match in _XML_TEXT.finditer(xml):
            name = match["entity"] or ""
            if name.startswith("#"):
                yield chr(int(name[2:], 16) if name[1] == "x" else int(name[1:]))
            elif name:
                yield _ENTITIES.get(name) or _Markup(self._placeholder(name), match[0])
            elif match["other"]:
                yield _Markup(f"<{self._tag_name()}/>", match[0])
            else:
                yield match[0] if match["cdata"] is None else match["cdata"]

    def _element(self, element: Element) -> Iterator[str | _Markup]:
        span, text = self._file.spans[element], self._file.text
        whole, content = text[span.start : span.end], "".join(element.itertext())
        # An argument that may have to be numbered must stay in sight.
        must_show = self._may_be_numbered and JAVA_ARGUMENT.search(content)
        if name_of(element) == "g" and element.prefix and not must_show:
            is_argument = JAVA_ARGUMENT.fullmatch(content)
            name = element.get("id") or "name"
            yield _Markup(content if is_argument else self._placeholder(name), whole)
            return
        opening, closing = text[span.start : span.inner], text[span.closing : span.end]
        shown = (opening, closing)
        # The same tag may also be in the text, as escaped HTML.
        if not TAG.fullmatch(opening) or "\n" in opening or f"<{element.tag}" in self._plain:
            name = self._tag_name()
            shown = (f"<{name}>" if closing else f"<{name}/>", f"</{name}>")
        yield _Markup(shown[0], opening)
        if closing:
            yield from self._parts(element)
            yield _Markup(shown[1], closing)

    def _placeholder(self, name: str) -> str:
        name = re.sub(r"\W", "_", name)[:50]
        while f"{{{name}}}" in self._plain or f"{{{name}}}" in self.markup:
            self._names += 1
            name += str(self._names)
        return f"{{{name}}}"

    def _tag_name(self) -> str:
        self._names += 1
        while f"g{self._names}" in self._plain:
            self._names += 1
        return f"g{self._names}"

    def _unescaped(self, text: str) -> str:
        def replace(match: regex.Match[str]) -> str:
            if match["html"]:  # Its quotes stay as the author escaped them.
                self._html.add(match[0])
                return match[0]
            if match["code"]:
                units = bytes.fromhex(match[0].replace("\\u", ""))
                return units.decode("utf-16-be", "surrogatepass")
            if match["escaped"]:
                return {"n": "\n", "t": "\t"}.get(match["escaped"], match["escaped"])
            self._is_quoted ^= bool(match["quote"])
            return "" if match["quote"] else match[0] if self._is_quoted else "\0"

        return _ANDROID_TEXT.sub(replace, text)

    def write(self, translations: Sequence[str]) -> str:
        text = with_literal_percents(translations[0], self.text, self.flags)
        waiting = {shown: list(xml) for shown, xml in self.markup.items()}
        parts = regex.split(r"(%%|\L<kept>)", text, kept=[*waiting, *self._html, "%%"])
        parts[::2] = [with_unicode_escapes(p.translate(_ESCAPES), _NEEDS_CODE) for p in parts[::2]]
        parts[0] = re.sub(r"\A[@?]", r"\\\g<0>", re.sub(r"\A ", r"\\u0020", parts[0]))
        parts[-1] = re.sub(r" \Z", r"\\u0020", parts[-1])
        if self._is_cdata and not waiting:
            value = "".join(parts).replace("]]>", "]]]]><![CDATA[>")
            if not self._file.encoding.lower().startswith("utf"):
                value = with_unicode_escapes(value)
            return f"<![CDATA[{value}]]>".join(self._edges)
        written = (
            waiting[part].pop(0) if index % 2 and waiting.get(part) else escape(part)
            for index, part in enumerate(parts)
        )
        return "".join(written).join(self._edges)
