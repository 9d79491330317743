"""Compiles a sentence's terms and bans into the arrays that the search reads.

There are two automata. The *reader* follows the text byte by byte, however it was cut into
pieces, and knows exactly what has been written: a trie recognises single words, and one bit for
each word of each phrase tracks phrases. The *guide* holds each form in its usual pieces; it only
proposes what to write next and measures progress within a term.

Axes: Q trie nodes, W 32-bit words of phrase bits, T terms, E edges of the guide.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from data_pipeline.errors import InputError
from data_pipeline.terminology.patterns import Constraints, Pattern, Requirement, needed_counts
from lcmt_jax.decoding.alphabet import BREAK, Alphabet

OTHER_WORD, WORD_START = 0, 1
"""The reader's nodes for a word that no term has, and for no word yet."""
ANYWHERE, OPENING = 0, 1
"""The guide's nodes that a term can start from."""
MAX_NODES = 32_767

Encode = Callable[[str, bool], list[int]]


class Tables(NamedTuple):
    trie_Qx256: Any
    word_bits_QxW: Any
    first_bits_W: Any
    banned_bits_W: Any
    last_bits_TxW: Any
    needed_T: Any
    """Occurrences in the text that meet the term."""
    copies_T: Any
    """How many of the sentence's terms are this one."""
    shortest_T: Any
    edges_Ex6: Any
    """Rows of `Edge`; padding has piece -1."""


class Edge(NamedTuple):
    start: Any
    end: Any
    piece: Any
    term: Any
    depth: Any
    """Pieces into the term after this edge, or 0 if it completes the term."""
    left: Any
    """The fewest pieces that complete the term after this edge."""


class Compiled(NamedTuple):
    """One sentence's tables, before they are padded into a batch."""

    trie: dict[tuple[int, int], int]
    word_bits: dict[int, int]
    first_bits: int
    banned_bits: int
    last_bits: list[int]
    counts: list[tuple[int, int, int]]
    edges: list[Edge]
    room: int
    """Pieces enough for every term in its longest form."""

    @property
    def level(self) -> int:
        """Which of a few table sizes it needs; each size is compiled once."""
        bits = max([self.banned_bits, *self.last_bits]).bit_length()
        sizes = (len(self.trie) + 2, bits, len(self.counts), len(self.edges))
        return next(n for n in itertools.count() if np.all(np.less_equal(sizes, _capacity(n))))


def _capacity(level: int) -> tuple[int, int, int, int]:
    """Trie nodes, phrase bits, terms and edges."""
    return min(256 * 4**level, MAX_NODES), 64 * 4**level, 16 * 2**level, 96 * 4**level


class Compiler:
    def __init__(self, encode_word: Encode, alphabet: Alphabet) -> None:
        self._encode = functools.lru_cache(2**16)(encode_word)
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
                for forms in self._words_as_read(pattern):
                    for form in forms:
                        node = WORD_START
                        for byte in form.encode():
                            node = trie.setdefault((node, byte), len(trie) + 2)
                        word_bits[node] = word_bits.get(node, 0) | bit
                    bit <<= 1
                last_bits[-1] |= bit >> 1
            if len(trie) + 2 > MAX_NODES:
                raise InputError(
                    f"the forms of its terms and bans come to over {MAX_NODES:,} letters; use fewer"
                )

        edges: list[Edge] = []
        counts, room = [], 0
        for term, (requirement, count) in enumerate(needed.items()):
            shortest, longest = self._add_edges(edges, term, requirement)
            copies = constraints.required.count(requirement)
            counts.append((count, copies, shortest))
            room += copies * longest
        return Compiled(
            trie, word_bits, first_bits, last_bits.pop(), last_bits, counts, edges, room
        )

    def _is_break(self, mark: str) -> bool:
        return bool(self._alphabet.symbols_VxM[self._encode(mark, False)[0], 0] == BREAK)

    def _words_as_read(self, pattern: Pattern) -> list[Sequence[str]]:
        """A mark that is spelled in bytes reads as a letter, and so joins its neighbours."""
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

    def _add_edges(self, edges: list[Edge], term: int, requirement: Requirement) -> tuple[int, int]:
        """Adds a tree of pieces for each word; a word's forms all lead on to the next word's tree.

        Returns the fewest and the most pieces that the term can take.
        """
        extremes = []
        for pattern in requirement:
            spellings = [
                [self._encode(form, word.spaced) for form in word.forms] for word in pattern
            ]
            fewest = [min(map(len, forms)) for forms in spellings]
            most = [max(map(len, forms)) for forms in spellings]
            extremes += [sum(fewest), sum(most)]
            start = ANYWHERE
            for index, forms in enumerate(spellings):
                paths = [(start, pieces) for pieces in forms]
                if index == 0:
                    paths += [(OPENING, self._encode(form, True)) for form in pattern[0].capitals]
                # A node takes its number from the first edge that leads to it.
                numbers: dict[tuple[int, int, bool], int] = {}
                word_end = None
                for node, pieces in sorted(paths, key=lambda path: len(path[1])):
                    for done, piece in enumerate(pieces, 1):
                        key = (node, piece, done == len(pieces))
                        if key not in numbers:
                            numbers[key] = len(edges) + 2
                            if done == len(pieces):
                                numbers[key] = word_end = word_end or numbers[key]
                            left = len(pieces) - done + sum(fewest[index + 1 :])
                            depth = sum(most[:index]) + done if left else 0
                            edges.append(Edge(node, numbers[key], piece, term, depth, left))
                        node = numbers[key]
                start = node
        return min(extremes), max(extremes)


def stack(sentences: Sequence[Compiled], rows: int, level: int) -> Tables:
    """The sentences' tables with a batch axis of `rows`, padded to the sizes of `level`."""
    nodes, bits, terms, edges = _capacity(level)

    def words(number: int) -> np.ndarray:
        return np.frombuffer(number.to_bytes(bits // 8, "little"), "<u4")

    def zeros(dtype: type, *shape: int) -> np.ndarray:
        return np.zeros((rows, *shape), dtype)

    trie, word_bits = zeros(np.int16, nodes, 256), zeros(np.uint32, nodes, bits // 32)
    phrase_bits, counts = zeros(np.uint32, 2 + terms, bits // 32), zeros(np.int32, terms, 3)
    guide = np.tile(np.array(Edge(0, 0, -1, 0, 0, 0), np.int32), (rows, edges, 1))
    for row, sentence in enumerate(sentences):
        trie[row].flat[[256 * node + byte for node, byte in sentence.trie]] = [
            *sentence.trie.values()
        ]
        for node, number in sentence.word_bits.items():
            word_bits[row, node] = words(number)
        for index, number in enumerate(
            [sentence.first_bits, sentence.banned_bits, *sentence.last_bits]
        ):
            phrase_bits[row, index] = words(number)
        if sentence.counts:
            counts[row, : len(sentence.counts)] = sentence.counts
            guide[row, : len(sentence.edges)] = sentence.edges
    first, banned, last = phrase_bits[:, 0], phrase_bits[:, 1], phrase_bits[:, 2:]
    needed, copies, shortest = np.moveaxis(counts, 2, 0)
    return Tables(trie, word_bits, first, banned, last, needed, copies, shortest, guide)
