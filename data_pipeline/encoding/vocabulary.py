"""One SentencePiece vocabulary for both languages."""

import functools
import io
from collections.abc import Iterable, Sequence

import sentencepiece

from data_pipeline.morphology.words import clean, split_words
from data_pipeline.support.errors import InputError

SPACE_MARK = "▁"


class Vocabulary:
    """A mapping from text to ids and back, and the base of the imported vocabularies.

    This class is the one that we train. It spells any character, in bytes if need be.
    """

    writes_unknown = False
    """The model writes its unknown piece for the characters that it lacks."""

    def __init__(self, serialized: bytes) -> None:
        self.serialized = serialized
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=serialized)
        self._encode_word = functools.lru_cache(2**17)(self._processor.encode)
        self.size: int = self._processor.get_piece_size()
        self.start_id: int = self._processor.bos_id()
        self.end_id: int = self._processor.eos_id()
        self.separator_id: int = self._processor.piece_to_id("<sep>")
        self.between_terms_id: int = self._processor.piece_to_id("<c>")
        # Bytes spell everything, which leaves the unknown piece free to stand for <or>.
        self.or_id: int = self._processor.unk_id()
        self.opening_ids: list[int] = []

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return type(self), (self.serialized,)

    @classmethod
    def train(cls, sentences: Iterable[str], size: int, algorithm: str) -> "Vocabulary":
        """Trains at most `size` pieces, 256 of them bytes, so that no text is ever unknown."""
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(" " + sentence for sentence in sentences),
                model_writer=model,
                model_type=algorithm,
                vocab_size=size,
                hard_vocab_limit=False,
                character_coverage=0.9999,
                byte_fallback=True,
                normalization_rule_name="identity",
                # The caller says whether a space comes first: `(smlouva` has none.
                add_dummy_prefix=False,
                remove_extra_whitespaces=False,
                # Text never encodes to a control symbol, so a user's "<sep>" stays text.
                control_symbols=["<sep>", "<c>"],
                pad_id=0,
                bos_id=1,
                eos_id=2,
                unk_id=3,
                num_threads=1,  # The result depends on the number of threads.
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            reason = clean(str(error).rpartition("] ")[2])
            raise InputError(
                f"no vocabulary of {size} pieces fits the corpus ({reason}); "
                "raise data.vocabulary_size"
            ) from error
        return cls(model.getvalue())

    def encode(self, text: str) -> list[int]:
        """The ids of a source sentence."""
        return self._processor.encode(" " + clean(text)) if clean(text) else []

    def encode_by_words(self, text: str) -> list[int]:
        """The ids of a source sentence, cut so that no piece spans two words."""
        words = ((word.text, word.spaced) for word in split_words(clean(text)))
        return [id_ for pieces in self.encode_source_words(words) for id_ in pieces]

    def encode_source_words(self, words: Iterable[tuple[str, bool]]) -> list[list[int]]:
        return [self.encode_word(word, spaced=spaced) for word, spaced in words]

    def encode_word(self, word: str, *, spaced: bool) -> list[int]:
        """The ids of a word of a term or a target. `spaced` says that a space comes before it."""
        return self._encode_word(" " * spaced + word)

    def encode_words(self, words: Iterable[tuple[str, bool]]) -> list[list[int]]:
        """`encode_word` for many words and their spacing, several times quicker."""
        texts = [" " * spaced + word for word, spaced in words]
        distinct = list(set(texts))
        pieces = dict(zip(distinct, self._processor.encode(distinct, num_threads=1), strict=True))
        return [pieces[text] for text in texts]

    def encode_phrase(self, text: str) -> list[int]:
        """The ids of a term or a target, cut word by word so that a word is the same in both."""
        words = split_words(clean(text))
        return [id_ for word in words for id_ in self.encode_word(word.text, spaced=word.spaced)]

    def decode(self, ids: Iterable[int]) -> str:
        """The text of the ids, on one line even if their bytes spell a line break."""
        return clean(self._processor.decode([int(id_) for id_ in ids]))

    def piece_bytes(self) -> list[bytes]:
        """What each piece adds to a text; nothing for the control symbols."""
        return [self._bytes_of(id_) for id_ in range(self.size)]

    def can_read(self, character: str) -> bool:
        """Whether the model sees the character itself when a source has it."""
        return True

    def as_written(self, text: str) -> str:
        """What `decode` gives when the model writes `text`."""
        return text

    def with_opening(self, ids: Sequence[int]) -> "Vocabulary":
        """The vocabulary for another pair of languages, whose sources start with `ids`."""
        raise NotImplementedError("a vocabulary that we trained serves one pair of languages")

    def _bytes_of(self, id_: int) -> bytes:
        if self._processor.is_control(id_) or self._processor.is_unknown(id_):
            return b""
        piece: str = self._processor.id_to_piece(id_)
        if self._processor.is_byte(id_):
            return bytes.fromhex(piece[3:5])
        return piece.replace(SPACE_MARK, " ").encode()
