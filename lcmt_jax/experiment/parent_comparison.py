"""Compares a fine-tuned model with its parent on held-out text, and says if it is worse."""

import logging
from collections.abc import Mapping
from typing import Any

from tabulate import tabulate

from lcmt_jax.evaluation.scores import Scored, Scorer, Scores
from lcmt_jax.evaluation.significance import SIGNIFICANCE
from lcmt_jax.evaluation.test_sets import TermTestSet
from lcmt_jax.translator import Translator

logger = logging.getLogger(__name__)

MODES = {"none": "without terms", "hybrid": "with terms"}
"""The modes that any parent has, whether or not it reads terms."""
_COLUMNS = {"BLEU": "bleu", "chrF": "chrf", "Cvg": "cvg"}


def compare_with_parent(
    parent: Translator,
    tuned: Translator,
    test: TermTestSet,
    scorer: Scorer,
    scored: Mapping[str, Scored],
) -> Scores:
    """Both models' scores by mode: `none`, and `hybrid` if the tuned model is `scored` in it."""
    requests = [example.request for example in test.examples]

    def score(translator: Translator, mode: str) -> Scored:
        results = translator.stream(requests, mode=mode, verbatim=True)
        return scorer.score([result.text for result in results])

    comparison = {}
    for mode in (mode for mode in MODES if mode == "none" or mode in scored):
        logger.info("Translating %s as %s with the parent", test.name, mode)
        both = {"parent": score(parent, mode), "tuned": scored.get(mode) or score(tuned, mode)}
        systems = scorer.summary(both)["systems"]
        comparison[mode] = {
            **{name: {key: systems[name][key] for key in _COLUMNS.values()} for name in both},
            "p_value": systems["tuned"]["p_values"]["bleu"],
        }
    return comparison


def format_comparison(comparison: Mapping[str, Any]) -> str:
    """A table of the scores, and a verdict that goes by BLEU."""
    rows = [
        [f"{name}, {mode}", *(both[name][key] for key in _COLUMNS.values())]
        for mode, both in comparison.items()
        for name in ("parent", "tuned")
    ]
    gains = {m: both["tuned"]["bleu"] - both["parent"]["bleu"] for m, both in comparison.items()}
    sure = [mode for mode, both in comparison.items() if both["p_value"] < SIGNIFICANCE]
    changes = " and ".join(
        f"{gain:+.1f} BLEU {MODES[mode]}" + " (not significant)" * (mode not in sure)
        for mode, gain in gains.items()
    )
    if min(gains.values()) < 0:
        verdict = f"is WORSE than its parent: {changes}. Keep the parent, or tune on more text"
    elif sure:
        verdict = f"is better than its parent: {changes}"
    else:
        verdict = f"is not clearly better than its parent: {changes}"
    table = tabulate(rows, ["", *_COLUMNS], floatfmt=".1f", missingval="-")
    return f"{table}\n\nOn held-out text, the tuned model {verdict}."
