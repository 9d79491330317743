"""Turns the empty targets of a document into requests, and their translations into edits."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from data_pipeline.localisation.access_keys import AccessKey, take_access_key
from data_pipeline.localisation.file_formats.reports import UnitReport
from data_pipeline.localisation.file_formats.units import Document, DocumentUnit, Edit, EmptyTarget
from data_pipeline.localisation.markup import BLOCK_TAG, BRANCHING_MESSAGE, PLACEHOLDER
from data_pipeline.localisation.paragraphs import unwrapped, with_paragraphs, wrapped_like
from data_pipeline.terminology.glossary.concepts import warn_about
from data_pipeline.terminology.terms import Request, SkippedMatch
from lcmt_jax.inference.translation import Translation

# Line breaks, tabs, block tags and the space around a text are its layout, and stay as they are.
_BREAK = rf"[\t\r\n]|(?i:{BLOCK_TAG.pattern.removeprefix('(?i)')})"
_LAYOUT = regex.compile(rf"(?P<layout>^\s+|\s+\Z| *(({_BREAK})\s*)+)|{PLACEHOLDER.pattern}")
_WRAP = regex.compile(r"(?<=\S) *[\t\r\n][ \t\r\n]*(?=\S)")

Translate = Callable[[Iterable[Request]], Iterator[Translation]]


class TranslatedUnit(NamedTuple):
    """A unit of a document, with the edits that fill its targets and write its notes.

    Attributes:
        report: Its text and what is wrong with it.
        edits: The changes to the file.
        targets: How many of its targets they fill.
        problems: A message for each target that has something unmet or was left untranslated.
        reused: How many of the filled targets were not translated, but reused.
        left_empty: How many of its targets were left untranslated.
    """

    report: UnitReport
    edits: list[Edit]
    targets: int
    problems: list[str]
    reused: int = 0
    left_empty: int = 0


class _Target(NamedTuple):
    """The translation of each source of an empty target. There are none if it stays empty."""

    empty: EmptyTarget
    texts: list[str]
    unmet: list[str]
    skipped: list[SkippedMatch]
    is_reused: bool = False

    def edits(self) -> list[Edit]:
        return ((self.is_reused and self.empty.match_edits) or self.empty.edits)(self.texts)

    @property
    def note(self) -> str:
        what = "unmet" if self.texts else "left untranslated"
        return f"{what}: {', '.join(self.unmet)}" if self.unmet or not self.texts else ""

    def without_tags(self) -> list[str]:
        """The texts as a reader sees them, without the file's inline elements."""
        hidden = self.empty._replace(tags=dict.fromkeys(self.empty.tags, ""))
        return list(map(hidden.describe, self.texts))


def _lines_and_layout(text: str) -> list[str]:
    """Splits text into [line, layout, ..., line], never inside a placeholder or ICU message."""
    matches = () if BRANCHING_MESSAGE.search(text) else _LAYOUT.finditer(text)
    cuts = [cut for match in matches if match["layout"] for cut in match.span()]
    return with_paragraphs([text[a:b] for a, b in itertools.pairwise([0, *cuts, len(text)])])


def _without_key(text: str, document: Document) -> tuple[str, AccessKey | None]:
    return take_access_key(text, document.source_lang) if document.has_access_keys else (text, None)


def _split_sources(empty_target: EmptyTarget, document: Document) -> list[list[str]]:
    texts = [_without_key(text, document)[0] for text in empty_target.sources]
    if not document.has_line_breaks:
        texts = [_WRAP.sub(" ", text) for text in texts]
    return list(map(_lines_and_layout, texts))


def requests_of(document: Document) -> Iterator[Request]:
    """One request for each line of each unit that has an empty target."""
    for empty_target in document.empty_targets:
        flags = empty_target.unit.format_flags if empty_target.unit else ()
        sources = _split_sources(empty_target, document)
        for parts, counts in itertools.zip_longest(sources, empty_target.counts, fillvalue=()):
            for line in map(unwrapped, parts[::2]):
                yield Request(line, place=empty_target.place, format_flags=flags, counts=counts)


def translate_units(
    document: Document,
    translate: Translate,
    match_for: Callable[[EmptyTarget], Sequence[str] | None] = lambda empty: None,
) -> Iterator[TranslatedUnit]:
    """Translates and checks each unit that has an empty target, unless `match_for` has its text."""
    matches, others = dict[int, _Target](), list[EmptyTarget]()
    for empty in document.empty_targets:
        if (
            (texts := match_for(empty))
            and document.can_hold("".join(texts))
            and not empty.check(texts)
        ):
            matches[id(empty)] = _Target(empty, list(texts), [], [], is_reused=True)
        else:
            others.append(empty)
    results, unchecked = translate(requests_of(document._replace(empty_targets=others))), []
    groups = itertools.groupby(document.empty_targets, lambda empty: empty.unit or DocumentUnit())
    for unit, empty_targets in groups:
        targets = [matches.get(id(e)) or _target(document, e, results) for e in empty_targets]
        if filled := [target for target in targets if target.texts]:
            filled[-1].unmet.extend(_exceeded_limits(unit, filled))
        if not all(limit.is_measurable for limit in unit.limits):
            unchecked.append(targets[0].empty.place)
        edits = [edit for target in filled for edit in target.edits()]
        edits += unit.note_edits([target.note for target in targets])
        problems = [f"{target.empty.place}: {target.note}" for target in targets if target.note]
        reused, left_empty = sum(target.is_reused for target in filled), len(targets) - len(filled)
        report = _report(unit, targets)
        yield TranslatedUnit(report, edits, len(filled), problems, reused, left_empty)
    warn_about(unchecked, "has a size limit that is not in characters or bytes; check it by eye")


def _target(document: Document, empty: EmptyTarget, results: Iterator[Translation]) -> _Target:
    """Joins the translations of the target's lines, which it takes from `results`."""
    texts, lines = [], list[Translation]()
    for source, parts in zip(empty.sources, _split_sources(empty, document), strict=True):
        translated = list(itertools.islice(results, len(parts[::2])))
        parts[::2] = map(wrapped_like, parts[::2], (line.text for line in translated))
        lines += translated
        (label, key), text = _without_key(source, document), "".join(parts)
        texts.append((source if text == label else key.put_into(text)) if key else text)
    unmet = list(dict.fromkeys(empty.describe(item) for line in lines for item in line.unmet))
    if any(line.untranslated for line in lines):
        texts = []
    elif not document.can_hold("".join(texts)):
        texts, unmet = [], [f"{document.encoding} cannot spell it"]
    elif reason := empty.check(texts):
        texts, unmet = [], [reason]
    skipped = [match for line in lines for match in line.skipped]
    is_reused = {line.reused for line in lines if line.source.strip()} == {True}
    return _Target(empty, texts, unmet, skipped, is_reused and bool(texts))


def _exceeded_limits(unit: DocumentUnit, targets: Sequence[_Target]) -> Iterable[str]:
    """A limit is on each plural form, or else on all the unit's segments together."""
    texts = [text for target in targets for text in target.without_tags()]
    texts = texts if unit.is_plural else [unit.kept_text + "".join(texts)]
    return dict.fromkeys(item for limit in unit.limits for t in texts for item in limit.unmet(t))


def _report(unit: DocumentUnit, targets: Sequence[_Target]) -> UnitReport:
    sources = [target.empty.describe(text) for target in targets for text in target.empty.sources]
    texts = [target.empty.describe(text) for target in targets for text in target.texts]
    plural = None
    if unit.is_plural:  # The first form and the last stand for them all.
        plural, sources, texts = (sources[-1], "".join(texts[-1:])), sources[:1], texts[:1]
    return UnitReport(
        targets[0].empty.place,
        unit.id,
        _joined(sources),
        _joined(texts),
        list(dict.fromkeys(item for target in targets for item in target.unmet)),
        list(dict.fromkeys(match for target in targets for match in target.skipped)),
        not all(target.texts for target in targets),
        plural,
        all(target.is_reused for target in targets),
    )


def _joined(segments: Sequence[str]) -> str:
    return " ".join(map(str.strip, segments)) if len(segments) > 1 else "".join(segments)
