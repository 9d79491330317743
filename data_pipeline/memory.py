"""Keeps the memory of a long run from creeping up."""

import ctypes
import platform


def release_freed_memory() -> None:
    """Hands free pages back to the system. glibc keeps them, and large buffers of changing sizes
    leave holes that the next one does not fit."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
