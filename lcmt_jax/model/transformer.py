"""An encoder-decoder Transformer whose source, target and output share one embedding."""

from collections.abc import Callable

import flax.linen as nn
from jax import Array

from data_pipeline.encoding.layout import ROLES, TERM_ROLE
from lcmt_jax.model.attending import Mix, attention_bias, mix
from lcmt_jax.model.copying import CopyHead, CueBias
from lcmt_jax.model.interface import (
    Batch,
    EncoderDecoder,
    Memory,
    Params,
    Prediction,
    View,
    initial_params,
    logits,
    random_key,
    same_example,
)
from lcmt_jax.model.layers import DecoderBlock, Dropout, EncoderBlock, sinusoids
from lcmt_jax.model.settings import ModelSettings

# These names were released under this module, so they can still be imported from it.
__all__ = [
    "Batch",
    "Memory",
    "Params",
    "Prediction",
    "Transformer",
    "View",
    "initial_params",
    "logits",
    "random_key",
    "same_example",
]


class Transformer(EncoderDecoder):
    """The architecture of our own models, and of Marian's."""

    settings: ModelSettings

    def setup(self) -> None:
        settings = self.settings
        spread = nn.initializers.normal(settings.width**-0.5)
        self.embedding = self.param("embedding", spread, (self.vocabulary_size, settings.width))
        self.output_bias = self.param("output_bias", nn.initializers.zeros, (self.vocabulary_size,))
        if settings.segment_vector:
            self.segment = self.param("segment", nn.initializers.zeros, (settings.width,))
        if settings.factors:
            self.factors = self.param(
                "factors", nn.initializers.zeros, (len(ROLES), settings.width)
            )
        self.encoder = [EncoderBlock(settings) for _ in range(settings.encoder_layers)]
        self.decoder = [DecoderBlock(settings) for _ in range(settings.decoder_layers)]
        self.dropout = Dropout(settings.dropout)
        if settings.copy_head:
            self.cue_biases = [CueBias(settings.heads) for _ in range(settings.decoder_layers)]
            self.copy_head = CopyHead(settings)
        if settings.norm == "pre" and settings.top_norm:
            self.encoder_norm = nn.LayerNorm(settings.norm_epsilon, settings.dtype)
            self.decoder_norm = nn.LayerNorm(settings.norm_epsilon, settings.dtype)

    def embed(
        self, pieces_BxL: Array, positions_BxL: Array, roles_BxL: Array | None = None
    ) -> Array:
        x_BxLxD = self.embedding[pieces_BxL]
        if roles_BxL is not None and self.settings.segment_vector:
            x_BxLxD += (roles_BxL == TERM_ROLE)[..., None] * self.segment
        if roles_BxL is not None and self.settings.factors:
            x_BxLxD += self.factors[roles_BxL]
        width, marian = self.settings.width, self.settings.marian_positions
        x_BxLxD = x_BxLxD * width**0.5 + sinusoids(positions_BxL, width, marian=marian)
        return self.dropout(x_BxLxD.astype(self.settings.dtype))

    def encode(self, batch: Batch) -> Memory:
        x_BxSxD = self.embed(batch["source"], batch["source_positions"], batch["source_roles"])
        bias = attention_bias(same_example(batch["source_examples"], batch["source_examples"]))
        for block in self.encoder:
            x_BxSxD = block(x_BxSxD, bias)
        if self.settings.norm == "pre" and self.settings.top_norm:
            x_BxSxD = self.encoder_norm(x_BxSxD)
        return Memory(
            [block.cross_attention.keys_values(x_BxSxD) for block in self.decoder],
            self.copy_head.keys(x_BxSxD) if self.settings.copy_head else None,
        )

    def decode(
        self,
        x_BxTxD: Array,
        memory: Memory,
        view: View,
        mix_in_layer: Callable[[int], Mix] = lambda _: mix,
        mix_source: Mix = mix,
    ) -> Prediction:
        target_bias, source_bias = (
            attention_bias(view.target_BxTxL),
            attention_bias(view.source_BxTxS),
        )
        for layer, block in enumerate(self.decoder):
            cue_bias = self.cue_biases[layer](view.cues_CxBxTxS) if self.settings.copy_head else 0
            biases = (target_bias, source_bias + cue_bias)
            x_BxTxD = block(x_BxTxD, memory.layers[layer], biases, mix_in_layer(layer), mix_source)
        if self.settings.norm == "pre" and self.settings.top_norm:
            x_BxTxD = self.decoder_norm(x_BxTxD)
        if memory.copy_keys_BxDxS is None:
            return Prediction(x_BxTxD, None)
        copy_BxTxS = self.copy_head(x_BxTxD, memory.copy_keys_BxDxS, view.cues_CxBxTxS)
        return Prediction(x_BxTxD, copy_BxTxS + source_bias[:, 0])
