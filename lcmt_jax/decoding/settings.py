"""Settings of the search; `config.py` explains each."""

from dataclasses import dataclass

MODES = ("none", "learned", "forced", "hybrid")
TERM_FORMS = ("none", "canonical", "lemma", "stem", "reference")
MAX_BEAM = 64


@dataclass(frozen=True)
class DecodeSettings:
    beam: int
    length_penalty: float
    batch_size: int
    repeat_penalty: float
    repair_beam: int
    repair_reward: float
