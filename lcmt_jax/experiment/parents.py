"""Opens the model that a run fine-tunes, whatever its architecture and wherever it comes from."""

import dataclasses
import logging
from pathlib import Path
from typing import Any

import jax

from data_pipeline.support.errors import InputError
from data_pipeline.support.files import sha256
from data_pipeline.support.language_tags import base_language
from lcmt_jax.model.interface import Params
from lcmt_jax.model.quantization import is_quantized
from lcmt_jax.model.settings import ModelSettings
from lcmt_jax.storage.model_folder import WEIGHTS, TrainedModel, load_model
from lcmt_jax.storage.pretrained import folder_of, for_pair

logger = logging.getLogger(__name__)

_ADDITIONS = ("segment_vector", "copy_head", "factors")


def open_parent(name: str, languages: tuple[str, str]) -> tuple[TrainedModel, str]:
    """The model in float32, set to the pair of languages, and the checksum of its weights."""
    folder: Path = folder_of(name, *languages, "float32")[0]
    parent = load_model(folder)
    if is_quantized(parent.params):
        raise InputError(f"{name}: is stored in int8; import it again in float32")
    known = (parent.source_lemmatizer.language, parent.target_lemmatizer.language)
    if len(parent.pairs) > 1 or parent.vocabulary.opening_ids:
        try:
            parent = for_pair(parent, *languages, name)
        except InputError as error:
            raise InputError(
                f"{str(error).rpartition('; ')[0]}; set data.source_lang and data.target_lang"
            ) from None
    elif list(map(base_language, known)) != list(map(base_language, languages)):
        logger.warning(
            "%s: translates %s to %s, but data.source_lang and data.target_lang say %s to %s",
            *(name, *known, *languages),
        )
    return parent, sha256(folder / WEIGHTS)


def tuned_settings(parent: Any, asked: ModelSettings) -> Any:
    """The parent's settings, with those of the config's additions that its architecture has."""
    added = {name: True for name in _ADDITIONS if getattr(asked, name) and hasattr(parent, name)}
    return dataclasses.replace(parent, dropout=asked.dropout, dtype=asked.dtype, **added)


def interpolated(params: Params, parent: TrainedModel | None, share: float) -> Params:
    """The weights, moved back towards the parent's by `share` of the way (Wortsman et al. 2022).

    The model keeps what it has learned about terms, and recovers much of what it forgot about other
    text. Weights that the parent lacks stay as they are.
    """
    if not (parent and share):
        return params
    shared = {name: params[name] for name in parent.params}
    return params | jax.tree.map(lambda new, old: new + share * (old - new), shared, parent.params)
