"""Opens and checks every file that a run reads, before any of its work starts."""

import collections
import dataclasses
import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from data_pipeline.corpora.corpus import Corpus, open_corpus
from data_pipeline.morphology.lemmatizers import Lemmatizer, load_lemmatizer
from data_pipeline.morphology.words import clean
from data_pipeline.support.cache import remembered
from data_pipeline.support.errors import InputError
from data_pipeline.terminology.glossary.loading import Glossary
from data_pipeline.terminology.pairs import PairFinder
from lcmt_jax.evaluation.test_sets import TermTestSet, read_test_set
from lcmt_jax.experiment.held_out import evenly_spaced, held_out_split
from lcmt_jax.experiment.parents import open_parent
from lcmt_jax.experiment.settings import Experiment
from lcmt_jax.storage.model_folder import TrainedModel

logger = logging.getLogger(__name__)

MOST_BYTES_TO_SEARCH = 2**28


class Inputs(NamedTuple):
    """Everything that a run reads, opened and checked."""

    corpus: Corpus
    source_lemmatizer: Lemmatizer
    target_lemmatizer: Lemmatizer
    dictionary: PairFinder | None
    """The dictionary that training takes its constraints from, if it uses one."""
    valid: TermTestSet
    tests: dict[str, TermTestSet]
    """The test sets, by the name used in their translations' files. The corpus's split is first."""
    parent: TrainedModel | None
    """The model to fine-tune."""
    checksums: dict[str, Any]
    """The checksums of every input that affects the trained model."""

    @property
    def test_checksums(self) -> dict[str, str]:
        return {f"test set {name}": test.checksum for name, test in self.tests.items()}


def open_inputs(experiment: Experiment) -> Inputs:
    data, split = experiment.data, experiment.test.split
    languages = (data.source_lang, data.target_lang)
    source, target = map(load_lemmatizer, languages, (data.source_udpipe, data.target_udpipe))
    held_out = {name: file for name, file in (("valid", data.valid), ("test", data.test)) if file}
    corpus = dataclasses.replace(
        open_corpus(data.corpus, *languages, held_out, backtranslated=data.backtranslated),
        excluded=frozenset().union(
            *(_sentences(read_test_set(Path(path), languages)) for path in data.exclude)
        ),
        use_weights=data.sentence_weights,
    )
    learns_dictionary = experiment.stream.constraints.source == "dictionary"
    path = data.dictionary or corpus.dictionary_file
    if learns_dictionary and not path:
        raise InputError(
            "config: constraints from a dictionary need one; set data.dictionary to a glossary, "
            "or to the .index file of a FreeDict dictionary"
        )
    finder = PairFinder(Glossary.load(path, *languages), source, target) if path else None
    dictionary = finder if experiment.stream.constraints.has_sources else None
    needed_splits = dict.fromkeys((split, "valid"))
    splits = {
        name: held_out_split(experiment, corpus, name, (source, target), finder)
        for name in needed_splits
    }
    more, signature = _more_tests(experiment, corpus), corpus.training_signature
    _warn_of_leaks(more.values(), corpus, signature)
    parent, weights = (
        open_parent(experiment.init_from, languages) if experiment.init_from else (None, None)
    )
    checksums = {
        "training text": signature,
        "validation text": list(corpus.checksums("valid").values()),
        "source lemmatiser": source.signature,
        "target lemmatiser": target.signature,
        "dictionary": dictionary and dictionary.dictionary.signature,
        "integration": dataclasses.asdict(experiment.stream.constraints.layout.templates),
        "initial model": weights,
    }
    tests = {split: evenly_spaced(splits[split], experiment.test.sentences), **more}
    return Inputs(corpus, source, target, dictionary, splits["valid"], tests, parent, checksums)


def _sentences(test_set: TermTestSet) -> set[str]:
    texts = (text for e in test_set.examples for text in (e.request.source, e.reference))
    return {clean(text).casefold() for text in texts} - {""}


def _more_tests(experiment: Experiment, corpus: Corpus) -> dict[str, TermTestSet]:
    tests: dict[str, TermTestSet] = {}
    for path in map(Path, experiment.test.sets):
        name = path.name.removesuffix(".gz").removesuffix(".jsonl")
        if name in (*tests, "test", "valid"):
            raise InputError(f"{path}: another test set is called '{name}' too; rename this one")
        tests[name] = read_test_set(path, (corpus.source_lang, corpus.target_lang))
    return tests


def _warn_of_leaks(tests: Iterable[TermTestSet], corpus: Corpus, signature: list[str]) -> None:
    """Warns of test sentences in the training text. It reads that once, and caches the counts."""
    unguarded = {test.name: _sentences(test) - corpus.excluded for test in tests}
    wanted = frozenset[str]().union(*unguarded.values())
    if not wanted:
        return
    if corpus.pairs("train").source.stat().st_size > MOST_BYTES_TO_SEARCH:
        logger.info("The corpus is too large to search for test sentences; rely on data.exclude")
        return

    def count() -> bytes:
        pairs = (pair for part in corpus.training_parts for pair in corpus.pairs(part))
        leaks = (s for s, t in pairs if s.casefold() in wanted and not corpus.excludes(s, t))
        return json.dumps(collections.Counter(map(str.casefold, leaks))).encode()

    counts = json.loads(remembered("leaks", (signature, sorted(wanted)), count))
    for name, sentences in unguarded.items():
        if seen := sum(counts.get(sentence, 0) for sentence in sentences):
            logger.warning(
                "%s: %d training pairs have one of its sources; add it to data.exclude", name, seen
            )
