"""Finds the paragraphs among a page's tokens, and what in them is not to be translated."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from data_pipeline.localisation.file_formats.prose.html_tokens import Source, Token
from data_pipeline.localisation.file_formats.prose.pieces import Kind, Piece
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import standard_language
from data_pipeline.support.xml_files import MAX_DEPTH

_CODE = {
    **dict.fromkeys(("code", "kbd", "samp", "var", "tt", "math"), Kind.WORD),
    **dict.fromkeys(("pre", "listing", "xmp", "textarea"), Kind.WORD),
    **dict.fromkeys(("svg", "iframe", "noembed"), Kind.IMAGE),
    "style": Kind.MARK,
    "script": Kind.BREAK,
}
"""The elements whose content is never translated, and what each is to its sentence."""
_CELLS, _SECTIONS = {"td", "th"}, {"thead", "tbody", "tfoot", "caption", "colgroup"}
_ENDS_BEFORE = {
    **{name: {name} for name in ("a", "li", "option")},
    **{name: {"dd", "dt"} for name in ("dd", "dt")},
    **dict.fromkeys(_CELLS, _CELLS),
    **dict.fromkeys(_SECTIONS, _CELLS | _SECTIONS | {"tr"}),
    "tr": _CELLS | {"tr"},
    "optgroup": {"option", "optgroup"},
    "body": {"head"},
}
"""The open elements that a start tag ends, as HTML lets their end tags be left out."""


class _Scope(NamedTuple):
    """What an element's content inherits."""

    start: int = -1
    is_code: bool = False
    is_marked: bool = False
    is_foreign: bool = False

    @property
    def is_kept(self) -> bool:
        return self.is_code or self.is_marked or self.is_foreign


class Page:
    """Tokens, with each start tag matched to the end of its element.

    Attributes:
        tags: The start tags whose attributes are to be translated.
    """

    def __init__(self, tokens: Iterable[Token], source: Source, languages: set[str]) -> None:
        """Text that declares a language other than `languages` is kept."""
        self._tokens: list[Token] = []
        self._languages, self.tags = languages, list[Token]()
        self._ends: dict[int, int] = {}
        """From each start tag to the first token after its element."""
        self._closings: dict[int, int] = {}
        self._kept: set[int] = set()
        self._open = [_Scope()]
        for token in tokens:
            self._add(token)
            if len(self._open) > MAX_DEPTH:
                raise InputError(
                    f"{source.place(token.piece.start)}: nests over {MAX_DEPTH} elements; "
                    "close those that are left open"
                )
        self._close(1, len(self._tokens))

    def _add(self, token: Token) -> None:
        index, kind = len(self._tokens), token.piece.kind
        self._tokens.append(token)
        if not token.name:
            return
        if kind is Kind.CLOSE:
            for depth in range(len(self._open) - 1, 0, -1):
                if self._tokens[start := self._open[depth].start].name == token.name:
                    self._close(depth + 1, index)
                    self._close(depth, index + 1)
                    self._closings[start] = index
                    break
            return
        self._close_implied(token, index)
        scope = self._scope(token, index)
        if token.attributes and not (scope.is_marked or scope.is_foreign or self._open[-1].is_code):
            self.tags.append(token)
        if kind is Kind.OPEN:
            self._open.append(scope)
            if scope.is_kept:
                self._kept.add(index)

    def _close(self, depth: int, end: int) -> None:
        self._ends.update((scope.start, end) for scope in self._open[depth:])
        del self._open[depth:]

    def _close_implied(self, token: Token, index: int) -> None:
        ended = _ENDS_BEFORE.get(token.name, set())
        if token.is_block and token.name not in ("select", "textarea", "meta", "link", "title"):
            ended = ended | {"p"}
        for depth in range(len(self._open) - 1, 0, -1) if ended else ():
            earlier = self._tokens[self._open[depth].start]
            if earlier.name in ended:
                self._close(depth, index)
            elif earlier.is_block or earlier.name == "button":
                break

    def _scope(self, token: Token, index: int) -> _Scope:
        _, is_code, is_marked, is_foreign = self._open[-1]
        if (answer := token.get("translate")) in ("yes", "no", ""):
            is_marked = answer == "no"
        elif "notranslate" in (token.get("class") or "").split():
            is_marked = True
        if language := language_of(token):
            is_foreign = language not in self._languages
        return _Scope(index, is_code or token.name in _CODE, is_marked, is_foreign)

    def paragraphs(self, start: int = 0, end: int | None = None) -> Iterator[list[Piece]]:
        """The stretches of text and inline elements between the tags of blocks."""
        index, end, run = start, len(self._tokens) if end is None else end, list[int]()
        while index < end:
            after = self._ends[index] if index in self._kept else index + 1
            if any(token.is_block for token in self._tokens[index:after]):
                yield from self._paragraph(run)
                run = []
            else:
                run.append(index)
            inner = index + 1
            while inner < after:  # An element inside a kept one may say `translate="yes"`.
                if inner in self._ends and inner not in self._kept:
                    yield from self.paragraphs(inner, self._ends[inner])
                    inner = self._ends[inner]
                else:
                    inner += 1
            index = after
        yield from self._paragraph(run)

    def _paragraph(self, run: list[int]) -> Iterator[list[Piece]]:
        if not any(self._tokens[index].piece.kind is Kind.TEXT for index in run):
            return
        pieces, openings = list[Piece](), list[tuple[int, int]]()
        for index in run:
            piece, name = self._tokens[index][:2]
            if index in self._kept:
                own = [token.piece for token in self._tokens[index : self._ends[index]]]
                kind = _CODE.get(name, Kind.WORD) if index in self._closings else Kind.BREAK
                piece = Piece(kind, "".join(p.text for p in own), piece.start, own[-1].end)
            elif piece.kind is Kind.OPEN:
                # Until its end tag turns up, it must not move, or it would enclose other things.
                openings.append((index, len(pieces)))
                piece = piece._replace(kind=Kind.BREAK)
            elif piece.kind is Kind.CLOSE:
                if openings and self._closings.get(openings[-1][0]) == index:
                    at = openings.pop()[1]
                    pieces[at] = pieces[at]._replace(kind=Kind.OPEN)
                else:
                    openings, piece = [], piece._replace(kind=Kind.BREAK)
            pieces.append(piece)
        yield pieces


def language_of(token: Token) -> str:
    tag = token.get("lang") or token.get("xml:lang") or ""
    # It may be a template's variable.
    return standard_language(tag) if tag[:2].isalpha() else ""
