"""Scores only the pieces that a translation can need, as half of T5's are of other languages.

The columns of the logits are the target language's pieces, and then each sentence's own extra ones:
those of its source and its terms. A sentence's result so never depends on its batch.

Axes: V the shortlist, X a sentence's extra pieces.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.morphology.lemmatizers import Lemmatizer, Simplemma
from data_pipeline.morphology.simplemma_tables import lemmas_by_form
from data_pipeline.support.cache import digest, remembered
from data_pipeline.support.language_tags import base_language
from lcmt_jax.model import interface
from lcmt_jax.model.interface import EncoderDecoder, Params
from lcmt_jax.model.kv_cache import Cache, predict_step
from lcmt_jax.model.quantization import is_quantized

FEWEST_PIECES = 16_000
"""With a smaller vocabulary, a shortlist saves too little."""
FEWEST_FORMS = 200_000
"""A smaller lexicon would leave out pieces that the language needs."""
MOST_EXTRAS = 64
"""A sentence with more extra pieces than this is searched over the whole vocabulary."""
_WORDS_AT_ONCE = 1000


def shortlist_for(params: Params, vocabulary: Vocabulary, target: Lemmatizer) -> "Shortlist | None":
    """The pieces of the target language, or None to score them all.

    Only int8 uses a shortlist, so that the other precisions give exactly the original's output.
    """
    is_large = vocabulary.size >= FEWEST_PIECES and "copy_head" not in params
    if not (is_quantized(params) and is_large and isinstance(target, Simplemma)):
        return None

    def collect() -> bytes:
        forms, ids = iter(lexicon := lemmas_by_form(base_language(target.language))), set[int]()
        if len(lexicon) < FEWEST_FORMS:
            return b""
        while words := " ".join(itertools.islice(forms, _WORDS_AT_ONCE)):
            ids.update(vocabulary.encode_phrase(words))
        spellings = [piece.decode(errors="replace") for piece in vocabulary.piece_bytes()]
        # Any word may open a sentence, and names need letters, numbers and signs.
        known = {spellings[id_].lower() for id_ in ids}
        for id_, text in enumerate(spellings):
            if text.lower() in known or len(text.strip()) < 3 or not any(map(str.isalpha, text)):
                ids.add(id_)
        return np.array(sorted(ids), np.int32).tobytes()

    key = (digest(vocabulary.serialized), target.signature)
    stored = remembered("shortlists", key, collect)
    return Shortlist(np.frombuffer(stored, np.int32)) if stored else None


class Shortlist:
    """The host's side of a shortlist: it converts between pieces and columns of the logits."""

    def __init__(self, pieces_V: np.ndarray) -> None:
        self.pieces_V = pieces_V
        self._columns = {piece: column for column, piece in enumerate(pieces_V.tolist())}

    def extras(self, pieces: Iterable[int]) -> list[int] | None:
        """Those of the pieces that are not listed, padded with -1. None if they are too many."""
        extras = sorted(piece for piece in set(pieces) if piece not in self._columns)
        return extras + [-1] * (MOST_EXTRAS - len(extras)) if len(extras) <= MOST_EXTRAS else None

    def column(self, piece: int, extras: Sequence[int] = ()) -> int:
        if piece in self._columns:
            return self._columns[piece]
        return len(self._columns) + extras.index(piece)

    def pieces(self, columns: Any, extras: Sequence[int]) -> Any:
        return np.append(self.pieces_V, extras)[columns]

    def with_output_layer(self, params: Params) -> Params:
        layer = interface.output_rows(params, self.pieces_V)
        return params | {"shortlist": layer | {"pieces": self.pieces_V}}


def pieces_to_copy(vocabulary: Vocabulary, texts: Sequence[str]) -> Iterable[int]:
    """The pieces of the texts' words as a translation may copy them: in any case, or joined."""
    text = " ".join(texts)
    yield from vocabulary.encode_phrase(f"{text} {text.title()} {text.lower()}")
    for word in text.split():
        yield from vocabulary.encode_word(word, spaced=False)


class Extras(NamedTuple):
    """Each sentence's extra pieces, padded with -1, and their rows of the output layer."""

    pieces_BxX: Array
    rows_BxDxX: Array
    bias_BxX: Array

    @classmethod
    def of(cls, params: Params, pieces_BxX: Array) -> "Extras":
        layer = interface.output_rows(params, pieces_BxX)
        rows_BxXxD = layer["embedding"] * layer["embedding_scale"][..., None]
        bias_BxX = jnp.where(pieces_BxX >= 0, layer["output_bias"], -jnp.inf)
        return cls(pieces_BxX, rows_BxXxD.mT, bias_BxX)


def shortlisted_logits(params: Params, states_BxTxD: Array, extras: Extras) -> Array:
    extra_BxTxX = states_BxTxD @ extras.rows_BxDxX + extras.bias_BxX[:, None]
    return jnp.concatenate([interface.logits(params["shortlist"], states_BxTxD), extra_BxTxX], -1)


def shortlisted_step(
    model: EncoderDecoder,
    params: Params,
    state: tuple[Cache, Extras],
    columns_BxK: Array,
    parents_BxK: Array,
    step: Array,
) -> tuple[Array, Array, Any]:
    """`decode_step` for a search that works in columns of the logits, instead of pieces."""
    (cache, extras), listed_V = state, params["shortlist"]["pieces"]
    extra_BxK = jnp.take_along_axis(extras.pieces_BxX, columns_BxK - len(listed_V), 1, mode="clip")
    pieces_BxK = jnp.where(columns_BxK < len(listed_V), listed_V[columns_BxK], extra_BxK)
    prediction, cache = predict_step(model, params, cache, pieces_BxK, parents_BxK, step)
    logits = shortlisted_logits(params, prediction.states_BxTxD, extras)
    return logits, jax.nn.logsumexp(logits, axis=-1), (cache, extras)
