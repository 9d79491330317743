"""The vocabularies of imported models: what they all share, and Marian's.

A Marian model has a segmenter for each language and one table of pieces, which keep their ids. We
append a start symbol, `<sep>`, `<c>`, `<or>` and 256 bytes. The bytes spell any character of a term
that the pieces lack.
"""

import base64
import functools
import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import sentencepiece

from data_pipeline.encoding.vocabulary import SPACE_MARK, Vocabulary
from data_pipeline.morphology.words import clean

ADDED_SYMBOLS, BYTES = 4, 256
_BYTE = re.compile("<0x([0-9A-F]{2})>")


class PieceTable(NamedTuple):
    """The pieces of a Marian model, and the ids of its special symbols."""

    pieces: Sequence[str]
    """By id. A symbol that writes nothing, such as the padding or a language tag, is empty."""
    end_id: int
    unknown_id: int
    opening_ids: Sequence[int]
    """The language tag that starts every source, if the model needs one."""
    punctuation: str | None = None
    """If Moses normalised the punctuation of the training sources, the language that it used."""


class PretrainedVocabulary(Vocabulary):
    """The base of the imported vocabularies, which are stored as JSON.

    A subclass fills `_bytes` with what each id adds to a text, and that table does the decoding.
    """

    _bytes: list[bytes]

    def encode_words(self, words: Iterable[tuple[str, bool]]) -> list[list[int]]:
        return [self.encode_word(word, spaced=spaced) for word, spaced in words]

    def decode(self, ids: Iterable[int]) -> str:
        return clean(b"".join(self._bytes[id_] for id_ in ids).decode(errors="replace"))

    def piece_bytes(self) -> list[bytes]:
        return self._bytes

    def with_opening(self, ids: Sequence[int]) -> Self:
        fields = json.loads(self.serialized) | {"opening_ids": list(ids)}
        return type(self)(json.dumps(fields).encode())


class ImportedVocabulary(PretrainedVocabulary):
    """The vocabulary of a Marian model."""

    def __init__(self, serialized: bytes) -> None:
        self.serialized = serialized
        fields = json.loads(serialized)
        self._source, self._target = (
            sentencepiece.SentencePieceProcessor(model_proto=base64.b64decode(fields.pop(side)))
            for side in ("source", "target")
        )
        table = PieceTable(**fields)
        self._normalise = _punctuation_normaliser(table.punctuation) if table.punctuation else str
        self._ids = {piece: id_ for id_, piece in enumerate(table.pieces) if piece}
        self.end_id, self.unknown_id = table.end_id, table.unknown_id
        self.opening_ids = list(table.opening_ids)
        self.start_id, self.separator_id, self.between_terms_id, self.or_id = range(
            len(table.pieces), len(table.pieces) + ADDED_SYMBOLS
        )
        self._bytes = [
            *map(_bytes_of, table.pieces),
            *[b""] * ADDED_SYMBOLS,
            *(bytes([byte]) for byte in range(BYTES)),
        ]
        self.size = len(self._bytes)
        self._encode_word = functools.lru_cache(2**17)(self._encode_target)

    @classmethod
    def assemble(
        cls, table: PieceTable, source: bytes | None, target: bytes | None
    ) -> "ImportedVocabulary":
        """Builds one from SentencePiece models. Without them, text is split at spaces."""
        segmenters = {
            "source": adapted_segmenter(source, table.pieces, normalises=True),
            "target": adapted_segmenter(target, table.pieces, normalises=False),
        }
        encoded = {side: base64.b64encode(model).decode() for side, model in segmenters.items()}
        return cls(json.dumps({**table._asdict(), **encoded}).encode())

    def encode(self, text: str) -> list[int]:
        return self._encode_source(" " + self._normalise(clean(text))) if clean(text) else []

    def encode_source_words(self, words: Iterable[tuple[str, bool]]) -> list[list[int]]:
        return [self._encode_source(" " * spaced + self._normalise(word)) for word, spaced in words]

    def can_read(self, character: str) -> bool:
        return self.unknown_id not in self._encode_source(self._normalise(character))

    def _encode_source(self, text: str) -> list[int]:
        pieces = self._source.encode(text, out_type=str)
        return [self._ids.get(piece, self.unknown_id) for piece in pieces]

    def _encode_target(self, text: str) -> list[int]:
        pieces = self._target.encode(text, out_type=str)
        return [id_ for piece in pieces for id_ in self._spell(piece)]

    def _spell(self, piece: str) -> list[int]:
        """A piece's ids. One that the table lacks is spelled in letters, or else in bytes."""
        if piece in self._ids:
            return [self._ids[piece]]
        if len(piece) > 1 and not _BYTE.fullmatch(piece):
            return [id_ for letter in piece for id_ in self._spell(letter)]
        return [self.size - BYTES + byte for byte in _bytes_of(piece)]


def load_vocabulary(serialized: bytes) -> Vocabulary:
    """Reads a vocabulary of any kind. Imported ones are JSON; ours is a SentencePiece model."""
    if serialized.startswith(b'{"t5"'):
        from data_pipeline.encoding.t5 import T5Vocabulary

        return T5Vocabulary(serialized)
    return (ImportedVocabulary if serialized.startswith(b"{") else Vocabulary)(serialized)


def _punctuation_normaliser(language: str) -> Callable[[str], str]:
    from sacremoses import MosesPunctNormalizer

    return MosesPunctNormalizer(language, pre_replace_unicode_punct=True).normalize


def _bytes_of(piece: str) -> bytes:
    if byte := _BYTE.fullmatch(piece):
        return bytes.fromhex(byte[1])
    return piece.replace(SPACE_MARK, " ").encode()


def adapted_segmenter(
    model: bytes | None,
    pieces: Sequence[str],
    *,
    normalises: bool,
    is_symbol: Callable[[str], object] = lambda _: False,
) -> bytes:
    """A copy of a SentencePiece model that adds no leading space, as our callers add it.

    Unless it `normalises`, it also leaves characters as they are, so that a target's m² stays m².
    It never produces a piece that `is_symbol`, so a tag that a user types stays text.
    """
    from sentencepiece import sentencepiece_model_pb2

    proto = vars(sentencepiece_model_pb2)["ModelProto"]()
    if model:
        proto.ParseFromString(model)
    else:
        proto.trainer_spec.model_type = proto.trainer_spec.WORD
        proto.pieces.add(piece="<unk>", type=proto.SentencePiece.UNKNOWN)
        for piece in filter(None, pieces):
            proto.pieces.add(piece=piece)
    for entry in proto.pieces:
        if is_symbol(entry.piece):
            entry.type = proto.SentencePiece.UNUSED
    proto.normalizer_spec.add_dummy_prefix = False
    proto.normalizer_spec.remove_extra_whitespaces = False
    if not normalises:
        proto.normalizer_spec.name = "identity"
        proto.normalizer_spec.ClearField("precompiled_charsmap")
    proto.DiscardUnknownFields()  # They hold a self-test, which the changed model would fail.
    return proto.SerializeToString()
