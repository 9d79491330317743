"""Opens a Word document for translation. Its parts with text are edited as one text."""

import codecs
import functools
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import quoteattr

import babel.core

from data_pipeline.localisation.file_formats.prose.docx_package import Package
from data_pipeline.localisation.file_formats.prose.docx_runs import Paragraph, is_code
from data_pipeline.localisation.file_formats.prose.edits import prose_document
from data_pipeline.localisation.file_formats.prose.pieces import Kind, Piece, split_edges
from data_pipeline.localisation.file_formats.prose.targets import paragraph_target
from data_pipeline.localisation.file_formats.units import Document, Edit, EmptyTarget
from data_pipeline.localisation.file_formats.xml_spans import XmlText
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import standard_language
from data_pipeline.support.xml_files import Element, name_of

logger = logging.getLogger(__name__)

_PART_TYPE = re.compile(
    r"(?:wordprocessingml|ms-word)\.(?:[\w.]+\.)?(main|header|footer|footnotes|endnotes|comments|styles)\+xml"
)
_DRAWING_TYPE = re.compile(r"drawingml\.(chart|diagramData)\+xml|text/html|/rtf|message/rfc822")
_BETWEEN_PARTS = "\1"
"""XML cannot hold this character."""
_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def open_docx(data: bytes, path: Path, pair: tuple[str, str]) -> Document:
    package = Package(data, path)
    types = dict(package.content_types())
    roles = {name: found[1] for name, kind in types.items() if (found := _PART_TYPE.search(kind))}
    parts, encodings, offset = dict[str, XmlText](), list[str](), 0
    targets, edits = list[EmptyTarget](), list[Edit]()
    for name in sorted(roles, key=lambda name: roles[name] != "main"):
        root, content = package.root(name), package.parts[name]
        encodings.append(_MARKS.get(content[:2]) or root.getroottree().docinfo.encoding)
        try:
            part = parts[name] = XmlText(content.decode(encodings[-1]), root)
        except (ValueError, LookupError):
            raise InputError(f"{path}: {name} has a rare encoding; save it again in Word") from None
        if "wordprocessingml" in root.tag:
            place = str(path) if roles[name] == "main" else f"{path}/{Path(name).stem}"
            targets += _targets(part, offset, place)
            edits += _language_edits(part, offset, pair)
        offset += len(part.text) + len(_BETWEEN_PARTS)
    if not any(name_of(part.root) == "document" for part in parts.values()):
        raise InputError(f"{path}: is not a Word document; save it from Word as .docx")
    if any(map(_DRAWING_TYPE.search, types.values())):
        logger.warning("%s: has charts, SmartArt or embedded pages; translate those by hand", path)

    def pack(text: str) -> bytes:
        edited = zip(parts, text.split(_BETWEEN_PARTS), encodings, strict=True)
        return package.packed({n: own.encode(code, "xmlcharrefreplace") for n, own, code in edited})

    text = _BETWEEN_PARTS.join(part.text for part in parts.values())
    return prose_document(text, "utf-8", targets, edits, pack)


def _namespace(part: XmlText) -> str:
    """Strict documents have another one."""
    return part.root.tag.removesuffix(name_of(part.root))


def _targets(part: XmlText, offset: int, place: str) -> Iterator[EmptyTarget]:
    """A place is the number of a paragraph in its part."""
    w, number = _namespace(part), 0
    for element in part.root.iter(f"{w}p", "{*}docPr"):
        number += (is_paragraph := name_of(element) == "p")
        if next(element.iterancestors(f"{w}del", f"{w}moveFrom"), None) is not None:
            continue
        if not is_paragraph:  # The description of a picture.
            for name in ("title", "descr"):
                pieces = [Piece(Kind.TEXT, text) for text in split_edges(element.get(name, ""))]
                write = functools.partial(_description_edit, part, offset, element, name)
                yield from paragraph_target(pieces, f"{place}:{number}", write)
        elif element.find(f".//{w}t") is not None and not is_code(element):
            paragraph = Paragraph(element, part, offset)
            yield from paragraph_target(paragraph.pieces, f"{place}:{number}", paragraph.write)


def _description_edit(
    part: XmlText, offset: int, element: Element, name: str, pieces: list[Piece]
) -> Edit:
    return _attribute_edit(part, offset, element, name, "".join(piece.text for piece in pieces))


def _attribute_edit(part: XmlText, offset: int, element: Element, name: str, value: str) -> Edit:
    span = part.spans[element]
    found = re.compile(r"""([\w.-]+)\s*=\s*("[^"]*"|'[^']*')""").finditer(part.text, span.start)
    start, end = next(match.span(2) for match in found if match[1] == name)
    return Edit(offset + start, offset + end, quoteattr(value))


def _language_edits(part: XmlText, offset: int, pair: tuple[str, str]) -> Iterator[Edit]:
    """Tells the spelling checker the new language, wherever the old one or a default is set."""
    w, tag = _namespace(part), _with_region(pair[1])
    defaults = part.root.find(f"{w}docDefaults/{w}rPrDefault/{w}rPr")
    for element in part.root.iter(f"{w}lang"):
        old = element.get(f"{w}val")
        if old and (
            standard_language(old) == standard_language(pair[0]) or element.getparent() is defaults
        ):
            yield _attribute_edit(part, offset, element, "val", tag)


def _with_region(language: str) -> str:
    """`de-DE` for `de`, as Word names its languages."""
    likely = babel.core.get_global("likely_subtags").get(language.lower())
    return f"{language}-{likely.rpartition('_')[2]}" if likely else language.replace("_", "-")
