"""Reads a MarianMT folder of the transformers library, or fetches one from the hub."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from data_pipeline.support.errors import InputError
from lcmt_jax.model.blocks import sinusoids
from lcmt_jax.model.settings import ModelSettings
from lcmt_jax.storage.importers import hub, tensor_files
from lcmt_jax.storage.importers.marian.foreign import ForeignModel, pieces_by_id, sublayers
from lcmt_jax.storage.importers.tensor_files import Tensors, optional_json, read_tensors, require

WEIGHTS = tuple(whole for whole, _ in tensor_files.WEIGHT_FILES)
_TABLE = "vocab.json"
_ACTIVATIONS = {"gelu": "gelu", "swish": "swish", "silu": "swish", "relu": "relu"}
_SUPPORTED: dict[str, list[Any]] = {
    "model_type": ["marian"],
    "activation_function": list(_ACTIVATIONS),
    "scale_embedding": [True],
    "share_encoder_decoder_embeddings": [True],
    "tie_word_embeddings": [True],
}
_ATTENTION = {"query": "q_proj", "key": "k_proj", "value": "v_proj", "output": "out_proj"}
_FEED_FORWARD = {"expand": "fc1", "contract": "fc2"}
_SUBLAYERS = {"attention": "self_attn", "cross_attention": "encoder_attn", "feed_forward": "final"}
_EMBEDDINGS = (
    "model.shared.weight",
    "model.encoder.embed_tokens.weight",
    "model.decoder.embed_tokens.weight",
    "lm_head.weight",
)


def download(name: str) -> Path:
    return hub.download_weights(name)


def read_description(folder: Path) -> tuple[dict[str, int], list[str]]:
    """The ids of its pieces, and its two languages. Unsupported settings are refused."""
    _settings(_config(folder), folder / "config.json")
    return _ids(folder), _languages(folder)


def read_hugging_face(folder: Path) -> ForeignModel:
    config = _config(folder)
    settings = _settings(config, folder / "config.json")
    tensors = read_tensors(folder, "Marian Transformer")
    with tensors.converting():
        weights = _weights(tensors, settings)

    ids = _ids(folder)
    search = config | optional_json(folder / "generation_config.json")
    end_id = int(np.ravel(config.get("eos_token_id", 0))[0])
    return ForeignModel(
        settings,
        weights,
        start_vector=weights["embedding"][config["decoder_start_token_id"]],
        pieces=pieces_by_id(ids, len(weights["embedding"]), folder / _TABLE),
        silent_ids={end_id, ids["<unk>"], config["pad_token_id"], ids.get("<s>", end_id)},
        end_id=end_id,
        unknown_id=ids["<unk>"],
        segmenters=((folder / "source.spm").read_bytes(), (folder / "target.spm").read_bytes()),
        search={"beam": search.get("num_beams"), "length_penalty": search.get("length_penalty", 1)},
        languages=_languages(folder),
        normalises_punctuation=True,
    )


def _config(folder: Path) -> dict[str, Any]:
    return {"scale_embedding": False} | json.loads((folder / "config.json").read_bytes())


def _ids(folder: Path) -> dict[str, int]:
    files = (folder / name for name in (_TABLE, "source.spm", "target.spm"))
    if missing := [file for file in files if not file.is_file()]:
        raise InputError(f"{missing[0]}: is missing; save the tokenizer beside the model")
    return json.loads((folder / _TABLE).read_bytes())


def _languages(folder: Path) -> list[str]:
    tokenizer = optional_json(folder / "tokenizer_config.json")
    return [tokenizer.get(f"{side}_lang") or "" for side in ("source", "target")]


def _settings(config: dict[str, Any], path: Path) -> ModelSettings:
    require(config, _SUPPORTED, path)
    alike = ("attention_heads", "ffn_dim")
    require(config, {f"decoder_{name}": [config[f"encoder_{name}"]] for name in alike}, path)
    return ModelSettings(
        width=config["d_model"],
        heads=config["encoder_attention_heads"],
        feed_forward=config["encoder_ffn_dim"],
        encoder_layers=config["encoder_layers"],
        decoder_layers=config["decoder_layers"],
        norm="post",
        dropout=0.0,
        segment_vector=False,
        copy_head=False,
        dtype="float32",
        activation=_ACTIVATIONS[config.get("activation_function", "gelu")],
        norm_epsilon=1e-5,
    )


def _weights(tensors: Tensors, settings: ModelSettings) -> dict[str, np.ndarray]:
    names = [name for name in _EMBEDDINGS if name in tensors] or _EMBEDDINGS[:1]
    embedding = tensors.take(names[0])
    # The config ties the embeddings, so a stored lm_head is unused even if it differs.
    tensors.discard("lm_head.weight")
    for name in filter(tensors.__contains__, names):
        message = f"{tensors.path}: {name} differs from {names[0]}"
        _require_close(tensors.take(name), embedding, message)
    for name in (f"model.{side}.embed_positions.weight" for side in ("encoder", "decoder")):
        if name in tensors:
            stored = tensors.take(name)
            computed = np.asarray(sinusoids(np.arange(len(stored)), settings.width))
            _require_close(stored, computed, f"{tensors.path}: {name} is not the usual sinusoids")
    bias = tensors.output_bias("final_logits_bias", len(embedding))
    weights = {"embedding": embedding, "output_bias": bias}
    for side, layer, name in sublayers(settings):
        ours, theirs = f"{side}_{layer}/{name}", f"model.{side}.layers.{layer}."
        attention = {dense: f"{_SUBLAYERS[name]}.{short}" for dense, short in _ATTENTION.items()}
        for dense, their_name in (_FEED_FORWARD if name == "feed_forward" else attention).items():
            weights[f"{ours}/{dense}/kernel"] = tensors.take(f"{theirs}{their_name}.weight").T
            weights[f"{ours}/{dense}/bias"] = tensors.take(f"{theirs}{their_name}.bias")
        for part, their_name in (("scale", "weight"), ("bias", "bias")):
            norm = f"{theirs}{_SUBLAYERS[name]}_layer_norm.{their_name}"
            weights[f"{ours}_residual/norm/{part}"] = tensors.take(norm)
    return weights


def _require_close(stored: np.ndarray, expected: np.ndarray, message: str) -> None:
    # The margin is for weights that were saved in half precision.
    if stored.shape != expected.shape or not np.allclose(stored, expected, atol=0.01):
        raise InputError(f"{message}, which is not supported; give another model")
