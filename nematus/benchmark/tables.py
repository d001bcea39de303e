"""The benchmark's figures as tables."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from nematus.benchmark.comparison import Comparison, Figure, Summary
from nematus.benchmark.features import SMALL
from nematus.benchmark.speed import LATENCY
from nematus.metrics.tables import Table

if TYPE_CHECKING:
    from nematus.benchmark.suite import Result

_SECONDS = "s"


def _cells(figure: Figure | None, decimals: int) -> tuple[str, str]:
    if figure is None:
        return "", ""
    median, low, high = (f"{n:.{decimals}f}" for n in (figure.median, figure.min, figure.max))
    spread = f" ({low}-{high})" if len(figure.runs) > 1 else ""
    return median + spread, "" if figure.ratio is None else f"{figure.ratio:.2f}x"


def shares_of_limit(comparison: Comparison, multiply_adds: Mapping[str, float]) -> dict[str, float]:
    """By command. `multiply_adds` is the work in one of each unit of speed."""
    limit = comparison.float32_gflops
    return {
        name: 2 * multiply_adds[summary.unit] * summary.speed.median / (limit.median * 1e9)
        for name, summary in comparison.commands.items()
        if limit and summary.speed and summary.unit and summary.unit in multiply_adds
    }


def command_table(comparison: Comparison, shares: Mapping[str, float]) -> Table:
    header = ["command", "unit"]
    for quantity in ("speed", "wall, s", "start-up, s", "peak, MB"):
        header += [quantity, "ratio"]
    rows = [
        [
            name,
            summary.unit or "",
            *_cells(summary.speed, 1),
            *_cells(summary.wall_seconds, 2),
            *_cells(summary.startup_seconds, 2),
            *_cells(summary.peak_mb, 0),
        ]
        for name, summary in comparison.commands.items()
    ]
    limit, _ = _cells(comparison.float32_gflops, 1)
    notes = [f"float32 limit: {limit} GFLOP/s"] if limit else []
    notes += [f"{name} reaches {share:.0%} of it" for name, share in shares.items()]
    return Table(header, rows, notes, text_columns=2)


def feature_table(results: Sequence[Result]) -> Table:
    header = ["feature", "size", "unit", "peer", "ours", "speed-up"]
    header += ["peer, s", "ours, s", "peer, MB", "ours, MB"]
    rows = []
    for result in results:
        cells = _feature_cells(result.size, result.comparison) if result.comparison else ["failed"]
        rows.append([result.feature, result.size, *cells, *[""] * (len(header) - 2 - len(cells))])
    return Table(header, rows, text_columns=3)


def _feature_cells(size: str, comparison: Comparison) -> list[str]:
    *others, ours = comparison.commands.values()
    both: list[Summary | None] = [others[0] if others else None, ours]

    def figures(quantity: str, decimals: int) -> list[str]:
        return [_cells(getattr(each, quantity, None), decimals)[0] for each in both]

    # A small job is mostly start-up, which a logged speed leaves out.
    by_speed = ours.unit == LATENCY or (ours.unit and size != SMALL)
    unit, quantity = (str(ours.unit), "speed") if by_speed else (_SECONDS, "wall_seconds")
    ratio = getattr(ours, quantity).ratio if others else None
    gain = f"{1 / ratio if unit in (_SECONDS, LATENCY) else ratio:.2f}x" if ratio else ""
    return [unit, *figures(quantity, 1), gain, *figures("wall_seconds", 1), *figures("peak_mb", 0)]
