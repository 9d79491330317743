"""The shape of a model.

Array names in this package end in their axes: B rows, S source positions, T target positions,
L positions of either side, K beam, D width, H heads, E head width, V vocabulary, C copy cues.
"""

from dataclasses import dataclass

DTYPES = ("float32", "bfloat16", "float16")


@dataclass(frozen=True)
class ModelSettings:
    width: int
    heads: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int
    norm: str
    dropout: float
    segment_vector: bool
    copy_head: bool
    dtype: str
    factors: bool = False
    """An embedding of each source piece's role is added to the piece's own."""
    # The rest describe imported models.
    activation: str = "relu"
    norm_epsilon: float = 1e-6
    marian_positions: bool = False
    """The slowest sinusoid has a rate of exactly 1/10,000, which transformers stops short of."""
    raw_keys: bool = False
    """Pre-norm as early Marian had it: self-attention normalises only its queries."""
    top_norm: bool = True
    """Pre-norm ends each stack with a normalisation."""


@dataclass(frozen=True)
class T5Settings:
    """The shape of a model of the T5 family."""

    width: int
    heads: int
    head_width: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int
    activation: str
    gated: bool
    tied: bool
    """The output layer is the input embedding."""
    scaled_output: bool
    """The decoder's output is divided by the root of the width."""
    position_buckets: int
    max_distance: int
    norm_epsilon: float
    dropout: float = 0.0
    dtype: str = "float32"
