"""Compares the candidates of a sentence by their probability given its original source."""

from collections.abc import Sequence

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import Span, overlaps
from lcmt_jax.inference.engine.text_model import Scored

PENALTY = 2.0
"""Log-probability lost for each word of the source that is left out, or left untranslated. A model
finds both very likely: T5 leaves whole titles in English."""


def merit(scored: Scored, terms: Sequence[Span], source: Lemmatizer, target: Lemmatizer) -> float:
    """The score by which candidates are ranked: mean log-probability, less the penalties.

    The pieces within the spans of `terms` are not counted. A term is unlikely in every candidate,
    and given the original source the model would favour the article of the word that it replaced.
    """
    pieces = zip(scored.log_probs, [*scored.spans, (0, 0)], strict=True)
    log_probs = [log_prob for log_prob, span in pieces if not overlaps(span, terms)]
    given = {word.text.lower() for word in scored.alignment.source_words}
    words = [word.text for word in scored.alignment.words if word.text.lower() in given]
    copies = sum(
        word[1:].islower() and source.knows(word.lower()) and not target.knows(word)
        for word in words
    )
    return (sum(log_probs) - PENALTY * (copies + scored.alignment.omitted())) / len(log_probs)
