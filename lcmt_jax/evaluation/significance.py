"""The paired bootstrap, over statistics that were computed once for each sentence."""

from collections.abc import Callable

import numpy as np

from lcmt_jax.evaluation.sentence_statistics import by_sentence

RESAMPLES = 1000
SIGNIFICANCE = 0.05


def resampled(rows: np.ndarray) -> np.ndarray:
    """The sum of all rows, and then the sum of each bootstrap resample.

    The seed is fixed, so systems with equally many sentences get the same resamples and are paired.
    """
    rows = by_sentence(rows).astype(float)
    count, generator = len(rows), np.random.default_rng(0)
    drawn = (generator.integers(count, size=count) for _ in range(RESAMPLES))
    sums = [rows.sum(axis=0), *(np.bincount(indices, None, count) @ rows for indices in drawn)]
    return np.array(sums, np.int64)


def p_value(
    baseline: np.ndarray, system: np.ndarray, metric: Callable[[np.ndarray], float]
) -> float:
    """Two-sided, for the difference in `metric` between two results of `resampled`."""
    observed, *others = (metric(a) - metric(b) for a, b in zip(system, baseline, strict=True))
    as_extreme = np.abs(np.array(others) - np.mean(others)) >= abs(observed)
    return float(1 + as_extreme.sum()) / (1 + RESAMPLES)
