"""The shard format: sentence pairs, lemmatised and cut into pieces, as flat integer arrays.

Sentences are stored as words, each an index into the shard's table of word types. The table holds
four spellings (piece sequences) of every type, so that choosing a constraint or swapping a word is
a look-up. On disk a shard is little-endian int32: the length of each field, then the fields.
"""

import collections
import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.morphology.stemmer import Stemmer
from data_pipeline.morphology.words import is_punctuation
from data_pipeline.preparation.annotation import AnnotatedPair
from data_pipeline.preparation.swaps import SwapLexicon, SwapPools, WordType
from data_pipeline.preparation.word_alignment import align

SPELLINGS = 4
OPENING, LEMMA = 1, 2
"""Offsets among a type's spellings: add OPENING at a constraint's start, and LEMMA for the lemma.

In a shard that was made with a stemmer, stems take the place of lemmas.
"""

Field = TypeVar("Field")


class Shard(NamedTuple, Generic[Field]):
    """The fields of a shard, each a flat integer array.

    Ragged data takes two fields: the values of all rows, and the length of each row. For example,
    sentences of 2 and 3 words have five `source_words` and the `source_lengths` [2, 3].
    """

    source_words: Field
    source_lengths: Field
    source_classes: Field
    """Each word's swap class."""
    target_words: Field
    target_lengths: Field
    target_classes: Field
    links: Field
    """For each source word, the index in `target_words` of its translation, or -1."""
    source_matches: Field
    target_matches: Field
    """For each word, the dictionary pair that it is part of, counted from 1; or 0."""
    distractor_counts: Field
    """The number of distractors of each dictionary pair."""
    distractor_words: Field
    distractor_lengths: Field
    spelling_pieces: Field
    spelling_lengths: Field
    is_punctuation: Field
    pool_words: Field
    pool_lengths: Field
    weights: Field
    """Each pair's weight, as the bits of a float32."""


def serialize_shard(
    pairs: Sequence[AnnotatedPair],
    vocabulary: Vocabulary,
    lexicons: tuple[SwapLexicon | None, SwapLexicon | None],
    stemmer: Stemmer | None = None,
) -> bytes:
    """Encodes the pairs as a shard. A side whose lexicon is None gets no word swaps."""
    types: dict[tuple[WordType, bool], int] = {}
    swaps = SwapPools()

    def id_of(word: WordType, in_source: bool = False) -> int:
        return types.setdefault((word, in_source), len(types))

    def describe(in_source: bool) -> tuple[list[int], list[int], list[int]]:
        sentences = [pair.source if in_source else pair.target for pair in pairs]
        words, lexicon = list(itertools.chain.from_iterable(sentences)), lexicons[not in_source]
        word_id = functools.partial(id_of, in_source=in_source)
        counts = collections.Counter(words)
        classes = {} if lexicon is None else swaps.classify(counts, lexicon, word_id)
        lengths = list(map(len, sentences))
        return list(map(word_id, words)), lengths, [classes.get(word, 0) for word in words]

    target_words, target_lengths, target_classes = describe(in_source=False)
    starts = itertools.accumulate(target_lengths, initial=0)
    for pair, start in zip(pairs, starts, strict=False):
        for match in (match for match in pair.matches if match.substitutes):
            own_class = swaps.add(list(map(id_of, match.substitutes)))
            target_classes[start + match.target_words[-1]] = own_class
    matches = _matches(pairs, id_of)
    spellings = vocabulary.encode_words(
        (text, spaced)
        for word, _ in types
        for text in (word.form, stemmer.stem(word.form) if stemmer else word.lemma)
        for spaced in (word.spaced, True)
    )
    source_words, source_lengths, source_classes = describe(in_source=True)
    # Source types come last. They never occur in a constraint, so they need only one spelling.
    in_place = vocabulary.encode_source_words(
        (w.form, w.spaced) for w, in_source in types if in_source
    )
    spellings += [row for pieces in in_place for row in (pieces, *[[]] * (SPELLINGS - 1))]
    spelling_pieces, spelling_lengths = _flatten(spellings)
    pool_words, pool_lengths = _flatten(swaps.pools)
    shard = Shard(
        source_words=source_words,
        source_lengths=source_lengths,
        source_classes=source_classes,
        target_words=target_words,
        target_lengths=target_lengths,
        target_classes=target_classes,
        links=[-1] * len(source_words) if lexicons[0] is None else _links(pairs),
        **matches,
        spelling_pieces=spelling_pieces,
        spelling_lengths=spelling_lengths,
        is_punctuation=[int(is_punctuation(word.form)) for word, _ in types],
        pool_words=pool_words,
        pool_lengths=pool_lengths,
        weights=np.array([pair.weight for pair in pairs], np.float32).view(np.int32).tolist(),
    )
    header = [len(field) for field in shard]
    return b"".join(np.array(field, "<i4").tobytes() for field in (header, *shard))


def load_shard(path: Path) -> Shard[np.ndarray]:
    numbers, fields = np.fromfile(path, "<i4"), len(Shard._fields)
    return Shard(*np.split(numbers[fields:], np.cumsum(numbers[: fields - 1])))


def _matches(
    pairs: Sequence[AnnotatedPair], id_of: Callable[[WordType], int]
) -> dict[str, list[int]]:
    sources, targets, counts, distractors = list[int](), list[int](), list[int](), list[list[int]]()
    for pair in pairs:
        source, target = [0] * len(pair.source), [0] * len(pair.target)
        for match in pair.matches:
            counts.append(len(match.distractors))
            distractors += [list(map(id_of, distractor)) for distractor in match.distractors]
            for marks, words in ((source, match.source_words), (target, match.target_words)):
                marks[words.start : words.stop] = [len(counts)] * len(words)
        sources += source
        targets += target
    distractor_words, distractor_lengths = _flatten(distractors)
    return {
        "source_matches": sources,
        "target_matches": targets,
        "distractor_counts": counts,
        "distractor_words": distractor_words,
        "distractor_lengths": distractor_lengths,
    }


def _links(pairs: Sequence[AnnotatedPair]) -> list[int]:
    lemmas = [
        ([word.lemma for word in pair.source], [word.lemma for word in pair.target])
        for pair in pairs
    ]
    starts = itertools.accumulate((len(pair.target) for pair in pairs), initial=0)
    return [
        start + linked[index] if index in linked else -1
        for pair, linked, start in zip(pairs, align(lemmas), starts, strict=False)
        for index in range(len(pair.source))
    ]


def _flatten(rows: Iterable[Sequence[int]]) -> tuple[list[int], list[int]]:
    return [value for row in rows for value in row], [len(row) for row in rows]
