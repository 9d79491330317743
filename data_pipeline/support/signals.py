"""Handles Ctrl-C and SIGTERM, so that work stops without loss and leaves nothing behind."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_unfinished: dict[Path, int] = {}
"""The folders to remove on termination, each with its process: a forked child must keep them."""


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collects SIGINT and SIGTERM in the yielded list. A second Ctrl-C interrupts at once."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    earlier = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _remove_and_terminate(number: int, _: object) -> None:
    for folder, process in list(_unfinished.items()):
        if process == os.getpid():
            shutil.rmtree(folder, ignore_errors=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # The first process of a container survives its own signal.


@contextmanager
def removed_if_terminated(folder: Path) -> Iterator[None]:
    """Removes the folder if SIGTERM or SIGHUP ends the process. Other handlers stay in place."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGHUP) if on_main_thread else ()
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    _unfinished[folder] = os.getpid()
    for number in fatal:
        signal.signal(number, _remove_and_terminate)
    try:
        yield
    finally:
        del _unfinished[folder]
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
