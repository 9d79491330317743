"""What every kind of memory is read into, and what every kind of document offers to fill."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from data_pipeline.support.language_tags import standard_language

UNTRANSLATED, FUZZY, OTHER_LANGUAGES = "untranslated", "fuzzy", "in other languages"
NOT_FOR_USE = "obsolete or not to be translated"


class Unit(NamedTuple):
    source: str
    target: str
    skip_reason: str = ""
    """Why it is no use for training."""


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class EmptyTarget(NamedTuple):
    """An empty target."""

    sources: Sequence[str]
    """One, or a singular and a plural, or a unit's marked sentences."""
    place: str
    edits: Callable[[Sequence[str]], list[Edit]]
    """The changes to the file's text that put in the translations and mark them for review."""
    tags: Mapping[str, str] = MappingProxyType({})
    """What the file has for each tag that stands in `sources` for an inline element."""

    def describe(self, message: str) -> str:
        """With the file's own tags."""
        return re.sub("<[^<>]*>", lambda tag: self.tags.get(tag[0], tag[0]), message)


class Document(NamedTuple):
    text: str
    encoding: str
    empty_targets: list[EmptyTarget]
    skipped: list[str]
    """The places of targets that look unfinished, but are not empty."""
    is_xml: bool = False

    def can_hold(self, text: str) -> bool:
        """XML can spell any character in any encoding."""
        return self.is_xml or text.encode(self.encoding, "ignore").decode(self.encoding) == text

    def edited(self, edits: Iterable[Edit]) -> bytes:
        parts, done = [], 0
        for start, end, text in sorted(set(edits)):
            parts += [self.text[done:start], text]
            done = end
        return "".join([*parts, self.text[done:]]).encode(self.encoding, "xmlcharrefreplace")


def fits(found: Sequence[str | None], wanted: Sequence[str]) -> bool:
    """Whether a file's languages are the wanted ones, as far as it names them."""
    return all(
        not tag or standard_language(tag.partition("@")[0]) == standard_language(own)
        for tag, own in zip(found, wanted, strict=True)
    )
