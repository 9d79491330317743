"""Reads the segments of XLIFF 1.2 and 2, with the status attributes of Trados, memoQ and Phrase."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from data_pipeline.localisation.file_formats import units
from data_pipeline.localisation.file_formats.units import Unit, fits
from data_pipeline.localisation.file_formats.xml_text import Element, name_of, parse_xml, plain_text

_GUESSES = ("fuzzy-match", "mt-suggestion", "leveraged-mt")
_UNCONFIRMED = {
    "conf": {"Unspecified", "Draft", "RejectedTranslation", "RejectedSignOff"},  # Trados
    "status": {  # memoQ
        *("NotStarted", "PreTranslated", "MachineTranslated", "AssembledFromFragments"),
        *("PartiallyEdited", "Rejected"),
    },
    "confirmed": {"0", "false"},  # Phrase
}
"""A tool's attribute, and its values for a translation that nobody has accepted."""
_LOCKED = ("true", "locked", "yes")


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
    def unit(self) -> Element:
        """The element that has the id, the notes and the limits."""
        return next(self.element.iterancestors("{*}unit"), self.element)

    @property
    def is_translatable(self) -> bool:
        answers = (node.get("translate") for node in (self.element, *self.element.iterancestors()))
        is_header = self.element.get("restype") == "x-gettext-domain-header"
        return next(filter(None, answers), "yes") != "no" and not is_header

    @property
    def is_locked(self) -> bool:
        own, *sentences = (marks.get("locked") in _LOCKED for marks in self._tool_marks())
        return own or (bool(sentences) and all(sentences))

    @property
    def is_fuzzy(self) -> bool:
        if self.is_version_2:
            detail = self.element.get("subState", "")
            return self.element.get("state") == "initial" or "needs" in detail or "fuzzy" in detail
        all_marks = self._tool_marks()
        state, qualifier = self._of_target("state"), self._of_target("state-qualifier")
        return self.element.get("approved") != "yes" and (
            state.startswith(("new", "needs-"))
            or (not state and qualifier in _GUESSES)
            or qualifier.startswith("rejected-")
            or any(marks.get(n) in _UNCONFIRMED[n] for marks in all_marks for n in _UNCONFIRMED)
        )

    @property
    def is_approved(self) -> bool:
        """Whether nothing marks the translation as unfinished. Many files have no states at all."""
        is_refused = self.element.get("approved") == "no" and not self._of_target("state")
        return not (self.is_fuzzy or is_refused)

    @property
    def is_outdated(self) -> bool:
        """Whether the target was written for another source, or is only a stopgap."""
        if self.is_version_2:
            return self.element.get("state") == "initial"
        is_marked = self._of_target("state") in ("new", "needs-translation")
        is_fuzzy_match = self.is_fuzzy and self._of_target("state-qualifier") == "fuzzy-match"
        return (is_marked or is_fuzzy_match) and self.element.get("approved") != "yes"

    @property
    def is_copy(self) -> bool:
        return plain_text(self.source) == plain_text(self.target)

    @property
    def is_stub(self) -> bool:
        return units.is_stub(plain_text(self.source), plain_text(self.target))

    @property
    def awaits_translation(self) -> bool:
        state = None if self.target is None else self.target.get("state")
        return state in ("new", "needs-translation") or (self.is_fuzzy and self.is_copy)

    def _of_target(self, attribute: str) -> str:
        """An attribute of the whole target, of which `target` may be one sentence."""
        target = self.element.find("{*}target")
        return "" if target is None else target.get(attribute, "")

    def _tool_marks(self) -> list[dict[str, str]]:
        """The attributes of the unit, then Trados's for each sentence, without namespaces."""
        records = {
            _unescaped(seg.get("id", "")): seg
            for seg in self.element.iterfind("{*}seg-defs/{*}seg")
        }
        is_sentence = name_of(self.source) == "mrk"
        marks = [self.source] if is_sentence else sentence_marks(self.element.find("{*}seg-source"))
        owners = [self.element, *(records.get(_unescaped(m.get("mid", "")), {}) for m in marks)]
        return [{name.rpartition("}")[2]: value for name, value in o.items()} for o in owners]


def _unescaped(name: str) -> str:
    """Trados calls the halves of a split segment `1 a` and `1 b`, but `1_x0020_a` in a `mid`."""
    return re.sub("_x([0-9A-Fa-f]{4})_", lambda code: chr(int(code[1], 16)), name)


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
        target = "" if units.is_stub(source, target) else target
        skip_reason = units.FUZZY * bool(target.strip() and segment.is_fuzzy)
        if not segment.is_translatable:
            yield Unit(source, target, units.NOT_FOR_USE)
        elif fits(segment.languages, pair):
            yield Unit(source, target, skip_reason)
        elif fits(segment.languages[::-1], pair):
            yield Unit(target, source, skip_reason)
        else:
            yield Unit(target, source, units.OTHER_LANGUAGES)
