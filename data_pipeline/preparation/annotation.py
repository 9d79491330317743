"""Annotates a sentence pair for training with its words, lemmas and dictionary matches."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from data_pipeline.morphology.casing import without_opening_capital
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import split_words
from data_pipeline.preparation.swaps import WordType
from data_pipeline.terminology.pairs import PairFinder, TermPair

MAX_DISTRACTORS = 4

Sentence = Sequence[WordType]


class Match(NamedTuple):
    """A pair of terms found in a sentence pair, as word indices on each side."""

    source_words: range
    target_words: range
    distractors: Sequence[Sentence]
    """Some of the entry's other translations."""
    substitutes: Sequence[WordType] = ()
    """Words that a swap may put in place of the last target word."""


class AnnotatedPair(NamedTuple):
    """A sentence pair as lemmatised words, with its dictionary matches and its weight."""

    source: Sentence
    target: Sentence
    matches: Sequence[Match]
    weight: float

    def with_whole_source(self) -> "AnnotatedPair":
        """The source as one long word, so that it is cut into pieces as it is in translation."""
        text = "".join(" " * word.spaced + word.form for word in self.source).lstrip()
        matches = [match._replace(source_words=range(1)) for match in self.matches]
        return self._replace(source=[WordType(text, text, True)], matches=matches)


@dataclass(frozen=True)
class Annotator:
    """The tools that turn a sentence pair into an `AnnotatedPair`."""

    lemmatizers: tuple[Lemmatizer, Lemmatizer]
    dictionary: PairFinder | None
    truecased: bool

    def cased(self, source: str, target: str) -> str:
        """The target as the model learns it: without its opening capital, if truecasing is on."""
        if not self.truecased:
            return target
        return without_opening_capital(target, source, self.lemmatizers[1])

    def annotate(
        self, source: str, target: str, weight: float, *, source_in_words: bool
    ) -> AnnotatedPair:
        """Without `source_in_words`, the source is kept as one long word, which is far quicker."""
        pairs = self.dictionary.find(source, target) if self.dictionary else []
        if source_in_words:
            source_words = _word_types(source, self.lemmatizers[0], cased=True)
        else:
            source_words = [WordType(source, source, True)]
            pairs = [pair._replace(source_words=range(1)) for pair in pairs]
        target_words = _word_types(target, self.lemmatizers[1], cased=not self.truecased)
        matches = [
            Match(pair.source_words, pair.target_words, self._distractors(pair, source))
            for pair in pairs
        ]
        return AnnotatedPair(source_words, target_words, matches, weight)

    def _distractors(self, pair: TermPair, seed: str) -> list[Sentence]:
        others: Sequence[str] = pair.others
        if len(others) > MAX_DISTRACTORS:
            others = random.Random(seed).sample(others, MAX_DISTRACTORS)
        return [_word_types(other, self.lemmatizers[1], cased=False) for other in others]


def _word_types(text: str, lemmatizer: Lemmatizer, *, cased: bool) -> list[WordType]:
    words = split_words(text)
    lemmas = lemmatizer.lemmatize([word.text for word in words], sentence=cased)
    return [
        WordType(word.text, lemma, word.spaced) for word, lemma in zip(words, lemmas, strict=True)
    ]
