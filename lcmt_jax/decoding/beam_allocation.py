"""Dynamic beam allocation (Hu et al. 2019) for one sentence, entirely on the device.

Axes: K rows of the beam, C candidates of a row, N all candidates, E edges of the guide that
are near a row, R its places in the guide.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.decoding.alphabet import BREAK, Alphabet
from lcmt_jax.decoding.matching import (
    MatchState,
    advance,
    at_word_end,
    missing,
    start_matching,
    surplus,
)
from lcmt_jax.decoding.tables import Tables
from lcmt_jax.decoding.term_graph import ANYWHERE, NOWHERE, OPENING, Edge
from lcmt_jax.decoding.top_k import best, take, top_k

PROPOSALS = 4
"""Each row offers this many pieces that start a term, and as many that continue one."""
NODES_FOLLOWED = 4
"""A row follows this many terms at once, of those that its latest pieces may be part of."""
_LAST_RESORT = 1e4
_MAX_DEPTH = 4096


class Policy(NamedTuple):
    repeat_penalty: float
    """The log-probability lost by each occurrence of a term beyond those asked for."""
    term_reward: float | None
    """None serves the most advanced bank first, as Hu et al. do. When banks outnumber rows, that
    heaps terms at the start. A number ranks banks by score plus this much for each term."""


class Candidates(NamedTuple):
    """One value for each candidate."""

    scores: Array
    missing: Array
    depth: Array
    """Pieces into a missing term."""
    at_ban: Array
    """It breaks a ban unless its last word goes on."""
    fits: Array


class TermState(NamedTuple):
    matches: MatchState
    nodes_KxR: Array
    """The guide's nodes that each row's latest pieces lead to."""


class Beam(NamedTuple):
    """The next beam."""

    scores_K: Array
    parents_K: Array
    pieces_K: Array


class StepScores(NamedTuple):
    """A row followed by a piece scores its base plus that piece's logit."""

    logits_KxV: Array
    base_K: Array
    best_KxK: Array
    """Each row's best scores (so the best K of all, too), and their pieces."""
    pieces_KxK: Array


def start_state(tables: Tables, beam: int) -> TermState:
    return TermState(start_matching(tables, beam), jnp.full((beam, NODES_FOLLOWED), OPENING))


def violations(tables: Tables, state: TermState) -> Array:
    """For each row, the terms missing and bans broken if it ended now. The end waits for 0."""
    ended = at_word_end(tables, state.matches)
    return missing(tables, ended).sum(axis=-1) + ended.banned


def keeps_bans(tables: Tables, state: TermState, alphabet: Alphabet) -> Array:
    """KxV. A row that has just spelled a banned word must not end that word."""
    return ~(at_word_end(tables, state.matches).banned[:, None] & _breaks(alphabet))


def _breaks(alphabet: Alphabet) -> Array:
    return alphabet.symbols_VxM[:, 0] == BREAK


def allocate(
    tables: Tables,
    state: TermState,
    step_scores: StepScores,
    steps_left: Array,
    alphabet: Alphabet,
    policy: Policy,
) -> tuple[Beam, TermState]:
    """Chooses the next beam."""
    edges, reached_KxE = _near(tables, state.nodes_KxR)
    rows = at_word_end(tables, state.matches)

    # Propose: the edges that a row can take next, preferring those that leave room for the rest.
    missing_KxT = missing(tables, rows)
    open_KxE = reached_KxE & (take(missing_KxT, edges.term) > 0)
    saved_KxE = tables.shortest_T[edges.term] - edges.left
    fits_KxE = (missing_KxT @ tables.shortest_T)[:, None] - saved_KxE <= steps_left
    advancing_KxE = take(step_scores.logits_KxV, edges.piece) - jnp.where(fits_KxE, 0, _LAST_RESORT)
    progress_KxE = jnp.where(open_KxE & (edges.left > 0), _progress(edges.depth, saved_KxE), 0)
    pieces_KxC, scores_KxC = _candidates(
        step_scores, jnp.where(open_KxE, advancing_KxE, -jnp.inf), edges, _breaks(alphabet)
    )

    # Measure: how far each candidate has come.
    before = jax.tree.map(
        lambda row: jnp.repeat(row[:, None], pieces_KxC.shape[1], 1), state.matches
    )
    after = advance(
        tables, before, alphabet.symbols_VxM[pieces_KxC], alphabet.lengths_V[pieces_KxC].max()
    )
    ended = at_word_end(tables, after)
    missing_KxCxT = missing(tables, ended)
    taken_KxCxE = jnp.where(pieces_KxC[..., None] == edges.piece[:, None], progress_KxE[:, None], 0)
    depth_KxC, saved_KxC = jnp.divmod(taken_KxCxE.max(axis=-1).astype(jnp.int32), _MAX_DEPTH)
    scores_KxC -= policy.repeat_penalty * (surplus(tables, ended) - surplus(tables, rows)[:, None])
    candidates_KxC = Candidates(
        scores=jnp.where(after.banned, -jnp.inf, scores_KxC),
        missing=missing_KxCxT.sum(axis=-1),
        depth=depth_KxC,
        at_ban=ended.banned,
        fits=missing_KxCxT @ tables.shortest_T - saved_KxC <= steps_left,
    )

    chosen_K = stripe_banks(
        jax.tree.map(jnp.ravel, candidates_KxC), policy.term_reward, len(scores_KxC)
    )
    parents_K, columns_K = jnp.divmod(chosen_K, pieces_KxC.shape[1])
    matches, pieces_K, scores_K = jax.tree.map(
        lambda values: values[parents_K, columns_K],
        (after, pieces_KxC, candidates_KxC.scores),
    )
    progress_KxR, taken_KxR = top_k(taken_KxCxE[parents_K, columns_K], NODES_FOLLOWED)
    nodes_KxR = jnp.where(progress_KxR > 0, take(edges.end[parents_K], taken_KxR), NOWHERE)
    return Beam(scores_K, parents_K, pieces_K), TermState(matches, nodes_KxR)


def _near(tables: Tables, nodes_KxR: Array) -> tuple[Edge, Array]:
    """The starting edges and those after each row's places, and which of them it has reached."""
    beam, fan = len(nodes_KxR), len(tables.fan_F)
    edges_after = jax.vmap(lambda node: jax.lax.dynamic_slice_in_dim(tables.onward_Ex6, node, fan))
    onward_KxEx6 = edges_after(jnp.maximum(nodes_KxR, 0).ravel()).reshape(beam, -1, 6)
    starts_KxSx6 = jnp.broadcast_to(tables.starts_Sx6, (beam, *tables.starts_Sx6.shape))
    edges = Edge(*jnp.unstack(jnp.concatenate([starts_KxSx6, onward_KxEx6], axis=1), axis=2))
    starting_KxS = jnp.broadcast_to(nodes_KxR[:, :1], starts_KxSx6.shape[:2])
    from_KxE = jnp.concatenate([starting_KxS, jnp.repeat(nodes_KxR, fan, 1)], 1)
    reached_KxE = (edges.start == ANYWHERE) | ((edges.start == from_KxE) & (from_KxE != NOWHERE))
    return edges, reached_KxE


def _candidates(
    step_scores: StepScores, advancing_KxE: Array, edges: Edge, breaks_V: Array
) -> tuple[Array, Array]:
    """Each row's best pieces, and those that advance a term.

    Ending the word is one of those: it turns a term that was just written into a whole word.
    """
    offers = [top_k(jnp.where(breaks_V, step_scores.logits_KxV, -jnp.inf), 1)]
    for kind_KxE in (edges.start <= OPENING, edges.start > OPENING):
        logits, indices = top_k(jnp.where(kind_KxE, advancing_KxE, -jnp.inf), PROPOSALS)
        offers.append((logits, take(edges.piece, indices)))
    logits, pieces = (jnp.concatenate(parts, axis=1) for parts in zip(*offers, strict=True))
    pieces = jnp.where(logits > -jnp.inf, pieces, step_scores.pieces_KxK[:, :1])
    scores = step_scores.base_K[:, None] + take(step_scores.logits_KxV, pieces)
    pieces_KxC = jnp.concatenate([step_scores.pieces_KxK, pieces], axis=1)
    scores_KxC = jnp.concatenate([step_scores.best_KxK, scores], axis=1)
    repeated_KxC = jnp.tril(pieces_KxC[:, :, None] == pieces_KxC[:, None], -1).any(axis=-1)
    return pieces_KxC, jnp.where(repeated_KxC, -jnp.inf, scores_KxC)


def _progress(depth: Array, saved: Array) -> Array:
    """Both in one float, as that is what a CPU finds the greatest of quickly."""
    return (depth * _MAX_DEPTH + jnp.maximum(saved, 0)).astype(jnp.float32)


def stripe_banks(candidates: Candidates, term_reward: float | None, beam: int) -> Array:
    """Chooses candidates: the best of each bank, then the second best of each, and so on.

    Those whose missing terms no longer fit within the length limit come last.
    """
    scores_N, missing_N, depth_N, at_ban_N, fits_N = candidates
    # The end of a banned word is a bank of its own, or a ban on a likely word would fill the
    # beam with misspellings of it.
    banks_N = 2 * (depth_N - _MAX_DEPTH * missing_N) - at_ban_N
    priority_N = banks_N.astype(jnp.float32)
    if term_reward is not None:
        # A term that is under way has paid most of its price, so it counts already.
        promise_N = scores_N + term_reward * ((depth_N > 0) - missing_N - at_ban_N)
        priority_N = jnp.where(fits_N, promise_N, priority_N)
    kinds_N = 2 * banks_N + fits_N

    def choose(rounds_N: Array, _: None) -> tuple[Array, Array]:
        chosen = best(-rounds_N, priority_N, scores_N)
        rounds_N += kinds_N == kinds_N[chosen]
        return jnp.where(jnp.arange(len(rounds_N)) == chosen, jnp.inf, rounds_N), chosen

    late_N = len(scores_N) * (~fits_N + 2.0 * jnp.isneginf(scores_N))
    return jax.lax.scan(choose, late_N, length=beam)[1]
