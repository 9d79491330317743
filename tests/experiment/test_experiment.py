"""Whole runs of a model far too small to be any good."""

import dataclasses
import hashlib
import json
import shutil
import subprocess

import filelock
import numpy as np
import pytest
from tiny_runs import contents, flags

from data_pipeline.corpora.corpus import open_corpus
from data_pipeline.preparation.prepare import Preparation, PrepareSettings
from lcmt_jax.commands.cli import main
from lcmt_jax.commands.load_config import SHIPPED, load_config, to_experiment
from lcmt_jax.evaluation.test_sets import load_split
from lcmt_jax.experiment.inputs import open_inputs
from lcmt_jax.storage.model_folder import load_model
from lcmt_jax.training.saved_curves import read_curves


@pytest.fixture(scope="module")
def finished(corpus, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("run")
    assert main(flags(corpus, workdir)) == 0
    return workdir


def test_a_finished_run_only_reprints(lcmt, corpus, finished):
    before = contents(finished)
    status, out, err = lcmt(*flags(corpus, finished))
    assert status == 0
    assert "sampled from the references" in out
    assert "tok:13a" in out
    assert "Translating" not in err
    assert contents(finished) == before
    systems = json.loads((finished / "metrics.json").read_text())["systems"]
    assert list(systems) == ["none", "learned", "forced", "hybrid"]
    assert systems["forced"]["cvg_l"] == 100
    saved = [finished / "translations" / f"test.{name}" for name in ("terms.jsonl", "forced.txt")]
    again = lcmt(
        "evaluate", "--test", saved[0], "--hypotheses", saved[1], "--target-lang=cs", "--json"
    )
    assert json.loads(again[1])["systems"][str(saved[1])]["diff"] == systems["forced"]["diff"]


def test_a_run_resumes_from_its_folder_alone(lcmt, finished):
    before = contents(finished)
    status, out, err = lcmt("train", "--workdir", finished)
    assert (status, "tok:13a" in out, contents(finished) == before) == (0, True, True)
    assert "model.width=16" in err


def test_a_run_keeps_what_its_report_needs(lcmt, finished, tmp_path):
    metrics = json.loads((finished / "metrics.json").read_text())
    assert [step for step, _ in metrics["curves"]["valid/bleu"]] == [3, 6]
    assert [step for step, _ in metrics["curves"]["train/loss"]] == [6]
    forced = metrics["systems"]["forced"]
    assert sum(band["terms"] for band in forced["by_frequency"].values()) == forced["terms"]
    assert lcmt("report", finished, "--output", tmp_path / "report.html")[0] == 0
    line = (finished / "translations" / "test.forced.txt").read_text("utf-8").splitlines()[0]
    assert json.dumps(line, ensure_ascii=False)[:12] in (tmp_path / "report.html").read_text(
        "utf-8"
    )

    events = shutil.copytree(finished / "tensorboard", tmp_path / "cut")
    [file] = events.iterdir()
    file.write_bytes(file.read_bytes()[:-5])
    assert [step for step, _ in read_curves(events)["valid/cvg_l"]] == [3]


@pytest.mark.slow
def test_a_run_resumes_exactly_before_its_constraints_begin(lcmt, corpus, finished, tmp_path):
    command = [*flags(corpus, tmp_path), "--config.constraints.delay=0.7"]
    assert lcmt(*command)[0] == 0
    weights = (tmp_path / "model/weights.safetensors").read_bytes()
    assert weights != (finished / "model/weights.safetensors").read_bytes()
    shutil.rmtree(tmp_path / "checkpoints" / "6")
    (tmp_path / "model/weights.safetensors").unlink()
    assert "Resuming from step 3" in lcmt(*command)[2]
    assert (tmp_path / "model/weights.safetensors").read_bytes() == weights


def test_resuming_past_a_damaged_checkpoint_is_exact_and_recorded(lcmt, corpus, finished, tmp_path):
    workdir = shutil.copytree(finished, tmp_path / "run")
    largest = max(contents(workdir / "checkpoints" / "6"), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[::-1])
    _, _, err = lcmt(*flags(corpus, workdir))
    assert "checkpoints/6: is damaged" in err
    assert "Resuming from step 3" in err

    first, second = json.loads((workdir / "provenance.json").read_text())
    assert (first["from_step"], second["from_step"], second["seed"]) == (0, 3, 0)
    assert second["config"]["model.width"] == 16
    assert second["packages"]["numpy"] == np.__version__
    assert hashlib.sha256((corpus / "train.cs").read_bytes()).hexdigest() in str(
        second["checksums"]
    )
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=SHIPPED, capture_output=True, text=True)
    assert (second["commit"] or "") == head.stdout.strip()

    from orbax.checkpoint import StandardCheckpointer

    states = [
        StandardCheckpointer().restore(run / "checkpoints" / "6" / "state")
        for run in (finished, workdir)
    ]
    np.testing.assert_equal(*states)
    assert (workdir / "model/weights.safetensors").read_bytes() == (
        finished / "model/weights.safetensors"
    ).read_bytes()


@pytest.mark.slow
def test_fine_tuning_starts_from_the_given_model(lcmt, corpus, model_folder, tmp_path):
    changes = {
        "test.modes": "none",
        "test.term_forms": "",
        "init_from": model_folder,
        "train.steps": 1,
        "train.optimizer": "adam",
    }
    assert lcmt(*flags(corpus, tmp_path, **changes), "--config=surface_suffix")[0] == 0
    parent, child = load_model(model_folder), load_model(tmp_path / "model")
    assert child.vocabulary.serialized == parent.vocabulary.serialized
    assert child.settings == dataclasses.replace(parent.settings, dropout=0.1)
    assert (parent.term_form, child.term_form) == ("lemma", "surface")
    assert 0 < np.abs(child.params["embedding"] - parent.params["embedding"]).max() < 1e-3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("--config.seed=1", "holds another experiment, whose seed is 0, not 1"),
        ("--config=baseline", "holds another experiment"),
        ("--config.train.steps=2", "is already at step 6"),
        ("--config.train.stepz=2", "did you mean --config.train.steps?"),
        ("--config.train.steps=many", "give a whole number"),
        ("--config.batch.rows=0", "must be at least 1"),
        ("--config.model.dropout=nan", "config.model.dropout is nan"),
        ("--config.model.norm=mid", "use one of pre, post"),
        ("--config.model.heads=3", "multiple of model.heads"),
        ("--config.data.target_udpipe=none.udpipe", "none.udpipe: is missing"),
        ("--config.data.corpus=nowhere", "'nowhere' does not exist"),
        ("--config.init_from=nowhere", "is not a model folder"),
        ("--config=lemma_suffix:huge", "no preset 'huge'"),
        ("--config.preset=small", "give it as --config=NAME:PRESET"),
        ("--config=lemma_suffix:paper", "lemmatises with UDPipe"),
        ("--hosts=2", "give --coordinator HOST:PORT"),
        ("--config.data.test=wmt99", "no test set 'wmt99' for en-cs; use one of"),
        ("--config.data.corpus=tfds:no_such_set", "See the TFDS catalogue"),
        ("--config=other", "one of baseline, baseline_suffix, dict_lemma"),
        ("--config=dict_lemma", "set data.dictionary"),
        ("--config.constraints.integration=factors", "which a random span lacks"),
        ("--config.test.modes=none,best", "use one of none, learned"),
        ("--config.data.exclude=nothing.jsonl", "nothing.jsonl: cannot be read"),
    ],
)
def test_a_mistake_is_one_line_and_overwrites_nothing(lcmt, corpus, finished, change, message):
    before = contents(finished)
    status, out, err = lcmt(*flags(corpus, finished), change)
    assert (status, out) == (2, "")
    assert message in err
    assert len(err.splitlines()) == 1
    assert contents(finished) == before


def test_a_finished_run_without_checkpoints_keeps_its_model(lcmt, corpus, finished, tmp_path):
    workdir = shutil.copytree(finished, tmp_path / "run")
    shutil.rmtree(workdir / "checkpoints")
    before = contents(workdir)
    status, _, err = lcmt(*flags(corpus, workdir))
    assert (status, "its checkpoints are gone" in err) == (2, True)
    assert contents(workdir) == before


def test_unequal_files_leave_the_workdir_free_for_the_corrected_run(lcmt, corpus, tmp_path):
    broken = shutil.copytree(corpus, tmp_path / "corpus")
    (broken / "train.cs").write_text("Jedna.\n")
    status, _, err = lcmt(*flags(broken, tmp_path / "run"))
    assert status == 2
    assert "train.cs has 1 lines" in err
    assert not contents(tmp_path / "run")


def test_a_finished_run_scores_more_test_sets_and_warns_of_training_sentences(
    lcmt, corpus, finished, write, tmp_path
):
    workdir = shutil.copytree(finished, tmp_path / "run")
    source, reference = (
        (corpus / f"train.{x}").read_text("utf-8").split("\n")[0] for x in ("en", "cs")
    )
    leaked = write(
        "leaked.jsonl",
        json.dumps({"source": source, "reference": reference, "terms": ["obec"]}) + "\n",
    )
    leaked.write_text(leaked.read_text() * 2)
    changes = {
        "test.sets": leaked,
        "test.modes": "learned",
        "test.move_terms": True,
        "test.split": "valid",
    }
    status, out, err = lcmt(*flags(corpus, workdir, **changes))
    assert (status, "leaked.jsonl: 2 sentences" in out, "add it to data.exclude" in err) == (
        0,
        True,
        True,
    )
    for name in ("valid.learned", "leaked.learned", "leaked.learned-moved"):
        assert (workdir / "translations" / f"{name}.txt").is_file()
    refusal = lcmt(*flags(corpus, workdir, **{"data.exclude": leaked}))[2]
    assert f"whose training text is different (it had data.corpus={corpus})" in refusal

    inputs = open_inputs(
        to_experiment(
            load_config("baseline", flags(corpus, workdir, **{"data.exclude": leaked})[2:])
        )
    )
    settings = PrepareSettings(400, "bpe", False, 60, 1000, False, False)
    counts = Preparation(inputs.corpus, inputs[1:3], settings).finish().counts
    pairs = list(inputs.corpus.pairs("train"))
    shared = sum(s == source or t == reference for s, t in pairs)
    assert (counts["excluded"], counts["kept"]) == (shared, len(pairs) - shared)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ("1\n1\n", "train.weights:3: has fewer lines"),
        ("1\n-2\n", "train.weights:2: '-2' is no weight"),
        ("nan\n", "train.weights:1: 'nan'"),
    ],
)
def test_bad_sentence_weights_are_named(lcmt, corpus, tmp_path, weights, message):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    (copy / "train.weights").write_text(weights)
    assert message in lcmt(*flags(copy, tmp_path / "run"))[2]


def test_terms_for_the_other_direction_are_not_used(czech, caplog):
    demo = open_corpus("demo", "en", "cs")
    assert not load_split(demo, "valid", czech).terms_sampled
    assert load_split(open_corpus(str(demo.folder), "cs", "en"), "valid", czech).terms_sampled
    assert "valid.terms.jsonl: is not used" in caplog.text


def test_a_workdir_in_use_is_refused(lcmt, corpus, finished):
    with filelock.FileLock(finished / ".lock"):
        assert "another run is using it" in lcmt(*flags(corpus, finished))[2]


def test_a_broken_config_file_is_named_with_its_line(lcmt, write):
    text = (SHIPPED / "baseline.py").read_text().replace("constraints.source", "constraints.sauce")
    line = 1 + text[: text.index("sauce")].count("\n")
    assert f"mine.py:{line}: " in lcmt("train", "--config", write("mine.py", text))[2]


def test_the_preset_paper_is_the_papers_recipe():
    overrides = [f"--config.data.{key}=x" for key in ("corpus", "source_udpipe", "target_udpipe")]
    paper = to_experiment(load_config("lemma_suffix:paper", overrides))
    constraints, model = paper.stream.constraints, paper.model
    assert (constraints.skip_rate, constraints.start_rate, constraints.end_rate) == (0.5, 0.3, 0.85)
    assert paper.stream.block_size == 25_000_000
    assert (model.width, model.heads, model.feed_forward, model.encoder_layers, model.norm) == (
        512,
        8,
        2048,
        6,
        "post",
    )
    remedies = (
        constraints.swap_rate,
        constraints.rare_bias,
        paper.train.spelling_share,
        constraints.loss_weight - 1,
        model.segment_vector,
        model.copy_head,
    )
    assert not any((*remedies, paper.prepare.truecase, paper.train.optimizer == "muon"))
