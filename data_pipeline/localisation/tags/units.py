"""Cuts a translation into the units that a tag may enclose, and links each to the source."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple, Protocol

import numpy as np

from data_pipeline.localisation.markup import protected_spans
from data_pipeline.localisation.tags.tagged_text import TaggedText
from data_pipeline.morphology.words import Span, Word, split_characters, split_words

KNOWN_WEIGHT, PUNCTUATION_WEIGHT = 4.0, 0.3
"""How much a unit counts, beside 1 for a word that only attention aligns."""

Parts = Callable[[str], Sequence[int]]
"""Gives the indices at which a compound divides, as `Grammar.parts` does."""


class WordAlignment(Protocol):
    """How each span of a translation divides its attention among the words of the source."""

    source_words: list[Word]

    def shares(self, span: Span) -> np.ndarray: ...


class Link(NamedTuple):
    """A span of a translation that is known to translate a span of the source, as a term does."""

    target: Span
    source: Span


class Units:
    """A translation's words, punctuation marks, placeholders, terms and parts of compounds.

    Attributes:
        spans: The characters of each unit.
        is_word_U: Whether each has a letter or a digit.
        inside_word_C: Whether the cut before each, and the one after the last, divides a word.
        weights_U: How much each counts in choosing a tag's place.
    """

    def __init__(
        self,
        source: TaggedText,
        text: str,
        alignment: WordAlignment,
        links: Sequence[Link],
        parts: Parts,
    ) -> None:
        self.text, edges = text, sorted(set(source.tags.values()))
        known = dict(link for whole in links for link in _split(whole, source.plain, text, edges))
        words, free_C = split_characters(split_words(text)), np.ones(len(text) + 1, bool)
        for start, end in [*protected_spans(text), *known]:
            free_C[start + 1 : end] = False
        known |= _within_words(source.plain, edges, words, alignment, free_C, parts)
        cuts = {word.start + cut for word in words for cut in parts(word.text)}
        cuts |= {edge for word in words for edge in (word.start, word.end)}
        for start, end in known:
            free_C[start + 1 : end] = False
        free_C[[edge for span in known for edge in span]] = True
        cuts = {cut for cut in cuts if free_C[cut]} | {edge for span in known for edge in span}
        self.spans = [s for s in itertools.pairwise(sorted(cuts)) if text[slice(*s)].strip()]
        self.is_word_U = np.array([any(map(str.isalnum, text[a:b])) for a, b in self.spans], bool)
        inside = (start > 0 and text[start - 1 : start + 1].isalnum() for start, _ in self.spans)
        self.inside_word_C = np.array([*inside, False])
        self.weights_U = np.where(self.is_word_U, 1, PUNCTUATION_WEIGHT)
        self.weights_U[[i for i, span in enumerate(self.spans) if span in known]] = KNOWN_WEIGHT
        # A sparse matrix: each entry is a unit, a position in the source, and a share.
        middles_W = np.array([(word.start + word.end) / 2 for word in alignment.source_words])
        entries = [np.zeros((3, 0))]
        for index, span in enumerate(self.spans):
            if span in known:
                entries.append(np.array([[index], [sum(known[span]) / 2], [1]]))
            else:
                [found] = np.nonzero(shares_W := alignment.shares(span))
                entries.append(np.stack([0 * found + index, middles_W[found], shares_W[found]]))
        units, self._positions, self._shares = np.hstack(entries)
        self._units = units.astype(int)

    def __getitem__(self, index: int) -> str:
        return self.text[slice(*self.spans[index])]

    def shares(self, source: Span, within: range) -> np.ndarray:
        """How much of the attention of each unit in `within` is on that span of the source."""
        entries = slice(*np.searchsorted(self._units, [within.start, within.stop]))
        inside = (source[0] <= self._positions[entries]) & (self._positions[entries] < source[1])
        indices = self._units[entries] - within.start
        return np.bincount(indices, self._shares[entries] * inside, len(within)).astype(float)


def _inner(edges: Sequence[int], span: Span) -> Sequence[int]:
    return edges[bisect.bisect_right(edges, span[0]) : bisect.bisect_left(edges, span[1])]


def _split(link: Link, source: str, text: str, edges: Sequence[int]) -> Iterator[Link]:
    """The link in parts that no tag divides. If the two sides differ, attention divides them."""
    inner, shift = _inner(edges, link.source), link.target[0] - link.source[0]
    if not inner and link.target[0] < link.target[1]:
        yield link
    elif source[slice(*link.source)] == text[slice(*link.target)]:
        for start, end in itertools.pairwise([link.source[0], *inner, link.source[1]]):
            if words := source[start:end].strip():
                start = source.index(words, start)
                end = start + len(words)
                yield Link((start + shift, end + shift), (start, end))


def _within_words(
    source: str,
    edges: Sequence[int],
    words: Sequence[Word],
    alignment: WordAlignment,
    free_C: np.ndarray,
    parts: Parts,
) -> dict[Span, Span]:
    """Links for the source words that a tag divides: `<b>Data</b>base`, `<b>Daten</b>bank`."""
    divided = [i for i, w in enumerate(alignment.source_words) if _inner(edges, (w.start, w.end))]
    words = [word for word in words if word.text.isalnum() and free_C[word.start : word.end].all()]
    if not (divided and words):
        return {}
    shares_UxD = np.array([alignment.shares((word.start, word.end))[divided] for word in words])
    shares_UxD *= np.array([[min(len(word.text), 6)] for word in words])
    links = dict[Span, Span]()
    for column, index in enumerate(divided):
        best, given = int(shares_UxD[:, column].argmax()), alignment.source_words[index]
        word, inner = words[best], _inner(edges, (given.start, given.end))
        cuts = [_same_place(given.text, e - given.start, word.text, parts) for e in inner]
        ours = [word.start, *(word.start + cut for cut in sorted(cuts)), word.end]
        if shares_UxD[best, column] > 0:
            theirs = itertools.pairwise([given.start, *inner, given.end])
            links |= zip(itertools.pairwise(ours), theirs, strict=True)
        shares_UxD[best] = 0
    return {(start, end): span for (start, end), span in links.items() if start < end}


def _same_place(source: str, at: int, word: str, parts: Parts) -> int:
    """The index in a word that answers to an index in its source word."""
    if at <= max(1, len(commonprefix([source.lower(), word.lower()]))) and (
        at == 1 or source == word or not parts(word)
    ):
        return min(at, len(word))
    share = at * len(word) / len(source)
    return min(parts(word), key=lambda cut: abs(cut - share), default=round(share))
