"""What the search and the trainer know of a model, whatever its architecture."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.model.attention import AttentionFn, KeysValues, attend, same_example
from lcmt_jax.model.copying import copy_cues
from lcmt_jax.model.quantization import int8_product

Params = dict[str, Any]
Batch = Mapping[str, Any]
"""The arrays that `data_pipeline.stream` documents."""


class EncoderOutput(NamedTuple):
    """The encoded source: cross-attention keys and values for each layer, and copy-head keys."""

    layers: list[KeysValues]
    copy_keys_BxDxS: Array | None


class DecoderMasks(NamedTuple):
    """What each target position may attend to, and the inputs of the attention biases.

    Attributes:
        target_BxTxL: The self-attention mask.
        source_BxTxS: The cross-attention mask.
        cues_CxBxTxS: The copy cues of `copying.py`.
        distances_TxL: The query's position minus the key's, for relative position biases. It
            may have a batch axis too.
    """

    target_BxTxL: Array
    source_BxTxS: Array
    cues_CxBxTxS: Array
    distances_TxL: Array | None = None


class Prediction(NamedTuple):
    """The decoder's output, before the projection to the vocabulary."""

    states_BxTxD: Array
    """`logits` turns these into scores for the vocabulary."""
    copy_logits_BxTxS: Array | None


class EncoderDecoder(nn.Module):
    """A translation model. An architecture defines `embed`, `encode` and `decode`.

    Everything else is built on those three: the trainer calls the module, the search uses
    `start_cache` and `decode_step` of `kv_cache.py`, and alignment uses `with_cross_attention`.
    The parameters hold an `embedding`, an `output_bias` and, if untied, an `output_embedding`.
    """

    settings: Any
    vocabulary_size: int

    def embed(self, pieces_BxL: Array, positions_BxL: Array) -> Array:
        """The decoder's input vectors for the given pieces and positions."""
        raise NotImplementedError

    def look_up(self, pieces: Array) -> Array:
        """The rows of the embedding, in float32 even if it is stored in int8."""
        rows = jnp.asarray(self.embedding)[pieces]
        if not self.has_variable("params", "embedding_scale"):
            return rows
        return rows * jnp.asarray(self.get_variable("params", "embedding_scale"))[pieces, None]

    def encode(self, batch: Batch) -> EncoderOutput:
        raise NotImplementedError

    def decode(
        self,
        x_BxTxD: Array,
        encoded: EncoderOutput,
        masks: DecoderMasks,
        self_attention_fn_of: Callable[[int], AttentionFn] = lambda _: attend,
        cross_attention_fn: AttentionFn = attend,
    ) -> Prediction:
        """Runs the decoder's layers on embedded target pieces.

        `self_attention_fn_of(layer)` is that layer's self-attention function, which during a search
        adds the cached keys and values. `cross_attention_fn` is called by each layer in turn.
        """
        raise NotImplementedError

    def __call__(self, batch: Batch, cross_attention_fn: AttentionFn = attend) -> Prediction:
        """Predicts every target piece from those before it."""
        examples_BxT = batch["target_examples"]
        steps_T = jnp.arange(examples_BxT.shape[1])
        distances_TxT = steps_T[:, None] - steps_T
        past_BxTxT = same_example(examples_BxT, examples_BxT) & (distances_TxT >= 0)
        source_BxTxS = same_example(examples_BxT, batch["source_examples"])
        equal_BxTxS = batch["target_inputs"][..., None] == batch["source"][:, None]
        written_BxTxS = equal_BxTxS & source_BxTxS
        used_BxTxS = past_BxTxT.astype(jnp.float32) @ written_BxTxS.astype(jnp.float32) > 0
        cues = copy_cues(written_BxTxS, jnp.roll(written_BxTxS, 1, axis=1), used_BxTxS)
        x_BxTxD = self.embed(batch["target_inputs"], batch["target_positions"])
        masks = DecoderMasks(past_BxTxT, source_BxTxS, cues, distances_TxT)
        encoded = self.encode(batch)
        return self.decode(x_BxTxD, encoded, masks, cross_attention_fn=cross_attention_fn)

    def with_cross_attention(self, batch: Batch) -> tuple[Prediction, Array]:
        """The prediction, and cross-attention weights as BxHxTxS, where H spans all layers."""
        layers = []

        def record(queries_BxHxTxE: Array, source: KeysValues, bias_BxHxTxS: Array) -> Array:
            scores_BxHxTxS = (queries_BxHxTxE @ source[0]).astype(jnp.float32) + bias_BxHxTxS
            layers.append(jax.nn.softmax(scores_BxHxTxS))
            return layers[-1].astype(source[1].dtype) @ source[1]

        return self(batch, record), jnp.concatenate(layers, axis=1)


def output_embedding(params: Params) -> Array:
    return params[_output_name(params)]


def _output_name(params: Params) -> str:
    return "output_embedding" if "output_embedding" in params else "embedding"


def output_rows(params: Params, pieces: Any) -> Params:
    """The output layer of an int8 model for these pieces alone, in the form that `logits` takes."""
    name = _output_name(params)
    return {
        "embedding": params[name][pieces],
        "embedding_scale": params[f"{name}_scale"][pieces],
        "output_bias": params["output_bias"][pieces],
    }


def logits(params: Params, states: Array) -> Array:
    if (scale_V := params.get(f"{_output_name(params)}_scale")) is not None:
        return int8_product(states, output_embedding(params), scale_V) + params["output_bias"]
    scores = states @ output_embedding(params).astype(states.dtype).T
    return scores.astype(jnp.float32) + params["output_bias"]


def random_key(seed: int) -> Array:
    """A key for XLA's built-in generator, which compiles in half the time of Threefry."""
    return jax.random.key(seed, impl="unsafe_rbg")


def initial_params(model: EncoderDecoder, seed: int) -> Params:
    source_names = ("source", "source_positions", "source_roles", "source_examples")
    target_names = ("target_inputs", "target_positions", "target_examples")
    batch = dict.fromkeys(source_names + target_names, jnp.ones((1, 1), jnp.int32))
    return jax.jit(model.init)(random_key(seed), batch)["params"]
