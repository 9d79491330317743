"""Compiles a sentence's terms and bans into the arrays that the search reads.

There are two automata. The *matcher* (`matching.py`) follows the text byte by byte, however it was
cut into pieces, and decides which terms and bans it contains: a trie recognises single words, and
one bit for each word of each phrase tracks phrases. The *term graph* (`term_graph.py`) proposes the
pieces that would start or continue a term.

Axes: Q trie nodes, W 32-bit words of phrase bits, T distinct terms, S edges of the term graph that
start a term, E its other edges, F the most edges that leave one node.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from data_pipeline.support.errors import InputError
from data_pipeline.terminology.patterns import Constraints, Pattern, needed_counts
from lcmt_jax.decoding.alphabet import BREAK, Alphabet
from lcmt_jax.decoding.term_graph import PADDING, Encode, joined, term_graph

OTHER_WORD, WORD_START = 0, 1
"""The trie's nodes for a word that is in no term or ban, and for the start of a word."""
MAX_NODES = 32_767


class Tables(NamedTuple):
    """The terms and bans of a sentence as padded arrays. `stack` adds a batch axis to each.

    Attributes:
        trie_Qx256: The child of each trie node for each byte.
        word_bits_QxW: For each node, the bits of the phrase words that it spells.
        first_bits_W: The bit of the first word of every phrase.
        banned_bits_W: The bit of the last word of every banned phrase.
        last_bits_TxW: For each term, the bit of the last word of each of its alternatives.
        needed_T: How often each term has to occur, counting its occurrences inside other terms.
        copies_T: How often each term is listed for the sentence.
        shortest_T: The fewest pieces that spell each term.
        starts_Sx6: The edges of the term graph that start a term, each as the fields of `Edge`.
        onward_Ex6: The edges that continue a term.
        fan_F: The numbers 0 to F - 1. Its length is how many edges to read for each node.
    """

    trie_Qx256: Any
    word_bits_QxW: Any
    first_bits_W: Any
    banned_bits_W: Any
    last_bits_TxW: Any
    needed_T: Any
    copies_T: Any
    shortest_T: Any
    starts_Sx6: Any
    onward_Ex6: Any
    fan_F: Any


class Compiled(NamedTuple):
    """One sentence's `Tables` before padding, with Python integers as sets of bits.

    Attributes:
        trie: Maps (node, byte) to the child node.
        counts: For each term, its values of `needed_T`, `copies_T` and `shortest_T`.
        fan: The most edges that leave one node of the term graph.
        room: The number of pieces that all terms take in their longest forms.
    """

    trie: dict[tuple[int, int], int]
    word_bits: dict[int, int]
    first_bits: int
    banned_bits: int
    last_bits: list[int]
    counts: list[tuple[int, int, int]]
    starts_Sx6: np.ndarray
    onward_Ex6: np.ndarray
    fan: int
    room: int

    @property
    def level(self) -> int:
        """The smallest size class that these tables fit. The search compiles once for each."""
        bits = max([self.banned_bits, *self.last_bits]).bit_length()
        edges = (len(self.starts_Sx6), len(self.onward_Ex6), self.fan)
        sizes = (len(self.trie) + 2, bits, len(self.counts), *edges)
        return next(n for n in itertools.count() if all(map(operator.le, sizes, _capacity(n))))


def _capacity(level: int) -> tuple[int, ...]:
    """A level's most trie nodes, phrase bits, terms, starting edges, onward edges and fan-out.

    Level 0 suits a typical sentence's terms as typed, and level 1 the same terms in all
    inflections.
    """
    if level == 0:
        return 256, 32, 16, 32, 128, 4
    more = 2 ** (level - 1)
    nodes = min(2048 * more**2, MAX_NODES)
    return nodes, 32 * more**2, 16 * more, 112 * more, 2048 * more, 20 * more


class Compiler:
    """A compiler of constraints for one vocabulary. It caches the graph of each term."""

    def __init__(
        self, encode_word: Encode, alphabet: Alphabet, as_written: Callable[[str], str] = str
    ) -> None:
        """`as_written` gives the text that a word's pieces spell, if that is not the word."""
        self._as_written = as_written
        self._encode = functools.lru_cache(2**16)(encode_word)
        self._graph = functools.lru_cache(2**12)(functools.partial(term_graph, encode=self._encode))
        self._alphabet = alphabet

    def compile(self, constraints: Constraints) -> Compiled:
        needed = needed_counts(constraints.required)
        trie: dict[tuple[int, int], int] = {}
        word_bits: dict[int, int] = {}
        first_bits, bit = 0, 1
        last_bits = []
        for alternatives in (*needed, constraints.banned):
            last_bits.append(0)
            for pattern in alternatives:
                first_bits |= bit
                for forms in self._words_as_matched(pattern):
                    for form in forms:
                        node = WORD_START
                        for byte in self._as_written(form).encode():
                            node = trie.setdefault((node, byte), len(trie) + 2)
                        word_bits[node] = word_bits.get(node, 0) | bit
                    bit <<= 1
                last_bits[-1] |= bit >> 1
            if len(trie) + 2 > MAX_NODES:
                raise InputError(
                    f"the forms of its terms and bans come to over {MAX_NODES:,} letters; use fewer"
                )

        graphs = list(map(self._graph, needed))
        copies = list(map(constraints.required.count, needed))
        counts = list(zip(needed.values(), copies, (g.shortest for g in graphs), strict=True))
        room = sum(count * graph.longest for count, graph in zip(copies, graphs, strict=True))
        graph_fields = (*joined(graphs), max((graph.fan for graph in graphs), default=0))
        return Compiled(
            trie, word_bits, first_bits, last_bits.pop(), last_bits, counts, *graph_fields, room
        )

    def _is_break(self, mark: str) -> bool:
        return bool(self._alphabet.symbols_VxM[self._encode(mark, False)[0], 0] == BREAK)

    def _words_as_matched(self, pattern: Pattern) -> list[Sequence[str]]:
        """The forms of each word of the pattern, split into words as the matcher splits them.

        A punctuation mark that the vocabulary spells in single bytes looks like a letter to the
        matcher, so it is joined to the words beside it.
        """
        words: list[Sequence[str]] = []
        for word in pattern:
            forms = word.forms + word.capitals
            if words and word.spaced:
                words += [[" "], forms]
            elif words and not self._is_break(words[-1][0][-1]) and not self._is_break(forms[0][0]):
                words[-1] = [left + right for left in words[-1] for right in forms]
            else:
                words.append(forms)
        return words


def stack(sentences: Sequence[Compiled], rows: int, level: int) -> Tables:
    """The sentences' tables with a batch axis of `rows`, padded to the sizes of `level`."""
    nodes, bits, terms, starts, edges, fan = _capacity(level)

    def words(number: int) -> np.ndarray:
        return np.frombuffer(number.to_bytes(bits // 8, "little"), "<u4")

    def zeros(dtype: type, *shape: int) -> np.ndarray:
        return np.zeros((rows, *shape), dtype)

    trie, word_bits = zeros(np.int16, nodes, 256), zeros(np.uint32, nodes, bits // 32)
    phrase_bits, counts = zeros(np.uint32, 2 + terms, bits // 32), zeros(np.int32, terms, 3)
    starting, onward = (
        np.tile(np.array(PADDING, np.int32), (rows, n, 1)) for n in (starts, edges + fan)
    )
    for row, sentence in enumerate(sentences):
        cells = [256 * node + byte for node, byte in sentence.trie]
        trie[row].flat[cells] = list(sentence.trie.values())
        for node, number in sentence.word_bits.items():
            word_bits[row, node] = words(number)
        bit_sets = [sentence.first_bits, sentence.banned_bits, *sentence.last_bits]
        for index, number in enumerate(bit_sets):
            phrase_bits[row, index] = words(number)
        if sentence.counts:
            counts[row, : len(sentence.counts)] = sentence.counts
        starting[row, : len(sentence.starts_Sx6)] = sentence.starts_Sx6
        onward[row, : len(sentence.onward_Ex6)] = sentence.onward_Ex6
    first, banned, last = phrase_bits[:, 0], phrase_bits[:, 1], phrase_bits[:, 2:]
    needed, copies, shortest = np.moveaxis(counts, 2, 0)
    graph_fields = (starting, onward, np.tile(np.arange(fan, dtype=np.int32), (rows, 1)))
    return Tables(trie, word_bits, first, banned, last, needed, copies, shortest, *graph_fields)
