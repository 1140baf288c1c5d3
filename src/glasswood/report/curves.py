"""What each number column adds to an Additive model, as a curve."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from glasswood.data.schema import Column
from glasswood.models import outline, phrases
from glasswood.models.additive import Additive
from glasswood.models.factors import Threshold, Value
from glasswood.models.model import Model
from glasswood.models.terms import TermTable
from glasswood.report.canvas import MUTED, PALETTE, clipped, figure

Ranges = Mapping[str, tuple[float, float]]
MOST_CURVES = 40


def column_curves(model: Model, form: Additive, ranges: Ranges) -> dict[int, Markup]:
    """By column, on one vertical scale so that effects can be compared. Products are not in them."""
    traced = {}
    for index in sorted(form.columns) if form.weights.shape[1] <= len(PALETTE) else ():
        column = model.schema.columns[index]
        own = [place for place, term in enumerate(form.terms) if len(term) == 1 and term[0].column == index]
        x = _places(form, own, column, ranges.get(column.name, ()))
        if len(x) > 1:
            matrix = np.zeros((index + 1, len(x)))
            matrix[index] = x
            values = TermTable([form.terms[place] for place in own]).values(matrix)
            traced[index] = x, values.T @ form.weights[own] * outline.direction(model, form)
    if not 0 < len(traced) <= MOST_CURVES:
        return {}
    heights = np.vstack([y for _, y in traced.values()])
    low, high = min(heights.min(), 0), max(heights.max(), 0)
    span = (high - low) or 1.0
    limits = low - 0.08 * span, high + 0.08 * span
    return {index: _curve(model.schema.columns[index], x, y, limits) for index, (x, y) in traced.items()}


def _places(form: Additive, own: list[int], column: Column, usual: tuple[float, ...]) -> np.ndarray:
    """The values between which the curve is straight."""
    factors = [factor for place in own if isinstance(factor := form.terms[place][0], Value | Threshold)]
    if not factors:
        return np.empty(0)
    if column.kind == "ordered":
        return np.arange(len(column.levels), dtype=float)
    cuts = [each.cut for each in factors if isinstance(each, Threshold)]
    knots = [knot for each in factors if isinstance(each, Value) for knot in (each.low, each.high) if knot is not None]
    known = np.array([*usual, *cuts, *knots])
    if not len(known):
        return known
    margin = 0.04 * (np.ptp(known) or abs(known[0]) or 1)
    return np.unique([*known, *np.nextafter(cuts, np.inf), known.min() - margin, known.max() + margin])


@figure("What the column adds across its range", 2.7, 1.0, (0.62, 0.24, 0.3, 0.06))
def _curve(axes: Axes, column: Column, x: np.ndarray, y: np.ndarray, limits: tuple[float, float]) -> None:
    axes.axhline(0, color=MUTED, lw=0.5)
    for scores, colour in zip(y.T, PALETTE, strict=False):
        axes.plot(x, scores, color=colour, lw=1.7 if y.shape[1] == 1 else 1.1)
    axes.set(xlim=(x[0], x[-1]), ylim=limits)
    if column.kind == "number":
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: phrases.rounded(value, 10)))
    else:
        ends = np.round(x[[0, -1]] + np.ptp(x) * np.array([0.1, -0.1]) * (column.kind == "date"))
        axes.set_xticks(ends, [clipped(phrases.amount(column, end), 10) for end in ends])
    axes.yaxis.set_major_locator(MaxNLocator(3))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: phrases.signed(value)))
    axes.tick_params(labelsize=7.5, length=2, pad=2)
