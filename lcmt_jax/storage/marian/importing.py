"""Turns a Marian model into one of ours."""

import dataclasses
import logging
import math
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors
import sentencepiece
import yaml
from flax import traverse_util
from google.protobuf.message import DecodeError

from data_pipeline.encoding.imported import ADDED_SYMBOLS, BYTES, ImportedVocabulary, PieceTable
from data_pipeline.errors import InputError
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.terminology.glossary.labels import standard_language, standard_tag
from lcmt_jax.decoding.settings import MAX_BEAM, DecodeSettings, OutputLimit
from lcmt_jax.storage.marian import hugging_face, native
from lcmt_jax.storage.marian.foreign import ForeignModel
from lcmt_jax.storage.model_folder import TrainedModel, tensor_shapes

logger = logging.getLogger(__name__)

MAX_LENGTH = 128
SYMBOL_BIAS, BYTE_PENALTY = -50.0, 20.0
"""Added pieces are too unlikely to change what the model writes, unless a term needs them."""

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_TAG = re.compile(r"▁?>>(\w+)<<")
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError),
    *(zipfile.BadZipFile, yaml.YAMLError, safetensors.SafetensorError, DecodeError),
)


def import_marian(
    source: str,
    lemmatizers: tuple[Lemmatizer, Lemmatizer],
    decode: DecodeSettings,
    language_tag: str | None = None,
    raw_keys: bool | None = None,
) -> TrainedModel:
    """`source` is a folder, an `.npz` file or a hub name. Its own beam overrides `decode`'s."""
    try:
        foreign = _read(source, raw_keys)
        tag = _tag_ids(foreign.pieces, lemmatizers[1].language, language_tag, source)
        silent = foreign.silent_ids | {i for i, p in enumerate(foreign.pieces) if _TAG.fullmatch(p)}
        pieces = ["" if id_ in silent else piece for id_, piece in enumerate(foreign.pieces)]
        table = PieceTable(pieces, foreign.end_id, foreign.unknown_id, tag)
        given = {name: value for name, value in foreign.search.items() if value is not None}
        decode = dataclasses.replace(decode, **given)
        model = TrainedModel(
            settings=foreign.settings,
            params=traverse_util.unflatten_dict(_with_added_pieces(foreign), sep="/"),
            vocabulary=ImportedVocabulary.assemble(table, *foreign.segmenters),
            source_lemmatizer=lemmatizers[0],
            target_lemmatizer=lemmatizers[1],
            forms={},
            term_form="none",
            truecase=False,
            max_length=MAX_LENGTH,
            decode=dataclasses.replace(decode, beam=min(decode.beam, MAX_BEAM)),
            generated=False,
            output_limit=OutputLimit(math.ceil(foreign.length_factor), margin=0),
        )
        _check_shapes(model, source)
        _check_text(foreign, model, source)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{source}: is damaged ({error!r:.200}); copy the model again") from error
    return model


def _read(source: str, raw_keys: bool | None) -> ForeignModel:
    path = Path(source).expanduser()
    if path.is_file() and path.suffix == ".npz":
        return native.read_native(path, raw_keys)
    if not path.exists() and _HUB_NAME.fullmatch(source) and not path.parent.is_dir():
        path = hugging_face.download(source)
    if (path / "config.json").is_file():
        return hugging_face.read_hugging_face(path)
    if path.is_dir() and (file := native.find_model(path)):
        return native.read_native(file, raw_keys)
    raise InputError(
        f"{source}: is no Marian model; give an unpacked folder with an .npz file or a "
        "config.json, or a hub name like Helsinki-NLP/opus-mt-en-cs"
    )


def _tag_ids(pieces: Sequence[str], language: str, wanted: str | None, source: str) -> list[int]:
    """A model with several target languages needs a tag such as `>>ces<<` before each source."""
    tags = {tag[1]: id_ for id_, piece in enumerate(pieces) if (tag := _TAG.fullmatch(piece))}
    if not tags and not wanted:
        return []
    fitting = [
        tag
        for tag in tags
        if (
            tag == wanted.strip("<>")
            if wanted
            else standard_language(tag) == standard_language(language)
        )
    ]
    if not wanted:  # Of fr, fr_BE and fr_CA, the one that was asked for.
        fitting = [tag for tag in fitting if standard_tag(tag) == standard_tag(language)] or fitting
    if len(fitting) != 1:
        raise InputError(
            f"{source}: has {'several tags' if fitting else 'no tag'} for {wanted or language}; "
            f"give --language-tag with one of: {' '.join(fitting or tags) or 'none'}"
        )
    logger.info("Every source will start with >>%s<<", fitting[0])
    return [tags[fitting[0]]]


def _with_added_pieces(foreign: ForeignModel) -> dict[str, np.ndarray]:
    """Rows for what `ImportedVocabulary` appends. A byte starts as the unknown piece."""
    embedding, bias = foreign.weights["embedding"], foreign.weights["output_bias"]
    markers = np.random.default_rng(0).normal(0, embedding.std(), (3, embedding.shape[1]))
    rows = [embedding, foreign.start_vector[None], markers, embedding[[foreign.unknown_id] * BYTES]]
    biases = [
        bias,
        np.full(ADDED_SYMBOLS, SYMBOL_BIAS),
        bias[[foreign.unknown_id] * BYTES] - BYTE_PENALTY,
    ]
    weights = foreign.weights | {
        "embedding": np.concatenate(rows, dtype=np.float32),
        "output_bias": np.concatenate(biases, dtype=np.float32),
    }
    return {name: np.ascontiguousarray(array) for name, array in weights.items()}


def _check_shapes(model: TrainedModel, source: str) -> None:
    found = traverse_util.flatten_dict(model.params, sep="/")
    for name, wanted in tensor_shapes(model.transformer).items():
        if found[name].shape != tuple(wanted):
            raise InputError(
                f"{source}: the tensor for {name} is {found[name].shape}, but its settings say "
                f"{tuple(wanted)}; copy the model again"
            )


def _check_text(foreign: ForeignModel, model: TrainedModel, source: str) -> None:
    """Either of these mistakes would import without complaint and translate into nonsense."""
    table, sides = set(foreign.pieces), ("source", "target")
    for side, segmenter in zip(sides, foreign.segmenters, strict=True):
        if segmenter:
            processor = sentencepiece.SentencePieceProcessor(model_proto=segmenter)
            pieces = set(map(processor.id_to_piece, range(processor.get_piece_size())))
            if len(pieces & table) < len(pieces) / 2:
                raise InputError(
                    f"{source}: its vocabulary lacks most pieces of {side}.spm; "
                    "only a model whose languages share one vocabulary is supported"
                )
    given = (model.source_lemmatizer.language, model.target_lemmatizer.language)
    for side, named, own in zip(sides, foreign.languages, given, strict=False):
        # A longer code may be a family of languages.
        if len(code := standard_language(named)) == 2 and code != standard_language(own):
            logger.warning("%s: its %s language is %s, not %s", source, side, named, own)
