"""Settings of the training stream, kept apart from it so that reading them loads no TensorFlow."""

from dataclasses import dataclass

from data_pipeline.encoding.layout import Layout


@dataclass(frozen=True)
class ConstraintSettings:
    """The settings for sampling constraints and attaching them: the config's `constraints.*`.

    `lcmt_jax/config.py` explains each field. The defaults here turn off everything that the paper's
    main system does not have.
    """

    source: str
    form: str
    skip_rate: float
    start_rate: float
    end_rate: float
    swap_rate: float
    swap_corpus_share: float
    swap_source_share: float
    loss_weight: float
    lemma_share: float = 0.5
    integration: str = "suffix"
    shift: bool = True
    rare_bias: float = 0.0
    alternatives_rate: float = 0.0
    mean_terms: float = 0.0
    delay: float = 0.0

    @property
    def has_sources(self) -> bool:
        """Whether each constraint is one side of a pair of terms, and not a random span."""
        return self.source in ("dictionary", "aligned")

    @property
    def layout(self) -> Layout:
        return Layout(self.integration, self.shift, self.alternatives_rate > 0)


@dataclass(frozen=True)
class StreamSettings:
    """The seed, the shape of a batch and the constraints of a training stream."""

    seed: int
    rows: int
    row_length: int
    cycle_length: int
    """Shards that are interleaved, as in `tf.data`: the config key `batch.lanes`."""
    constraints: ConstraintSettings
    block_size: int = 1
