"""The guide: each form of each term in its usual pieces, as a graph of what to write next.

It only proposes pieces and measures progress within a term; the reader judges what was written.
"""

import collections
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from data_pipeline.terminology.patterns import Requirement

ANYWHERE, OPENING = -2, -1
"""The nodes that a term can start from: at any step, or at the first."""
NOWHERE = -3

Encode = Callable[[str, bool], list[int]]


class Edge(NamedTuple):
    start: Any
    end: Any
    piece: Any
    term: Any
    depth: Any
    """Pieces into the term after this edge, or 0 if it completes the term."""
    left: Any
    """The fewest pieces that complete the term after this edge."""


PADDING = Edge(NOWHERE, NOWHERE, 0, 0, 0, 0)


class TermGraph(NamedTuple):
    """Edges are sorted by their start, and a node's number is the index of its first edge."""

    starts_Sx6: np.ndarray
    onward_Ex6: np.ndarray
    fan: int
    """The most edges that leave one node of `onward_Ex6`."""
    shortest: int
    longest: int


def term_graph(requirement: Requirement, encode: Encode) -> TermGraph:
    """A tree of pieces for each word; a word's forms all lead on to the next word's tree."""
    edges: list[Edge] = []
    extremes = []
    for pattern in requirement:
        spellings = [[encode(form, word.spaced) for form in word.forms] for word in pattern]
        fewest = [min(map(len, forms)) for forms in spellings]
        most = [max(map(len, forms)) for forms in spellings]
        extremes += [sum(fewest), sum(most)]
        start = ANYWHERE
        for index, forms in enumerate(spellings):
            paths = [(start, pieces) for pieces in forms]
            if index == 0:
                paths += [(OPENING, encode(form, True)) for form in pattern[0].capitals]
            start = _add_word(edges, paths, sum(most[:index]), sum(fewest[index + 1 :]))

    edges.sort(key=lambda edge: edge.start)
    onward = [edge.start for edge in edges if edge.start >= 0]
    firsts = {node: index for index, node in reversed(list(enumerate(onward)))}
    table = np.array(edges, np.int32)
    table[:, 0] = [firsts.get(edge.start, edge.start) for edge in edges]
    table[:, 1] = [firsts.get(edge.end, NOWHERE) for edge in edges]
    starts, fan = len(edges) - len(onward), max(collections.Counter(onward).values(), default=0)
    return TermGraph(table[:starts], table[starts:], fan, min(extremes), max(extremes))


def _add_word(
    edges: list[Edge], paths: list[tuple[int, list[int]]], before: int, after: int
) -> int:
    """Returns the node that ends the word. `before` and `after` count the other words' pieces."""
    ends: dict[tuple[int, int, bool], int] = {}
    word_end = None
    for node, pieces in sorted(paths, key=lambda path: len(path[1])):
        for done, piece in enumerate(pieces, 1):
            key = (node, piece, done == len(pieces))
            if key not in ends:
                ends[key] = len(edges)
                if done == len(pieces):
                    ends[key] = word_end = ends[key] if word_end is None else word_end
                left = len(pieces) - done + after
                edges.append(Edge(node, ends[key], piece, 0, before + done if left else 0, left))
            node = ends[key]
    return node


def joined(graphs: Sequence[TermGraph]) -> tuple[np.ndarray, np.ndarray]:
    """The starting and the onward edges of all of a sentence's terms."""
    starts, onward, offset = [np.zeros((0, 6), np.int32)], [np.zeros((0, 6), np.int32)], 0
    for term, graph in enumerate(graphs):
        for parts, own in ((starts, graph.starts_Sx6), (onward, graph.onward_Ex6)):
            moved = own.copy()
            moved[:, :2] += offset * (own[:, :2] >= 0)
            moved[:, 3] = term
            parts.append(moved)
        offset += len(graph.onward_Ex6)
    return np.concatenate(starts), np.concatenate(onward)
