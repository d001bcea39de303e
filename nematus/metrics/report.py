"""Scores as a table, with the settings that produced them."""

from collections.abc import Sequence
from typing import Any

from nematus.metrics.settings import TITLES, Settings
from nematus.metrics.tables import Table

SIGNIFICANT = 0.05
_PERCENTAGES = ("bleu", "chrf")


def describe(settings: Settings, systems: int, references: int, lines: int) -> list[str]:
    case = "case-sensitive" if settings.cased else "case-insensitive"
    notes = [
        f"Settings: {case}, mteval-v13a tokenisation, references: {references}, lines: {lines}."
    ]
    if "character" in settings.metrics:
        notes.append("Lower is better for CharacTER, higher for the rest.")
    if systems > 1 and settings.resamples:
        notes.append(
            f"p: paired bootstrap against the first system, {settings.resamples} resamples, "
            f"seed {settings.seed}; * marks p < {SIGNIFICANT}."
        )
    return notes


def score_table(
    names: Sequence[str], results: Sequence[dict[str, Any]], notes: Sequence[str] = ()
) -> Table:
    """A row for each system, and one below it for its p-values."""
    columns = _by_column(results[0])
    rows = []
    for name, result in zip(names, results, strict=True):
        scores = _by_column(result).values()
        rows.append([name, *(f"{n:.{2 if key in _PERCENTAGES else 4}f}" for key, n in scores)])
        if p_values := _by_column(result.get("p_values", {})):
            cells = (p_cell(p_values[title][1]) if title in p_values else "" for title in columns)
            rows.append(["  p", *cells])
    return Table(["system", *columns], rows, notes)


def _by_column(result: dict[str, Any]) -> dict[str, tuple[str, float]]:
    """Each column's title, with its metric and its value."""
    columns: dict[str, tuple[str, float]] = {}
    for metric, title in TITLES.items():
        value = result.get(metric)
        if isinstance(value, list):
            columns |= {f"{title}-{n}": (metric, score) for n, score in enumerate(value, 1)}
        elif value is not None:
            columns[title] = (metric, value)
    return columns


def p_cell(value: float) -> str:
    # Very many resamples can give a value that would be rounded to an impossible 0.
    return ("*" if value < SIGNIFICANT else "") + f"{max(value, 0.001):.3f}"
