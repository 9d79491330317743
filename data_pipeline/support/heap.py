"""Tuning of the garbage collector and the allocator, for large tables and long runs."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """Pauses the garbage collector, which would keep rescanning a large table as it grows."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def release_freed_memory() -> None:
    """Returns free heap pages to the operating system.

    glibc keeps them, and large buffers of varying sizes fragment the heap so that it keeps growing.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
