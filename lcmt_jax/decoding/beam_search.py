"""Batched beam search as one compiled loop: unconstrained, with terms, or within a lattice.

Each sentence counts its own steps, so that a new one can take the place of a finished one.

Axes: B sentences, K rows of a beam, L steps, V vocabulary.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lcmt_jax.decoding import beam_allocation, lattice
from lcmt_jax.decoding.alphabet import Alphabet
from lcmt_jax.decoding.beam_allocation import Beam, Policy, StepScores, TermState
from lcmt_jax.decoding.lattice import Lattice
from lcmt_jax.decoding.tables import Tables
from lcmt_jax.decoding.top_k import top_k

Step = Callable[[Any, Array, Array, Array], tuple[Array, Array, Any]]
"""(cache, pieces_BxK, parents_BxK, step) to (logits_BxKxV, logsumexp_BxK, cache).

The search subtracts the log-sum-exp only from its few candidates, to save a pass over the logits.
"""

EMPTY = 2**30


@dataclass(frozen=True)
class SearchSpec:
    """The static settings of a search. Each distinct value is compiled separately.

    Attributes:
        beam: The number of live hypotheses for each sentence.
        n_best: The number of finished hypotheses that are kept for each sentence.
        steps: The length of the output arrays, and so the largest possible length limit.
        length_penalty: The exponent of the length by which log-probabilities are divided.
        start_id: The decoder's first input piece.
        end_id: The piece that ends a hypothesis.
        policy: The settings of dynamic beam allocation.
        stragglers: Ignored.
        wait_for: A sentence is done once this many finished hypotheses score at least as well as
            every live one. By default it is `n_best`.
    """

    beam: int
    n_best: int
    steps: int
    length_penalty: float
    start_id: int
    end_id: int
    policy: Policy
    stragglers: int = 0
    wait_for: int | None = None


class FinishedHypotheses(NamedTuple):
    """The n-best list of a sentence, or of each sentence of a batch, with the best first.

    Attributes:
        pieces: The pieces of each hypothesis, padded with the end id.
        scores: Log-probability divided by `length ** length_penalty`.
        violations: 0 if the hypothesis ended normally; 1 plus its unmet terms and bans if it was
            cut off at the length limit; EMPTY if this entry holds no hypothesis.
    """

    pieces: Array
    scores: Array
    violations: Array


class SearchState(NamedTuple):
    """The state of the search for one sentence, or for each sentence of a batch.

    Attributes:
        live: The hypotheses that go on.
        pieces_KxL: Their pieces, padded with the end id.
        terms: Each row's progress with the terms, or its node in the lattice, or None.
        finished: The n-best list so far.
        done: Whether the search is over.
        position: How many steps it has taken.
        limit: The most steps that it may take.
        tables: The terms and bans to enforce, or a lattice to stay within, or None.
    """

    live: Beam
    pieces_KxL: Array
    terms: TermState | Array | None
    finished: FinishedHypotheses
    done: Array
    position: Array
    limit: Array
    tables: Tables | Lattice | None

    def resized(self, steps: int, end_id: int) -> "SearchState":
        """The state with room for `steps` steps. None of those that it has taken may be cut."""

        def fit(pieces: Array) -> Array:
            padding = [(0, 0, 0)] * (pieces.ndim - 1) + [(0, steps - pieces.shape[-1], 0)]
            return jax.lax.pad(pieces, end_id, padding)

        finished = self.finished._replace(pieces=fit(self.finished.pieces))
        return self._replace(pieces_KxL=fit(self.pieces_KxL), finished=finished)


def beam_search(
    step: Step,
    cache: Any,
    limits_B: Array,
    alphabet: Alphabet,
    tables: Tables | Lattice | None,
    spec: SearchSpec,
) -> FinishedHypotheses:
    """Searches for the n-best list of each sentence of a batch.

    Args:
        step: Runs the decoder for one step.
        cache: The decoder's state. The first axis of each of its arrays is B.
        limits_B: The most pieces that each output may have, counting the end piece. A limit of 0
            marks a sentence that is only padding.
        alphabet: The spelling of each piece.
        tables: The terms and bans to enforce, or a lattice to stay within, or None.
        spec: The static settings.
    """

    def in_step(cache: Any, pieces: Array, parents: Array, positions_B: Array) -> Any:
        return step(cache, pieces, parents, positions_B.max())

    state = start_search(limits_B, tables, spec)
    return advance(in_step, cache, state, spec.steps, alphabet, spec)[1].finished


def start_search(limits_B: Array, tables: Tables | Lattice | None, spec: SearchSpec) -> SearchState:
    def start(limit: Array, tables: Any) -> SearchState:
        rows = jnp.arange(spec.beam)
        scores = jnp.where(rows == 0, jnp.float32(0), -jnp.inf)
        live = Beam(scores, rows, jnp.full_like(rows, spec.start_id))
        finished = FinishedHypotheses(
            jnp.full((spec.n_best, spec.steps), spec.end_id, jnp.int32),
            jnp.full(spec.n_best, -jnp.inf, jnp.float32),
            jnp.full(spec.n_best, EMPTY, jnp.int32),
        )
        terms: TermState | Array | None = None
        if isinstance(tables, Lattice):
            terms = jnp.full(spec.beam, lattice.START, jnp.int32)
        elif tables is not None:
            terms = beam_allocation.start_state(tables, spec.beam)
        pieces = jnp.full((spec.beam, spec.steps), spec.end_id, jnp.int32)
        return SearchState(live, pieces, terms, finished, limit == 0, jnp.int32(0), limit, tables)

    return jax.vmap(start)(limits_B, tables)


def advance(
    step: Step,
    cache: Any,
    state: SearchState,
    count: Array | int,
    alphabet: Alphabet,
    spec: SearchSpec,
) -> tuple[Any, SearchState]:
    """Takes `count` steps, or fewer if all finish. `step` is given each sentence's position."""

    def take_step(carried: tuple[Array, Any, SearchState]) -> tuple[Array, Any, SearchState]:
        taken, cache, state = carried
        logits, logsumexp, cache = step(
            cache, state.live.pieces_K, state.live.parents_K, state.position
        )
        extend = jax.vmap(functools.partial(_extend, alphabet=alphabet, spec=spec))
        return taken + 1, cache, extend(state, logits, logsumexp)

    def goes_on(carried: tuple[Array, Any, SearchState]) -> Array:
        return (carried[0] < count) & ~carried[2].done.all()

    return jax.lax.while_loop(goes_on, take_step, (jnp.int32(0), cache, state))[1:]


def _choose(
    state: TermState | None,
    logits_KxV: Array,
    base_K: Array,
    steps_left: Array,
    tables: Tables | None,
    alphabet: Alphabet,
    spec: SearchSpec,
) -> tuple[Beam, TermState | None, Array, Array]:
    """Returns the next beam, its state, its violations, and which current rows may end now."""
    allowed_KxV = alphabet.lengths_V > 0
    if tables is not None and state is not None:
        allowed_KxV &= beam_allocation.keeps_bans(tables, state, alphabet)
    best_KxK, pieces_KxK = top_k(jnp.where(allowed_KxV, logits_KxV, -jnp.inf), spec.beam)
    best_KxK += base_K[:, None]
    best_K, indices_K = top_k(best_KxK.ravel(), spec.beam)
    # A row may end if ending is among the best K candidates, or is that row's best candidate.
    may_end_K = base_K + logits_KxV[:, spec.end_id] >= jnp.minimum(best_K[-1], best_KxK[:, 0])

    if tables is None or state is None:
        live = Beam(best_K, indices_K // best_KxK.shape[1], pieces_KxK.ravel()[indices_K])
        return live, None, jnp.zeros(spec.beam, jnp.int32), may_end_K
    may_end_K &= beam_allocation.violations(tables, state) == 0
    step_scores = StepScores(logits_KxV, base_K, best_KxK, pieces_KxK)
    live, state = beam_allocation.allocate(
        tables, state, step_scores, steps_left, alphabet, spec.policy
    )
    return live, state, beam_allocation.violations(tables, state), may_end_K


def _extend(
    sentence: SearchState,
    logits_KxV: Array,
    logsumexp_K: Array,
    alphabet: Alphabet,
    spec: SearchSpec,
) -> SearchState:
    """One step for one sentence: extends the live hypotheses and collects the finished ones."""
    index, limit, tables = sentence.position, sentence.limit, sentence.tables
    base_K = sentence.live.scores_K - logsumexp_K
    end_scores_K = base_K + logits_KxV[:, spec.end_id]
    terms: Any = sentence.terms
    if isinstance(tables, Lattice):
        may_end_K, violations_K = terms == lattice.FINAL, jnp.zeros(spec.beam, jnp.int32)
        live, terms = lattice.follow(tables, terms, logits_KxV, base_K)
    else:
        live, terms, violations_K, may_end_K = _choose(
            terms, logits_KxV, base_K, limit - index - 1, tables, alphabet, spec
        )
    may_end_K &= index > 0
    is_current_L = jnp.arange(spec.steps) == index
    pieces_KxL = jnp.where(
        is_current_L, live.pieces_K[:, None], sentence.pieces_KxL[live.parents_K]
    )

    length_factor = (index + 1.0) ** -spec.length_penalty
    at_limit = index + 1 >= limit

    def as_finished(
        pieces: Array, scores: Array, violations: Array | int, allowed: Array
    ) -> FinishedHypotheses:
        valid = allowed & (scores > -jnp.inf) & ~sentence.done
        scores = jnp.where(valid, scores * length_factor, -jnp.inf)
        return FinishedHypotheses(pieces, scores, jnp.where(valid, violations, EMPTY))

    finished = _best_of(
        sentence.finished,
        as_finished(sentence.pieces_KxL, end_scores_K, 0, may_end_K),
        as_finished(pieces_KxL, live.scores_K, 1 + violations_K, at_limit),
    )
    # Stop once no live hypothesis, normalised by its current length, beats the finished ones that
    # are waited for. With a beam of 1 this is greedy search.
    can_stop = finished.scores[(spec.wait_for or 0) - 1] >= live.scores_K.max() * length_factor
    done = sentence.done | at_limit | can_stop
    return SearchState(live, pieces_KxL, terms, finished, done, index + ~done, limit, tables)


def _best_of(kept: FinishedHypotheses, *new: FinishedHypotheses) -> FinishedHypotheses:
    """Merges n-best lists: the fewest violations first, and then the highest score."""
    pool = jax.tree.map(lambda *parts: jnp.concatenate(parts), kept, *new)
    order = jnp.lexsort((-pool.scores, pool.violations))[: len(kept.scores)]
    return jax.tree.map(lambda column: column[order], pool)
