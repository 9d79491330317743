"""A text with inline tags, which can be read with them or without them."""

import bisect
import enum
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from data_pipeline.morphology.words import Span

BREAK = "\u2029"
"""The space that stands for a tag such as `<br>` or `<li>`. No sentence runs across it."""


class Role(enum.Enum):
    """What a piece is. `SPACE` is one that only the plain text has, where tags part two words."""

    TEXT = enum.auto()
    SPACE = enum.auto()
    OPENING = enum.auto()
    CLOSING = enum.auto()
    STANDALONE = enum.auto()


class Piece(NamedTuple):
    """A tag, or a stretch of text. White space beside a tag is a piece of its own."""

    text: str
    role: Role = Role.TEXT

    @property
    def is_tag(self) -> bool:
        return self.role not in (Role.TEXT, Role.SPACE)

    @property
    def has_words(self) -> bool:
        return self.role is Role.TEXT and not self.text.isspace()


@dataclass(frozen=True)
class TaggedText:
    """A text in pieces. Its opening and closing tags are well nested.

    For `Click <b>Save</b>.`, `plain` is `Click Save.`, and `tags` is `{2: 6, 4: 10}`.
    """

    pieces: tuple[Piece, ...]

    @classmethod
    def untagged(cls, text: str) -> "TaggedText":
        return cls((Piece(text),))

    @functools.cached_property
    def plain(self) -> str:
        return "".join(piece.text for piece in self.pieces if not piece.is_tag)

    @functools.cached_property
    def tagged(self) -> str:
        return "".join(piece.text for piece in self.pieces if piece.role is not Role.SPACE)

    @functools.cached_property
    def tags(self) -> dict[int, int]:
        """From each tag's index among the pieces to its offset in `plain`."""
        return {i: self._offsets[0][i] for i, piece in enumerate(self.pieces) if piece.is_tag}

    def tagged_span(self, span: Span) -> Span:
        """Where a span of `plain` is in `tagged`. It takes in no tag at either end."""
        plain, tagged = self._offsets
        first, last = (
            bisect.bisect_right(plain, span[0]) - 1,
            bisect.bisect_left(plain, span[1]) - 1,
        )
        return tagged[first] + span[0] - plain[first], tagged[last] + span[1] - plain[last]

    def edited(self, edit: Callable[[str], str]) -> "TaggedText":
        return TaggedText(tuple(Piece(edit(text), role) for text, role in self.pieces))

    @functools.cached_property
    def _offsets(self) -> list[list[int]]:
        """Where each piece starts in `plain`, and where in `tagged`."""
        plain = (len(piece.text) * (not piece.is_tag) for piece in self.pieces)
        tagged = (len(piece.text) * (piece.role is not Role.SPACE) for piece in self.pieces)
        return [list(itertools.accumulate(lengths, initial=0)) for lengths in (plain, tagged)]


def joints(pieces: Sequence[Piece]) -> Iterator[range]:
    """Each run of tags and white space between two stretches of text, or at either end."""
    for has_words, run in itertools.groupby(range(len(pieces)), lambda i: pieces[i].has_words):
        if not has_words:
            indices = list(run)
            yield range(indices[0], indices[-1] + 1)
