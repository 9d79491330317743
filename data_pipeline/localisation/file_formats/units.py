"""The types that all file formats share: a `Unit` to train on, and a `Document` to fill in."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

from data_pipeline.localisation.file_formats.size_limits import SizeLimit
from data_pipeline.support.language_tags import standard_language
from data_pipeline.terminology.terms import Request

UNTRANSLATED, FUZZY, OTHER_LANGUAGES = "untranslated", "fuzzy", "in other languages"
NOT_FOR_USE = "obsolete or not to be translated"
NOTE_AUTHOR = "lcmt"
"""Marks the notes that we write, so that a later run can replace them."""


class Unit(NamedTuple):
    """A source text and its translation, as read from a translation memory."""

    source: str
    target: str
    skip_reason: str = ""
    """Why the unit must not be used for training. Empty if it can be used."""


class Entry(NamedTuple):
    """A text of a key-value file, without the format's escapes: `("menu.open", "Open", 3)`."""

    key: str
    text: str
    line: int


class Edit(NamedTuple):
    """A change to a file: `text` replaces the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, eq=False)
class DocumentUnit:
    """A PO entry or an XLIFF unit. It has one empty target, or one for each of its segments."""

    id: str | None = None
    format_flags: tuple[str, ...] = ()
    limits: Sequence[SizeLimit] = ()
    kept_text: str = ""
    """The part of its target that is there already, which counts towards the limits."""
    is_plural: bool = False
    """Its sources are plural forms, and not the parts of one text."""
    note_edits: Callable[[Sequence[str]], list[Edit]] = lambda notes: []
    """Takes a note, or "", for each empty target. Returns edits that replace our earlier notes."""


class EmptyTarget(NamedTuple):
    """A missing translation in a document, and the means to write it into the file."""

    sources: Sequence[str]
    """The texts to translate: one, one for each plural form, or a segmented unit's sentences."""
    place: str
    edits: Callable[[Sequence[str]], list[Edit]]
    """Takes a translation of each source. Returns edits that insert and flag them for review."""
    tags: Mapping[str, str] = MappingProxyType({})
    """Maps each simplified tag in `sources` to the inline element that the file has there."""
    unit: DocumentUnit | None = None
    """The empty targets of one unit follow each other, and share this object."""
    matches: Sequence[Sequence[str]] = ()
    """Full matches that the file offers for it, best first. Each is what `edits` takes."""
    counts: Sequence[tuple[tuple[str, int], ...]] = ()
    """If the sources are plural forms, the `Request.counts` of each."""
    match_edits: Callable[[Sequence[str]], list[Edit]] | None = None
    """Replaces `edits` for a reused translation, if the format marks those differently."""
    check: Callable[[Sequence[str]], str] = lambda texts: ""
    """Takes what `edits` takes. Says why it cannot be written, or returns ""."""

    def describe(self, message: str) -> str:
        """The message with each simplified tag replaced by the file's original tag."""
        return re.sub("<[^<>]*>", lambda tag: self.tags.get(tag[0], tag[0]), message)


class FilledTarget(NamedTuple):
    """A translation that a document has already. It is counted, checked, and perhaps reused."""

    as_empty: EmptyTarget
    """The unit as it would be without a translation. Its `edits` replace the one that it has."""
    texts: Sequence[str]
    """The translation, as `edits` takes it: unescaped, and with the same simplified tags."""
    is_approved: bool = True
    """Whether it may be reused. It is false for a translation that is marked for review."""
    is_locked: bool = False
    """Whether the file forbids changing it."""
    annotations: Collection[str] = ()
    """The tags of comments and similar marks, which need not be on both sides."""
    request: Request | None = None
    """Its own terms, bans and id, if it is a line of JSON."""


class Document(NamedTuple):
    """A localisation file that is open for translation: its text and its empty targets."""

    text: str
    encoding: str
    empty_targets: list[EmptyTarget]
    skipped: list[str]
    """The locations (`file:line`) of targets that look unfinished, but cannot be filled."""
    is_xml: bool = False
    skipped_units: Sequence[tuple[str | None, Unit]] = ()
    """The id and the text of each of `skipped`."""
    source_lang: str = "en"
    filled_targets: Sequence[FilledTarget] = ()
    """The translations that are kept. With `existing`, their places are in that file."""
    untranslatable: int = 0
    """How many other units stay as they are, because they are locked or not to be translated."""
    has_access_keys: bool = True
    """Whether `&`, `_` or `~` before a letter may mark a keyboard shortcut, as in `E&xit`."""
    has_line_breaks: bool = True
    """Whether a line break or tab in a source is layout. If not, it counts as a space."""
    has_escapes: bool = False
    """Whether its edits write any character that the encoding lacks as an escape."""
    write: Callable[[Iterable[Edit]], bytes] | None = None
    """Replaces `edited`, for a file that is an archive or whose edits lie inside each other."""

    def can_hold(self, text: str) -> bool:
        """Whether the file's encoding can represent `text`. XML always can, by using references."""
        if self.is_xml or self.has_escapes:
            return True
        return text.encode(self.encoding, "ignore").decode(self.encoding) == text

    def edited(self, edits: Iterable[Edit]) -> bytes:
        if self.write:
            return self.write(edits)
        parts, done = [], 0
        for start, end, text in sorted(set(edits)):
            parts += [self.text[done:start], text]
            done = end
        return "".join([*parts, self.text[done:]]).encode(self.encoding, "xmlcharrefreplace")


def is_stub(source: str, target: str) -> bool:
    """Whether the target is `__` and the source, as Symfony writes an untranslated message."""
    return target.strip().startswith("__") and target.strip()[2:].strip() == source.strip()


def as_one_line(note: str) -> str:
    """The note without line breaks and control characters, which would end it or spoil the file."""
    return re.sub(r"[\s\0-\x1f\x7f-\x9f\ufffe\uffff]+", " ", note).strip()


def fits(found: Sequence[str | None], wanted: Sequence[str]) -> bool:
    """Whether a file's languages are the wanted ones. A language that it omits always fits."""
    return all(
        not tag or standard_language(tag.partition("@")[0]) == standard_language(code)
        for tag, code in zip(found, wanted, strict=True)
    )
