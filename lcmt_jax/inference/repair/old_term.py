"""Finds the exact words that a translator used for a source term, so that no other is lost.

Attention is blurred inside a compound: all of `Archiverweiterung` attends to `archive`, and none of
it to `suffix`. So it is checked against the words that are known to translate the term.
"""

import itertools
from collections.abc import Sequence

from data_pipeline.morphology.grammar import Grammar
from data_pipeline.morphology.words import Span, overlaps
from lcmt_jax.inference.engine.alignment import Alignment
from lcmt_jax.inference.repair.placement import replaced_span

FAINT_SHARE = 0.1
"""With this much attention on the source, a known translation of it is taken to translate it."""
TRACE_SHARE = 0.03
"""Replaces `FAINT_SHARE` where no other word attends to the source."""
COVERED_SHARE = 0.4
"""A source word that has this much of some other word's attention is translated by that word."""


def old_term_span(
    alignment: Alignment,
    source: Span,
    known: Sequence[Span],
    taken: Sequence[Span],
    grammar: Grammar,
) -> Span | None:
    """`known` are the spans of the text at which there is a known translation of the source."""

    def share(span: Span) -> float:
        return alignment.share(span, source)

    attended = replaced_span(alignment, source, taken, grammar)
    if attended and (same := [span for span in known if overlaps(span, [attended])]):
        core = max(same, key=lambda span: (span[1] - span[0]) * (share(span) + FAINT_SHARE))
        if sum(source[0] <= word.start < source[1] for word in alignment.source_words) == 1:
            # Further words, as in `Datenbank des Repositories`, are the translator's addition.
            words = [word for word in alignment.words if overlaps(word[1:3], [core])]
            attended = max(attended[0], words[0].start), min(attended[1], words[-1].end)
        left, right = _lacks_neighbours(alignment, source, attended, by_nouns=False)
        return (
            core[0] if left else min(core[0], attended[0]),
            core[1] if right else max(core[1], attended[1]),
        )
    best = max(known, key=share, default=None)
    if best and share(best) >= (max(FAINT_SHARE, share(attended) / 2) if attended else TRACE_SHARE):
        return best
    if attended:
        return _without_neighbours(alignment, source, attended, grammar)
    return _inside_long_compound(alignment, source, taken, grammar)


def _inside_long_compound(
    alignment: Alignment, source: Span, taken: Sequence[Span], grammar: Grammar
) -> Span | None:
    """The parts that attend to the source, of a compound that as a whole hardly does."""
    runs = []
    for word in alignment.words:
        edges = [word.start, *(word.start + at for at in grammar.parts(word.text)), word.end]
        parts = (part for part in itertools.pairwise(edges) if not overlaps(part, taken))
        own = [part for part in parts if alignment.share(part, source) >= 2 * FAINT_SHARE]
        if own and edges[2:] and all(a[1] == b[0] for a, b in itertools.pairwise(own)):
            runs.append((own[0][0], own[-1][1]))
    return max(runs, key=lambda span: alignment.share(span, source), default=None)


def _lacks_neighbours(
    alignment: Alignment, source: Span, span: Span, *, by_nouns: bool
) -> tuple[bool, bool]:
    """For the source's word before the term and after it, whether only `span` can translate it.

    Without `by_nouns`, capitalised words do not count, as the next noun often shares the blur.
    """
    words = alignment.source_words
    outside = [
        part
        for word in alignment.words
        for part in ((word.start, min(word.end, span[0])), (max(word.start, span[1]), word.end))
        if part[0] < part[1] and (by_nouns or word.text.islower())
    ]
    before = [word for word in words if word.end <= source[0] and word.text != "-"][-1:]
    after = [word for word in words if word.start >= source[1] and word.text != "-"][:1]
    left, right = (
        any(
            word.text.isalpha()
            and len(word.text) > 3
            and all(alignment.share(part, word[1:3]) < COVERED_SHARE for part in outside)
            for word in side
        )
        for side in (before, after)
    )
    return left, right


def _without_neighbours(alignment: Alignment, source: Span, span: Span, grammar: Grammar) -> Span:
    """Leaves out the part of a compound that must translate the source's next word."""
    left, right = _lacks_neighbours(alignment, source, span, by_nouns=True)
    joints = grammar.parts(alignment.text[slice(*span)])
    if not joints or left == right:
        return span
    return (span[0] + joints[0], span[1]) if left else (span[0], span[0] + joints[-1])
