"""Samples which words of a shard become constraints in one pass, and swaps some of them."""

from typing import NamedTuple

from data_pipeline.preparation.shards import Shard
from data_pipeline.preparation.swaps import POOLS
from data_pipeline.stream.segments import indices_within, opens_run, row_numbers
from data_pipeline.stream.settings import ConstraintSettings
from data_pipeline.support.tensorflow_setup import tf


class Spans(NamedTuple):
    """The sampled constraints of a shard, as one value for each target word.

    `inside` is true for a word in a constraint, and `opens` for the first word of one.
    `source_words` has a value for each source word instead: its type, after swapping.
    """

    words: tf.Tensor
    """The word's type, after swapping."""
    inside: tf.Tensor
    opens: tf.Tensor
    rank: tf.Tensor
    """Random; a sentence's constraints are attached in the order of their first words' ranks."""
    source_words: tf.Tensor

    def only_in(self, kept: tf.Tensor, shard: Shard[tf.Tensor]) -> "Spans":
        """Removes the constraints and the swaps from the sentences that are not `kept`."""
        in_source = tf.repeat(kept, shard.source_lengths)
        in_target = tf.repeat(kept, shard.target_lengths)
        return Spans(
            tf.where(in_target, self.words, shard.target_words),
            self.inside & in_target,
            self.opens & in_target,
            self.rank,
            tf.where(in_source, self.source_words, shard.source_words),
        )


def sample_spans(shard: Shard[tf.Tensor], settings: ConstraintSettings, seed: tf.Tensor) -> Spans:
    words = shard.target_words
    skip_seed, word_seed = tf.unstack(tf.random.split(seed))
    draws = tf.random.stateless_uniform([6, tf.size(words)], word_seed)
    start, end, swap, pool, choice, rank = tf.unstack(draws, 6)

    count_seed = tf.random.fold_in(seed, 2)
    if settings.has_sources:
        inside, opens = _matched_spans(shard, settings, start, count_seed)
    else:
        inside, opens = _random_spans(shard, settings, start, end, count_seed)
    skip_rate = 1.0 if settings.source == "none" else settings.skip_rate
    kept = tf.random.stateless_uniform(tf.shape(shard.target_lengths), skip_seed) >= skip_rate
    inside &= tf.repeat(kept, shard.target_lengths)

    pools = POOLS * shard.target_classes + tf.cast(pool < settings.swap_corpus_share, tf.int32)
    others = _draw(shard, pools, choice)
    swapped = inside & (swap < settings.swap_rate) & (others >= 0)
    source_words = _swap_sources(shard, swapped, settings, tf.random.fold_in(seed, 1))
    return Spans(tf.where(swapped, others, words), inside, opens & inside, rank, source_words)


def _matched_spans(
    shard: Shard[tf.Tensor], settings: ConstraintSettings, start: tf.Tensor, seed: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Which words are inside a term pair and which open one. Of aligned pairs, a few are chosen."""
    matches = shard.target_matches
    inside, opens = matches > 0, opens_run(matches)
    if settings.source == "aligned" and settings.mean_terms:
        chosen = _first_few(shard, inside & opens, start, settings.mean_terms, seed)
        count = 1 + tf.size(shard.distractor_counts)
        times_chosen = tf.math.unsorted_segment_sum(tf.cast(chosen, tf.int32), matches, count)
        inside = tf.gather(times_chosen, matches) > 0
    return inside, opens


def _first_few(
    shard: Shard[tf.Tensor], allowed: tf.Tensor, keys: tf.Tensor, mean: float, seed: tf.Tensor
) -> tf.Tensor:
    """In each sentence, the allowed words with the lowest keys: one or more, `mean` on average.

    Their number is geometric, whatever the sentence's length. If it grew with the length, a model
    would learn to write a short translation whenever it is given few terms.
    """
    lengths = shard.target_lengths
    chance = 1 - tf.random.stateless_uniform(tf.shape(lengths), seed)
    counts = 1 + tf.cast(tf.math.log(chance) / tf.math.log(max(1 - 1 / mean, 1e-30)), tf.int32)
    order = tf.argsort(tf.where(allowed, keys, tf.float32.max), stable=True)
    order = tf.gather(order, tf.argsort(tf.gather(row_numbers(lengths), order), stable=True))
    places = tf.gather(indices_within(lengths), tf.math.invert_permutation(order))
    return allowed & (places < tf.repeat(counts, lengths))


def _random_spans(
    shard: Shard[tf.Tensor],
    settings: ConstraintSettings,
    start: tf.Tensor,
    end: tf.Tensor,
    seed: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Which words are inside a span and which open one, given two random numbers for each."""
    is_word = tf.gather(shard.is_punctuation, shard.target_words) == 0
    weights = _rarity(shard, is_word, settings)
    if settings.mean_terms and not settings.start_rate:
        # The lowest of these keys are a weighted sample without replacement.
        keys = -tf.math.log(1 - start) / weights
        starts = tf.cast(_first_few(shard, is_word, keys, settings.mean_terms, seed), tf.int32)
    else:
        starts = tf.cast(is_word & (start < settings.start_rate * weights), tf.int32)
    # Between two ends, the first start opens a constraint and the later words continue it.
    ends = (end < settings.end_rate) | (indices_within(shard.target_lengths) == 0)
    runs = tf.cumsum(tf.cast(ends, tf.int32)) - 1
    earlier_runs = tf.gather(tf.boolean_mask(tf.cumsum(starts, exclusive=True), ends), runs)
    starts_so_far = tf.cumsum(starts) - earlier_runs
    return starts_so_far > 0, (starts == 1) & (starts_so_far == 1)


def _rarity(shard: Shard[tf.Tensor], is_word: tf.Tensor, settings: ConstraintSettings) -> tf.Tensor:
    """Each word's weight for starting a span. Rare words get more, as real terms are rare."""
    _, types, counts = tf.unique_with_counts(shard.target_words)
    weights = tf.cast(tf.gather(counts, types), tf.float32) ** -float(settings.rare_bias)
    return weights / tf.reduce_mean(tf.boolean_mask(weights, is_word))


def _swap_sources(
    shard: Shard[tf.Tensor], swapped: tf.Tensor, settings: ConstraintSettings, seed: tf.Tensor
) -> tf.Tensor:
    """Swaps the source of a swapped word too, which mimics a term that is new in both languages."""
    draws = tf.random.stateless_uniform([2, tf.size(shard.source_words)], seed)
    swap, choice = tf.unstack(draws, 2)
    others = _draw(shard, POOLS * shard.source_classes, choice)
    target_is_swapped = tf.gather(tf.concat([[False], swapped], 0), shard.links + 1)
    chosen = target_is_swapped & (swap < settings.swap_source_share) & (others >= 0)
    return tf.where(chosen, others, shard.source_words)


def _draw(shard: Shard[tf.Tensor], pools: tf.Tensor, choice: tf.Tensor) -> tf.Tensor:
    """A word from each of `pools`, or -1 from an empty one."""
    sizes = tf.gather(shard.pool_lengths, pools)
    first = tf.gather(tf.cumsum(shard.pool_lengths, exclusive=True), pools)
    offsets = tf.minimum(tf.cast(choice * tf.cast(sizes, tf.float32), tf.int32), sizes - 1)
    indices = tf.where(sizes > 0, 1 + first + offsets, 0)
    return tf.gather(tf.concat([[-1], shard.pool_words], 0), indices)
