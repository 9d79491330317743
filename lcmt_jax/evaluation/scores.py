"""Scores systems on a test set."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean
from lcmt_jax.evaluation.coverage import Analysed, Judged, Outcome, judge_all, repeats
from lcmt_jax.evaluation.frequency import BANDS, RARE_BANDS, band_of
from lcmt_jax.evaluation.inflection_errors import InflectionJudge
from lcmt_jax.evaluation.placement import placement
from lcmt_jax.evaluation.sentence_statistics import METRICS, count_all, of_split
from lcmt_jax.evaluation.significance import p_value, resampled
from lcmt_jax.evaluation.test_sets import TermTestSet
from lcmt_jax.evaluation.wmt_metrics import wmt_metrics

Scores = dict[str, Any]

_TESTED = ("bleu", "cvg", "cvg_l")


class Scored(NamedTuple):
    """One system on one test set."""

    scores: Scores
    sentences: list[Judged]
    counts: np.ndarray
    """From `count_all`."""


class Scorer:
    def __init__(
        self,
        test_set: TermTestSet,
        lemmatizer: Lemmatizer,
        judge: InflectionJudge | None = None,
        frequencies: Mapping[str, int] | None = None,
    ) -> None:
        """Inflection errors need a `judge`, and coverage by frequency the terms' `frequencies`."""
        self._judge, self._frequencies = judge, frequencies
        self._test_set = test_set
        self._lemmatizer = lemmatizer
        self._references = [example.reference for example in test_set.examples]
        self._bleu, self._chrf = (
            BLEU(references=[self._references]),
            CHRF(references=[self._references]),
        )
        lemmatized = [" ".join(Analysed.of(text, lemmatizer).lemmas) for text in self._references]
        self._lemma_bleu = BLEU(references=[lemmatized], force=True)

    def compare(self, systems: Mapping[str, Sequence[str]]) -> Scores:
        """Every system's scores, and p-values for how each differs from the first."""
        return self.summary({name: self.score(outputs) for name, outputs in systems.items()})

    def summary(self, scored: Mapping[str, Scored]) -> Scores:
        """`compare`, for systems that are scored already."""
        systems = {name: dict(own.scores) for name, own in scored.items()}
        first, *others = scored
        baseline = resampled(scored[first].counts)
        for name in others:
            own = resampled(scored[name].counts)
            systems[name]["p_values"] = {m: p_value(baseline, own, METRICS[m]) for m in _TESTED}
        return {
            "test_set": self._test_set.name,
            "sentences": len(self._references),
            "generated": self._test_set.generated,
            "terms_sampled": self._test_set.terms_sampled,
            "signatures": {
                "bleu": str(self._bleu.get_signature()),
                "chrf": str(self._chrf.get_signature()),
                "lemmas": self._lemmatizer.signature,
            },
            "systems": systems,
        }

    def score(self, outputs: Sequence[str]) -> Scored:
        outputs = [clean(output) for output in outputs]
        judged = judge_all(self._test_set, outputs, self._lemmatizer)
        by_example = [sentence.outcomes for sentence in judged]
        outcomes = [outcome for sentence in by_example for outcome in sentence]
        misinflected = list(map(self._misinflected, judged))
        counts = count_all(outputs, judged, misinflected)
        scores = {
            "bleu": self._bleu.corpus_score(outputs, None).score,
            "chrf": self._chrf.corpus_score(outputs, None).score,
            "bleu_l": self._lemma_bleu.corpus_score(
                [" ".join(sentence.output.lemmas) for sentence in judged], None
            ).score,
            **_coverage(outcomes),
            "same": _split(by_example, counts, "same"),
            "diff": _split(by_example, counts, "diff"),
            "placement": placement(judged),
            "repetition": _percent(repeats(s.output, s.reference) for s in judged),
            "inflection_errors": _percent(
                o.misinflected for o in outcomes if o.misinflected is not None
            ),
            "estimated_inflection_errors": _percent(flag for own in misinflected for flag in own),
            "wmt": wmt_metrics(judged),
        }
        if self._frequencies is not None:
            bands = _in_bands(judged, self._frequencies)
            scores["by_frequency"] = {band: _coverage(own) for band, own in bands.items()}
            scores["cvg_l_rare"] = _percent(o.in_any_form for b in RARE_BANDS for o in bands[b])
        return Scored(scores, judged, counts)

    def _misinflected(self, sentence: Judged) -> list[bool]:
        """For each term in the output, whether its form is not the reference's and misinflected."""
        return [
            not outcome.in_form
            and self._judge.is_misinflected(sentence.output, outcome.output_words)
            for outcome in sentence.outcomes
            if self._judge and outcome.output_words
        ]


def _percent(flags: Iterable[bool]) -> float | None:
    listed = list(flags)
    return 100 * statistics.fmean(listed) if listed else None


def _coverage(outcomes: Sequence[Outcome]) -> Scores:
    return {
        "terms": len(outcomes),
        "cvg": _percent(outcome.in_form for outcome in outcomes),
        "cvg_l": _percent(outcome.in_any_form for outcome in outcomes),
    }


def _in_bands(
    sentences: Sequence[Judged], frequencies: Mapping[str, int]
) -> dict[str, list[Outcome]]:
    """A term with alternatives goes by the most frequent."""
    bands: dict[str, list[Outcome]] = {band: [] for band in BANDS}
    for sentence in sentences:
        for term, outcome in zip(sentence.example.expected, sentence.outcomes, strict=True):
            bands[band_of(max(frequencies[target] for target in term.targets))].append(outcome)
    return bands


def _split(by_example: Sequence[list[Outcome]], counts: np.ndarray, split: str) -> Scores:
    """BLEU splits too, if no sentence has more than one term."""
    own = [o for outcomes in by_example for o in outcomes if o.differs == (split == "diff")]
    splits = own and max(map(len, by_example)) == 1
    bleu = METRICS["bleu"](of_split(counts, split).sum(axis=0)) if splits else None
    return _coverage(own) | {"bleu": bleu}
