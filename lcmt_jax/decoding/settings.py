"""Settings of the search; `config.py` explains each."""

from dataclasses import dataclass
from typing import NamedTuple

MAX_BEAM = 64


class OutputLimit(NamedTuple):
    """The length limit of an output: `factor * source pieces + margin + term pieces`."""

    factor: int = 2
    margin: int = 8


@dataclass(frozen=True)
class DecodeSettings:
    """The settings of the search. `config.py` explains each one, under `decode`."""

    beam: int
    length_penalty: float
    batch_size: int
    repeat_penalty: float
    repair_beam: int
    repair_reward: float


DEFAULT_DECODE = DecodeSettings(
    beam=6, length_penalty=0.6, batch_size=32, repeat_penalty=2.0, repair_beam=12, repair_reward=3.0
)
"""The defaults for a training run, and for an imported model whose files do not set them."""
