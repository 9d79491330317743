"""The model folder: everything that translating needs, and nothing that could run.

settings.json         format version, languages, the model's shape, search defaults
weights.safetensors   float32, named by their path in the Flax module; may hold a checksum
vocabulary.model      SentencePiece or, for an imported model, JSON
forms.json            the forms of each target lemma in the training text
source.udpipe, target.udpipe    only for a model that was trained with them
"""

import dataclasses
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import safetensors.numpy
from flax import traverse_util

from data_pipeline.cache import remembered
from data_pipeline.encoding.imported import load_vocabulary
from data_pipeline.encoding.layout import Layout
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.errors import InputError
from data_pipeline.files import write_atomically
from data_pipeline.morphology.lemmatizers import Lemmatizer, load_lemmatizer
from lcmt_jax.decoding.settings import DecodeSettings, OutputLimit
from lcmt_jax.model.settings import ModelSettings
from lcmt_jax.model.transformer import Params, Transformer, initial_params
from lcmt_jax.programs import CODE_VERSION

FORMAT_VERSION = 2
"""Format 1 lacks every setting that has a default, and the defaults describe it."""
WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class TrainedModel:
    settings: ModelSettings
    params: Params
    vocabulary: Vocabulary
    source_lemmatizer: Lemmatizer
    target_lemmatizer: Lemmatizer
    forms: dict[str, list[str]]
    term_form: str
    """The form of the constraints that it was trained with: lemma, surface, mixed, stem or none."""
    truecase: bool
    max_length: int
    decode: DecodeSettings
    generated: bool
    """It was trained on the demo's generated text."""
    layout: Layout = Layout()
    output_limit: OutputLimit = OutputLimit()

    @property
    def transformer(self) -> Transformer:
        return Transformer(self.settings, self.vocabulary.size)


def save_model(model: TrainedModel, folder: Path) -> None:
    lemmatizers = {"source": model.source_lemmatizer, "target": model.target_lemmatizer}
    settings = {
        "format_version": FORMAT_VERSION,
        **{f"{side}_lang": tool.language for side, tool in lemmatizers.items()},
        "udpipe": [side for side, tool in lemmatizers.items() if tool.model_file],
        "term_form": model.term_form,
        "layout": dataclasses.asdict(model.layout),
        "truecase": model.truecase,
        "max_length": model.max_length,
        "output_limit": model.output_limit._asdict(),
        "generated": model.generated,
        "model": dataclasses.asdict(model.settings),
        "decode": dataclasses.asdict(model.decode),
    }
    tensors = traverse_util.flatten_dict(model.params, sep="/")
    weights = safetensors.numpy.save(tensors, {"crc32": _checksum(tensors)})
    write_atomically(folder / WEIGHTS, weights)
    write_atomically(folder / "vocabulary.model", model.vocabulary.serialized)
    write_atomically(folder / "forms.json", json.dumps(model.forms, ensure_ascii=False))
    for side, tool in lemmatizers.items():
        if tool.model_file:
            write_atomically(folder / f"{side}.udpipe", tool.model_file.read_bytes())
    # Last, so that a folder which has it is complete.
    write_atomically(folder / "settings.json", json.dumps(settings, indent=2) + "\n")


def load_model(folder: Path) -> TrainedModel:
    if not (folder / "settings.json").is_file():
        remedy = folder / "model" if (folder / "model").is_dir() else "the model folder of a run"
        raise InputError(
            f"{folder}: is not a model folder, as it has no settings.json; give {remedy}"
        )
    try:
        return _read(folder)
    except InputError:
        raise
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        RuntimeError,
        safetensors.SafetensorError,
    ) as error:
        raise InputError(f"{folder}: is damaged ({error!r}); copy the model again") from error


def _read(folder: Path) -> TrainedModel:
    settings = json.loads((folder / "settings.json").read_text("utf-8"))
    if settings["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder}: has format {settings['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade lcmt-jax"
        )
    source_lemmatizer, target_lemmatizer = (
        load_lemmatizer(
            settings[f"{side}_lang"],
            folder / f"{side}.udpipe" if side in settings["udpipe"] else None,
        )
        for side in ("source", "target")
    )
    with safetensors.safe_open(folder / WEIGHTS, "np") as stored:
        weights = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        checksum = (stored.metadata() or {}).get("crc32")
    if checksum and checksum != _checksum(weights):
        raise ValueError("the weights do not match their checksum")
    model = TrainedModel(
        settings=ModelSettings(**settings["model"]),
        params=traverse_util.unflatten_dict(weights, sep="/"),
        vocabulary=load_vocabulary((folder / "vocabulary.model").read_bytes()),
        source_lemmatizer=source_lemmatizer,
        target_lemmatizer=target_lemmatizer,
        forms=json.loads((folder / "forms.json").read_text("utf-8")),
        term_form=settings["term_form"],
        truecase=settings["truecase"],
        max_length=settings["max_length"],
        decode=DecodeSettings(**settings["decode"]),
        generated=settings["generated"],
        layout=Layout(**settings.get("layout", {})),
        output_limit=OutputLimit(**settings.get("output_limit", {})),
    )
    if {name: list(tensor.shape) for name, tensor in weights.items()} != tensor_shapes(
        model.transformer
    ):
        raise ValueError("the weights do not fit the settings and the vocabulary")
    return model


def _checksum(tensors: dict[str, Any]) -> str:
    value = 0
    for name in sorted(tensors):
        value = zlib.crc32(tensors[name].tobytes(), value)
    return f"{value:08x}"


def tensor_shapes(transformer: Transformer) -> dict[str, list[int]]:
    def trace() -> bytes:
        params = jax.eval_shape(lambda: initial_params(transformer, 0))
        shapes = jax.tree.map(lambda tensor: tensor.shape, params)
        return json.dumps(traverse_util.flatten_dict(shapes, sep="/")).encode()

    key = (transformer.settings, transformer.vocabulary_size, CODE_VERSION)
    return json.loads(remembered("shapes", key, trace))
