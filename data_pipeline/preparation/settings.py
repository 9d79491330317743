"""Settings of preparing a corpus; `config.py` explains each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PrepareSettings:
    """The settings that decide how a corpus is tokenised and stored in shards."""

    vocabulary_size: int
    vocabulary_type: str
    truecase: bool
    max_length: int
    shard_size: int
    target_swaps: bool
    source_swaps: bool
    stems: bool = False
    encode_source_by_words: bool = False
    """Whether the model marks the source words of terms. If so, no piece may span two words."""
    vocabulary_sample: int = 100_000
    mine_terms: bool = False
    """Whether pairs of terms are found by word alignment, besides those of a dictionary."""
