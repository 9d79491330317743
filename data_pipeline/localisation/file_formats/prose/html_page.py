"""Opens an HTML page or fragment for translation."""

import codecs
import functools
import html
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from data_pipeline.localisation.file_formats.prose.edits import copy_of, prose_document
from data_pipeline.localisation.file_formats.prose.html_elements import Page, language_of
from data_pipeline.localisation.file_formats.prose.html_tokens import (
    Attribute,
    Source,
    Token,
    html_tokens,
    text_pieces,
)
from data_pipeline.localisation.file_formats.prose.pieces import Piece, segments
from data_pipeline.localisation.file_formats.prose.targets import paragraph_target
from data_pipeline.localisation.file_formats.units import Document, Edit, EmptyTarget
from data_pipeline.support.charsets import decode, likely_encodings
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import standard_language

logger = logging.getLogger(__name__)

MAX_BYTES = 20 * 2**20

_TEXT_ATTRIBUTES = ("alt", "title", "placeholder", "aria-label", "aria-description")
_TEXT_METADATA = re.compile(r"keywords|(og:|twitter:)?description|(og|twitter):(title|image:alt)")
_CHARSET = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=[\s"']*([\w:-]+)""",
    re.IGNORECASE | re.DOTALL,
)
_AS_BROWSERS_READ = {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030"}
_MARKS = {codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}
_ENTITY = re.compile(r"&(?!quot|apos|amp|lt|gt)[A-Za-z]\w+;")


def open_html(data: bytes, path: Path, pair: tuple[str, str]) -> Document:
    declared = _declared_encoding(data)
    text, encoding = read_text(data, path, pair, MAX_BYTES, declared)
    source = Source(text, path)
    tokens = list(html_tokens(text, source, is_whole=True))
    root = next((token for token in tokens if token.name == "html"), None)
    languages = {standard_language(pair[0])}
    if root and (own := language_of(root)) and own not in languages:
        logger.warning("%s: says that it is in %s, but is translated from %s", path, own, pair[0])
        languages.add(own)
    page = Page(tokens, source, languages)
    targets = [
        target for pieces in page.paragraphs() for target in html_targets(pieces, source)
    ] + attribute_targets(page.tags, source)
    if root and not declared and data.isascii() and encoding == "utf_8":
        encoding = "ascii"  # A browser does not take a page for UTF-8 unless it says so.
    edits = language_edits(page.tags, pair[1])
    return prose_document(text, encoding, in_file_order(targets), edits)


def read_text(
    data: bytes, path: Path, pair: tuple[str, str], most: int, declared: str = ""
) -> tuple[str, str]:
    """A file's text and encoding. A byte-order mark stays in the text, and so is written back."""
    if len(data) > most:
        raise InputError(f"{path}: is over {most >> 20} MB; split it into several files")
    # An editor that saves a page as UTF-8 leaves its declaration as it was.
    is_utf_8 = not data.isascii() and data.decode("utf-8", "ignore").encode() == data
    known = _MARKS.get(data[:2]) or ("utf_8" if is_utf_8 else declared.replace("utf-8", ""))
    text, encoding = decode(data, [known] if known else likely_encodings(pair), path)
    if reference := re.search(r"&#\d{100}", text):  # Python cannot read so long a number.
        place = Source(text, path).place(reference.start())
        raise InputError(f"{place}: has a character reference of over 100 digits; remove it")
    return text, encoding


def _declared_encoding(data: bytes) -> str:
    label = next(filter(None, (match[1] for match in _CHARSET.finditer(data[: 2**16]))), b"")
    try:
        name = codecs.lookup(label.decode().lower().removeprefix("x-")).name
        # The label was read as ASCII, so it cannot be right about UTF-16 or the like.
        return _AS_BROWSERS_READ.get(name, name) if "<a>".encode(name) == b"<a>" else "utf-8"
    except (LookupError, UnicodeError):
        return ""


def in_file_order(targets: list[EmptyTarget]) -> list[EmptyTarget]:
    return sorted(targets, key=lambda target: int(target.place.rpartition(":")[2]))


def html_targets(pieces: Sequence[Piece], source: Source) -> Iterator[EmptyTarget]:
    """A target for each segment, so that all between them stays as it is written."""
    for span in segments(pieces):
        own = pieces[span.start : span.stop]
        write = functools.partial(_edit, source.text, own[0].start, own[-1].end, "")
        yield from paragraph_target(own, source.place(own[0].start), write, source.text)


def attribute_targets(tags: Iterable[Token], source: Source) -> list[EmptyTarget]:
    targets = []
    for value, start, end in (found for tag in tags for found in _text_attributes(tag)):
        is_quoted = end - start > len(value)
        pieces = list(text_pieces(value, start + is_quoted))
        quote = source.text[start] if is_quoted else '"'
        write = functools.partial(_edit, source.text, start, end, quote)
        targets += paragraph_target(pieces, source.place(start), write, source.text)
    return targets


def _text_attributes(tag: Token) -> list[Attribute]:
    # The title of a style sheet is its name.
    names = [] if tag.name in ("link", "style") else [*_TEXT_ATTRIBUTES]
    if tag.name in ("option", "optgroup", "track"):
        names.append("label")
    # A form sends the value of a button that has a name.
    if tag.get("type") in ("button", "reset", "submit") and not tag.get("name"):
        names += ["value"] * (tag.name == "input")
    if tag.name == "meta" and _TEXT_METADATA.fullmatch(
        tag.get("name") or tag.get("property") or ""
    ):
        names.append("content")
    return [attribute for name, attribute in tag.attributes.items() if name in names]


def _edit(text: str, start: int, end: int, quote: str, pieces: list[Piece]) -> Edit:
    """Replaces a segment, or an attribute's value and its `quote`s."""
    # A character keeps the entity that the source has for it.
    entities = {html.unescape(name): name for name in _ENTITY.findall(text, start, end)}
    entities |= {"&": "&amp;", "<": "&lt;", ">": "&gt;", quote: html.escape(quote)}
    table = {ord(character): name for character, name in entities.items() if len(character) == 1}
    parts = [copy_of(piece.start, piece.end) or piece.text.translate(table) for piece in pieces]
    return Edit(start, end, quote + "".join(parts) + quote)


def language_edits(tags: Iterable[Token], language: str) -> list[Edit]:
    """Declares the target language on the page, and wherever the source language was declared."""
    edits, value = [], f'"{html.escape(language.replace("_", "-"))}"'
    for tag in filter(language_of, tags):
        found = filter(None, map(tag.attributes.get, ("lang", "xml:lang")))
        edits += [Edit(start, end, value) for _, start, end in found if start < end]
    for tag in tags:
        if tag.name == "html" and not {"lang", "xml:lang"} & tag.attributes.keys():
            at = tag.piece.start + len("<html")
            edits.append(Edit(at, at, f" lang={value}"))
    return edits
