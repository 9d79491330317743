"""The T5 family (Raffel et al. 2020): T5, T5 v1.1, Flan-T5 and MADLAD-400.

The residual stream stays in float32 at any precision, as T5's activations overflow float16.
"""

from collections.abc import Callable

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax import Array

from data_pipeline.encoding.layout import POSITION_SHIFT, ROLES, TERM_ROLE
from lcmt_jax.model.attention import (
    AttentionFn,
    KeysValues,
    attend,
    attend_with,
    attention_bias,
    same_example,
)
from lcmt_jax.model.blocks import ACTIVATIONS, Dropout, MultiHead
from lcmt_jax.model.interface import Batch, DecoderMasks, EncoderDecoder, EncoderOutput, Prediction
from lcmt_jax.model.matmul import Dense
from lcmt_jax.model.settings import T5Settings


def distance_buckets(buckets: int, max_distance: int) -> np.ndarray:
    """The bucket of each distance up to `max_distance`: exact at first, then logarithmic."""
    exact, distances = buckets // 2, np.arange(max_distance + 1)
    # In float32, as in training: a distance on the edge of a bucket depends on the rounding.
    log_ratio = np.log(np.maximum(distances, 1) / exact, dtype=np.float32)
    share = log_ratio / np.float32(np.log(max_distance / exact))
    far = np.minimum(exact + (share * (buckets - exact)).astype(int), buckets - 1)
    return np.where(distances < exact, distances, far)


class RelativeBias(nn.Module):
    """T5's relative position bias: a learned score for each head and bucket of distances."""

    settings: T5Settings
    bidirectional: bool

    @nn.compact
    def __call__(self, distances_TxL: Array) -> Array:
        """The bias as BxHxTxL, where B may be 1. A key before the query has a positive distance."""
        count, farthest = self.settings.position_buckets, self.settings.max_distance
        table = self.param("embedding", nn.initializers.normal(1.0), (count, self.settings.heads))
        each_way = count // 2 if self.bidirectional else count
        buckets = jnp.asarray(distance_buckets(each_way, farthest))
        buckets_TxL = buckets[jnp.minimum(jnp.abs(distances_TxL), farthest)]
        if self.bidirectional:
            buckets_TxL += each_way * (distances_TxL < 0)
        return table.T[:, buckets_TxL.reshape(-1, *buckets_TxL.shape[-2:])].swapaxes(0, 1)


def _dense(features: int, dtype: str) -> nn.Dense:
    return Dense(features, use_bias=False, dtype=dtype)


def _norm(settings: T5Settings) -> nn.RMSNorm:
    return nn.RMSNorm(settings.norm_epsilon, settings.dtype)


class T5Attention(MultiHead):
    """Multi-head attention with no biases and no scaling, and the norm that comes before it."""

    settings: T5Settings

    def setup(self) -> None:
        inner, dtype = self.settings.heads * self.settings.head_width, self.settings.dtype
        self.norm = _norm(self.settings)
        self.query, self.key, self.value = (_dense(inner, dtype) for _ in range(3))
        self.output = _dense(self.settings.width, dtype)
        self.dropout = Dropout(self.settings.dropout)

    def __call__(
        self,
        x_BxTxD: Array,
        source: KeysValues | None,
        bias_BxHxTxL: Array,
        attention_fn: AttentionFn = attend,
    ) -> Array:
        """Without a `source`, it attends to its own input."""
        normed_BxTxD = self.norm(x_BxTxD)
        keys_values = source or self.keys_values(normed_BxTxD)
        queries_BxHxTxE = self._heads(self.query(normed_BxTxD))
        mixed_BxHxTxE = attend_with(attention_fn, queries_BxHxTxE, keys_values, bias_BxHxTxL)
        joined = mixed_BxHxTxE.swapaxes(1, 2).reshape(*x_BxTxD.shape[:2], -1)
        return x_BxTxD + self.dropout(self.output(joined))


class T5FeedForward(nn.Module):
    """The feed-forward sublayer, gated or not, and the norm that comes before it."""

    settings: T5Settings

    def setup(self) -> None:
        inner, dtype = self.settings.feed_forward, self.settings.dtype
        self.norm = _norm(self.settings)
        self.expand = _dense(inner, dtype)
        if self.settings.gated:
            self.linear = _dense(inner, dtype)
        self.contract = _dense(self.settings.width, "float32" if dtype == "float16" else dtype)
        self.dropout = Dropout(self.settings.dropout)

    def __call__(self, x_BxLxD: Array) -> Array:
        normed_BxLxD = self.norm(x_BxLxD)
        hidden = ACTIVATIONS[self.settings.activation](self.expand(normed_BxLxD))
        if self.settings.gated:
            hidden = hidden.astype(jnp.float32) * self.linear(normed_BxLxD)
        return x_BxLxD + self.dropout(self.contract(hidden))


class T5Block(nn.Module):
    """A layer of either stack. In the encoder, `cross_attention` is unused and has no weights."""

    settings: T5Settings

    def setup(self) -> None:
        self.attention = T5Attention(self.settings)
        self.cross_attention = T5Attention(self.settings)
        self.feed_forward = T5FeedForward(self.settings)


class T5(EncoderDecoder):
    """A pre-norm encoder-decoder that encodes positions only as a bias in self-attention."""

    settings: T5Settings

    def setup(self) -> None:
        settings = self.settings
        shape = (self.vocabulary_size, settings.width)
        self.embedding = self.param("embedding", nn.initializers.normal(1.0), shape)
        if not settings.tied:
            self.param("output_embedding", nn.initializers.normal(settings.width**-0.5), shape)
        # Published T5 models have no output bias, so it starts at zero.
        self.param("output_bias", nn.initializers.zeros, (self.vocabulary_size,))
        if settings.segment_vector:
            self.segment = self.param("segment", nn.initializers.zeros, (settings.width,))
        if settings.factors:
            self.factors = self.param("factors", nn.initializers.zeros, (len(ROLES), shape[1]))
        self.encoder = [T5Block(settings) for _ in range(settings.encoder_layers)]
        self.decoder = [T5Block(settings) for _ in range(settings.decoder_layers)]
        self.encoder_positions = RelativeBias(settings, bidirectional=True)
        self.decoder_positions = RelativeBias(settings, bidirectional=False)
        self.encoder_norm, self.decoder_norm = _norm(settings), _norm(settings)
        self.dropout = Dropout(settings.dropout)

    def embed(self, pieces_BxL: Array, positions_BxL: Array) -> Array:
        return self.dropout(self.look_up(pieces_BxL))

    def encode(self, batch: Batch) -> EncoderOutput:
        x_BxSxD = self.embed(batch["source"], batch["source_positions"])
        if self.settings.segment_vector:
            x_BxSxD += (batch["source_roles"] == TERM_ROLE)[..., None] * self.segment
        if self.settings.factors:
            x_BxSxD += self.factors[batch["source_roles"]]
        bias = attention_bias(same_example(batch["source_examples"], batch["source_examples"]))
        bias += self._source_bias(batch["source_positions"])
        for block in self.encoder:
            x_BxSxD = block.feed_forward(block.attention(x_BxSxD, None, bias))
        x_BxSxD = self.dropout(self.encoder_norm(x_BxSxD))
        layers = [block.cross_attention.keys_values(x_BxSxD) for block in self.decoder]
        return EncoderOutput(layers, None)

    def _source_bias(self, positions_BxS: Array) -> Array:
        """The encoder's position bias, with T5's equivalent of the paper's shift of positions.

        A shifted term is as far as can be from every word of the text, whatever the text's length.
        """
        steps_S = jnp.arange(positions_BxS.shape[1])
        distances_SxS = steps_S[:, None] - steps_S
        near = self.encoder_positions(distances_SxS)
        far = self.encoder_positions(jnp.sign(distances_SxS) * POSITION_SHIFT)
        shifted_BxS = positions_BxS >= POSITION_SHIFT
        return jnp.where(same_example(shifted_BxS, shifted_BxS)[:, None], near, far)

    def decode(
        self,
        x_BxTxD: Array,
        encoded: EncoderOutput,
        masks: DecoderMasks,
        self_attention_fn_of: Callable[[int], AttentionFn] = lambda _: attend,
        cross_attention_fn: AttentionFn = attend,
    ) -> Prediction:
        assert masks.distances_TxL is not None
        target_bias = attention_bias(masks.target_BxTxL)
        target_bias += self.decoder_positions(masks.distances_TxL)
        source_mask = masks.source_BxTxS[:, None]
        for layer, block in enumerate(self.decoder):
            x_BxTxD = block.attention(x_BxTxD, None, target_bias, self_attention_fn_of(layer))
            source = encoded.layers[layer]
            x_BxTxD = block.cross_attention(x_BxTxD, source, source_mask, cross_attention_fn)
            x_BxTxD = block.feed_forward(x_BxTxD)
        scale = self.settings.width**-0.5 if self.settings.scaled_output else 1
        return Prediction(self.dropout(self.decoder_norm(x_BxTxD)) * scale, None)
