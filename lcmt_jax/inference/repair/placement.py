"""Finds the place of a term in a translation, from the alignment with its source words."""

import collections
import itertools
from collections.abc import Sequence

import numpy as np

from data_pipeline.morphology.grammar import Grammar
from data_pipeline.morphology.words import Span, Word, is_punctuation, overlaps
from lcmt_jax.inference.engine.alignment import Alignment

LEAST_SHARE = 0.25
"""A word with less of its attention on the term's source is not its translation."""
CLEAR_SHARE = 0.6
"""A neighbouring word with this much translates the same source words, and is replaced too."""
SURE_SHARE = 0.8
"""Replaces `CLEAR_SHARE` for a one-word source, which seldom translates as several words."""


def source_span(alignment: Alignment, span: Span, taken: Sequence[Span], times: int) -> Span | None:
    """The span of the source word that `span` of the translation aligns with, if there is one.

    The word must occur at least `times` times outside `taken`. Words of one or two letters, such as
    many articles, are skipped.
    """
    occurrences = collections.defaultdict(list)
    for word in alignment.source_words:
        if word.text.isalpha() and word.text[2:] and not overlaps((word.start, word.end), taken):
            occurrences[word.text.lower()].append((word.start, word.end))
    shares = {
        spans[0]: sum(alignment.share(span, source) for source in spans)
        for spans in occurrences.values()
        if len(spans) >= times
    }
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best and shares[best] >= (LEAST_SHARE if times > 1 else CLEAR_SHARE) else None


def replaced_span(
    alignment: Alignment, source: Span, taken: Sequence[Span], grammar: Grammar
) -> Span | None:
    """The words, or the parts of a compound, that translate the source span, if any do."""
    parts = [
        part
        for word in alignment.words
        if word.text.isalnum()
        for part in _parts(word, alignment, source, taken, grammar)
    ]
    shares = [0.0 if overlaps(part, taken) else alignment.share(part, source) for part in parts]
    # Articles attend to their noun's source too, so prefer longer words.
    weighted = [
        share * min(end - start, 6) for share, (start, end) in zip(shares, parts, strict=True)
    ]
    first = last = int(np.argmax(weighted)) if weighted else 0
    if not weighted or shares[first] < LEAST_SHARE:
        return None
    source_length = sum(source[0] <= word.start < source[1] for word in alignment.source_words)
    threshold = CLEAR_SHARE if source_length > 1 else SURE_SHARE

    def reach(index: int, step: int) -> int:
        """Extends the span from part `index` in one direction, and returns its last part.

        It may skip one function word, such as the `de` of `mot de passe`.
        """
        for other in (index + step, index + 2 * step):
            if not 0 <= other < len(parts) or overlaps(parts[other], taken):
                break
            left, right = sorted((parts[index], parts[other]))
            between = [w.text for w in alignment.words if left[1] <= w.start < right[0]]
            if any(is_punctuation(text) and text not in "-'’" for text in between):
                break
            is_link = grammar.is_function_word(alignment.text[slice(*parts[other])])
            touches = right[0] - left[1] == between.count("-")
            least_share = CLEAR_SHARE if touches else threshold
            if shares[other] >= least_share and (touches or not is_link):
                return reach(other, step)
            if not is_link:
                break
        return index

    first, last = reach(first, -1), reach(last, 1)
    return parts[first][0], parts[last][1]


def _parts(
    word: Word, alignment: Alignment, source: Span, taken: Sequence[Span], grammar: Grammar
) -> list[Span]:
    """The word's span, or those of its parts if it is a compound that only partly aligns.

    It is also split if a span of `taken` starts or ends inside it.
    """
    whole = (word.start, word.end)
    edges = {edge for span in taken for edge in span if word.start < edge < word.end}
    if not edges and not LEAST_SHARE / 2 < alignment.share(whole, source) < 0.9:
        return [whole]
    joints = (word.start + offset for offset in grammar.parts(word.text))
    parts = list(itertools.pairwise(sorted({*whole, *edges, *joints})))
    if edges or any(alignment.share(part, source) < LEAST_SHARE for part in parts):
        return parts
    return [whole]


def insertion_point(alignment: Alignment, source: Span, taken: Sequence[Span]) -> int:
    """Where to insert a term that has no words to replace: between its neighbours' translations."""
    order = np.array([np.sign(word.start - source[0]) for word in alignment.source_words])
    sides = [alignment.shares((word.start, word.end)) @ order for word in alignment.words]
    # An offset scores well if the words before it translate source words before the term.
    offsets = [(0, 0.0)] + [
        (word.end, -float(total))
        for word, total in zip(alignment.words, np.cumsum(sides), strict=True)
    ]
    following = [*alignment.words, None]
    allowed = [
        (score, at)
        for (at, score), word in zip(offsets, following, strict=True)
        if (not word or word.spaced or (not word.text.isalnum() and word.text not in "-'’"))
        and not any(start < at < end for start, end in taken)
        and not (not word and at and alignment.words[-1].text in ".!?:")
    ]
    return max(allowed, default=(0.0, 0))[1]


def compound_span(alignment: Alignment, span: Span, source: Span, grammar: Grammar) -> Span:
    """`span`, extended over the neighbouring nouns that belong in one compound with it.

    Those are the nouns whose source words stand beside `source` in the same order. English writes
    such a compound with spaces, and a model may copy that.
    """
    words, sources = alignment.words, alignment.source_words
    inside = [i for i, word in enumerate(words) if word.start < span[1] and span[0] < word.end]
    source_inside = [i for i, word in enumerate(sources) if source[0] <= word.start < source[1]]

    def reach(index: int, source_index: int, step: int) -> int:
        other, source_other = index + step, source_index + step
        if not (0 <= other < len(words) and 0 <= source_other < len(sources)):
            return index
        word = words[other]
        if grammar.joins_compounds(word.text) and words[max(index, other)].spaced:
            # One compound may translate several source words: Kurztext, short text.
            shares, total = alignment.shares((word.start, word.end)), 0.0
            while 0 <= source_other < len(sources) and shares[source_other] >= LEAST_SHARE / 2:
                total, source_other = total + shares[source_other], source_other + step
            if total >= CLEAR_SHARE:
                return reach(other, source_other - step, step)
        return index

    first, last = reach(inside[0], source_inside[0], -1), reach(inside[-1], source_inside[-1], 1)
    return (
        span[0] if first == inside[0] else words[first].start,
        span[1] if last == inside[-1] else words[last].end,
    )
