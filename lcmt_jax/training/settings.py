"""Settings of training; `config.py` explains each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrainSettings:
    steps: int
    accumulate: int
    optimizer: str
    learning_rate: float
    warmup_steps: int
    schedule: str
    weight_decay: float
    clip_norm: float
    label_smoothing: float
    exponential_smoothing: float
    log_every: int
    checkpoint_every: int
    validate_every: int
    validation_sentences: int
