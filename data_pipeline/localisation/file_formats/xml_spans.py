"""Finds where each element is in an XML file's text, so that the text can be edited in place."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import quoteattr

from data_pipeline.localisation.file_formats.units import Edit
from data_pipeline.support.errors import InputError
from data_pipeline.support.xml_files import Element

_TOKEN = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>|<!DOCTYPE(?:[^[>]|\[.*?])*>"""
    r"""|(?P<tag><(?:[^>"']|"[^"]*"|'[^']*')*+>)""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")


@dataclass
class ElementSpan:
    """An element's offsets in the text. Start tag: `start:inner`. End tag: `closing:end`."""

    start: int
    inner: int
    closing: int
    end: int


class XmlText:
    """The text of an XML file, with the offsets of each of its elements."""

    def __init__(self, text: str, root: Element, encoding: str = "utf-8") -> None:
        self.text, self.root, self.encoding = text, root, encoding
        self.newline = "\r\n" if "\r\n" in text[:2000] else "\n"
        spans, still_open = list[ElementSpan](), list[ElementSpan]()
        for token in _TOKEN.finditer(text):
            if (token["tag"] or "").startswith("</"):
                span = still_open.pop()
                span.closing, span.end = token.span()
            elif token["tag"]:
                spans.append(ElementSpan(token.start(), *[token.end()] * 3))
                still_open += spans[-1:] * (not token["tag"].endswith("/>"))
        self.spans = dict(zip(root.iter("*"), spans, strict=True))

    @classmethod
    def of(cls, data: bytes, root: Element, path: Path) -> "XmlText":
        """Decodes the file that `root` was parsed from. A byte-order mark stays, as a character."""
        marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
        encoding = marks.get(data[:2]) or root.getroottree().docinfo.encoding
        try:
            return cls(data.decode(encoding), root, encoding)
        except (ValueError, LookupError):
            raise InputError(
                f"{path}: has entities that hold tags, or a rare encoding; export it again as UTF-8"
            ) from None

    def indent(self, element: Element) -> str:
        """The line break and the spaces before the element."""
        start = self.spans[element].start
        return re.findall(r"(?:\r?\n)?[ \t]*\Z", self.text[max(0, start - 200) : start])[0]

    def removed(self, element: Element) -> Edit:
        span = self.spans[element]
        return Edit(span.start - len(self.indent(element)), span.end, "")

    def retagged(self, element: Element, attributes: dict[str, str]) -> Edit:
        start, inner = self.spans[element].start, self.spans[element].inner
        return Edit(start, inner, with_attributes(self.text[start:inner], attributes))


def with_attributes(tag: str, attributes: dict[str, str]) -> str:
    """The start tag with these attributes set. A self-closing tag becomes an opening tag."""
    kept = _ATTRIBUTE.sub(lambda old: "" if old[1] in attributes else old[0], tag)
    added = "".join(f" {name}={quoteattr(value)}" for name, value in attributes.items())
    return f"{kept[:-1].removesuffix('/').rstrip()}{added}>"


def name_like(element: Element, name: str) -> str:
    """The name with the element's namespace prefix."""
    return f"{element.prefix}:{name}" if element.prefix else name
