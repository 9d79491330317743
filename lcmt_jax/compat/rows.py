"""The stream's released functions on pairs of values and lengths, over ragged tensors."""

from data_pipeline.preparation.shards import Shard
from data_pipeline.stream import constraint_pieces
from data_pipeline.stream.sampling import Spans
from data_pipeline.stream.segments import join_rows, ragged
from data_pipeline.stream.settings import ConstraintSettings
from data_pipeline.support.tensorflow_setup import tf

Rows = tuple[tf.Tensor, tf.Tensor]
"""Flat values, and the length of each row."""


def _rows(tensor: tf.RaggedTensor) -> Rows:
    return tensor.values, tensor.row_lengths()


def take(rows: Rows, indices: tf.Tensor) -> Rows:
    return _rows(tf.gather(ragged(*rows), indices))


def merge(rows: Rows, owners: tf.Tensor, count: tf.Tensor) -> Rows:
    return _rows(join_rows(ragged(*rows), owners, count))


def one_where(condition: tf.Tensor, values: tf.Tensor | int) -> Rows:
    lengths = tf.cast(condition, tf.int32)
    return tf.boolean_mask(lengths * values, condition), lengths


def join(*parts: Rows) -> Rows:
    return _rows(tf.concat([ragged(*part) for part in parts], 1))


def spell_words(shard: Shard[tf.Tensor], words: tf.Tensor, spelling: tf.Tensor | int = 0) -> Rows:
    return _rows(constraint_pieces.spell_words(shard, words, spelling))


def spell_terms(
    shard: Shard[tf.Tensor], spans: Spans, settings: ConstraintSettings, or_id: int, seed: tf.Tensor
) -> constraint_pieces.Terms:
    terms = constraint_pieces.spell_terms(shard, spans, settings, or_id, seed)
    return terms._replace(pieces=_rows(terms.pieces))
