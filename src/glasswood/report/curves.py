"""What each number column adds to an Additive model, as a curve."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from glasswood.data.schema import Column
from glasswood.models import phrases
from glasswood.models.additive import Additive
from glasswood.models.axes import Axis
from glasswood.models.blocks import card_of
from glasswood.report.canvas import MUTED, PALETTE, clipped, figure

if TYPE_CHECKING:
    from glasswood.models.model import Model

Ranges = Mapping[str, tuple[float, float]]
MOST_CURVES = 40
MOST_TERMS = 2000
"""A longer sum is one of words, which have no curves."""
PLACES_ALONG_A_RATE = 25
"""A squared rate bends."""


def column_curves(model: "Model", form: Additive, ranges: Ranges) -> dict[str, Markup]:
    """By the column's name, on one vertical scale so that effects can be compared. Grids are not in them."""
    if form.weights.shape[1] > len(PALETTE) or len(form.terms) > MOST_TERMS:
        return {}
    traced = {}
    for block in card_of(model, form).blocks:
        index = block.columns[0]
        column = model.schema.columns[index]
        x = _places(block.axes[0], column, ranges.get(column.name, ()))
        if len(x) > 1:
            matrix = np.zeros((index + 1, len(x)))
            matrix[index] = x
            traced[index] = x, block.added(matrix)
    if not 0 < len(traced) <= MOST_CURVES:
        return {}
    heights = np.vstack([y for _, y in traced.values()])
    low = min(heights.min(), 0)
    high = max(heights.max(), 0)
    span = (high - low) or 1.0
    limits = low - 0.08 * span, high + 0.08 * span
    return {
        phrases.subject(model.schema.columns[index]): _curve(model, index, x, y, limits)
        for index, (x, y) in traced.items()
    }


def _places(axis: Axis, column: Column, usual: tuple[float, ...]) -> np.ndarray:
    """The amounts between which the curve is straight, or nearly. No code is among them."""
    if column.kind == "ordered":
        return np.arange(len(column.levels), dtype=float)
    rows = [row for row in axis.rows if row.kind in ("band", "knot", "rate")]
    ends = [end for row in rows for end in (row.low, row.high) if math.isfinite(end)]
    has_rate = any(row.kind == "rate" for row in rows)
    known = np.array([*ends, *(each for each in usual if each not in column.codes)])
    if not len(known) or not (ends or has_rate):
        return np.empty(0)
    margin = 0.04 * (np.ptp(known) or abs(known[0]) or 1)
    along = np.linspace(known.min() - margin, known.max() + margin, PLACES_ALONG_A_RATE if has_rate else 2)
    return np.setdiff1d([*known, *np.nextafter(ends, np.inf), *along], column.codes)


@figure("What the column adds across its range", 2.7, 1.0, (0.62, 0.24, 0.3, 0.06))
def _curve(axes: Axes, model: "Model", index: int, x: np.ndarray, y: np.ndarray, limits: tuple[float, float]) -> None:
    column = model.schema.columns[index]
    axes.axhline(0, color=MUTED, lw=0.5)
    for scores, colour in zip(y.T, PALETTE, strict=False):
        axes.plot(x, scores, color=colour, lw=1.7 if y.shape[1] == 1 else 1.1)
    axes.set(xlim=(x[0], x[-1]), ylim=limits)
    if column.kind == "number":
        profile = model.profiles.get(index)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.xaxis.set_major_formatter(lambda value, _: phrases.amount(column, phrases.significant(value, 10), profile))
    else:
        ends = np.round(x[[0, -1]] + np.ptp(x) * np.array([0.1, -0.1]) * (column.kind == "date"))
        axes.set_xticks(ends, [clipped(phrases.amount(column, end), 10) for end in ends])
    axes.yaxis.set_major_locator(MaxNLocator(3))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: phrases.signed(value)))
    axes.tick_params(labelsize=7.5, length=2, pad=2)
