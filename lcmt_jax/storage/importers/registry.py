"""The registry of importers, which convert other toolkits' models to ours."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.support.errors import InputError
from lcmt_jax.decoding.settings import DecodeSettings
from lcmt_jax.storage.importers import t5
from lcmt_jax.storage.importers.marian import importing as marian
from lcmt_jax.storage.importers.tensor_files import optional_json, reading
from lcmt_jax.storage.language_pairs import Pairs
from lcmt_jax.storage.model_folder import TrainedModel


class Importer(NamedTuple):
    """The two functions that read one kind of model from its folder."""

    language_pairs: Callable[[Path], Pairs]
    """It runs before the weights are downloaded, and refuses settings that we cannot run."""
    read: Callable[[Path, tuple[Lemmatizer, Lemmatizer], DecodeSettings], TrainedModel]


IMPORTERS = {
    "marian": Importer(marian.language_pairs, marian.read_for_any_pair),
    "t5": Importer(t5.language_pairs, t5.import_t5),
}
"""By the `model_type` of a Hugging Face config."""


def is_importable(path: Path) -> bool:
    """Whether it is another toolkit's model, and not a model folder of ours."""
    if (path / "settings.json").is_file():
        return False
    is_marian = (path.suffix == ".npz" and path.is_file()) or any(path.glob("*.npz"))
    with reading(path / "config.json"):  # A run's folder has a config.json too.
        return is_marian or "model_type" in optional_json(path / "config.json")


def importer_of(path: Path, name: str) -> Importer:
    if not (path / "config.json").is_file():
        return IMPORTERS["marian"]
    kind = optional_json(path / "config.json").get("model_type")
    if kind not in IMPORTERS:
        raise InputError(
            f"{name}: its architecture is {kind!r:.40}, which is not supported; "
            f"give a model of type {' or '.join(IMPORTERS)}"
        )
    return IMPORTERS[kind]
