"""Wires the prepared data, the model and the storage into the training loop."""

import dataclasses
import functools
import logging
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np

from data_pipeline.preparation.prepare import PreparedCorpus
from data_pipeline.support.errors import InputError
from lcmt_jax.decoding.settings import OutputLimit
from lcmt_jax.evaluation.scores import Scorer
from lcmt_jax.evaluation.test_sets import TermTestSet
from lcmt_jax.experiment.data import preparation_of
from lcmt_jax.experiment.inputs import Inputs
from lcmt_jax.experiment.parents import interpolated, tuned_settings
from lcmt_jax.experiment.recipe import for_model
from lcmt_jax.experiment.scoring import Row, rows_of
from lcmt_jax.experiment.settings import Experiment
from lcmt_jax.inference.options import TranslationOptions
from lcmt_jax.model.interface import Params, initial_params
from lcmt_jax.storage.checkpoints import Checkpoints
from lcmt_jax.storage.model_folder import TrainedModel, save_model
from lcmt_jax.training.loop import Hooks, train
from lcmt_jax.training.step import initial_state, make_train_step
from lcmt_jax.translator import Translator

logger = logging.getLogger(__name__)


def check_hosts(experiment: Experiment) -> None:
    lanes, hosts = experiment.stream.cycle_length, jax.process_count()
    if lanes % hosts:
        raise InputError(
            f"config: batch.lanes is {lanes}, which {hosts} hosts "
            "cannot share equally; make it a multiple of their number"
        )


def fit(
    experiment: Experiment,
    inputs: Inputs,
    workdir: Path,
    checkpoints: Checkpoints,
    on_start: Callable[[], None],
) -> None:
    """Trains the model. `on_start` runs after the data is checked, before anything is written."""
    stream = experiment.stream
    prepared = preparation_of(experiment, inputs).finish(experiment.data.workers)
    model = _initial_model(experiment, inputs, prepared)
    translator = Translator(model)
    _check_tests(translator, experiment, inputs)
    on_start()
    # TensorFlow is slow to load, and a finished run does not need it.
    from data_pipeline.stream.batches import Stream

    size = f"{sum(map(np.size, jax.tree.leaves(model.params))):,}"
    logger.info("%s parameters on %d %s device(s)", size, jax.device_count(), jax.default_backend())
    training = for_model(experiment.train, model, prepared)
    start = checkpoints.restore_or(initial_state(model.transformer, training, model.params))
    # A parent can translate already, so it has no need of steps without constraints.
    delay = 0 if inputs.parent else round(stream.constraints.delay * training.steps)
    delay = max(0, delay - int(start[0].step))
    batches = Stream(
        prepared.shards, model.vocabulary, stream, prepared.backtranslated_shards
    ).batches(start[1].position, jax.process_index(), jax.process_count(), delay)
    validate = _validator(translator, inputs.valid, experiment.train.validation_sentences)
    as_saved = functools.partial(interpolated, parent=inputs.parent, share=training.parent_share)
    hooks = Hooks(
        validate=lambda params: validate(as_saved(params)),
        keep_best=lambda params: save_model(
            dataclasses.replace(model, params=as_saved(params)), workdir / "model"
        ),
        checkpoint=checkpoints.save,
        curves=workdir / "tensorboard",
    )
    step = make_train_step(model.transformer, training, stream.seed)
    train(step, start, batches, training, hooks)


def _initial_model(
    experiment: Experiment, inputs: Inputs, prepared: PreparedCorpus
) -> TrainedModel:
    settings, forms, parent = experiment.model, prepared.forms, inputs.parent
    if parent:
        settings = tuned_settings(parent.settings, settings)
        for lemma, known in parent.forms.items():
            forms[lemma] = sorted({*known, *forms.get(lemma, ())})
    constraints, seed = experiment.stream.constraints, experiment.stream.seed
    model = TrainedModel(
        settings=settings,
        params={},
        vocabulary=prepared.vocabulary,
        source_lemmatizer=inputs.source_lemmatizer,
        target_lemmatizer=inputs.target_lemmatizer,
        forms=forms,
        term_form="none" if constraints.source == "none" else constraints.form,
        truecase=parent.truecase if parent else experiment.prepare.truecase,
        max_length=max(experiment.prepare.max_length, parent.max_length if parent else 0),
        decode=experiment.decode,
        generated=inputs.corpus.generated,
        layout=constraints.layout,
        output_limit=parent.output_limit if parent else OutputLimit(),
    )
    if not parent:
        return dataclasses.replace(model, params=initial_params(model.transformer, seed))

    @jax.jit  # The weights that are not returned are then never drawn.
    def added() -> Params:
        params = initial_params(model.transformer, seed)
        return {name: params[name] for name in params.keys() - parent.params.keys()}

    return dataclasses.replace(model, params=added() | parent.params)


def _validation_row(model: TrainedModel, valid: TermTestSet) -> Row:
    """The mode and term form that give the model its terms as training does."""
    terms = (term for example in valid.examples for term in example.request.terms)
    if model.term_form == "surface" and all(term.reference_form for term in terms):
        return Row("learned", "reference")
    return Row("none" if model.term_form == "none" else "learned")


def _check_tests(translator: Translator, experiment: Experiment, inputs: Inputs) -> None:
    """Checks every test term before training, so that a bad one is reported at once."""
    checks = [(inputs.valid, _validation_row(translator.model, inputs.valid))]
    for name, test in inputs.tests.items():
        checks += [(test, row) for row in rows_of(experiment.test, translator.model, name, test)]
    for test, row in checks:
        requests = (example.request for example in test.examples)
        translator.check(requests, *row)


def _validator(
    translator: Translator, valid: TermTestSet, limit: int
) -> Callable[[Params], dict[str, float]]:
    """A function that scores parameters by greedy search, with terms if the model reads them."""
    valid = dataclasses.replace(valid, examples=valid.examples[:limit])
    scorer = Scorer(valid, translator.model.target_lemmatizer)
    mode, term_form = _validation_row(translator.model, valid)
    options = TranslationOptions(mode=mode, term_form=term_form, beam=1, verbatim=True)
    requests = [example.request for example in valid.examples]

    def validate(params: Params) -> dict[str, float]:
        results = translator.with_params(params).stream(requests, options=options)
        scores = scorer.compare({mode: [result.text for result in results]})["systems"][mode]
        return {name: scores[name] for name in ("bleu", "cvg", "cvg_l") if scores[name] is not None}

    return validate
