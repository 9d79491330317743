"""Batched beam search, free, with terms or within a lattice, as one loop that compiles whole.

Axes: B sentences, K rows of a beam, F finished hypotheses kept, L steps, V vocabulary.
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
"""(cache, pieces_BxK, parents_BxK, step) to (logits_BxKxV, totals_BxK, cache).

A log-probability is a logit less its row's total. Only the few candidates are worth subtracting.
"""

EMPTY = 2**30


@dataclass(frozen=True)
class SearchSpec:
    beam: int
    n_best: int
    steps: int
    length_penalty: float
    start_id: int
    end_id: int
    policy: Policy
    stragglers: int = 0
    """Once only this many sentences are left, they go on without the rest. It compiles twice."""
    wait_for: int | None = None
    """The search ends once this many of the `n_best` are settled; by default, all."""


class FinishedHypotheses(NamedTuple):
    """Best first. Pieces are padded with the end id."""

    pieces: Array
    scores: Array
    """Log-probability over length ** length_penalty."""
    violations: Array
    """0 if it ended, or 1 plus its unmet terms and bans if it met the limit, or EMPTY."""


class _Sentence(NamedTuple):
    latest: Beam
    pieces_KxL: Array
    terms: TermState | Array | None
    """How far each row has come with the terms, or its node in the lattice."""
    finished: FinishedHypotheses
    done: Array


_State = tuple[Array, Any, _Sentence]
"""The step, the cache and the sentences."""


def beam_search(
    step: Step,
    cache: Any,
    limits_B: Array,
    alphabet: Alphabet,
    tables: Tables | Lattice | None,
    spec: SearchSpec,
) -> FinishedHypotheses:
    """Writes at most `limits_B` pieces, the end included; a limit of 0 marks a row of padding.

    Every array of `cache` begins with the axis B.
    """

    def start(limit: Array, tables: Any) -> _Sentence:
        rows = jnp.arange(spec.beam)
        latest = Beam(jnp.where(rows == 0, 0.0, -jnp.inf), rows, jnp.full_like(rows, spec.start_id))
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
        return _Sentence(latest, pieces, terms, finished, limit == 0)

    def search(state: _State, limits_B: Array, tables: Any, leave: int) -> _State:
        def advance(state: _State) -> _State:
            index, cache, sentences = state
            latest = sentences.latest
            logits, totals, cache = step(cache, latest.pieces_K, latest.parents_K, index)
            extend = jax.vmap(functools.partial(_extend, index=index, alphabet=alphabet, spec=spec))
            return index + 1, cache, extend(sentences, logits, totals, limits_B, tables)

        return jax.lax.while_loop(lambda state: (~state[2].done).sum() > leave, advance, state)

    state = (jnp.int32(0), cache, jax.vmap(start)(limits_B, tables))
    index, cache, sentences = search(state, limits_B, tables, spec.stragglers)
    if not spec.stragglers:
        return sentences.finished
    left = jnp.argsort(sentences.done)[: spec.stragglers]
    cache, few, limits, tables = jax.tree.map(
        lambda x: x[left], (cache, sentences, limits_B, tables)
    )
    few = search((index, cache, few), limits, tables, 0)[2]
    return jax.tree.map(lambda all_, own: all_.at[left].set(own), sentences.finished, few.finished)


def _choose(
    state: TermState | None,
    logits_KxV: Array,
    base_K: Array,
    steps_left: Array,
    tables: Tables | None,
    alphabet: Alphabet,
    spec: SearchSpec,
) -> tuple[Beam, TermState | None, Array, Array]:
    """The next beam, its state and its violations, and the rows of this beam that may end now."""
    allowed_KxV = alphabet.lengths_V > 0
    if tables is not None and state is not None:
        allowed_KxV &= beam_allocation.keeps_bans(tables, state, alphabet)
    best_KxK, pieces_KxK = top_k(jnp.where(allowed_KxV, logits_KxV, -jnp.inf), spec.beam)
    best_KxK += base_K[:, None]
    best_K, indices_K = top_k(best_KxK.ravel(), spec.beam)
    # A row may end if that is among the best K candidates or is the row's own best.
    ends_K = base_K + logits_KxV[:, spec.end_id] >= jnp.minimum(best_K[-1], best_KxK[:, 0])

    if tables is None or state is None:
        latest = Beam(best_K, indices_K // best_KxK.shape[1], pieces_KxK.ravel()[indices_K])
        return latest, None, jnp.zeros(spec.beam, jnp.int32), ends_K
    ends_K &= beam_allocation.violations(tables, state) == 0
    step_scores = StepScores(logits_KxV, base_K, best_KxK, pieces_KxK)
    latest, state = beam_allocation.allocate(
        tables, state, step_scores, steps_left, alphabet, spec.policy
    )
    return latest, state, beam_allocation.violations(tables, state), ends_K


def _extend(
    sentence: _Sentence,
    logits_KxV: Array,
    totals_K: Array,
    limit: Array,
    tables: Tables | Lattice | None,
    index: Array,
    alphabet: Alphabet,
    spec: SearchSpec,
) -> _Sentence:
    base_K = sentence.latest.scores_K - totals_K
    ending_K = base_K + logits_KxV[:, spec.end_id]
    terms: Any = sentence.terms
    if isinstance(tables, Lattice):
        ends_K, violations_K = terms == lattice.FINAL, jnp.zeros(spec.beam, jnp.int32)
        latest, terms = lattice.follow(tables, terms, logits_KxV, base_K)
    else:
        latest, terms, violations_K, ends_K = _choose(
            terms, logits_KxV, base_K, limit - index - 1, tables, alphabet, spec
        )
    ends_K &= index > 0
    pieces_KxL = sentence.pieces_KxL[latest.parents_K].at[:, index].set(latest.pieces_K)

    length_factor = (index + 1.0) ** -spec.length_penalty
    at_limit = index + 1 >= limit

    def offer(
        pieces: Array, scores: Array, violations: Array | int, allowed: Array
    ) -> FinishedHypotheses:
        valid = allowed & (scores > -jnp.inf) & ~sentence.done
        scores = jnp.where(valid, scores * length_factor, -jnp.inf)
        return FinishedHypotheses(pieces, scores, jnp.where(valid, violations, EMPTY))

    finished = _best_of(
        sentence.finished,
        offer(sentence.pieces_KxL, ending_K, 0, ends_K),
        offer(pieces_KxL, latest.scores_K, 1 + violations_K, at_limit),
    )
    # Stop once nothing alive is ahead at its present length. With one row this is greedy search.
    outrun = finished.scores[(spec.wait_for or 0) - 1] >= latest.scores_K.max() * length_factor
    return _Sentence(latest, pieces_KxL, terms, finished, sentence.done | at_limit | outrun)


def _best_of(kept: FinishedHypotheses, *offers: FinishedHypotheses) -> FinishedHypotheses:
    pool = jax.tree.map(lambda *parts: jnp.concatenate(parts), kept, *offers)
    order = jnp.lexsort((-pool.scores, pool.violations))[: len(kept.scores)]
    return jax.tree.map(lambda column: column[order], pool)
