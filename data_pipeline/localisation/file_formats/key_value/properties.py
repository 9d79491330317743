"""Reads Java's `.properties` files."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import javaproperties

from data_pipeline.localisation.file_formats.format_strings import java_flags, with_literal_percents
from data_pipeline.localisation.file_formats.key_value.message_format import (
    Apostrophes,
    read_pattern,
)
from data_pipeline.localisation.file_formats.key_value.targets import open_key_values
from data_pipeline.localisation.file_formats.key_value.tree import (
    KeyValueFile,
    Message,
    Node,
    is_text,
    with_unicode_escapes,
)
from data_pipeline.localisation.file_formats.units import Entry
from data_pipeline.support.charsets import UNICODE, decode
from data_pipeline.support.errors import InputError
from data_pipeline.support.file_types import type_by_content

_SPACE = r"(?:[ \t\f]|\\(?:\r\n?|\n))*+"
_KEY = re.compile(
    rf"(?s){_SPACE}(?:\\(?:\r\n?|\n)[ \t\f]*|\\.|[^\\=: \t\f\r\n])*+"
    rf"(?P<between>{_SPACE}[=:]?{_SPACE})"
)
_KEYBOARD = re.compile(r"(?i)(mnemonic|accelerator|accesskey|keystroke)\Z")
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\f": "\\f"})


class PropertiesFile(KeyValueFile):
    """A resource bundle, parsed by javaproperties."""

    has_access_keys = True

    @classmethod
    def decode(cls, data: bytes, path: Path, language: str) -> tuple[str, str]:
        """Java reads UTF-8, or else ISO 8859-1. Any text is a valid file, so others are refused."""
        if kind := type_by_content(data):
            raise InputError(f"{path}:1: is {kind}, not Java properties; give key=value lines")
        return decode(data, (*UNICODE, "latin_1"), path)

    def parse(self) -> Node:
        at = start = int(self.text.startswith("\ufeff"))
        # Java 8 reads ISO 8859-1, so only a file that is in UTF-8 already may hold other letters.
        self._is_unicode = self.encoding in UNICODE and not self.text.isascii()
        nodes, values = [], []
        try:
            for item in javaproperties.parse(self.text[start:]):
                if isinstance(item, javaproperties.KeyValue):
                    nodes.append(self._node(item, at))
                    values.append(item.value)
                at += len(item.source)
        except javaproperties.InvalidUEscapeError as error:
            raise InputError(
                f"{self.path}:{self.line(at)}: has the broken escape {error.escape!r:.12}; "
                "write four hex digits, or \\\\ for a backslash"
            ) from None
        apostrophes = Apostrophes.of(values)
        for node, value in zip(nodes, values, strict=True):
            if is_text(value.lower()) and not (_KEYBOARD.search(node.key) and len(value) < 30):
                node.message = _message(value, apostrophes)
        return Node("", "", start, at, (start, at), children=nodes)

    def _node(self, item: javaproperties.KeyValue, at: int) -> Node:
        source = re.sub(r"(\r\n?|\n)\Z", "", item.source)
        key = _KEY.match(source)
        assert key
        frame, end = ("" if key["between"].strip("\\\r\n") else "=", ""), at + len(source)
        return Node(item.key, item.key, at, end, (at + key.end(), end), frame, None, not item.value)

    def gap(self, node: Node) -> str:
        """A backslash at the very end of a file would join the next line to its value."""
        source = self.text[node.start : node.end]
        return self.newline * (1 + (len(source) - len(source.rstrip("\\"))) % 2)

    def spelled(self, text: str, origin: Self) -> str:
        text = with_unicode_escapes(super().spelled(text, origin), "[\ud800-\udfff]")
        return text if self._is_unicode else with_unicode_escapes(text)


def _message(value: str, apostrophes: Apostrophes) -> Message:
    pattern = read_pattern(value, apostrophes)
    write = functools.partial(_write, pattern, value)
    return pattern._replace(write=write, format_flags=java_flags(value))


def _write(pattern: Message, source: str, translations: Sequence[str]) -> str:
    text = with_literal_percents(pattern.write(translations), source, java_flags(source))
    escaped = with_unicode_escapes(text.translate(_ESCAPES), r"[\0-\x1f\x7f-\x9f]")
    return re.sub(r"\A[ =:]", r"\\\g<0>", escaped)


open_properties = functools.partial(open_key_values, PropertiesFile)


def read_entries(data: bytes, path: Path, language: str) -> list[Entry]:
    return PropertiesFile.read(data, path, language).entries()
