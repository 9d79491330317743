"""A loaded model, and what it does to a batch of segments."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from lcmt_jax import Glossary, InputError, Request, TermMatch, Translation, Translator
from lcmt_jax.server import limits
from lcmt_jax.server.batcher import Work
from lcmt_jax.server.dictionaries import Pair, language_of


class Segment(NamedTuple):
    """A line to translate or, with a `translation`, to check or repair."""

    request: Request
    glossary: Glossary | None
    translation: str | None = None
    wants_matches: bool = True

    @property
    def size(self) -> int:
        return max(len(self.request.source), len(self.translation or ""))


class Result(NamedTuple):
    translation: Translation
    matches: Sequence[TermMatch] = ()


@dataclasses.dataclass(frozen=True, eq=False)
class Engine:
    """A translator, and its glossary for the requests that name none."""

    translator: Translator
    default_glossary: Glossary | None = None

    @property
    def pair(self) -> Pair:
        source, target = map(language_of, self.translator.languages)
        return source, target

    @property
    def translating(self) -> Work:
        return Work(self._translate, _failed)

    @property
    def checking(self) -> Work:
        return Work(self._check, _failed)

    @property
    def repairing(self) -> Work:
        return Work(self._repair, _failed)

    def _translate(self, segments: Sequence[Segment]) -> list[Result]:
        _require_short(segments)
        requests, glossaries = [s.request for s in segments], [s.glossary for s in segments]
        found = self.translator.translate_together(requests, glossaries)
        return list(map(self._result, segments, found))

    def _check(self, segments: Sequence[Segment]) -> list[Result]:
        _require_short(segments)
        check = self.translator.check_translation
        return [
            self._result(s, check(s.request.source, s.translation or "", s.glossary))
            for s in segments
        ]

    def _repair(self, segments: Sequence[Segment]) -> list[Result]:
        _require_short(segments)
        results: list[Result] = []
        for glossary, run in itertools.groupby(segments, lambda segment: segment.glossary):
            own = list(run)
            sources, texts = [s.request.source for s in own], [s.translation or "" for s in own]
            found = self.translator.repair(sources, texts, glossary=glossary)
            results += map(self._result, own, found)
        return results

    def _result(self, segment: Segment, translation: Translation) -> Result:
        if segment.glossary and segment.wants_matches:
            return Result(translation, self.translator.match_terms(translation, segment.glossary))
        return Result(translation)


def _require_short(segments: Sequence[Segment]) -> None:
    """The batcher then finds the long one, and runs the others without it."""
    if max(segment.size for segment in segments) > (most := limits.SEGMENT_CHARACTERS):
        raise InputError(f"has over {most:,} characters without a break; split it")


def _failed(segment: Segment, reason: str) -> Result:
    refused = Translation.refused(segment.request, InputError(reason))
    if segment.translation is not None:
        refused = dataclasses.replace(refused, text=segment.translation)
    return Result(refused)
