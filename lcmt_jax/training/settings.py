"""Settings of training; `config.py` explains each."""

from dataclasses import dataclass, replace

FREEZABLE = {
    "embedding": ("embedding", "output_embedding", "output_bias"),
    "feed_forward": ("feed_forward",),
}
"""The parts of a model that training can leave as they are, with their parameters' names."""


@dataclass(frozen=True)
class TrainSettings:
    """The settings of training. `config.py` explains each one, under `train`.

    Three are computed instead. `spelling_groups` come from the vocabulary, and `embedding_size` is
    the root mean square of the first embeddings. `output_pieces`, unless empty, are the only pieces
    that the softmax runs over, and must include those of every target.
    """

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
    rate_width: int = 0
    frozen: tuple[str, ...] = ()
    patience: int = 0
    passes: int = 0
    parent_share: float = 0.0
    matmul_precision: str = "default"
    output_pieces: tuple[int, ...] = ()
    embedding_size: float = 1.0

    def for_width(self, width: int) -> "TrainSettings":
        """The settings with the learning rate scaled by `rate_width / width`, if that is set.

        A wider layer sums more inputs, so the same learning rate would change its output more.
        """
        rate = self.learning_rate * (self.rate_width or width) / width
        return replace(self, learning_rate=rate, rate_width=0)
