"""Dynamic beam allocation (Hu et al. 2019) for one sentence, entirely on the device.

Axes: K rows of the beam, C candidates of a row, N all candidates, E edges of the guide.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.decoding.alphabet import BREAK, Alphabet
from lcmt_jax.decoding.reader import Reading, if_ended, missing, read, start_reading
from lcmt_jax.decoding.tables import ANYWHERE, OPENING, Edge, Tables

PROPOSALS = 4
"""Each row offers this many pieces that start a term, and as many that continue one."""
_LAST_RESORT = 1e4
_MAX_DEPTH = 4096


class TermState(NamedTuple):
    reading: Reading
    reached_KxN: Array
    """The guide's nodes that each row's latest pieces lead to."""


class Choice(NamedTuple):
    """The next beam."""

    scores_K: Array
    parents_K: Array
    pieces_K: Array


def start_state(tables: Tables, beam: int) -> TermState:
    nodes = jnp.arange(len(tables.edges_Ex6) + 2)
    return TermState(start_reading(tables, beam), jnp.tile(nodes <= OPENING, (beam, 1)))


def faults(tables: Tables, state: TermState) -> Array:
    """For each row, the terms missing and bans broken if it ended now. The end waits for 0."""
    ended = if_ended(tables, state.reading)
    return missing(tables, ended).sum(axis=-1) + ended.banned


def allocate(
    tables: Tables, state: TermState, scores_KxV: Array, steps_left: Array, alphabet: Alphabet
) -> tuple[Choice, TermState]:
    """Chooses the next beam, given the total score of every row followed by every piece."""
    beam = len(scores_KxV)
    edges = Edge(*tables.edges_Ex6.T)
    ended = if_ended(tables, state.reading)
    breaks_V = alphabet.symbols_VxM[:, 0] == BREAK
    scores_KxV = jnp.where(ended.banned[:, None] & breaks_V, -jnp.inf, scores_KxV)

    missing_KxT = missing(tables, ended)
    open_KxE = (
        state.reached_KxN[:, edges.start] & (missing_KxT[:, edges.term] > 0) & (edges.piece >= 0)
    )
    saved_E = tables.shortest_T[edges.term] - edges.left
    fits_KxE = (missing_KxT @ tables.shortest_T)[:, None] - saved_E <= steps_left
    advancing_KxE = scores_KxV[:, edges.piece] - jnp.where(fits_KxE, 0, _LAST_RESORT)
    pieces_KxC, scores_KxC = _candidates(
        scores_KxV, jnp.where(open_KxE, advancing_KxE, -jnp.inf), edges, breaks_V
    )

    before = jax.tree.map(
        lambda rows: jnp.repeat(rows[:, None], pieces_KxC.shape[1], 1), state.reading
    )
    longest = alphabet.lengths_V[pieces_KxC].max()
    after = read(tables, before, alphabet.symbols_VxM[pieces_KxC], longest)
    ended = if_ended(tables, after)
    missing_KxCxT = missing(tables, ended)
    taken_KxCxE = open_KxE[:, None] & (pieces_KxC[..., None] == edges.piece) & (edges.left > 0)
    depth_KxC = jnp.max(jnp.where(taken_KxCxE, edges.depth, 0), axis=-1)
    saved_KxC = jnp.max(jnp.where(taken_KxCxE, saved_E, 0), axis=-1)
    fits_KxC = missing_KxCxT @ tables.shortest_T - saved_KxC <= steps_left
    # Rows that stand at the end of a banned word get a bank of their own, or a ban on a likely
    # word would fill the beam with misspellings of it.
    banks_KxC = 2 * (depth_KxC - _MAX_DEPTH * missing_KxCxT.sum(axis=-1)) - ended.banned

    scores_N = jnp.where(after.banned, -jnp.inf, scores_KxC).ravel()
    chosen_K = deal(scores_N, banks_KxC.ravel(), fits_KxC.ravel(), beam)
    parents_K, columns_K = jnp.divmod(chosen_K, pieces_KxC.shape[1])
    pieces_K = pieces_KxC[parents_K, columns_K]
    taken_KxE = open_KxE[parents_K] & (pieces_K[:, None] == edges.piece)
    reached_KxN = jnp.zeros_like(state.reached_KxN).at[:, edges.end].max(taken_KxE)
    reading = jax.tree.map(lambda candidates: candidates[parents_K, columns_K], after)
    next_state = TermState(reading, reached_KxN.at[:, ANYWHERE].set(True))
    return Choice(scores_N[chosen_K], parents_K, pieces_K), next_state


def _candidates(
    scores_KxV: Array, advancing_KxE: Array, edges: Edge, breaks_V: Array
) -> tuple[Array, Array]:
    """Each row's best K pieces (so the best K of all, too), and those that advance a term.

    Ending the word is one of those: it turns a term that was just written into a whole word.
    """
    beam, size = scores_KxV.shape
    best = jax.lax.top_k(scores_KxV, min(beam, size))[1]
    offers = [best, jax.lax.top_k(jnp.where(breaks_V, scores_KxV, -jnp.inf), 1)[1]]
    for kind_E in (edges.start <= OPENING, edges.start > OPENING):
        scores, indices = jax.lax.top_k(jnp.where(kind_E, advancing_KxE, -jnp.inf), PROPOSALS)
        offers.append(jnp.where(scores > -jnp.inf, edges.piece[indices], best[:, :1]))
    pieces_KxC = jnp.concatenate(offers, axis=1)
    repeated_KxC = jnp.tril(pieces_KxC[:, :, None] == pieces_KxC[:, None], -1).any(axis=-1)
    scores_KxC = jnp.take_along_axis(scores_KxV, pieces_KxC, axis=1)
    return pieces_KxC, jnp.where(repeated_KxC, -jnp.inf, scores_KxC)


def deal(scores_N: Array, banks_N: Array, fits_N: Array, beam: int) -> Array:
    """Takes the best of each bank, the most advanced bank first, then the second best, and so on.

    Candidates whose missing terms no longer fit within the length limit come last.
    """
    count = len(scores_N)
    earlier_NxN = jnp.tri(count, k=-1, dtype=bool)
    better_NxN = (scores_N > scores_N[:, None]) | ((scores_N == scores_N[:, None]) & earlier_NxN)
    same_bank_NxN = (banks_N == banks_N[:, None]) & (fits_N == fits_N[:, None])
    rounds_N = jnp.sum(better_NxN & same_bank_NxN, axis=1)
    rounds_N += count * (~fits_N + 2 * jnp.isneginf(scores_N))
    return jnp.lexsort((-banks_N, rounds_N))[:beam]
