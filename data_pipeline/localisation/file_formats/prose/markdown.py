"""Opens a Markdown file for translation, and writes its paragraphs so that they parse as before."""

import bisect
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from data_pipeline.localisation.file_formats.prose.edits import copy_of, prose_document, with_copies
from data_pipeline.localisation.file_formats.prose.html_elements import Page
from data_pipeline.localisation.file_formats.prose.html_page import (
    attribute_targets,
    html_targets,
    in_file_order,
    language_edits,
    read_text,
)
from data_pipeline.localisation.file_formats.prose.html_tokens import Source
from data_pipeline.localisation.file_formats.prose.markdown_tokens import (
    ADDRESS,
    EMPHASIS,
    MARKUP,
    Reader,
    events_of,
    reading_of,
)
from data_pipeline.localisation.file_formats.prose.pieces import Kind, Piece, has_letters, text_of
from data_pipeline.localisation.file_formats.prose.targets import paragraph_target
from data_pipeline.localisation.file_formats.units import Document, Edit, EmptyTarget
from data_pipeline.support.language_tags import standard_language

logger = logging.getLogger(__name__)

MAX_BYTES = 10 * 2**20

_SPECIAL = re.compile(r"[\\*`\[\]~|$]|<(?! )|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|#\Z")
_STARTS_BLOCK = re.compile(r"\A(\d{1,9}(?=[.)](?: |\Z))|(?=[#>+=:-]))")
# Not every dialect takes a backslash before these. In a table, `\\|` does not end a cell.
_REFERENCES = {"<": "&lt;", "&": "&amp;", "\\": "&#92;"}
_UNDERLINE = re.compile(r"[^\r\n]{0,2000}[\r\n][\s>]*--")
_NOT_COMPARED = re.compile(r"[\s_-]+")
"""The parser trims spaces, and `events_of` changes the underscores of addresses."""
_TILDES_IN_WORD = re.compile(r"[^\W_]~~(?:[^\w\s]|_)|(?:[^\w\s]|_)~~[^\W_]")
"""Our parser may start or end a strikethrough here, where others do not."""
_LABEL = re.compile(r"(?<!\\)\[((?:[^][\\]|\\.){1,999})](:?)")


def open_markdown(data: bytes, path: Path, pair: tuple[str, str]) -> Document:
    text, encoding = read_text(data, path, pair, MAX_BYTES)
    source = Source(text, path)
    reader, writer, targets = Reader(source), _Writer(source), list[EmptyTarget]()
    page = Page(reader.tokens(), source, {standard_language(pair[0])})
    for pieces in page.paragraphs():
        is_html = bisect.bisect(reader.html_edges, pieces[0].start) % 2
        targets += html_targets(pieces, source) if is_html else writer.targets(pieces)
    targets = in_file_order(targets + attribute_targets(page.tags, source))
    _warn_about_anchors(source)
    return prose_document(text, encoding, targets, language_edits(page.tags, pair[1]))


def _warn_about_anchors(source: Source) -> None:
    """A heading's anchor is made from its words, and so changes with them."""
    anchors = set(re.findall(r"""(?:\b(?:id|name)=["']?|\{ ?#)([\w.:-]+)""", source.text))
    links = re.finditer(r"](?:\(|: +)#([\w.:-]+)", source.text)
    if link := next((link for link in links if link[1] not in anchors), None):
        logger.warning(
            '%s: links such as #%s break when their heading is translated; add <a id="%s"></a>',
            *(source.place(link.start()), link[1], link[1]),
        )


def _label_key(label: str) -> str:
    return " ".join(label.split()).casefold()


class _Writer:
    """Writes the paragraphs of one file."""

    def __init__(self, source: Source) -> None:
        self._source, self._text = source, source.text
        self._defined = {_label_key(label) for label, colon in _LABEL.findall(self._text) if colon}

    def targets(self, paragraph: Sequence[Piece]) -> Iterator[EmptyTarget]:
        """The paragraph's target, and one for the description of each image in it."""
        pieces, openings = list[Piece](), list[int]()
        for piece in paragraph:
            pieces.append(piece)
            if piece.kind is Kind.OPEN:
                openings.append(len(pieces) - 1)
            elif piece.kind is Kind.CLOSE:
                own = pieces[(at := openings.pop()) :]
                if own[0].detail == "Image":
                    yield from self._target(own)
                    pieces[at:] = [_as_one(own, Kind.IMAGE)]
                elif own[0].detail == ADDRESS or (
                    piece.detail.startswith("]") and not has_letters(text_of(own))
                ):
                    pieces[at:] = [_as_one(own, Kind.WORD)]
        yield from self._target(pieces)

    def _target(self, pieces: list[Piece]) -> list[EmptyTarget]:
        start, end = pieces[0].start, pieces[-1].end
        # In a heading or after a cell's bar, no text can start a block.
        before = self._text[max(0, start - 200) : start].rstrip(" \t")
        starts_line = not before.endswith(("#", "|"))

        def write(translated: list[Piece]) -> Edit | None:
            written = "".join(self._text[p.start : p.end] for p in pieces if p.kind is Kind.TEXT)
            # Where the author left these bare, a site generator may give them a meaning.
            bare = "$" + "".join(re.findall(r"(?<!\\)[][~|]", written))
            translated = _spaces_outside(translated)
            for spelling, unescaped in (
                (translated, bare),
                ([_with_stars(piece, self._text) for piece in translated], ""),
                (list(map(_as_html, translated)), ""),
            ):
                text = self._spelled(spelling, unescaped, starts_line)
                if _UNDERLINE.match(self._text, end):  # Some parsers would see a table.
                    text = text.replace("\\|", "&#124;")
                if self._parses_as(text, spelling, starts_line):
                    return Edit(start, end, text)
            return None

        return paragraph_target(pieces, self._source.place(start), write, self._text)

    def _spelled(self, pieces: list[Piece], bare: str, starts_line: bool) -> str:
        def escaped(match: re.Match[str]) -> str:
            return match[0] if match[0] in bare else _REFERENCES.get(match[0], "\\" + match[0])

        parts, previous = list[str](), ""
        for index, piece in enumerate(pieces):
            if piece.kind is Kind.TEXT and not piece.end:
                # A space at the start of a list's item would change what is nested in it.
                text = _SPECIAL.sub(escaped, piece.text.lstrip() if starts_line else piece.text)
                parts.append(_STARTS_BLOCK.sub(r"\1\\", text) if starts_line else text)
                starts_line, previous = starts_line and not text, ""
                continue
            raw = self._text[piece.start : piece.end]
            if raw.startswith("[") and parts and parts[-1].endswith("!"):
                parts[-1] = parts[-1][:-1] + "\\!"
            elif raw[:1] in ("`", "$") and raw[:1] == previous[-1:]:
                parts.append(" ")  # Two code spans that touch would be one.
            previous = raw
            # `[label]` must become `[text][label]` if its text has changed.
            is_label = bare and index > 1 and pieces[index - 2].detail == "Link"
            is_same = is_label and piece.detail == f"][{parts[-1]}]"
            is_respelled = not piece.end or (piece.detail.startswith("]") and not is_same)
            parts.append(piece.detail if is_respelled else copy_of(piece.start, piece.end))
            starts_line = bool(re.search(r"[\r\n][ \t>]*\Z", raw))
        return "".join(parts)

    def _parses_as(self, text: str, pieces: list[Piece], starts_line: bool) -> bool:
        def copy(start: int, end: int) -> str:
            marks = r"(\r\n?|\n)[ \t>]*" + r"(?!\Z)" * self._text.startswith("<", start)
            return re.sub(marks, "\n", self._text[start:end])

        text, block = with_copies(text, copy), "Paragraph" if starts_line else "Heading"
        is_struck = any(piece.text == MARKUP.format("EndStrikethrough") for piece in pieces)
        if is_struck and _TILDES_IN_WORD.search(text):
            return False
        text = text if starts_line else f"# {text}"
        labels = {_label_key(label) for label, _ in _LABEL.findall(text)} & self._defined
        definitions, size = "".join(f"\n\n[{label}]: x" for label in labels), len(text.encode())
        found = "".join(reading_of(e) for e in events_of(text + definitions) if e.start < size)
        inner = "".join(piece.text for piece in pieces)
        wanted = MARKUP.format(f"Start{block}") + inner + MARKUP.format(f"End{block}")
        return _NOT_COMPARED.sub("", found) == _NOT_COMPARED.sub("", wanted)


def _as_one(pieces: list[Piece], kind: Kind) -> Piece:
    return Piece(kind, "".join(piece.text for piece in pieces), pieces[0].start, pieces[-1].end)


def _spaces_outside(pieces: list[Piece]) -> list[Piece]:
    """Moves spaces out of the edges of pairs, as `* a *` is no emphasis."""
    moved: list[Piece] = []
    for piece in pieces:
        at = len(moved)
        if piece.kind is Kind.TEXT and piece.text.isspace():
            while at and moved[at - 1].kind is Kind.OPEN:
                at -= 1
        elif piece.kind is Kind.CLOSE:
            while at and moved[at - 1].kind is Kind.TEXT and moved[at - 1].text.isspace():
                at -= 1
        moved.insert(at, piece)
    return moved


def _with_stars(piece: Piece, text: str) -> Piece:
    """Underscores cannot emphasise a part of a word."""
    if piece.detail not in EMPHASIS:
        return piece
    stars = text[piece.start : piece.end].replace("_", "*")
    return Piece(piece.kind, piece.text, detail=stars)


def _as_html(piece: Piece) -> Piece:
    """Nor can stars, if the part starts or ends with punctuation."""
    if piece.detail not in EMPHASIS:
        return piece
    slash = "/" * (piece.text == MARKUP.format(f"End{piece.detail}"))
    tag = f"<{slash}{EMPHASIS[piece.detail]}>"
    return Piece(piece.kind, MARKUP.format("InlineHtml"), detail=tag)
