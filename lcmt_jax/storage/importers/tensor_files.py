"""Reads the files of a model that another toolkit saved."""

import functools
import json
import pickle
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import tqdm
import yaml
from google.protobuf.message import DecodeError

from data_pipeline.support.errors import InputError

WEIGHT_FILES = (
    ("model.safetensors", "model-*-of-*.safetensors"),
    ("pytorch_model.bin", "pytorch_model-*-of-*.bin"),
)
"""The formats in order of preference, each as one file or as shards."""

_TENSORS_NAMED = 5
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError),
    *(zipfile.BadZipFile, yaml.YAMLError, safetensors.SafetensorError, DecodeError),
)


class Tensors:
    """The tensors of a model that is being converted.

    Each is taken once, and `finish` refuses a model that has any left, so none is overlooked.
    """

    def __init__(
        self,
        arrays: Mapping[str, np.ndarray | Callable[[], np.ndarray]],
        path: Path,
        kind: str = "Marian Transformer",
    ) -> None:
        """A tensor may be a function that reads it, so that a large model is never held twice."""
        self._left, self.path, self._kind = dict(arrays), path, kind
        self._progress: tqdm.tqdm | None = None

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def take(self, name: str) -> np.ndarray:
        if name not in self._left:
            raise InputError(f"{self.path}: has no tensor {name}; give a whole {self._kind}")
        stored = self._left.pop(name)
        array = stored() if callable(stored) else stored
        if array.dtype.kind in "iub":
            raise InputError(f"{self.path}: {name} is quantised; give the unquantised model")
        if self._progress:
            self._progress.update()
        return np.asarray(array, np.float32)

    def output_bias(self, name: str, size: int) -> np.ndarray:
        """Takes that tensor as a vector, or gives zeros if the model has none."""
        return self.take(name).ravel() if name in self else np.zeros(size, np.float32)

    def discard(self, *names: str) -> None:
        for name in names:
            self._left.pop(name, None)

    @contextmanager
    def converting(self) -> Iterator[None]:
        """Shows a progress bar while the tensors are taken, and checks that all of them were."""
        total = len(self._left)
        with tqdm.tqdm(desc="Converting", total=total, unit=" tensors", leave=False) as bar:
            self._progress = bar
            yield
        self.finish()

    def finish(self) -> None:
        if names := sorted(self._left):
            more = f" and {len(names) - _TENSORS_NAMED} more" * (len(names) > _TENSORS_NAMED)
            raise InputError(
                f"{self.path}: has tensors that a plain {self._kind} does not "
                f"({', '.join(names[:_TENSORS_NAMED])}{more}); give another model"
            )


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Turns whatever a damaged file raises into one message."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{source}: is damaged ({error!r:.200}); copy the model again") from error


def optional_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def require(options: Mapping[str, Any], supported: Mapping[str, Sequence[Any]], path: Path) -> None:
    """Refuses options with unsupported values. An absent option counts as supported."""
    for name, values in supported.items():
        if options.get(name, values[0]) not in values:
            raise InputError(
                f"{path}: {name} is {options[name]!r:.40}, which is not supported; give a model "
                f"where it is {' or '.join(map(repr, values))}"
            )


def weight_files(folder: Path) -> list[Path]:
    found = (sorted(folder.glob(pattern)) for patterns in WEIGHT_FILES for pattern in patterns)
    return next(filter(None, found), [])


def read_tensors(folder: Path, kind: str) -> Tensors:
    """The weights of a folder that transformers saved."""
    files = weight_files(folder)
    if not files:
        names = " or ".join(whole for whole, _ in WEIGHT_FILES)
        raise InputError(f"{folder}: has no {names}; save the model there")
    read = _safetensors if files[0].suffix == ".safetensors" else _pickled
    return Tensors({k: v for file in files for k, v in read(file).items()}, files[0], kind)


def _safetensors(path: Path) -> dict[str, Any]:
    import ml_dtypes  # noqa: F401  # It teaches NumPy bfloat16.

    def read(name: str) -> np.ndarray:
        with safetensors.safe_open(path, "np") as stored:
            return stored.get_tensor(name)

    with safetensors.safe_open(path, "np") as stored:
        return {name: functools.partial(read, name) for name in stored.keys()}  # noqa: SIM118


def _pickled(path: Path) -> dict[str, Any]:
    try:
        import torch
    except ImportError:
        raise InputError(
            f"{path}: only PyTorch reads this; install lcmt-jax with its extra [torch]"
        ) from None
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise InputError(
            f"{path}: is damaged or holds more than weights; download the model again"
        ) from None
    return {name: tensor.float().numpy() for name, tensor in state.items()}
