"""Scores systems with every metric, and tests each against the first."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nematus.errors import LineError
from nematus.metrics.beer import Beer
from nematus.metrics.bleu import Bleu
from nematus.metrics.character import character
from nematus.metrics.chrf import Chrf
from nematus.metrics.hlepor import hlepor
from nematus.metrics.metric import Metric, Segment, SentenceMean, check_aligned
from nematus.metrics.nist import Nist
from nematus.metrics.settings import Settings
from nematus.metrics.significance import mean_scores, paired_bootstrap

Scores = dict[str, Any]
Statistics = dict[str, NDArray[np.float64]]  # by metric: [runs, lines, its statistics]

_METRICS: dict[str, Callable[[Sequence[Sequence[Segment]]], Metric]] = {
    "bleu": lambda references: Bleu(),
    "nist": lambda references: Nist(chain(*references)),
    "hlepor": lambda references: SentenceMean(hlepor),
    "character": lambda references: SentenceMean(character),
    "chrf": lambda references: Chrf(),
}


def evaluate(
    systems: Sequence[Sequence[str]],
    references: Sequence[Sequence[str]],
    settings: Settings | None = None,
) -> list[Scores]:
    """Give each system's scores by metric name. Every inner sequence holds one text's lines.

    BLEU and NIST are lists, one score per cumulative order. Systems after the first also have
    "p_values", shaped like their scores.
    """
    settings = settings or Settings()
    check_aligned(systems, references)
    beer = Beer(settings.beer) if settings.beer is not None else None
    golds = References(references, settings.cased)
    results = golds.compare(
        golds.statistics(systems, settings.metrics), settings, [1] * len(systems)
    )
    for result, system in zip(results, systems, strict=True):
        if beer:
            result["beer"] = beer.score(golds.segments(system), golds.sets)
        if "p_values" in result:
            result["p_values"] = result.pop("p_values")  # it goes last
    return results


class References:
    """Scoring in two steps, so that the costly first can be kept, and parts of it scored."""

    def __init__(self, texts: Sequence[Sequence[str]], cased: bool = False) -> None:
        self._cased = cased
        self.sets = list(map(self.segments, texts))
        for index, gold in enumerate(self.sets, 1):
            for number, segment in enumerate(gold, 1):
                if not segment.words:
                    raise LineError(f"reference set {index}", number, "the reference is empty")
        self._metric = cache(lambda name: _METRICS[name](self.sets))

    def segments(self, lines: Sequence[str]) -> list[Segment]:
        return [Segment.of(line, self._cased) for line in lines]

    def statistics(self, runs: Sequence[Sequence[str]], metrics: Sequence[str]) -> Statistics:
        rows: dict[str, list[NDArray[np.float64]]] = {name: [] for name in metrics}
        lines = zip(zip(*runs, strict=True), zip(*self.sets, strict=True), strict=True)
        for outputs, golds in lines:
            # Systems often agree on a line.
            places = {line: place for place, line in enumerate(dict.fromkeys(outputs))}
            distinct, order = self.segments(list(places)), [places[line] for line in outputs]
            for name, found in rows.items():
                found.append(np.array(self._metric(name).statistics(distinct, golds), float)[order])
        return {name: np.stack(found, axis=1) for name, found in rows.items()}

    def compare(
        self, statistics: Statistics, settings: Settings, sizes: Sequence[int]
    ) -> list[Scores]:
        """The scores of systems, each the mean of as many consecutive runs as `sizes` says."""
        results: list[Scores] = [{} for _ in sizes]
        for name, rows in statistics.items():
            means = mean_scores(self._metric(name), rows.sum(axis=1), sizes)
            for result, values in zip(results, means.tolist(), strict=True):
                result[name] = _one_or_all(values)
        for name, rows in statistics.items() if len(sizes) > 1 and settings.resamples else ():
            tested = paired_bootstrap(
                self._metric(name), rows, settings.resamples, settings.seed, sizes
            )
            for result, values in zip(results[1:], tested.tolist(), strict=True):
                result.setdefault("p_values", {})[name] = _one_or_all(values)
        return results


def _one_or_all(values: list[float]) -> float | list[float]:
    return values[0] if len(values) == 1 else values
