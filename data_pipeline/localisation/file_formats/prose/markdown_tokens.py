"""Reads CommonMark, with GitHub's extensions, into the tokens that HTML is read into.

Each piece's `text` is what the parser finds there: its text, or a name in `MARKUP` marks. So a
translated paragraph is written rightly if parsing it gives its pieces' texts.
"""

import html
import html.entities
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

from data_pipeline.localisation.file_formats.prose.html_tokens import (
    TEMPLATE_CODE,
    Source,
    Token,
    html_tokens,
    text_pieces,
)
from data_pipeline.localisation.file_formats.prose.pieces import Kind, Piece
from data_pipeline.support.errors import InputError

MAX_MARKS = 500_000
"""Lines, list items and signs of markup. The parser returns all that it finds at once."""
MARKUP = "\0{}\0"
EMPHASIS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
ADDRESS, HTML_BLOCK = "Address", "HtmlBlock"

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_GFM
)
_SINGLE = {
    **dict.fromkeys(("Code", "InlineMath", "DisplayMath"), Kind.WORD),
    "FootnoteReference": Kind.MARK,
    "HardBreak": Kind.BREAK,
}
_FRONT_MATTER = re.compile(
    r"\A\ufeff?(?:(?:\s*\n)?(?:---[ \t\r]*\n(?=\s*[\w\"'-]+ *:|#|---).*?^(?:---|\.\.\.)"
    r"|\+\+\+[ \t\r]*\n.*?^\+\+\+)[ \t\r]*$)?",
    re.DOTALL | re.MULTILINE,
)
# What site generators read: attributes, wiki links and emoji. GitHub links a bare address.
_PROTECTED = re.compile(
    rf"{TEMPLATE_CODE}|(?P<MARK>\{{ ?[#.:][^{{}}]{{1,200}}}})"
    r"|(?<!\\)\[\[[^][]{1,200}]]|(?<!\\)\[(?:TOC|\^\w{1,50})]|(?<![\w:]):[a-z][a-z\d_+-]{1,40}:(?!\w)"
    r"|\b(?:https?://|www\.)(?:[^\s<()]|\([^\s<()]*\))*(?:[\w/=#-]|\([^\s<()]*\))"
)
_DIRECTIVE = re.compile(r"!!!|\?\?\?|:::|=== +\"|\[![\w-]+]|--8<--|\{%.*%}\s*$|\{:.*}\s*$")
"""A line that a site generator needs on its own, such as the head of an admonition."""
_AFTER_SLASH = re.compile(r"(?<=/)_+(?=[^\W_])")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w+;")


class Event(NamedTuple):
    """What the parser found. `edge` is `Start` or `End` for an element that has content."""

    edge: str
    name: str
    value: Any
    start: int
    end: int


def events_of(text: str) -> Iterator[Event]:
    """The offsets count bytes of UTF-8."""
    # The parser does not know bare addresses, and would see emphasis in `.../__init__.py`.
    text = re.sub(r"https?://[^\s<>]+", lambda url: _AFTER_SLASH.sub(_as_hyphens, url[0]), text)
    for event, span in pyromark.events_with_range(text, options=_OPTIONS):
        name, value = _named(event)
        edge = name if name in ("Start", "End") else ""
        yield Event(edge, *(_named(value) if edge else (name, value)), span["start"], span["end"])


def _as_hyphens(match: re.Match[str]) -> str:
    return "-" * len(match[0])


def _named(item: Any) -> tuple[str, Any]:
    return (item, None) if isinstance(item, str) else next(iter(item.items()))


def reading_of(event: Event) -> str:
    if event.name in ("Text", "SoftBreak"):
        return event.value or " "
    return MARKUP.format(event.edge + event.name)


def _unescape(raw: str) -> str:
    def plain(match: re.Match[str]) -> str:
        is_entity = match[0][1] == "#" or match[0][1:] in html.entities.html5
        return match[1] or (html.unescape(match[0]) if is_entity else match[0])

    return _ESCAPE.sub(plain, raw)


class Reader:
    """Reads a Markdown file. A paragraph's tokens follow each other without gaps.

    Attributes:
        html_edges: The offsets at which the blocks of HTML start and end, in order.
    """

    def __init__(self, source: Source) -> None:
        self._source, text = source, source.text
        if len(re.findall(r"[\n>*_|\[`~]|[-+.)] ", text)) > MAX_MARKS:
            raise InputError(
                f"{source.path}: has over {MAX_MARKS:,} lines and marks; split it into parts"
            )
        # The parser would take a lone CR for text, and front matter anywhere in the file.
        text = re.sub("\r(?!\n)", "\n", text)
        self._text = text = _FRONT_MATTER.sub(lambda matter: "\n" * len(matter[0]), text)
        events, data = list(events_of(text)), text.encode()
        offsets, done = {0: 0}, 0
        for at in sorted({at for event in events for at in event[3:]}):
            offsets[at], done = offsets[done] + len(data[done:at].decode()), at
        self._events = (e._replace(start=offsets[e.start], end=offsets[e.end]) for e in events)
        self.html_edges: list[int] = []

    def tokens(self) -> Iterator[Token]:
        inline: list[Event] = []
        for event in self._events:
            is_inline = event.name in (*EMPHASIS, "Link", "Image") or not event.edge
            if is_inline and event.name not in ("Rule", "TaskListMarker"):
                inline.append(event)
                continue
            if (event.edge, event.name) == ("End", HTML_BLOCK):
                self.html_edges += [event.start, event.end]
                yield from self._html_block(inline)
            elif (event.edge, event.name) != ("End", "CodeBlock"):
                yield from self._inline(inline)
            inline = []
            # An element that one block of HTML opens may be closed by a later one.
            kind = {"Start": Kind.OPEN, "End": Kind.CLOSE}.get(event.edge)
            name = event.name if kind and event.name != HTML_BLOCK else ""
            yield Token(Piece(kind or Kind.BREAK, "", event.start, event.start), name, True)

    def _html_block(self, lines: list[Event]) -> Iterator[Token]:
        parts, start = [], lines[0].start
        for line in lines:  # The marks of a quote or list become spaces, to keep the offsets.
            parts += [" " * (line.start - start), self._text[line.start : line.end]]
            start = line.end
        is_first = True
        for token in html_tokens("".join(parts), self._source, lines[0].start):
            # The block is HTML because of its first tag and the line break after it, so they stay.
            yield token._replace(is_block=True) if is_first else token
            is_first &= token.piece.kind is Kind.TEXT

    def _inline(self, events: list[Event]) -> Iterator[Token]:
        text, done, is_directive = self._text, 0, False
        events = self._joined(events)
        closed = {
            re.split(r"[\s>]", event.value[2:])[0].lower()
            for event in events
            if event.name == "InlineHtml" and event.value.startswith("</")
        }
        openings: list[Event] = []
        for index, event in enumerate(events):
            edge, name, _, start, end = event
            reading = reading_of(event)
            if not index or events[index - 1].name.endswith("Break"):
                is_directive = bool(name == "Text" and _DIRECTIVE.match(text[start:end]))
            if edge:
                piece = (
                    self._opening(event)
                    if edge == "Start"
                    else self._closing(event, done, openings.pop())
                )
                openings += [event] * (edge == "Start")
                yield Token(piece, name)
                end = piece.end
            elif name.endswith("Break"):
                after = events[index + 1] if index + 1 < len(events) else event._replace(start=end)
                end = text.index("]", end) if after.edge == "End" else after.start
                stays = is_directive or _DIRECTIVE.match(text[end : after.end])
                kind = Kind.BREAK if stays or name == "HardBreak" else Kind.TEXT
                yield Token(Piece(kind, reading, done or start, end))
            elif name == "InlineHtml":
                yield self._inline_html(event, closed)
            elif name != "Text":
                yield Token(Piece(_SINGLE[name], reading, start, end))
            elif is_directive:
                yield Token(Piece(Kind.BREAK, event.value, start, end))
            else:
                yield from map(Token, text_pieces(text[start:end], start, _PROTECTED, _unescape))
            done = end

    def _opening(self, event: Event) -> Piece:
        """Its `detail` is the element's name."""
        first = self._text[event.start : event.start + 2]
        width = 2 if event.name in ("Strong", "Image") or first == "~~" else 1
        name, end = ADDRESS if first[0] == "<" else event.name, event.start + width
        return Piece(Kind.OPEN, reading_of(event), event.start, end, name not in EMPHASIS, name)

    def _closing(self, event: Event, start: int, opening: Event) -> Piece:
        """Its `detail` is an emphasis's name, or the label of a link whose text is its label."""
        detail, end = event.name, event.end
        if event.name not in EMPHASIS:
            kind, label = opening.value["link_type"], self._text[self._opening(opening).end : start]
            detail = re.sub(r"\s*\n[\s>]*", " ", label) if kind in ("Shortcut", "Collapsed") else ""
            detail = detail and f"][{detail}]"
            end += 2 * (kind == "Collapsed" and not self._text.endswith("[]", 0, end))
        return Piece(Kind.CLOSE, reading_of(event), start, end, detail=detail)

    def _joined(self, events: list[Event]) -> list[Event]:
        """Joins neighbouring texts, with the backslashes that the parser leaves out."""
        joined: list[Event] = []
        for event in events:
            last = joined[-1] if joined else Event("", "", None, 0, 0)
            if event.name == last.name == "Text":
                joined[-1] = last._replace(value=last.value + event.value, end=event.end)
            elif event.name == "Text" and self._text[event.start - 1 : event.start] == "\\":
                joined.append(event._replace(start=event.start - 1))
            else:
                joined.append(event)
        return joined

    def _inline_html(self, event: Event, closed: set[str]) -> Token:
        raw = self._text[event.start : event.end]
        # A tag that spans lines has the marks of its quote in it.
        raw = re.sub(r"(?<=\n)[ \t>]+(?!\Z)", lambda marks: " " * len(marks[0]), raw)
        token = next(html_tokens(raw, self._source, event.start))
        kind = token.piece.kind
        if kind is Kind.OPEN and token.name not in closed and not token.is_block:
            kind = Kind.WORD  # Such as <filename>.
        elif token.is_block and kind is not Kind.CLOSE and token.name not in closed:
            kind = Kind.BREAK
        piece = token.piece._replace(kind=kind, text=reading_of(event), end=event.end)
        return token._replace(piece=piece, is_block=False)
