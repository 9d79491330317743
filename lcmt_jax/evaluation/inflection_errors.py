"""Estimates whether a word's form fits its sentence, without looking at any reference.

A log-linear model learns from plain text to pick a word's real form among its lemma's others, from
the endings of the form and of the words around it. A form is judged wrong when another is far
likelier. So a sentence that is worded differently from the reference, but correctly, passes.
"""

import collections
import functools
import hashlib
import itertools
import random
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from data_pipeline.morphology.form_table import change_between
from data_pipeline.morphology.lemmatizers import Lemmatizer, Simplemma
from data_pipeline.morphology.lexicon import Lexicon
from data_pipeline.morphology.words import is_punctuation
from data_pipeline.support.errors import InputError
from lcmt_jax.evaluation.coverage import Analysed

MIN_WORDS, MAX_WORDS = 10_000, 250_000
"""The judge needs MIN_WORDS words of text to learn from, and reads only the first MAX_WORDS."""
ODDS = 20.0
"""How much likelier another form must be. Chosen on development text: see docs/evaluation.md."""

_NEGATIVES, _EPOCHS, _BATCH, _RATE = 7, 2, 256, 0.15
_BITS = 22
_SHORT, _REACH = 3, 5


class InflectionJudge:
    """A model of which form of a word fits its context, learned from plain text."""

    @classmethod
    def learn(cls, sentences: Iterable[str], lemmatizer: Lemmatizer) -> "InflectionJudge | None":
        """Trains a judge, or returns None if there is too little text."""
        texts, words = [], 0
        for sentence in sentences:
            texts.append(Analysed.of(sentence, lemmatizer))
            if (words := words + len(texts[-1].words)) >= MAX_WORDS:
                break
        return cls(texts, lemmatizer) if words >= MIN_WORDS else None

    def __init__(self, texts: Sequence[Analysed], lemmatizer: Lemmatizer) -> None:
        seen = collections.defaultdict(set)
        for text in texts:
            for form, lemma in zip(text.words, text.lemmas, strict=True):
                seen[lemma].add(form)
        self._lexicon = Lexicon(_listed_forms(lemmatizer), {k: list(v) for k, v in seen.items()})
        self._rules = lemmatizer.rules
        self._plain_forms = functools.lru_cache(2**16)(self._plain_forms_of)
        self._weights = np.zeros(2**_BITS, np.float32)
        self._learn(texts)

    def other_forms(self, text: Analysed, index: int) -> list[str]:
        """The other forms of the word's lemma. A negated or comparative word is given none."""
        word, lemma = text.words[index], text.lemmas[index]
        if self._rules.marks(word, lemma):
            return []
        return [form for form in self._plain_forms(lemma) if form != word]

    def _plain_forms_of(self, lemma: str) -> list[str]:
        forms = {lemma, *self._lexicon.known_forms(lemma)}
        return sorted(f for f in forms if f.isalpha() and not self._rules.marks(f, lemma))

    def odds_against(self, text: Analysed, index: int) -> float:
        """How many times likelier the likeliest other form of the word is."""
        forms = [text.words[index], *self.other_forms(text, index)]
        candidates = np.array([[_features(form, text.lemmas[index]) for form in forms]], np.uint32)
        slots = _weight_indices(candidates, np.array([_context(text, index)], np.uint32))
        actual, *others = self._weights[slots[0]].sum(axis=-1)
        return float(np.exp(max(others, default=-np.inf) - actual))

    def is_misinflected(self, text: Analysed, words: range) -> bool:
        return any(self.odds_against(text, index) > ODDS for index in words)

    def _learn(self, texts: Sequence[Analysed]) -> None:
        """AdaGrad on a softmax over each word's real form, listed first, and a few wrong ones."""
        chooser, candidates, contexts = random.Random(0), [], []
        for text in texts:
            for index, (word, lemma) in enumerate(zip(text.words, text.lemmas, strict=True)):
                if others := self.other_forms(text, index):
                    negatives = chooser.sample(others, min(len(others), _NEGATIVES)) * _NEGATIVES
                    forms = (word, *negatives[:_NEGATIVES])
                    candidates.append([_features(form, lemma) for form in forms])
                    contexts.append(_context(text, index))
        candidates_NxFxT, contexts_NxC = (np.array(x, np.uint32) for x in (candidates, contexts))
        squares, generator = np.full_like(self._weights, 0.1), np.random.default_rng(0)
        for _ in range(_EPOCHS):
            order = generator.permutation(len(contexts))
            for batch in (order[start : start + _BATCH] for start in range(0, len(order), _BATCH)):
                slots = _weight_indices(candidates_NxFxT[batch], contexts_NxC[batch])
                scores = self._weights[slots].sum(axis=-1)
                errors = np.exp(scores - scores.max(axis=1, keepdims=True))
                errors /= errors.sum(axis=1, keepdims=True)
                errors[:, 0] -= 1
                touched, inverse = np.unique(slots.ravel(), return_inverse=True)
                gradient = np.bincount(inverse, np.repeat(errors.ravel(), slots.shape[-1]))
                squares[touched] += gradient**2
                self._weights[touched] -= _RATE * gradient / np.sqrt(squares[touched])


def _listed_forms(lemmatizer: Lemmatizer) -> Mapping[str, Sequence[str]]:
    """Each lemma's forms, even those not in the text. UDPipe lists none, so Simplemma's serve."""
    try:
        return lemmatizer.forms_by_lemma() or Simplemma(lemmatizer.language).forms_by_lemma()
    except InputError:
        return {}


def _weight_indices(candidates_NxFxT: np.ndarray, contexts_NxC: np.ndarray) -> np.ndarray:
    """The hashed index of a weight for each pair of a form's feature and a context's feature."""
    mixed = (candidates_NxFxT[..., None] ^ contexts_NxC[:, None, None]) * np.uint32(0x9E3779B1)
    return (mixed >> (32 - _BITS)).reshape(*mixed.shape[:2], -1)


@functools.lru_cache(2**18)
def _hash(feature: str) -> int:
    return int.from_bytes(hashlib.blake2s(feature.encode(), digest_size=4).digest())


@functools.lru_cache(2**17)
def _features(form: str, lemma: str) -> list[int]:
    removed, added = change_between(lemma, form)
    features = (f"end {form[-1]}", f"change {lemma[-1]} {removed} {added}", f"form {form}")
    return list(map(_hash, features))


def _ending(text: Analysed, index: int) -> str:
    """A short word itself, or for a longer one the way in which its lemma was inflected."""
    if not 0 <= index < len(text.words):
        return "|"
    word, lemma = text.words[index], text.lemmas[index]
    return word if len(word) <= _SHORT else f"{lemma[-1]}>{change_between(lemma, word)[1][-3:]}"


def _context(text: Analysed, index: int) -> list[int]:
    def word(offset: int) -> str:
        return text.words[index + offset] if 0 <= index + offset < len(text.words) else "|"

    # The nearest short word on the left is often the preposition that decides the case.
    short = next((-n for n in range(1, _REACH) if len(word(-n)) <= _SHORT), -_REACH)
    before, after = _ending(text, index - 1), _ending(text, index + 1)
    clause = itertools.takewhile(lambda n: not is_punctuation(word(-n)), itertools.count(1))
    features = (
        "",
        word(-1),
        word(1),
        before,
        after,
        _ending(text, index - 2),
        _ending(text, index + 2),
        f"{short} {word(short)}",
        f"{word(short)} {before}",
        f"{word(short)} {after}",
        _ending(text, index - max(clause, default=0))
        if index and not is_punctuation(word(-1))
        else "",
    )
    return [_hash(f"{slot} {feature}") for slot, feature in enumerate(features)]
