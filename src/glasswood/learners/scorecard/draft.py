"""A card's lines with weights in log-odds or in the target's own units, and writing them as a sum of whole points."""

from dataclasses import dataclass, replace

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.learners.scorecard.axes import Axis
from glasswood.learners.scorecard.blocks import Line, block_effects
from glasswood.learners.scorecard.freezing import Weighted, block_terms, idle_term, term_of
from glasswood.learners.scorecard.likelihood import Likelihood, signed_solution
from glasswood.learners.scorecard.points import Points, whole
from glasswood.models.additive import Additive, Anchor
from glasswood.models.base import Link
from glasswood.models.terms import TermTable

ROWS_AT_ONCE = 16_384
STEPS_ON_ALL_ROWS = 2
"""The sample's weights are so near the best that Newton's method needs no more."""
DAMPING = 1.0
"""It shortens the step of a weight that the rows do not bound, as where the classes are wholly apart."""
POINTS_IN_NOISE = 20
"""A number's typical error spans at least this many points, so that rounding adds next to nothing to it."""


@dataclass(frozen=True)
class Draft:
    lines: list[Line]
    weights: np.ndarray
    """(1 + lines, scores). The start comes first."""
    hessian: np.ndarray | None
    """Of the penalised loss, for a number in standard units. None where it would be too large."""
    link: Link
    noise: float
    """The standard deviation of a number's errors, and 1 for classes."""
    forced: list[Axis]

    @property
    def signs(self) -> np.ndarray:
        if self.hessian is None:
            return np.zeros(self.weights.shape)
        return np.array([np.zeros(self.weights.shape[1]), *(line.signs for line in self.lines)])

    def design(self, matrix: np.ndarray) -> np.ndarray:
        """(1 + lines, rows), from encoded rows."""
        frozen = [term_of(line) for line in self.lines]
        values = TermTable(tuple(term for term, _ in frozen)).values(matrix)
        values *= np.array([sign for _, sign in frozen]).reshape(-1, 1)
        return np.vstack([np.ones(matrix.shape[1]), values])

    def on_all_rows(self, data: Dataset, sample: Dataset) -> Draft:
        """Refitted from the sample on which its lines were found, in which rare classes have more than their share."""
        weights = self.weights / self.noise
        if not data.target.is_numeric:
            shifts = np.log(data.prior / sample.prior)
            weights[0] += np.diff(shifts) if self.link == "logit" else shifts
        for _ in range(0 if self.hessian is None else STEPS_ON_ALL_ROWS):
            hessian = DAMPING * np.eye(weights.size)
            pull = np.zeros(weights.size)
            for first in range(0, len(data), ROWS_AT_ONCE):
                rows = slice(first, first + ROWS_AT_ONCE)
                design = self.design(data.matrix[:, rows])
                targets = Likelihood.targets_of(data.y[rows] / self.noise, data.target)
                state = Likelihood(targets, data.weights[rows], self.link, np.zeros(len(targets))).at(
                    weights.T @ design
                )
                hessian += state.hessian(design)
                pull += (design @ state.gradients.T).ravel()
            solution = signed_solution(hessian, pull + hessian @ weights.ravel(), self.signs.ravel())
            weights = solution.reshape(weights.shape)
        return replace(self, weights=weights * self.noise)

    def written(self, points: Points) -> Additive:
        worth = points.worth or 10.0 ** np.floor(np.log10(self.noise / POINTS_IN_NOISE))
        anchor = points.anchor if self.link == "logit" else None
        weights = self.weights / worth
        if anchor:
            weights[0] += anchor.direction * anchor.even(worth)
        weights = np.round(weights) + 0.0 if self.hessian is None else whole(weights, self.signs, self.hessian)

        from_zero = (anchor.direction if anchor else 1) if points.is_bedside else 0
        start = weights[0]
        weighted: list[Weighted] = []
        for axis, places in self._blocks(weights).items():
            block, shift = block_terms(axis, [self.lines[place] for place in places], weights[1:][places], from_zero)
            earning = [(term, own) for term, own in block if own.any()]
            weighted += earning or [(idle_term(axis), 0 * start)] * (axis in self.forced)
            start = start - shift
        for line, own in zip(self.lines, weights[1:], strict=True):
            if len(line.term) == 2 and own.any():
                term, sign = term_of(line)
                weighted.append((term, sign * own))
        if anchor and points.is_bedside and not points.has_base:
            anchor = Anchor(-anchor.direction * float(start[0]) + 0.0, 1.0, anchor.direction)
            start = np.zeros(1)
        table = np.array([own for _, own in weighted]).reshape(-1, len(start)) + 0.0
        return Additive(start + 0.0, tuple(term for term, _ in weighted), table, self.link, float(worth), anchor=anchor)

    def _blocks(self, weights: np.ndarray) -> dict[Axis, list[int]]:
        """The places of each column's own lines, from the column whose points vary most."""
        blocks: dict[Axis, list[int]] = {axis: [] for axis in self.forced}
        for place, line in enumerate(self.lines):
            if len(line.term) == 1:
                blocks.setdefault(line.term[0].axis, []).append(place)

        def variance(axis: Axis) -> float:
            by_slot = block_effects([self.lines[place] for place in blocks[axis]], weights[1:][blocks[axis]], axis)
            return float((axis.cases @ by_slot**2 - (axis.cases @ by_slot) ** 2 / axis.cases.sum()).sum())

        return {axis: blocks[axis] for axis in sorted(blocks, key=variance, reverse=True)}
