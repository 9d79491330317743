"""The term graph: which pieces start or continue a term, in any of its forms.

It holds each form in its usual segmentation. It only proposes pieces and measures progress within a
term; `matching.py` decides whether a term has been written.
"""

import collections
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from data_pipeline.terminology.patterns import Requirement

ANYWHERE, OPENING = -2, -1
"""The start nodes of a term that may begin at any step, and of one that opens the sentence."""
NOWHERE = -3

Encode = Callable[[str, bool], list[int]]


class Edge(NamedTuple):
    """An edge of the term graph, or arrays of them: writing `piece` leads from `start` to `end`.

    Attributes:
        term: The index of the term that the edge belongs to.
        depth: How many pieces of the term are written after this edge, or 0 if it completes the
            term.
        left: The fewest pieces that complete the term after this edge.
    """

    start: Any
    end: Any
    piece: Any
    term: Any
    depth: Any
    left: Any


PADDING = Edge(NOWHERE, NOWHERE, 0, 0, 0, 0)


class TermGraph(NamedTuple):
    """The graph of one term's forms. Each row of its arrays is an `Edge`.

    Edges are sorted by their start node, and a node's number is the index of its first edge.

    Attributes:
        starts_Sx6: The edges that start the term.
        onward_Ex6: The edges that continue it.
        fan: The most edges that leave one node of `onward_Ex6`.
        shortest: The number of pieces in the term's shortest form.
        longest: The number of pieces in its longest form.
    """

    starts_Sx6: np.ndarray
    onward_Ex6: np.ndarray
    fan: int
    shortest: int
    longest: int


def term_graph(requirement: Requirement, encode: Encode) -> TermGraph:
    """Builds a trie of pieces for each word. All forms of a word lead to the next word's trie."""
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
    """Adds one word's forms to `edges`, and returns the node at which they all end.

    `before` and `after` count the pieces of the term's earlier and later words.
    """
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
        for parts, edges in ((starts, graph.starts_Sx6), (onward, graph.onward_Ex6)):
            moved = edges.copy()
            moved[:, :2] += offset * (edges[:, :2] >= 0)
            moved[:, 3] = term
            parts.append(moved)
        offset += len(graph.onward_Ex6)
    return np.concatenate(starts), np.concatenate(onward)
