"""What each sentence adds to a score. A sample of sentences is scored from the sum of its rows."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from sacrebleu.metrics import BLEU

from lcmt_jax.evaluation.coverage import Judged
from lcmt_jax.evaluation.placement import offsets

# Saved runs hold these columns, so new ones go at the end.
_BLEU = slice(0, 10)
_TERMS = {"same": slice(10, 13), "diff": slice(13, 16)}
"""For each split: its terms, those in the reference's form, and those in any form."""
_PLACEMENT = slice(16, 22)
_INFLECTION_ERRORS = slice(22, 24)
_SENTENCE = 24
"""A number that the examples of one sentence share."""


def count_all(
    outputs: Sequence[str],
    judged: Sequence[Judged],
    misinflected: Sequence[Sequence[bool]],
    tokenizer: str = "13a",
) -> np.ndarray:
    """A row for each example."""
    texts = [(example.request.source, example.reference) for example, *_ in judged]
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    metric = BLEU(effective_order=True, tokenize=tokenizer)
    rows = [_count(metric, *row) for row in zip(outputs, judged, misinflected, strict=True)]
    return np.column_stack([rows, [numbers[text] for text in texts]])


def with_sentence_numbers(rows: np.ndarray) -> np.ndarray:
    """Adds the column of sentence numbers to old counts: each example becomes one sentence."""
    return rows if rows.shape[1] > _SENTENCE else np.column_stack([rows, np.arange(len(rows))])


def by_sentence(rows: np.ndarray) -> np.ndarray:
    """Sums the examples of each sentence, as they are not independent and are drawn together."""
    numbers, inverse = np.unique(rows[:, _SENTENCE], return_inverse=True)
    sums = np.zeros((len(numbers), rows.shape[1]), rows.dtype)
    np.add.at(sums, inverse, rows)
    return sums


def _count(metric: BLEU, output: str, judged: Judged, misinflected: Sequence[bool]) -> list[int]:
    bleu = metric.sentence_score(output, [judged.example.reference])
    row = [*bleu.counts, *bleu.totals, bleu.sys_len, bleu.ref_len]
    for differs in (False, True):
        terms = [outcome for outcome in judged.outcomes if outcome.differs == differs]
        row += [len(terms), sum(o.in_form for o in terms), sum(o.in_any_form for o in terms)]
    moments = [(1, x, y, x * x, y * y, x * y) for x, y in offsets(judged)]
    row += map(sum, zip((0,) * 6, *moments, strict=True))
    return [*row, len(misinflected), sum(misinflected)]


def in_split(rows: np.ndarray, split: str) -> np.ndarray:
    return rows[:, _TERMS[split].start] > 0


def of_split(rows: np.ndarray, split: str) -> np.ndarray:
    """The sentences with a term of the split `same` or `diff`, counting only those terms."""
    selected = rows[in_split(rows, split)]
    selected[:, _TERMS["diff" if split == "same" else "same"]] = 0
    return selected


def _bleu(total: np.ndarray) -> float:
    n = total[_BLEU].tolist()
    return BLEU.compute_bleu(n[:4], n[4:8], n[8], n[9], smooth_method="exp").score


def _percent(counts: np.ndarray, column: int) -> float:
    return float(100 * counts[column] / max(1, counts[0]))


def _terms(total: np.ndarray) -> np.ndarray:
    return total[_TERMS["same"]] + total[_TERMS["diff"]]


def _correlation(total: np.ndarray) -> float:
    n, x, y, xx, yy, xy = total[_PLACEMENT].tolist()
    spread = (n * xx - x * x) * (n * yy - y * y)
    return (n * xy - x * y) / math.sqrt(spread) if spread > 0 else 0.0


METRICS: dict[str, Callable[[np.ndarray], float]] = {
    "bleu": _bleu,
    "cvg": lambda total: _percent(_terms(total), 1),
    "cvg_l": lambda total: _percent(_terms(total), 2),
    "placement": _correlation,
    "estimated_inflection_errors": lambda total: _percent(total[_INFLECTION_ERRORS], 1),
}
