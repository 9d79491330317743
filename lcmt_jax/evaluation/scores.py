"""Scores systems on a test set."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from data_pipeline.morphology.lemmatizers import Lemmatizer
from data_pipeline.morphology.words import clean
from lcmt_jax.evaluation.coverage import Analysed, Judged, Outcome, judge_all, repeats
from lcmt_jax.evaluation.inflection import InflectionJudge
from lcmt_jax.evaluation.placement import placement
from lcmt_jax.evaluation.significance import paired_bootstrap
from lcmt_jax.evaluation.test_sets import TermTestSet
from lcmt_jax.evaluation.wmt_metrics import wmt_metrics

Scores = dict[str, Any]


class Scorer:
    def __init__(
        self, test_set: TermTestSet, lemmatizer: Lemmatizer, judge: InflectionJudge | None = None
    ) -> None:
        """Inflection errors are estimated only with a `judge`."""
        self._judge = judge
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
        scored = {name: self._score(outputs) for name, outputs in systems.items()}
        (_, baseline), *others = scored.values()
        for scores, rows in others:
            scores["p_values"] = {
                name: paired_bootstrap(baseline[name], rows[name], metric)
                for name, metric in _RESAMPLED.items()
            }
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
            "systems": {name: scores for name, (scores, _) in scored.items()},
        }

    def _score(self, outputs: Sequence[str]) -> tuple[Scores, dict[str, np.ndarray]]:
        outputs = [clean(output) for output in outputs]
        judged = judge_all(self._test_set, outputs, self._lemmatizer)
        by_sentence = [sentence.outcomes for sentence in judged]
        outcomes = [outcome for sentence in by_sentence for outcome in sentence]
        bleu_rows = np.array(list(map(_bleu_row, outputs, self._references)))
        scores = {
            "bleu": self._bleu.corpus_score(outputs, None).score,
            "chrf": self._chrf.corpus_score(outputs, None).score,
            "bleu_l": self._lemma_bleu.corpus_score(
                [" ".join(sentence.output.lemmas) for sentence in judged], None
            ).score,
            **_coverage(outcomes),
            "same": _split(by_sentence, bleu_rows, differs=False),
            "diff": _split(by_sentence, bleu_rows, differs=True),
            "placement": placement(judged),
            "repetition": _percent(repeats(s.output, s.reference) for s in judged),
            "inflection_errors": _percent(
                o.misinflected for o in outcomes if o.misinflected is not None
            ),
            "estimated_inflection_errors": self._estimated_errors(judged),
            "wmt": wmt_metrics(judged),
        }
        rows = {
            "bleu": bleu_rows,
            "cvg": np.array([(sum(o.in_form for o in terms), len(terms)) for terms in by_sentence]),
            "cvg_l": np.array(
                [(sum(o.in_any_form for o in terms), len(terms)) for terms in by_sentence]
            ),
        }
        return scores, rows

    def _estimated_errors(self, judged: Sequence[Judged]) -> float | None:
        """Of the terms in the output, those in a form that is not the reference's and misfits."""
        if not self._judge:
            return None
        return _percent(
            not outcome.in_form and self._judge.misfits(sentence.output, outcome.output_words)
            for sentence in judged
            for outcome in sentence.outcomes
            if outcome.output_words
        )


def _percent(flags: Iterable[bool]) -> float | None:
    listed = list(flags)
    return 100 * statistics.fmean(listed) if listed else None


def _coverage(outcomes: Sequence[Outcome]) -> Scores:
    return {
        "terms": len(outcomes),
        "cvg": _percent(outcome.in_form for outcome in outcomes),
        "cvg_l": _percent(outcome.in_any_form for outcome in outcomes),
    }


def _split(by_sentence: Sequence[list[Outcome]], bleu_rows: np.ndarray, *, differs: bool) -> Scores:
    """BLEU splits too, if no sentence has more than one term."""
    own = [[o for o in outcomes if o.differs == differs] for outcomes in by_sentence]
    splits = any(own) and max(map(len, by_sentence)) == 1
    return _coverage([outcome for outcomes in own for outcome in outcomes]) | {
        "bleu": _bleu_of(bleu_rows[list(map(bool, own))].sum(axis=0)) if splits else None
    }


_SENTENCE_BLEU = BLEU(effective_order=True)


def _bleu_row(output: str, reference: str) -> list[int]:
    score = _SENTENCE_BLEU.sentence_score(output, [reference])
    return [*score.counts, *score.totals, score.sys_len, score.ref_len]


def _bleu_of(row: np.ndarray) -> float:
    counts = row.tolist()
    return BLEU.compute_bleu(
        counts[:4], counts[4:8], counts[8], counts[9], smooth_method="exp"
    ).score


def _share_of(row: np.ndarray) -> float:
    return float(row[0] / max(1, row[1]))


_RESAMPLED: dict[str, Callable[[np.ndarray], float]] = {
    "bleu": _bleu_of,
    "cvg": _share_of,
    "cvg_l": _share_of,
}
