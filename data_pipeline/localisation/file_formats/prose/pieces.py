"""A paragraph as a flat list of text and markup, and the segments of it that are translated."""

import enum
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Kind(enum.Enum):
    """The part that a piece plays in its sentence."""

    TEXT = enum.auto()
    OPEN = enum.auto()
    CLOSE = enum.auto()
    """Within a paragraph, these two are always paired and well nested."""
    WORD = enum.auto()
    """Is read as a word, but stays as it is: code, a field, an address."""
    IMAGE = enum.auto()
    """A word inside a sentence, and a decoration at its edge."""
    MARK = enum.auto()
    """Is not read: a bookmark, a comment, a footnote's number."""
    BREAK = enum.auto()
    """Ends a segment: a line break, a tab."""


class Piece(NamedTuple):
    """A stretch of text or one item of markup, with its offsets in the file."""

    kind: Kind
    text: str = ""
    start: int = 0
    end: int = 0
    """Is 0 for a piece that is not in the file, such as a translation."""
    stands_alone: bool = False
    """It opens a link or a button, which in a menu has nothing to do with the next one."""
    detail: str = ""
    """What its format needs to write it."""


_NOT_READ = re.compile(r"[\s¶§#\u200b\ufeff]*")
"""Spaces, and the signs that stand for a link to a heading."""


def segments(pieces: Sequence[Piece]) -> Iterator[range]:
    """The ranges of pieces that are each translated as one text.

    Spaces and marks at the edges are left out, and so is a pair that encloses the whole text.
    """
    waiting = [range(len(pieces))]
    while waiting:
        items = _items(pieces, waiting.pop())
        parts = _parts(pieces, items)
        if len(parts) != 1:
            waiting += [range(part[0].start, part[-1].stop) for part in reversed(parts)]
        elif read := [item for item in parts[0] if _is_read(pieces, item)]:
            whole = range(read[0].start, read[-1].stop)
            if len(read) == 1 and len(whole) > 1:
                waiting.append(whole[1:-1])
            elif has_letters(text_of(pieces[whole.start : whole.stop])):
                yield whole


def text_of(pieces: Sequence[Piece]) -> str:
    return "".join(piece.text for piece in pieces if piece.kind is Kind.TEXT)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def split_edges(text: str) -> tuple[str, str, str]:
    """The leading space, the rest, and the trailing space."""
    start = len(text) - len(text.lstrip())
    end = max(start, len(text.rstrip()))
    return text[:start], text[start:end], text[end:]


def _items(pieces: Sequence[Piece], span: range) -> list[range]:
    """Each outermost pair with its content, and each piece between them."""
    cuts, depth = [span.start], 0
    for index in span:
        depth += (pieces[index].kind is Kind.OPEN) - (pieces[index].kind is Kind.CLOSE)
        if not depth:
            cuts.append(index + 1)
    return list(itertools.starmap(range, itertools.pairwise(cuts)))


def _is_read(pieces: Sequence[Piece], item: range) -> bool:
    own = pieces[item.start : item.stop]
    return any(piece.kind is Kind.WORD for piece in own) or not _NOT_READ.fullmatch(text_of(own))


def _parts(pieces: Sequence[Piece], items: list[range]) -> list[list[range]]:
    """Splits at breaks, or else between pairs that no words of their own join into a sentence."""
    lines = itertools.groupby(items, lambda item: pieces[item.start].kind is Kind.BREAK)
    parts = [list(line) for is_break, line in lines if not is_break]
    if len(parts) != 1 or has_letters(text_of([pieces[item.start] for item in items])):
        return parts
    line, cuts = parts[0], []
    pairs = [at for at, item in enumerate(line) if len(item) > 1]
    for before, at in itertools.pairwise(pairs):
        first, second = line[before], line[at]
        # A style sheet must be setting apart what would read as `PriceTen euros`.
        left, right = (text_of(pieces[item.start : item.stop]) for item in (first, second))
        touch = before + 1 == at and left[-1:].islower() and right[:1].isupper()
        if touch or (pieces[first.start].stands_alone and pieces[second.start].stands_alone):
            cuts += [before + 1, at]
    return [line[a:b] for a, b in itertools.pairwise([0, *cuts, len(line)]) if a < b]
