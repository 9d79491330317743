"""The sweep smoke through each real launcher."""

import json
import os
import subprocess
import sys
import time

import pytest
from processes import wait_until

from launch.job import CHECKOUT

AWKWARD = "a b'c\"d $(touch x);%j,"


def launcher(name, workdir, corpus, *more):
    flags = ["--sweep=smoke", f"--workdir={workdir}", f"--config.data.corpus={corpus}", *more]
    return [sys.executable, "-m", f"launch.{name}", *flags]


def launch(*arguments):
    result = subprocess.run(launcher(*arguments), cwd=CHECKOUT, capture_output=True, text=True)
    return result.returncode, result.stderr


@pytest.fixture(autouse=True)
def quick_and_private(monkeypatch, tmp_path):
    monkeypatch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
    monkeypatch.setenv("HOME", str(tmp_path))  # XManager keeps a database there.


@pytest.fixture
def slurm():
    if not os.environ.get("LCMT_TEST_SLURM"):
        pytest.skip("LCMT_TEST_SLURM does not allow jobs on this machine's Slurm")


@pytest.mark.parametrize("name", ["local", "xmanager", "slurm"])
def test_the_sweep_runs_once(name, corpus, tmp_path, request):
    more = []
    if name == "xmanager":
        pytest.importorskip("xmanager")
    if name == "slurm":
        request.getfixturevalue("slurm")
        more = ["--wait", "--prepare-jobs=2", "--tasks-per-node=2"]
    workdir = tmp_path / AWKWARD
    status, err = launch(name, workdir, corpus, *more)
    assert status == 0, err
    [start] = json.loads((workdir / "tuned" / "provenance.json").read_text())
    assert start["config"]["init_from"] == "baseline/model"
    assert start["hosts"] == (2 if name == "slurm" else 1)
    assert json.loads((workdir / "tuned" / "metrics.json").read_text())["systems"]["none"]
    assert launch(name, workdir, corpus, *more) == (
        0,
        "baseline is finished, and is skipped\ntuned is finished, and is skipped\n",
    )


@pytest.mark.parametrize("name", ["local", "xmanager", "slurm"])
def test_a_failure_holds_back_what_depends_on_it(name, tmp_path, request):
    if name == "xmanager":
        pytest.importorskip("xmanager")
    if name == "slurm":
        request.getfixturevalue("slurm")
    (tmp_path / "text.tsv").write_text("One\tJedna\n")
    status, err = launch(
        name, tmp_path / "w", tmp_path / "text.tsv", *["--wait"] * (name == "slurm")
    )
    assert (status, "not finished: baseline, tuned" in err) == (1, True), err
    err += "".join(log.read_text() for log in tmp_path.glob("w/logs/*"))
    assert ("too few different sentences" in err, "Traceback" in err) == (True, False)
    assert not (tmp_path / "w" / "baseline").exists()


def test_a_slurm_job_saves_before_its_time_limit_and_goes_on(slurm, corpus, tmp_path):
    endless = ["--config.train.steps=10000000", "--config.train.checkpoint_every=10000000"]
    flags = [*endless, "--config.train.validate_every=10000000", "--only=baseline"]
    flags += ["--time=3", "--warning=110"]
    output = subprocess.check_output(launcher("slurm", tmp_path, corpus, *flags), cwd=CHECKOUT)
    job, log = output.split()[-2].decode(), tmp_path / "logs" / "baseline.log"

    def resumed():
        # A requeued job would wait two minutes.
        subprocess.run(["scontrol", "update", f"JobId={job}", "StartTime=now"], capture_output=True)
        return log.exists() and "Resuming from step" in log.read_text()

    try:
        assert "still has jobs in the queue" in launch("slurm", tmp_path, corpus, *flags)[1]
        wait_until(lambda: log.exists() and "back into the queue" in log.read_text())
        time.sleep(10)  # Slurm refuses a job that starts again before its last step has gone.
        wait_until(resumed)
    finally:
        subprocess.run(["scancel", job], check=True)
    step = log.read_text().split("Stopped and saved at step ")[1].partition(";")[0]
    assert f"Resuming from step {step}\n" in log.read_text()
