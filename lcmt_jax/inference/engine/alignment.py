"""Word alignment between a translation and its source, from cross-attention.

Only a few attention heads align words, and which ones differs between models. Some attend to a
word's source while predicting the word, and some one step later, when the word is the decoder's
input. `choose_heads` finds them without labelled data, on probe sentences of names and numbers,
whose translation is a copy and whose alignment is therefore known.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data_pipeline.encoding.vocabulary import Vocabulary
from data_pipeline.morphology.words import Span, Word, split_words

PROBES = (
    "Anna, Martin, Paris, Tokyo, Robert, Monica, Boston.",
    "12 Oslo 7 Laura 48 Toronto 3 David 95",
    "Peter Lima Sara Denver Victor Madrid Linda.",
)
HEADS = 4
_LEAST_ATTENTION = 0.2


class Heads(NamedTuple):
    """The attention heads whose average is used as the alignment.

    Attributes:
        indices: Indices into the first axis of `readings`.
        read_input: Whether most of them align a piece when it is the decoder's input, rather than
            when it is predicted.
    """

    indices: list[int]
    read_input: bool


class Pieces(NamedTuple):
    """A text encoded word by word: the id of each piece, and its span of characters."""

    ids: list[int]
    spans: list[Span]

    @classmethod
    def of(cls, text: str, vocabulary: Vocabulary, *, is_source: bool) -> "Pieces":
        words = split_words(text)
        encode = vocabulary.encode_source_words if is_source else vocabulary.encode_words
        ids, spans = list[int](), list[Span]()
        for word, word_ids in zip(words, encode((w.text, w.spaced) for w in words), strict=True):
            lengths = [len(vocabulary.decode([id_])) for id_ in word_ids]
            # Unknown and byte pieces decode to the wrong length, so clip the spans to the word.
            ends = np.minimum(word.start + np.cumsum(lengths, dtype=int), word.end).tolist()
            ends[-1:] = [word.end] * bool(word_ids)
            ids, spans = ids + word_ids, spans + list(zip([word.start, *ends], ends, strict=False))
        return cls(ids, spans)


class Alignment:
    """A soft alignment: the share of each target character's attention on each source word.

    For "All customers" and "Alle Kunden", `share((5, 11), (4, 13))` is near 1, because `Kunden`
    attends mostly to `customers`.
    """

    def __init__(
        self,
        source: str,
        source_pieces: Pieces,
        text: str,
        pieces: Pieces,
        attention_TxS: np.ndarray,
    ) -> None:
        self.text = text
        self.source_words, self.words = split_words(source), split_words(text)
        starts = np.array([start for start, _ in source_pieces.spans])[:, None]
        inside_SxW = np.hstack(
            [(word.start <= starts) & (starts < word.end) for word in self.source_words]
        )
        shares_TxW = attention_TxS @ inside_SxW
        shares_TxW /= shares_TxW.sum(axis=1, keepdims=True) + 1e-9
        self._shares_CxW = np.zeros((len(text), len(self.source_words)), np.float32)
        for (start, end), shares_W in zip(pieces.spans, shares_TxW, strict=True):
            self._shares_CxW[start:end] = shares_W

    def shares(self, span: Span) -> np.ndarray:
        """How a stretch of the translation divides its attention among the source's words."""
        total_W = self._shares_CxW[slice(*span)].sum(axis=0)
        return total_W / (total_W.sum() + 1e-9)

    def share(self, span: Span, source_span: Span) -> float:
        """The fraction of a translation span's attention that is on the words of `source_span`."""
        return float(self.shares(span)[_within(self.source_words, source_span)].sum())

    def omitted(self) -> int:
        """How many of the source's longer words no piece of the translation attends to."""
        most_W = self._shares_CxW.max(axis=0, initial=0)
        pairs = zip(self.source_words, most_W, strict=True)
        return sum(len(word.text) > 3 and most < _LEAST_ATTENTION for word, most in pairs)


def _within(words: Sequence[Word], span: Span) -> list[int]:
    return [i for i, word in enumerate(words) if word.start < span[1] and span[0] < word.end]


def readings(attention_HxTxS: np.ndarray, opening: int, length: int) -> np.ndarray:
    """The attention of each target piece on the source text, twice for each head: 2HxTxS.

    The first H are from the step at which the piece is the decoder's input, and the last H from the
    step that predicts it. The source text is the `length` pieces after the first `opening`.
    """
    text_HxTxS = attention_HxTxS[:, :, opening : opening + length]
    return np.concatenate([text_HxTxS[:, 1:], text_HxTxS[:, :-1]])


def choose_heads(probes: Sequence[tuple[str, Pieces, Pieces, np.ndarray]]) -> Heads:
    """The heads in which the probes' words attend most to their copies in the source."""
    totals = []
    for probe, source, target, readings_HxTxS in probes:
        spans = [(word.start, word.end) for word in split_words(probe) if word.text.isalnum()]
        alignments = (Alignment(probe, source, probe, target, head) for head in readings_HxTxS)
        totals.append(
            [sum(alignment.share(span, span) for span in spans) for alignment in alignments]
        )
    best = np.argsort(-np.sum(totals, axis=0), kind="stable")[:HEADS]
    return Heads(best.tolist(), bool(np.mean(best < len(totals[0]) // 2) > 0.5))
