"""Reads a T5, T5 v1.1, Flan-T5 or MADLAD-400 folder of the transformers library."""

import dataclasses
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
from flax import traverse_util

from data_pipeline.encoding.t5 import LANGUAGE_TAG, T5Vocabulary
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.support.errors import InputError
from lcmt_jax.decoding.settings import MAX_BEAM, DecodeSettings
from lcmt_jax.model.settings import T5Settings
from lcmt_jax.storage.importers.tensor_files import Tensors, optional_json, read_tensors, require
from lcmt_jax.storage.language_pairs import ANY, Pairs, pair_key
from lcmt_jax.storage.model_folder import TrainedModel, check_shapes

MAX_LENGTH = 128
LARGE_WIDTH = 768
"""From this width on, fewer sentences are searched at once, to bound the memory of the cache."""

_DEFAULTS = {
    "feed_forward_proj": "relu",
    "relative_attention_num_buckets": 32,
    "relative_attention_max_distance": 128,
    "layer_norm_epsilon": 1e-6,
    "decoder_start_token_id": 0,
    "eos_token_id": 1,
}
_ACTIVATIONS = {
    "relu": "relu",
    "gelu": "gelu",
    "gated-gelu": "tanh_gelu",
    "gated-relu": "relu",
    "gated-silu": "swish",
}
_TASK = re.compile(r"translation_(\w+?)_to_(\w+)")
_USUAL_TASKS = {"de": "German", "fr": "French", "ro": "Romanian"}
"""What T5 and Flan-T5 learned, for a folder whose config no longer lists its tasks."""
_EMBEDDINGS = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
_UNUSED = "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"
_ATTENTION = {"query": "q", "key": "k", "value": "v", "output": "o"}
_SUBLAYERS = {
    "encoder": {"attention": "SelfAttention", "feed_forward": "DenseReluDense"},
    "decoder": {
        "attention": "SelfAttention",
        "cross_attention": "EncDecAttention",
        "feed_forward": "DenseReluDense",
    },
}


def language_pairs(folder: Path) -> Pairs:
    """MADLAD-400 has a tag for each target language; the others have a prefix for each pair."""
    config = _config(folder)
    segmenter = sentencepiece.SentencePieceProcessor(model_proto=_segmenter(folder))
    tasks = (config.get("task_specific_params") or {}).items()
    prefixes = {
        pair_key(*pair.groups()): options.get("prefix", "")
        for task, options in tasks
        if (pair := _TASK.fullmatch(task))
    }
    pieces = map(segmenter.id_to_piece, range(segmenter.get_piece_size()))
    prefixes |= {
        pair_key(ANY, tag[1]): tag[0] for tag in map(LANGUAGE_TAG.fullmatch, pieces) if tag
    }
    prefixes = prefixes or {
        pair_key("en", code): f"translate English to {name}:" for code, name in _USUAL_TASKS.items()
    }
    return {pair: segmenter.encode(prefix.strip()) for pair, prefix in prefixes.items()}


def import_t5(
    folder: Path, lemmatizers: tuple[Lemmatizer, Lemmatizer], decode: DecodeSettings
) -> TrainedModel:
    """Converts a T5 folder. The task prefix is left to be chosen with the pair of languages."""
    config, tensors = _config(folder), read_tensors(folder, "T5 model")
    settings = _settings(config, has_output_layer="lm_head.weight" in tensors)
    with tensors.converting():
        weights = _weights(tensors, settings)
    tasks = (config.get("task_specific_params") or {}).items()
    search: dict[str, Any] = next((options for task, options in tasks if _TASK.fullmatch(task)), {})
    search = optional_json(folder / "generation_config.json") | search
    ids = (int(np.ravel(config[name])[0]) for name in ("decoder_start_token_id", "eos_token_id"))
    model = TrainedModel(
        settings=settings,
        params=traverse_util.unflatten_dict(weights, sep="/"),
        vocabulary=T5Vocabulary.assemble(_segmenter(folder), len(weights["embedding"]), *ids),
        source_lemmatizer=lemmatizers[0],
        target_lemmatizer=lemmatizers[1],
        forms={},
        term_form="none",
        truecase=False,
        max_length=MAX_LENGTH,
        decode=dataclasses.replace(
            decode,
            beam=min(search.get("num_beams") or 4, MAX_BEAM),
            length_penalty=search.get("length_penalty") or 1.0,
            batch_size=16 if settings.width < LARGE_WIDTH else 8,
            repair_beam=8,
        ),
        generated=False,
    )
    check_shapes(model, folder)
    return model


def _config(folder: Path) -> dict[str, Any]:
    path = folder / "config.json"
    stored = json.loads(path.read_bytes())
    given = {key: value for key, value in stored.items() if value is not None}
    require(given, {"feed_forward_proj": list(_ACTIVATIONS), "is_encoder_decoder": [True]}, path)
    return _DEFAULTS | given


def _segmenter(folder: Path) -> bytes:
    if not (path := folder / "spiece.model").is_file():
        raise InputError(f"{path}: is missing; copy it from the model that this one was made from")
    return path.read_bytes()


def _settings(config: dict[str, Any], *, has_output_layer: bool) -> T5Settings:
    # transformers 5 marks every T5 as tied; there, only scale_decoder_outputs tells them apart.
    scaled = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
    untied = not scaled or not config.get("tie_word_embeddings", True)
    return T5Settings(
        width=config["d_model"],
        heads=config["num_heads"],
        head_width=config["d_kv"],
        feed_forward=config["d_ff"],
        encoder_layers=config["num_layers"],
        decoder_layers=config.get("num_decoder_layers", config["num_layers"]),
        activation=_ACTIVATIONS[config["feed_forward_proj"]],
        gated=config["feed_forward_proj"].startswith("gated"),
        tied=not (untied and has_output_layer),
        scaled_output=scaled,
        position_buckets=config["relative_attention_num_buckets"],
        max_distance=config["relative_attention_max_distance"],
        norm_epsilon=config["layer_norm_epsilon"],
    )


def _weights(tensors: Tensors, settings: T5Settings) -> dict[str, np.ndarray]:
    # MADLAD-400 keeps the shared embedding under the decoder's name.
    name = next((name for name in _EMBEDDINGS if name in tensors), _EMBEDDINGS[0])
    weights = {"embedding": tensors.take(name)}
    weights["output_bias"] = np.zeros(len(weights["embedding"]), np.float32)
    if not settings.tied:
        weights["output_embedding"] = tensors.take("lm_head.weight")
    tensors.discard(*_EMBEDDINGS, "lm_head.weight", _UNUSED)
    expansions = {"expand": "wi_0", "linear": "wi_1"} if settings.gated else {"expand": "wi"}
    layers = {"encoder": settings.encoder_layers, "decoder": settings.decoder_layers}
    for side, sublayers in _SUBLAYERS.items():
        positions = f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
        weights[f"{side}_positions/embedding"] = tensors.take(positions)
        weights[f"{side}_norm/scale"] = tensors.take(f"{side}.final_layer_norm.weight")
        for layer in range(layers[side]):
            for number, (name, module) in enumerate(sublayers.items()):
                ours, theirs = f"{side}_{layer}/{name}", f"{side}.block.{layer}.layer.{number}"
                weights[f"{ours}/norm/scale"] = tensors.take(f"{theirs}.layer_norm.weight")
                denses = expansions | {"contract": "wo"} if name == "feed_forward" else _ATTENTION
                for dense, short in denses.items():
                    kernel = tensors.take(f"{theirs}.{module}.{short}.weight").T
                    weights[f"{ours}/{dense}/kernel"] = np.ascontiguousarray(kernel)
    return weights
