"""Real processes that are killed, interrupted, or run side by side."""

import os
import random
import re
import signal

import pytest
from processes import start, status_of, wait_until
from tiny_runs import flags

SETTINGS = {
    "data.shard_size": 10,
    "data.workers": 1,
    "train.steps": 600,
    "train.checkpoint_every": 25,
    "train.validate_every": 25,
    "test.modes": "none",
}
MOMENTS = {
    "dealing": ("/text/", 0.002),
    "preparing": (r"/prepared/.*\.shard", 0.01),
    "training": (None, 0.05),
    "saving": (r"/checkpoints/\.partial-new", 0.06),
    "exporting": ("/model/", 0.005),
}
"""A path that the stage writes (training follows a checkpoint), and the kill's longest delay."""


@pytest.fixture(scope="module")
def undisturbed(corpus, tmp_path_factory):
    """Two runs that prepare the same data at the same time, from an empty cache."""
    folder = tmp_path_factory.mktemp("undisturbed")
    runs = [
        start(flags(corpus, folder / name, **SETTINGS), folder / "log", folder / "cache")
        for name in "ab"
    ]
    assert list(map(status_of, runs)) == [0, 0], (folder / "log").read_text()
    first, second = ((folder / name / "model/weights.safetensors").read_bytes() for name in "ab")
    assert first == second
    return first


def test_twenty_kills_change_no_byte_of_the_model(corpus, undisturbed, tmp_path):
    chooser, log, workdir = random.Random(0), tmp_path / "log", tmp_path / "run"
    arguments, later = (
        flags(corpus, workdir, **SETTINGS),
        ["exporting"] * 5 + ["training", "saving"] * 5,
    )
    for moment in ["dealing", *["preparing"] * 4, *later]:
        pattern, longest = MOMENTS[moment]
        kill = (pattern, chooser.uniform(0, longest), int(moment in ("training", "saving")))
        run = start(arguments, log, tmp_path / "cache", kill=kill)
        assert status_of(run) == -signal.SIGKILL, log.read_text()
    assert status_of(start(arguments, log, tmp_path / "cache")) == 0, log.read_text()
    assert (workdir / "model/weights.safetensors").read_bytes() == undisturbed
    assert "shards are prepared already" in log.read_text()
    assert len(set(re.findall(r"Resuming from step (\d+)", log.read_text()))) >= 8
    assert "damaged" not in log.read_text()
    assert not list(workdir.rglob(".partial*"))


def test_signals_save_and_a_second_run_is_refused(corpus, undisturbed, tmp_path):
    arguments = flags(corpus, tmp_path / "run", **SETTINGS, **{"train.log_every": 1})
    for number in (signal.SIGTERM, signal.SIGINT):
        log = tmp_path / number.name
        log.touch()
        run = start(arguments, log)
        wait_until(lambda log=log: "loss" in log.read_text())
        os.kill(run.pid, signal.SIGSTOP)
        assert status_of(start(arguments, tmp_path / "second")) == 2
        os.kill(run.pid, number)
        os.kill(run.pid, signal.SIGCONT)
        assert status_of(run) == 128 + number
        step = log.read_text().split("Stopped and saved at step ")[1].partition(";")[0]
        assert (tmp_path / "run" / "checkpoints" / step).is_dir()
    assert "another run is using it" in (tmp_path / "second").read_text()
    assert status_of(start(arguments, log)) == 0
    assert f"Resuming from step {step}" in log.read_text()
    assert (tmp_path / "run/model/weights.safetensors").read_bytes() == undisturbed
