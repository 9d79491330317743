"""What both kinds of Marian folder are read into."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from data_pipeline.errors import InputError
from lcmt_jax.model.settings import ModelSettings

_TENSORS_NAMED = 5


class ForeignModel(NamedTuple):
    settings: ModelSettings
    weights: dict[str, np.ndarray]
    """By their paths in our Transformer, with one embedding for each of `pieces`."""
    start_vector: np.ndarray
    pieces: Sequence[str]
    silent_ids: set[int]
    """Symbols that stand for no text."""
    end_id: int
    unknown_id: int
    segmenters: tuple[bytes | None, bytes | None]
    """The SentencePiece models of the source and the target."""
    search: dict[str, Any]
    """Those of our search settings that its files give."""
    length_factor: float = 3
    """Marian writes at most this many pieces for each of the source's."""
    languages: Sequence[str] = ()
    """As its files name the source's and the target's: a code, several, or a family."""


class Tensors:
    """Hands out each tensor of a file once, so that none is overlooked."""

    def __init__(self, arrays: Mapping[str, np.ndarray], path: Path) -> None:
        self._left, self.path = dict(arrays), path

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def take(self, name: str) -> np.ndarray:
        if name not in self._left:
            raise InputError(f"{self.path}: has no tensor {name}; give a whole Marian Transformer")
        array = self._left.pop(name)
        if array.dtype.kind in "iub":
            raise InputError(f"{self.path}: {name} is quantised; give the model before that step")
        return np.asarray(array, np.float32)

    def finish(self) -> None:
        if names := sorted(self._left):
            more = f" and {len(names) - _TENSORS_NAMED} more" * (len(names) > _TENSORS_NAMED)
            raise InputError(
                f"{self.path}: has tensors that a plain Marian Transformer does not "
                f"({', '.join(names[:_TENSORS_NAMED])}{more}); give another model"
            )


def require(options: Mapping[str, Any], supported: Mapping[str, Sequence[Any]], path: Path) -> None:
    """An option that is absent has the first of its supported values."""
    for name, values in supported.items():
        if options.get(name, values[0]) not in values:
            raise InputError(
                f"{path}: {name} is {options[name]!r:.40}, which is not supported; give a model "
                f"where it is {' or '.join(map(repr, values))}"
            )


def sublayers(settings: ModelSettings) -> Iterator[tuple[str, int, str]]:
    """The side, the layer from 0, and our name of each sublayer."""
    for layer in range(settings.encoder_layers):
        yield from (("encoder", layer, name) for name in ("attention", "feed_forward"))
    for layer in range(settings.decoder_layers):
        yield from (
            ("decoder", layer, name) for name in ("attention", "cross_attention", "feed_forward")
        )


def pieces_by_id(ids: Mapping[str, Any], size: int, path: Path) -> list[str]:
    """An id that no piece has gets an empty one."""
    pieces = [""] * size
    for piece, id_ in ids.items():
        if 0 <= int(id_) < size:  # Marian ignores the pieces beyond the size that it was told.
            pieces[int(id_)] = piece
    if sum(map(bool, pieces)) < size / 2:
        raise InputError(
            f"{path}: has {len(ids)} pieces for {size} embeddings; give the model's own"
        )
    return pieces
