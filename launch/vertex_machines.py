"""The machines that XManager can ask Vertex AI for, and what each job requests of them."""

from typing import NamedTuple

from data_pipeline.support.errors import InputError

CPU_COUNTS = (4, 8, 16, 32, 64, 96)
"""Those of the n1-standard machines."""
BYTES_PER_CPU = 15 * 2**30 // 4
"""As on those machines. XManager picks by memory, so another amount may get far more CPUs."""
CPUS_PER_ACCELERATOR = 8
"""Vertex AI limits the CPUs beside a GPU; a V100 may have 12."""


class AcceleratorType(NamedTuple):
    """JAX's name for an accelerator's platform, our extra for it, and how many a machine has."""

    platform: str
    extra: str
    counts: tuple[int, ...]


ACCELERATORS = {
    "p4": AcceleratorType("gpu", "v100", (1, 2, 4)),
    "p100": AcceleratorType("gpu", "v100", (1, 2, 4)),
    "v100": AcceleratorType("gpu", "v100", (1, 2, 4, 8)),
    "t4": AcceleratorType("gpu", "cuda12", (1, 2, 4)),
    "l4_24th": AcceleratorType("gpu", "cuda12", (1, 2, 4, 8)),
    "a100": AcceleratorType("gpu", "cuda12", (1, 2, 4, 8, 16)),
    "tpu_v2": AcceleratorType("tpu", "tpu", (8,)),
    "tpu_v3": AcceleratorType("tpu", "tpu", (8,)),
}
"""By XManager's names. It has more, but cannot launch them.

A later TPU raises a KeyError, and a later GPU is put in an N1 machine, which cannot hold it.
"""


def parse_accelerator(text: str | None) -> tuple[str, int]:
    """`V100=4` gives `("v100", 4)`."""
    name, _, count = (text or "").lower().partition("=")
    if name not in ACCELERATORS or count not in map(str, ACCELERATORS[name].counts):
        known = (f"{key}={'|'.join(map(str, kind.counts))}" for key, kind in ACCELERATORS.items())
        problem = f"XManager has no Vertex AI machine with {text}; " if text else ""
        raise InputError(f"{problem}give --accelerator as one of {', '.join(known)}")
    return name, int(count)


def cpu_resources(cpus: int) -> dict[str, int]:
    """The arguments of `xm.JobRequirements` for the smallest machine with so many CPUs."""
    if cpus > CPU_COUNTS[-1]:
        raise InputError(f"--cpus={cpus} fits no Vertex AI machine; give at most {CPU_COUNTS[-1]}")
    count = next(count for count in CPU_COUNTS if count >= cpus)
    return {"cpu": count, "ram": count * BYTES_PER_CPU}


def training_resources(name: str, count: int) -> dict[str, int]:
    """Without CPUs and memory, XManager would give any number of V100s a host with four CPUs."""
    return {name: count, **cpu_resources(min(count * CPUS_PER_ACCELERATOR, CPU_COUNTS[-1]))}
