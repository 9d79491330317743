"""Reports on a long job while it runs."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)

FIRST_REPORT_SECONDS = 5.0
LONGEST_PAUSE_SECONDS = 60.0


@contextmanager
def reporting(describe: Callable[[], str]) -> Iterator[None]:
    """Logs `describe()` at growing intervals. A short job logs nothing.

    It writes whole lines, which suit a log as well as a terminal, and does so from a thread, as
    results arrive hundreds at a time with long silences between.
    """
    finished, start = threading.Event(), time.monotonic()

    def report() -> None:
        pause = FIRST_REPORT_SECONDS
        while not finished.wait(pause):
            minutes, seconds = divmod(round(time.monotonic() - start), 60)
            logger.info("%s after %d:%02d", describe(), minutes, seconds)
            pause = min(1.25 * pause, LONGEST_PAUSE_SECONDS)

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
