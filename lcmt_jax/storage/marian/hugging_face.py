"""Reads a MarianMT folder of the transformers library, or fetches one from the hub."""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.flax

from data_pipeline.errors import InputError
from lcmt_jax.model.layers import sinusoids
from lcmt_jax.model.settings import ModelSettings
from lcmt_jax.storage.marian.foreign import ForeignModel, Tensors, pieces_by_id, require, sublayers

WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_ACTIVATIONS = {"gelu": "gelu", "swish": "swish", "silu": "swish", "relu": "relu"}
_SUPPORTED: dict[str, list[Any]] = {
    "model_type": ["marian"],
    "activation_function": list(_ACTIVATIONS),
    "scale_embedding": [True],
    "share_encoder_decoder_embeddings": [True],
    "tie_word_embeddings": [True],
}
_ATTENTION = {"query": "q_proj", "key": "k_proj", "value": "v_proj", "output": "out_proj"}
_SUBLAYERS = {"attention": "self_attn", "cross_attention": "encoder_attn", "feed_forward": "final"}
_EMBEDDINGS = (
    "model.shared.weight",
    "model.encoder.embed_tokens.weight",
    "model.decoder.embed_tokens.weight",
    "lm_head.weight",
)


def download(name: str) -> Path:
    """Fetches one file of weights, and none of the repository's code."""
    import huggingface_hub

    try:
        for weights in WEIGHTS:
            wanted = ["config.json", "*_config.json", "vocab.json", "*.spm", weights]
            folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=wanted))
            if (folder / weights).is_file():
                break
    except Exception as error:  # Its errors have no common base.
        raise InputError(
            f"{name}: is no folder, and the Hugging Face hub did not give it "
            f"({type(error).__name__}); check the name and the network, or download it by hand"
        ) from error
    return folder


def read_hugging_face(folder: Path) -> ForeignModel:
    path = folder / "config.json"
    config = {"scale_embedding": False} | json.loads(path.read_bytes())
    settings = _settings(config, path)
    tensors = _read_tensors(folder)
    weights = _weights(tensors, settings)
    tensors.finish()

    table, *segmenters = (folder / name for name in ("vocab.json", "source.spm", "target.spm"))
    if missing := [file for file in (table, *segmenters) if not file.is_file()]:
        raise InputError(f"{missing[0]}: is missing; save the tokenizer beside the model")
    ids = json.loads(table.read_bytes())
    search = config | _optional(folder / "generation_config.json")
    tokenizer = _optional(folder / "tokenizer_config.json")
    end_id = int(np.ravel(config.get("eos_token_id", 0))[0])
    return ForeignModel(
        settings,
        weights,
        start_vector=weights["embedding"][config["decoder_start_token_id"]],
        pieces=pieces_by_id(ids, len(weights["embedding"]), table),
        silent_ids={end_id, ids["<unk>"], config["pad_token_id"], ids.get("<s>", end_id)},
        end_id=end_id,
        unknown_id=ids["<unk>"],
        segmenters=(segmenters[0].read_bytes(), segmenters[1].read_bytes()),
        search={"beam": search.get("num_beams"), "length_penalty": search.get("length_penalty", 1)},
        languages=[tokenizer.get(f"{side}_lang") or "" for side in ("source", "target")],
    )


def _optional(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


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


def _read_tensors(folder: Path) -> Tensors:
    safe, pickled = (folder / name for name in WEIGHTS)
    if safe.is_file():
        return Tensors(
            {k: np.asarray(v) for k, v in safetensors.flax.load_file(safe).items()}, safe
        )
    if not pickled.is_file():
        raise InputError(f"{folder}: has no {' or '.join(WEIGHTS)}; save the model there")
    try:
        import torch
    except ImportError:
        raise InputError(
            f"{pickled}: only PyTorch reads this; install lcmt-jax with its extra [torch]"
        ) from None
    try:
        state = torch.load(pickled, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise InputError(
            f"{pickled}: is damaged or holds more than weights; download the model again"
        ) from None
    return Tensors({name: tensor.float().numpy() for name, tensor in state.items()}, pickled)


def _weights(tensors: Tensors, settings: ModelSettings) -> dict[str, np.ndarray]:
    names = [name for name in _EMBEDDINGS if name in tensors] or _EMBEDDINGS[:1]
    embedding, *copies = map(tensors.take, names)
    for name, copy in zip(names[1:], copies, strict=True):
        _require_close(copy, embedding, f"{tensors.path}: {name} differs from {names[0]}")
    for name in (f"model.{side}.embed_positions.weight" for side in ("encoder", "decoder")):
        if name in tensors:
            stored = tensors.take(name)
            computed = np.asarray(sinusoids(np.arange(len(stored)), settings.width))
            _require_close(stored, computed, f"{tensors.path}: {name} is not the usual sinusoids")
    bias, zeros = "final_logits_bias", np.zeros(len(embedding), np.float32)
    weights = {
        "embedding": embedding,
        "output_bias": tensors.take(bias).ravel() if bias in tensors else zeros,
    }
    for side, layer, name in sublayers(settings):
        ours, theirs = f"{side}_{layer}/{name}", f"model.{side}.layers.{layer}."
        denses = {dense: f"{_SUBLAYERS[name]}.{own}" for dense, own in _ATTENTION.items()}
        for dense, own in (
            {"expand": "fc1", "contract": "fc2"} if name == "feed_forward" else denses
        ).items():
            weights[f"{ours}/{dense}/kernel"] = tensors.take(f"{theirs}{own}.weight").T
            weights[f"{ours}/{dense}/bias"] = tensors.take(f"{theirs}{own}.bias")
        for part, own in (("scale", "weight"), ("bias", "bias")):
            norm = f"{theirs}{_SUBLAYERS[name]}_layer_norm.{own}"
            weights[f"{ours}_residual/norm/{part}"] = tensors.take(norm)
    return weights


def _require_close(stored: np.ndarray, expected: np.ndarray, complaint: str) -> None:
    # The margin is for weights that were saved in half precision.
    if stored.shape != expected.shape or not np.allclose(stored, expected, atol=0.01):
        raise InputError(f"{complaint}, which is not supported; give another model")
