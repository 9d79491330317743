"""Finds the word that translates a source term without attention, which some models have blurred.

The translation is scored once more with the term left out of the source. The word that then loses
most of its probability is the one that depended on the term.
"""

from collections.abc import Sequence

from data_pipeline.morphology.words import Span, clean, overlaps
from lcmt_jax.inference.engine.text_model import Scored, TextModel

LEAST_LOSS = 3.0
"""In log-probability. If no word loses this much, the translator has left the term out."""
LEAD = 2.0
"""The word must lose this many times as much as any other."""


def dependent_words(
    text_model: TextModel, jobs: Sequence[tuple[str, Span, str]]
) -> list[str | None]:
    """For each source, span of it and translation, the word that translates the span, if clear."""
    whole = list(dict.fromkeys((source, text) for source, _, text in jobs))
    without = [(clean(source[:a] + source[b:]) or ".", text) for source, (a, b), text in jobs]
    scored = dict(zip(whole + without, text_model.rescore(whole + without), strict=True))
    pairs = zip(jobs, without, strict=True)
    return [_loser(scored[source, text], scored[other]) for (source, _, text), other in pairs]


def _loser(before: Scored, after: Scored) -> str | None:
    pieces = list(zip(before.spans, before.log_probs, after.log_probs, strict=False))
    losses = [
        (sum(a - b for span, a, b in pieces if overlaps(span, [(word.start, word.end)])), word.text)
        for word in before.alignment.words
        if word.text.isalpha()
    ]
    (most, word), (second, _), *_ = sorted([*losses, (0.0, ""), (0.0, "")], reverse=True)
    return word if most >= max(LEAST_LOSS, LEAD * second) else None
