"""The search within a lattice, against brute force."""

import itertools

import jax.numpy as jnp
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from test_search import END, HU, LETTERS, START, STEPS, random_scorer, run

from lcmt_jax.decoding import lattice
from lcmt_jax.decoding.alphabet import make_alphabet
from lcmt_jax.decoding.beam_search import SearchSpec

SPELLINGS = st.lists(st.integers(2, len(LETTERS) - 1), max_size=2)
SLOTS = st.lists(st.lists(SPELLINGS, min_size=1, max_size=3), min_size=1, max_size=3)


@settings(max_examples=60)
@given(SLOTS.filter(lambda slots: any(map(all, slots))), st.integers(0, 99))
def test_a_wide_beam_finds_the_likeliest_path(slots, seed):
    log_probs = random_scorer(seed, len(LETTERS))

    def score(path):
        ids = [START, *itertools.chain(*path), END]
        return sum(log_probs[step, ids[step], ids[step + 1]] for step in range(len(ids) - 1))

    found = run(
        SearchSpec(27, 1, STEPS, 0.0, START, END, HU),
        jnp.float32(log_probs),
        jnp.int32(STEPS),
        make_alphabet([piece.encode() for piece in LETTERS]),
        lattice.stack([lattice.edges_of(slots)], 1),
    )
    pieces = [id_ for id_ in np.asarray(found.pieces[0, 0]).tolist() if id_ != END]
    path = [slot[index] for slot, index in zip(slots, lattice.path_of(pieces, slots), strict=True)]
    assert list(itertools.chain(*path)) == pieces
    assert np.isclose(score(path), max(map(score, itertools.product(*slots))))
    assert np.isclose(found.scores[0, 0], score(path), atol=1e-4)
