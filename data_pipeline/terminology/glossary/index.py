"""Looks up a glossary's source terms in a sentence, as written and by lemma."""

import collections
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import Word, split_words
from data_pipeline.support.heap import without_cycle_collection
from data_pipeline.terminology.glossary.entries import LONGEST_ACRONYM, Entry

Indexed = tuple[Entry, list[Word]]
"""An entry and the words of its source term."""


class Hit(NamedTuple):
    """A run of words in a sentence that may be a source term, with its lemmas and index keys."""

    words: range
    lemmas: tuple[str, ...]
    keys: tuple[str, ...]


class SourceIndex:
    """An index of a glossary's entries by source term, both as written and lemmatised."""

    @without_cycle_collection()
    def __init__(self, entries: Sequence[Entry], lemmatizer: Lemmatizer) -> None:
        self._lemmatizer = lemmatizer
        self._index: dict[str, list[Indexed]] = collections.defaultdict(list)
        self._prefixes: set[str] = set()
        self.known_lemmas = lemmatizer.forms_by_lemma().keys()
        for entry in entries:
            words = split_words(entry.source)
            # `meeting` is a word in its own right, and must not match `meet`.
            lower = entry.source.lower()
            is_lemma = len(words) == 1 and lower in self.known_lemmas
            spellings = [[lower]] if is_lemma else self._spellings(words)
            for keys in {tuple(_growing_keys(words, spelling, 0)) for spelling in spellings}:
                self._index[keys[-1]].append((entry, words))
                self._prefixes.update(keys[:-1])

    def hits(self, words: Sequence[Word]) -> list[Hit]:
        """Every possible term in the words, longest first and then leftmost. Hits may overlap."""
        spellings = self._spellings(words)
        keys: dict[tuple[int, int], tuple[str, ...]] = collections.defaultdict(tuple)
        for first in range(len(words)):
            for spelling in spellings:
                for end, key in enumerate(_growing_keys(words, spelling, first), first + 1):
                    if key in self._index:
                        keys[first, end] += (key,)
                    if key not in self._prefixes:
                        break
        return [
            Hit(range(first, end), tuple(spellings[1][first:end]), keys[first, end])
            for first, end in sorted(keys, key=lambda span: (span[0] - span[1], span))
        ]

    def entries(self, found: str, lemmas: Sequence[str], keys: Sequence[str]) -> list[list[Entry]]:
        """A hit's entries, grouped by how near they are to what is written, the nearest first.

        For `glasses`, the entry `glasses` comes before `glass`; for `Bill`, `Bill` before `bill`.
        """
        written = [word.text for word in split_words(found)]
        ranked: dict[int, dict[str, Entry]] = collections.defaultdict(dict)
        for entry, term in (indexed for key in dict.fromkeys(keys) for indexed in self._index[key]):
            typed = [word.text for word in term]
            pairs = zip(typed, written, strict=False)
            if all(not is_acronym(a) or a == _without_plural(b) for a, b in pairs):
                lowered = [word.lower() for word in typed]
                nearness = [
                    typed == written,
                    lowered == [word.lower() for word in written],
                    lowered == list(lemmas),
                    True,
                ]
                ranked[nearness.index(True)][entry.source] = entry
        return [list(ranked[nearness].values()) for nearness in sorted(ranked)]

    def _spellings(self, words: Sequence[Word]) -> list[list[str]]:
        """The words in lower case, both as written and as lemmas, since a lemma can be wrong."""
        written = [
            unicodedata.normalize("NFKC", _without_plural(word.text)).lower() for word in words
        ]
        return [written, self._lemmatizer.lemmatize(written)]


def is_acronym(word: str) -> bool:
    return word.isupper() and 1 < len(word) <= LONGEST_ACRONYM


def _growing_keys(words: Sequence[Word], spelling: Sequence[str], first: int) -> Iterator[str]:
    """The index key of each phrase that starts at word `first`: one word, then two, and so on."""
    key = spelling[first]
    yield key
    for index in range(first + 1, len(words)):
        key += " " * words[index].spaced + spelling[index]
        yield key


def _without_plural(word: str) -> str:
    """`NIC` for `NICs`, which lemmatisers do not know."""
    return word[:-1] if len(word) > 2 and word[-1].islower() and word[:-1].isupper() else word
