"""Reads and writes test sets: sentences with terms and a reference translation."""

import logging
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from data_pipeline.corpora.corpus import Corpus
from data_pipeline.corpora.parallel import Pair
from data_pipeline.localisation.protection import masked_with_terms
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean, split_words
from data_pipeline.support.cache import digest
from data_pipeline.support.errors import InputError
from data_pipeline.support.files import write_atomically
from data_pipeline.terminology import requests
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.pairs import PairFinder
from data_pipeline.terminology.terms import MAX_TERMS, Request, Term
from lcmt_jax.evaluation.builders import oracle

logger = logging.getLogger(__name__)

Record = tuple[dict[str, Any], str]
"""The fields of one line, and its place for messages."""

SAMPLED_TERMS = 2
SHORTEST_SAMPLED_WORD = 4


@dataclass(frozen=True)
class ExpectedTerm:
    """A term that a translation is scored on, with its accepted targets."""

    targets: tuple[str, ...]
    form: str | None
    """Its form in the reference. If None, it is looked up there."""
    paradigm: tuple[str, ...] = ()
    """Every form of the word. It is known only for generated text."""
    source: str | None = None
    inflect: bool = field(default=True, repr=False)
    """It is left out of the `repr`, from which the checksums of test sets are made."""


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
    source_lang: str | None = None

    @property
    def has_references(self) -> bool:
        return any(example.reference for example in self.examples)

    @property
    def checksum(self) -> str:
        """A digest of the sentences and the terms, the same wherever they were read from."""
        rows = ((e.request, e.reference, e.expected) for e in self.examples)
        return digest([(r.source, r.terms, r.avoid, *rest) for r, *rest in rows])


def read_test_set(path: Path, languages: tuple[str, str]) -> TermTestSet:
    """A file's sentences, which must have references."""
    test_set = from_records(str(path), read_test_records(path, languages), languages[0])
    if not test_set.has_references:
        raise InputError(f'{path}: holds no sentence with a "reference"; check the path')
    return test_set


def read_test_records(path: Path, languages: tuple[str, str]) -> list[Record]:
    records = list(requests.read_records(path, languages, "jsonl"))
    while records and records[-1][0] == {"source": ""}:
        records.pop()
    return records


def from_records(name: str, records: Sequence[Record], source_lang: str) -> TermTestSet:
    """Either all the records have a reference, or none has."""
    no_references = all(fields.get("reference") is None for fields, _ in records)
    blank = {"reference": ""} if no_references else {}
    examples = [_example(fields | blank, place) for fields, place in records]
    generated = any(fields.get("generated") is True for fields, _ in records)
    return TermTestSet(name, examples, generated=generated, source_lang=source_lang)


def write_test_set(test_set: TermTestSet, path: Path) -> None:
    def record(example: Example) -> dict[str, Any]:
        fields = requests.request_as_json(example.request)
        for term, given in zip(example.request.terms, fields["terms"], strict=True):
            given["form"] = term.reference_form
        expected = [
            {"source": t.source, "target": t.targets, "form": t.form, "paradigm": t.paradigm}
            | ({} if t.inflect else {"inflect": False})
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
        raise InputError(f'{place}: has no "reference"; give one on every line, or on none')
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
    return ExpectedTerm(term.targets, form, tuple(map(str, paradigm)), term.source, term.inflect)


def with_glossary(
    test_set: TermTestSet, glossary: Matcher, systems: Iterable[Sequence[str]] = ()
) -> TermTestSet:
    """Adds the terms and bans that the glossary would ask of each sentence's translation.

    Of a long list of bans without a source, a sentence gets those that one of `systems` breaks.
    """
    examples = []
    for example, *outputs in zip(test_set.examples, *systems, strict=True):
        given, (found, _) = example.request, masked_with_terms(example.request, glossary)
        added = found.terms[len(given.terms) :]
        request = replace(given, terms=(*given.terms, *added), avoid=found.avoid)
        broken = [ban for output in outputs for ban in glossary.global_bans.broken_by(output)]
        request = replace(request, avoid=(*request.avoid, *glossary.enforceable(request, broken)))
        expected = (*example.expected, *map(_expected, added))
        examples.append(Example(request, example.reference, expected))
    return replace(test_set, examples=examples)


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
            return TermTestSet(name, examples, False, corpus.generated, corpus.source_lang)
        logger.warning(
            "%s: is not used, as its sources are not in %s.%s", path, split, corpus.source_lang
        )
    if not any(map(all, pairs)):
        raise InputError(f"{corpus.name}: has no {split} pairs; add some, or give a larger file")
    if dictionary:
        records = enumerate(oracle(pairs, dictionary), 1)
        return from_records(name, [(row, f"{name}:{n}") for n, row in records], corpus.source_lang)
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
