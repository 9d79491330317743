"""Checks an existing translation as `checking.py` checks the model's. It needs no model."""

import dataclasses
from collections.abc import Sequence

from data_pipeline.localisation.file_formats.units import Document, EmptyTarget
from data_pipeline.localisation.lost_items import lost_items
from data_pipeline.localisation.markup import placeholders_in
from data_pipeline.localisation.protection import masked_with_terms
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.phrases import Phrases
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.translation import Translation


class Checker:
    """The check of a translation against its source and a glossary."""

    def __init__(self, source: Lemmatizer, phrases: Phrases, matcher: Matcher | None) -> None:
        self._source, self._phrases, self._matcher = source, phrases, matcher

    def check(self, request: Request, text: str) -> Translation:
        matched = masked_with_terms(request, self._matcher)[0]
        matched = dataclasses.replace(matched, source=request.source)
        constraints = self._phrases.constraints(matched, inflected=True)
        result = Translation.checked(matched, constraints, text, 0.0)
        lost = lost_items(request.source, text, self._phrases.lemmatizer.rules.spelled)
        lost += set(placeholders_in(text)) - set(placeholders_in(request.source))
        return dataclasses.replace(result, unmet=result.unmet + [f"lost: {i}" for i in lost])

    def accepts(self, document: Document, empty: EmptyTarget, texts: Sequence[str]) -> bool:
        pairs = zip(empty.sources, texts, strict=True)
        return not any(self.check(Request(source), text).unmet for source, text in pairs)
