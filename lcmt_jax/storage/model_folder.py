"""Saves and loads a model folder: all that translating needs, as data with no code in it.

settings.json         format version, languages, the architecture and its shape, search defaults
weights.safetensors   float32 or int8, named by their path in the Flax module; may hold a checksum
vocabulary.model      SentencePiece or, for an imported model, JSON
forms.json            the forms of each target lemma in the training text
source.udpipe, target.udpipe    only for a model that was trained with them
"""

import dataclasses
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax
import safetensors
from flax import traverse_util

from data_pipeline.encoding.imported import load_vocabulary
from data_pipeline.encoding.integrations import INTEGRATIONS, Integration
from data_pipeline.encoding.layout import Layout
from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.morphology.lemmatizers import Lemmatizer, any_lemmatizer
from data_pipeline.support.cache import remembered
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import write_atomically
from lcmt_jax.decoding.settings import DecodeSettings, OutputLimit
from lcmt_jax.devices.export_cache import CODE_VERSION
from lcmt_jax.model.architectures.registry import ARCHITECTURES, architecture_of
from lcmt_jax.model.interface import EncoderDecoder, Params, initial_params
from lcmt_jax.model.quantization import is_quantized, quantize, quantized_shapes
from lcmt_jax.storage.language_pairs import Pairs
from lcmt_jax.storage.weights_file import load_weights, save_weights

FORMAT_VERSION = 5
"""Format 1 lacks every setting that has a default, and the defaults describe it. Formats 1 and 2
name no architecture, as all were Transformers. Format 4 added weights in int8, and format 5
the vectors that a fine-tuned T5 adds to terms."""
WEIGHTS = "weights.safetensors"
_DAMAGE = (OSError, ValueError, LookupError, TypeError, RuntimeError, safetensors.SafetensorError)


@dataclass(frozen=True)
class TrainedModel:
    """A model with all that it needs to translate."""

    settings: Any
    """The settings of one of the `ARCHITECTURES`."""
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
    pairs: Pairs = field(default_factory=dict)
    """A pretrained model's language pairs. If empty, its only pair is that of its lemmatisers."""

    @property
    def transformer(self) -> EncoderDecoder:
        module = ARCHITECTURES[architecture_of(self.settings)].module
        return module(self.settings, self.vocabulary.size)

    def in_dtype(self, dtype: str | None, name: object) -> "TrainedModel":
        """The model set to compute in `dtype`. None leaves it as it is stored."""
        if dtype is None or (dtype == "int8" and is_quantized(self.params)):
            return self
        if is_quantized(self.params):
            raise InputError(
                f"{name}: is stored in int8; for {dtype}, use the model that it was made from"
            )
        # Whatever is not a large matrix stays in float32.
        settings = dataclasses.replace(self.settings, dtype=dtype.replace("int8", "float32"))
        params = quantize(self.params) if dtype == "int8" else self.params
        return dataclasses.replace(self, settings=settings, params=params)


def save_model(model: TrainedModel, folder: Path) -> None:
    lemmatizers = {"source": model.source_lemmatizer, "target": model.target_lemmatizer}
    layout = dataclasses.replace(model.layout, stored=model.layout.templates)
    settings = {
        "format_version": FORMAT_VERSION,
        **{f"{side}_lang": tool.language for side, tool in lemmatizers.items()},
        "udpipe": [side for side, tool in lemmatizers.items() if tool.model_file],
        "term_form": model.term_form,
        "layout": dataclasses.asdict(layout),
        "truecase": model.truecase,
        "max_length": model.max_length,
        "output_limit": model.output_limit._asdict(),
        "generated": model.generated,
        "pairs": model.pairs,
        "architecture": architecture_of(model.settings),
        "model": dataclasses.asdict(model.settings),
        "decode": dataclasses.asdict(model.decode),
    }
    save_weights(traverse_util.flatten_dict(model.params, sep="/"), folder / WEIGHTS)
    write_atomically(folder / "vocabulary.model", model.vocabulary.serialized)
    write_atomically(folder / "forms.json", json.dumps(model.forms, ensure_ascii=False))
    for side, tool in lemmatizers.items():
        if tool.model_file:
            write_atomically(folder / f"{side}.udpipe", tool.model_file.read_bytes())
    # Written last, so that a folder with a settings.json is complete.
    write_atomically(folder / "settings.json", json.dumps(settings, indent=2) + "\n")


def load_model(folder: Path) -> TrainedModel:
    if not (folder / "settings.json").is_file():
        remedy = folder / "model" if (folder / "model").is_dir() else "the model folder of a run"
        raise InputError(
            f"{folder}: is not a model folder, as it has no settings.json; give {remedy}"
        )
    with _reading(folder):
        return _read(folder)


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    """Blames `path` for whatever goes wrong in reading it."""
    if not path.exists():
        raise InputError(f"{path}: is missing; copy the model again")
    try:
        yield path
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path}: is damaged ({error!r:.200}); copy the model again") from error


def _json_object(path: Path) -> dict[str, Any]:
    with _reading(path):
        return {**json.loads(path.read_text("utf-8"))}


def _read(folder: Path) -> TrainedModel:
    settings = _json_object(folder / "settings.json")
    if settings["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder}: has format {settings['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade lcmt-jax"
        )
    udpipe = {side: folder / f"{side}.udpipe" for side in settings["udpipe"]}
    source_lemmatizer = any_lemmatizer(settings["source_lang"], udpipe.get("source"))
    target_lemmatizer = any_lemmatizer(settings["target_lang"], udpipe.get("target"))
    with _reading(folder / WEIGHTS) as path:
        weights = load_weights(path)
    with _reading(folder / "vocabulary.model") as path:
        vocabulary = load_vocabulary(path.read_bytes())
    architecture = settings.get("architecture", "transformer")
    if architecture not in ARCHITECTURES:
        raise InputError(f"{folder}: its architecture '{architecture}' is new; upgrade lcmt-jax")
    model = TrainedModel(
        settings=ARCHITECTURES[architecture].settings(**settings["model"]),
        params=traverse_util.unflatten_dict(weights, sep="/"),
        vocabulary=vocabulary,
        source_lemmatizer=source_lemmatizer,
        target_lemmatizer=target_lemmatizer,
        forms=_json_object(folder / "forms.json"),
        term_form=settings["term_form"],
        truecase=settings["truecase"],
        max_length=settings["max_length"],
        decode=DecodeSettings(**settings["decode"]),
        generated=settings["generated"],
        layout=_layout(**settings.get("layout", {})),
        output_limit=OutputLimit(**settings.get("output_limit", {})),
        pairs=settings.get("pairs", {}),
    )
    shapes = {name: list(tensor.shape) for name, tensor in weights.items()}
    wanted = tensor_shapes(model.transformer)
    if shapes != (quantized_shapes(wanted) if is_quantized(weights) else wanted):
        raise ValueError("the weights do not fit the settings and the vocabulary")
    return model


def _layout(stored: dict[str, Any] | None = None, **fields: Any) -> Layout:
    """The layout from settings.json. It keeps its templates unless `INTEGRATIONS` has the same."""
    layout, templates = Layout(**fields), Integration(**stored) if stored else None
    is_known = templates == INTEGRATIONS.get(layout.integration)
    return layout if is_known else dataclasses.replace(layout, stored=templates)


def check_shapes(model: TrainedModel, source: object) -> None:
    """Refuses imported weights that do not fit the settings that came with them."""
    found = traverse_util.flatten_dict(model.params, sep="/")
    for name, wanted in tensor_shapes(model.transformer).items():
        if found[name].shape != tuple(wanted):
            raise InputError(
                f"{source}: the tensor for {name} is {found[name].shape}, but its settings say "
                f"{tuple(wanted)}; copy the model again"
            )


def tensor_shapes(transformer: EncoderDecoder) -> dict[str, list[int]]:
    def trace() -> bytes:
        params = jax.eval_shape(lambda: initial_params(transformer, 0))
        shapes = jax.tree.map(lambda tensor: tensor.shape, params)
        return json.dumps(traverse_util.flatten_dict(shapes, sep="/")).encode()

    key = (transformer.settings, transformer.vocabulary_size, CODE_VERSION)
    return json.loads(remembered("shapes", key, trace))
