"""Stage 5: reads the finished text of a line, and reports whatever it lacks."""

import collections
import dataclasses
from collections.abc import Sequence

from data_pipeline.localisation.degeneration import degenerations
from data_pipeline.terminology.terms import Request
from lcmt_jax.inference.assembly import AssembledLine
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.segmentation import Line, lost_from, unreadable
from lcmt_jax.inference.translation import CUT_OFF, Translation


def check(context: Context, line: Line, ranked: Sequence[AssembledLine]) -> Translation:
    """Checks a line's translations. The best is the first whose placeholders were all restored."""
    checked = (_checked(context, line, assembled) for assembled in ranked)
    best, *others = sorted(checked, key=lambda result: result.untranslated)
    return dataclasses.replace(best, runners_up=others)


def _checked(context: Context, line: Line, assembled: AssembledLine) -> Translation:
    request = dataclasses.replace(line.request, source=line.masked.source)
    text, problems = " ".join(assembled.text.splitlines()), assembled.placeholder_problems
    # In forced mode, look for the terms as typed first. That usually avoids inflecting them.
    for inflected in (False, True) if context.mode.constrains_draft else (True,):
        constraints = context.phrases.constraints(request, inflected=inflected)
        result = Translation.checked(request, constraints, text, assembled.score, line.containers)
        if not result.unmet:
            break
    unmet = [f"placeholder: {problem}" for problem in problems] + result.unmet
    if not problems:
        unmet += [f"lost: {item}" for item in _lost(context, line, request, text)]
        broken = (name for pair in assembled.sentences for name in degenerations(*pair))
        unmet += [*dict.fromkeys(broken), *[CUT_OFF] * assembled.is_cut]
    return dataclasses.replace(result, unmet=unmet, untranslated=bool(problems))


def _lost(context: Context, line: Line, request: Request, text: str) -> list[str]:
    """What had to be copied and is not in the text: numbers, symbols, unreadable names."""
    names = collections.Counter(unreadable(context, line.request))
    lost = [name for name, count in names.items() if text.count(name) < count]
    return list(dict.fromkeys(lost + lost_from(context, request, text)))
