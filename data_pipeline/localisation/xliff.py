"""The segments of XLIFF 1.2 and 2."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from data_pipeline.localisation.units import FUZZY, NOT_FOR_USE, OTHER_LANGUAGES, Unit, fits
from data_pipeline.localisation.xml_text import Element, name_of, parse_xml, plain_text


class Segment(NamedTuple):
    element: Element
    """A `trans-unit` of version 1, or a `segment` of version 2."""
    source: Element
    target: Element | None
    languages: tuple[str | None, str | None]

    @property
    def is_version_2(self) -> bool:
        return name_of(self.element) == "segment"

    @property
    def is_translatable(self) -> bool:
        answers = (own.get("translate") for own in (self.element, *self.element.iterancestors()))
        is_header = self.element.get("restype") == "x-gettext-domain-header"
        return next(filter(None, answers), "yes") != "no" and not is_header

    @property
    def is_fuzzy(self) -> bool:
        if self.is_version_2:
            detail = self.element.get("subState", "")
            return self.element.get("state") == "initial" or "needs" in detail or "fuzzy" in detail
        state = "" if self.target is None else self.target.get("state", "")
        return state.startswith(("new", "needs-")) and self.element.get("approved") != "yes"


def segments(root: Element) -> Iterator[Segment]:
    for file in root.iterfind("{*}file"):
        languages = (
            file.get("source-language") or root.get("srcLang"),
            file.get("target-language") or root.get("trgLang"),
        )
        for element in file.iter("{*}trans-unit", "{*}segment"):
            if (source := element.find("{*}source")) is not None:
                yield Segment(element, source, element.find("{*}target"), languages)


def read_xliff(data: bytes, path: Path, pair: tuple[str, str], seen: set[str]) -> Iterator[Unit]:
    """A file for the opposite direction is read backwards. Adds its languages to `seen`."""
    for segment in segments(parse_xml(data, path, "xliff")):
        seen.update(filter(None, segment.languages))
        source, target = plain_text(segment.source), plain_text(segment.target)
        flaw = FUZZY * bool(target.strip() and segment.is_fuzzy)
        if not segment.is_translatable:
            yield Unit(source, target, NOT_FOR_USE)
        elif fits(segment.languages, pair):
            yield Unit(source, target, flaw)
        else:
            yield Unit(
                target, source, flaw if fits(segment.languages[::-1], pair) else OTHER_LANGUAGES
            )
