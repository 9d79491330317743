"""An encoder-decoder Transformer whose source, target and output share one embedding."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from data_pipeline.encoding.layout import ROLES, TERM_ROLE
from lcmt_jax.model.attending import KeysValues, Mix, attention_bias, mix
from lcmt_jax.model.copying import CopyHead, CueBias, copy_cues
from lcmt_jax.model.layers import DecoderBlock, Dropout, EncoderBlock, sinusoids
from lcmt_jax.model.settings import ModelSettings

Params = dict[str, Any]
Batch = Mapping[str, Any]


class Memory(NamedTuple):
    """The source, as the decoder attends to it."""

    layers: list[KeysValues]
    copy_keys_BxDxS: Array | None


class View(NamedTuple):
    """What each target position may see."""

    target_BxTxL: Array
    source_BxTxS: Array
    cues_CxBxTxS: Array


class Prediction(NamedTuple):
    states_BxTxD: Array
    """`logits` turns these into scores for the vocabulary."""
    copy_logits_BxTxS: Array | None


def same_example(queries_BxT: Array, keys_BxL: Array) -> Array:
    """Keeps apart the examples that are packed into one row."""
    return queries_BxT[:, :, None] == keys_BxL[:, None, :]


class Transformer(nn.Module):
    """Reads the arrays that `data_pipeline.stream` documents."""

    settings: ModelSettings
    vocabulary_size: int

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
    ) -> Prediction:
        """`mix_in_layer` may give self-attention a layer's cached keys and values too."""
        target_bias, source_bias = (
            attention_bias(view.target_BxTxL),
            attention_bias(view.source_BxTxS),
        )
        for layer, block in enumerate(self.decoder):
            cue_bias = self.cue_biases[layer](view.cues_CxBxTxS) if self.settings.copy_head else 0
            biases = (target_bias, source_bias + cue_bias)
            x_BxTxD = block(x_BxTxD, memory.layers[layer], biases, mix_in_layer(layer))
        if self.settings.norm == "pre" and self.settings.top_norm:
            x_BxTxD = self.decoder_norm(x_BxTxD)
        if memory.copy_keys_BxDxS is None:
            return Prediction(x_BxTxD, None)
        copy_BxTxS = self.copy_head(x_BxTxD, memory.copy_keys_BxDxS, view.cues_CxBxTxS)
        return Prediction(x_BxTxD, copy_BxTxS + source_bias[:, 0])

    def __call__(self, batch: Batch) -> Prediction:
        examples_BxT = batch["target_examples"]
        past_BxTxT = same_example(examples_BxT, examples_BxT) & jnp.tri(
            examples_BxT.shape[1], dtype=bool
        )
        source_BxTxS = same_example(examples_BxT, batch["source_examples"])
        written_BxTxS = (
            batch["target_inputs"][..., None] == batch["source"][:, None]
        ) & source_BxTxS
        used_BxTxS = past_BxTxT.astype(jnp.float32) @ written_BxTxS.astype(jnp.float32) > 0
        cues = copy_cues(written_BxTxS, jnp.roll(written_BxTxS, 1, axis=1), used_BxTxS)
        x_BxTxD = self.embed(batch["target_inputs"], batch["target_positions"])
        return self.decode(x_BxTxD, self.encode(batch), View(past_BxTxT, source_BxTxS, cues))


def logits(params: Params, states: Array) -> Array:
    scores = states @ params["embedding"].astype(states.dtype).T
    return scores.astype(jnp.float32) + params["output_bias"]


def random_key(seed: int) -> Array:
    """XLA's own generator compiles in half the time of Threefry."""
    return jax.random.key(seed, impl="unsafe_rbg")


def initial_params(model: Transformer, seed: int) -> Params:
    names = ("source", "source_positions", "source_roles", "source_examples")
    names_too = ("target_inputs", "target_positions", "target_examples")
    batch = dict.fromkeys(names + names_too, jnp.ones((1, 1), jnp.int32))
    return jax.jit(model.init)(random_key(seed), batch)["params"]
