"""What the key-value formats share: a file as a tree of keys, each with its place in the text."""

import bisect
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, Self

from data_pipeline.localisation.file_formats.units import Edit, Entry
from data_pipeline.localisation.plurals import Counts
from data_pipeline.support.errors import InputError

MAX_BYTES = 2**25
MAX_DEPTH = 100
_NOT_TEXT = re.compile(r"\s*(true|false|null|#[\dA-Fa-f]{3,8})?\s*")


class Message(NamedTuple):
    """A value that is text, and the means to write its translation.

    Attributes:
        sources: The text without its escapes. Only a Java `choice` has several.
        write: Takes a translation of each source, and returns the value in the format's syntax.
        format_flags: As in `Request`.
        tags: As in `EmptyTarget`.
        counts: As in `EmptyTarget`.
        problem: Why no translation of it can be written.
    """

    sources: Sequence[str]
    write: Callable[[Sequence[str]], str]
    format_flags: tuple[str, ...] = ()
    tags: Mapping[str, str] = MappingProxyType({})
    counts: Sequence[Counts] = ()
    problem: str = ""

    def check(self, translations: Sequence[str]) -> str:
        return self.problem


@dataclass(eq=False)
class Node:
    """A key with its value, which is text, other keys, or something to be kept as it is.

    Attributes:
        key: Tells it from its siblings, and is the same in every language's file.
        name: Its full name, for users: `menu.open`, `planets[2]`.
        start: With `end`, the offsets of the key and its value.
        value: The offsets of the value. For a container, of what is between its brackets.
        frame: What a new value needs before and after it, as in place of `<string/>`'s `/>`.
        message: None unless the value is text.
        is_empty: Whether the value is an empty string.
        children: None unless it is a container.
        kind: What sort of container it is, where the format has several.
    """

    key: str
    name: str
    start: int
    end: int
    value: tuple[int, int]
    frame: tuple[str, str] = ("", "")
    message: Message | None = None
    is_empty: bool = False
    children: list["Node"] | None = field(default=None, repr=False)
    kind: str = ""

    @property
    def texts(self) -> list[str]:
        return list(self.message.sources if self.message else ())

    def filled(self, value: str) -> Edit:
        return Edit(*self.value, self.frame[0] + value + self.frame[1])

    def walk(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Node"]]:
        """This node and all below it, each with the keys that lead to it."""
        yield path, self
        for child in self.children or ():
            yield from child.walk((*path, child.key))


class PluralGroup(NamedTuple):
    """Sibling keys that are the plural forms of one message.

    Attributes:
        forms: The source's nodes, by CLDR category.
        key: Gives the key of a category in the target.
        is_ordinal: Whether the forms are those of `1st` and `2nd`.
    """

    forms: Mapping[str, Node]
    key: Callable[[str], str | None]
    is_ordinal: bool = False


class KeyValueFile:
    """A parsed file of one language. A format defines `decode` and `parse`, and what it adds."""

    comma = ""
    """What divides two siblings, besides white space."""
    has_access_keys = False

    def __init__(self, text: str, encoding: str, path: Path) -> None:
        self.text, self.encoding, self.path = text, encoding, path
        self._line_ends = [match.end() for match in re.finditer(r"\r\n?|\n", text)]
        self.newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        self.root = self.parse()

    @classmethod
    def read(cls, data: bytes, path: Path, language: str) -> Self:
        if len(data) > MAX_BYTES:
            raise InputError(f"{path}: is over {MAX_BYTES >> 20} MB; split it into several files")
        return cls(*cls.decode(data, path, language), path)

    @classmethod
    def decode(cls, data: bytes, path: Path, language: str) -> tuple[str, str]:
        """The text and its encoding."""
        raise NotImplementedError

    def parse(self) -> Node:
        raise NotImplementedError

    def plural_groups(self, parent: Node, pair: tuple[str, str]) -> Iterable[PluralGroup]:
        return ()

    def renamed(self, node: Node, key: str) -> str:
        """The text of a plural form under another key."""
        raise NotImplementedError

    def check_language(self, language: str) -> None:
        """Refuses a file that says it is in another language."""

    def language_edits(self, language: str) -> Iterable[Edit]:
        """The edits that make the file say it is in this language."""
        return ()

    def is_needed(self, node: Node, parent: Node, present: Container[str]) -> bool:
        """Whether a translated file that has only the `present` siblings must gain the node."""
        return True

    def spelled(self, text: str, origin: Self) -> str:
        """A part of the file `origin`, as this file must have it."""
        return re.sub(r"\r\n?|\n", self.newline, text)

    def filled(self, node: Node, value: str) -> list[Edit]:
        """The edits that give the node a new value."""
        return [node.filled(value)]

    def declarations(self, added: str, origin: Self) -> Iterable[Edit]:
        """The edits that declare what the text `added` from `origin` uses."""
        return ()

    def gap(self, node: Node) -> str:
        """The white space that goes before a new sibling of the node."""
        before = self.text[max(0, node.start - 200) : node.start]
        indent = before[len(before.rstrip(" \t")) :]
        starts_line = before.rstrip(" \t").endswith(("\n", "\r"))
        return self.newline * starts_line + indent

    def line(self, offset: int) -> int:
        return bisect.bisect(self._line_ends, offset) + 1

    def edited(self, edits: Iterable[Edit]) -> Self:
        parts, done = [], 0
        for start, end, text in sorted(edits):
            parts += [self.text[done:start], text]
            done = end
        text = "".join([*parts, self.text[done:]])
        return type(self)(text, self.encoding, self.path) if parts else self

    def entries(self) -> list[Entry]:
        """The file's texts, in its order. A key that has an empty string is listed too."""
        nodes = [node for _, node in self.root.walk() if node.message or node.is_empty]
        return [Entry(node.name, "\n".join(node.texts), self.line(node.start)) for node in nodes]


def is_text(value: str) -> bool:
    """Whether a string is meant for a reader, and is not empty, a switch or a colour."""
    return not _NOT_TEXT.fullmatch(value)


def with_unicode_escapes(text: str, characters: str = r"[^\0-\x7f]") -> str:
    """The text with `\\uXXXX` for these characters, which JSON, Java and Android all read."""

    def escape(match: re.Match[str]) -> str:
        units = match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(f"\\u{unit}" for unit in units)

    return re.sub(characters, escape, text)
