"""The vocabulary of a T5 model: one SentencePiece model, and a prefix that names the task.

T5's pieces cannot spell `Ä`, `{` or an emoji. The model reads and writes the unknown piece in
their place, which decodes to `UNKNOWN`; `unknown.py` puts the characters back.
"""

import base64
import functools
import json

import regex
import sentencepiece

from data_pipeline.encoding.imported import PretrainedVocabulary, adapted_segmenter
from data_pipeline.encoding.unknown import READ_AS, UNKNOWN
from data_pipeline.morphology.words import clean

LANGUAGE_TAG = regex.compile(r"<2(\w+)>")
"""How MADLAD-400 names the target language."""
_SYMBOL = regex.compile(r"▁?<(2\w+|extra_id_\d+)>")
_SENTINELS = 100


class T5Vocabulary(PretrainedVocabulary):
    """The vocabulary of a T5 model, with the ids of the published model.

    The embedding has more rows than there are pieces. The extra ids decode to nothing.
    """

    def __init__(self, serialized: bytes) -> None:
        self.serialized = serialized
        fields = json.loads(serialized)
        model = base64.b64decode(fields["t5"])
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self._encode_word = functools.lru_cache(2**17)(self._encode_text)
        self.size, self.start_id, self.end_id = (fields[k] for k in ("size", "start_id", "end_id"))
        self.opening_ids = fields["opening_ids"]
        self.unknown_id, pieces = self._processor.unk_id(), self._processor.get_piece_size()
        # T5's sentinels <extra_id_0> to <extra_id_2> serve as <sep>, <c> and <or>.
        last = min(self.size, pieces + _SENTINELS) - 1
        self.separator_id, self.between_terms_id, self.or_id = last, last - 1, last - 2
        self._bytes = [
            b"" if id_ >= pieces or self._processor.is_unused(id_) else self._bytes_of(id_)
            for id_ in range(self.size)
        ]
        self.writes_unknown = not any(map(self._processor.is_byte, range(pieces)))
        if self.writes_unknown:
            self._bytes[self.unknown_id] = UNKNOWN.encode()
        lacking = {variant: plain for variant, plain in READ_AS.items() if self._lacks(variant)}
        self._plain = str.maketrans(lacking)

    @classmethod
    def assemble(cls, model: bytes, size: int, start_id: int, end_id: int) -> "T5Vocabulary":
        """Builds one from T5's segmenter, without its normaliser, which turns `™` into `TM`."""
        adapted = adapted_segmenter(model, (), normalises=False, is_symbol=_SYMBOL.fullmatch)
        fields = {"size": size, "start_id": start_id, "end_id": end_id, "opening_ids": []}
        return cls(json.dumps({"t5": base64.b64encode(adapted).decode(), **fields}).encode())

    def encode(self, text: str) -> list[int]:
        return self._encode_text(" " + clean(text)) if clean(text) else []

    def can_read(self, character: str) -> bool:
        return not self._lacks(character.translate(self._plain))

    def as_written(self, text: str) -> str:
        pieces = (self._bytes[id_] for id_ in self._encode_word(text))
        return b"".join(pieces).decode(errors="replace")

    def _encode_text(self, text: str) -> list[int]:
        return self._processor.encode(text.translate(self._plain))

    def _lacks(self, text: str) -> bool:
        return self.unknown_id in self._processor.encode(text)
