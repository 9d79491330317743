"""Settings of training; `config.py` explains each."""

from dataclasses import dataclass, replace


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
    spelling_share: float = 0.0
    spelling_groups: tuple[tuple[int, ...], ...] = ()
    """From the vocabulary, once there is one."""
    rate_width: int = 0

    def for_width(self, width: int) -> "TrainSettings":
        """A step of a wider layer sums more terms, so the same rate moves its output further."""
        rate = self.learning_rate * (self.rate_width or width) / width
        return replace(self, learning_rate=rate, rate_width=0)
