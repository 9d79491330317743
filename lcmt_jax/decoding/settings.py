"""Settings of the search; `config.py` explains each."""

from dataclasses import dataclass
from typing import NamedTuple

MAX_BEAM = 64


class OutputLimit(NamedTuple):
    """At most `factor` pieces for each of the source's, plus `margin`, plus the terms'."""

    factor: int = 2
    margin: int = 8


@dataclass(frozen=True)
class DecodeSettings:
    beam: int
    length_penalty: float
    batch_size: int
    repeat_penalty: float
    repair_beam: int
    repair_reward: float


DEFAULT_DECODE = DecodeSettings(
    beam=6, length_penalty=0.6, batch_size=32, repeat_penalty=2.0, repair_beam=12, repair_reward=3.0
)
"""For a run, and for an imported model whose own files say nothing else."""
