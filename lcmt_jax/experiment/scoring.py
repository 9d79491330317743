"""Translates a finished run's test sets in every way that its config asks, and scores them."""

import dataclasses
import itertools
import json
import logging
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from data_pipeline.support.cache import digest
from data_pipeline.support.files import sha256
from data_pipeline.terminology.terms import Request
from lcmt_jax.evaluation import run_files
from lcmt_jax.evaluation.frequency import SENTENCES_COUNTED, count_by_lemma
from lcmt_jax.evaluation.inflection_errors import InflectionJudge
from lcmt_jax.evaluation.placement import with_terms_moved
from lcmt_jax.evaluation.scores import Scorer, Scores
from lcmt_jax.evaluation.test_sets import TermTestSet
from lcmt_jax.experiment.inputs import Inputs
from lcmt_jax.experiment.parent_comparison import compare_with_parent
from lcmt_jax.experiment.settings import Experiment, ReportSettings
from lcmt_jax.inference.modes import MODES
from lcmt_jax.inference.translation import Translation
from lcmt_jax.storage.model_folder import WEIGHTS, TrainedModel, load_model, save_model
from lcmt_jax.storage.pretrained import as_usually_run
from lcmt_jax.training.saved_curves import read_curves
from lcmt_jax.translator import Translator

logger = logging.getLogger(__name__)

EXAMPLES = 3


class Row(NamedTuple):
    """One way to translate a test set."""

    mode: str
    term_form: str | None = None

    @property
    def name(self) -> str:
        return "-".join(filter(None, self))


def rows_of(
    settings: ReportSettings, model: TrainedModel, name: str, test: TermTestSet
) -> list[Row]:
    """The ways in which to translate a test set: one for each mode and each term form.

    The mode `learned` is left out for a model that was trained without terms. The term form
    `reference` is left out for an extra test set that does not give its terms' reference forms.
    """
    has_forms = any(term.reference_form for e in test.examples for term in e.request.terms)
    forms = [
        f for f in settings.term_forms if f != "reference" or has_forms or name == settings.split
    ]
    reads_terms = model.term_form != "none"
    modes = [mode for mode in settings.modes if reads_terms or not MODES[mode].relies_on_model]
    rows = [*map(Row, modes), *(Row("learned", form) for form in forms)]
    return rows or [Row("none")]


def score_run(experiment: Experiment, inputs: Inputs, workdir: Path) -> Scores:
    """The scores on the corpus's own test set, with those on any others under `more`."""
    model = load_model(workdir / "model")
    if model.decode != experiment.decode:
        model = dataclasses.replace(model, decode=experiment.decode)
        save_model(model, workdir / "model")
    weights = sha256(workdir / "model" / WEIGHTS)
    decided_by = (weights, model.decode, experiment.test, inputs.test_checksums)
    fingerprint = digest((run_files.FORMAT, experiment.train.steps, *decided_by))
    path = workdir / run_files.METRICS
    earlier = json.loads(path.read_text("utf-8")) if path.is_file() else {}
    if earlier.get("fingerprint") == fingerprint:
        return earlier
    path.unlink(missing_ok=True)  # After a crash, old metrics would not match the new files.

    model = as_usually_run(model)
    translator, split = Translator(model), experiment.test.split
    lemmatizer = model.target_lemmatizer
    judge = InflectionJudge.learn(_targets(inputs), lemmatizer)
    examples = (example for test in inputs.tests.values() for example in test.examples)
    terms = {target for e in examples for term in e.expected for target in term.targets}
    frequencies = count_by_lemma(terms, _targets(inputs), lemmatizer)
    reports, counts = {}, {}
    for name, test in inputs.tests.items():
        results = _translate(translator, test, rows_of(experiment.test, model, name, test))
        outputs = {row: [result.text for result in found] for row, found in results.items()}
        for row in results if experiment.test.move_terms else ():
            if row.startswith("learned"):
                outputs[f"{row}-moved"] = with_terms_moved(test, outputs[row], lemmatizer)
        scorer = Scorer(test, lemmatizer, judge, frequencies)
        scored = {row: scorer.score(lines) for row, lines in outputs.items()}
        for mode in experiment.test.modes if experiment.test.timed and name == split else ():
            if mode in scored:
                scored[mode].scores["sentences_a_second"] = _speed(model, test, mode)
        run_files.write_translations(workdir, name, test, outputs, scored)
        counts[name] = {row: system.counts for row, system in scored.items()}
        reports[name] = scorer.summary(scored) | run_files.checksums_of(test)
        reports[name]["examples"] = _examples(test, results)
        if inputs.parent and name == split:
            parent = Translator(as_usually_run(inputs.parent))
            reports[name]["parent"] = compare_with_parent(parent, translator, test, scorer, scored)
    scores = reports.pop(split) | {"more": reports, "split": split, "fingerprint": fingerprint}
    scores |= {"format_version": run_files.FORMAT, "curves": read_curves(workdir / "tensorboard")}
    run_files.write_scores(workdir, scores, counts)
    return scores


def _targets(inputs: Inputs) -> Iterator[str]:
    pairs = itertools.islice(inputs.corpus.pairs("train"), SENTENCES_COUNTED)
    return (target for _, target in pairs)


def _speed(model: TrainedModel, test: TermTestSet, mode: str) -> float:
    """Sentences a second, once the search is compiled.

    It uses a new translator, whose caches are empty, so that inflecting the terms is timed too.
    """
    translator, requests = Translator(model), [example.request for example in test.examples]
    translator.check(requests[:1], "hybrid", "lemma")  # This loads the lexicon.
    if not MODES[mode].uses_terms:
        requests = [Request(request.source) for request in requests]
    began = time.perf_counter()
    count = sum(1 for _ in translator.stream(requests, mode=mode, verbatim=True))
    return count / (time.perf_counter() - began)


def _translate(
    translator: Translator, test: TermTestSet, rows: list[Row]
) -> dict[str, list[Translation]]:
    results, requests = {}, [example.request for example in test.examples]
    for row in rows:
        logger.info("Translating %s as %s", test.name, row.name)
        results[row.name] = list(
            translator.stream(requests, mode=row.mode, term_form=row.term_form, verbatim=True)
        )
    return results


def _examples(test: TermTestSet, results: Mapping[str, list[Translation]]) -> list[dict[str, str]]:
    """A few translations to print, preferring sentences whose reference inflects a term."""

    def inflects_nothing(index: int) -> bool:
        terms = test.examples[index].expected
        return all((term.form or "").lower() in term.targets for term in terms)

    return [
        {
            "source": test.examples[index].request.source,
            "terms": ", ".join(term.label for term in test.examples[index].request.terms),
            "reference": test.examples[index].reference,
            **{mode: translations[index].marked() for mode, translations in results.items()},
        }
        for index in sorted(range(len(test.examples)), key=inflects_nothing)[:EXAMPLES]
    ]
