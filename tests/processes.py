"""Runs `lcmt` in real processes, forked from one that has done the slow imports."""

import contextlib
import multiprocessing
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time

PATIENCE = 240
"""Seconds after which a test gives up on a process."""

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["lcmt_jax.experiment.run", "data_pipeline.stream.batches"])


def _kill_soon_after(pattern, delay, checkpoints):
    """SIGKILL, `delay` seconds after a path that matches is made, written or renamed.

    That many checkpoints are left to be finished first.
    """
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))

    def watch(event, arguments):
        nonlocal checkpoints
        if checkpoints:
            checkpoints -= event == "os.rename" and str(arguments[0]).endswith(".partial-new")
            if not checkpoints and pattern is None:
                timer.start()
            return
        writes = event == "open" and "r" not in (arguments[1] or "r")
        changes = writes or event in ("os.mkdir", "os.rename")
        if changes and pattern and not timer.ident and re.search(pattern, str(arguments[0])):
            timer.start()

    sys.addaudithook(watch)


def _main(arguments, log, environment, devices, kill):
    import jax

    from lcmt_jax.commands.cli import main

    os.environ.update(environment)
    jax.config.update("jax_num_cpu_devices", devices)
    jax.config.update("jax_disable_most_optimizations", True)
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    if kill:
        _kill_soon_after(*kill)
    sys.exit(main(arguments))


def start(arguments, log, cache=None, devices=1, kill=None):
    environment = {"LCMT_CACHE": str(cache or os.environ["LCMT_CACHE"])}
    process = _CONTEXT.Process(target=_main, args=(arguments, log, environment, devices, kill))
    process.start()
    return process


def status_of(process):
    process.join(PATIENCE)
    hung = process.is_alive()
    process.kill()
    assert not hung
    return process.exitcode


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(data, *flags, **environment):
    """Runs `lcmt serve` on loopback. Yields its process and address; its log is `data.log`."""
    command = [sys.executable, "-m", "lcmt_jax", "serve", "--port=0", f"--data={data}", *flags]
    environment = os.environ | {"LCMT_API_KEY": ""} | environment
    with (
        data.with_suffix(".log").open("a") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment) as process,
    ):
        try:
            url = process.stdout.readline().decode().strip()
            assert url.startswith("http://127.0.0.1:"), data.with_suffix(".log").read_text()
            yield process, url
        finally:
            process.kill()
