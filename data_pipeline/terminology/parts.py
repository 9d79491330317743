"""Cuts a line that is too long for the model into parts, and gives each term to one of them."""

import bisect
import difflib
import itertools
from collections.abc import Callable, Sequence

import regex

from data_pipeline.morphology.words import split_words
from data_pipeline.terminology.positions import source_positions
from data_pipeline.terminology.terms import Term

# A full stop after a short capitalised word or a single letter is likely an abbreviation's.
_SENTENCE_END = regex.compile(r"([!?…]|(?<!\b(\p{Lu}\p{Ll}{1,2}|\p{L}))\.)[\"'”“»)]* (?!\p{Ll})")
_LESSER_BREAKS = [regex.compile(cut) for cut in (r"[,;:.!?—–] ", " ", "(?s).(?=.)")]


def split_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Cuts at every sentence end, then at the best break near the middle, until all parts fit."""
    if fits(text) or len(text) < 2:
        return [text]
    cuts = [match.end() for match in _SENTENCE_END.finditer(text)]
    if not cuts:
        breaks = ([match.end() for match in pattern.finditer(text)] for pattern in _LESSER_BREAKS)
        cuts = [min(next(filter(None, breaks)), key=lambda cut: abs(2 * cut - len(text)))]
    spans = itertools.pairwise([0, *cuts, len(text)])
    return [part for start, end in spans for part in split_to_fit(text[start:end].strip(), fits)]


def ends_sentence(part: str) -> bool:
    return any(match.end() > len(part) for match in _SENTENCE_END.finditer(part + " "))


def share_terms(
    terms: Sequence[Term], line: str, parts: Sequence[str], drafts: Callable[[], Sequence[str]]
) -> list[list[Term]]:
    """A term goes to the part that holds its source; longer sources claim their words first.

    Failing that, it goes to the part whose draft translation has the word most like it.
    """
    ends = list(
        itertools.accumulate(parts, lambda end, part: line.index(part, end) + len(part), initial=0)
    )
    words = split_words(line)
    translations: list[tuple[int, str]] | None = None
    shares: list[list[Term]] = [[] for _ in parts]
    terms = sorted(terms, key=lambda term: -len(term.source or ""))
    for term, place in zip(terms, source_positions(terms, line), strict=True):
        if place:
            part = bisect.bisect(ends, words[place.start].start) - 1
        else:
            translations = translations or [
                (index, word)
                for index, draft in enumerate(drafts())
                for word in draft.lower().split() or [""]
            ]
            key = max(term.targets[0].lower().split(), key=len)
            nearest = max(
                translations, key=lambda at: difflib.SequenceMatcher(None, key, at[1]).ratio()
            )
            translations.remove(nearest)
            part = nearest[0]
        shares[part].append(term)
    return shares
