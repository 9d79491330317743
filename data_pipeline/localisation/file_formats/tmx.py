"""Reads translation memories in TMX 1.1 to 1.4."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from data_pipeline.localisation.file_formats.units import OTHER_LANGUAGES, UNTRANSLATED, Unit
from data_pipeline.localisation.file_formats.xml_text import parse_xml, plain_text
from data_pipeline.support.language_tags import same_language, standard_tag

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_CONTROL = re.compile(r"&#(x0*([0-8BCEF]|1[0-9A-F])|0*([0-8]|1[124-9]|2\d|3[01]));", re.IGNORECASE)
_WORD_CHARACTERS = {0x0B: " ", 0x0C: " ", 0x1E: "-"}
"""Word's line break, page break and non-breaking hyphen."""


def read_tmx(data: bytes, path: Path, pair: tuple[str, str], seen: set[str]) -> Iterator[Unit]:
    """Yields a unit for each translation in the file. Adds the file's languages to `seen`."""
    for unit in parse_xml(_without_illegal_references(data), path, "tmx").iter("{*}tu"):
        texts: dict[str, list[str]] = {}
        for variant in unit.iterfind("{*}tuv"):
            tag = standard_tag(variant.get(_LANG) or variant.get("lang") or "unnamed")
            texts.setdefault(tag, []).append(plain_text(variant.find("{*}seg")))
        seen.update(texts)
        sources, targets = (
            [text for tag in sorted(same_language(texts, wanted)) for text in texts[tag]]
            for wanted in pair
        )
        if sources and targets:
            yield from (Unit(sources[0], target) for target in targets)
        else:
            yield Unit("", "", UNTRANSLATED if sources and len(texts) == 1 else OTHER_LANGUAGES)


def _without_illegal_references(data: bytes) -> bytes:
    """Replaces references that XML forbids but tools export: control characters and `&nbsp;`."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if is_utf16 else "latin-1"
    text = data.decode(encoding, "replace").replace("&nbsp;", " ")

    def replacement(reference: re.Match[str]) -> str:
        code = int(reference[2], 16) if reference[2] else int(reference[3])
        return _WORD_CHARACTERS.get(code, "")

    return _CONTROL.sub(replacement, text).encode(encoding)
