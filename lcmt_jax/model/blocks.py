"""The layers of the Transformer: attention, feed-forward, and encoder and decoder blocks."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lcmt_jax.model.attention import AttentionFn, KeysValues, attend, attend_with
from lcmt_jax.model.matmul import Dense
from lcmt_jax.model.settings import ModelSettings

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": nn.relu,
    "swish": nn.swish,
    "gelu": lambda x: nn.gelu(x, approximate=False),
    "tanh_gelu": lambda x: nn.gelu(x, approximate=True),
    "sigmoid_gelu": lambda x: x * nn.sigmoid(1.702 * x),
}


def sinusoids(positions: Array | np.ndarray, width: int, *, marian: bool = False) -> Array:
    """Position vectors: sines in the first half of the width, cosines in the second."""
    rates = 10_000.0 ** (-jnp.arange(width // 2) / (width // 2 - marian))
    angles = positions[..., None] * rates
    return jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], axis=-1)


def dropout(x: Array, rate: float, key: Array) -> Array:
    """Dropout whose bits are a hash of the element's index: far cheaper than Threefry on a CPU."""
    bits = jnp.arange(x.size, dtype=jnp.uint32).reshape(x.shape)
    bits += jax.random.bits(key, dtype=jnp.uint32)
    for multiplier in (0x85EBCA6B, 0xC2B2AE35):
        bits = (bits ^ (bits >> 15)) * jnp.uint32(multiplier)
    return jnp.where(bits >= jnp.uint32(rate * 2**32), x / (1 - rate), 0)


class Dropout(nn.Module):
    """A dropout layer that is active only when the caller supplies a `dropout` key."""

    rate: float

    def __call__(self, x: Array) -> Array:
        if self.rate and self.has_rng("dropout"):
            return dropout(x, self.rate, self.make_rng("dropout"))
        return x


def _dense(features: int, settings: ModelSettings) -> nn.Dense:
    return Dense(features, dtype=settings.dtype, kernel_init=nn.initializers.xavier_uniform())


class MultiHead(nn.Module):
    """The base of attention layers, which define the dense layers `key` and `value`.

    `keys_values` is a separate call, so that its result can be cached.
    """

    settings: Any

    def _heads(self, x_BxLxD: Array) -> Array:
        return x_BxLxD.reshape(*x_BxLxD.shape[:2], self.settings.heads, -1).swapaxes(1, 2)

    def keys_values(self, x_BxLxD: Array) -> KeysValues:
        return self._heads(self.key(x_BxLxD)).mT, self._heads(self.value(x_BxLxD))


class Attention(MultiHead):
    """Scaled multi-head attention."""

    settings: ModelSettings

    def setup(self) -> None:
        self.query = _dense(self.settings.width, self.settings)
        self.key = _dense(self.settings.width, self.settings)
        self.value = _dense(self.settings.width, self.settings)
        self.output = _dense(self.settings.width, self.settings)

    def __call__(
        self,
        x_BxTxD: Array,
        keys_values: KeysValues,
        bias_BxHxTxL: Array,
        attention_fn: AttentionFn = attend,
    ) -> Array:
        queries_BxHxTxE = self._heads(self.query(x_BxTxD)) * keys_values[1].shape[-1] ** -0.5
        mixed_BxHxTxE = attend_with(attention_fn, queries_BxHxTxE, keys_values, bias_BxHxTxL)
        return self.output(mixed_BxHxTxE.swapaxes(1, 2).reshape(x_BxTxD.shape))


class FeedForward(nn.Module):
    """The position-wise feed-forward sublayer: two dense layers with an activation between."""

    settings: ModelSettings

    def setup(self) -> None:
        self.expand = _dense(self.settings.feed_forward, self.settings)
        self.contract = _dense(self.settings.width, self.settings)

    def __call__(self, x_BxLxD: Array) -> Array:
        return self.contract(ACTIVATIONS[self.settings.activation](self.expand(x_BxLxD)))


class Residual(nn.Module):
    """A sublayer's residual connection, with dropout and pre- or post-layer normalisation."""

    settings: ModelSettings

    @nn.compact
    def __call__(self, x_BxLxD: Array, sublayer: Callable[[Array], Array]) -> Array:
        norm = nn.LayerNorm(self.settings.norm_epsilon, self.settings.dtype, name="norm")
        drop = Dropout(self.settings.dropout)
        if self.settings.norm == "pre":
            return x_BxLxD + drop(sublayer(norm(x_BxLxD)))
        return norm(x_BxLxD + drop(sublayer(x_BxLxD)))


class _Block(nn.Module):
    """The sublayers that both kinds of block have: self-attention and feed-forward."""

    settings: ModelSettings

    def setup(self) -> None:
        self.attention = Attention(self.settings)
        self.attention_residual = Residual(self.settings)
        self.feed_forward = FeedForward(self.settings)
        self.feed_forward_residual = Residual(self.settings)

    def _self_attend(self, x_BxLxD: Array, bias: Array, attention_fn: AttentionFn) -> Array:
        def sublayer(x: Array) -> Array:
            keys_values = self.attention.keys_values(x_BxLxD if self.settings.raw_keys else x)
            return self.attention(x, keys_values, bias, attention_fn)

        return self.attention_residual(x_BxLxD, sublayer)


class EncoderBlock(_Block):
    """An encoder layer: self-attention, then feed-forward."""

    def __call__(self, x_BxSxD: Array, bias_Bx1xSxS: Array) -> Array:
        y_BxSxD = self._self_attend(x_BxSxD, bias_Bx1xSxS, attend)
        return self.feed_forward_residual(y_BxSxD, self.feed_forward)


class DecoderBlock(_Block):
    """A decoder layer: self-attention, cross-attention, then feed-forward."""

    def setup(self) -> None:
        super().setup()
        self.cross_attention = Attention(self.settings)
        self.cross_attention_residual = Residual(self.settings)

    def __call__(
        self,
        x_BxTxD: Array,
        source: KeysValues,
        biases: tuple[Array, Array],
        self_attention_fn: AttentionFn = attend,
        cross_attention_fn: AttentionFn = attend,
    ) -> Array:
        """`biases` are those of self-attention and of cross-attention. Either may be a mask.

        During a search, `self_attention_fn` adds the cached keys and values of earlier steps.
        """
        target_bias, source_bias = biases
        y_BxTxD = self._self_attend(x_BxTxD, target_bias, self_attention_fn)
        y_BxTxD = self.cross_attention_residual(
            y_BxTxD, lambda x: self.cross_attention(x, source, source_bias, cross_attention_fn)
        )
        return self.feed_forward_residual(y_BxTxD, self.feed_forward)
