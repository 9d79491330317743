"""Settings of the training stream, kept apart from it so that reading them loads no TensorFlow."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ConstraintSettings:
    source: str
    form: str
    skip_rate: float
    start_rate: float
    end_rate: float
    swap_rate: float
    swap_corpus_share: float
    swap_source_share: float
    loss_weight: float


@dataclass(frozen=True)
class StreamSettings:
    seed: int
    rows: int
    row_length: int
    lanes: int
    constraints: ConstraintSettings
