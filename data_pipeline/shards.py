"""A shard: some sentence pairs, lemmatised and cut into pieces, as flat integer arrays.

Sentences are stored as words, each an index into the shard's table of word types. The table spells
every type in four ways, so that choosing a constraint or swapping a word is a look-up.
On disk a shard is little-endian int32: the length of each field, then the fields.
"""

import collections
import itertools
from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from data_pipeline.alignment import align
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.morphology.words import is_punctuation
from data_pipeline.swaps import SwapLexicon, SwapPools, WordType

SPELLINGS = 4
OPENING, LEMMA = 1, 2
"""A type's spellings are in place or opening a constraint, of the surface form or of the lemma."""

Field = TypeVar("Field")
Sentence = Sequence[WordType]


class Shard(NamedTuple, Generic[Field]):
    source_words: Field
    source_lengths: Field
    source_classes: Field
    """Each word's swap class."""
    target_words: Field
    target_lengths: Field
    target_classes: Field
    links: Field
    """For each source word, the index in `target_words` of its translation, or -1."""
    spelling_pieces: Field
    spelling_lengths: Field
    is_punctuation: Field
    pool_words: Field
    pool_lengths: Field


def serialize_shard(
    pairs: Sequence[tuple[Sentence, Sentence]],
    vocabulary: Vocabulary,
    lexicons: tuple[SwapLexicon | None, SwapLexicon | None],
) -> bytes:
    """A side that has no lexicon is never swapped."""
    types: dict[WordType, int] = {}

    def id_of(word: WordType) -> int:
        return types.setdefault(word, len(types))

    swaps = SwapPools(id_of)

    def describe(side: int) -> tuple[list[int], list[int], list[int]]:
        words, lexicon = [word for pair in pairs for word in pair[side]], lexicons[side]
        classes = {} if lexicon is None else swaps.classify(collections.Counter(words), lexicon)
        lengths = [len(pair[side]) for pair in pairs]
        return list(map(id_of, words)), lengths, [classes.get(word, 0) for word in words]

    target, source = describe(1), describe(0)
    links = [-1] * len(source[0]) if lexicons[0] is None else _links(pairs)
    spellings = vocabulary.encode_words(
        (text, spaced)
        for word in types
        for text in (word.form, word.lemma)
        for spaced in (word.spaced, True)
    )
    punctuation = [int(is_punctuation(word.form)) for word in types]
    shard = Shard(
        *source, *target, links, *_flatten(spellings), punctuation, *_flatten(swaps.pools)
    )
    header = [len(field) for field in shard]
    return b"".join(np.array(field, "<i4").tobytes() for field in (header, *shard))


def _links(pairs: Sequence[tuple[Sentence, Sentence]]) -> list[int]:
    lemmas = [
        ([word.lemma for word in source], [word.lemma for word in target])
        for source, target in pairs
    ]
    starts = itertools.accumulate((len(target) for _, target in pairs), initial=0)
    return [
        start + linked[index] if index in linked else -1
        for (source, _), linked, start in zip(pairs, align(lemmas), starts, strict=False)
        for index in range(len(source))
    ]


def _flatten(rows: Iterable[Sequence[int]]) -> tuple[list[int], list[int]]:
    return [value for row in rows for value in row], [len(row) for row in rows]
