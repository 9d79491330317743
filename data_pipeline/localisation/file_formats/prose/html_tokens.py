"""Reads HTML into tags and text, each with its offsets, so that a page can be edited in place."""

import bisect
import html
import html.entities
import re
from collections.abc import Callable, Iterator, Mapping
from html.parser import HTMLParser
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from data_pipeline.localisation.file_formats.prose.pieces import Kind, Piece
from data_pipeline.support.errors import InputError

MAX_TOKENS = 2_000_000

_BLOCK_NAMES = """address article aside blockquote body caption center col colgroup datalist dd
    details dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4
    h5 h6 head header hgroup hr html legend li link listing main menu meta nav noframes noscript ol
    optgroup option p pre search section select summary table tbody td template textarea tfoot th
    thead title tr ul xmp"""
_BLOCKS = frozenset(_BLOCK_NAMES.split())
_FORMATTING = """abbr b bdi bdo big cite del dfn em font i ins mark q s small span strike strong sub
    sup u"""
_RUNS_ON = frozenset(_FORMATTING.split())
_EMPTY = {
    "br": Kind.BREAK,
    **dict.fromkeys(("img", "input", "embed"), Kind.IMAGE),
    **dict.fromkeys(("area", "base", "basefont", "col", "frame", "hr", "link"), Kind.MARK),
    **dict.fromkeys(("meta", "param", "source", "track", "wbr"), Kind.MARK),
}
TEMPLATE_CODE = (
    r"(?P<BREAK>\{%(?:(?!\{%).)*?%}|<%(?!=)(?:(?!<%).)*?%>|\{#(?:(?!\{#).)*?#}"
    r"|\{\{[-\s]{0,9}(?:[#/^]|(?:if|else|end|range|with)\b)(?:(?!\{\{).)*?}})"
    r"|\{?\{\{(?:(?!\{\{).)*?}}}?|<%(?:(?!<%).)*?%>"
)
"""Statements and values of templates. A group's name is a `Kind`, and the default is a word."""
_FORMULA = r"\\\((?:(?!\\\().)*?\\\)|\\\[(?:(?!\\\[).)*?\\]"
_PROTECTED = re.compile(rf"{TEMPLATE_CODE}|{_FORMULA}|(?P<entity>&[A-Za-z][\w.-]*;)", re.DOTALL)
_SPACES = re.compile(r"(?:\s|&nbsp;|&#(?:9|10|13|32|160|[xX][aA]0);)+")
_ATTRIBUTE = re.compile(r"""([^\s/>][^\s/=>]*)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")


class Attribute(NamedTuple):
    """An attribute's value as it is written, and its offsets, which include its quotes."""

    value: str
    start: int
    end: int


class Token(NamedTuple):
    """A piece of a page. A start or an end tag is `OPEN` or `CLOSE`, though it may lack a pair."""

    piece: Piece
    name: str = ""
    is_block: bool = False
    attributes: Mapping[str, Attribute] = MappingProxyType({})

    def get(self, name: str) -> str | None:
        """An attribute's value in lower case."""
        return self.attributes[name].value.strip().lower() if name in self.attributes else None


class Source:
    """A file's text and name."""

    def __init__(self, text: str, path: Path) -> None:
        self.text, self.path = text, path
        self._line_ends = [match.start() for match in re.finditer("\r\n?|\n", text)]

    def place(self, offset: int) -> str:
        return f"{self.path}:{bisect.bisect_left(self._line_ends, offset) + 1}"


def text_pieces(
    raw: str,
    offset: int,
    protected: re.Pattern[str] = _PROTECTED,
    unescape: Callable[[str], str] = html.unescape,
) -> Iterator[Piece]:
    """The text that is written as `raw`, apart from its outer spaces and its `protected` spans."""

    def plain(start: int, end: int) -> Iterator[Piece]:
        spans = (match.span() for match in _SPACES.finditer(raw, start, end))
        cuts = [cut for span in spans if span[0] == start or span[1] == end for cut in span]
        for left, right in zip([start, *cuts], [*cuts, end], strict=True):
            if left < right:
                yield Piece(Kind.TEXT, unescape(raw[left:right]), offset + left, offset + right)

    done = 0
    for match in protected.finditer(raw):
        if match.lastgroup == "entity" and match[0][1:] in html.entities.html5:
            continue
        yield from plain(done, match.start())
        kind, done = Kind.__members__.get(match.lastgroup or "", Kind.WORD), match.end()
        yield Piece(kind, unescape(match[0]), offset + match.start(), offset + done)
    yield from plain(done, len(raw))


def html_tokens(
    text: str, source: Source, offset: int = 0, *, is_whole: bool = False
) -> Iterator[Token]:
    """The tokens of `text`, which starts at `offset` in the file.

    If it ends inside a tag, a comment or a script, it is refused if it `is_whole`.
    """
    if text.count("<") > MAX_TOKENS:
        raise InputError(
            f"{source.path}: has over {MAX_TOKENS:,} tags; split it into several files"
        )
    parser = _Parser(text)
    if is_whole and parser.end < len(text):
        raise InputError(
            f"{source.place(offset + parser.end)}: a tag, comment or script starts here and never "
            "ends; close it, or write its < as &lt;"
        )
    ends = [start for start, _, _ in parser.found[1:]] + [parser.end]
    for (start, kind, name), end in zip(parser.found, ends, strict=False):
        raw = text[start:end]
        if kind is Kind.TEXT:
            yield from map(Token, text_pieces(raw, offset + start))
            continue
        attributes: dict[str, Attribute] = {}
        for match in _ATTRIBUTE.finditer(raw, len(name) + 1) if name else ():
            value = match[2] or ""
            left, right = (offset + start + max(at, 0) for at in match.span(2))
            value = value[1:-1] if value.startswith(("'", '"')) else value
            attributes.setdefault(match[1].lower(), Attribute(value, left, right))
        piece = Piece(kind, "", offset + start, offset + end, name not in _RUNS_ON)
        yield Token(piece, name, name in _BLOCKS, attributes)
    if parser.end < len(text):
        yield Token(Piece(Kind.BREAK, "", offset + parser.end, offset + len(text)))


class _Parser(HTMLParser):
    """Lists where each token of a text starts. `end` is where the last complete one ends."""

    CDATA_CONTENT_ELEMENTS = ("script", "style", "xmp", "iframe", "noembed", "textarea", "title")  # type: ignore[misc]

    def __init__(self, text: str) -> None:
        super().__init__()
        self.found: list[tuple[int, Kind, str]] = []
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        # The space tells the parser that no entity is cut off. `close` would take what is
        # unfinished for text, in quadratic time.
        self.feed(text + " ")
        self.end = min(len(text), self._offset())

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def _add(self, kind: Kind, name: str = "") -> None:
        if kind is not Kind.TEXT or not self.found or self.found[-1][1] is not Kind.TEXT:
            self.found.append((self._offset(), kind, name))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._add(_EMPTY.get(tag, Kind.OPEN), tag)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._add(_EMPTY.get(tag, Kind.MARK), tag)

    def handle_endtag(self, tag: str) -> None:
        self._add(Kind.CLOSE, tag)

    def handle_data(self, data: str) -> None:
        self._add(Kind.TEXT)

    def handle_comment(self, data: str) -> None:
        # Internet Explorer's conditions and a server's includes must stay in their order.
        self._add(Kind.BREAK if data.startswith(("[", "#", "<!")) else Kind.MARK)

    def handle_decl(self, decl: str) -> None:
        self._add(Kind.BREAK)

    handle_pi = unknown_decl = handle_decl  # type: ignore[assignment]

    def parse_pi(self, i: int) -> int:
        """PHP's code may have a `>` before its end."""
        if not self.rawdata.startswith(("<?php", "<?="), i):
            return super().parse_pi(i)
        return self._up_to("?>", i)

    def parse_html_declaration(self, i: int) -> int:
        """Some versions of the parser fail on a `<![` that they do not know."""
        if not self.rawdata.startswith("<![", i):
            return super().parse_html_declaration(i)
        return self._up_to("]]>" if self.rawdata.startswith("<![CDATA[", i) else ">", i)

    def _up_to(self, ending: str, start: int) -> int:
        if (end := self.rawdata.find(ending, start)) < 0:
            return -1
        self._add(Kind.BREAK)
        return end + len(ending)
