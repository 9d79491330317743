"""Dynamic beam allocation (Hu et al. 2019) for one sentence, entirely on the device.

Axes: K rows of the beam, C candidates of a row, N all candidates, E edges of the guide.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.decoding.alphabet import BREAK, Alphabet
from lcmt_jax.decoding.reader import Reading, if_ended, missing, read, start_reading, surplus
from lcmt_jax.decoding.tables import ANYWHERE, OPENING, Edge, Tables
from lcmt_jax.decoding.top_k import top_k

PROPOSALS = 4
"""Each row offers this many pieces that start a term, and as many that continue one."""
_LAST_RESORT = 1e4
_MAX_DEPTH = 4096


class Policy(NamedTuple):
    repeat_penalty: float
    """The log-probability lost by each occurrence of a term beyond those asked for."""
    term_reward: float | None
    """None serves the most advanced bank first, as Hu et al. do. When banks outnumber rows, that
    heaps terms at the start. A number ranks banks by score plus this much for each term."""


class Standing(NamedTuple):
    """One value for each candidate."""

    scores: Array
    missing: Array
    depth: Array
    """Pieces into a missing term."""
    at_ban: Array
    """It breaks a ban unless its last word goes on."""
    fits: Array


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
    tables: Tables,
    state: TermState,
    scores_KxV: Array,
    steps_left: Array,
    alphabet: Alphabet,
    policy: Policy,
) -> tuple[Choice, TermState]:
    """Chooses the next beam, given the total score of every row followed by every piece."""
    edges = Edge(*tables.edges_Ex6.T)
    rows = if_ended(tables, state.reading)
    breaks_V = alphabet.symbols_VxM[:, 0] == BREAK
    scores_KxV = jnp.where(rows.banned[:, None] & breaks_V, -jnp.inf, scores_KxV)

    # Propose: the edges that a row can take next, preferring those that leave room for the rest.
    missing_KxT = missing(tables, rows)
    open_KxE = (
        state.reached_KxN[:, edges.start] & (missing_KxT[:, edges.term] > 0) & (edges.piece >= 0)
    )
    saved_E = tables.shortest_T[edges.term] - edges.left
    fits_KxE = (missing_KxT @ tables.shortest_T)[:, None] - saved_E <= steps_left
    advancing_KxE = scores_KxV[:, edges.piece] - jnp.where(fits_KxE, 0, _LAST_RESORT)
    pieces_KxC, scores_KxC = _candidates(
        scores_KxV, jnp.where(open_KxE, advancing_KxE, -jnp.inf), edges, breaks_V
    )

    # Measure: how far each candidate has come.
    before = jax.tree.map(
        lambda row: jnp.repeat(row[:, None], pieces_KxC.shape[1], 1), state.reading
    )
    after = read(
        tables, before, alphabet.symbols_VxM[pieces_KxC], alphabet.lengths_V[pieces_KxC].max()
    )
    ended = if_ended(tables, after)
    missing_KxCxT = missing(tables, ended)
    taken_KxCxE = open_KxE[:, None] & (pieces_KxC[..., None] == edges.piece) & (edges.left > 0)
    saved_KxC = jnp.max(jnp.where(taken_KxCxE, saved_E, 0), axis=-1)
    scores_KxC -= policy.repeat_penalty * (surplus(tables, ended) - surplus(tables, rows)[:, None])
    standing = Standing(
        scores=jnp.where(after.banned, -jnp.inf, scores_KxC),
        missing=missing_KxCxT.sum(axis=-1),
        depth=jnp.max(jnp.where(taken_KxCxE, edges.depth, 0), axis=-1),
        at_ban=ended.banned,
        fits=missing_KxCxT @ tables.shortest_T - saved_KxC <= steps_left,
    )

    chosen_K = deal(jax.tree.map(jnp.ravel, standing), policy.term_reward)[: len(scores_KxV)]
    parents_K, columns_K = jnp.divmod(chosen_K, pieces_KxC.shape[1])
    reading, pieces_K, scores_K = jax.tree.map(
        lambda candidates: candidates[parents_K, columns_K], (after, pieces_KxC, standing.scores)
    )
    taken_KxE = open_KxE[parents_K] & (pieces_K[:, None] == edges.piece)
    reached_KxN = jnp.zeros_like(state.reached_KxN).at[:, edges.end].max(taken_KxE)
    return Choice(scores_K, parents_K, pieces_K), TermState(
        reading, reached_KxN.at[:, ANYWHERE].set(True)
    )


def _candidates(
    scores_KxV: Array, advancing_KxE: Array, edges: Edge, breaks_V: Array
) -> tuple[Array, Array]:
    """Each row's best K pieces (so the best K of all, too), and those that advance a term.

    Ending the word is one of those: it turns a term that was just written into a whole word.
    """
    best = top_k(scores_KxV, len(scores_KxV))[1]
    offers = [best, top_k(jnp.where(breaks_V, scores_KxV, -jnp.inf), 1)[1]]
    for kind_E in (edges.start <= OPENING, edges.start > OPENING):
        scores, indices = top_k(jnp.where(kind_E, advancing_KxE, -jnp.inf), PROPOSALS)
        offers.append(jnp.where(scores > -jnp.inf, edges.piece[indices], best[:, :1]))
    pieces_KxC = jnp.concatenate(offers, axis=1)
    repeated_KxC = jnp.tril(pieces_KxC[:, :, None] == pieces_KxC[:, None], -1).any(axis=-1)
    scores_KxC = jnp.take_along_axis(scores_KxV, pieces_KxC, axis=1)
    return pieces_KxC, jnp.where(repeated_KxC, -jnp.inf, scores_KxC)


def deal(candidates: Standing, term_reward: float | None) -> Array:
    """Orders the candidates: the best of each bank, then the second best of each, and so on.

    Those whose missing terms no longer fit within the length limit come last.
    """
    scores_N, missing_N, depth_N, at_ban_N, fits_N = candidates
    count = len(scores_N)
    # The end of a banned word is a bank of its own, or a ban on a likely word would fill the
    # beam with misspellings of it.
    banks_N = 2 * (depth_N - _MAX_DEPTH * missing_N) - at_ban_N
    earlier_NxN = jnp.tri(count, k=-1, dtype=bool)
    better_NxN = (scores_N > scores_N[:, None]) | ((scores_N == scores_N[:, None]) & earlier_NxN)
    same_bank_NxN = (banks_N == banks_N[:, None]) & (fits_N == fits_N[:, None])
    rounds_N = jnp.sum(better_NxN & same_bank_NxN, axis=1)
    rounds_N += count * (~fits_N + 2 * jnp.isneginf(scores_N))
    if term_reward is None:
        return jnp.lexsort((-banks_N, rounds_N))
    # A term that is under way has paid most of its price, so it counts already.
    promise_N = scores_N + term_reward * ((depth_N > 0) - missing_N - at_ban_N)
    return jnp.lexsort((-jnp.where(fits_N, promise_N, banks_N), rounds_N))
