"""Builds the paper's test sets from parallel text, as JSON records. Numbers are its sections."""

import collections
import logging
import random
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Any

from data_pipeline.corpora.parallel import Pair
from data_pipeline.morphology.words import split_words, text_of
from data_pipeline.terminology.glossary.matching import Matcher
from data_pipeline.terminology.pairs import PairFinder, TermPair
from data_pipeline.terminology.requests import request_as_json
from data_pipeline.terminology.terms import MAX_TERMS, Request
from lcmt_jax.evaluation.frequency import count_by_lemma

logger = logging.getLogger(__name__)

Record = dict[str, Any]

COMMON_SHARE, COMMON_COUNT = 0.01, 100
"""A term is too common to test if its sentences exceed both this share and this count."""
_TERMS_NAMED = 10


def oracle(pairs: Iterable[Pair], dictionary: PairFinder) -> Iterator[Record]:
    """4.2: every sentence, with the dictionary pairs that it and its reference hold."""
    for pair in pairs:
        yield _record(pair, dictionary.find(*pair))


def as_in_use(pairs: Iterable[Pair], glossary: Matcher) -> Iterator[Record]:
    """Every sentence, with the glossary terms in its source, even those its reference lacks."""
    for number, (source, reference) in enumerate(pairs, 1):
        request = glossary.apply(Request(source, place=f"sentence {number}"))
        yield request_as_json(request) | {"reference": reference}


def terminology(
    pairs: Iterable[Pair], termbase: PairFinder, per_term: int, trivial: Set[str] = frozenset()
) -> list[tuple[Pair, TermPair]]:
    """4.1: one term in each example, and each term in its first `per_term` distinct sentences.

    A term is left out if `trivial` lists it in lower case, if it equals its translation, or if it
    is common.
    """
    examples: list[tuple[Pair, TermPair]] = []
    used: dict[str, set[str]] = collections.defaultdict(set)
    counts, ignored, total = collections.Counter[str](), set[str](), 0
    for pair in pairs:
        total += all(pair)
        for term in termbase.find(*pair):
            counts[term.entry] += 1
            if term.entry.lower() in trivial or term.entry.lower() == term.target.lower():
                ignored.add(term.entry)
            elif len(used[term.entry]) < per_term and pair[0] not in used[term.entry]:
                used[term.entry].add(pair[0])
                examples.append((pair, term))
    common = {term for term, n in counts.items() if n > max(COMMON_COUNT, COMMON_SHARE * total)}
    if names := sorted(ignored | common, key=lambda term: (-counts[term], term)):
        shown = ", ".join(names[:_TERMS_NAMED]) + " …" * (len(names) > _TERMS_NAMED)
        logger.info("Ignored %d trivial terms: %s", len(names), shown)
    return [(pair, term) for pair, term in examples if term.entry not in common]


def terminology_record(
    pair: Pair, term: TermPair, dictionary: PairFinder | None = None, *, withhold: bool = False
) -> Record:
    """Table 2: an example in which only `term` is scored.

    With a `dictionary`, the model is given its terms too, or with `withhold` only those.
    """
    if not dictionary:
        return _record(pair, [term])
    given = dictionary.find(*pair)
    if not withhold:
        given = [term, *(other for other in given if not _overlap(term, other))]
    return _record(pair, given) | {"expected": [_term(pair, term)]}


def is_inflected(record: Record) -> bool:
    """4.3: whether an example belongs to the split `diff` and not to `same`."""
    [term] = record.get("expected") or record["terms"]
    form, target = ([w.text.lower() for w in split_words(term[key])] for key in ("form", "target"))
    return form != target


def rare_words(
    pairs: Iterable[Pair], dictionary: PairFinder, training_sources: Iterable[str], most: int
) -> list[tuple[Pair, list[TermPair]]]:
    """4.5: the sentences with dictionary pairs whose source is rare in training."""
    found = [(pair, terms) for pair in pairs if (terms := dictionary.find(*pair))]
    entries = {term.entry for _, terms in found for term in terms}
    counts = count_by_lemma(entries, training_sources, dictionary.source_lemmatizer)
    if entries and sum(map(bool, counts.values())) < len(entries) / 10:
        logger.warning("hardly any of the terms is in the training text; is it the source side?")
    rare = [(pair, [t for t in terms if counts[t.entry] <= most]) for pair, terms in found]
    return [(pair, terms) for pair, terms in rare if terms]


def rare_record(pair: Pair, terms: Sequence[TermPair], chooser: random.Random | None) -> Record:
    """With a `chooser`, the model is given a random translation; the reference's is scored."""
    record = _record(pair, terms)
    if not chooser:
        return record
    given = [
        {"source": fields["source"], "target": chooser.choice([term.target, *term.others])}
        for term, fields in zip(terms, record["terms"], strict=False)
    ]
    return record | {"terms": given, "expected": record["terms"]}


def _record(pair: Pair, terms: Sequence[TermPair]) -> Record:
    if len(terms) > MAX_TERMS:
        logger.warning("'%.40s…' has over %d terms; the rest are left out", pair[0], MAX_TERMS)
    listed = [_term(pair, term) for term in terms[:MAX_TERMS]]
    return {"source": pair[0], "terms": listed, "reference": pair[1]}


def _term(pair: Pair, term: TermPair) -> Record:
    source, form = (
        text_of(text, split_words(text), words)
        for text, words in zip(pair, (term.source_words, term.target_words), strict=True)
    )
    return {"source": source, "target": term.target, "form": form}


def _overlap(one: TermPair, other: TermPair) -> bool:
    return bool(
        {*one.source_words} & {*other.source_words} or {*one.target_words} & {*other.target_words}
    )
