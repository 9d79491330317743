"""Turns the sampled constraints into pieces, as lemmas or surface forms, with alternatives."""

from typing import NamedTuple

from data_pipeline.encoding.layout import MAX_ALTERNATIVES_READ
from data_pipeline.preparation.shards import LEMMA, OPENING, SPELLINGS, Shard
from data_pipeline.stream.sampling import Spans
from data_pipeline.stream.segments import (
    indices_within,
    join_rows,
    opens_run,
    ragged,
    row_numbers,
    rows_where,
)
from data_pipeline.stream.settings import ConstraintSettings
from data_pipeline.support.tensorflow_setup import tf


class Terms(NamedTuple):
    """The constraints of a shard, in the order of the text: one row or value for each."""

    pieces: tf.RaggedTensor
    sentences: tf.Tensor
    rank: tf.Tensor
    matches: tf.Tensor
    """The dictionary pair that it comes from."""


def spell_words(
    shard: Shard[tf.Tensor], words: tf.Tensor, spelling: tf.Tensor | int = 0
) -> tf.RaggedTensor:
    """A row of pieces for each word, in one of the spellings that the shard stores for it."""
    spellings = ragged(shard.spelling_pieces, shard.spelling_lengths)
    return tf.gather(spellings, SPELLINGS * words + spelling)


def spell_terms(
    shard: Shard[tf.Tensor], spans: Spans, settings: ConstraintSettings, or_id: int, seed: tf.Tensor
) -> Terms:
    """The pieces of each constraint. Wrong alternatives, if any, are joined to it by `<or>`."""
    form_seed, distractor_seed, order_seed = tf.unstack(tf.random.split(seed, 3))
    sentences, rank, matches = (
        tf.boolean_mask(values, spans.opens)
        for values in (row_numbers(shard.target_lengths), spans.rank, shard.target_matches)
    )
    count = tf.size(sentences)
    term_ids = tf.boolean_mask(tf.cumsum(tf.cast(spans.opens, tf.int32)) - 1, spans.inside)
    words = tf.boolean_mask(spans.words, spans.inside)
    phrases = join_rows(ragged(words, tf.ones_like(words)), term_ids, count)

    share = {"surface": 0.0, "mixed": settings.lemma_share}.get(settings.form, 1.0)
    as_lemmas = tf.random.stateless_uniform(tf.shape(shard.target_lengths), form_seed) < share
    forms = tf.gather(tf.where(as_lemmas, LEMMA, 0), sentences)
    if not settings.alternatives_rate:
        return Terms(_spell_phrases(shard, phrases, forms), sentences, rank, matches)

    # A swapped word gets no alternatives, or the model would learn to pick the least fitting one.
    swapped = tf.cast(tf.boolean_mask(spans.words != shard.target_words, spans.inside), tf.int32)
    unswapped = tf.math.unsorted_segment_sum(swapped, term_ids, count) == 0
    distractors, their_term_ids = _distractors(shard, matches, unswapped, settings, distractor_seed)
    options = tf.concat([phrases, distractors], 0)
    term_ids = tf.concat([tf.range(count), their_term_ids], 0)
    order = shuffled_within(term_ids, tf.random.stateless_uniform(tf.shape(term_ids), order_seed))
    term_ids = tf.gather(term_ids, order)
    pieces = _spell_phrases(shard, tf.gather(options, order), tf.gather(forms, term_ids))
    pieces = tf.concat([rows_where(~opens_run(term_ids), [or_id]), pieces], 1)
    return Terms(join_rows(pieces, term_ids, count), sentences, rank, matches)


def shuffled_within(groups: tf.Tensor, rank: tf.Tensor) -> tf.Tensor:
    """The indices that sort by group, and within a group by `rank`, a number from 0 to 1."""
    return tf.argsort(tf.cast(groups, tf.float64) + tf.cast(rank, tf.float64), stable=True)


def _spell_phrases(
    shard: Shard[tf.Tensor], phrases: tf.RaggedTensor, forms: tf.Tensor
) -> tf.RaggedTensor:
    words, lengths = phrases.values, phrases.row_lengths()
    spelling = tf.where(indices_within(lengths) == 0, OPENING, 0) + tf.repeat(forms, lengths)
    return join_rows(spell_words(shard, words, spelling), row_numbers(lengths), tf.size(lengths))


def _distractors(
    shard: Shard[tf.Tensor],
    matches: tf.Tensor,
    allowed: tf.Tensor,
    settings: ConstraintSettings,
    seed: tf.Tensor,
) -> tuple[tf.RaggedTensor, tf.Tensor]:
    """Wrong alternatives, and the constraint that each belongs to.

    They are the dictionary's other translations or, for a random span, words of other sentences.
    """
    chance, amount, choice = tf.unstack(tf.random.stateless_uniform([3, tf.size(matches)], seed), 3)
    wanted = 1 + tf.cast(amount * (MAX_ALTERNATIVES_READ - 1), tf.int32)
    wanted = tf.where(allowed & (chance < settings.alternatives_rate), wanted, 0)
    if settings.source == "dictionary":
        pool = ragged(shard.distractor_words, shard.distractor_lengths)
        firsts = tf.gather(tf.cumsum(shard.distractor_counts, exclusive=True), matches - 1)
        sizes = tf.gather(shard.distractor_counts, matches - 1)
    else:
        is_word = tf.gather(shard.is_punctuation, shard.target_words) == 0
        words = tf.unique(tf.boolean_mask(shard.target_words, is_word)).y
        pool = ragged(words, tf.ones_like(words))
        firsts, sizes = tf.zeros_like(matches), tf.fill(tf.shape(matches), tf.size(words))
    counts = tf.minimum(wanted, sizes)
    offsets = tf.cast(choice * tf.cast(sizes, tf.float32), tf.int32)
    firsts, sizes, offsets = (tf.repeat(values, counts) for values in (firsts, sizes, offsets))
    return tf.gather(pool, firsts + (offsets + indices_within(counts)) % sizes), row_numbers(counts)
