"""Repairs the units of a file that lack a term, and leaves every other byte of it alone."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from data_pipeline.localisation.access_keys import take_access_key
from data_pipeline.localisation.differences import as_spelled
from data_pipeline.localisation.file_formats.units import Document, Edit, FilledTarget
from data_pipeline.localisation.memory import without_tags
from data_pipeline.terminology.glossary.concepts import warn_about
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.findings import CheckedUnit
from lcmt_jax.inference.jobs import Progress
from lcmt_jax.inference.post_editing import ExistingText, post_edit
from lcmt_jax.inference.translation import RepairedTranslation
from lcmt_jax.inference.unit_check import CheckedText, UnitChecker

UNITS_AT_ONCE = 256
LOCKED = "the unit is locked"


@dataclasses.dataclass(frozen=True)
class RepairedUnit(CheckedUnit):
    """A unit as it is after the repair, with what is still wrong with it.

    Attributes:
        results: The repair of its text, or of each of its plural forms.
    """

    results: Sequence[RepairedTranslation]

    @property
    def changed(self) -> bool:
        return any(result.changed for result in self.results)

    @property
    def reason(self) -> str:
        """Why a term is still missing, if one is."""
        return next((result.reason for result in self.results if result.reason), "")

    def word_diffs(self) -> list[str]:
        """A line for each changed text, as `file:line: Alle [-Kunden-]{+Debitoren+}`."""
        diffs = (self.target.as_empty.describe(r.word_diff()) for r in self.results if r.changed)
        return [f"{self.place}: " + "\\n".join(diff.splitlines()) for diff in diffs]

    def as_json(self) -> dict[str, Any]:
        original = self.target.as_empty.describe(self.results[0].original)
        changed = {"original": original, "needs_review": True} if self.changed else {}
        return super().as_json() | changed | ({"reason": self.reason} if self.reason else {})


@dataclasses.dataclass(frozen=True)
class RepairedDocument:
    """The result of `Translator.repair_document`.

    Attributes:
        content: The new file, in which the changed units are marked for review.
        units: Each translated unit, changed or not, in the file's order.
    """

    content: bytes
    units: list[RepairedUnit]


def repair_document(
    context: Context, checker: UnitChecker, document: Document, progress: Progress | None = None
) -> RepairedDocument:
    warn_about(document.skipped, "looks unfinished, and is not checked")
    targets, units, edits = document.filled_targets, [], list[Edit]()
    for first in range(0, len(targets), UNITS_AT_ONCE):
        window = targets[first : first + UNITS_AT_ONCE]
        texts = [list(_texts(checker, document, filled)) for filled in window]
        pairs = list(zip(window, texts, strict=True))
        free = [text for filled, own in pairs for text in own if not filled.is_locked]
        results = iter(post_edit(context, free))
        for filled, own in pairs:
            found = [] if filled.is_locked else [next(results) for _ in own]
            units.append(unit := _unit(document, filled, own, found))
            if unit.changed:
                write = filled.as_empty.edits
                edits += as_spelled(document.text, write(filled.texts), write(unit.target.texts))
        if progress:
            progress(len(units), len(targets))
    return RepairedDocument(document.edited(edits), units)


def _texts(
    checker: UnitChecker, document: Document, filled: FilledTarget
) -> Iterator[ExistingText]:
    empty = filled.as_empty

    def checked(texts: Sequence[str]) -> list[CheckedText]:
        return checker.check_target(document, empty, texts, filled.request, filled.annotations)

    def check(index: int, text: str) -> CheckedText:
        return checked([*filled.texts[:index], text, *filled.texts[index + 1 :]])[index]

    for index, (request, result) in enumerate(checked(filled.texts)):
        source = without_tags(empty.sources[index], filled.annotations)
        key = take_access_key(source, document.source_lang)[1] if document.has_access_keys else None
        request = dataclasses.replace(request, counts=empty.counts[index] if empty.counts else ())
        yield ExistingText(CheckedText(request, result), functools.partial(check, index), key)


def _unit(
    document: Document,
    filled: FilledTarget,
    texts: Sequence[ExistingText],
    results: Sequence[RepairedTranslation],
) -> RepairedUnit:
    new = [result.text for result in results]
    if refusal := LOCKED if filled.is_locked else _refusal(document, filled, new):
        results = [text.after(text.checked.result, refusal) for text in texts]
    checked = [CheckedText(text.checked.request, r) for text, r in zip(texts, results, strict=True)]
    return RepairedUnit(filled._replace(texts=[r.text for r in results]), checked, results)


def _refusal(document: Document, filled: FilledTarget, texts: Sequence[str]) -> str:
    """Why the file cannot take the new texts, if it cannot."""
    empty = filled.as_empty
    if list(texts) == list(filled.texts):
        return ""
    if not document.can_hold("".join(texts)):
        return f"{document.encoding} cannot spell it"
    for old, new in zip(filled.texts, texts, strict=True):
        for limit in empty.unit.limits if empty.unit else ():
            before, after = (limit.unmet(without_tags(text, empty.tags)) for text in (old, new))
            if after and not before:
                return f"it would break {after[0]}"
    return empty.check(texts)
