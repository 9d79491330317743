"""Runs work in parallel processes, on the CPU cores that this job may use."""

import multiprocessing
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from typing import Any

from data_pipeline.support.errors import InputError

_work: Callable[[Any], Any]


def usable_cores() -> int:
    """The number of cores that this process may use. A cluster job may not have them all."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_processes(work: Callable[[Any], Any], items: Sequence[Any], workers: int) -> Iterator[Any]:
    """Like `map`. `work` is sent to each process once, as it may hold large tables."""
    if min(workers, len(items)) < 2:
        yield from map(work, items)
        return
    # Forking is unsafe once JAX has started its threads.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(min(workers, len(items)), context, _start_worker, (work,))
    try:
        yield from pool.map(_do, items)
    except BrokenExecutor:
        raise InputError(
            "a worker process died, perhaps out of memory; lower data.workers and run again"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(item: Any) -> Any:
    return _work(item)


def vector_instructions() -> list[str]:
    """The CPU's sets of vector instructions, as Linux names them. Elsewhere the list is empty."""
    path = Path("/proc/cpuinfo")
    description = path.read_text() if path.exists() else ""
    return sorted(set(re.findall(r"\b(?:avx|amx|asimd|sve|i8mm)\w*", description)))
