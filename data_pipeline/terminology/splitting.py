"""Splits a line into sentences and parts that fit the model, and assigns each term to a part."""

import bisect
import difflib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import regex
import sentencex

from data_pipeline.morphology.lemmatizers import AsTyped, Lemmatizer
from data_pipeline.support.language_tags import base_language
from data_pipeline.terminology.anchors import anchor_terms
from data_pipeline.terminology.terms import Term

_MAY_END_SENTENCE = regex.compile(r"\p{Sentence_Terminal}\W*\s")
_LESSER_BREAKS = [regex.compile(cut) for cut in (r"[,;:.!?—–] ", " ", "(?s).(?=.)")]


def split_sentences(text: str, language: str) -> list[str]:
    """Splits text into sentences, but not within a word like `.NET` or before lower case."""
    if not _MAY_END_SENTENCE.search(text):
        return [text]
    found = sentencex.segment(base_language(language), text)
    inner = (end for end in _ends(found, text) if 0 < end < len(text))
    spaced = (end for end in inner if " " in text[end - 1 : end + 1])
    cuts = [end for end in spaced if not text[end : end + 2].lstrip()[:1].islower()]
    return [text[start:end].strip() for start, end in itertools.pairwise([0, *cuts, len(text)])]


def _ends(parts: Iterable[str], text: str) -> Iterator[int]:
    """0, and then the offset in the text at which each of its parts ends."""
    return itertools.accumulate(parts, lambda at, part: text.index(part, at) + len(part), initial=0)


def split_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Cuts at the best break near the middle, until all parts fit."""
    if fits(text) or len(text) < 2:
        return [text]
    breaks = ([match.end() for match in pattern.finditer(text)] for pattern in _LESSER_BREAKS)
    cut = min(next(filter(None, breaks)), key=lambda cut: abs(2 * cut - len(text)))
    return [part for half in (text[:cut], text[cut:]) for part in split_to_fit(half.strip(), fits)]


def share_terms(
    terms: Sequence[Term],
    line: str,
    parts: Sequence[str],
    drafts: Callable[[], Sequence[str]],
    lemmatizer: Lemmatizer | None = None,
) -> list[list[Term]]:
    """A term goes to the part that holds its source; longer sources claim their words first.

    Failing that, it goes to the part whose draft translation has the word most like it.
    """
    ends = list(_ends(parts, line))
    translations: list[tuple[int, str]] | None = None
    shares: list[list[Term]] = [[] for _ in parts]
    terms = sorted(terms, key=lambda term: -len(term.source or ""))
    anchors = anchor_terms(terms, line, lemmatizer or AsTyped(""))
    for term, anchor in zip(terms, anchors, strict=True):
        if anchor.span:
            part = bisect.bisect(ends, anchor.span[0]) - 1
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
