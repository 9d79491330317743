"""Turns a paragraph into sources with simple tags, and their translations back into pieces."""

import functools
import itertools
import re
from collections.abc import Callable, Sequence

from data_pipeline.localisation.file_formats.prose.pieces import (
    Kind,
    Piece,
    segments,
    split_edges,
    text_of,
)
from data_pipeline.localisation.file_formats.units import Edit, EmptyTarget
from data_pipeline.localisation.markup import TAG

Writer = Callable[[list[Piece]], Edit | None]
"""Takes a translated paragraph. Returns the edit that writes it, or None if there is no way."""

_SPACES = re.compile(r"[ \t\n\r\f]+")
_NOT_TEXT = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_SIMPLE_TAG = re.compile(r"((?:<g\d+>|</g\d+>|<x\d+/>))")


def paragraph_target(
    pieces: Sequence[Piece], place: str, write: Writer, file_text: str = ""
) -> list[EmptyTarget]:
    """A target with a source for each segment of the paragraph, or none if it has no words.

    With `file_text`, reports show the file's own markup in place of the simple tags.
    """
    paragraph = _Paragraph(pieces, write)
    if not paragraph.sources:
        return []
    tags = {
        tag: (file_text[piece.start : piece.end] or piece.text) if file_text else tag
        for tag, piece in paragraph.tags.items()
    }
    return [EmptyTarget(paragraph.sources, place, paragraph.edits, tags, check=paragraph.check)]


class _Paragraph:
    """A paragraph's segments as tagged text, and the piece that each tag stands for."""

    def __init__(self, pieces: Sequence[Piece], write: Writer) -> None:
        self._pieces, self._write = pieces, write
        self._spans, self._numbers = list(segments(pieces)), itertools.count(1)
        self.tags: dict[str, Piece] = {}
        self.sources = [self._source(pieces[span.start : span.stop]) for span in self._spans]
        self._edit = functools.lru_cache(1)(self._written)

    def check(self, texts: Sequence[str]) -> str:
        for source, text in zip(self.sources, texts, strict=True):
            if not self._keeps_tags(source, text):
                return "its tags are not those of the source"
            if not text_of(self._translated(text)).strip():
                return "its translation is empty"
        is_written = list(texts) == self.sources or self._edit(tuple(texts))
        return "" if is_written else "its translation would change the document's structure"

    def edits(self, texts: Sequence[str]) -> list[Edit]:
        if list(texts) == self.sources or self.check(texts):
            return []
        return list(filter(None, [self._edit(tuple(texts))]))

    def _source(self, pieces: Sequence[Piece]) -> str:
        parts, still_open = [], []
        for is_text, group in itertools.groupby(pieces, lambda piece: piece.kind is Kind.TEXT):
            if is_text:
                # Text that looks like a tag gets a tag of its own, so that it comes back as text.
                text = _SPACES.sub(" ", text_of(list(group)))
                parts.append(TAG.sub(lambda tag: self._single(Piece(Kind.TEXT, tag[0])), text))
                continue
            for piece in group:
                if piece.kind is Kind.OPEN:
                    still_open.append(next(self._numbers))
                    parts.append(self._named(f"<g{still_open[-1]}>", piece))
                elif piece.kind is Kind.CLOSE:
                    parts.append(self._named(f"</g{still_open.pop()}>", piece))
                elif piece.kind is Kind.MARK:  # The model is shown no word for an empty pair.
                    number = next(self._numbers)
                    parts.append(self._named(f"<g{number}>", piece))
                    parts.append(self._named(f"</g{number}>", Piece(Kind.TEXT)))
                else:
                    parts.append(self._single(piece))
        return "".join(parts)

    def _single(self, piece: Piece) -> str:
        return self._named(f"<x{next(self._numbers)}/>", piece)

    def _named(self, tag: str, piece: Piece) -> str:
        self.tags[tag] = piece
        return tag

    def _keeps_tags(self, source: str, text: str) -> bool:
        found = [tag for tag in _SIMPLE_TAG.findall(text) if tag in self.tags]
        still_open = []
        for tag in found:
            if tag.startswith("<g"):
                still_open.append(tag)
            elif tag.startswith("</") and (not still_open or still_open.pop()[1:] != tag[2:]):
                return False
        return sorted(found) == sorted(_SIMPLE_TAG.findall(source))

    def _translated(self, text: str) -> list[Piece]:
        text = _SPACES.sub(" ", _NOT_TEXT.sub("", text)).strip()
        pieces = [self.tags.get(part) or Piece(Kind.TEXT, part) for part in _SIMPLE_TAG.split(text)]
        joined: list[Piece] = []
        for is_text, group in itertools.groupby(pieces, lambda piece: piece.kind is Kind.TEXT):
            own = list(group)
            parts = split_edges(text_of(own))
            joined += [Piece(Kind.TEXT, part) for part in parts if part] if is_text else own
        return joined

    def _written(self, texts: Sequence[str]) -> Edit | None:
        pieces, done = list[Piece](), 0
        for span, source, text in zip(self._spans, self.sources, texts, strict=True):
            if text != source:
                pieces += [*self._pieces[done : span.start], *self._translated(text)]
                done = span.stop
        return self._write([*pieces, *self._pieces[done:]])
