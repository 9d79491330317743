"""The prepared corpus that an experiment trains on."""

import dataclasses
import math

from data_pipeline.preparation.prepare import Preparation
from lcmt_jax.experiment.inputs import Inputs
from lcmt_jax.experiment.settings import Experiment


def preparation_of(experiment: Experiment, inputs: Inputs) -> Preparation:
    settings, stream, parent = experiment.prepare, experiment.stream, inputs.parent
    if parent:
        settings = dataclasses.replace(settings, truecase=parent.truecase)
    if len(inputs.corpus.training_parts) > 1:  # Each block needs a shard for every parallel reader.
        shard_size = min(settings.shard_size, math.ceil(stream.block_size / stream.cycle_length))
        settings = dataclasses.replace(settings, shard_size=shard_size)
    lemmatizers = (inputs.source_lemmatizer, inputs.target_lemmatizer)
    vocabulary = parent.vocabulary if parent else None
    return Preparation(inputs.corpus, lemmatizers, settings, vocabulary, inputs.dictionary)
