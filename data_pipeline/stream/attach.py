"""Spells a shard's examples in pieces, with their constraints after the source."""

from typing import NamedTuple

import tensorflow as tf

from data_pipeline.encoding.layout import POSITION_SHIFT, TERM_ROLE, TEXT_ROLE
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.shards import LEMMA, OPENING, SPELLINGS, Shard
from data_pipeline.stream.sampling import Spans
from data_pipeline.stream_settings import ConstraintSettings

Rows = tuple[tf.Tensor, tf.Tensor]
"""Flat values, and the length of each row."""


class Side(NamedTuple):
    """The sources or targets of many examples, end to end."""

    lengths: tf.Tensor
    arrays: dict[str, tf.Tensor]


def attach(
    shard: Shard[tf.Tensor], spans: Spans, vocabulary: Vocabulary, settings: ConstraintSettings
) -> tuple[Side, Side]:
    spellings = tf.RaggedTensor.from_row_lengths(
        shard.spelling_pieces, shard.spelling_lengths, validate=False
    )
    count = tf.size(shard.target_lengths)
    sentences = tf.repeat(tf.range(count), shard.target_lengths)

    chosen = _in_constraint_order(spans, sentences)
    opens, owners = tf.gather(spans.opens, chosen), tf.gather(sentences, chosen)
    spelling = OPENING * tf.cast(opens, tf.int32) + (LEMMA if settings.form == "lemma" else 0)
    terms = tf.gather(spellings, SPELLINGS * tf.gather(spans.words, chosen) + spelling)
    first = owners != tf.concat([[-1], owners], 0)[:-1]
    markers = tf.where(first, vocabulary.separator_id, vocabulary.between_terms_id)
    suffix, lengths = _join(
        (tf.boolean_mask(markers, opens), tf.cast(opens, tf.int32)),
        (terms.values, terms.row_lengths()),
    )
    suffix_lengths = tf.math.unsorted_segment_sum(lengths, owners, count)
    texts = _spell(spellings, spans.source_words, shard.source_lengths)
    targets = _spell(spellings, spans.words, shard.target_lengths)
    weights = tf.where(spans.inside, float(settings.loss_weight), 1.0)
    weights = tf.repeat(weights, tf.gather(shard.spelling_lengths, SPELLINGS * spans.words))
    return _sources(texts, (suffix, suffix_lengths), vocabulary), _targets(
        targets, weights, vocabulary
    )


def _spell(spellings: tf.RaggedTensor, words: tf.Tensor, lengths: tf.Tensor) -> Rows:
    pieces = tf.gather(spellings, SPELLINGS * words)
    ends = tf.gather(pieces.row_splits, tf.concat([[0], tf.cumsum(lengths)], 0))
    return pieces.values, ends[1:] - ends[:-1]


def _in_constraint_order(spans: Spans, sentences: tf.Tensor) -> tf.Tensor:
    """Indices of the constraints' words, with each sentence's constraints shuffled."""
    chosen = tf.where(spans.inside)[:, 0]
    constraints = tf.cumsum(tf.cast(tf.gather(spans.opens, chosen), tf.int32)) - 1
    keys = tf.cast(sentences, tf.float64) + tf.cast(spans.rank, tf.float64)
    keys = tf.gather(tf.boolean_mask(keys, spans.opens), constraints)
    return tf.gather(chosen, tf.argsort(keys, stable=True))


def _sources(texts: Rows, suffixes: Rows, vocabulary: Vocabulary) -> Side:
    ones = tf.ones_like(texts[1])
    pieces, lengths = _join(texts, suffixes, (ones * vocabulary.end_id, ones))
    indices = indices_within(lengths)
    into_suffix = indices - tf.repeat(tf.where(suffixes[1] > 0, texts[1], lengths), lengths)
    arrays = {
        "source": pieces,
        "source_positions": tf.where(into_suffix >= 0, POSITION_SHIFT + into_suffix, indices),
        "source_roles": tf.where(into_suffix >= 0, TERM_ROLE, TEXT_ROLE),
    }
    return Side(lengths, arrays)


def _targets(texts: Rows, weights: tf.Tensor, vocabulary: Vocabulary) -> Side:
    ones = tf.ones_like(texts[1])
    target, lengths = _join(texts, (ones * vocabulary.end_id, ones))
    positions = indices_within(lengths)
    arrays = {
        "target": target,
        "target_inputs": tf.where(positions == 0, vocabulary.start_id, tf.roll(target, 1, 0)),
        "target_positions": positions,
        "target_weights": _join((weights, texts[1]), (tf.cast(ones, tf.float32), ones))[0],
    }
    return Side(lengths, arrays)


def indices_within(lengths: tf.Tensor) -> tf.Tensor:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    return tf.ragged.range(lengths).values


def _join(*parts: Rows) -> Rows:
    """Joins the parts row by row."""
    lengths = tf.add_n([part_lengths for _, part_lengths in parts])
    starts, places = tf.cumsum(lengths, exclusive=True), []
    for _, part_lengths in parts:
        places.append(tf.ragged.range(starts, starts + part_lengths).values)
        starts += part_lengths
    values = tf.concat([values for values, _ in parts], 0)
    return tf.gather(values, tf.math.invert_permutation(tf.concat(places, 0))), lengths
