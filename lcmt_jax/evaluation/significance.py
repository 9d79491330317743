"""The paired bootstrap, over statistics that were computed once for each sentence."""

from collections.abc import Callable

import numpy as np

RESAMPLES = 1000


def paired_bootstrap(
    baseline: np.ndarray, system: np.ndarray, metric: Callable[[np.ndarray], float]
) -> float:
    """The two-sided p-value of the difference in `metric`, which maps summed rows to a score."""
    count, generator = len(baseline), np.random.default_rng(0)
    differences = np.empty(RESAMPLES)
    for index in range(RESAMPLES):
        times_drawn = np.bincount(generator.integers(count, size=count), minlength=count)
        differences[index] = metric(times_drawn @ system) - metric(times_drawn @ baseline)
    observed = metric(system.sum(axis=0)) - metric(baseline.sum(axis=0))
    as_extreme = np.abs(differences - differences.mean()) >= abs(observed)
    return float(1 + as_extreme.sum()) / (1 + RESAMPLES)
