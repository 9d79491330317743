"""TBX 2, and TBX 3 in both of its styles."""

import io
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from data_pipeline.errors import InputError
from data_pipeline.morphology.words import clean
from data_pipeline.terminology.glossary.concepts import Concept, wrong_languages
from data_pipeline.terminology.glossary.labels import same_language, standard_tag, value_meaning

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_STATUS_KINDS = {"administrativestatus", "normativeauthorization", "usagestatus", "status"}

Terms = list[tuple[str, set[str | None]]]
"""Each term of a language, with what its notes mean."""


def read_tbx(data: bytes, path: Path, pair: tuple[str, str], encoding: str | None) -> list[Concept]:
    concepts, languages = [], set[str]()
    for entry in _entries(data, path, encoding):
        by_language: dict[str, Terms] = {}
        for section in entry.iter("{*}langSet", "{*}langSec"):
            tag = standard_tag(section.get(_LANG) or section.get("lang") or "unnamed")
            by_language.setdefault(tag, []).extend(_terms(section))
        languages |= by_language.keys()
        sources, targets = (
            [
                term
                for tag in sorted(same_language(by_language, wanted))
                for term in by_language[tag]
            ]
            for wanted in pair
        )
        targets.sort(key=lambda term: "preferred" not in term[1])
        all_banned = "forbidden" in entry.get("weblate-flags", "")
        allowed = [text for text, notes in targets if "banned" not in notes and not all_banned]
        avoid = [text for text, notes in targets if "banned" in notes or all_banned]
        inflect = all("fixed" not in notes for _, notes in targets)
        place = f"{path}:{entry.sourceline}"
        concepts.append(Concept([text for text, _ in sources], allowed, avoid, inflect, place))
    if not any(concept.is_complete for concept in concepts):
        raise wrong_languages(path, pair, languages)
    return concepts


def _entries(data: bytes, path: Path, encoding: str | None) -> Iterator[etree._Element]:
    """libxml2 bounds the expansion of internal entities and the nesting; nothing is fetched."""
    parser = etree.iterparse(
        io.BytesIO(data.decode(encoding).encode() if encoding else data),
        tag=("{*}termEntry", "{*}conceptEntry"),
        encoding=encoding and "utf-8",
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        remove_comments=True,
    )
    try:
        for _, entry in parser:
            yield entry
            entry.clear()
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{path}:{error.lineno}: is not well-formed XML ({clean(error.msg)}); "
            "mend that line or export the termbase again"
        ) from None
    if (root := etree.QName(parser.root).localname) not in ("martif", "tbx"):
        raise InputError(
            f"{path}: is <{root}> XML, not TBX; export the termbase as TBX, CSV or XLSX"
        )


def _terms(section: etree._Element) -> Terms:
    terms: Terms = []
    for group in section.iter("{*}tig", "{*}ntig", "{*}termSec"):
        text = clean("".join(text for term in group.iter("{*}term") for text in term.itertext()))
        notes: set[str | None] = set()
        for note in group.iter(etree.Element):
            # The DCA style names a note's kind in an attribute, the DCT style in its tag.
            kind = (note.get("type") or etree.QName(note).localname).lower()
            meaning = value_meaning(note.text or "")
            if kind in _STATUS_KINDS or (meaning == "fixed" and kind != "term"):
                notes.add(meaning)
        if text:
            terms.append((text, notes))
    return terms
