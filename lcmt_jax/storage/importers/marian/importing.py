"""Turns a Marian model into one of ours."""

import dataclasses
import logging
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import sentencepiece
from flax import traverse_util

from data_pipeline.encoding.imported import ADDED_SYMBOLS, BYTES, ImportedVocabulary, PieceTable
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import standard_language, standard_tag
from lcmt_jax.decoding.settings import MAX_BEAM, DecodeSettings, OutputLimit
from lcmt_jax.storage.importers.hub import is_hub_name
from lcmt_jax.storage.importers.marian import hugging_face, native
from lcmt_jax.storage.importers.marian.foreign import ForeignModel
from lcmt_jax.storage.importers.tensor_files import reading
from lcmt_jax.storage.language_pairs import ANY, Pairs, pair_key
from lcmt_jax.storage.model_folder import TrainedModel, check_shapes

logger = logging.getLogger(__name__)

MAX_LENGTH = 128
SYMBOL_BIAS, BYTE_PENALTY = -50.0, 20.0
"""Added pieces are too unlikely to change what the model writes, unless a term needs them."""

_TAG = re.compile(r"▁?>>(\w+)<<")


def import_marian(
    source: str,
    lemmatizers: tuple[Lemmatizer, Lemmatizer],
    decode: DecodeSettings,
    language_tag: str | None = None,
    raw_keys: bool | None = None,
) -> TrainedModel:
    """Converts the Marian model at `source`: a folder, an `.npz` file or a hub name.

    The beam size and the length penalty in its files override those of `decode`.
    """
    with reading(source):
        foreign = _read(source, raw_keys)
        tag = _tag_ids(foreign.pieces, lemmatizers[1].language, language_tag, source)
        return _converted(foreign, tag, lemmatizers, decode, source)


def language_pairs(path: Path) -> Pairs:
    """The pairs that the model translates. A language that is unnamed, or a family, is `ANY`."""
    if (path / "config.json").is_file():
        ids, named = hugging_face.read_description(path)
    else:
        pieces = _read(str(path), None).pieces
        ids, named = {piece: id_ for id_, piece in enumerate(pieces)}, ["", ""]
    source, target = (name if len(standard_language(name)) == 2 else ANY for name in named)
    tags = {tag[1]: id_ for piece, id_ in ids.items() if (tag := _TAG.fullmatch(piece))}
    tagged = {pair_key(source, tag): [id_] for tag, id_ in tags.items()}
    return tagged or {pair_key(source, target): []}


def read_for_any_pair(
    path: Path, lemmatizers: tuple[Lemmatizer, Lemmatizer], decode: DecodeSettings
) -> TrainedModel:
    """The model, with no language tag chosen yet."""
    return _converted(_read(str(path), None), [], lemmatizers, decode, str(path))


def _converted(
    foreign: ForeignModel,
    tag: Sequence[int],
    lemmatizers: tuple[Lemmatizer, Lemmatizer],
    decode: DecodeSettings,
    source: str,
) -> TrainedModel:
    silent = foreign.silent_ids | {i for i, p in enumerate(foreign.pieces) if _TAG.fullmatch(p)}
    pieces = ["" if id_ in silent else piece for id_, piece in enumerate(foreign.pieces)]
    language = standard_language(lemmatizers[0].language)
    punctuation = language if foreign.normalises_punctuation else None
    table = PieceTable(pieces, foreign.end_id, foreign.unknown_id, tag, punctuation)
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
    check_shapes(model, source)
    _check_text(foreign, model, source)
    return model


def _read(source: str, raw_keys: bool | None) -> ForeignModel:
    path = Path(source).expanduser()
    if path.is_file() and path.suffix == ".npz":
        return native.read_native(path, raw_keys)
    if is_hub_name(source):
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
    if wanted:
        fitting = [tag for tag in tags if tag == wanted.strip("<>")]
    else:
        fitting = [tag for tag in tags if standard_language(tag) == standard_language(language)]
        # Among tags such as fr, fr_BE and fr_CA, an exact match wins.
        fitting = [tag for tag in fitting if standard_tag(tag) == standard_tag(language)] or fitting
    if len(fitting) != 1:
        raise InputError(
            f"{source}: has {'several tags' if fitting else 'no tag'} for {wanted or language}; "
            f"give --language-tag with one of: {' '.join(fitting or tags) or 'none'}"
        )
    logger.info("Every source will start with >>%s<<", fitting[0])
    return [tags[fitting[0]]]


def _with_added_pieces(foreign: ForeignModel) -> dict[str, np.ndarray]:
    """The weights, with rows for the pieces that `ImportedVocabulary` appends.

    Each byte's embedding starts as that of the unknown piece.
    """
    embedding, bias = foreign.weights["embedding"], foreign.weights["output_bias"]
    markers = np.random.default_rng(0).normal(0, embedding.std(), (3, embedding.shape[1]))
    unknowns = [foreign.unknown_id] * BYTES
    rows = [embedding, foreign.start_vector[None], markers, embedding[unknowns]]
    biases = [bias, np.full(ADDED_SYMBOLS, SYMBOL_BIAS), bias[unknowns] - BYTE_PENALTY]
    weights = foreign.weights | {
        "embedding": np.concatenate(rows, dtype=np.float32),
        "output_bias": np.concatenate(biases, dtype=np.float32),
    }
    return {name: np.ascontiguousarray(array) for name, array in weights.items()}


def _check_text(foreign: ForeignModel, model: TrainedModel, source: str) -> None:
    """Refuses separate vocabularies, and warns if the languages are not those in the files.

    Either mistake would otherwise import without an error, and translate into nonsense.
    """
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
    for side, named, wanted in zip(sides, foreign.languages, given, strict=False):
        # A longer code may be a family of languages.
        if len(code := standard_language(named)) == 2 and code != standard_language(wanted):
            logger.warning("%s: its %s language is %s, not %s", source, side, named, wanted)
