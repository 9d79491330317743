"""Finds a dictionary's pairs in a sentence and its translation, by lemma (paper, section 3.2)."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import occurrences, split_words, text_of
from data_pipeline.terminology.glossary.entries import Entry
from data_pipeline.terminology.glossary.index import SourceIndex
from data_pipeline.terminology.glossary.loading import Glossary

MIN_LETTERS = 3
"""Shorter words in lower case are prepositions and the like, which any sentence pair shares."""

Spellings = tuple[tuple[str, ...], tuple[str, ...]]
"""Words as written and as lemmas, in lower case."""


class TermPair(NamedTuple):
    """A dictionary entry that occurs in both a source sentence and its reference translation."""

    entry: str
    """The dictionary's source term."""
    target: str
    """The dictionary's translation that the reference uses."""
    others: tuple[str, ...]
    """The entry's translations that are other words, not other forms of this one."""
    source_words: range
    target_words: range


def is_too_short(term: str) -> bool:
    return sum(map(str.isalpha, term)) < (2 if term.isupper() else MIN_LETTERS)


class PairFinder:
    """A dictionary, indexed so that `find` can list its entries that occur in a sentence pair."""

    def __init__(self, dictionary: Glossary, source: Lemmatizer, target: Lemmatizer) -> None:
        self.dictionary, self.source_lemmatizer = dictionary, source
        self._index = SourceIndex(dictionary.entries, source)
        self._target = target
        self._entries = functools.lru_cache(2**16)(self._index.entries)
        self._term_spellings = functools.lru_cache(2**17)(self._spellings)

    def __reduce__(self) -> tuple[type, tuple[Glossary, Lemmatizer, Lemmatizer]]:
        return PairFinder, (self.dictionary, self.source_lemmatizer, self._target)

    def find(self, source: str, target: str) -> list[TermPair]:
        """The pairs, in source order. No word is in two pairs, and longer terms choose first."""
        words, reference = split_words(source), self._spellings(target)
        pairs, source_taken, target_taken = [], set[int](), set[int]()
        for hit in self._index.hits(words):
            found = text_of(source, words, hit.words)
            if is_too_short(found) or not source_taken.isdisjoint(hit.words):
                continue
            options = [
                (entry, translation, span)
                for entries in self._entries(found, hit.lemmas, hit.keys)
                for entry in entries
                for translation in entry.targets
                for span in self._spans(translation, reference)
                if target_taken.isdisjoint(span)
            ]
            if options:
                entry, translation, span = min(options, key=self._preference)
                others = self._other_words(entry, translation)
                pairs.append(TermPair(entry.source, translation, others, hit.words, span))
                source_taken.update(hit.words)
                target_taken.update(span)
        return sorted(pairs, key=lambda pair: pair.source_words.start)

    def _other_words(self, entry: Entry, translation: str) -> tuple[str, ...]:
        by_lemmas = {self._term_spellings(target)[1]: target for target in reversed(entry.targets)}
        del by_lemmas[self._term_spellings(translation)[1]]
        return tuple(reversed(by_lemmas.values()))

    def _preference(self, option: tuple[Entry, str, range]) -> tuple[int, int, bool]:
        """Sort key: longest, then leftmost, then lemmas before a dictionary's inflected forms."""
        _, translation, span = option
        typed, lemmas = self._term_spellings(translation)
        return -len(span), span.start, typed != lemmas

    def _spans(self, translation: str, reference: Spellings) -> Iterator[range]:
        typed, lemmas = self._term_spellings(translation)
        # Also compare the typed words with lemmas: lemmatising a lemma can wrongly change it.
        for phrase, words in ((typed, reference[0]), (typed, reference[1]), (lemmas, reference[1])):
            if phrase[0] in words and not is_too_short(translation):
                yield from (range(at, at + len(phrase)) for at in occurrences(phrase, words))

    def _spellings(self, text: str) -> Spellings:
        words = [word.text for word in split_words(text)]
        lemmas = self._target.lemmatize(words)
        return tuple(map(str.lower, words)), tuple(map(str.lower, lemmas))
