"""Learning curves as SVG: a panel for each scheme, over the baseline in grey."""

import math
from collections.abc import Sequence
from html import escape

from nematus.errors import NematusError
from nematus.study.folder import Run
from nematus.study.scoring import Outcome
from nematus.text.files import read_json

Curve = list[tuple[float, float]]

_LEFT, _RIGHT, _TOP, _BOTTOM = 38, 282, 8, 160


def curve_panels(outcomes: Sequence[Outcome]) -> str:
    """All panels have the same axes. Runs without a curve are left out."""
    curves = [list(filter(None, map(_read, each.runs))) for each in outcomes]
    points = [point for scheme in curves for curve in scheme for point in curve]
    if not points:
        return "<p>No run has a learning curve.</p>"
    updates, losses = zip(*points, strict=True)
    across, up = _ticks(0, max(updates)), _ticks(min(losses), max(losses))

    def x(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * value / across[-1], 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - up[0]) / (up[-1] - up[0]), 1)

    def lines(scheme: list[Curve], kind: str) -> str:
        # The first point is doubled, so that a curve of one point shows as a dot.
        paths = (" ".join(f"{x(u)},{y(loss)}" for u, loss in [c[0], *c]) for c in scheme)
        return "".join(f'<polyline class="{kind}" points="{path}"/>' for path in paths)

    axes = "".join(
        f'<line x1="{_LEFT}" x2="{_RIGHT}" y1="{y(tick)}" y2="{y(tick)}"/>'
        f'<text x="{_LEFT - 6}" y="{y(tick) + 4}" text-anchor="end">{tick:g}</text>'
        for tick in up
    ) + "".join(
        f'<text x="{x(tick)}" y="{_BOTTOM + 16}" text-anchor="middle">{tick:,g}</text>'
        for tick in across
    )
    panels = (
        f"<figure><figcaption>{escape(each.name)}</figcaption>"
        f'<svg viewBox="0 0 304 182" role="img" aria-label="Learning curve of {escape(each.name)}">'
        f"{axes}{lines(curves[0], 'baseline')}{lines(own, 'own')}</svg></figure>"
        for each, own in zip(outcomes, curves, strict=True)
        if own
    )
    return f'<div class="panels">{"".join(panels)}</div>'


def _read(run: Run) -> Curve:
    if not run.curve.exists():
        return []
    saved = read_json(run.curve, "learning curve")
    try:
        pairs = zip(saved["updates"], saved["dev_cross_entropy"], strict=True)
        return [(float(update), float(loss)) for update, loss in pairs if math.isfinite(loss)]
    except KeyError, TypeError, ValueError:
        raise NematusError(
            f"{run.curve} needs updates and dev_cross_entropy, two lists of numbers of one length"
        ) from None


def _ticks(low: float, high: float) -> list[float]:
    """Round values that span the range in about five steps."""
    rough = (high - low) / 5 or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return [n * step for n in range(first, max(first + 1, math.ceil(high / step)) + 1)]
