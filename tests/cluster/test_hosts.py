"""Two real processes that train one model, over loopback."""

import os
import re
import signal

import pytest
from processes import free_port, start, status_of, wait_until
from tiny_runs import flags

from lcmt_jax.storage.checkpoints import Checkpoints

SETTINGS = {
    "data.shard_size": 50,
    "data.workers": 1,
    "model.dropout": 0,
    "train.schedule": "inverse_sqrt",
    "train.log_every": 1,
    "train.checkpoint_every": 10,
    "train.validate_every": 1000,
    "test.modes": "none",
}


def losses(log):
    return {
        int(n): float(x) for n, x in re.findall(r"Step (\d+) of \d+: loss (\S+),", log.read_text())
    }


def test_two_hosts_train_as_one_and_survive_a_signal_and_a_death(corpus, tmp_path):
    workdir, logs = tmp_path / "run", [tmp_path / "0.log", tmp_path / "1.log"]

    def arguments(steps, workdir=workdir):
        return flags(corpus, workdir, **SETTINGS, **{"train.steps": steps})

    def both(steps):
        joining = [f"--coordinator=127.0.0.1:{free_port()}", "--hosts=2"]
        return [start([*arguments(steps), *joining, f"--host={n}"], logs[n]) for n in range(2)]

    def saved():
        return max((int(p.name) for p in workdir.glob("checkpoints/[0-9]*")), default=0)

    hosts = both(10**6)
    wait_until(lambda: saved() or not hosts[0].is_alive())
    os.kill(hosts[1].pid, signal.SIGTERM)
    assert list(map(status_of, hosts)) == [128 + signal.SIGTERM] * 2, logs[0].read_text()
    stopped = saved()
    assert max(losses(logs[0])) == stopped

    hosts = both(10**6)
    wait_until(lambda: saved() > stopped or not hosts[0].is_alive())
    hosts[1].kill()
    assert status_of(hosts[0]) not in (0, None)

    steps = Checkpoints(workdir / "checkpoints").step + 15
    assert list(map(status_of, both(steps))) == [0, 0], logs[0].read_text()
    assert (workdir / "metrics.json").is_file()
    assert not losses(logs[1])

    # One host with four devices goes on from there.
    steps += 15
    again = start(arguments(steps), logs[0], devices=4)
    alone = start(arguments(steps, tmp_path / "alone"), tmp_path / "alone.log")
    assert [status_of(again), status_of(alone)] == [0, 0]
    assert list(losses(logs[0])) == list(range(1, steps + 1))
    assert losses(logs[0]) == pytest.approx(losses(tmp_path / "alone.log"), abs=0.0021)
