"""Reads the segments of XLIFF 1.2 and 2, including the status attributes of Trados and memoQ."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from data_pipeline.localisation.file_formats import units
from data_pipeline.localisation.file_formats.units import Unit, fits
from data_pipeline.localisation.file_formats.xml_text import Element, name_of, parse_xml, plain_text

_GUESSES = ("fuzzy-match", "mt-suggestion", "leveraged-mt")
_UNCONFIRMED = {"Draft", "RejectedTranslation", "NotStarted", "PreTranslated", "MachineTranslated"}


class Segment(NamedTuple):
    """A source and its target in an XLIFF file, with their translation status."""

    element: Element
    """A `trans-unit` of version 1, or a `segment` of version 2."""
    source: Element
    target: Element | None
    """If a unit is segmented on both sides, `source` and `target` are one sentence's `mrk` tags."""
    languages: tuple[str | None, str | None]

    @property
    def is_version_2(self) -> bool:
        return name_of(self.element) == "segment"

    @property
    def is_translatable(self) -> bool:
        answers = (node.get("translate") for node in (self.element, *self.element.iterancestors()))
        is_header = self.element.get("restype") == "x-gettext-domain-header"
        return next(filter(None, answers), "yes") != "no" and not is_header

    @property
    def is_locked(self) -> bool:
        return self._tool_marks().get("locked") in ("true", "locked", "yes")

    @property
    def is_fuzzy(self) -> bool:
        if self.is_version_2:
            detail = self.element.get("subState", "")
            return self.element.get("state") == "initial" or "needs" in detail or "fuzzy" in detail
        marks, target = self._tool_marks(), self.element.find("{*}target")
        state, qualifier = (
            "" if target is None else target.get(n, "") for n in ("state", "state-qualifier")
        )
        return marks.get("approved") != "yes" and (
            state.startswith(("new", "needs-"))
            or (not state and qualifier in _GUESSES)
            or not _UNCONFIRMED.isdisjoint(map(marks.get, ("conf", "status")))
        )

    @property
    def is_copy(self) -> bool:
        return plain_text(self.source) == plain_text(self.target)

    @property
    def awaits_translation(self) -> bool:
        state = None if self.target is None else self.target.get("state")
        return state in ("new", "needs-translation") or (self.is_fuzzy and self.is_copy)

    def _tool_marks(self) -> dict[str, str]:
        """The attributes of the unit and of Trados's `seg` element for it, without namespaces."""
        records = self.element.iterfind("{*}seg-defs/{*}seg")
        own_records = (seg for seg in records if seg.get("id") == self.source.get("mid"))
        owners = [self.element, *own_records]
        return {name.rpartition("}")[2]: value for node in owners for name, value in node.items()}


def sentence_marks(element: Element | None) -> list[Element]:
    marks = () if element is None else element.iter("{*}mrk")
    return [mark for mark in marks if mark.get("mtype") == "seg"]


def segments(root: Element) -> Iterator[Segment]:
    for file in root.iterfind("{*}file"):
        languages = (
            file.get("source-language") or root.get("srcLang"),
            file.get("target-language") or root.get("trgLang"),
        )
        for element in file.iter("{*}trans-unit", "{*}segment"):
            source, target = element.find("{*}source"), element.find("{*}target")
            marks = sentence_marks(element.find("{*}seg-source"))
            targets = {mark.get("mid"): mark for mark in sentence_marks(target)}
            if any(mark.get("mid") in targets for mark in marks):
                for mark in marks:
                    yield Segment(element, mark, targets.get(mark.get("mid")), languages)
            elif source is not None:
                yield Segment(element, source, target, languages)


def read_xliff(data: bytes, path: Path, pair: tuple[str, str], seen: set[str]) -> Iterator[Unit]:
    """Yields a unit for each segment. Adds the file's languages to `seen`.

    In a file for the opposite direction, source and target are swapped.
    """
    for segment in segments(parse_xml(data, path, "xliff")):
        seen.update(filter(None, segment.languages))
        source, target = plain_text(segment.source), plain_text(segment.target)
        skip_reason = units.FUZZY * bool(target.strip() and segment.is_fuzzy)
        if not segment.is_translatable:
            yield Unit(source, target, units.NOT_FOR_USE)
        elif fits(segment.languages, pair):
            yield Unit(source, target, skip_reason)
        elif fits(segment.languages[::-1], pair):
            yield Unit(target, source, skip_reason)
        else:
            yield Unit(target, source, units.OTHER_LANGUAGES)
