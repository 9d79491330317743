"""Translates several callers' requests at once. Each has its own glossary, and fails alone."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from data_pipeline.support.errors import InputError
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.branches import translate_branches
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.pipeline import translate_lines
from lcmt_jax.inference.retranslation import with_global_bans_met
from lcmt_jax.inference.segmentation import Line, segment
from lcmt_jax.inference.translation import Translation


def translate_together(
    context: Context, requests: Sequence[Request], matchers: Sequence[Matcher | None]
) -> list[Translation]:
    """One translation for each request, by the matcher at the same index."""
    # The lines of an ICU message inherit its id, and find their matcher by that.
    numbered = [dataclasses.replace(request, id=index) for index, request in enumerate(requests)]
    matcher_of: dict[object, Matcher | None] = dict(enumerate(matchers))

    def plain(given: Iterable[Request]) -> Iterator[Translation]:
        parts = list(given)
        return iter(_translate(context, parts, [matcher_of[part.id] for part in parts]))

    lemmatizer = context.model.source_lemmatizer
    pair = (lemmatizer.language, context.model.target_lemmatizer.language)
    return list(translate_branches(numbered, plain, pair, lemmatizer))


def _translate(
    context: Context, requests: Sequence[Request], matchers: Sequence[Matcher | None]
) -> list[Translation]:
    lines, results = dict[int, Line](), dict[int, Translation]()
    for index, request in enumerate(requests):
        try:
            lines[index] = segment(context, request, matchers[index])
        except InputError as error:
            results[index] = Translation.refused(request, error)
    for index, result in zip(lines, _each(context, list(lines.values())), strict=True):
        if (matcher := matchers[index]) and matcher.global_bans.all and not result.untranslated:
            result = with_global_bans_met(context, lines[index], result, matcher, _each)
        results[index] = result
    return [results[index] for index in range(len(requests))]


def _each(context: Context, lines: Sequence[Line]) -> list[Translation]:
    """If the search refuses a line, halving the batch finds which."""
    try:
        return translate_lines(context, lines)
    except InputError as error:
        if half := len(lines) // 2:
            return _each(context, lines[:half]) + _each(context, lines[half:])
        request = dataclasses.replace(lines[0].request, source=lines[0].lifted.as_given.tagged)
        return [Translation.refused(request, error)]
