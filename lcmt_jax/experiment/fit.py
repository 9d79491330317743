"""Wires the prepared data, the model and the storage into the training loop."""

import dataclasses
import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from data_pipeline.corpora.corpus import Corpus
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.prepare import PreparedCorpus, prepare
from lcmt_jax.evaluation.scores import Scorer
from lcmt_jax.evaluation.test_sets import TermTestSet
from lcmt_jax.experiment.settings import Experiment
from lcmt_jax.model.transformer import Params, initial_params
from lcmt_jax.storage.checkpoints import Checkpoints
from lcmt_jax.storage.model_folder import TrainedModel, save_model
from lcmt_jax.training.loop import Hooks, train
from lcmt_jax.training.step import initial_state, make_train_step
from lcmt_jax.translator import Translator

logger = logging.getLogger(__name__)


class Inputs(NamedTuple):
    corpus: Corpus
    source_lemmatizer: Lemmatizer
    target_lemmatizer: Lemmatizer
    valid: TermTestSet
    parent: TrainedModel | None
    """The model to fine-tune."""


def fit(
    experiment: Experiment, inputs: Inputs, workdir: Path, on_start: Callable[[], None]
) -> None:
    """`on_start` is called once the data has proved usable, before anything is written."""
    vocabulary = inputs.parent.vocabulary if inputs.parent else None
    prepared = prepare(
        inputs.corpus,
        (inputs.source_lemmatizer, inputs.target_lemmatizer),
        experiment.prepare,
        vocabulary,
    )
    on_start()
    # TensorFlow is slow to load, and a finished run does not need it.
    from data_pipeline.stream.batches import Stream

    model = _initial_model(experiment, inputs, prepared)
    logger.info(
        "%s parameters on %d %s device(s)",
        *(
            f"{sum(np.size(p) for p in jax.tree.leaves(model.params)):,}",
            jax.device_count(),
            jax.default_backend(),
        ),
    )
    checkpoints = Checkpoints(workdir / "checkpoints")
    start = checkpoints.restore_or(initial_state(model.transformer, experiment.train, model.params))
    batches = Stream(prepared.shards, model.vocabulary, experiment.stream).batches(
        start[1].position
    )
    hooks = Hooks(
        validate=_validator(model, inputs.valid, experiment.train.validation_sentences),
        keep_best=lambda params: save_model(
            dataclasses.replace(model, params=params), workdir / "model"
        ),
        checkpoint=checkpoints.save,
        curves=workdir / "tensorboard",
    )
    step = make_train_step(model.transformer, experiment.train, experiment.stream.seed)
    train(step, start, batches, experiment.train, hooks)


def _initial_model(
    experiment: Experiment, inputs: Inputs, prepared: PreparedCorpus
) -> TrainedModel:
    settings, forms, parent = experiment.model, prepared.forms, inputs.parent
    if parent:
        settings = dataclasses.replace(
            parent.settings,
            dropout=settings.dropout,
            dtype=settings.dtype,
            segment_vector=settings.segment_vector or parent.settings.segment_vector,
            copy_head=settings.copy_head or parent.settings.copy_head,
        )
        for lemma, known in parent.forms.items():
            forms[lemma] = sorted({*known, *forms.get(lemma, ())})
    constraints = experiment.stream.constraints
    model = TrainedModel(
        settings=settings,
        params={},
        vocabulary=prepared.vocabulary,
        source_lemmatizer=inputs.source_lemmatizer,
        target_lemmatizer=inputs.target_lemmatizer,
        forms=forms,
        term_form="none" if constraints.source == "none" else constraints.form,
        truecase=experiment.prepare.truecase,
        max_length=experiment.prepare.max_length,
        decode=experiment.decode,
        generated=inputs.corpus.generated,
    )
    params = initial_params(model.transformer, experiment.stream.seed) | (
        parent.params if parent else {}
    )
    return dataclasses.replace(model, params=params)


def _validator(
    model: TrainedModel, valid: TermTestSet, limit: int
) -> Callable[[Params], dict[str, float]]:
    """Greedy search, with the terms if the model learns them."""
    valid = dataclasses.replace(valid, examples=valid.examples[:limit])
    scorer, translator = Scorer(valid, model.target_lemmatizer), Translator(model)
    mode = "none" if model.term_form == "none" else "learned"

    def validate(params: Params) -> dict[str, float]:
        results = translator.with_params(params).stream(
            (e.request for e in valid.examples), mode=mode, beam=1
        )
        scores = scorer.compare({mode: [result.text for result in results]})["systems"][mode]
        return {name: scores[name] for name in ("bleu", "cvg", "cvg_l") if scores[name] is not None}

    return validate
