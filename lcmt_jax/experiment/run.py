"""Runs an experiment, or whatever is left of it."""

import dataclasses
import hashlib
import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from data_pipeline.corpora.corpus import SPLITS, open_corpus
from data_pipeline.errors import InputError
from data_pipeline.files import sha256, write_atomically
from data_pipeline.morphology.lemmatizers import load_lemmatizer
from lcmt_jax.decoding.settings import MODES
from lcmt_jax.evaluation.scores import Scorer, Scores
from lcmt_jax.evaluation.test_sets import TermTestSet, load_split
from lcmt_jax.experiment import workdir as folder
from lcmt_jax.experiment.fit import Inputs, fit
from lcmt_jax.experiment.settings import Experiment
from lcmt_jax.storage.checkpoints import Checkpoints
from lcmt_jax.storage.model_folder import load_model, save_model
from lcmt_jax.translation import Translation
from lcmt_jax.translator import Translator

logger = logging.getLogger(__name__)

EXAMPLES = 3


def run(experiment: Experiment, workdir: Path, config: Mapping[str, Any]) -> Scores:
    """Returns the report that is also saved as `metrics.json`. `config` is the flat record."""
    data = experiment.data
    source_lemmatizer = load_lemmatizer(data.source_lang, data.source_udpipe)
    target_lemmatizer = load_lemmatizer(data.target_lang, data.target_udpipe)
    corpus = open_corpus(data.corpus, data.source_lang, data.target_lang)
    valid, test = (load_split(corpus, split, target_lemmatizer) for split in SPLITS[1:])
    parent = load_model(Path(experiment.init_from)) if experiment.init_from else None
    record = {
        **config,
        "training text": list(corpus.checksums("train").values()),
        "validation text": list(corpus.checksums("valid").values()),
        "source lemmatiser": source_lemmatizer.signature,
        "target lemmatiser": target_lemmatizer.signature,
        "initial model": parent and sha256(Path(experiment.init_from, "weights.safetensors")),
    }
    with folder.claim(workdir, record):
        done = Checkpoints.latest_step(workdir / "checkpoints")
        if done > experiment.train.steps:
            raise InputError(
                f"{workdir}: is already at step {done}; raise train.steps or give another --workdir"
            )
        if done:
            logger.info("Resuming from step %d", done)
        if done < experiment.train.steps:
            inputs = Inputs(corpus, source_lemmatizer, target_lemmatizer, valid, parent)
            fit(experiment, inputs, workdir, on_start=lambda: folder.write_record(workdir, record))
        folder.write_record(workdir, record)
        return _report(experiment, workdir, test)


def _report(experiment: Experiment, workdir: Path, test: TermTestSet) -> Scores:
    model = load_model(workdir / "model")
    if model.decode != experiment.decode:
        model = dataclasses.replace(model, decode=experiment.decode)
        save_model(model, workdir / "model")
    examples = [
        (e.request.source, e.request.terms, e.request.avoid, e.reference, e.expected)
        for e in test.examples
    ]
    scored = repr((sha256(workdir / "model" / "weights.safetensors"), model.decode, examples))
    fingerprint = hashlib.sha256(scored.encode()).hexdigest()
    path = workdir / "metrics.json"
    if (
        path.is_file()
        and (earlier := json.loads(path.read_text("utf-8"))).get("fingerprint") == fingerprint
    ):
        return earlier

    translator, requests = Translator(model), [example.request for example in test.examples]
    results, outputs = {}, {}
    for mode in MODES:
        if mode != "learned" or model.term_form != "none":
            logger.info("Translating the test set in mode %s", mode)
            results[mode] = list(translator.stream(requests, mode=mode))
            outputs[mode] = [result.text for result in results[mode]]
            write_atomically(
                workdir / "translations" / f"test.{mode}.txt", "\n".join(outputs[mode]) + "\n"
            )
    report = Scorer(test, model.target_lemmatizer).compare(outputs)
    report |= {"examples": _examples(test, results), "fingerprint": fingerprint}
    write_atomically(path, json.dumps(report, indent=2, ensure_ascii=False) + "\n")
    return report


def _examples(test: TermTestSet, results: Mapping[str, list[Translation]]) -> list[dict[str, str]]:
    """The first sentences that inflect a term, whatever the model made of them."""

    def inflects_nothing(index: int) -> bool:
        return all(
            (term.form or "").lower() in term.targets for term in test.examples[index].expected
        )

    return [
        {
            "source": test.examples[index].request.source,
            "terms": ", ".join(term.label for term in test.examples[index].request.terms),
            "reference": test.examples[index].reference,
            **{mode: translations[index].marked() for mode, translations in results.items()},
        }
        for index in sorted(range(len(test.examples)), key=inflects_nothing)[:EXAMPLES]
    ]
