"""Lays out a shard's examples with their constraints, as `encoding/layout.py` shows."""

from typing import NamedTuple

import tensorflow as tf

from data_pipeline.encoding.layout import POSITION_SHIFT, SOURCE_TERM_ROLE, TERM_ROLE, TEXT_ROLE
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.shards import Shard
from data_pipeline.stream.ragged import (
    Rows,
    indices_within,
    join,
    merge,
    one_where,
    opens_run,
    row_numbers,
    take,
)
from data_pipeline.stream.sampling import Spans
from data_pipeline.stream.spelling import Terms, shuffled_within, spell_terms, spell_words
from data_pipeline.stream_settings import ConstraintSettings


class Side(NamedTuple):
    """The sources or targets of many examples, end to end."""

    lengths: tf.Tensor
    arrays: dict[str, tf.Tensor]


class _Marked(NamedTuple):
    """Rows of pieces, and the role of each row or of all."""

    pieces: Rows
    role: tf.Tensor | int

    @property
    def roles(self) -> Rows:
        lengths = self.pieces[1]
        return tf.repeat(tf.zeros_like(lengths) + self.role, lengths), lengths


def attach(
    shard: Shard[tf.Tensor],
    spans: Spans,
    vocabulary: Vocabulary,
    settings: ConstraintSettings,
    seed: tf.Tensor,
) -> tuple[Side, Side]:
    terms = spell_terms(shard, spans, settings, vocabulary.or_id, seed)
    words = spell_words(shard, spans.source_words)
    text = _sentences(words, shard.source_lengths)
    text = join(_tags(tf.ones_like(text[1], tf.bool), vocabulary), text)
    if settings.integration == "factors":
        pieces, roles = _inline(shard, words, terms, vocabulary)
    else:
        pieces, roles = _listed(text, terms, vocabulary, settings.integration)
    lengths = pieces[1]
    positions = indices_within(lengths)
    if settings.integration == "suffix" and settings.shift:
        shifts = tf.repeat(POSITION_SHIFT - text[1], lengths)
        positions += tf.where(roles[0] == TERM_ROLE, shifts, 0)
    arrays = {"source": pieces[0], "source_positions": positions, "source_roles": roles[0]}
    return Side(lengths, arrays), _targets(shard, spans, vocabulary, settings)


def _sentences(words: Rows, lengths: tf.Tensor) -> Rows:
    return merge(words, row_numbers(lengths), tf.size(lengths))


def _joined(*parts: _Marked) -> tuple[Rows, Rows]:
    return join(*(part.pieces for part in parts)), join(*(part.roles for part in parts))


def _listed(text: Rows, terms: Terms, vocabulary: Vocabulary, where: str) -> tuple[Rows, Rows]:
    """Pieces and roles, with the terms in random order before or after the text."""
    order = shuffled_within(terms.sentences, terms.rank)
    between = one_where(~opens_run(terms.sentences), vocabulary.between_terms_id)
    listed = merge(join(between, take(terms.pieces, order)), terms.sentences, tf.size(text[1]))
    separator, end = one_where(listed[1] > 0, vocabulary.separator_id), _ends(text, vocabulary)
    if where == "prefix":
        before = _Marked(join(listed, separator), TERM_ROLE)
        return _joined(before, _Marked(join(text, end), TEXT_ROLE))
    after = _Marked(join(separator, listed, end), tf.where(listed[1] > 0, TERM_ROLE, TEXT_ROLE))
    return _joined(_Marked(text, TEXT_ROLE), after)


def _inline(
    shard: Shard[tf.Tensor], words: Rows, terms: Terms, vocabulary: Vocabulary
) -> tuple[Rows, Rows]:
    """Pieces and roles, with each term after the last word of its source."""
    numbers = 1 + tf.range(tf.size(terms.matches))
    by_match = tf.math.unsorted_segment_sum(numbers, terms.matches, 1 + tf.size(shard.decoy_counts))
    own_terms = tf.gather(by_match, shard.source_matches)
    is_last = opens_run(own_terms[::-1])[::-1]
    # Row 0 is empty, for the words that no term follows.
    rows = (terms.pieces[0], tf.concat([[0], terms.pieces[1]], 0))
    lengths = shard.source_lengths
    ends_sentence = indices_within(lengths) == tf.repeat(lengths - 1, lengths)
    pieces, roles = _joined(
        _Marked(_tags(indices_within(lengths) == 0, vocabulary), TEXT_ROLE),
        _Marked(words, tf.where(own_terms > 0, SOURCE_TERM_ROLE, TEXT_ROLE)),
        _Marked(take(rows, tf.where(is_last, own_terms, 0)), TERM_ROLE),
        _Marked(one_where(ends_sentence, vocabulary.end_id), TEXT_ROLE),
    )
    return _sentences(pieces, lengths), _sentences(roles, lengths)


def _tags(opens: tf.Tensor, vocabulary: Vocabulary) -> Rows:
    """The language tag wherever a sentence opens, if the model has one."""
    [tag] = vocabulary.opening_ids or [0]
    return one_where(opens & bool(vocabulary.opening_ids), tag)


def _ends(texts: Rows, vocabulary: Vocabulary) -> Rows:
    ones = tf.ones_like(texts[1])
    return ones * vocabulary.end_id, ones


def _targets(
    shard: Shard[tf.Tensor], spans: Spans, vocabulary: Vocabulary, settings: ConstraintSettings
) -> Side:
    words = spell_words(shard, spans.words)
    texts = _sentences(words, shard.target_lengths)
    target, lengths = join(texts, _ends(texts, vocabulary))
    positions, ones = indices_within(lengths), tf.ones_like(lengths)
    weights = tf.repeat(tf.where(spans.inside, float(settings.loss_weight), 1.0), words[1])
    weights = join((weights, texts[1]), (tf.cast(ones, tf.float32), ones))[0]
    arrays = {
        "target": target,
        "target_inputs": tf.where(positions == 0, vocabulary.start_id, tf.roll(target, 1, 0)),
        "target_positions": positions,
        "target_weights": weights * tf.repeat(tf.bitcast(shard.weights, tf.float32), lengths),
    }
    return Side(lengths, arrays)
