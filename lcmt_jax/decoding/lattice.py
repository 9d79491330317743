"""Limits a search to a lattice: a sequence of slots, each with the spellings that it may take.

    Öffnen Sie │ den Space  │ .          A slot with one spelling is forced, and
               │ das Space  │            the model chooses among the others.
               │ die Spaces │

Axes: E edges, K rows of the beam, V vocabulary.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from lcmt_jax.decoding.beam_allocation import Beam
from lcmt_jax.decoding.top_k import take, top_k

START, FINAL, NOWHERE = 0, 1, -1
FEWEST_EDGES = 1024

Slots = Sequence[Sequence[Sequence[int]]]
"""For each slot, the pieces of each spelling. A spelling with no pieces skips the slot."""


class Lattice(NamedTuple):
    """A graph whose paths from `START` to `FINAL` are the outputs that are allowed."""

    starts_E: Any
    ends_E: Any
    pieces_E: Any


def edges_of(slots: Slots) -> list[tuple[int, int, int]]:
    """The lattice's edges, as (start node, end node, piece).

    The spellings of a slot form a trie, so a prefix that they share takes only one row of the beam.
    """
    edges: list[tuple[int, int, int]] = []
    entries, nodes = [START], 2
    for spellings in slots:
        end, nodes = nodes, nodes + 1
        inner: dict[tuple[int, ...], int] = {}
        for pieces in dict.fromkeys(map(tuple, spellings)):
            starts = entries
            for done, piece in enumerate(pieces, 1):
                if done == len(pieces):
                    edges += [(start, end, piece) for start in starts]
                    break
                if pieces[:done] not in inner:
                    inner[pieces[:done]], nodes = nodes, nodes + 1
                    edges += [(start, nodes - 1, piece) for start in starts]
                starts = [inner[pieces[:done]]]
        entries = [end] if all(spellings) else [*entries, end]
    onward = {start for start, _, _ in edges}
    return [edge for edge in edges if edge[1] in onward] + [
        (start, FINAL, piece) for start, end, piece in edges if end in entries
    ]


def path_of(pieces: Sequence[int], slots: Slots) -> list[int]:
    """The index of the spelling that `pieces` use in each slot, or all 0 if they match no path."""
    paths: dict[int, list[int]] = {0: []}
    for spellings in slots:
        onward: dict[int, list[int]] = {}
        for done, path in paths.items():
            for index, spelling in enumerate(spellings):
                if list(pieces[done : done + len(spelling)]) == list(spelling):
                    onward.setdefault(done + len(spelling), [*path, index])
        paths = onward
    return paths.get(len(pieces), [0] * len(slots))


def level_of(edges: Sequence[tuple[int, int, int]]) -> int:
    """The size class of a lattice. Each has room for four times as many edges as the last."""
    return next(level for level in itertools.count() if len(edges) <= FEWEST_EDGES * 4**level)


def stack(
    sentences: Sequence[Sequence[tuple[int, int, int]]], rows: int, level: int = 0
) -> Lattice:
    """The sentences' edges with a batch axis of `rows`, padded to the size of `level` or more."""
    size = FEWEST_EDGES * 4 ** max(level, *map(level_of, sentences))
    table = np.tile(np.array([NOWHERE, NOWHERE, 0], np.int32), (rows, size, 1))
    for row, edges in enumerate(sentences):
        table[row, : len(edges)] = edges
    return Lattice(*np.moveaxis(table, 2, 0))


def follow(
    lattice: Lattice, nodes_K: Array, logits_KxV: Array, base_K: Array
) -> tuple[Beam, Array]:
    """The next beam of one sentence, and the node that each of its rows has reached."""
    beam, edges = len(nodes_K), len(lattice.pieces_E)
    scores_KxE = base_K[:, None] + take(logits_KxV, lattice.pieces_E[None])
    scores_KxE = jnp.where(lattice.starts_E == nodes_K[:, None], scores_KxE, -jnp.inf)
    scores_K, indices_K = top_k(scores_KxE.ravel(), beam)
    parents_K, edges_K = jnp.divmod(indices_K, edges)
    return Beam(scores_K, parents_K, lattice.pieces_E[edges_K]), lattice.ends_E[edges_K]
