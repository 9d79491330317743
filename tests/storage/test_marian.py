"""Importing the tiny models that Marian and transformers made: see `peers/make_fixtures.py`."""

import json
import shutil
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from marian_checks import forced_logits, largest_logit_difference

from data_pipeline.corpora.demo.grammar import Grammar
from data_pipeline.morphology.words import clean
from lcmt_jax import Translator
from lcmt_jax.commands.cli import main
from lcmt_jax.storage.model_folder import load_model
from lcmt_jax.training import prefetch

FIXTURES = Path(__file__).parents[1] / "fixtures" / "marian"
LANGUAGES = ("--source-lang=en", "--target-lang=cs")


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folders = {path.name: tmp_path_factory.mktemp(path.name) for path in FIXTURES.iterdir()}
    for name, folder in folders.items():
        assert main(["import-marian", str(FIXTURES / name), f"--output={folder}", *LANGUAGES]) == 0
    return folders


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copytree(FIXTURES / name, tmp_path / name)


@pytest.fixture
def attempt(lcmt, tmp_path):
    """The imported model, or the message."""

    def attempt(source, *flags):
        output = tmp_path / "out"
        shutil.rmtree(output, ignore_errors=True)
        status, _, err = lcmt("import-marian", source, "--output", output, *LANGUAGES, *flags)
        assert output.exists() == (status == 0)
        return err if status else load_model(output)

    return attempt


def expected_of(name):
    return json.loads((FIXTURES / name / "expected.json").read_text("utf-8"))


def loss_of(model, pairs):
    loss = 0
    for source, target in pairs:
        labels = [*model.vocabulary.encode(target), model.vocabulary.end_id]
        log_probs = jax.nn.log_softmax(
            np.pad(forced_logits(model, source, labels), [(0, 64 - len(labels)), (0, 0)])
        )
        loss -= np.asarray(log_probs)[np.arange(len(labels)), labels].sum()
    return loss


@pytest.mark.parametrize("is_stored", [False, True])
def test_greedy_search_writes_what_marian_wrote(imported, is_stored):
    """The stored import is a model folder of format 2. It must keep opening, so never resave it."""
    folder = FIXTURES.with_name("model-format-2") if is_stored else imported["post-norm"]
    expected = expected_of("post-norm")["greedy"]
    results = Translator.load(folder).translate(list(expected), mode="none", beam=1)
    assert [result.text for result in results] == list(expected.values())


@pytest.mark.parametrize("name", ["post-norm", "pre-norm"])
def test_the_loss_is_the_one_that_marian_validated(imported, name):
    """Marian 1.12 decodes pre-norm otherwise than it trains it, so only its loss is a guide."""
    expected = expected_of(name)
    assert loss_of(load_model(imported[name]), expected["pairs"]) == pytest.approx(
        expected["loss"], rel=1e-4
    )


def test_a_pre_norm_model_of_an_early_marian_has_raw_keys(attempt, copy):
    rewrite_options(path := copy("pre-norm") / "model.npz", "version: v1.12", "version: v1.9")
    expected = expected_of("pre-norm")
    assert loss_of(attempt(path), expected["pairs"]) > 1.5 * expected["loss"]
    assert not attempt(path, "--pre-norm-keys=normalised").settings.raw_keys


def rewrite_options(path, old, new):
    arrays = dict(np.load(path))
    options = arrays["special:model.yml"].tobytes().replace(old.encode(), new.encode())
    np.savez(path, **arrays | {"special:model.yml": np.frombuffer(options, np.int8)})


def test_the_logits_are_those_of_transformers(imported):
    model = load_model(imported["transformers"])
    assert largest_logit_difference(model, FIXTURES / "transformers" / "expected.npz") < 1e-4


def test_the_output_stops_at_marians_limit(imported):
    model = load_model(imported["pre-norm"])
    bias = model.params["output_bias"].copy()
    bias[model.vocabulary.end_id] = -100
    endless = Translator(model).with_params(model.params | {"output_bias": bias})
    [result] = endless.translate(["He greets anglers."], mode="none", beam=1)
    assert len(result.text.split()) == 3 * (3 + 1)


@pytest.mark.parametrize("mode", ["forced", "hybrid"])
def test_terms_are_enforced_at_once_even_in_letters_that_the_model_lacks(imported, mode):
    terms = [["Þórsmörk"], ["m²", "<sep>"], ["přilba"]]
    translator = Translator.load(imported["post-norm"])
    results = translator.translate(["He buys a book."] * 3, terms, mode=mode, beam=2, batch_size=3)
    # A model this small loops.
    assert [set(result.unmet) - {"repeats itself"} for result in results] == [set()] * 3


@pytest.fixture(scope="module")
def vocabularies(imported):
    return [load_model(folder).vocabulary for folder in imported.values()]


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="▁")) | st.just("… >>ces<< </s> <pad>")
)
def test_any_term_survives_and_no_text_becomes_a_symbol(vocabularies, text):
    for vocabulary in vocabularies:
        assert vocabulary.decode(vocabulary.encode_phrase(text)) == clean(text)
        known = set(vocabulary.encode(text)) - {vocabulary.unknown_id}
        assert all(vocabulary.piece_bytes()[id_] for id_ in known)


@pytest.mark.slow
def test_fine_tuning_cuts_each_side_with_its_own_pieces_and_keeps_the_tag(
    lcmt, imported, write, tmp_path, monkeypatch
):
    grammar, batches = Grammar(0), []
    sentences = dict(sentence[:2] for sentence in (grammar.sentence() for _ in range(60)))
    memory = write("memory.tsv", "".join(f"{a}\t{b}\n" for a, b in sentences.items()))
    split = prefetch.split_batch
    monkeypatch.setattr(prefetch, "split_batch", lambda b, *a: batches.append(b) or split(b, *a))
    settings = {
        **{"init_from": imported["transformers"], "data.corpus": memory, "train.steps": 2},
        **{"constraints.swap_rate": 0, "constraints.form": "surface", "constraints.end_rate": 1},
        **{"train.optimizer": "adam", "batch.rows": 4, "decode.beam": 1, "test.modes": "learned"},
    }
    flags = [f"--config.{key}={value}" for key, value in settings.items()]
    status, _, err = lcmt(
        "train", "--config=lemma_suffix:finetune", "--workdir", tmp_path / "run", *flags
    )
    assert (status, "memory.tsv: kept" in err) == (0, True)
    parent, child = load_model(imported["transformers"]), load_model(tmp_path / "run" / "model")
    assert (child.term_form, child.truecase, child.output_limit) == ("surface", False, (3, 0))
    assert child.settings.activation == "swish"
    vocabulary, terms_seen = parent.vocabulary, 0
    for batch in batches:
        for row in range(4):
            source, roles, target = (
                batch[name][row][batch[f"{name[:6]}_examples"][row] == 1]
                for name in ("source", "source_roles", "target")
            )
            text = vocabulary.decode(source[roles == 0])
            laid_out = [*vocabulary.opening_ids, *vocabulary.encode(text), vocabulary.end_id]
            assert source[roles == 0].tolist() in (laid_out, laid_out[:-1])
            assert target[:-1].tolist() == vocabulary.encode_phrase(sentences[text])
            pieces = set(source[roles == 1]) - {
                vocabulary.separator_id,
                vocabulary.between_terms_id,
            }
            assert pieces <= set(target)
            terms_seen += bool(pieces)
    assert terms_seen


def test_the_latest_model_is_found_among_what_training_leaves(attempt, copy):
    folder = copy("post-norm")
    for name in (
        "model.npz.optimizer.npz",
        "model.iter10.npz",
        "model.npz.best-bleu.npz",
        "model.npz.orig.npz",
    ):
        (folder / name).write_bytes(b"not this one")
    decoder = folder / "model.npz.decoder.yml"
    decoder.write_text(decoder.read_text().replace("vocab.spm", "/moved/away/vocab.spm"))
    assert attempt(folder).decode.beam == 4
    assert "is damaged" in attempt(folder / "model.iter10.npz")
    shutil.copy(folder / "model.npz", folder / "other.npz")
    assert "several models (model.npz, other.npz)" in attempt(folder)


def test_opus_mts_layout_of_a_table_and_two_segmenters(attempt, copy):
    folder = copy("post-norm")
    expected = attempt(folder).vocabulary
    pieces = [piece.decode().replace(" ", "▁") for piece in expected.piece_bytes()[2:120]]
    table = enumerate(["</s>", "<unk>", *pieces])
    (folder / "opus.vocab.yml").write_text("".join(f"{json.dumps(p)}: {n}\n" for n, p in table))
    (folder / "model.npz.decoder.yml").unlink()
    (folder / "vocab.spm").rename(folder / "source.spm")
    assert "as source.spm and target.spm" in attempt(folder)
    shutil.copy(folder / "source.spm", folder / "target.spm")
    assert attempt(folder).vocabulary.encode("He buys a book.") == expected.encode(
        "He buys a book."
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("type: transformer", "type: s2s", "type is 's2s'"),
        ("autoreg: self-attention", "autoreg: rnn", "transformer-decoder-autoreg is 'rnn'"),
        ("tied-embeddings-all: true", "tied-embeddings-all: false", "tied-embeddings-all is False"),
        ("postprocess: dan", "postprocess: dhn", "transformer-postprocess is 'dhn'"),
        ("enc-depth: 2", "enc-depth: 1", "does not (encoder_l2_ffn_W1, "),
        ("enc-depth: 2", "enc-depth: 3", "has no tensor encoder_l3_self_Wq"),
        ("dim-ffn: 32", "dim-ffn: 64", "feed_forward/contract/kernel is (32, 16)"),
    ],
)
def test_what_a_native_model_has_that_is_not_supported_is_named(attempt, copy, old, new, message):
    rewrite_options(path := copy("post-norm") / "model.npz", old, new)
    assert message in attempt(path)


def test_what_a_hugging_face_model_has_that_is_not_supported_is_named(attempt, copy, monkeypatch):
    folder = copy("transformers")
    weights = safetensors.numpy.load_file(path := folder / "model.safetensors")
    for name, message in (
        ("model.encoder.layernorm_embedding.weight", "(model.encoder.layernorm_embedding.weight)"),
        ("model.encoder.embed_tokens.weight", "differs from model.shared.weight"),
        ("model.decoder.embed_positions.weight", "is not the usual sinusoids"),
    ):
        safetensors.numpy.save_file(weights | {name: weights["model.shared.weight"] + 1}, path)
        assert message in attempt(folder)
    path.rename(folder / "pytorch_model.bin")
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "extra [torch]" in attempt(folder)
    (folder / "config.json").write_text('{"model_type": "bart"}')
    assert "model_type is 'bart'" in attempt(folder)


def test_a_stale_output_layer_is_ignored_as_the_embeddings_are_tied(attempt, copy):
    folder = copy("transformers")
    weights = safetensors.numpy.load_file(path := folder / "model.safetensors")
    safetensors.numpy.save_file(
        weights | {"lm_head.weight": weights["model.shared.weight"] + 1}, path
    )
    assert largest_logit_difference(attempt(folder), folder / "expected.npz") < 1e-4


def test_opus_mt_reads_plain_punctuation_and_marian_by_itself_does_not(imported):
    opus, native = (load_model(imported[name]).vocabulary for name in ("transformers", "post-norm"))
    curly, plain = "He buys a “book” – it’s new…", 'He buys a "book" - it\'s new...'
    assert opus.encode(curly) == opus.encode(plain)
    assert opus.encode("He buys…") == opus.encode("He buys...") != opus.encode("He buys ☃")
    assert native.encode("He buys…") != native.encode("He buys...")


def test_the_language_tag_follows_the_target_language(attempt):
    source = FIXTURES / "transformers"
    ids = json.loads((source / "vocab.json").read_text())
    assert attempt(source).vocabulary.opening_ids == [ids[">>ces<<"]]
    assert attempt(source, "--language-tag=>>slk<<").vocabulary.opening_ids == [ids[">>slk<<"]]
    assert "no tag for de; give --language-tag with one of: slk ces" in attempt(
        source, "--target-lang=de"
    )


def test_a_hub_name_fetches_weights_and_vocabulary_only(attempt, monkeypatch):
    calls = []

    def download(name, allow_patterns):
        calls.append((name, allow_patterns))
        if name != "owner/model":
            raise ConnectionError
        return FIXTURES / "transformers"

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert attempt("owner/model").settings.width == 8
    [(_, patterns)] = calls
    assert {Path(pattern).suffix for pattern in patterns} == {".json", ".spm", ".safetensors"}
    assert "hub did not give it (ConnectionError)" in attempt("owner/other")
    assert "is no Marian model" in attempt("nowhere")


def test_an_existing_folder_is_never_overwritten(lcmt, imported):
    status, _, err = lcmt(
        "import-marian", FIXTURES / "pre-norm", "--output", imported["post-norm"], *LANGUAGES
    )
    assert (status, "is not empty" in err) == (2, True)
