"""Reads and writes test sets: sentences with terms and a reference translation."""

import logging
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_pipeline.corpora.corpus import Corpus
from data_pipeline.corpora.parallel import Pair
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean, split_words
from data_pipeline.support.cache import digest
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import write_atomically
from data_pipeline.terminology import requests
from data_pipeline.terminology.pairs import PairFinder
from data_pipeline.terminology.terms import MAX_TERMS, Request, Term
from lcmt_jax.evaluation.builders import oracle

logger = logging.getLogger(__name__)

SAMPLED_TERMS = 2
SHORTEST_SAMPLED_WORD = 4


@dataclass(frozen=True)
class ExpectedTerm:
    """A term that a translation is scored on, with its accepted targets."""

    targets: tuple[str, ...]
    form: str | None
    """Its form in the reference. If None, it is looked up there by lemma."""
    paradigm: tuple[str, ...] = ()
    """Every form of the word. It is known only for generated text."""
    source: str | None = None


@dataclass(frozen=True)
class Example:
    """One sentence of a test set: the request, the reference and the terms to score."""

    request: Request
    """What a model is given."""
    reference: str
    expected: tuple[ExpectedTerm, ...]


@dataclass(frozen=True)
class TermTestSet:
    """A named list of examples.

    `terms_sampled` says that the terms are random words of the references, and `generated` that the
    text comes from the demo's grammar.
    """

    name: str
    examples: list[Example]
    terms_sampled: bool = False
    generated: bool = False

    @property
    def checksum(self) -> str:
        """A digest of the sentences and the terms, the same wherever they were read from."""
        rows = ((e.request, e.reference, e.expected) for e in self.examples)
        return digest([(r.source, r.terms, r.avoid, *rest) for r, *rest in rows])


def read_test_set(path: Path, languages: tuple[str, str]) -> TermTestSet:
    records = list(requests.read_records(path, languages, "jsonl"))
    while records and records[-1][0] == {"source": ""}:
        records.pop()
    examples = [_example(fields, place) for fields, place in records]
    generated = any(fields.get("generated") is True for fields, _ in records)
    if not any(example.reference for example in examples):
        raise InputError(f"{path}: holds no sentence with a reference; check the path")
    return TermTestSet(str(path), examples, generated=generated)


def write_test_set(test_set: TermTestSet, path: Path) -> None:
    def record(example: Example) -> dict[str, Any]:
        fields = requests.request_as_json(example.request)
        for term, given in zip(example.request.terms, fields["terms"], strict=True):
            given["form"] = term.reference_form
        expected = [
            {"source": t.source, "target": t.targets, "form": t.form, "paradigm": t.paradigm}
            for t in example.expected
        ]
        fields |= {"expected": expected, "reference": example.reference}
        return fields | {"generated": test_set.generated}

    lines = (requests.json_line(record(example)) + "\n" for example in test_set.examples)
    write_atomically(path, "".join(lines))


def _example(fields: Mapping[str, Any], place: str) -> Example:
    request = requests.parse_request(fields, place)
    reference = fields.get("reference", None if request.source.strip() else "")
    if not isinstance(reference, str):
        raise InputError(f'{place}: has no "reference"; a test set needs the right translation')
    listed = fields.get("expected", fields.get("terms")) or []
    try:
        if not isinstance(listed, list) or len(listed) > MAX_TERMS:
            raise InputError(f'"expected" must be a list of at most {MAX_TERMS} terms')
        return Example(request, clean(reference), tuple(map(_expected, listed)))
    except InputError as error:
        raise error.at(place) from None


def _expected(given: object) -> ExpectedTerm:
    term, extras = requests.parse_term(given), given if isinstance(given, Mapping) else {}
    form, paradigm = extras.get("form"), extras.get("paradigm", [])
    if not isinstance(form, str | None) or not isinstance(paradigm, list):
        raise InputError(f'for \'{term.label}\', "form" must be text and "paradigm" a list')
    return ExpectedTerm(term.targets, form, tuple(map(str, paradigm)), term.source)


def load_split(
    corpus: Corpus, split: str, lemmatizer: Lemmatizer, dictionary: PairFinder | None = None
) -> TermTestSet:
    """A split of the corpus as a test set.

    Its terms come from the corpus's terms file, or else the dictionary, or else the references.
    """
    name, pairs = f"{corpus.name} {split}", list(corpus.pairs(split))
    if path := corpus.terms_file(split):
        examples = read_test_set(path, (corpus.source_lang, corpus.target_lang)).examples
        sources = {source for source, _ in pairs}
        matching = sum(clean(example.request.source) in sources for example in examples)
        if 2 * matching >= len(examples):
            return TermTestSet(name, examples, generated=corpus.generated)
        logger.warning(
            "%s: is not used, as its sources are not in %s.%s", path, split, corpus.source_lang
        )
    if not any(map(all, pairs)):
        raise InputError(f"{corpus.name}: has no {split} pairs; add some, or give a larger file")
    if dictionary:
        records = enumerate(oracle(pairs, dictionary), 1)
        return TermTestSet(name, [_example(fields, f"{name}:{n}") for n, fields in records])
    return TermTestSet(name, _with_sampled_terms(pairs, lemmatizer), terms_sampled=True)


def _with_sampled_terms(pairs: Iterable[Pair], lemmatizer: Lemmatizer) -> list[Example]:
    """The seed is fixed, so that every run on a corpus is tested on the same terms."""
    chooser, examples = random.Random(0), []
    for source, reference in pairs:
        words = [word.text for word in split_words(reference)]
        lemmas = lemmatizer.lemmatize(words, sentence=True)
        eligible = [
            i
            for i, word in enumerate(words)
            if word.isalpha() and SHORTEST_SAMPLED_WORD <= len(word) <= 50
        ]
        chosen = chooser.sample(eligible, min(len(eligible), SAMPLED_TERMS)) if source else []
        terms = tuple(Term((lemmas[i],), reference_form=words[i]) for i in chosen)
        expected = tuple(ExpectedTerm((lemmas[i],), words[i]) for i in chosen)
        examples.append(Example(Request(source, terms), reference, expected))
    return examples
