"""Parses a user's XML without fetching anything."""

import io
from pathlib import Path
from typing import Any, TypeAlias

from lxml import etree

from data_pipeline.support.errors import InputError

Element: TypeAlias = etree._Element


def read_xml(data: bytes, path: Path, **options: Any) -> Element:
    """The document's root. libxml2 bounds the expansion of internal entities and the nesting."""
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, **options)
    try:
        return etree.parse(io.BytesIO(data), parser).getroot()
    except (etree.XMLSyntaxError, OSError) as error:
        raise InputError(
            f"{path}:{getattr(error, 'lineno', 1)}: is not well-formed XML "
            f"({' '.join(str(error).split())}); mend that line or export the file again"
        ) from None


def name_of(element: Element) -> str:
    """The tag without its namespace. It is empty for a comment or a processing instruction."""
    return etree.QName(element).localname if isinstance(element.tag, str) else ""
