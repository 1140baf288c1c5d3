"""Writing what the search found as an Additive that reads well, in the user's units or in whole points."""

import math
from typing import NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import roundest_from
from glasswood.learners.scorecard.candidates import middle_of
from glasswood.learners.scorecard.grid import FIRST, KIND, ONE, PLACE, RAMP, SECOND, STEP, Grid, Line, flip, packed
from glasswood.learners.scorecard.groups import separated
from glasswood.learners.scorecard.knowledge import Knowledge
from glasswood.learners.scorecard.search import Search
from glasswood.models.additive import Additive, Anchor
from glasswood.models.base import Link

POINTS_PER_DEVIATION = 20


class Points(NamedTuple):
    worth: float
    """Of one point, in log-odds or in a numeric target's units."""
    anchor: Anchor | None = None


def write_card(
    search: Search, grid: Grid, data: Dataset, link: Link, knowledge: Knowledge, points: Points | None
) -> Additive:
    lines, weights = _from_typical_case(grid, *separated(search.lines, search.weights))
    forced = np.flatnonzero(knowledge.forced).tolist()
    factors = [[grid.factor(shape) for shape in line if shape != ONE] for line in lines]
    spans = np.array([1.0, *(math.prod(span for _, span in term) for term in factors)])
    importance = search.values(lines).std(axis=1) * np.linalg.norm(weights, axis=1)
    weights = weights - weights.mean(axis=1, keepdims=True) * (link == "softmax")
    if link == "identity":
        weights = weights * data.spread
        weights[0] += data.prior
    point, anchor = points or (None, None)
    if point:
        weights[0] += anchor.direction * anchor.even(point) * point if anchor else 0
        signs = np.append(0, knowledge.sign(packed(lines)))
        weights = whole(weights, spans * point, signs, search.curvature(lines))
    else:
        weights = weights / spans[:, None]

    rows = {line: index for index, line in enumerate(lines, 1) if weights[index].any()}
    # A forced column is shown even where it earns no weight.
    shown = {line[0][PLACE] for line in rows if line[1] == ONE}
    idle = [(middle_of(grid.axes, place), ONE) for place in forced if place not in shown]
    order = _reading_order({line: importance[index] for line, index in rows.items()} | dict.fromkeys(idle, 0.0))
    terms = tuple(tuple(grid.factor(shape)[0] for shape in line if shape != ONE) for line in order)
    table = np.vstack([weights, np.zeros(weights.shape[1])])[[rows.get(line, -1) for line in order]]
    return Additive(weights[0], terms, table, link, point, anchor=anchor)


def round_amount(data: Dataset) -> float:
    """What a point is worth for a numeric target."""
    return float(roundest_from(*data.spread / POINTS_PER_DEVIATION * np.array([0.5, 1.5])))


def _from_typical_case(grid: Grid, lines: list[Line], weights: np.ndarray) -> tuple[list[Line], np.ndarray]:
    """Turn round each step or ramp that lies wholly below its column's median, so that a blank need not meet it."""
    turned, weights = list(lines), weights.copy()
    for index, (shape, other) in enumerate(lines):
        end = {STEP: shape[FIRST], RAMP: shape[SECOND]}.get(shape[KIND])
        if other == ONE and end is not None and grid.axes.fill_bins[shape[PLACE]] >= end:
            turned[index] = flip(shape), ONE
            weights[0] += weights[1 + index]
            weights[1 + index] *= -1
    return turned, weights


def whole(weights: np.ndarray, steps: np.ndarray, signs: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """Round each weight to a number of its steps, coarsest first. Those not yet rounded make up for each error."""
    weights, covariances, counts = weights.T.copy(), np.linalg.inv(curvature), np.zeros(weights.shape)
    for term in [*(1 + np.argsort(-np.abs(steps[1:]), kind="stable")), 0]:
        counts[term] = np.round(weights[:, term] / steps[term]) * (weights[:, term] * signs[term] >= 0)
        followers = covariances[:, :, term] / covariances[:, term, term, None]
        weights += followers * (counts[term] * steps[term] - weights[:, term])[:, None]
        covariances -= followers[:, :, None] * covariances[:, None, term].copy()
    return counts + 0.0


def _reading_order(importance: dict[Line, float]) -> list[Line]:
    """Columns from the most telling down, each from its low end up; then products."""
    by_column: dict[int, float] = {}
    for (shape, other), own in importance.items():
        by_column[shape[PLACE]] = by_column.get(shape[PLACE], 0) + own * (other == ONE)

    def rank(line: Line) -> tuple:
        shape, other = line
        if other != ONE:
            return 1, -importance[line]
        is_sloped = shape[KIND] in (STEP, RAMP)
        return (
            0,
            -by_column[shape[PLACE]],
            shape[PLACE],
            not is_sloped,
            shape[FIRST:] if is_sloped else -importance[line],
        )

    return sorted(importance, key=rank)
