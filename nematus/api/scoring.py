"""Scoring translations."""

from collections.abc import Sequence

from nematus.metrics import evaluation
from nematus.metrics.settings import BUILT_IN, Settings


def evaluate(
    translations: Sequence[str],
    *references: Sequence[str],
    baseline: Sequence[str] | None = None,
    metrics: Sequence[str] = BUILT_IN,
    cased: bool = False,
) -> evaluation.Scores:
    """The scores of `evaluate.py --json`. Each reference has a line for each translation.

    With the translations of a `baseline`, there are "p_values" too.
    """
    systems = [translations] if baseline is None else [baseline, translations]
    return evaluation.evaluate(systems, references, Settings(metrics, cased))[-1]
