"""Measures placement: whether terms stand where the reference has them (the paper's A.1)."""

import random
import statistics
from collections.abc import Sequence

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean, text_of
from lcmt_jax.evaluation.coverage import Judged, judge_all
from lcmt_jax.evaluation.test_sets import TermTestSet


def offsets(sentence: Judged) -> list[tuple[int, int]]:
    """The character offsets, in the output and the reference, of each term that both have."""
    _, output, reference, outcomes = sentence
    return [
        (output.offsets[term.output_words.start], reference.offsets[term.reference_words.start])
        for term in outcomes
        if term.output_words and term.reference_words
    ]


def placement(sentences: Sequence[Judged]) -> float | None:
    """Pearson's correlation of the terms' character offsets."""
    points = [point for sentence in sentences for point in offsets(sentence)]
    try:
        return statistics.correlation([x for x, _ in points], [y for _, y in points])
    except statistics.StatisticsError:  # Too few points, or all in one place.
        return None


def with_terms_moved(
    test_set: TermTestSet, outputs: Sequence[str], lemmatizer: Lemmatizer, seed: int = 0
) -> list[str]:
    """The outputs with each term moved to a random position, as a control for `placement`."""
    chooser, moved = random.Random(seed), []
    sentences = judge_all(test_set, outputs, lemmatizer)
    for judged in sentences:
        text, words = judged.output.text, judged.output.written
        spans = _merged([o.output_words for o in judged.outcomes if o.output_words])
        rest = [
            " " * word.spaced + word.text
            for index, word in enumerate(words)
            if not any(index in span for span in spans)
        ]
        for span in spans:
            boundaries = [i for i, part in enumerate([*rest, " "]) if part.startswith(" ")]
            rest.insert(chooser.choice(boundaries), " " + text_of(text, words, span))
        moved.append(clean("".join(rest)))
    return moved


def _merged(spans: list[range]) -> list[range]:
    """Merges overlapping spans, so that terms that share a word move together."""
    merged: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged
