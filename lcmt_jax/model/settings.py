"""The hyperparameters of each architecture.

Array names in this package end in their axes: B rows, S source positions, T target positions,
L positions of either side, K beam, D width, H heads, E head width, V vocabulary, C copy cues.
"""

from dataclasses import dataclass

DTYPES = ("float32", "bfloat16", "float16")
INFERENCE_DTYPES = ("auto", "int8", *DTYPES)


@dataclass(frozen=True)
class ModelSettings:
    """The hyperparameters of a `Transformer`. `config.py` explains those that a run can set.

    Attributes:
        factors: Whether an embedding of each source piece's role is added to its embedding.
        marian_positions: Whether the slowest sinusoid has a rate of exactly 1/10,000, as in Marian.
            In the transformers library it is slightly faster.
        raw_keys: Whether pre-norm self-attention normalises only its queries, as early versions of
            Marian did.
        top_norm: Whether a pre-norm encoder and decoder each end with a layer normalisation.
    """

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
    # The rest describe imported models.
    activation: str = "relu"
    norm_epsilon: float = 1e-6
    marian_positions: bool = False
    raw_keys: bool = False
    top_norm: bool = True


@dataclass(frozen=True)
class T5Settings:
    """The hyperparameters of a model of the T5 family.

    Attributes:
        gated: Whether the feed-forward layers are gated, as in T5 v1.1.
        tied: Whether the output layer is the input embedding.
        scaled_output: Whether the decoder's output is divided by the square root of the width.
    """

    width: int
    heads: int
    head_width: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int
    activation: str
    gated: bool
    tied: bool
    scaled_output: bool
    position_buckets: int
    max_distance: int
    norm_epsilon: float
    dropout: float = 0.0
    dtype: str = "float32"
    segment_vector: bool = False
    factors: bool = False
