"""How often phrases occur in the training text."""

import collections
import functools
from collections.abc import Iterable, Set

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import split_words

BANDS = {"0": 0, "1-5": 1, "6-50": 6, "51-500": 51, "over 500": 501}
"""The bands of frequency, each with the lowest count that belongs to it."""
RARE_BANDS = ("0", "1-5")
SENTENCES_COUNTED = 1_000_000


def count_by_lemma(
    phrases: Set[str], sentences: Iterable[str], lemmatizer: Lemmatizer
) -> dict[str, int]:
    """How often each phrase occurs in the sentences, in any form.

    Words are lemmatised without context and cached, so a corpus of any size takes one quick pass.
    """
    lemma_of = functools.lru_cache(2**20)(lambda word: lemmatizer.lemmatize([word])[0])

    def lemmas(text: str) -> tuple[str, ...]:
        return tuple(lemma_of(word.text) for word in split_words(text.lower()))

    by_first = collections.defaultdict(set)
    for phrase in map(lemmas, phrases):
        by_first[phrase[0]].add(phrase)
    counts = collections.Counter(
        phrase
        for words in map(lemmas, sentences)
        for start, word in enumerate(words)
        for phrase in by_first.get(word, ())
        if words[start : start + len(phrase)] == phrase
    )
    return {phrase: counts[lemmas(phrase)] for phrase in phrases}


def band_of(count: int) -> str:
    return next(band for band, least in reversed(BANDS.items()) if count >= least)
