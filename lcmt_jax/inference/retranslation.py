"""Enforces a glossary's bans without a source, if it has too many to give to every search."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence

from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.terms import MAX_TERMS
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.segmentation import Line, split_line
from lcmt_jax.inference.translation import Translation

ROUNDS = 4
"""A line is translated again at most this often, as each new translation may break other bans."""

Translate = Callable[[Context, Sequence[Line]], Iterable[Translation]]


def translate_with_global_bans(
    context: Context, lines: Sequence[Line], matcher: Matcher, translate: Translate
) -> Iterator[Translation]:
    """Translates the lines. One that breaks such a ban is translated again with it as its own."""
    for line, result in zip(lines, translate(context, lines), strict=True):
        yield with_global_bans_met(context, line, result, matcher, translate)


def with_global_bans_met(
    context: Context, line: Line, result: Translation, matcher: Matcher, translate: Translate
) -> Translation:
    for rounds_left in reversed(range(ROUNDS + 1)):
        texts = (ranked.text for ranked in (result, *result.runners_up))
        broken = [ban for text in texts for ban in matcher.global_bans.broken_by(text)]
        if not (new := matcher.enforceable(line.request, broken)):
            break
        avoid = (*line.request.avoid, *new)
        if rounds_left and len(avoid) <= MAX_TERMS:
            request = dataclasses.replace(line.request, avoid=avoid)
            line = split_line(context, request, line.masked)._replace(lifted=line.lifted)
            [result] = translate(context, [line])
        else:
            left = [ban for ban in matcher.global_bans.broken_by(result.text) if ban in new]
            unmet = [*result.unmet, *(f"avoid: {ban}" for ban in left)]
            result = dataclasses.replace(result, unmet=unmet)
            break
    return result
