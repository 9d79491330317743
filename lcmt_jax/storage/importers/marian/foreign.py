"""The intermediate form of a Marian model, which `native.py` and `hugging_face.py` both give."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from data_pipeline.support.errors import InputError
from lcmt_jax.model.settings import ModelSettings


class ForeignModel(NamedTuple):
    """A Marian model as read from its files, before our pieces are added to its vocabulary."""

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
    """The search settings that its files give, by our names for them."""
    length_factor: float = 3
    """Marian writes at most this many pieces for each of the source's."""
    languages: Sequence[str] = ()
    """The source and the target language in its files: each a code, several, or a family."""
    normalises_punctuation: bool = False
    """OPUS-MT trains on text whose quotation marks and dashes Moses has made plain."""


def sublayers(settings: ModelSettings) -> Iterator[tuple[str, int, str]]:
    """The side, the layer from 0, and our name of each sublayer."""
    for layer in range(settings.encoder_layers):
        for name in ("attention", "feed_forward"):
            yield "encoder", layer, name
    for layer in range(settings.decoder_layers):
        for name in ("attention", "cross_attention", "feed_forward"):
            yield "decoder", layer, name


def pieces_by_id(ids: Mapping[str, Any], size: int, path: Path) -> list[str]:
    """The pieces in the order of their ids. An id that has no piece gets an empty string."""
    pieces = [""] * size
    for piece, id_ in ids.items():
        if 0 <= int(id_) < size:  # Marian ignores the pieces beyond the size that it was told.
            pieces[int(id_)] = piece
    if sum(map(bool, pieces)) < size / 2:
        raise InputError(
            f"{path}: has {len(ids)} pieces for {size} embeddings; give this model's vocabulary"
        )
    return pieces
