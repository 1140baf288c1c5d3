"""Drawing one column's block from its curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glasswood.learners.scorecard.axes import Axis
from glasswood.learners.scorecard.groups import group_levels
from glasswood.learners.scorecard.isotonic import course_of
from glasswood.learners.scorecard.knots import place_knots
from glasswood.learners.scorecard.knowledge import Knowledge
from glasswood.learners.scorecard.likelihood import State
from glasswood.learners.scorecard.sides import Side, Term

LUCK_OF_GROUP = 0.5
"""The log-likelihood that one more group gains on average from noise, where the teacher has not shrunk them."""


class Line(NamedTuple):
    """A term of the card: a piece of a column's block, or a cell of a grid."""

    term: Term
    signs: np.ndarray
    """For each score, the sign that its weight must have, or 0."""


@dataclass(frozen=True)
class Curve:
    """A column's effect. Each array is (slots, scores)."""

    axis: Axis
    smooth: np.ndarray
    """What the block should follow."""
    raw: np.ndarray
    """What the real outcomes alone would make it."""
    weights: np.ndarray

    @classmethod
    def around(cls, axis: Axis, effects: np.ndarray, state: State, real_gradients: np.ndarray) -> Curve:
        """One Newton step in each slot from the effects that a model has."""
        weights = axis.totals(state.curvatures) + 1e-6 * axis.cases[:, None] + 1e-9
        smooth = effects + axis.totals(state.gradients) / weights
        return cls(axis, smooth, effects + axis.totals(real_gradients) / weights, weights)

    @property
    def unshrunk_share(self) -> float:
        """Of the raw effects' variance, how much the smooth ones keep."""

        def variance(effects: np.ndarray) -> float:
            return float((self.weights * (effects - np.average(effects, axis=0, weights=self.weights)) ** 2).sum())

        return min(variance(self.smooth) / (variance(self.raw) + 1e-300), 1)


def draw_block(curve: Curve, knowledge: Knowledge, price: float, most_pieces: int) -> list[Line]:
    """The lines of the column's bins. Each must gain its price, in log-likelihood."""
    axis = curve.axis
    bins = slice(axis.n_bins)
    if axis.n_bins < 2:
        return []
    if not axis.has_order:
        price += LUCK_OF_GROUP * curve.unshrunk_share
        groups = group_levels(axis, curve.smooth[bins], curve.weights[bins], price, most_pieces)
        return [free_line(Side(axis, slots=slots), curve.smooth.shape[1]) for slots in groups]
    stated = int(knowledge.directions[axis.index])
    course, fitted = course_of(curve.smooth[bins], curve.raw[bins], curve.weights[bins], stated)
    knots = place_knots(axis, fitted, curve.weights[bins], price, most_pieces, slides=False)
    if knowledge.slides and axis.may_slide:
        # A few far cases may carry a slope on, but never turn it.
        tails = axis.has_tails and bool((course.turns == axis.n_bins).all())
        sliding = place_knots(axis, fitted, curve.weights[bins], price, most_pieces, slides=True, tails=tails)
        knots = max(knots, sliding, key=lambda each: each.gain)
    pieces = pairwise(knots.edges) if knots.slides else ((cut, None) for cut in knots.edges)
    return [piece(axis, cut, end, course.signs(cut, end)) for cut, end in pieces]


def piece(axis: Axis, cut: int, end: int | None, rise_signs: np.ndarray) -> Line:
    """A step or a slope, turned so that it is 0 for the typical case."""
    side = Side(axis, cut, end=end)
    if side.holds_typical:
        return Line((side.opposite,), -rise_signs)
    return Line((side,), rise_signs)


def free_line(side: Side, n_scores: int) -> Line:
    return Line((side,), np.zeros(n_scores, np.int64))


def block_effects(lines: Sequence[Line], weights: np.ndarray, axis: Axis) -> np.ndarray:
    """What a column's lines add in each of its slots, as (slots, scores)."""
    return _tables(lines, axis).T @ weights


def nearest_weights(lines: Sequence[Line], wanted: np.ndarray, axis: Axis) -> np.ndarray:
    """The weights whose effects come nearest to those wanted, but for a constant."""
    tables = _tables(lines, axis)
    centred = tables - (tables @ axis.cases / axis.cases.sum())[:, None]
    weighted = centred * axis.cases
    return np.linalg.solve(weighted @ centred.T + 1e-9 * np.eye(len(lines)), weighted @ wanted)


def _tables(lines: Sequence[Line], axis: Axis) -> np.ndarray:
    return np.array([line.term[0].table for line in lines]).reshape(-1, len(axis.cases))
