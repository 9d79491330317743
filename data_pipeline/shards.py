"""A shard: some sentence pairs, lemmatised and cut into pieces, as flat integer arrays.

Targets are stored as words, each an index into the shard's table of word types. The table spells
every type in four ways, so that choosing a constraint or swapping a word is a look-up.
On disk a shard is little-endian int32: the length of each field, then the fields.
"""

import collections
import math
import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.morphology.endings import Inflection, inflection_of
from data_pipeline.morphology.words import Word, capitalized, is_punctuation

SPELLINGS = 4
OPENING, LEMMA = 1, 2
"""A type's spellings are in place or opening a constraint, of the surface form or of the lemma."""

POOLS = 2
"""A swap class has a pool of words from the lexicon, then one from the corpus."""

MAX_LEXICON_POOL = 2000

Field = TypeVar("Field")
SwapLexicon = Mapping[Inflection, Sequence[tuple[str, str]]]


class Shard(NamedTuple, Generic[Field]):
    source_pieces: Field
    source_lengths: Field
    target_words: Field
    target_lengths: Field
    spelling_pieces: Field
    spelling_lengths: Field
    is_punctuation: Field
    swap_class: Field
    pool_words: Field
    pool_lengths: Field


class WordType(NamedTuple):
    form: str
    lemma: str
    spaced: bool


def group_by_inflection(lexicon: Iterable[tuple[str, str]]) -> SwapLexicon:
    groups = collections.defaultdict(list)
    for form, lemma in sorted(set(lexicon)):
        if inflection := inflection_of(form, lemma):
            groups[inflection].append((form, lemma))
    return groups


def _swap_key(word: WordType) -> tuple[Inflection, bool] | None:
    """Names keep their place; a capital that only opens the sentence passes to the new word."""
    inflection = inflection_of(word.form.lower(), word.lemma)
    if inflection and word.spaced and word.lemma.islower():
        return inflection, not word.form.islower()
    return None


class ShardBuilder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._types: dict[WordType, int] = {}
        self._sources: list[list[int]] = []
        self._targets: list[list[int]] = []

    def add(self, source: list[int], words: Sequence[Word], lemmas: Sequence[str]) -> None:
        pairs = zip(words, lemmas, strict=True)
        self._sources.append(source)
        self._targets.append([self._id(WordType(w.text, lemma, w.spaced)) for w, lemma in pairs])

    def _id(self, word: WordType) -> int:
        return self._types.setdefault(word, len(self._types))

    def _swap_pools(self, lexicon: SwapLexicon) -> tuple[dict[int, int], list[list[int]]]:
        """The class of each word that has one, and the pools. Class 0 has nothing to offer."""
        counts = collections.Counter(word for target in self._targets for word in target)
        members = collections.defaultdict(list)
        for word, id_ in self._types.items():
            if key := _swap_key(word):
                members[key].append(id_)
        classes: dict[int, int] = {}
        pools: list[list[int]] = [[], []]
        for (inflection, opens), ids in members.items():
            known = lexicon.get(inflection, ())
            sample = random.Random(len(pools)).sample(known, min(len(known), MAX_LEXICON_POOL))
            foreign = [
                self._id(WordType(capitalized(form) if opens else form, lemma, True))
                for form, lemma in sample
            ]
            # The square root lets common words be drawn often without crowding out the rest.
            familiar = [id_ for id_ in ids for _ in range(math.isqrt(counts[id_]))]
            classes.update(dict.fromkeys(ids, len(pools) // POOLS))
            pools += [foreign or familiar, familiar]
        return classes, pools

    def serialize(self, swap_lexicon: SwapLexicon | None) -> bytes:
        classes, pools = ({}, [[], []]) if swap_lexicon is None else self._swap_pools(swap_lexicon)
        spellings = [
            self._vocabulary.encode_word(text, spaced=spaced)
            for word in self._types
            for text in (word.form, word.lemma)
            for spaced in (word.spaced, True)
        ]
        shard = Shard(
            *_flatten(self._sources),
            *_flatten(self._targets),
            *_flatten(spellings),
            [int(is_punctuation(word.form)) for word in self._types],
            [classes.get(id_, 0) for id_ in self._types.values()],
            *_flatten(pools),
        )
        header = [len(field) for field in shard]
        return b"".join(np.array(field, "<i4").tobytes() for field in (header, *shard))


def _flatten(rows: Sequence[Sequence[int]]) -> tuple[list[int], list[int]]:
    return [value for row in rows for value in row], [len(row) for row in rows]
