"""Opens a model by its folder or its hub name, converting it first if it is not one of ours."""

import dataclasses
import logging
from pathlib import Path
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import any_lemmatizer
from data_pipeline.support.cache import cached, digest
from data_pipeline.support.errors import InputError
from data_pipeline.support.language_tags import standard_language
from data_pipeline.support.package_data import read_table
from lcmt_jax.decoding.settings import DEFAULT_DECODE
from lcmt_jax.devices.hosts import on_cpu
from lcmt_jax.model.quantization import is_quantized
from lcmt_jax.model.settings import T5Settings
from lcmt_jax.storage.importers import hub
from lcmt_jax.storage.importers.registry import importer_of, is_importable
from lcmt_jax.storage.importers.tensor_files import reading
from lcmt_jax.storage.language_pairs import USUAL_SOURCE, choose_pair, pair_key
from lcmt_jax.storage.model_folder import TrainedModel, load_model, save_model

logger = logging.getLogger(__name__)

CONVERSION = 2
"""Part of a converted model's name in the cache: raise it when a conversion would differ."""
INT8_WIDTH = 512
_MODEL_FILES = (".json", ".safetensors", ".bin", ".model", ".spm", ".npz", ".yml")


class Opened(NamedTuple):
    """A model that is set to one pair of languages."""

    model: TrainedModel
    is_new: bool
    """It was converted just now."""


def default_model(source_lang: str | None, target_lang: str | None) -> str:
    """The hub name of the best model that we have measured for the pair, or else of OPUS-MT's."""
    if not target_lang:
        raise InputError("no model is named; give --model, or --target-lang to have one chosen")
    source, target = map(standard_language, (source_lang or USUAL_SOURCE, target_lang))
    if source == target:
        raise InputError(f"both languages are {target}; give --source-lang")
    if name := read_table(__package__, "measured_models").get(pair_key(source, target)):
        logger.info("Using %s, the best model that we have measured for this pair", name)
        return name
    name = f"Helsinki-NLP/opus-mt-{source}-{target}"
    logger.warning("Using %s, which we have never measured; --model chooses another", name)
    return name


def open_model(
    source: str, source_lang: str | None, target_lang: str | None, dtype: str = "auto"
) -> Opened:
    """Opens a model for a pair of languages, to compute in one of the `INFERENCE_DTYPES`.

    Another toolkit's model is converted into the cache once, for all of its pairs.
    """
    stored_as = dtype if dtype == "int8" or (dtype == "auto" and on_cpu()) else "float32"
    folder, is_new = folder_of(source, source_lang, target_lang, stored_as)
    model = load_model(folder)
    if folder == Path(source).expanduser():
        source_lang = source_lang or model.source_lemmatizer.language
        target_lang = target_lang or model.target_lemmatizer.language
        if stored_as == "auto" and not model.pairs:
            model = as_usually_run(model, folder)
    model = model.in_dtype(None if dtype == "auto" else dtype, source)
    return Opened(for_pair(model, source_lang, target_lang, source), is_new)


def folder_of(
    source: str, source_lang: str | None, target_lang: str | None, stored_as: str
) -> tuple[Path, bool]:
    """The model's folder, and whether it was converted just now.

    A conversion is `stored_as` float32, int8, or `auto`: int8 if that suits the model.
    """
    path, built = Path(source).expanduser(), []
    if not (hub.is_hub_name(source) or is_importable(path)):
        if not path.exists():
            raise InputError(
                f"{source}: is not a model folder, as it does not exist; check the path, or give "
                "a hub name with its owner, like google-t5/t5-small"
            )
        return path, False

    def build(folder: Path) -> None:
        model = convert(source, source_lang, target_lang)
        is_int8 = stored_as == "int8" or (stored_as == "auto" and _suits_int8(model))
        save_model(model.in_dtype("int8" if is_int8 else None, source), folder)
        built.append(folder)

    key = (CONVERSION, _contents(path) if path.exists() else source, stored_as)
    return cached(f"models/{path.name}-{digest(key)}", build), bool(built)


def as_usually_run(model: TrainedModel, folder: Path | None = None) -> TrainedModel:
    """The model in int8, if a published model of its build would run in int8 here.

    So a fine-tuned T5 is as fast as its parent. The int8 copy of a `folder` is kept in the cache.
    """
    if is_quantized(model.params) or not (on_cpu() and _suits_int8(model)):
        return model
    if folder is None:
        return model.in_dtype("int8", "the model")
    name = f"models/tuned-{digest((CONVERSION, _contents(folder)))}"
    return load_model(cached(name, lambda copy: save_model(as_usually_run(model), copy)))


def _suits_int8(model: TrainedModel) -> bool:
    """Whether it is built like t5-small and t5-base, on which we have measured int8."""
    settings = model.settings
    # The gated variants of T5, such as Flan and MADLAD, are unmeasured.
    return isinstance(settings, T5Settings) and settings.width >= INT8_WIDTH and not settings.gated


def convert(source: str, source_lang: str | None, target_lang: str | None) -> TrainedModel:
    """Converts another toolkit's model.

    The name, the architecture and the pair are checked before any weights are downloaded or read.
    """
    is_remote = hub.is_hub_name(source)
    path = hub.download_config(source) if is_remote else Path(source).expanduser()
    if not is_importable(path):
        raise InputError(
            f"{source}: is no Marian or T5 model; give a folder with a config.json or an .npz "
            "file, or a hub name like google-t5/t5-small"
        )
    with reading(source):
        importer = importer_of(path, source)
        pairs = importer.language_pairs(path)
        languages = choose_pair(pairs, source_lang, target_lang, source)[:2]
        lemmatizers = (any_lemmatizer(languages[0]), any_lemmatizer(languages[1]))
        logger.info("Converting %s; this is done once", source)
        path = hub.download_weights(source) if is_remote else path
        model = importer.read(path, lemmatizers, DEFAULT_DECODE)
    return for_pair(dataclasses.replace(model, pairs=pairs), *languages, source)


def for_pair(
    model: TrainedModel, source_lang: str | None, target_lang: str | None, name: str
) -> TrainedModel:
    """The model with the lemmatisers and the opening ids for one of its pairs of languages."""
    tools = (model.source_lemmatizer, model.target_lemmatizer)
    vocabulary = model.vocabulary
    pairs = model.pairs or {pair_key(tools[0].language, tools[1].language): vocabulary.opening_ids}
    *languages, opening = choose_pair(pairs, source_lang, target_lang, name)
    source, target = (
        tool if tool.language == language or tool.model_file else any_lemmatizer(language)
        for tool, language in zip(tools, languages, strict=True)
    )
    if list(opening) != vocabulary.opening_ids:
        vocabulary = vocabulary.with_opening(opening)
    return dataclasses.replace(
        model, vocabulary=vocabulary, source_lemmatizer=source, target_lemmatizer=target
    )


def _contents(path: Path) -> list[object]:
    """A cache key for the model's files: their names, sizes and times, which are quick to read."""
    folder = path if path.is_dir() else path.parent
    files = [(file.name, file.stat()) for file in folder.iterdir() if file.suffix in _MODEL_FILES]
    return [str(path.resolve()), *sorted((name, s.st_size, s.st_mtime_ns) for name, s in files)]
