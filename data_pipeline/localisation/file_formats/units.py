"""The types that all file formats share: a `Unit` to train on, and a `Document` to fill in."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from data_pipeline.support.language_tags import standard_language

UNTRANSLATED, FUZZY, OTHER_LANGUAGES = "untranslated", "fuzzy", "in other languages"
NOT_FOR_USE = "obsolete or not to be translated"


class Unit(NamedTuple):
    """A source text and its translation, as read from a translation memory."""

    source: str
    target: str
    skip_reason: str = ""
    """Why the unit must not be used for training. Empty if it can be used."""


class Edit(NamedTuple):
    """A change to a file: `text` replaces the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


class EmptyTarget(NamedTuple):
    """A missing translation in a document, and the means to write it into the file."""

    sources: Sequence[str]
    """The texts to translate: one, a singular and a plural, or a segmented unit's sentences."""
    place: str
    edits: Callable[[Sequence[str]], list[Edit]]
    """Takes a translation of each source. Returns edits that insert and flag them for review."""
    tags: Mapping[str, str] = MappingProxyType({})
    """Maps each simplified tag in `sources` to the inline element that the file has there."""

    def describe(self, message: str) -> str:
        """The message with each simplified tag replaced by the file's original tag."""
        return re.sub("<[^<>]*>", lambda tag: self.tags.get(tag[0], tag[0]), message)


class Document(NamedTuple):
    """A localisation file that is open for translation: its text and its empty targets."""

    text: str
    encoding: str
    empty_targets: list[EmptyTarget]
    skipped: list[str]
    """The locations (`file:line`) of targets that look unfinished, but cannot be filled."""
    is_xml: bool = False

    def can_hold(self, text: str) -> bool:
        """Whether the file's encoding can represent `text`. XML always can, by using references."""
        return self.is_xml or text.encode(self.encoding, "ignore").decode(self.encoding) == text

    def edited(self, edits: Iterable[Edit]) -> bytes:
        parts, done = [], 0
        for start, end, text in sorted(set(edits)):
            parts += [self.text[done:start], text]
            done = end
        return "".join([*parts, self.text[done:]]).encode(self.encoding, "xmlcharrefreplace")


def fits(found: Sequence[str | None], wanted: Sequence[str]) -> bool:
    """Whether a file's languages are the wanted ones. A language that it omits always fits."""
    return all(
        not tag or standard_language(tag.partition("@")[0]) == standard_language(code)
        for tag, code in zip(found, wanted, strict=True)
    )
