"""Reads Android's string resources: `<string>`, `<string-array>` and `<plurals>`."""

import functools
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Self

from data_pipeline.localisation.file_formats.key_value.android_strings import read_string
from data_pipeline.localisation.file_formats.key_value.targets import open_key_values
from data_pipeline.localisation.file_formats.key_value.tree import (
    KeyValueFile,
    Node,
    PluralGroup,
)
from data_pipeline.localisation.file_formats.units import Edit, Entry
from data_pipeline.localisation.file_formats.xml_spans import XmlText, with_attributes
from data_pipeline.localisation.plurals import CATEGORIES
from data_pipeline.support.errors import InputError
from data_pipeline.support.xml_files import Element, name_of, read_xml

_TOOLS_LOCALE = "{http://schemas.android.com/tools}locale"
_LISTS = ("string-array", "plurals")


class AndroidFile(KeyValueFile):
    """A `strings.xml`, parsed by lxml."""

    @classmethod
    def decode(cls, data: bytes, path: Path, language: str) -> tuple[str, str]:
        xml = XmlText.of(data, read_xml(data, path), path)
        return xml.text, xml.encoding

    def parse(self) -> Node:
        data = self.text.encode(self.encoding, "xmlcharrefreplace")
        self._xml = XmlText(self.text, root := read_xml(data, self.path), self.encoding)
        if name_of(root) != "resources":
            raise InputError(
                f"{self.path}:{root.sourceline}: is <{name_of(root)}> XML; "
                "give a file of Android's <resources>"
            )
        resources = self._node(root, "", "")
        resources.children = list(map(self._resource, root.iterchildren("*")))
        return resources

    def _resource(self, element: Element) -> Node:
        kind = element.get("type", "") if element.tag == "item" else element.tag
        name = element.get("name", "") + (f":{p}" if (p := element.get("product")) else "")
        node = self._node(element, f"{kind}/{name}", name)
        if "false" in (element.get("translatable"), self._xml.root.get("translatable")):
            return node
        if kind == "string":
            self._read(node, element)
        elif kind in _LISTS:
            node.children, node.kind = [], kind
            for index, item in enumerate(element.iterchildren("item")):
                key = item.get("quantity", "") if kind == "plurals" else str(index)
                node.children.append(child := self._node(item, key, f"{name}[{key}]"))
                if item.get("translatable") != "false":
                    self._read(child, item)
        return node

    def _node(self, element: Element, key: str, name: str) -> Node:
        span = self._xml.spans[element]
        if span.inner < span.end:
            return Node(key, name, span.start, span.end, (span.inner, span.closing))
        frame = (">", f"</{element.tag}>")
        return Node(key, name, span.start, span.end, (span.end - 2, span.end), frame)

    def _read(self, node: Node, element: Element) -> None:
        node.is_empty = not len(element) and (element.text or "").strip() in ("", '""')
        node.message = None if node.is_empty else read_string(self._xml, element)

    def plural_groups(self, parent: Node, pair: tuple[str, str]) -> Iterator[PluralGroup]:
        forms = {node.key: node for node in parent.children or ()}
        if parent.kind == "plurals" and "other" in forms and forms.keys() <= {*CATEGORIES}:
            yield PluralGroup(forms, str)

    def renamed(self, node: Node, key: str) -> str:
        text = self.text[node.start : node.end]
        return re.sub(r"""(\squantity\s*=\s*["'])\w+""", rf"\g<1>{key}", text, count=1)

    def language_edits(self, language: str) -> Iterator[Edit]:
        root = self._xml.root
        if root.get(_TOOLS_LOCALE):
            span = self._xml.spans[root]
            locale = re.compile(r""":locale\s*=\s*["']([^"']*)""")
            if found := locale.search(self.text, span.start, span.inner):
                yield Edit(*found.span(1), language)

    def is_needed(self, node: Node, parent: Node, present: Container[str]) -> bool:
        """Android takes what a language lacks from the default file, but not an array's item."""
        return parent is not self.root or any(inner.message for _, inner in node.walk())

    def spelled(self, text: str, origin: Self) -> str:
        own = self._entities()
        unknown = {name: value for name, value in origin._entities().items() if name not in own}
        text = re.sub(r"&([\w.-]+);", lambda entity: unknown.get(entity[1], entity[0]), text)
        return super().spelled(text, origin)

    def filled(self, node: Node, value: str) -> list[Edit]:
        """aapt takes `5 % to 10 %` for two arguments without numbers, unless it is told not to."""
        signs = re.findall(r"%(\d+\$)?", re.sub("%[%n]", "", value))
        is_told = "formatted" in self.text[node.start : node.value[0]]
        if len(signs) < 2 or all(signs) or is_told or not node.key.startswith("string/"):
            return [node.filled(value)]
        at = node.value[0] - (not any(node.frame))  # Before the `>` of the start tag.
        return [Edit(at, at, ' formatted="false"'), node.filled(value)]

    def _entities(self) -> dict[str, str]:
        dtd = self._xml.root.getroottree().docinfo.internalDTD
        return {} if dtd is None else {e.name: e.content or "" for e in dtd.iterentities()}

    def declarations(self, added: str, origin: Self) -> Iterator[Edit]:
        root = self._xml.root
        missing = {
            f"xmlns:{prefix}": address
            for prefix, address in origin._xml.root.nsmap.items()
            if prefix and prefix not in root.nsmap and f"{prefix}:" in added
        }
        if missing:
            at = self._xml.spans[root].start + len("<resources")
            yield Edit(at, at, with_attributes("<>", missing)[1:-1])


open_android = functools.partial(open_key_values, AndroidFile)


def read_entries(data: bytes, path: Path, language: str) -> list[Entry]:
    return AndroidFile.read(data, path, language).entries()
