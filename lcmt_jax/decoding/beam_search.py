"""Batched beam search as one compiled loop: unconstrained, with terms, or within a lattice.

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
        stragglers: Once only this many sentences are unfinished, they continue in a smaller batch.
            That compiles the loop a second time.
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


class _SentenceState(NamedTuple):
    """The state of the search for one sentence.

    `terms` is each row's progress with the terms, or its node in the lattice, or None if the search
    is unconstrained.
    """

    live: Beam
    pieces_KxL: Array
    terms: TermState | Array | None
    finished: FinishedHypotheses
    done: Array


_LoopState = tuple[Array, Any, _SentenceState]
"""The step, the cache and the sentences."""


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

    def start(limit: Array, tables: Any) -> _SentenceState:
        rows = jnp.arange(spec.beam)
        live = Beam(jnp.where(rows == 0, 0.0, -jnp.inf), rows, jnp.full_like(rows, spec.start_id))
        finished = FinishedHypotheses(
            jnp.full((spec.n_best, spec.steps), spec.end_id, jnp.int32),
            jnp.full(spec.n_best, -jnp.inf, jnp.float32),
            jnp.full(spec.n_best, EMPTY, jnp.int32),
        )
        terms: TermState | Array | None = None
        if isinstance(tables, Lattice):
            terms = jnp.full(spec.beam, lattice.START)
        elif tables is not None:
            terms = beam_allocation.start_state(tables, spec.beam)
        pieces = jnp.full((spec.beam, spec.steps), spec.end_id, jnp.int32)
        return _SentenceState(live, pieces, terms, finished, limit == 0)

    def search(state: _LoopState, limits_B: Array, tables: Any, unfinished: int) -> _LoopState:
        def advance(state: _LoopState) -> _LoopState:
            index, cache, sentences = state
            live = sentences.live
            logits, logsumexp, cache = step(cache, live.pieces_K, live.parents_K, index)
            extend = jax.vmap(functools.partial(_extend, index=index, alphabet=alphabet, spec=spec))
            return index + 1, cache, extend(sentences, logits, logsumexp, limits_B, tables)

        return jax.lax.while_loop(lambda state: (~state[2].done).sum() > unfinished, advance, state)

    state = (jnp.int32(0), cache, jax.vmap(start)(limits_B, tables))
    index, cache, sentences = search(state, limits_B, tables, spec.stragglers)
    if not spec.stragglers:
        return sentences.finished
    slowest = jnp.argsort(sentences.done)[: spec.stragglers]
    cache, stragglers, limits, tables = jax.tree.map(
        lambda x: x[slowest], (cache, sentences, limits_B, tables)
    )
    stragglers = search((index, cache, stragglers), limits, tables, 0)[2]
    return jax.tree.map(
        lambda whole, part: whole.at[slowest].set(part), sentences.finished, stragglers.finished
    )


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
    sentence: _SentenceState,
    logits_KxV: Array,
    logsumexp_K: Array,
    limit: Array,
    tables: Tables | Lattice | None,
    index: Array,
    alphabet: Alphabet,
    spec: SearchSpec,
) -> _SentenceState:
    """One step for one sentence: extends the live hypotheses and collects the finished ones."""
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
    pieces_KxL = sentence.pieces_KxL[live.parents_K].at[:, index].set(live.pieces_K)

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
    return _SentenceState(live, pieces_KxL, terms, finished, sentence.done | at_limit | can_stop)


def _best_of(kept: FinishedHypotheses, *new: FinishedHypotheses) -> FinishedHypotheses:
    """Merges n-best lists: the fewest violations first, and then the highest score."""
    pool = jax.tree.map(lambda *parts: jnp.concatenate(parts), kept, *new)
    order = jnp.lexsort((-pool.scores, pool.violations))[: len(kept.scores)]
    return jax.tree.map(lambda column: column[order], pool)
