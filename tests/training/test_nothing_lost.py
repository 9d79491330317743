"""Signals, divergence, a full disk and damage, against a step that only counts."""

import dataclasses
import itertools
import json
import os
import resource
import shutil
import signal
import threading
from contextlib import contextmanager

import jax.numpy as jnp
import numpy as np
import orbax.checkpoint as ocp
import pytest

from data_pipeline.support.errors import InputError, Stopped
from lcmt_jax.commands.load_config import load_config, to_experiment
from lcmt_jax.storage.checkpoints import Checkpoints
from lcmt_jax.storage.model_folder import load_model, save_model
from lcmt_jax.training.loop import Hooks, Progress, train
from lcmt_jax.training.step import TrainState

SETTINGS = dataclasses.replace(
    to_experiment(load_config("baseline")).train, steps=60, checkpoint_every=10, validate_every=50
)


def state_at(step):
    weights = {"w": np.random.default_rng(step).normal(size=20_000).astype(np.float32)}
    return TrainState(np.int32(step), weights, weights, (), np.float32(1), np.int32(0))


def run(folder, loss_at=lambda step: 1.0):
    """Returns each step that was saved, with its position in the stream."""
    saved = []

    def count(state, _):
        loss = jnp.float32(loss_at(int(state.step) + 1))
        return state._replace(step=state.step + 1), {"loss": loss, "gradient_norm": loss}

    def checkpoint(state, progress):
        saved.append(int(state.step))
        assert progress.position == [[0, state.step]]

    batches = (({"x": np.ones((2, 1))}, [[0, n]]) for n in itertools.count(1))
    hooks = Hooks(lambda _: {"bleu": 1.0}, lambda _: None, checkpoint, folder)
    try:
        train(count, (state_at(0), Progress()), batches, SETTINGS, hooks)
    except (InputError, Stopped) as error:
        return saved, error
    return saved, None


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["term", "int"])
def test_a_signal_saves_and_stops(tmp_path, number):
    before = signal.getsignal(number)
    saved, error = run(tmp_path, lambda step: (step == 13 and os.kill(os.getpid(), number)) or 1.0)
    assert (saved, error.signal) == ([10, 14], number)
    assert signal.getsignal(number) == before


def test_a_loss_that_stays_infinite_stops_the_run_and_replaces_no_checkpoint(tmp_path):
    saved, error = run(tmp_path, lambda step: np.nan if step >= 25 else 1.0)
    assert saved == [10, 20]
    assert "not been finite since step 25" in str(error)
    assert run(tmp_path, lambda step: np.inf if step > 55 else 1.0)[0] == [10, 20, 30, 40, 50]


def test_a_run_that_fails_ends_its_threads_while_its_error_is_still_held(tmp_path):
    before = set(threading.enumerate())
    _, error = run(tmp_path, lambda step: np.nan)
    assert isinstance(error, InputError)
    assert not [t.name for t in set(threading.enumerate()) - before if "Pool" in t.name]


def test_a_skipped_step_only_delays_its_checkpoint(tmp_path):
    assert run(tmp_path, lambda step: np.inf if step in (20, 21) else 1.0) == (
        [10, 22, 30, 40, 50, 60],
        None,
    )


@pytest.fixture(scope="module")
def two_checkpoints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    for step in (1, 2, 3):
        Checkpoints(folder).save(state_at(step), Progress([[0, step]], 0.5))
    assert sorted(path.name for path in folder.iterdir()) == ["2", "3"]
    return folder


@pytest.fixture
def folder(two_checkpoints, tmp_path):
    return shutil.copytree(two_checkpoints, tmp_path / "checkpoints")


def assert_resumes_from(folder, step):
    state, progress = Checkpoints(folder).restore_or(state_at(0))
    np.testing.assert_equal(state, state_at(step))
    assert progress == Progress([[0, step]], 0.5)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [flip_a_bit, os.unlink, lambda path: path.write_bytes(b"")],
    ids=["bit", "gone", "empty"],
)
def test_damage_to_any_file_of_the_newest_checkpoint_leaves_the_one_before(folder, caplog, damage):
    for path in [path for path in (folder / "3").rglob("*") if path.is_file()]:
        content = path.read_bytes()
        damage(path)
        assert Checkpoints(folder).step == 2, path
        path.write_bytes(content)
    damage(path)
    assert_resumes_from(folder, 2)
    assert "checkpoints/3: is damaged" in caplog.text


def test_a_damaged_checkpoint_is_not_one_of_the_two_that_are_kept(folder):
    shutil.rmtree(folder / "3" / "state")
    checkpoints = Checkpoints(folder)
    checkpoints.save(state_at(checkpoints.step + 2), Progress())
    assert sorted(path.name for path in folder.iterdir()) == ["2", "4"]


def test_no_sound_checkpoint_or_a_newer_format_is_an_error_and_not_a_fresh_start(folder):
    for step in "23":
        shutil.rmtree(folder / step / "state")
    with pytest.raises(InputError, match="every checkpoint is damaged"):
        Checkpoints(folder).restore_or(state_at(0))
    (folder / "3" / "progress" / "metadata").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="from a newer lcmt-jax"):
        Checkpoints(folder).restore_or(state_at(0))


@contextmanager
def no_file_over(size):
    """As on a full disk, a write fails part of the way through."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_leaves_the_checkpoints_as_they_were(folder):
    message = r"step 4 cannot be saved \(File too large\).*goes on from step 3"
    with pytest.raises(InputError, match=message), no_file_over(50_000):
        Checkpoints(folder).save(state_at(4), Progress())
    assert sorted(path.name for path in folder.iterdir()) == ["2", "3"]
    assert_resumes_from(folder, 3)


def test_a_checkpoint_of_format_1_opens(tmp_path):
    record = {"format_version": 1, "position": [[0, 7]], "best_score": 0.5}
    items = {"state": ocp.args.StandardSave(state_at(7)), "progress": ocp.args.JsonSave(record)}
    with ocp.CheckpointManager(tmp_path) as manager:
        manager.save(7, args=ocp.args.Composite(**items))
    assert_resumes_from(tmp_path, 7)


def test_a_model_survives_a_full_disk_and_one_changed_bit_is_noticed(translator, tmp_path):
    save_model(translator.model, tmp_path)
    with pytest.raises(OSError, match="too large"), no_file_over(1000):
        save_model(translator.model, tmp_path)
    np.testing.assert_equal(load_model(tmp_path).params, translator.model.params)
    flip_a_bit(tmp_path / "weights.safetensors")
    with pytest.raises(InputError, match=r"is damaged.*checksum"):
        load_model(tmp_path)
