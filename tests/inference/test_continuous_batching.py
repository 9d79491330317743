"""A sentence that shares a batch with others gets what a search of it alone would find."""

import dataclasses
import functools
import random

import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from data_pipeline.encoding.layout import lay_out
from lcmt_jax.decoding.alphabet import make_alphabet
from lcmt_jax.decoding.beam_allocation import Policy
from lcmt_jax.decoding.beam_search import SearchSpec, beam_search
from lcmt_jax.inference.engine import batching, search_programs
from lcmt_jax.inference.engine.batching import SearchSize, queues_of, steps_in
from lcmt_jax.inference.engine.searcher import Query, Searcher
from lcmt_jax.model.kv_cache import decode_step, start_cache

WORDS = "He buys a new book and she comes with an old helmet to the doctor".split()  # noqa: SIM905


@given(
    st.lists(st.builds(SearchSize, st.integers(-1, 2), *[st.integers(1, 70)] * 3), max_size=150),
    st.integers(1, 8),
)
def test_every_sentence_is_queued_once_in_a_shape_with_room_for_it(needs, batch_size):
    queues = queues_of(dict(enumerate(needs)), batch_size, 2)
    assert sorted(index for queue in queues for index in queue.indices) == list(range(len(needs)))
    for queue in queues:
        assert queue.sizes == sorted(queue.sizes, reverse=True)
        for index, size in zip(queue.indices, queue.sizes, strict=True):
            need = needs[index]
            assert need.length <= size and need.level <= queue.level
            assert (need.level < 0) == (queue.level < 0)
            assert steps_in(queue.size_for(size, need.steps)) >= need.steps


def test_refilling_shrinking_and_growing_a_batch_change_no_result(translator, monkeypatch):
    model, vocabulary = translator.model, translator.model.vocabulary
    # An end that is unlikely makes some translations outgrow their arrays.
    bias = np.array(model.params["output_bias"])
    bias[vocabulary.end_id] -= 30
    params, chance = model.params | {"output_bias": bias}, random.Random(0)
    sources = [" ".join(chance.choices(WORDS, k=chance.randint(1, 20))) for _ in range(40)]
    inputs = [lay_out(vocabulary, source, []) for source in sources]
    sources, inputs = zip(
        *(pair for pair in zip(sources, inputs, strict=True) if len(pair[1].pieces) <= 24),
        strict=True,
    )

    arrays = np.zeros((4, len(inputs), 24), np.int32)
    for row, laid_out in enumerate(inputs):
        arrays[:, row, : len(laid_out.pieces)] = [*laid_out, [1] * len(laid_out.pieces)]
    names = ("source", "source_positions", "source_roles", "source_examples")
    limits = np.array([2 * len(laid_out.pieces) + 8 for laid_out in inputs], np.int32)
    ids = (vocabulary.start_id, vocabulary.end_id)
    spec = SearchSpec(2, 1, 56, model.decode.length_penalty, *ids, Policy(0.0, None))

    @jax.jit
    def in_one_batch(params, alphabet, batch):
        cache = start_cache(model.transformer, params, batch, spec.beam, spec.steps)
        step = functools.partial(decode_step, model.transformer, params)
        return beam_search(step, cache, limits, alphabet, None, spec)

    alphabet = make_alphabet(vocabulary.piece_bytes())
    expected = in_one_batch(params, alphabet, dict(zip(names, arrays, strict=True)))

    sizes, advance = [], search_programs.advance
    monkeypatch.setattr(batching, "FEW_SENTENCES", 1)
    monkeypatch.setattr(
        search_programs, "advance", lambda *given: sizes.append(given[4].size) or advance(*given)
    )
    settings = dataclasses.replace(model.decode, beam=2, batch_size=2)
    searcher = Searcher(model.transformer, params, vocabulary)
    found = searcher.search([Query(source, "") for source in sources], settings, 1)
    assert [best.text for [best] in found] == [
        vocabulary.decode(pieces[0].tolist()) for pieces in expected.pieces
    ]
    np.testing.assert_allclose([best.score for [best] in found], expected.scores[:, 0], atol=1e-4)
    assert {-1, 1} <= set(np.sign(np.diff(sizes)))
