"""The search on scorers small enough to solve by hand or by brute force."""

import functools
import itertools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from data_pipeline.terminology.patterns import Constraints, WordForms
from lcmt_jax.decoding import beam_allocation, matching
from lcmt_jax.decoding.alphabet import make_alphabet
from lcmt_jax.decoding.beam_search import EMPTY, SearchSpec, beam_search
from lcmt_jax.decoding.tables import Compiler, stack
from lcmt_jax.decoding.top_k import BLOCK, top_k

START, END = 0, 1
LETTERS = ["", "", " a", " b", " c", " d", " x", " y"]
"""Each letter is a piece and a word."""
SYLLABLES = ["", "", " les", "ní", "em", " l", "es", "."]
STEPS = 8
HU, TUNED = beam_allocation.Policy(0.0, None), beam_allocation.Policy(2.0, 3.0)
BOTH = pytest.mark.parametrize("policy", [HU, TUNED], ids=["hu", "tuned"])


def phrase(*words):
    """Each word is its forms, separated by slashes."""
    return tuple(WordForms(tuple(word.split("/")), (), True) for word in words)


def terms(*required, banned=()):
    return Constraints(tuple((phrase(*t),) for t in required), tuple(phrase(*b) for b in banned))


def compile_tables(pieces, constraints):
    def encode(word, spaced):
        text, ids = " " * spaced + word, []
        while text:
            piece = max((p for p in pieces if p and text.startswith(p)), key=len)
            ids.append(pieces.index(piece))
            text = text[len(piece) :]
        return ids

    alphabet = make_alphabet([piece.encode() for piece in pieces])
    compiled = Compiler(encode, alphabet).compile(constraints)
    return alphabet, stack([compiled], 1, compiled.level)


@functools.partial(jax.jit, static_argnums=0)
def run(spec, log_probs_LxVxV, limit, alphabet, tables):
    def step(cache, pieces, parents, index):
        return log_probs_LxVxV[index][pieces] + 3, jnp.full(pieces.shape, 3.0), cache

    return beam_search(step, None, limit[None], alphabet, tables, spec)


def search(
    pieces, log_probs, constraints=None, *, beam=4, n_best=4, limit=STEPS, penalty=0.0, policy=HU
):
    """(text, score, violations) of each result, under a scorer of position and previous piece."""
    alphabet, tables = compile_tables(pieces, constraints or Constraints())
    spec = SearchSpec(beam, n_best, STEPS, penalty, START, END, policy)
    found = run(
        spec, jnp.float32(log_probs), jnp.int32(limit), alphabet, tables if constraints else None
    )
    rows = zip(*(np.asarray(column[0]) for column in found), strict=True)
    return [("".join(pieces[i] for i in ids).strip(), s, f) for ids, s, f in rows if f != EMPTY]


def preferring(pieces, *wanted):
    """A scorer that wants these pieces and then the end, whatever came before."""
    log_probs = np.full((STEPS, len(pieces), len(pieces)), -8.0)
    ids = [pieces.index(piece) for piece in wanted] + [END] * STEPS
    for index in range(STEPS):
        log_probs[index, :, ids[index]] = -0.1
    return log_probs


def random_scorer(seed, size):
    logits = 2 * np.random.default_rng(seed).normal(size=(STEPS, size, size))
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True))


@jax.jit
def faults_after(tables, alphabet, ids):
    tables = jax.tree.map(lambda table: table[0], tables)

    def read(matches, piece):
        return matching.advance(
            tables, matches, alphabet.symbols_VxM[piece][None], alphabet.lengths_V[piece]
        ), None

    state = beam_allocation.start_state(tables, 1)
    return beam_allocation.violations(
        tables, state._replace(matches=jax.lax.scan(read, state.matches, ids)[0])
    )[0]


def is_accepted(pieces, constraints, output):
    alphabet, tables = compile_tables(pieces, constraints)
    ids = [pieces.index(piece) for piece in output]
    return faults_after(tables, alphabet, np.array(ids + [END] * (80 - len(ids)))) == 0


@pytest.mark.parametrize(
    ("required", "banned", "output", "accepted"),
    [
        (["ab"], [], "aab", True),
        (["aab"], [], "aaab", True),
        (["abac"], [], "ababac", True),
        (["abc", "bd"], [], "abdabc", True),
        (["a", "bc"], [], "abxbc", True),
        (["a", "a"], [], "a", False),
        (["a", "a"], [], "axa", True),
        (["a", "ab"], [], "ab", False),
        (["a", "ab"], [], "aba", True),
        (["abc"], [], "abxc", False),
        ([], ["abc", "bd"], "abd", False),
        ([], ["abc", "bd"], "abx", True),
        (["abcd" * 9], [], "a" + "abcd" * 9, True),
        (["abcd" * 9], [], "abcd" * 4 + "x" + "abcd" * 5, False),
    ],
)
def test_overlapping_terms_are_tracked(required, banned, output, accepted):
    constraints = terms(*required, banned=banned)
    assert is_accepted(LETTERS, constraints, [" " + letter for letter in output]) == accepted


@pytest.mark.parametrize(
    ("output", "has_it"),
    [
        ([" les"], True),
        ([" l", "es"], True),
        ([" les", "."], True),
        ([" les", "em"], True),
        ([" les", "ní"], False),
        ([" l", "es", "es"], False),
    ],
)
def test_a_term_is_a_whole_word_however_it_is_cut(output, has_it):
    assert is_accepted(SYLLABLES, terms(["les/lesem"]), output) == has_it
    assert is_accepted(SYLLABLES, terms(banned=[["les/lesem"]]), output) != has_it


def test_a_longer_word_with_the_same_first_piece_does_not_meet_the_term():
    scorer = preferring(SYLLABLES, " les", "ní")
    assert search(SYLLABLES, scorer)[0][0] == "lesní"
    assert "les" in re.findall(r"\w+", search(SYLLABLES, scorer, terms(["les"]))[0][0])


@pytest.mark.parametrize("wanted", [[" les"], [" les", "em"]])
def test_either_alternative_is_accepted_when_one_is_a_prefix_of_the_other(wanted):
    constraints = Constraints(((phrase("les"), phrase("lesem")),))
    assert (
        search(SYLLABLES, preferring(SYLLABLES, *wanted), constraints)[0][0]
        == "".join(wanted).strip()
    )


@BOTH
def test_six_terms_fit_a_tight_limit_with_a_beam_of_two(policy):
    scorer, constraints = preferring(LETTERS, *[" y"] * 7), terms(*"abcdxa")
    for limit in (6, 7):
        text, _, violations = search(
            LETTERS, scorer, constraints, beam=2, policy=policy, limit=limit
        )[0]
        assert sorted(text.replace("y", "").split()) == sorted("abcdxa")
        assert violations <= 1
    text, _, violations = search(LETTERS, scorer, constraints, beam=2, policy=policy, limit=4)[0]
    assert len(text.replace("y", "").split()) == 4
    assert violations == 1 + 2


def test_a_term_that_comes_anyway_is_not_repeated_in_the_n_best():
    scorer = preferring(LETTERS, " x", " a", " y")
    scorer[[0, 2], :, LETTERS.index(" a")] = -9
    texts = [text for text, _, _ in search(LETTERS, scorer, terms("a"), policy=TUNED)]
    assert texts[0] == "x a y"
    assert len(set(texts)) == 4
    assert [text.count("a") for text in texts] == [1] * 4


def test_the_best_unfinished_hypothesis_is_returned_whole():
    scorer = preferring(LETTERS, *[" a", " b"] * 4)
    scorer[..., END] = -np.inf
    assert search(LETTERS, scorer, limit=5)[0] == ("a b a b a", pytest.approx(-0.5), 1)


def test_a_beam_of_one_is_greedy():
    for seed in range(10):
        scorer, ids = random_scorer(seed, len(LETTERS)), [START]
        while len(ids) <= STEPS and ids[-1] != END:
            first = END if len(ids) > 1 else END + 1
            ids.append(first + scorer[len(ids) - 1, ids[-1], first:].argmax())
        expected = "".join(LETTERS[i] for i in ids).strip()
        assert search(LETTERS, scorer, beam=1, n_best=1, penalty=1.0)[0][0] == expected


@pytest.mark.parametrize(
    ("constraints", "is_valid"),
    [
        (None, lambda text: True),
        (terms("ab"), lambda text: "ab" in text),
        (terms("a", "a"), lambda text: text.count("a") >= 2),
        (terms("ab", "c"), lambda text: "ab" in text and "c" in text),
        (terms(["a/b", "c"]), lambda text: "ac" in text or "bc" in text),
        (terms("b", banned=["ab", "c"]), lambda text: "b" in text and not re.search("ab|c", text)),
    ],
)
def test_a_beam_that_holds_everything_agrees_with_exhaustive_search(constraints, is_valid):
    pieces, limit, penalty = LETTERS[:5], 5, 0.6
    for seed in range(8):
        scorer, expected = random_scorer(seed, len(pieces)), []
        for length in range(1, limit):
            for ids in itertools.product(range(2, 5), repeat=length):
                text = "".join(pieces[i] for i in ids).strip()
                total = sum(
                    scorer[n, a, b]
                    for n, (a, b) in enumerate(itertools.pairwise((START, *ids, END)))
                )
                if is_valid(text.replace(" ", "")):
                    expected.append((text, total / (length + 1) ** penalty))
        expected.sort(key=lambda pair: -pair[1])
        found = search(
            pieces, scorer, constraints, beam=256, n_best=120, limit=limit, penalty=penalty
        )
        finished = [(text, score) for text, score, violations in found if violations == 0]
        assert [text for text, _ in finished] == [text for text, _ in expected]
        np.testing.assert_allclose([s for _, s in finished], [s for _, s in expected], rtol=1e-5)


@BOTH
def test_a_narrow_beam_meets_random_terms_and_bans(policy):
    generator = np.random.default_rng(0)
    for seed in range(40):
        required = ["".join(generator.choice(list("abcd"), size)) for size in (1, 2, 2)]
        scorer = random_scorer(seed, len(LETTERS))
        text = search(LETTERS, scorer, terms(*required, banned=["x"]), beam=2, policy=policy)[0][
            0
        ].replace(" ", "")
        assert all(term in text for term in required)
        assert "x" not in text


def test_banks_are_dealt_round_robin():
    candidates_KxC = beam_allocation.Candidates(
        scores=jnp.array([-1.0, -2.0, -3.0, -9.0, -8.0, -5.0, -0.5, -jnp.inf]),
        missing=jnp.array([2, 2, 2, 1, 1, 2, 1, 0]),
        depth=jnp.array([0, 0, 0, 0, 0, 1, 1, 0]),
        at_ban=jnp.zeros(8, bool),
        fits=jnp.arange(8) != 6,
    )
    assert beam_allocation.stripe_banks(candidates_KxC, None, 8).tolist() == [
        4,
        5,
        0,
        3,
        1,
        2,
        6,
        7,
    ]
    assert beam_allocation.stripe_banks(candidates_KxC, 5.0, 8).tolist() == [5, 0, 4, 1, 3, 2, 6, 7]


@pytest.mark.parametrize(("size", "k"), [(7, 9), (1000, 6), (4000, 1), (4260, 12)])
def test_the_two_stage_top_k_agrees_with_sorting(size, k):
    generator = np.random.default_rng(size)
    scores = generator.normal(size=(20, size)).astype(np.float32)
    scores[0, :: -(-size // BLOCK)] += 10  # All of the best in one block.
    scores[1, : size - 2] = -np.inf
    values, indices = jax.jit(top_k, static_argnums=1)(scores, k)
    np.testing.assert_array_equal(values, -np.sort(-scores)[:, :k])
    found = np.take_along_axis(scores, np.asarray(indices), 1)
    np.testing.assert_array_equal(found[values > -np.inf], values[values > -np.inf])


def test_more_terms_with_one_beginning_than_a_row_can_follow_are_all_met():
    required = [["a", letter] for letter in "bcdxy"]
    assert len(required) > beam_allocation.NODES_FOLLOWED
    alphabet, tables = compile_tables(LETTERS, terms(*required))
    scorer = jnp.float32(np.concatenate([random_scorer(0, len(LETTERS))] * 2))
    found = run(SearchSpec(2, 1, 12, 0.0, START, END, HU), scorer, jnp.int32(11), alphabet, tables)
    text = "".join(LETTERS[i] for i in found.pieces[0, 0]).replace(" ", "")
    assert all("".join(term) in text for term in required)
