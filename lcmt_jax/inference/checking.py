"""Stage 6: reads the finished text of a line, and reports whatever it lacks."""

import collections
import dataclasses
from collections.abc import Sequence

from data_pipeline.localisation.degeneration import degenerations
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.segmentation import Line, unreadable
from lcmt_jax.inference.tagging import TaggedLine
from lcmt_jax.inference.text_check import check_copies, check_terms
from lcmt_jax.inference.translation import CUT_OFF, Translation


def check(context: Context, line: Line, ranked: Sequence[TaggedLine]) -> Translation:
    """Checks a line's translations. The best is the first whose placeholders were all restored."""
    checked = (_checked(context, line, tagged) for tagged in ranked)
    best, *others = sorted(checked, key=lambda result: result.untranslated)
    return dataclasses.replace(best, runners_up=others)


def _checked(context: Context, line: Line, tagged: TaggedLine) -> Translation:
    (assembled, text), source = tagged, line.lifted.as_given
    request = dataclasses.replace(line.request, source=source.tagged)
    # In forced mode, look for the terms as typed first. That usually avoids inflecting them.
    for inflected in (False, True) if context.mode.constrains_draft else (True,):
        result = check_terms(context.phrases, request, text, line.containers, inflected=inflected)
        if not result.unmet:
            break
    problems = assembled.placeholder_problems
    unmet = [f"placeholder: {problem}" for problem in problems] + result.unmet
    if not problems:
        names = collections.Counter(unreadable(context, line.request))
        lost = [f"lost: {name}" for name, count in names.items() if text.plain.count(name) < count]
        guessed = [f"out of place: {code}" for code in assembled.inserted]
        broken = [name for pair in assembled.sentences for name in degenerations(*pair)]
        copies = check_copies(context.phrases, request, source, text)
        unmet += dict.fromkeys([*lost, *copies, *guessed, *broken, *[CUT_OFF] * assembled.is_cut])
    return dataclasses.replace(
        result, unmet=unmet, score=assembled.score, untranslated=bool(problems)
    )
