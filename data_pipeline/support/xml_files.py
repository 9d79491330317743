"""Parses a user's XML without fetching anything."""

import io
from pathlib import Path
from typing import Any, TypeAlias

from lxml import etree

from data_pipeline.support.errors import InputError

Element: TypeAlias = etree._Element

MAX_DEPTH = 256
# Trados embeds the original file as one text, often over libxml2's usual limit of 10 MB. Before
# version 2.11, lifting that limit also lifted the one on the expansion of entities.
_ALLOWS_LONG_TEXT = etree.LIBXML_VERSION >= (2, 11)


def read_xml(data: bytes, path: Path, **options: Any) -> Element:
    """The document's root. The expansion of internal entities and the nesting are bounded."""
    parser = etree.XMLParser(
        resolve_entities="internal", no_network=True, huge_tree=_ALLOWS_LONG_TEXT, **options
    )
    try:
        root = etree.parse(io.BytesIO(data), parser).getroot()
    except (etree.XMLSyntaxError, OSError) as error:
        raise InputError(
            f"{path}:{getattr(error, 'lineno', 1)}: is not well-formed XML "
            f"({' '.join(str(error).split())}); mend that line or export the file again"
        ) from None
    if too_deep := root.xpath("/*" * (MAX_DEPTH + 1)):
        raise InputError(
            f"{path}:{too_deep[0].sourceline}: nests over {MAX_DEPTH} elements; "
            "export the file again"
        )
    return root


def name_of(element: Element) -> str:
    """The tag without its namespace. It is empty for a comment or a processing instruction."""
    return etree.QName(element).localname if isinstance(element.tag, str) else ""
