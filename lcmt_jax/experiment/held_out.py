"""The corpus's validation and test sets, with terms of the kind that the run trains on."""

import dataclasses
import itertools
import json
import random
from collections.abc import Iterator, Sequence
from typing import Any

from data_pipeline.corpora.corpus import Corpus
from data_pipeline.corpora.parallel import Pair
from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean, split_words, text_of
from data_pipeline.preparation.annotation import Annotator
from data_pipeline.preparation.prepare import FORMAT
from data_pipeline.preparation.term_mining import TermMiner
from data_pipeline.support.cache import remembered
from data_pipeline.terminology.pairs import PairFinder
from data_pipeline.terminology.terms import MAX_TERM_CHARACTERS
from lcmt_jax.evaluation.test_sets import SAMPLED_TERMS, TermTestSet, from_records, load_split
from lcmt_jax.experiment.settings import Experiment

PAIRS_TO_ALIGN_WITH = 4000
"""A held-out split is too small to align alone, so this many training pairs are counted too."""


def held_out_split(
    experiment: Experiment,
    corpus: Corpus,
    split: str,
    lemmatizers: tuple[Lemmatizer, Lemmatizer],
    dictionary: PairFinder | None,
) -> TermTestSet:
    """A run that mines its terms mines the split's too, unless a file or a glossary has them."""
    test_set = load_split(corpus, split, lemmatizers[1], dictionary)
    if not (experiment.prepare.mine_terms and test_set.terms_sampled):
        return test_set

    def mine() -> bytes:
        pairs = [(example.request.source, example.reference) for example in test_set.examples]
        more = itertools.islice(corpus.pairs("train"), PAIRS_TO_ALIGN_WITH)
        return json.dumps(list(_with_mined_terms(pairs, list(more), lemmatizers))).encode()

    key = (FORMAT, corpus.checksums("train", split), [tool.signature for tool in lemmatizers])
    rows = enumerate(json.loads(remembered("mined", key, mine)), 1)
    records = [(row, f"{test_set.name}:{number}") for number, row in rows]
    mined = from_records(test_set.name, records, corpus.source_lang)
    return dataclasses.replace(mined, terms_sampled=True)


def evenly_spaced(test_set: TermTestSet, most: int) -> TermTestSet:
    """At most that many examples, from all over the set. 0 keeps them all."""
    examples, count = test_set.examples, len(test_set.examples)
    if not 0 < most < count:
        return test_set
    return dataclasses.replace(
        test_set, examples=[examples[i * count // most] for i in range(most)]
    )


def _with_mined_terms(
    pairs: Sequence[Pair], more: Sequence[Pair], lemmatizers: tuple[Lemmatizer, Lemmatizer]
) -> Iterator[dict[str, Any]]:
    """Each pair as a test record with up to two terms. The seed is fixed, so all runs get these."""
    annotator, chooser = Annotator(lemmatizers, None, truecased=False), random.Random(0)
    annotated = [annotator.annotate(*pair, 1, source_in_words=True) for pair in (*pairs, *more)]
    mined = TermMiner(lemmatizers).with_terms(annotated, len(pairs))
    for (source, reference), pair in zip(pairs, mined, strict=True):
        terms = []
        for match in chooser.sample(pair.matches, min(len(pair.matches), SAMPLED_TERMS)):
            words = pair.target[match.target_words.start : match.target_words.stop]
            form = text_of(reference, split_words(reference), match.target_words)
            target = clean("".join(" " * word.spaced + word.lemma for word in words))
            found = text_of(source, split_words(source), match.source_words)
            terms += [{"source": found, "target": target, "form": form}] * (
                len(form) <= MAX_TERM_CHARACTERS
            )
        yield {"source": source, "terms": terms, "reference": reference}
