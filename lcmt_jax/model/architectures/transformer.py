"""An encoder-decoder Transformer whose source, target and output share one embedding."""

from collections.abc import Callable

import flax.linen as nn
from jax import Array

from data_pipeline.encoding.layout import ROLES, TERM_ROLE
from lcmt_jax.model.attention import AttentionFn, attend, attention_bias, same_example
from lcmt_jax.model.blocks import DecoderBlock, Dropout, EncoderBlock, sinusoids
from lcmt_jax.model.copying import CopyHead, CueBias
from lcmt_jax.model.interface import Batch, DecoderMasks, EncoderDecoder, EncoderOutput, Prediction
from lcmt_jax.model.settings import ModelSettings


class Transformer(EncoderDecoder):
    """The Transformer of Vaswani et al., for models trained here and those imported from Marian."""

    settings: ModelSettings

    def setup(self) -> None:
        settings = self.settings
        spread, zeros = nn.initializers.normal(settings.width**-0.5), nn.initializers.zeros
        self.embedding = self.param("embedding", spread, (self.vocabulary_size, settings.width))
        self.output_bias = self.param("output_bias", zeros, (self.vocabulary_size,))
        if settings.segment_vector:
            self.segment = self.param("segment", zeros, (settings.width,))
        if settings.factors:
            self.factors = self.param("factors", zeros, (len(ROLES), settings.width))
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
        x_BxLxD = self.look_up(pieces_BxL)
        if roles_BxL is not None and self.settings.segment_vector:
            x_BxLxD += (roles_BxL == TERM_ROLE)[..., None] * self.segment
        if roles_BxL is not None and self.settings.factors:
            x_BxLxD += self.factors[roles_BxL]
        width, marian = self.settings.width, self.settings.marian_positions
        x_BxLxD = x_BxLxD * width**0.5 + sinusoids(positions_BxL, width, marian=marian)
        return self.dropout(x_BxLxD.astype(self.settings.dtype))

    def encode(self, batch: Batch) -> EncoderOutput:
        x_BxSxD = self.embed(batch["source"], batch["source_positions"], batch["source_roles"])
        mask = same_example(batch["source_examples"], batch["source_examples"])[:, None]
        for block in self.encoder:
            x_BxSxD = block(x_BxSxD, mask)
        if self.settings.norm == "pre" and self.settings.top_norm:
            x_BxSxD = self.encoder_norm(x_BxSxD)
        return EncoderOutput(
            [block.cross_attention.keys_values(x_BxSxD) for block in self.decoder],
            self.copy_head.keys(x_BxSxD) if self.settings.copy_head else None,
        )

    def decode(
        self,
        x_BxTxD: Array,
        encoded: EncoderOutput,
        masks: DecoderMasks,
        self_attention_fn_of: Callable[[int], AttentionFn] = lambda _: attend,
        cross_attention_fn: AttentionFn = attend,
    ) -> Prediction:
        target_mask, source_mask = masks.target_BxTxL[:, None], masks.source_BxTxS[:, None]
        source_bias = attention_bias(masks.source_BxTxS)
        for layer, block in enumerate(self.decoder):
            biases = (target_mask, source_mask)
            if self.settings.copy_head:
                biases = (target_mask, source_bias + self.cue_biases[layer](masks.cues_CxBxTxS))
            source, self_attention_fn = encoded.layers[layer], self_attention_fn_of(layer)
            x_BxTxD = block(x_BxTxD, source, biases, self_attention_fn, cross_attention_fn)
        if self.settings.norm == "pre" and self.settings.top_norm:
            x_BxTxD = self.decoder_norm(x_BxTxD)
        if encoded.copy_keys_BxDxS is None:
            return Prediction(x_BxTxD, None)
        copy_BxTxS = self.copy_head(x_BxTxD, encoded.copy_keys_BxDxS, masks.cues_CxBxTxS)
        return Prediction(x_BxTxD, copy_BxTxS + source_bias[:, 0])
