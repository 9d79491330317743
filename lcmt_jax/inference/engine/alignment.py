"""Which words of a translation stand for which words of its source, by cross-attention.

Few attention heads align words, and which ones differs between models. Some look at a word's
source while predicting the word, and some one step later, when the word is the decoder's input.
`choose_heads` finds them with no labelled data, on probes whose translation is a copy.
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
    """The `readings` that are averaged into an alignment."""

    indices: list[int]
    read_input: bool
    """Most of them read a piece when it is the decoder's input."""


class Pieces(NamedTuple):
    """A text that is cut word by word, and the characters that each piece spells."""

    ids: list[int]
    spans: list[Span]

    @classmethod
    def of(cls, text: str, vocabulary: Vocabulary, *, is_source: bool) -> "Pieces":
        words = split_words(text)
        encode = vocabulary.encode_source_words if is_source else vocabulary.encode_words
        ids, spans = list[int](), list[Span]()
        for word, own in zip(words, encode((w.text, w.spaced) for w in words), strict=True):
            lengths = [len(vocabulary.decode([id_])) for id_ in own]
            # An unknown piece or a byte does not tell its length, so the ends are kept in the word.
            ends = np.minimum(word.start + np.cumsum(lengths, dtype=int), word.end).tolist()
            ends[-1:] = [word.end] * bool(own)
            ids, spans = ids + own, spans + list(zip([word.start, *ends], ends, strict=False))
        return cls(ids, spans)


class Alignment:
    """For each character of a translation, its shares of attention on the source's words."""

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
        return float(self.shares(span)[_within(self.source_words, source_span)].sum())

    def omitted(self) -> int:
        """How many of the source's longer words no piece of the translation attends to."""
        most_W = self._shares_CxW.max(axis=0, initial=0)
        pairs = zip(self.source_words, most_W, strict=True)
        return sum(len(word.text) > 3 and most < _LEAST_ATTENTION for word, most in pairs)


def _within(words: Sequence[Word], span: Span) -> list[int]:
    return [i for i, word in enumerate(words) if word.start < span[1] and span[0] < word.end]


def readings(attention_HxTxS: np.ndarray, opening: int, length: int) -> np.ndarray:
    """Each head's attention on the source's own pieces for each piece of the target: first with
    that piece as the input, and then as it is predicted. So there are twice as many."""
    text_HxTxS = attention_HxTxS[:, :, opening : opening + length]
    return np.concatenate([text_HxTxS[:, 1:], text_HxTxS[:, :-1]])


def choose_heads(probes: Sequence[tuple[str, Pieces, Pieces, np.ndarray]]) -> Heads:
    """The `readings` in which the words of the probes attend to themselves most."""
    totals = []
    for probe, source, target, readings_HxTxS in probes:
        spans = [(word.start, word.end) for word in split_words(probe) if word.text.isalnum()]
        alignments = (Alignment(probe, source, probe, target, own) for own in readings_HxTxS)
        totals.append([sum(own.share(span, span) for span in spans) for own in alignments])
    best = np.argsort(-np.sum(totals, axis=0), kind="stable")[:HEADS]
    return Heads(best.tolist(), bool(np.mean(best < len(totals[0]) // 2) > 0.5))
