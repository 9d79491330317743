"""Translates a whole document: reuses what it can, outlives a bad unit, and counts the outcome."""

import collections
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence

from data_pipeline.localisation.file_formats.reports import Counts, UnitReport
from data_pipeline.localisation.file_formats.units import Document, EmptyTarget, Unit
from data_pipeline.localisation.memory import Memory
from data_pipeline.localisation.plurals import numbers_by_category
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import MAX_LINE_CHARACTERS
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.documents import Translate, translate_units
from lcmt_jax.inference.translation import Translation
from lcmt_jax.inference.unit_check import UnitChecker

LEFT_ALONE = "looks unfinished, but is not a plain empty target; left alone"

Progress = Callable[[int, int], None]
"""Is told how many of a document's empty targets are done, and how many there are."""


@dataclasses.dataclass(frozen=True)
class TranslatedDocument:
    """The result of `Translator.translate_document`.

    Attributes:
        content: The new file.
        reports: One for each unit that had an empty target, in the file's order.
        left_alone: One for each unit that looks unfinished, but whose target was kept.
        problems: A message (`file:line: unmet: ...`) for each flagged unit of `reports`.
        counts: How many units were translated, reused, skipped and flagged.
    """

    content: bytes
    reports: list[UnitReport]
    left_alone: list[UnitReport]
    problems: list[str]
    counts: Counts


def translate_document(
    document: Document,
    translate: Translate,
    memory: Memory,
    checker: UnitChecker,
    progress: Progress | None = None,
) -> TranslatedDocument:
    """Fills the document's empty targets from its own matches, `memory`, or else `translate`."""
    has_many_forms = len(numbers_by_category(memory.languages[1])) > 2

    def match_for(empty: EmptyTarget) -> Sequence[str] | None:
        # One key's plural form has the same source as another's, unless the language has two.
        is_ambiguous = has_many_forms and any(empty.counts) and len(empty.sources) == 1
        unit_id = empty.unit and empty.unit.id
        stored = () if is_ambiguous else memory.matches(empty.sources, empty.tags, unit_id)
        offered = (*empty.matches, *stored)
        return next((texts for texts in offered if checker.accepts(document, empty, texts)), None)

    units, done, total = [], 0, len(document.empty_targets)
    progress = progress or (lambda done, total: None)
    progress(done, total)
    for unit in translate_units(document, lambda r: _outliving_mistakes(r, translate), match_for):
        units.append(unit)
        progress(done := done + unit.targets + unit.left_empty, total)
    texts = document.skipped_units or [(None, Unit("", ""))] * len(document.skipped)
    left_alone = [
        UnitReport(place, id_, text.source, text.target, [LEFT_ALONE])
        for place, (id_, text) in zip(document.skipped, texts, strict=True)
    ]
    problems = [problem for unit in units for problem in unit.problems]
    filled, reused = sum(unit.targets for unit in units), sum(unit.reused for unit in units)
    kept = len(document.filled_targets) + document.untranslatable + len(left_alone)
    return TranslatedDocument(
        document.edited(edit for unit in units for edit in unit.edits),
        [unit.report for unit in units],
        left_alone,
        problems,
        Counts(filled - reused, reused, kept + total - filled, len(problems) + len(left_alone)),
    )


def _outliving_mistakes(requests: Iterable[Request], translate: Translate) -> Iterator[Translation]:
    """Like `translate`, but a request that it refuses is left untranslated, with the reason.

    `translate` yields everything before a mistake, so the first request without a result is it.
    """
    waiting = collections.deque(requests)

    def checked(request: Request) -> Request:
        if len(request.source) > MAX_LINE_CHARACTERS:
            raise InputError(f"{request.place}: is over {MAX_LINE_CHARACTERS:,} characters long")
        return request

    def sent(read: collections.deque[Request]) -> Iterator[Request]:
        while waiting:
            read.append(waiting.popleft())
            yield checked(read[-1])

    while waiting:
        unanswered = collections.deque[Request]()
        try:
            for result in translate(sent(unanswered)):
                unanswered.popleft()
                yield result
        except InputError as error:
            if not (unanswered and str(error).startswith(f"{unanswered[0].place}: ")):
                raise  # It is about the options, and not about a unit.
            yield Translation.refused(unanswered.popleft(), error)
            waiting.extendleft(reversed(unanswered))
