"""Settings of preparing a corpus; `config.py` explains each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PrepareSettings:
    vocabulary_size: int
    vocabulary_type: str
    truecase: bool
    max_length: int
    shard_size: int
    target_swaps: bool
    source_swaps: bool
    stems: bool = False
    factors: bool = False
    """The integration needs the terms' source words, so no piece may span two words."""
    vocabulary_sample: int = 100_000
