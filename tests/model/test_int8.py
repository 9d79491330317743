"""Weights in int8, the shortlist of the vocabulary, and packed rescoring."""

import dataclasses
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest
from marian_checks import largest_logit_difference

from data_pipeline.encoding.layout import lay_out
from lcmt_jax import InputError, Translator
from lcmt_jax.inference.engine.rescoring import Pair, force
from lcmt_jax.inference.engine.searcher import Query, Searcher
from lcmt_jax.inference.engine.shortlist import Shortlist
from lcmt_jax.model.quantization import int8_product, quantize
from lcmt_jax.storage.model_folder import load_model, save_model

FIXTURES = Path(__file__).parents[1] / "fixtures"
STORED = FIXTURES / "model-format-4"
"""`model-format-3` in int8. It must keep opening, so never resave it."""


def test_the_product_worked_by_hand():
    layer = quantize({"a": {"kernel": np.array([[2.54, 0.0], [-1.0, 0.0]])}})["a"]
    assert layer["kernel"].tolist() == [[127, -50], [0, 0]]
    # In the second row, 0.3 is rounded to 0: each row has its own scale.
    found = int8_product(np.array([[1.27, 0.5], [127, 0.3], [0, 0]]), *layer.values())
    np.testing.assert_allclose(found, [[2.7258, 0], [322.58, 0], [0, 0]], rtol=1e-5)


def test_format_4_opens_mapped_from_disk_with_nearly_the_logits_of_transformers(tmp_path):
    model, expected = load_model(STORED), FIXTURES / "t5" / "v1.1" / "expected.npz"
    assert (
        1e-4 < largest_logit_difference(model, expected) < 0.1 * np.load(expected)["logits 0"].max()
    )
    save_model(load_model(FIXTURES / "model-format-3").in_dtype("int8", ""), tmp_path)
    again = load_model(tmp_path)
    jax.tree.map(np.testing.assert_array_equal, again.params, model.params)
    assert not again.params["embedding"].flags.writeable


def test_an_int8_folder_is_checked_and_cannot_be_float_again(tmp_path):
    with pytest.raises(InputError, match="is stored in int8; for float32, use the model"):
        Translator.load(STORED, dtype="float32")
    weights = shutil.copytree(STORED, tmp_path / "copy") / "weights.safetensors"
    whole = weights.read_bytes()
    for damaged in (whole[:-1] + bytes([whole[-1] ^ 1]), whole[:-9]):
        weights.write_bytes(damaged)
        with pytest.raises(InputError, match=r"weights\.safetensors: is damaged"):
            load_model(weights.parent)


def test_a_trained_model_translates_in_int8_only_when_asked(model_folder, translator):
    assert translator.model.params["embedding"].dtype == np.float32
    int8 = Translator.load(model_folder, dtype="int8")
    assert int8.model.params["decoder_0"]["attention"]["query"]["kernel"].dtype == np.int8
    [result] = int8.translate(["She comes with a helmet."], [["přilba"]], mode="learned")
    assert result.text == "Přichází s přilbou."


def test_a_shortlist_scores_its_pieces_and_a_sentences_own():
    model = load_model(STORED)
    vocabulary, settings = model.vocabulary, dataclasses.replace(model.decode, beam=1)
    whole = Searcher(model.transformer, model.params, vocabulary)
    query, slots = Query("He buys a book.", ""), [["nový", "starý"], ["doktor", "nájemník"]]
    [[best]], [path] = (
        whole.search([query], settings, 1),
        whole.search_lattices([query], [slots], settings),
    )
    # Greedy search is the same over any part of the vocabulary that has the pieces it chose.
    needed = {*vocabulary.encode_phrase(best.text), vocabulary.unknown_id}
    listed = {vocabulary.start_id, vocabulary.end_id, *range(0, vocabulary.size, 2)}
    assert needed - listed
    short = Searcher(
        model.transformer, model.params, vocabulary, shortlist=Shortlist(np.array(sorted(listed)))
    )
    [[without]], [[given]] = (
        short.search([q], settings, 1) for q in (query, query._replace(words=best.text.split()))
    )
    assert (given.text == best.text, without.text == best.text) == (True, False)
    assert short.search_lattices([query], [slots], settings) == [path]


def test_packed_pairs_score_as_they_do_alone(translator):
    model, vocabulary = translator.model, translator.model.vocabulary
    texts = [("He buys a book.", "Kupuje knihu."), ("She comes.", "Přichází s novou přilbou.")] * 9
    pairs = [
        Pair(
            lay_out(vocabulary, s, []),
            [vocabulary.start_id, *vocabulary.encode_phrase(t), vocabulary.end_id],
        )
        for s, t in texts
    ]
    params = Searcher(model.transformer, model.params, vocabulary).params
    packed = dict(force(model.transformer, params, pairs))
    alone = [next(force(model.transformer, params, [pair]))[1] for pair in pairs[:2]]
    assert sorted(packed) == list(range(len(pairs)))
    for index, found in packed.items():
        jax.tree.map(
            lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), found, alone[index % 2]
        )
