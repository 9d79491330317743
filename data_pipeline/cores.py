"""How much of the machine is ours."""

import os


def usable_cores() -> int:
    """A cluster job may use fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
