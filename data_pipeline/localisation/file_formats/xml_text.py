"""Parses a user's XML without fetching anything, and reads the text of its segments."""

import io
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from data_pipeline.localisation.markup import GAP
from data_pipeline.morphology.words import clean
from data_pipeline.support.errors import InputError

Element: TypeAlias = etree._Element

_ENCLOSING = {"g", "hi", "mrk", "pc"}
"""Inline elements that hold text. The others hold the original format's code, or nothing."""
_OBJECTS = {"ph", "x"}


def parse_xml(data: bytes, path: Path, root_name: str) -> Element:
    """libxml2 bounds the expansion of internal entities and the nesting."""
    parser = etree.XMLParser(resolve_entities="internal", load_dtd=False, no_network=True)
    try:
        root = etree.parse(io.BytesIO(data), parser).getroot()
    except (etree.XMLSyntaxError, OSError) as error:
        raise InputError(
            f"{path}:{getattr(error, 'lineno', 1)}: is not well-formed XML ({clean(str(error))}); "
            "mend that line or export the file again"
        ) from None
    if name_of(root) != root_name:
        raise InputError(f"{path}: is <{name_of(root)}> XML; export it as {root_name.upper()}")
    return root


def name_of(element: Element) -> str:
    """Empty for a comment or a processing instruction."""
    return etree.QName(element).localname if isinstance(element.tag, str) else ""


def encloses_text(element: Element) -> bool:
    return name_of(element) in _ENCLOSING and not (
        element.get("mtype") == "protected" or element.get("translate") == "no"
    )


def plain_text(element: Element | None) -> str:
    if element is None or element.get("mtype") == "x-sdl-deleted":
        return ""
    parts = [element.text or ""]
    for child in element:
        inner = (
            plain_text(child)
            if name_of(child) in _ENCLOSING
            else GAP * (name_of(child) in _OBJECTS)
        )
        parts += [inner, child.tail or ""]
    return "".join(parts)
