"""The measures of the WMT terminology tasks, in percent."""

import collections
import statistics
from collections.abc import Sequence

from data_pipeline.morphology.words import is_punctuation, occurrences
from data_pipeline.preparation.word_alignment import align
from lcmt_jax.evaluation.coverage import Judged, lower_words, percent

WINDOWS = (2, 3)


def wmt_metrics(sentences: Sequence[Judged]) -> dict[str, float | None]:
    return {
        "success_rate": percent([o.in_any_form for s in sentences for o in s.outcomes]),
        **{f"window_overlap_{size}": window_overlap(sentences, size) for size in WINDOWS},
        "consistency": consistency(sentences),
    }


def window_overlap(sentences: Sequence[Judged], size: int) -> float | None:
    """Alam et al. (2021): the share of a term's neighbours in the reference that it keeps.

    It is averaged over a sentence's terms that were found, and then over the sentences with terms.
    """
    by_sentence = []
    for _, output, reference, outcomes in sentences:
        shares = []
        for outcome in outcomes:
            if outcome.output_words and outcome.reference_words:
                wanted = _window(reference.words, outcome.reference_words, size)
                kept = wanted & _window(output.words, outcome.output_words, size)
                shares.append(kept.total() / wanted.total() if wanted else 1)
        if outcomes:
            by_sentence.append(statistics.fmean(shares or [0]))
    return percent(by_sentence)


def _window(words: Sequence[str], term: range, size: int) -> collections.Counter[str]:
    before, after = (
        [word for word in side if not is_punctuation(word)]
        for side in (words[: term.start], words[term.stop :])
    )
    return collections.Counter(before[-size:] + after[:size])


def consistency(sentences: Sequence[Judged]) -> float | None:
    """Semenov and Bojar (2022): how often a term gets its most frequent translation, right or not.

    It is averaged over the terms that occur more than once. Where the output lacks the term, its
    translation is whatever co-occurrence links to the source; with no link it agrees with no other.
    """
    sources = [lower_words(sentence.example.request.source) for sentence in sentences]
    links = align([(source, s.output.lemmas) for source, s in zip(sources, sentences, strict=True)])
    renderings: dict[object, list[object]] = collections.defaultdict(list)
    for sentence, source, linked in zip(sentences, sources, links, strict=True):
        example, output, _, outcomes = sentence
        for term, outcome in zip(example.expected, outcomes, strict=True):
            phrase = lower_words(term.source or "")
            if outcome.output_words:
                # All forms of a sole target count as one translation, even if their lemmas differ.
                words, is_given = list(outcome.output_words), len(term.targets) == 1
            else:
                start = next(occurrences(phrase, source), len(source))
                words = [linked[i] for i in range(start, start + len(phrase)) if i in linked]
                is_given = False
            lemmas = tuple(output.lemmas[index] for index in sorted(words))
            renderings[term.targets].append("given" if is_given else lemmas or object())
    repeated = [found for found in renderings.values() if len(found) > 1]
    return percent(max(collections.Counter(found).values()) / len(found) for found in repeated)
