"""Reads an app's messages in JSON: nested, i18next, ARB, WebExtension and FormatJS files."""

import functools
import json
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from data_pipeline.localisation.file_formats import units
from data_pipeline.localisation.file_formats.key_value.i18next import plural_groups
from data_pipeline.localisation.file_formats.key_value.targets import open_key_values
from data_pipeline.localisation.file_formats.key_value.tree import (
    MAX_DEPTH,
    KeyValueFile,
    Message,
    Node,
    PluralGroup,
    is_text,
    with_unicode_escapes,
)
from data_pipeline.localisation.file_formats.units import Edit, Entry
from data_pipeline.localisation.markup import BRANCHING_MESSAGE
from data_pipeline.support.charsets import UNICODE, decode, likely_encodings
from data_pipeline.support.errors import InputError

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[][{}]|[^][{}\s,:"\ufeff]+')
_METADATA = re.compile(r"@.+|\$(schema|id|ref|comment)")
_MESSAGE_KEYS = ("message", "defaultMessage", "string")
_BESIDE_MESSAGE = {"description", "placeholders", "id", "context", "developer_comment", "meaning"}
_LOCALE = "@@locale"


class JsonFile(KeyValueFile):
    """A JSON file. The standard library checks and decodes it, but gives no offsets."""

    comma = ","

    @classmethod
    def decode(cls, data: bytes, path: Path, language: str) -> tuple[str, str]:
        return decode(data, likely_encodings([language]), path)

    def parse(self) -> Node:
        try:
            json.loads(self.text.removeprefix("\ufeff"), parse_int=str)
        except json.JSONDecodeError as error:
            line = self.line(error.pos + self.text.startswith("\ufeff"))
            remedy = "for JSON lines, give --input-format jsonl" * (error.msg == "Extra data")
            raise InputError(
                f"{self.path}:{line}: is not valid JSON ({error.msg}); {remedy or 'mend that line'}"
            ) from None
        except RecursionError:
            pass  # The limit below is lower, and names the line.
        self._tokens = _TOKEN.finditer(self.text)
        first = next(self._tokens)
        root = self._node("", "", first.start(), first, 0)
        if root.children is None:
            raise InputError(f"{self.path}:1: has no keys; give a JSON object of messages")
        self._is_arb = ".arb" in self.path.name.lower() or _LOCALE in (n.key for n in root.children)
        described = [node for node in root.children if not _METADATA.fullmatch(node.key)]
        self._find_messages(root, all(map(_is_described_message, described)))
        return root

    def _node(self, key: str, name: str, start: int, token: re.Match[str], depth: int) -> Node:
        if token[0] not in "[{":
            return Node(key, name, start, token.end(), token.span(), is_empty=token[0] == '""')
        if depth >= MAX_DEPTH:
            raise InputError(
                f"{self.path}:{self.line(start)}: nests over {MAX_DEPTH} levels; flatten its keys"
            )
        children = list[Node]()
        while (item := next(self._tokens))[0] not in "]}":
            if token[0] == "{":
                own, value = json.loads(item[0]), next(self._tokens)
                own_name = f"{name}.{own}" if name else own
            else:
                own, own_name, value = f"[{len(children)}]", f"{name}[{len(children)}]", item
            children.append(self._node(own, own_name, item.start(), value, depth + 1))
        inside = (token.end(), item.start())
        return Node(key, name, start, item.end(), inside, children=children, kind=token[0])

    def _find_messages(self, parent: Node, has_descriptions: bool) -> None:
        beside = has_descriptions or _is_described_message(parent, strictly=True)
        for node in parent.children or ():
            is_about = beside and _is_described_message(parent) and node.key not in _MESSAGE_KEYS
            if is_about or _METADATA.fullmatch(node.key):
                node.is_empty = False
            elif node.children is not None:
                self._find_messages(node, has_descriptions)
            elif isinstance(text := self._value(node), str) and is_text(text):
                node.message = _message(text, self._is_arb)

    def _value(self, node: Node) -> Any:
        is_string = node.children is None and self.text[node.value[0]] == '"'
        return json.loads(self.text[slice(*node.value)]) if is_string else None

    def plural_groups(self, parent: Node, pair: tuple[str, str]) -> Iterator[PluralGroup]:
        if not self._is_arb:
            yield from plural_groups(parent, pair)

    def renamed(self, node: Node, key: str) -> str:
        old = _TOKEN.match(self.text, node.start)
        assert old
        return (
            self.spelled(json.dumps(key, ensure_ascii=False), self)
            + self.text[old.end() : node.end]
        )

    def _locales(self) -> list[Node]:
        return [node for node in self.root.children or () if node.key == _LOCALE]

    def check_language(self, language: str) -> None:
        for node in self._locales():
            if not units.fits([found := self._value(node)], [language]):
                raise InputError(
                    f"{self.path}:{self.line(node.start)}: is for {found}, and not {language}; "
                    "check the file's name and the model's languages"
                )

    def language_edits(self, language: str) -> list[Edit]:
        return [node.filled(json.dumps(language.replace("-", "_"))) for node in self._locales()]

    def is_needed(self, node: Node, parent: Node, present: Container[str]) -> bool:
        """A new key comes with its `@key`, but a translated one does not gain it."""
        is_about_file = node.key.startswith("@@") or node.key == "@metadata"
        return not (is_about_file or (node.key.startswith("@") and node.key[1:] in present))

    def spelled(self, text: str, origin: Self) -> str:
        text = with_unicode_escapes(super().spelled(text, origin), "[\ud800-\udfff\u2028\u2029]")
        return text if self.encoding in UNICODE else with_unicode_escapes(text)


def _is_described_message(node: Node, *, strictly: bool = False) -> bool:
    """Whether it is like `{"message": "Open", "description": "A button"}`.

    A dialog may have a `message` and a `description` for users, so only a whole file of such
    objects counts, unless the object is `strictly` one that no dialog looks like.
    """
    keys = {child.key for child in node.children or ()}
    if strictly:
        return "defaultMessage" in keys
    return "defaultMessage" in keys or len(keys - _BESIDE_MESSAGE) == 1 == len(
        keys & {*_MESSAGE_KEYS}
    )


def _message(text: str, is_arb: bool) -> Message:
    is_simple = not BRANCHING_MESSAGE.search(text)
    doubles = is_arb and is_simple and "''" in text and "'" not in text.replace("''", "")

    def write(translations: Sequence[str]) -> str:
        [value] = translations
        if doubles:
            value = value.replace("'", "''")
        elif is_simple and "'{" not in text:
            # ICU would read the French l'{name} as the start of a quotation.
            value = re.sub(r"'(?=\{(?!\{))", "’", value)
        return json.dumps(value, ensure_ascii=False)

    return Message([text.replace("''", "'") if doubles else text], write)


open_json = functools.partial(open_key_values, JsonFile)


def read_entries(data: bytes, path: Path, language: str) -> list[Entry]:
    return JsonFile.read(data, path, language).entries()
