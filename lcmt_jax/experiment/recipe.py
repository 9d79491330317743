"""Fills in the training settings that follow from the corpus and the model."""

import dataclasses
import logging
import math

import jax
import numpy as np

from data_pipeline.preparation.prepare import PreparedCorpus
from data_pipeline.stream.settings import StreamSettings
from data_pipeline.support.cores import vector_instructions
from lcmt_jax.storage.model_folder import TrainedModel
from lcmt_jax.training.embedding_sharing import spelling_groups
from lcmt_jax.training.settings import TrainSettings

logger = logging.getLogger(__name__)

LARGE = 30_000_000
"""From this many weights on, Muon would cost a CPU more than the rest of a step does."""
FROZEN_IF_LARGE = ("embedding", "feed_forward")
MOST_STEPS, MOST_STEPS_IF_LARGE = 3000, 1500
"""The limits of an automatic run. The second keeps t5-small under an hour on two cores."""
FEWEST_STEPS_TO_VALIDATE = 25
MOST_SHARDS_TO_LIST = 8


def is_large(model: TrainedModel | None) -> bool:
    return bool(model and sum(map(np.size, jax.tree.leaves(model.params))) >= LARGE)


def with_length(
    settings: TrainSettings,
    stream: StreamSettings,
    prepared: PreparedCorpus,
    parent: TrainedModel | None,
) -> TrainSettings:
    """Sets `steps` and `validate_every` from the corpus's size, where they are 0.

    A small corpus gets a few passes and is validated after each, so that the run can stop before it
    is learned by heart.
    """
    pieces = prepared.counts["kept"] * prepared.target_pieces_a_pair
    a_pass = math.ceil(pieces / (stream.rows * stream.row_length))
    most = MOST_STEPS_IF_LARGE if is_large(parent) else MOST_STEPS
    steps = settings.steps or min(settings.passes * a_pass, most)
    logger.info("Training for up to %d steps; a pass over the corpus takes about %d", steps, a_pass)
    return dataclasses.replace(
        settings,
        steps=steps,
        warmup_steps=settings.warmup_steps
        if settings.steps
        else min(settings.warmup_steps, steps // 4),
        validate_every=settings.validate_every or max(a_pass, FEWEST_STEPS_TO_VALIDATE),
    )


def for_model(
    settings: TrainSettings, model: TrainedModel, prepared: PreparedCorpus
) -> TrainSettings:
    """Settles the keys that are `auto`, and adds what the optimiser and the loss need to know."""
    large, vocabulary = is_large(model), model.vocabulary
    frozen = (FROZEN_IF_LARGE if large else ()) if "auto" in settings.frozen else settings.frozen
    automatic = "adafactor" if large else "muon"
    precision = settings.matmul_precision
    if precision == "auto":  # These instructions are twice as fast as float32's.
        precision = "bfloat16" if large and "avx512_bf16" in vector_instructions() else "default"
    pieces: set[int] = set()
    # Most of a pretrained vocabulary is in no example, and would take a fifth of each step.
    if "embedding" in frozen and len(prepared.shards) <= MOST_SHARDS_TO_LIST:
        pieces = prepared.used_pieces() | {vocabulary.end_id}
    return dataclasses.replace(
        settings.for_width(model.settings.width),
        optimizer=automatic if settings.optimizer == "auto" else settings.optimizer,
        frozen=frozen,
        matmul_precision=precision,
        parent_share=settings.parent_share if large else 0.0,
        output_pieces=tuple(sorted(pieces)),
        embedding_size=float(np.sqrt(np.mean(np.square(model.params["embedding"])))),
        spelling_groups=spelling_groups(vocabulary.piece_bytes()),
    )
