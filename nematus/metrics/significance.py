"""The paired bootstrap test."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nematus.metrics.metric import Metric


def mean_scores(
    metric: Metric, totals: NDArray[np.float64], sizes: Sequence[int]
) -> NDArray[np.float64]:
    """From [runs, statistics] to [systems, scores]; `sizes` has each system's number of runs."""
    scores = np.array([metric.scores(run) for run in totals.tolist()])
    return np.add.reduceat(scores, np.cumsum(sizes) - sizes) / np.array(sizes)[:, None]


def paired_bootstrap(
    metric: Metric,
    statistics: NDArray[np.float64],
    resamples: int,
    seed: int,
    sizes: Sequence[int] = (),
) -> NDArray[np.float64]:
    """Two-sided p-values of each later system against the first, as [systems - 1, scores].

    `statistics` is [runs, lines, the metric's statistics]. This is sacrebleu's test, which
    takes only its own metrics and calls a difference of zero significant; here that has p = 1.
    Where `sizes` gives a system several runs, each resample draws its runs anew too.
    """
    runs, lines, _ = statistics.shape
    sizes = sizes or [1] * runs
    ends = np.repeat(np.cumsum(sizes), sizes)
    starts = ends - np.repeat(sizes, sizes)

    def gaps(weights: NDArray[np.int_], chosen: NDArray[np.int_]) -> NDArray[np.float64]:
        scores = mean_scores(metric, (weights @ statistics)[chosen], sizes)
        return np.abs(scores[1:] - scores[0])

    random, of_runs = np.random.default_rng(seed), np.random.default_rng([seed, 1])
    draws = (np.bincount(random.choice(lines, lines), minlength=lines) for _ in range(resamples))
    resampled = np.array([gaps(weights, of_runs.integers(starts, ends)) for weights in draws])
    observed = gaps(np.ones(lines, int), np.arange(runs))
    as_large = (resampled - resampled.mean(axis=0) > observed).sum(axis=0)
    return np.where(observed < 1e-12, 1.0, (as_large + 1) / (resamples + 1))
