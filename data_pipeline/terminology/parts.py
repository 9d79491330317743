"""Cuts a line that is too long for the model into parts, and gives each term to one of them."""

import difflib
import re
from collections.abc import Callable, Sequence

from data_pipeline.morphology.words import occurrences, split_words
from data_pipeline.terminology.terms import Term

# The end of a sentence, of a clause, of a word, and last of all anywhere.
_CUTS = [re.compile(cut) for cut in (r"[.!?…][\"'”“»)]* (?=[^a-z])", r"[,;:.!?—–] ", " ", "(?s).")]


def split_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Cuts at every sentence end, then at the best break near the middle, until all parts fit."""
    if fits(text) or len(text) < 2:
        return [text]
    for pattern in _CUTS:
        if cuts := [match.end() for match in pattern.finditer(text) if match.end() < len(text)]:
            break
    if pattern is not _CUTS[0]:
        cuts = [min(cuts, key=lambda cut: abs(2 * cut - len(text)))]
    spans = zip([0, *cuts], [*cuts, len(text)], strict=True)
    return [part for start, end in spans for part in split_to_fit(text[start:end].strip(), fits)]


def share_terms(
    terms: Sequence[Term], parts: Sequence[str], drafts: Callable[[], Sequence[str]]
) -> list[list[Term]]:
    """A term goes to the part that holds its source.

    Failing that, it goes to the part whose draft translation has the word most like it.
    """
    shares: list[list[Term]] = [[] for _ in parts]
    sources = [_lower_words(part) for part in parts]
    translations: list[list[str]] = []
    for term in terms:
        wanted = _lower_words(term.source or "")
        places = [
            (i, start) for i, words in enumerate(sources) for start in occurrences(wanted, words)
        ]
        if places:
            part, start = places[0]
            sources[part][start] = ""
        else:
            translations = translations or [_lower_words(draft) or [""] for draft in drafts()]
            key = max(_lower_words(term.targets[0]), key=len)
            places = [
                (i, start) for i, words in enumerate(translations) for start in range(len(words))
            ]
            part, start = max(
                places,
                key=lambda at: difflib.SequenceMatcher(
                    None, key, translations[at[0]][at[1]]
                ).ratio(),
            )
            translations[part][start] = ""
        shares[part].append(term)
    return shares


def _lower_words(text: str) -> list[str]:
    return [word.text.lower() for word in split_words(text)]
