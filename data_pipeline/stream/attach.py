"""Attaches the constraints to a shard's sources, by the templates of `encoding/integrations.py`.

A row of "labelled" pieces holds a piece and its role at each position, so that both move together.
"""

from collections.abc import Mapping
from typing import NamedTuple

from data_pipeline.encoding.integrations import SOURCE, TARGET, TERMS, literal_pieces
from data_pipeline.encoding.layout import POSITION_SHIFT, SOURCE_TERM_ROLE, TERM_ROLE, TEXT_ROLE
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.preparation.shards import Shard
from data_pipeline.stream.constraint_pieces import shuffled_within, spell_terms, spell_words
from data_pipeline.stream.sampling import Spans
from data_pipeline.stream.segments import (
    indices_within,
    join_rows,
    opens_run,
    row_numbers,
    rows_where,
)
from data_pipeline.stream.settings import ConstraintSettings
from data_pipeline.support.tensorflow_setup import tf


class Side(NamedTuple):
    """The sources or the targets of many examples: each one's length, and flat arrays of all."""

    lengths: tf.Tensor
    arrays: dict[str, tf.Tensor]


def attach(
    shard: Shard[tf.Tensor],
    spans: Spans,
    vocabulary: Vocabulary,
    settings: ConstraintSettings,
    seed: tf.Tensor,
) -> tuple[Side, Side]:
    """The sources with their constraints, and the targets."""
    templates, count = settings.layout.templates, tf.size(shard.source_lengths)
    terms = spell_terms(shard, spans, settings, vocabulary.or_id, seed)
    words = _labelled(spell_words(shard, spans.source_words), TEXT_ROLE)
    fields = {TARGET: _labelled(terms.pieces, TERM_ROLE)}
    each_term, each_sentence = tf.ones_like(terms.sentences, tf.bool), tf.ones([count], tf.bool)

    def fill(
        template: str, fields: Mapping[str, tf.RaggedTensor], rows: tf.Tensor
    ) -> tf.RaggedTensor:
        """The filled template, with its symbols and words only where `rows` is true."""
        parts = [
            fields[item]
            if item in fields
            else _labelled(rows_where(rows, literal_pieces(item, vocabulary)), TERM_ROLE)
            for item in template.split()
        ]
        return tf.concat(parts or [_labelled(rows_where(rows, []), TERM_ROLE)], 1)

    if templates.needs_sources:
        term_of_word = _term_of_each_source_word(shard, terms.matches)
        order = tf.argsort(term_of_word, stable=True)
        by_term = spell_words(shard, tf.gather(spans.source_words, order))
        sources = join_rows(by_term, tf.gather(term_of_word, order), tf.size(each_term) + 1)[1:]
        fields[SOURCE] = _labelled(sources, SOURCE_TERM_ROLE)
    sentences = row_numbers(shard.source_lengths)
    if templates.inline:
        # The filled template replaces a term's first word, and its other words are dropped.
        kept = tf.where((term_of_word == 0) | opens_run(term_of_word))[:, 0]
        numbers = tf.range(tf.size(term_of_word))
        rows = tf.where(term_of_word > 0, tf.size(numbers) + term_of_word - 1, numbers)
        words = tf.concat([words, fill(templates.inline, fields, each_term)], 0)
        words, sentences = tf.gather(words, tf.gather(rows, kept)), tf.gather(sentences, kept)
    text = join_rows(words, sentences, count)

    entries = fill(templates.term, fields, each_term)
    entries = tf.gather(entries, shuffled_within(terms.sentences, terms.rank))
    between = fill("<c>", {}, ~opens_run(terms.sentences))
    listed = {TERMS: join_rows(tf.concat([between, entries], 1), terms.sentences, count)}
    has_terms = tf.math.bincount(terms.sentences, minlength=count) > 0
    before, after = (fill(t, listed, has_terms) for t in (templates.before, templates.after))
    opening = _labelled(rows_where(each_sentence, vocabulary.opening_ids), TEXT_ROLE)
    has_after = after.row_lengths() > 0
    end_roles = tf.where(has_after, TERM_ROLE, TEXT_ROLE)
    end = _labelled(rows_where(each_sentence, [vocabulary.end_id]), end_roles)
    source = tf.concat([before, opening, text, after, end], 1)

    lengths = source.row_lengths()
    positions = indices_within(lengths)
    if settings.shift:
        starts = tf.repeat(lengths - after.row_lengths() - 1, lengths)
        is_shifted = tf.repeat(has_after, lengths) & (positions >= starts)
        positions += tf.where(is_shifted, POSITION_SHIFT - starts, 0)
    pieces, roles = tf.unstack(source.values, 2, axis=1)
    arrays = {"source": pieces, "source_positions": positions, "source_roles": roles}
    return Side(lengths, arrays), _targets(shard, spans, vocabulary, settings)


def _labelled(pieces: tf.RaggedTensor, role: tf.Tensor | int) -> tf.RaggedTensor:
    return pieces.with_values(tf.stack([pieces.values, tf.zeros_like(pieces.values) + role], 1))


def _term_of_each_source_word(shard: Shard[tf.Tensor], matches: tf.Tensor) -> tf.Tensor:
    """The number of the constraint that each source word is in, from 1; or 0 if it is in none."""
    numbers, count = 1 + tf.range(tf.size(matches)), 1 + tf.size(shard.distractor_counts)
    return tf.gather(tf.math.unsorted_segment_sum(numbers, matches, count), shard.source_matches)


def _targets(
    shard: Shard[tf.Tensor], spans: Spans, vocabulary: Vocabulary, settings: ConstraintSettings
) -> Side:
    words, count = spell_words(shard, spans.words), tf.size(shard.target_lengths)
    texts = join_rows(words, row_numbers(shard.target_lengths), count)
    ends = rows_where(tf.ones([count], tf.bool), [vocabulary.end_id])
    target = tf.concat([texts, ends], 1)
    pieces, lengths = target.values, target.row_lengths()
    positions = indices_within(lengths)
    word_weights = tf.where(spans.inside, float(settings.loss_weight), 1.0)
    weights = texts.with_values(tf.repeat(word_weights, words.row_lengths()))
    weights = tf.concat([weights, tf.ones_like(ends, tf.float32)], 1).values
    arrays = {
        "target": pieces,
        "target_inputs": tf.where(positions == 0, vocabulary.start_id, tf.roll(pieces, 1, 0)),
        "target_positions": positions,
        "target_weights": weights * tf.repeat(tf.bitcast(shard.weights, tf.float32), lengths),
    }
    return Side(lengths, arrays)
