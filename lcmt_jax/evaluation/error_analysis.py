"""Section 5.1: a sample of the terms that are not in the reference's form."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import text_of
from lcmt_jax.evaluation.coverage import Analysed, judge_all
from lcmt_jax.evaluation.test_sets import TermTestSet


class Miss(NamedTuple):
    """A term that the output lacks or has in another form: one row of the sheet to label."""

    line: int
    source: str
    term: str
    reference_form: str
    output_form: str
    translation: str
    reference: str


def find_misses(
    test_set: TermTestSet, outputs: Sequence[str], lemmatizer: Lemmatizer
) -> list[Miss]:
    def form(text: Analysed, words: range | None) -> str:
        return text_of(text.text, text.written, words) if words else ""

    judged = judge_all(test_set, outputs, lemmatizer)
    return [
        Miss(
            line,
            example.request.source,
            " | ".join(term.targets),
            term.form or form(reference, outcome.reference_words),
            form(output, outcome.output_words),
            output.text,
            example.reference,
        )
        for line, (example, output, reference, outcomes) in enumerate(judged, 1)
        for term, outcome in zip(example.expected, outcomes, strict=True)
        if not outcome.in_form
    ]


def sample_misses(misses: Sequence[Miss], size: int, seed: int) -> list[Miss]:
    return sorted(random.Random(seed).sample(misses, min(size, len(misses))))
