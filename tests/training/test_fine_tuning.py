"""Fine-tuning a pretrained model: T5's inputs, frozen weights, the run's length and its verdict."""

import dataclasses
import json
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest

from data_pipeline.encoding.layout import InputTerm, Layout, lay_out
from data_pipeline.terminology.terms import Request, Term
from lcmt_jax.commands.load_config import load_config, to_experiment
from lcmt_jax.experiment.parent_comparison import format_comparison
from lcmt_jax.experiment.parents import interpolated
from lcmt_jax.experiment.recipe import with_length
from lcmt_jax.inference.context import Context
from lcmt_jax.inference.input_terms import TermFormatter
from lcmt_jax.inference.options import TranslationOptions
from lcmt_jax.model.interface import Prediction
from lcmt_jax.storage.model_folder import load_model
from lcmt_jax.training.loss import piece_losses
from lcmt_jax.training.optimizer import make_optimizer, merged, split_frozen

FIXTURES = Path(__file__).parents[1] / "fixtures"
TUNED = FIXTURES / "model-format-5"
"""The tiny T5 of `model-format-3` with vectors for the roles. It must keep opening as it is."""


@pytest.fixture(scope="module")
def finetune():
    flags = ["--config.init_from=parent", "--config.data.corpus=memory"]
    return to_experiment(load_config("lemma_suffix:finetune", flags))


def test_format_5_opens_with_its_layout_and_its_vectors():
    model = load_model(TUNED)
    assert (model.layout.integration, model.term_form) == ("inline", "lemma")
    assert model.params["factors"][:, 0].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("options", "reads"),
    [({"mode": "learned"}, True), ({}, False), ({"term_form": "lemma"}, True)],
)
def test_hybrid_gives_a_tuned_t5_its_terms_only_if_asked(options, reads):
    context = Context.of(load_model(TUNED), None, None, TranslationOptions(**options))
    assert context.reads_terms == reads


def test_a_shifted_term_is_equally_far_from_every_word_of_t5s_input():
    model = load_model(TUNED)

    def bias(layout):
        laid_out = lay_out(model.vocabulary, "a dog runs", ["dog"], layout)
        found = model.transformer.apply(
            {"params": model.params}, np.array([laid_out.positions]), method="_source_bias"
        )
        return np.asarray(found)[0, 0], laid_out.roles.index(1)

    (shifted, start), (unshifted, _) = bias(Layout()), bias(Layout(shift=False))
    table = model.params["encoder_positions"]["embedding"][:, 0]
    assert set(shifted[start:, :start].ravel()) == {table[len(table) // 2 - 1]}
    assert set(shifted[:start, start:].ravel()) == {table[-1]}
    np.testing.assert_array_equal(shifted[:start, :start], unshifted[:start, :start])
    assert unshifted[start, start - 1] == table[1]


@pytest.mark.parametrize(("integration", "words"), [("suffix", None), ("inline", range(2, 4))])
def test_a_term_inside_another_is_not_read_twice(translator, phrases, integration, words):
    source = translator.model.source_lemmatizer
    terms = (Term(("log",), source="log"), Term(("log úloh",), source="task log"))
    formatter = TermFormatter("canonical", Layout(integration), phrases, source, "cs")
    request = formatter.validated(Request("Open the task log.", terms), enforced=False)
    assert formatter.of(request) == [InputTerm(("log úloh",), words)]


def test_freezing_keeps_the_position_tables_and_attention_trainable():
    params = load_model(TUNED).params
    trained, frozen = split_frozen(params, ("embedding", "feed_forward"))
    assert {"embedding", "output_embedding", "output_bias"} <= frozen.keys() - trained.keys()
    assert {"encoder_positions", "factors"} <= trained.keys() - frozen.keys()
    assert (list(trained["encoder_0"]), list(frozen["encoder_0"])) == (
        ["attention"],
        ["feed_forward"],
    )
    jax.tree.map(np.testing.assert_array_equal, merged(trained, frozen), params)


def test_adafactor_moves_each_weight_by_the_same_share(finetune):
    changes = {"optimizer": "adafactor", "learning_rate": 1e-3, "warmup_steps": 1, "steps": 9}
    optimizer = make_optimizer(dataclasses.replace(finetune.train, embedding_size=20, **changes))
    params = {"small": np.full(3, 0.05), "large": np.full(3, 5.0), "segment": np.zeros(3)}
    params = jax.tree.map(np.float32, params)
    gradients = jax.tree.map(np.ones_like, params)
    updates, _ = jax.jit(lambda: optimizer.update(gradients, optimizer.init(params), params))()
    found = {name: float(update[0]) for name, update in updates.items()}
    assert found == pytest.approx({"small": -0.0005, "large": -0.05, "segment": -0.2}, rel=1e-4)


def test_the_softmax_can_run_over_some_pieces_alone():
    params = {"embedding": np.log([[1.0], [3.0], [4.0]]), "output_bias": np.zeros(3)}
    prediction, batch = Prediction(np.ones((1, 1, 1)), None), {"target": np.array([[1]])}
    losses = (piece_losses(params, prediction, batch, 0, pieces) for pieces in ((), (0, 1)))
    assert [np.exp(-loss.item()) for loss in losses] == pytest.approx([3 / 8, 3 / 4])


@pytest.mark.parametrize(
    ("pairs", "weights", "steps", "expected"),
    [
        (2000, 60e6, 0, (336, 84)),  # A pass is 2,000 * 24 / (6 * 96) steps.
        (40, 60e6, 0, (8, 25)),
        (30_000, 60e6, 0, (1500, 1250)),
        (30_000, 2e6, 0, (3000, 1250)),
        (2000, 60e6, 7000, (7000, 84)),
    ],
)
def test_the_length_of_a_run_follows_from_the_corpus(finetune, pairs, weights, steps, expected):
    prepared = SimpleNamespace(counts={"kept": pairs}, target_pieces_a_pair=24)
    parent = SimpleNamespace(params={"all": np.broadcast_to(0, int(weights))})
    settings = dataclasses.replace(finetune.train, steps=steps)
    settings = with_length(settings, finetune.stream, prepared, parent)
    assert (settings.steps, settings.validate_every) == expected


def test_the_saved_weights_lie_between_the_tuned_ones_and_the_parents():
    parent = SimpleNamespace(params={"layer": {"kernel": np.array([0.0, 10.0])}})
    tuned = {"layer": {"kernel": np.array([4.0, 2.0])}, "segment": np.array([8.0])}
    saved = interpolated(tuned, parent, 0.25)
    assert (saved["layer"]["kernel"].tolist(), saved["segment"].tolist()) == ([3, 4], [8])


@pytest.mark.parametrize(
    ("with_terms", "p_value", "verdict"),
    [
        (29, 0.01, "WORSE than its parent: +1.0 BLEU without terms and -1.0 BLEU with terms."),
        (32, 0.01, "is better than its parent"),
        (32, 0.3, "is not clearly better"),
    ],
)
def test_the_verdict_is_plain(with_terms, p_value, verdict):
    def both(bleu):
        rest = {"chrf": 50, "cvg": None}
        return {"parent": {"bleu": 30, **rest}, "tuned": {"bleu": bleu, **rest}, "p_value": p_value}

    assert verdict in format_comparison({"none": both(31), "hybrid": both(with_terms)})


@pytest.mark.slow
@pytest.mark.parametrize("config", ["lemma_suffix", "lemma_inline"])
def test_t5_is_tuned_from_its_hugging_face_folder_until_validation_falls(
    lcmt, write, tmp_path, monkeypatch, config
):
    nouns = {"file": "Datei", "page": "Seite", "row": "Zeile", "list": "Liste"}
    lines = (f"Open the {a} {n}\tÖffne die {b} {n}\n" for a, b in nouns.items() for n in range(9))
    scores = iter([1, 2, 0])
    monkeypatch.setattr(
        "lcmt_jax.experiment.fit._validator", lambda *_: lambda _: {"bleu": next(scores)}
    )
    settings = {
        **{"init_from": FIXTURES / "t5" / "t5", "data.corpus": write("m.tsv", "".join(lines))},
        **{"data.target_lang": "de", "train.optimizer": "adafactor", "train.frozen": "embedding"},
        **{"train.steps": 9, "train.validate_every": 2, "decode.beam": 1, "test.modes": "learned"},
    }
    flags = [f"--config.{key}={value}" for key, value in settings.items()]
    command = ("train", f"--config={config}:finetune", "--workdir", tmp_path / "run", *flags)
    status, out, err = lcmt(*command)
    assert status == 0, err
    assert "than its parent" in out
    assert [path.name for path in (tmp_path / "run" / "checkpoints").glob("[0-9]*")] == ["6"]
    assert lcmt(*command)[:2] == (0, out)  # A run that has stopped does not train again.

    assert (
        lcmt("import", settings["init_from"], "--output", tmp_path / "t5", "--target-lang", "de")[0]
        == 0
    )
    parent, tuned = load_model(tmp_path / "t5"), load_model(tmp_path / "run" / "model")
    np.testing.assert_array_equal(tuned.params["embedding"], parent.params["embedding"])
    kernels = (m.params["decoder_0"]["attention"]["key"]["kernel"] for m in (parent, tuned))
    assert not np.array_equal(*kernels)
    assert tuned.vocabulary.opening_ids == parent.vocabulary.opening_ids
    assert json.loads((tmp_path / "run" / "metrics.json").read_text())["parent"].keys() == {"none"}
