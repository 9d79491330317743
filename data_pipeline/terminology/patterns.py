"""Represents terms as the word forms that satisfy them, and finds those forms in a text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from data_pipeline.morphology.grammar import Finder
from data_pipeline.morphology.words import Span, Word, split_words


class WordForms(NamedTuple):
    """The spellings that are accepted for one word of a term. A `Pattern` has one for each word.

    `finder` is set only on the first word. It finds the phrase inside compounds, or as a separated
    or negated verb. The beam search does not use it, and so satisfies a term with whole words.
    """

    forms: tuple[str, ...]
    capitals: tuple[str, ...]
    """Other letter cases that count, but that the search proposes only to open a sentence."""
    spaced: bool
    guesses: frozenset[str] = frozenset()
    """The forms, in lower case, that come from analogy and may not be real words."""
    finder: Finder | None = None


Pattern = tuple[WordForms, ...]
Requirement = tuple[Pattern, ...]
"""The patterns of a term's alternative targets. Any one of them satisfies the term."""


class Constraints(NamedTuple):
    """The terms that one translation must contain, and the phrases that it must not."""

    required: tuple[Requirement, ...] = ()
    banned: tuple[Pattern, ...] = ()


class Occurrence(NamedTuple):
    """The span of a text that satisfies a term, and the index of the alternative found there."""

    span: Span
    alternative: int


def find(pattern: Pattern, words: Sequence[Word]) -> Iterator[Span]:
    """The character spans of a phrase's occurrences."""
    others = pattern[0].finder(words) if pattern[0].finder else ()
    return iter(sorted({*_whole_words(pattern, words), *others}))


def _whole_words(pattern: Pattern, words: Sequence[Word]) -> Iterator[Span]:
    openings = {*pattern[0].forms, *pattern[0].capitals}
    for start in range(len(words) - len(pattern) + 1):
        end = start + len(pattern)
        if words[start].text in openings and all(
            (word.text in slot.forms or word.text in slot.capitals)
            and (not index or word.spaced == slot.spaced)
            for index, (slot, word) in enumerate(zip(pattern, words[start:end], strict=True))
        ):
            yield words[start].start, words[end - 1].end


def without_guesses(constraints: Constraints, draft: str) -> Constraints:
    """The constraints without the terms' guessed forms, except those that `draft` uses."""
    used = {word.text.lower() for word in split_words(draft)}

    def sure(slot: WordForms) -> WordForms:
        doubtful = slot.guesses - used
        forms, capitals = (tuple(f for f in row if f.lower() not in doubtful) for row in slot[:2])
        return WordForms(forms, capitals, slot.spaced, finder=slot.finder)

    required = (tuple(tuple(map(sure, p)) for p in term) for term in constraints.required)
    return constraints._replace(required=tuple(required))


def times_within(inner: Sequence[Pattern], outer: Pattern) -> int:
    """How often `outer` is sure to contain one of `inner`, whichever forms it takes."""

    def ends_at(end: int, pattern: Pattern) -> bool:
        slots = outer[end - len(pattern) : end]
        return len(pattern) <= end and all(
            set(slot.forms) <= {*part.forms, *part.capitals}
            and (not index or slot.spaced == part.spaced)
            for index, (part, slot) in enumerate(zip(pattern, slots, strict=True))
        )

    return sum(any(ends_at(end, pattern) for pattern in inner) for end in range(1, len(outer) + 1))


def needed_counts(required: Sequence[Requirement]) -> dict[Requirement, int]:
    """How often each distinct term must occur, counting its occurrences inside other terms.

    Given `pes`, `pes` and `lovecký pes`, the word `pes` has to occur three times.
    """

    def times_in(term: Requirement, other: Requirement) -> int:
        if other == term:
            return 1
        # Fast path for the usual case: no word of `other` can be the last word of this term.
        endings = (pattern[-1].forms + pattern[-1].capitals for pattern in term)
        if not any(slot.forms[0] in forms for forms in endings for slot in other[0]):
            return 0
        return min(times_within(term, pattern) for pattern in other)

    return {
        term: sum(times_in(term, other) for other in required) for term in dict.fromkeys(required)
    }


def locate(required: Sequence[Requirement], text: str) -> list[Occurrence | None]:
    """Assigns each term an occurrence in the text, or None. Longer, stricter terms choose first."""
    words = split_words(text)
    options = [
        sorted(
            Occurrence(span, index)
            for index, pattern in enumerate(term)
            for span in find(pattern, words)
        )
        for term in required
    ]
    chosen: list[Occurrence | None] = [None] * len(required)
    starts, ends = {word.start for word in words}, {word.end for word in words}
    whole = {span for row in options for span, _ in row if span[0] in starts and span[1] in ends}

    def strictness(index: int) -> tuple[int, int, int]:
        letters = max((end - start for (start, end), _ in options[index]), default=0)
        has_finder = bool(required[index][0][0].finder)
        return -min(map(len, required[index])), -letters * has_finder, len(options[index])

    def sharers(option: Occurrence) -> int:
        start, end = option.span
        return sum(taken.span[0] <= start and end <= taken.span[1] for taken in chosen if taken)

    for index in sorted(range(len(required)), key=strictness):
        # A part of another term's compound belongs to that term.
        free = [hit for hit in options[index] if hit.span in whole or not sharers(hit)]
        best = min(free, key=sharers, default=None)
        # Terms that merely have a form in common may share a word, as they may in the search.
        found = len({option.span[1] for option in options[index]})
        if best and (not sharers(best) or found >= needed_counts(required)[required[index]]):
            chosen[index] = best
    return chosen
