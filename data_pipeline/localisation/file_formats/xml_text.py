"""The text of an XLIFF or TMX segment, without its inline codes."""

from pathlib import Path

from data_pipeline.localisation.markup import GAP
from data_pipeline.support.errors import InputError
from data_pipeline.support.xml_files import Element, name_of, read_xml

_ENCLOSING = {"g", "hi", "mrk", "pc"}
"""Inline elements that hold text. The others hold the original format's code, or nothing."""
_OBJECTS = {"ph", "x"}
LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def parse_xml(data: bytes, path: Path, root_name: str) -> Element:
    """The root of a document, which must be named `root_name`."""
    if name_of(root := read_xml(data, path)) != root_name:
        raise InputError(f"{path}: is <{name_of(root)}> XML; export it as {root_name.upper()}")
    return root


def encloses_text(element: Element) -> bool:
    return name_of(element) in _ENCLOSING and not (
        element.get("mtype") == "protected" or element.get("translate") == "no"
    )


def plain_text(element: Element | None) -> str:
    if element is None or element.get("mtype") == "x-sdl-deleted":
        return ""
    parts = [element.text or ""]
    for child in element:
        name = name_of(child)
        inner = plain_text(child) if name in _ENCLOSING else GAP * (name in _OBJECTS)
        parts += [inner, child.tail or ""]
    return "".join(parts)
