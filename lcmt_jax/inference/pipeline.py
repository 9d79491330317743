"""Runs the stages in their order, over as many lines as the input has."""

import functools
from collections.abc import Iterable, Iterator, Sequence

from data_pipeline.support.errors import InputError
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.argument_order import with_arguments_in_order
from lcmt_jax.inference.assembly import AssembledLine, assemble
from lcmt_jax.inference.branches import translate_branches
from lcmt_jax.inference.checking import check
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.drafting import draft
from lcmt_jax.inference.repair.stage import repair
from lcmt_jax.inference.retranslation import translate_with_global_bans
from lcmt_jax.inference.segmentation import Line, segment
from lcmt_jax.inference.tagging import tag
from lcmt_jax.inference.translation import Translation

BATCHES_READ_AHEAD = 32
"""Sentences are sorted by length within a window of this many batches."""
FEWEST_READ_AHEAD = 512
"""The smallest window, in lines. Every window ends with batches that are partly padding."""


def translate(
    context: Context, requests: Iterable[Request], matcher: Matcher | None
) -> Iterator[Translation]:
    """One translation for each request, in their order and in constant memory."""
    plain = functools.partial(_translate_plain, context, matcher=matcher)
    if context.options.verbatim:
        return plain(requests)
    lemmatizer = context.model.source_lemmatizer
    pair = (lemmatizer.language, context.model.target_lemmatizer.language)
    return translate_branches(requests, plain, pair, lemmatizer)


def _translate_plain(
    context: Context, requests: Iterable[Request], matcher: Matcher | None
) -> Iterator[Translation]:
    lines = (segment(context, request, matcher) for request in requests)
    for window in _windows(
        lines, max(BATCHES_READ_AHEAD * context.settings.batch_size, FEWEST_READ_AHEAD)
    ):
        if matcher and matcher.global_bans.all:
            yield from translate_with_global_bans(context, window, matcher, _up_to_a_mistake)
        else:
            yield from _up_to_a_mistake(context, window)


def _up_to_a_mistake(context: Context, lines: Sequence[Line]) -> Iterator[Translation]:
    """If only the search refuses a line, halving the window still yields the lines before it."""
    try:
        yield from translate_lines(context, lines)
    except InputError:
        if len(lines) < 2:
            raise
        yield from _up_to_a_mistake(context, lines[: len(lines) // 2])
        yield from _up_to_a_mistake(context, lines[len(lines) // 2 :])


def translate_lines(context: Context, lines: Sequence[Line]) -> list[Translation]:
    lines, assembled = with_arguments_in_order(context, lines, _assembled)
    tagged = tag(context, lines, assembled)
    return [check(context, line, ranked) for line, ranked in zip(lines, tagged, strict=True)]


def _assembled(context: Context, lines: Sequence[Line]) -> list[list[AssembledLine]]:
    sentences = [s.request for line in lines for s in line.sentences if not s.is_copied]
    found = iter(
        context.recent.results(sentences, lambda new: repair(context, draft(context, new)))
    )
    return [assemble(context, line, found) for line in lines]


def _windows(lines: Iterable[Line], size: int) -> Iterator[list[Line]]:
    """Groups lines into lists of `size`. If a line is invalid, it yields the earlier ones first."""
    window: list[Line] = []
    try:
        for line in lines:
            window.append(line)
            if len(window) == size:
                yield window
                window = []
    except InputError:
        yield window
        raise
    yield window
