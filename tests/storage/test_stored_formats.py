"""Checkpoints and scores that earlier commits wrote must keep opening.

Never resave these fixtures: a new format gets a new one. Each is of six steps on the demo grammar,
and the expected values are those that its own commit read from it.

checkpoint-format-1   commit 389ba77, with Adam
checkpoint-format-2   commit 835a04c, with Muon and shared spelling, which needs the vocabulary
scores-format-1       commit addb152, the first with `lcmt report --save-scores`

Orbax notes an absolute path in `commit_success.txt`. Those were made relative, and format 2's
checksum, which covers that file, was then computed again by its own commit.
"""

import dataclasses
import hashlib
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

from data_pipeline.encoding.vocabulary import Vocabulary
from lcmt_jax.commands.load_config import load_config, to_experiment
from lcmt_jax.evaluation.report.run_folders import find_groups
from lcmt_jax.evaluation.sentence_statistics import METRICS
from lcmt_jax.model.architectures.transformer import Transformer
from lcmt_jax.model.interface import initial_params
from lcmt_jax.model.settings import ModelSettings
from lcmt_jax.storage.checkpoints import Checkpoints
from lcmt_jax.training.embedding_sharing import spelling_groups
from lcmt_jax.training.loop import Progress
from lcmt_jax.training.step import initial_state

FIXTURES = Path(__file__).parents[1] / "fixtures"
SCORES = FIXTURES / "scores-format-1"
SHAPE = ModelSettings(
    width=8,
    heads=2,
    feed_forward=8,
    encoder_layers=1,
    decoder_layers=1,
    norm="pre",
    dropout=0.0,
    segment_vector=True,
    copy_head=True,
    dtype="float32",
)


def blank_state(**changes):
    """Today's training state, all zeros."""
    model = Transformer(SHAPE, 400)
    settings = dataclasses.replace(to_experiment(load_config("lemma_suffix")).train, **changes)
    shapes = jax.eval_shape(lambda: initial_state(model, settings, initial_params(model, 0)))
    return jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)


def restored(name, tmp_path, **changes):
    """From a copy, so that no reader can ever change the fixture."""
    checkpoints = Checkpoints(shutil.copytree(FIXTURES / name, tmp_path / name))
    state, progress = checkpoints.restore_or(blank_state(**changes))
    assert checkpoints.step == state.step == state.finite_steps == 6
    assert state.loss_scale == 1
    assert progress == Progress(position=[[0, 12], [1, 12]], best_score=0.0)
    return state


def checksum(tree):
    content = b"".join(np.asarray(leaf).tobytes() for leaf in jax.tree.leaves(tree))
    return hashlib.sha256(content).hexdigest()[:16]


def test_a_checkpoint_of_format_1_is_restored_whole(tmp_path):
    state = restored("checkpoint-format-1", tmp_path, optimizer="adam", spelling_share=0.0)
    assert state.params["embedding"][5, :3] == pytest.approx([-0.3717078, 0.0358907, -0.287034])
    assert checksum(state.params) == "22bdbb90c50cd34c"
    assert checksum(state.smoothed) == "6a13aca624527c8b"
    assert checksum(state.optimizer) == "766e212f6868206e"


def test_a_checkpoint_of_format_2_is_restored_whole(tmp_path):
    name = "checkpoint-format-2"
    pieces = Vocabulary((FIXTURES / name / "vocabulary.model").read_bytes()).piece_bytes()
    groups = spelling_groups(pieces)
    state = restored(name, tmp_path, optimizer="muon", spelling_share=0.4, spelling_groups=groups)
    assert state.params["embedding"][5, :3] == pytest.approx([-0.3238025, -0.01485818, -0.233492])
    assert checksum(state.params) == "51177d79bc22a81a"
    assert checksum(state.smoothed) == "da4a9a7d30e41ed5"
    assert checksum(state.optimizer) == "69e1c319de228745"


def test_scores_of_format_1_are_read_whole():
    [(_, [run])] = find_groups([SCORES])
    assert (run.settings["name"], run.settings["train.steps"]) == ("lemma_suffix", 6)
    assert run.metrics["curves"]["train/loss"] == [[6, 5.6929]]
    expected = {  # chrF, Cvg_L, and the sum of each sentence's 24 counts
        "none": (0.0, 0.0, [9, 8, 8, 190]),
        "learned": (0.46, 0.0, [9, 8, 11, 8]),
        "forced": (22.74, 100.0, [347, 281, 464, 208]),
        "hybrid": (30.33, 87.5, [424, 411, 1008, 157]),
    }
    assert list(run.systems) == [("test", row) for row in expected]
    for row, (chrf, coverage, sums) in expected.items():
        scores, counts = run.systems["test", row].scores, run.counts["test"][row]
        assert (round(scores["chrf"], 2), scores["cvg_l"]) == (chrf, coverage)
        assert counts[:, :24].sum(axis=1).tolist() == sums
        # The columns still mean what they did.
        assert METRICS["cvg_l"](counts.sum(axis=0)) == coverage
        assert METRICS["placement"](counts.sum(axis=0)) == pytest.approx(scores["placement"] or 0)


def test_scores_of_format_1_make_a_report(lcmt, tmp_path):
    status, _, errors = lcmt("report", SCORES, "--markdown", tmp_path / "report.md")
    assert status == 0, errors
    assert "87.5" in (tmp_path / "report.md").read_text("utf-8")
