"""Reads a folder as Marian's training leaves it, or as OPUS-MT publishes it."""

import dataclasses
import logging
import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from data_pipeline.support.errors import InputError
from lcmt_jax.model.settings import ModelSettings
from lcmt_jax.storage.importers.marian.foreign import ForeignModel, sublayers
from lcmt_jax.storage.importers.marian.native_vocabulary import read_vocabulary
from lcmt_jax.storage.importers.tensor_files import Tensors, require

logger = logging.getLogger(__name__)

_ACTIVATIONS = {"swish": "swish", "relu": "relu", "gelu": "sigmoid_gelu"}
_SUPPORTED: dict[str, list[Any]] = {
    "type": ["transformer"],
    "tied-embeddings-all": [True],
    "right-left": [False],
    "transformer-ffn-activation": list(_ACTIVATIONS),
    "transformer-ffn-depth": [2],
    "transformer-decoder-ffn-depth": [0, 2],
    "transformer-decoder-autoreg": ["self-attention"],
    "transformer-no-projection": [False],
    "transformer-tied-layers": [[], None],
    "transformer-train-position-embeddings": [False],
    "transformer-disable-position-embeddings": [False],
    "transformer-postprocess-emb": ["d", ""],
    "transformer-attention-mask": ["default"],
    "transformer-no-affine": [False],
    "transformer-no-bias": [False],
    "transformer-pool": [False],
    "lemma-dim-emb": [0],
    "ulr": [False],
}
_SUBLAYERS = {"attention": "self", "cross_attention": "context", "feed_forward": "ffn"}
_ATTENTION = {"query": "q", "key": "k", "value": "v", "output": "o"}
_FEED_FORWARD = {"expand": "1", "contract": "2"}
_NOT_A_MODEL = re.compile(r"\.(optimizer|orig)\.npz$")
_SNAPSHOT = re.compile(r"\.(iter\d+|npz\.best-[\w-]+)\.npz$")


def find_model(folder: Path) -> Path | None:
    """The folder's `.npz` model, if any. The final model is preferred to its snapshots."""
    files = sorted(path for path in folder.glob("*.npz") if not _NOT_A_MODEL.search(path.name))
    chosen = [path for path in files if not _SNAPSHOT.search(path.name)] or files
    if len(chosen) > 1:
        names = ", ".join(path.name for path in chosen)
        raise InputError(f"{folder}: holds several models ({names:.200}); give one .npz file")
    if len(files) > 1:
        logger.info("Importing %s; to import a snapshot beside it, give that file", chosen[0])
    return chosen[0] if chosen else None


def read_native(path: Path, raw_keys: bool | None = None) -> ForeignModel:
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    if "special:model.yml" not in arrays:
        raise InputError(f"{path}: has no special:model.yml; give a model that Marian saved")
    options = yaml.safe_load(arrays.pop("special:model.yml").tobytes().rstrip(b"\0"))
    settings, tensors = _settings(options, path), Tensors(arrays, path)
    if settings.norm == "pre":
        raw_keys = _had_raw_keys(options, path) if raw_keys is None else raw_keys
        settings = dataclasses.replace(settings, raw_keys=raw_keys)
    weights = _weights(tensors, settings)
    tensors.finish()
    decoder = _decoder_options(path)
    vocabulary = read_vocabulary(path.parent, decoder.get("vocabs", []), len(weights["embedding"]))
    search = {"beam": decoder.get("beam-size"), "length_penalty": decoder.get("normalize")}
    start = np.zeros(settings.width, np.float32)
    factor = decoder.get("max-length-factor", 3)
    # OPUS-MT ships its normalisation as this script.
    normalises = path.with_name("preprocess.sh").is_file()
    return ForeignModel(settings, weights, start, *vocabulary, search, factor, (), normalises)


def _had_raw_keys(options: dict[str, Any], path: Path) -> bool:
    """Marian 1.9 did not normalise the keys and values of pre-norm self-attention; 1.12 does."""
    version = tuple(map(int, re.findall(r"\d+", options.get("version", "0.0"))[:2]))
    if (1, 9) < version < (1, 12):
        logger.warning(
            "%s: Marian changed pre-norm around its version; if the translations are garbled, "
            "import it again with --pre-norm-keys %s",
            *(path, "normalised" if version < (1, 11) else "raw"),
        )
    return version < (1, 11)


def _decoder_options(model: Path) -> dict[str, Any]:
    stem = _SNAPSHOT.sub(".npz", model.name)
    names = (f"{model.name}.decoder.yml", f"{stem}.decoder.yml", "decoder.yml", f"{stem}.yml")
    path = next(filter(Path.is_file, map(model.with_name, names)), None)
    return yaml.safe_load(path.read_bytes()) if path else {}


def _settings(options: dict[str, Any], path: Path) -> ModelSettings:
    require(options, _SUPPORTED, path)
    feed_forward = options.get("transformer-dim-ffn", 2048)
    require(options, {"transformer-decoder-dim-ffn": [0, feed_forward]}, path)
    # In these strings, n normalises, a adds the skip connection and d is dropout.
    is_pre = "n" in options.get("transformer-preprocess", "")
    steps = {
        "transformer-preprocess": ["n", "nd", "dn"] if is_pre else ["", "d"],
        "transformer-postprocess": ["da", "a"] if is_pre else ["dan", "an"],
        "transformer-postprocess-top": ["", "n"] if is_pre else [""],
    }
    require({"transformer-postprocess": "dan"} | options, steps, path)
    return ModelSettings(
        width=options["dim-emb"],
        heads=options.get("transformer-heads", 8),
        feed_forward=feed_forward,
        encoder_layers=options["enc-depth"],
        decoder_layers=options["dec-depth"],
        norm="pre" if is_pre else "post",
        dropout=0.0,
        segment_vector=False,
        copy_head=False,
        dtype="float32",
        activation=_ACTIVATIONS[options.get("transformer-ffn-activation", "swish")],
        marian_positions=True,
        top_norm=options.get("transformer-postprocess-top") == "n",
    )


def _weights(tensors: Tensors, settings: ModelSettings) -> dict[str, np.ndarray]:
    weights = {"embedding": tensors.take("Wemb")}
    size = len(weights["embedding"])
    weights["output_bias"] = tensors.output_bias("decoder_ff_logit_out_b", size)

    def take_norm(ours: str, theirs: str, ending: str = "") -> None:
        for part in ("scale", "bias"):
            weights[f"{ours}/{part}"] = tensors.take(f"{theirs}_ln_{part}{ending}").ravel()

    for side, layer, name in sublayers(settings):
        ours, theirs = f"{side}_{layer}/{name}", f"{side}_l{layer + 1}_{_SUBLAYERS[name]}"
        is_attention = name != "feed_forward"
        for dense, letter in (_ATTENTION if is_attention else _FEED_FORWARD).items():
            weights[f"{ours}/{dense}/kernel"] = tensors.take(f"{theirs}_W{letter}")
            weights[f"{ours}/{dense}/bias"] = tensors.take(f"{theirs}_b{letter}").ravel()
        norm = f"{theirs}_{'Wo' if is_attention else 'ffn'}"
        take_norm(f"{ours}_residual/norm", norm, "_pre" if settings.norm == "pre" else "")
    for side in ("encoder", "decoder") if settings.top_norm else ():
        take_norm(f"{side}_norm", f"{side}_top")
    return weights
