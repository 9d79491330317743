"""Scores only the pieces that a translation can need, as half of T5's are of other languages.

The columns of the logits are the target language's pieces, and then each sentence's own extra ones:
those of its source and its terms. A sentence's result so never depends on its batch.

Axes: V the shortlist, X a sentence's extra pieces.
"""

import itertools
import string
from collections.abc import Iterable, Mapping, Sequence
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
from lcmt_jax.decoding.alphabet import Alphabet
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
_SAMPLE = 8
_WORDS_AT_ONCE = 1000


def shortlist_for(params: Params, vocabulary: Vocabulary, target: Lemmatizer) -> "Shortlist | None":
    """The pieces of the target language, or None to score them all.

    Only int8 uses a shortlist, so that the other precisions give exactly the original's output.
    """
    is_large = vocabulary.size >= FEWEST_PIECES and "copy_head" not in params
    if not (is_quantized(params) and is_large and isinstance(target, Simplemma)):
        return None

    def collect() -> bytes:
        lexicon = lemmas_by_form(base_language(target.language))
        pieces = _pieces_of(lexicon, vocabulary) if len(lexicon) >= FEWEST_FORMS else []
        return np.array(pieces, np.int32).tobytes()

    key = (digest(vocabulary.serialized), target.signature, _SAMPLE)
    stored = remembered("shortlists", key, collect)
    return Shortlist(np.frombuffer(stored, np.int32)) if stored else None


def _pieces_of(lexicon: Mapping[str, str], vocabulary: Vocabulary) -> list[int]:
    """The pieces that spell the lexicon's words, and the letters, numbers and signs.

    Encoding a million forms would take ten seconds. A sample gives the pieces that many words
    share, and a piece that is rare is nearly always a whole word, or a word without its capital.
    """
    ids, sample = set[int](), itertools.islice(lexicon, 0, None, _SAMPLE)
    while words := " ".join(itertools.islice(sample, _WORDS_AT_ONCE)):
        ids.update(vocabulary.encode_phrase(words))
    for id_, piece in enumerate(vocabulary.piece_bytes()):
        text = piece.decode(errors="replace")
        word = text.strip()
        spellings = [word, word.lower()] + [word.title()] * (text == word)
        if text == word and word.islower():
            spellings += [letter + word for letter in string.ascii_lowercase]
        is_text = len(word) > 2 and any(map(str.isalpha, word))
        if id_ not in ids and (not is_text or any(form in lexicon for form in spellings)):
            ids.add(id_)
    return sorted(ids)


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
    extras: Extras,
    cache: Cache,
    columns_BxK: Array,
    parents_BxK: Array,
    step: Array,
) -> tuple[Array, Array, Cache]:
    """`decode_step` for a search that works in columns of the logits, instead of pieces."""
    listed_V = params["shortlist"]["pieces"]
    extra_BxK = jnp.take_along_axis(extras.pieces_BxX, columns_BxK - len(listed_V), 1, mode="clip")
    pieces_BxK = jnp.where(columns_BxK < len(listed_V), listed_V[columns_BxK], extra_BxK)
    prediction, cache = predict_step(model, params, cache, pieces_BxK, parents_BxK, step)
    logits = shortlisted_logits(params, prediction.states_BxTxD, extras)
    return logits, jax.nn.logsumexp(logits, axis=-1), cache


def shortlisted_alphabet(params: Params, alphabet: Alphabet) -> Alphabet:
    """Without terms, the search reads only whether a piece may be written."""
    lengths_V = alphabet.lengths_V[params["shortlist"]["pieces"]]
    return Alphabet(None, jnp.append(lengths_V, jnp.ones(MOST_EXTRAS, jnp.int32)))
