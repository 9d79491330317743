"""Dynamic beam allocation (Hu et al. 2019) for one sentence, entirely on the device.

Candidates are grouped into banks by their progress with the terms, and the next beam takes from
each bank in turn. So a hypothesis that has written an unlikely term is not pushed out of the beam
by likelier ones that have not.

Axes: K rows of the beam, C candidates of a row, N all candidates, T terms, V vocabulary, R nodes of
the term graph that a row is at, E edges of the term graph that it might take next.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.decoding import matching
from lcmt_jax.decoding.alphabet import BREAK, Alphabet
from lcmt_jax.decoding.matching import MatchState, at_word_end, missing, surplus
from lcmt_jax.decoding.tables import Tables
from lcmt_jax.decoding.term_graph import ANYWHERE, NOWHERE, OPENING, Edge
from lcmt_jax.decoding.top_k import best, take, top_k

PROPOSALS = 4
"""Each row proposes this many pieces that start a term, and as many that continue one."""
NODES_FOLLOWED = 4
"""A row's last pieces may be the start of several terms. It keeps track of this many."""
_TOO_LONG_PENALTY = 1e4
_MAX_DEPTH = 4096


class Policy(NamedTuple):
    """The settings that decide how candidates and banks are ranked.

    Attributes:
        repeat_penalty: The log-probability lost by each occurrence of a term beyond those asked
            for.
        term_reward: If None, the bank with the most progress comes first, as in Hu et al. When
            there are more banks than rows, that piles the terms up at the start of the sentence. If
            a number, banks are ranked by score plus this much for each term.
    """

    repeat_penalty: float
    term_reward: float | None


class Candidates(NamedTuple):
    """The possible one-piece extensions of the beam. Each array has one value for each.

    Attributes:
        scores: The log-probability of the extended hypothesis, less any repeat penalty.
        missing: How many terms it still lacks.
        depth: How many pieces of an unfinished, missing term it has written.
        at_ban: Whether it ends in a banned phrase, and so breaks the ban unless its last word
            continues.
        fits: Whether its missing terms can still be written within the length limit.
    """

    scores: Array
    missing: Array
    depth: Array
    at_ban: Array
    fits: Array


class TermState(NamedTuple):
    """The constraint state of each row of the beam.

    Attributes:
        matches: The terms and bans that each row's text contains.
        nodes_KxR: The nodes of the term graph that each row's last pieces lead to.
    """

    matches: MatchState
    nodes_KxR: Array


class Beam(NamedTuple):
    """The live hypotheses after a step: each one's log-probability, parent row and new piece."""

    scores_K: Array
    parents_K: Array
    pieces_K: Array


class StepScores(NamedTuple):
    """The model's scores for the next piece of each row.

    Row k followed by piece v has the log-probability `base_K[k] + logits_KxV[k, v]`.

    Attributes:
        logits_KxV: The logits of the next piece.
        base_K: Each row's log-probability minus the log-sum-exp of its logits.
        best_KxK: The K best log-probabilities of each row. They include the K best overall.
        pieces_KxK: The pieces that give `best_KxK`.
    """

    logits_KxV: Array
    base_K: Array
    best_KxK: Array
    pieces_KxK: Array


def start_state(tables: Tables, beam: int) -> TermState:
    return TermState(
        matching.start_matching(tables, beam), jnp.full((beam, NODES_FOLLOWED), OPENING)
    )


def violations(tables: Tables, state: TermState) -> Array:
    """For each row, how many terms it would lack if it ended now, plus 1 if it breaks a ban.

    A row may write the end piece only when this is 0.
    """
    ended = at_word_end(tables, state.matches)
    return missing(tables, ended).sum(axis=-1) + ended.banned


def keeps_bans(tables: Tables, state: TermState, alphabet: Alphabet) -> Array:
    """A KxV mask of allowed pieces: a row that has just spelled a banned word must not end it."""
    return ~(at_word_end(tables, state.matches).banned[:, None] & _starts_with_break(alphabet))


def _starts_with_break(alphabet: Alphabet) -> Array:
    return alphabet.symbols_VxM[:, 0] == BREAK


def allocate(
    tables: Tables,
    state: TermState,
    step_scores: StepScores,
    steps_left: Array,
    alphabet: Alphabet,
    policy: Policy,
) -> tuple[Beam, TermState]:
    """Chooses the next beam, and returns it with its constraint state."""
    edges, reached_KxE = _next_edges(tables, state.nodes_KxR)
    current = at_word_end(tables, state.matches)

    # Propose pieces that advance a missing term, preferring those after which all missing terms
    # still fit within the length limit.
    missing_KxT = missing(tables, current)
    useful_KxE = reached_KxE & (take(missing_KxT, edges.term) > 0)
    saved_KxE = tables.shortest_T[edges.term] - edges.left
    fits_KxE = (missing_KxT @ tables.shortest_T)[:, None] - saved_KxE <= steps_left
    penalty_KxE = jnp.where(fits_KxE, 0, _TOO_LONG_PENALTY)
    advancing_KxE = take(step_scores.logits_KxV, edges.piece) - penalty_KxE
    advancing_KxE = jnp.where(useful_KxE, advancing_KxE, -jnp.inf)
    progress_KxE = jnp.where(useful_KxE & (edges.left > 0), _progress(edges.depth, saved_KxE), 0)
    breaks_V = _starts_with_break(alphabet)
    pieces_KxC, scores_KxC = _candidates(step_scores, advancing_KxE, edges, breaks_V)

    # Work out each candidate's progress with the terms, which decides its bank.
    before = jax.tree.map(
        lambda row: jnp.repeat(row[:, None], pieces_KxC.shape[1], 1), state.matches
    )
    after = matching.advance(
        tables, before, alphabet.symbols_VxM[pieces_KxC], alphabet.lengths_V[pieces_KxC].max()
    )
    ended = at_word_end(tables, after)
    missing_KxCxT = missing(tables, ended)
    taken_KxCxE = jnp.where(pieces_KxC[..., None] == edges.piece[:, None], progress_KxE[:, None], 0)
    depth_KxC, saved_KxC = jnp.divmod(taken_KxCxE.max(axis=-1).astype(jnp.int32), _MAX_DEPTH)
    repeats_KxC = surplus(tables, ended) - surplus(tables, current)[:, None]
    scores_KxC -= policy.repeat_penalty * repeats_KxC
    candidates_KxC = Candidates(
        scores=jnp.where(after.banned, -jnp.inf, scores_KxC),
        missing=missing_KxCxT.sum(axis=-1),
        depth=depth_KxC,
        at_ban=ended.banned,
        fits=missing_KxCxT @ tables.shortest_T - saved_KxC <= steps_left,
    )

    candidates_N = jax.tree.map(jnp.ravel, candidates_KxC)
    chosen_K = stripe_banks(candidates_N, policy.term_reward, len(scores_KxC))
    parents_K, columns_K = jnp.divmod(chosen_K, pieces_KxC.shape[1])
    matches, pieces_K, scores_K = jax.tree.map(
        lambda values: values[parents_K, columns_K], (after, pieces_KxC, candidates_KxC.scores)
    )
    progress_KxR, taken_KxR = top_k(taken_KxCxE[parents_K, columns_K], NODES_FOLLOWED)
    nodes_KxR = jnp.where(progress_KxR > 0, take(edges.end[parents_K], taken_KxR), NOWHERE)
    return Beam(scores_K, parents_K, pieces_K), TermState(matches, nodes_KxR)


def _next_edges(tables: Tables, nodes_KxR: Array) -> tuple[Edge, Array]:
    """The edges that start a term or lie near a row's nodes, and a mask of those it can take."""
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
    """The pieces and scores of each row's candidates: its top K, and those that advance a term.

    The best piece that ends the current word is a candidate too, because a term that was just
    written counts only as a whole word. A piece that is proposed twice scores -inf the second time.
    """
    proposals = [top_k(jnp.where(breaks_V, step_scores.logits_KxV, -jnp.inf), 1)]
    for kind_KxE in (edges.start <= OPENING, edges.start > OPENING):
        logits, indices = top_k(jnp.where(kind_KxE, advancing_KxE, -jnp.inf), PROPOSALS)
        proposals.append((logits, take(edges.piece, indices)))
    logits, pieces = (jnp.concatenate(parts, axis=1) for parts in zip(*proposals, strict=True))
    pieces = jnp.where(logits > -jnp.inf, pieces, step_scores.pieces_KxK[:, :1])
    scores = step_scores.base_K[:, None] + take(step_scores.logits_KxV, pieces)
    pieces_KxC = jnp.concatenate([step_scores.pieces_KxK, pieces], axis=1)
    scores_KxC = jnp.concatenate([step_scores.best_KxK, scores], axis=1)
    repeated_KxC = jnp.tril(pieces_KxC[:, :, None] == pieces_KxC[:, None], -1).any(axis=-1)
    return pieces_KxC, jnp.where(repeated_KxC, -jnp.inf, scores_KxC)


def _progress(depth: Array, saved: Array) -> Array:
    """Packs both numbers into one float, depth first, because a CPU's top-k is fast on floats."""
    return (depth * _MAX_DEPTH + jnp.maximum(saved, 0)).astype(jnp.float32)


def stripe_banks(candidates: Candidates, term_reward: float | None, beam: int) -> Array:
    """The indices of `beam` candidates: the best of each bank, then the second best, and so on.

    Candidates whose missing terms no longer fit within the length limit come last.
    """
    scores_N, missing_N, depth_N, at_ban_N, fits_N = candidates
    # Candidates that end in a banned word get a separate bank. Otherwise a ban on a likely word
    # would fill the beam with misspellings of it.
    banks_N = 2 * (depth_N - _MAX_DEPTH * missing_N) - at_ban_N
    priority_N = banks_N.astype(jnp.float32)
    if term_reward is not None:
        # A term that has been started is rewarded already: its first piece is the unlikely one.
        rewarded_N = scores_N + term_reward * ((depth_N > 0) - missing_N - at_ban_N)
        priority_N = jnp.where(fits_N, rewarded_N, priority_N)
    groups_N = 2 * banks_N + fits_N

    def choose(rounds_N: Array, _: None) -> tuple[Array, Array]:
        chosen = best(-rounds_N, priority_N, scores_N)
        rounds_N += groups_N == groups_N[chosen]
        return jnp.where(jnp.arange(len(rounds_N)) == chosen, jnp.inf, rounds_N), chosen

    first_round_N = len(scores_N) * (~fits_N + 2.0 * jnp.isneginf(scores_N))
    return jax.lax.scan(choose, first_round_N, length=beam)[1]
