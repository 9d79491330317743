"""The T5 family on the tiny random models that transformers made: see `peers/run_t5.py`."""

import dataclasses
import json
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from marian_checks import forced_logits, largest_logit_difference

from data_pipeline.encoding.layout import lay_out
from data_pipeline.encoding.unknown import UNKNOWN, restore, unreadable_parts
from data_pipeline.morphology.words import clean
from lcmt_jax import Term, Translator
from lcmt_jax.inference.engine.searcher import Query, Searcher
from lcmt_jax.model.architectures.t5 import distance_buckets
from lcmt_jax.storage.model_folder import load_model
from lcmt_jax.storage.pretrained import convert
from lcmt_jax.training.loss import piece_losses

FIXTURES = Path(__file__).parents[1] / "fixtures" / "t5"
VARIANTS = ("t5", "v1.1", "madlad")
BOOK = "He buys a book."


@pytest.fixture(scope="module")
def models():
    return {name: convert(str(FIXTURES / name), "en", "cs") for name in VARIANTS}


@pytest.mark.parametrize("name", VARIANTS)
def test_the_logits_are_those_of_transformers(models, name):
    assert largest_logit_difference(models[name], FIXTURES / name / "expected.npz") < 1e-4


def test_format_3_opens_and_gives_the_same_logits():
    """The stored import of the variant v1.1. It must keep opening, so never resave it."""
    model = load_model(FIXTURES.with_name("model-format-3"))
    assert largest_logit_difference(model, FIXTURES / "v1.1" / "expected.npz") < 1e-4


def test_distances_fall_into_the_buckets_of_the_paper():
    """Worked by hand: 8 exact buckets, then 8 that each grow by the square root of two."""
    buckets = distance_buckets(16, 128)
    distances = [0, 7, 8, 11, 12, 16, 22, 23, 32, 64, 90, 91, 128]
    assert buckets[distances].tolist() == [0, 7, 8, 8, 9, 10, 10, 11, 12, 14, 14, 15, 15]


@pytest.mark.parametrize("name", ["t5", "v1.1"])
def test_the_cached_search_scores_as_the_whole_model_does(models, name):
    """It follows a beam's changes of parent, with distances beyond the last bucket."""
    model, vocabulary = models[name], models[name].vocabulary
    searcher = Searcher(model.transformer, model.params, vocabulary)
    slots = [["nový", "starý", "dobrý"], ["doktor", "nájemník"]] * 3
    [path] = searcher.search_lattices([Query(BOOK, "")], [slots], model.decode)
    settings = dataclasses.replace(model.decode, beam=3, length_penalty=0.0)
    [[best]] = searcher.search([Query(BOOK, "")], settings, 1)
    [found] = searcher._run([searcher._encode(Query(BOOK, ""))], settings)
    labels = [id_ for id_ in found.pieces[0].tolist() if id_ != vocabulary.end_id]
    labels += [vocabulary.end_id] * (not best.is_cut)
    log_probs = np.asarray(jax.nn.log_softmax(forced_logits(model, BOOK, labels)))
    assert best.score == pytest.approx(log_probs[np.arange(len(labels)), labels].sum(), rel=1e-4)
    assert all(word in slot for word, slot in zip(path, slots, strict=True))


def test_the_trainers_loss_goes_through_the_same_interface(models):
    model = models["v1.1"]
    pieces, positions, roles = lay_out(model.vocabulary, BOOK, [])
    labels = [*model.vocabulary.encode("Kupuje knihu."), model.vocabulary.end_id]
    rows = {
        **{"source": pieces, "source_positions": positions, "source_roles": roles},
        **{"target_inputs": [model.vocabulary.start_id, *labels[:-1]], "target": labels},
        **{"source_examples": [1] * len(pieces), "target_examples": [1] * len(labels)},
        "target_positions": range(len(labels)),
    }
    batch = {name: np.array([row]) for name, row in rows.items()}

    @jax.jit
    @jax.value_and_grad
    def loss(params):
        prediction = model.transformer.apply({"params": params}, batch)
        return piece_losses(params, prediction, batch, 0.0).sum()

    before, gradients = loss(model.params)
    log_probs = np.asarray(jax.nn.log_softmax(forced_logits(model, BOOK, labels)))
    assert float(before) == pytest.approx(
        -log_probs[np.arange(len(labels)), labels].sum(), rel=1e-4
    )
    assert loss(jax.tree.map(lambda p, g: p - 1e-3 * g, model.params, gradients))[0] < before


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_half_precision_stays_near(models, dtype):
    model = models["v1.1"]
    half = dataclasses.replace(model, settings=dataclasses.replace(model.settings, dtype=dtype))
    assert 0 < largest_logit_difference(half, FIXTURES / "v1.1" / "expected.npz") < 1


def test_a_stale_output_layer_of_a_tied_model_is_ignored(tmp_path):
    folder = shutil.copytree(FIXTURES / "t5", tmp_path / "t5")
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    stale = {"lm_head.weight": weights["shared.weight"] + 1}
    safetensors.numpy.save_file(weights | stale, folder / "model.safetensors")
    assert (
        largest_logit_difference(convert(str(folder), None, None), folder / "expected.npz") < 1e-4
    )


def test_a_config_as_transformers_5_writes_it(tmp_path):
    folder = shutil.copytree(FIXTURES / "v1.1", tmp_path / "v1.1")
    config = json.loads((folder / "config.json").read_text())
    config |= {"tie_word_embeddings": True, "scale_decoder_outputs": False}
    (folder / "config.json").write_text(json.dumps(config))
    assert (
        largest_logit_difference(convert(str(folder), None, None), folder / "expected.npz") < 1e-4
    )


@given(st.text(st.characters(codec="utf-8", exclude_characters="▁")) | st.just("<2de> </s> <pad>"))
def test_bytes_spell_any_text_and_no_text_becomes_a_symbol(models, text):
    vocabulary = models["madlad"].vocabulary
    plain = clean(text).translate(vocabulary._plain)
    assert vocabulary.decode(vocabulary.encode(text)) == plain
    assert all(vocabulary.piece_bytes()[id_] for id_ in vocabulary.encode(text))


@given(
    st.lists(st.sampled_from(["kniha", "Ölberg", "µm", "<", "🎉", "C:\\Temp", "日本", "x²", "a"]))
)
def test_a_copy_of_a_source_gets_back_all_that_the_vocabulary_lacks(models, words):
    vocabulary, source = models["t5"].vocabulary, " ".join(words)
    written = vocabulary.decode(vocabulary.encode(source))
    assert restore(written, source, [], vocabulary, lambda _: None, "") == source


@pytest.mark.parametrize(
    ("written", "source", "terms", "restored"),
    [
        ("?nderungen", "changes", ["Änderung"], "Änderungen"),
        ("?l nebo ?ra", "oil or era", [], "Öl nebo Ära"),
        ("b ? a, Mu?oz", "Muñoz: a < b", [], "b < a, Muñoz"),
        ("a ? b", "a or b", [], "a b"),
        ("ne...", "no…", [], "ne…"),
    ],
)
def test_unknown_pieces_are_filled_from_the_source_the_terms_or_the_lexicon(
    models, written, source, terms, restored
):
    def guess(spellings):
        return next((own for own in spellings if own in ("Öl", "Ära")), None)

    text = written.replace("?", UNKNOWN)
    assert restore(text, source, terms, models["t5"].vocabulary, guess, "ÄÖ") == restored


def test_what_must_be_copied_is_names_paths_and_symbols(models):
    source = "a naïve Muñoz has 5 µm in C:\\Temp\\x, 👍🏽 and Foo™."
    found = unreadable_parts(source, models["t5"].vocabulary)
    assert [part for part in found if part not in ("5", "Foo", ",")] == [
        *("Muñoz", "µm", "C:\\Temp\\x", "👍🏽", "™")
    ]


@pytest.mark.parametrize("mode", ["forced", "hybrid"])
@pytest.mark.slow
def test_even_random_weights_keep_every_term_and_symbol(models, mode):
    terms = [[Term("Þórsmörk", "book", inflect=False)], [Term("přilba", "book")], ["m²"]]
    sources = [BOOK, "He buys a book 🎉", BOOK]
    results = Translator(models["t5"]).translate(sources, terms, mode=mode, batch_size=3)
    of_random_weights = {"cut off at the length limit", "repeats itself"}
    assert [set(result.unmet) - of_random_weights for result in results] == [set()] * 3
    assert "Þórsmörk" in results[0].text
    assert "🎉" in results[1].text
    assert not any(UNKNOWN in result.text for result in results)
