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
"""A neighbour with this much translates the same source, and is replaced with it."""
SURE_SHARE = 0.8
"""It takes this much if the source is one word, whose translation is seldom several."""


def source_span(alignment: Alignment, span: Span, taken: Sequence[Span], times: int) -> Span | None:
    """The source word that a stretch of a translation stands for, among those that occur at least
    so many `times` and that no term has yet. Short words, such as articles, are passed over."""
    places = collections.defaultdict(list)
    for word in alignment.source_words:
        if word.text.isalpha() and word.text[2:] and not overlaps((word.start, word.end), taken):
            places[word.text.lower()].append((word.start, word.end))
    shares = {
        own[0]: sum(alignment.share(span, place) for place in own)
        for own in places.values()
        if len(own) >= times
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
    # Articles attend to their noun too, so a longer word has the better claim.
    claims = [
        share * min(end - start, 6) for share, (start, end) in zip(shares, parts, strict=True)
    ]
    first = last = int(np.argmax(claims)) if claims else 0
    if not claims or shares[first] < LEAST_SHARE:
        return None
    wanted = sum(source[0] <= word.start < source[1] for word in alignment.source_words)
    least = CLEAR_SHARE if wanted > 1 else SURE_SHARE

    def reach(index: int, step: int) -> int:
        """The last part on one side. It may pass over one word such as the de of mot de passe."""
        for other in (index + step, index + 2 * step):
            if not 0 <= other < len(parts) or overlaps(parts[other], taken):
                break
            left, right = sorted((parts[index], parts[other]))
            between = [w.text for w in alignment.words if left[1] <= w.start < right[0]]
            if any(is_punctuation(text) and text not in "-'’" for text in between):
                break
            is_link = grammar.is_function_word(alignment.text[slice(*parts[other])])
            touches = right[0] - left[1] == between.count("-")
            if shares[other] >= (CLEAR_SHARE if touches else least) and (touches or not is_link):
                return reach(other, step)
            if not is_link:
                break
        return index

    first, last = reach(first, -1), reach(last, 1)
    return parts[first][0], parts[last][1]


def _parts(
    word: Word, alignment: Alignment, source: Span, taken: Sequence[Span], grammar: Grammar
) -> list[Span]:
    """A compound is divided where its attention moves to or from the source span, if it does."""
    whole = (word.start, word.end)
    edges = {edge for span in taken for edge in span if word.start < edge < word.end}
    if not edges and not LEAST_SHARE / 2 < alignment.share(whole, source) < 0.9:
        return [whole]
    cuts = sorted(
        {word.start, word.end, *edges, *(word.start + i for i in grammar.parts(word.text))}
    )
    parts = list(itertools.pairwise(cuts))
    if edges or any(alignment.share(part, source) < LEAST_SHARE for part in parts):
        return parts
    return [whole]


def insertion_point(alignment: Alignment, source: Span, taken: Sequence[Span]) -> int:
    """Where to insert a term that nothing translates: between the words for its neighbours."""
    order = np.array([np.sign(word.start - source[0]) for word in alignment.source_words])
    leanings = [alignment.shares((word.start, word.end)) @ order for word in alignment.words]
    # Each word before the gap should come from earlier in the source.
    gaps = [(0, 0.0)] + [
        (word.end, -float(total))
        for word, total in zip(alignment.words, np.cumsum(leanings), strict=True)
    ]
    following = [*alignment.words, None]
    open_gaps = [
        (fit, at)
        for (at, fit), word in zip(gaps, following, strict=True)
        if (not word or word.spaced or (not word.text.isalnum() and word.text not in "-'’"))
        and not any(start < at < end for start, end in taken)
        and not (not word and at and alignment.words[-1].text in ".!?:")
    ]
    return max(open_gaps, default=(0.0, 0))[1]


def compound_span(alignment: Alignment, span: Span, source: Span, grammar: Grammar) -> Span:
    """The span with the nouns beside it whose sources stand beside its own source in
    the same order. English leaves such a compound open, and a model may copy that."""
    words, sources = alignment.words, alignment.source_words
    inside = [i for i, word in enumerate(words) if word.start < span[1] and span[0] < word.end]
    own = [i for i, word in enumerate(sources) if source[0] <= word.start < source[1]]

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

    first, last = reach(inside[0], own[0], -1), reach(inside[-1], own[-1], 1)
    return (
        span[0] if first == inside[0] else words[first].start,
        span[1] if last == inside[-1] else words[last].end,
    )
