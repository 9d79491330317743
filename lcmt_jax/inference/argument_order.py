"""Translates a sentence in parts if the model swaps arguments that cannot be numbered.

source   X1 files were copied to X2 by X3.     Python's %d, %s and %s
draft    X1 Dateien wurden von X3 nach X2 kopiert.
parts    X1 files were copied to X2 │ by X3.
"""

import itertools
from collections.abc import Callable, Sequence

from data_pipeline.morphology.words import split_words
from lcmt_jax.inference.assembly import AssembledLine
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.segmentation import Line, split_line

Assemble = Callable[[Context, Sequence[Line]], list[list[AssembledLine]]]


def with_arguments_in_order(
    context: Context, lines: Sequence[Line], translate: Assemble
) -> tuple[list[Line], list[list[AssembledLine]]]:
    """The lines, of which some are split further, and the translations of each."""
    lines, assembled = list(lines), translate(context, lines)
    cuts = {index: set[str]() for index in range(len(lines))}
    while True:
        found = {index: _swapped(lines[index], assembled[index]) for index in cuts}
        cuts = {index: cuts[index] | new for index, new in found.items() if new - cuts[index]}
        if not cuts:
            return lines, assembled
        for index, stand_ins in cuts.items():
            line = lines[index]
            parts = split_line(context, line.request, line.masked, stand_ins).sentences
            lines[index] = line._replace(sentences=parts)
        for index, ranked in zip(cuts, translate(context, [lines[i] for i in cuts]), strict=True):
            assembled[index] = ranked


def _swapped(line: Line, ranked: Sequence[AssembledLine]) -> set[str]:
    """The positional stand-ins that were written after the next, if no translation is usable."""
    if not all(result.placeholder_problems for result in ranked):
        return set()
    swapped = set()
    for sentence, (_, text) in zip(line.sentences, ranked[0].sentences, strict=True):
        places = {word.text: word.start for word in reversed(split_words(text))}
        pairs = itertools.pairwise(word for word in sentence.request.positional if word in places)
        swapped |= {first for first, second in pairs if places[first] > places[second]}
    return swapped
