"""Scores systems on a test set."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from data_pipeline.morphology.lemmatizers import AsTyped, Lemmatizer
from data_pipeline.morphology.words import clean
from lcmt_jax.evaluation.coverage import (
    Analysed,
    Judged,
    Outcome,
    broken_bans,
    judge_all,
    percent,
    phrases_for,
    repeats,
)
from lcmt_jax.evaluation.frequency import BANDS, RARE_BANDS, band_of
from lcmt_jax.evaluation.inflection_errors import InflectionJudge
from lcmt_jax.evaluation.placement import placement
from lcmt_jax.evaluation.sentence_statistics import METRICS, count_all, of_split
from lcmt_jax.evaluation.significance import p_value, resampled
from lcmt_jax.evaluation.test_sets import TermTestSet
from lcmt_jax.evaluation.tokenizers import tokenizer_for
from lcmt_jax.evaluation.wmt_metrics import WINDOWS, wmt_metrics

Scores = dict[str, Any]

_TESTED = ("bleu", "cvg", "cvg_l")
_OF_REFERENCES = ("bleu", "chrf", "bleu_l", "repetition")


class Scored(NamedTuple):
    """The scores of one system on one test set, with the details of each sentence."""

    scores: Scores
    sentences: list[Judged]
    counts: np.ndarray
    """From `count_all`."""


class Scorer:
    """The scorer of one test set, which prepares the references once for all systems."""

    def __init__(
        self,
        test_set: TermTestSet,
        lemmatizer: Lemmatizer,
        judge: InflectionJudge | None = None,
        frequencies: Mapping[str, int] | None = None,
        tokenizer: str | None = None,
    ) -> None:
        """Inflection errors need a `judge`, and coverage by frequency the terms' `frequencies`.

        `tokenizer` names one of sacreBLEU's, to use instead of the language's usual one.
        """
        self._tokenizer = tokenizer_for(lemmatizer.language, tokenizer)
        self._judge, self._frequencies = judge, frequencies
        self._test_set = test_set
        self._lemmatizer = lemmatizer
        self._references = [example.reference for example in test_set.examples]
        self._bleu = BLEU(references=[self._references], tokenize=self._tokenizer)
        self._chrf = CHRF(references=[self._references])
        lemmatized = [" ".join(Analysed.of(text, lemmatizer).lemmas) for text in self._references]
        self._lemma_bleu = BLEU(references=[lemmatized], force=True)

    def compare(self, systems: Mapping[str, Sequence[str]]) -> Scores:
        """Every system's scores, and p-values for how each differs from the first."""
        return self.summary({name: self.score(outputs) for name, outputs in systems.items()})

    def summary(self, scored: Mapping[str, Scored]) -> Scores:
        """`compare`, for systems that are scored already."""
        systems = {name: dict(system.scores) for name, system in scored.items()}
        first, *others = scored
        tested = [metric for metric in _TESTED if systems[first][metric] is not None]
        baseline = resampled(scored[first].counts)
        for name in others:
            samples = resampled(scored[name].counts)
            systems[name]["p_values"] = {m: p_value(baseline, samples, METRICS[m]) for m in tested}
        signatures = {
            "bleu": str(self._bleu.get_signature()),
            "chrf": str(self._chrf.get_signature()),
        }
        return {
            "test_set": self._test_set.name,
            "sentences": len(self._references),
            "generated": self._test_set.generated,
            "terms_sampled": self._test_set.terms_sampled,
            "signatures": {
                **(signatures if self._test_set.has_references else {}),
                "lemmas": self._lemmatizer.signature,
                "terms": phrases_for(self._lemmatizer).grammar.signature,
            },
            "systems": systems,
        }

    def score(self, outputs: Sequence[str]) -> Scored:
        outputs = [clean(output) for output in outputs]
        judged = judge_all(self._test_set, outputs, self._lemmatizer)
        by_example = [sentence.outcomes for sentence in judged]
        outcomes = [outcome for sentence in by_example for outcome in sentence]
        misinflected = list(map(self._misinflected, judged))
        counts = count_all(outputs, judged, misinflected, self._tokenizer)
        lemmatized = [" ".join(sentence.output.lemmas) for sentence in judged]
        wrong_forms = [outcome.misinflected for outcome in outcomes]
        scores = {
            "bleu": self._bleu.corpus_score(outputs, None).score,
            "chrf": self._chrf.corpus_score(outputs, None).score,
            "bleu_l": self._lemma_bleu.corpus_score(lemmatized, None).score,
            **_coverage(outcomes),
            "bans": sum(len(example.request.avoid) for example in self._test_set.examples),
            "bans_broken": sum(len(broken_bans(s, self._lemmatizer)) for s in judged),
            "same": _split(by_example, counts, "same"),
            "diff": _split(by_example, counts, "diff"),
            "placement": placement(judged),
            "repetition": percent(repeats(s.output, s.reference) for s in judged),
            "inflection_errors": percent(flag for flag in wrong_forms if flag is not None),
            "estimated_inflection_errors": percent(chain(*misinflected)),
            "wmt": wmt_metrics(judged),
        }
        if self._frequencies is not None:
            bands = _in_bands(judged, self._frequencies)
            scores["by_frequency"] = {band: _coverage(terms) for band, terms in bands.items()}
            scores["cvg_l_rare"] = percent(o.in_any_form for b in RARE_BANDS for o in bands[b])
        return Scored(self._without_undefined(scores), judged, counts)

    def _without_undefined(self, scores: Scores) -> Scores:
        """Puts None for each score that needs references or lemmas, if there are none."""
        if isinstance(self._lemmatizer, AsTyped):
            scores["bleu_l"] = None
        if self._lemmatizer.rules.unspaced:
            scores["repetition"] = None
        if self._test_set.has_references:
            return scores
        scores |= dict.fromkeys(_OF_REFERENCES)
        scores["wmt"] |= {f"window_overlap_{size}": None for size in WINDOWS}
        if all(term.form for example in self._test_set.examples for term in example.expected):
            return scores | {split: scores[split] | {"bleu": None} for split in ("same", "diff")}
        unknown = _coverage([]) | {"bleu": None}
        return scores | {"cvg": None, "same": unknown, "diff": unknown}

    def _misinflected(self, sentence: Judged) -> list[bool]:
        """For each term in the output, whether its form is not the reference's and misinflected."""
        return [
            not outcome.in_form
            and self._judge.is_misinflected(sentence.output, outcome.output_words)
            for outcome in sentence.outcomes
            if self._judge and outcome.output_words
        ]


def _coverage(outcomes: Sequence[Outcome]) -> Scores:
    return {
        "terms": len(outcomes),
        "cvg": percent(outcome.in_form for outcome in outcomes),
        "cvg_l": percent(outcome.in_any_form for outcome in outcomes),
    }


def _in_bands(
    sentences: Sequence[Judged], frequencies: Mapping[str, int]
) -> dict[str, list[Outcome]]:
    """The outcomes by band of frequency. A term with alternatives counts as its commonest."""
    bands: dict[str, list[Outcome]] = {band: [] for band in BANDS}
    for sentence in sentences:
        for term, outcome in zip(sentence.example.expected, sentence.outcomes, strict=True):
            bands[band_of(max(frequencies[target] for target in term.targets))].append(outcome)
    return bands


def _split(by_example: Sequence[list[Outcome]], counts: np.ndarray, split: str) -> Scores:
    """The scores of the split `same` or `diff`; BLEU only if no sentence has several terms."""
    selected = [o for outcomes in by_example for o in outcomes if o.differs == (split == "diff")]
    has_bleu = selected and max(map(len, by_example)) == 1
    bleu = METRICS["bleu"](of_split(counts, split).sum(axis=0)) if has_bleu else None
    return _coverage(selected) | {"bleu": bleu}
