"""Sharp terms that the teacher may lack: a step in one column, or a cell in the grid of two.

Each column offers a short menu of sides. One matrix product then scores every two sides of different columns against
the teacher's residuals. That score ignores what the teacher could absorb, so it only draws up a shortlist.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise, product

import numpy as np

from glasswood.learners.scorecard.axes import ENOUGH_CASES_APART, Axis
from glasswood.learners.scorecard.knots import place_knots
from glasswood.learners.scorecard.likelihood import State
from glasswood.learners.scorecard.sides import Side, Term

CUT_SHARES = np.array([0.1, 0.25, 0.4, 0.6, 0.75, 0.9])
SLIDE_SHARES = np.array([0.03, 0.97])
"""Of the cases, below the cuts and the ends of the slide on a menu."""
ODDNESS_CHARGE = 0.5
"""In log-likelihood, so that a round cut wins where the rows cannot tell."""
PRICE_OF_SLIDE = 1.0

LEAST_SHARE_ON_SLIDE = 0.1
MOST_ROWS = 20_000
"""A pair that so many rows do not show could not gain enough to earn its place."""
MOST_CONSIDERED = 500
LEVELS_OFFERED = 6


def best_step(axis: Axis, state: State, within: np.ndarray | float = 1.0, least_gain: float = 0.0) -> Side | None:
    """The cut, or the level, that parts the residuals most clearly, among the rows `within`."""
    if axis.n_bins < 3 or (axis.has_order and not len(axis.cuts)):
        return None
    pulls = axis.totals(state.gradients * within)[: axis.n_bins]
    bends = axis.totals(state.curvatures * within)[: axis.n_bins] + 1e-12
    whole_pull = pulls.sum(axis=0)
    whole_bend = bends.sum(axis=0)
    if axis.has_order:
        pulls = pulls.cumsum(axis=0)[axis.cuts - 1]
        bends = bends.cumsum(axis=0)[axis.cuts - 1]
    share = bends / whole_bend
    gains = ((pulls - share * whole_pull) ** 2 / (bends * (1 - share) + 1)).sum(axis=1) / 2
    if gains.max() < least_gain:
        return None
    if axis.has_order:
        return Side(axis, int(axis.cuts[(gains - ODDNESS_CHARGE * axis.oddness[axis.cuts]).argmax()]))
    gains[axis.cases[: axis.n_bins] < min(axis.least_cases, ENOUGH_CASES_APART)] = -1
    return Side(axis, slots=(int(gains.argmax()),)) if gains.max() > 0 else None


def menu(axis: Axis, curve: np.ndarray, may_slide: bool) -> list[Side]:
    """Round cuts at a few quantiles and slides; or the commonest levels, and the levels in order of effect."""
    if not axis.has_order:
        common = np.flatnonzero(axis.cases[: min(axis.n_bins, LEVELS_OFFERED)] >= axis.least_cases)
        sets = [(level,) for level in common.tolist()] if axis.n_bins > 2 else [(1 - axis.typical,)] * (len(common) > 1)
        if 4 <= axis.n_bins <= 2 * LEVELS_OFFERED:
            order = np.argsort(curve[: axis.n_bins, curve.var(axis=0).argmax()]).tolist()
            sets += [tuple(sorted(min(order[:at], order[at:], key=len))) for at in range(2, axis.n_bins - 1)]
        return [Side(axis, slots=slots) for slots in sets]
    if not len(axis.cuts):
        return []
    sides = [Side(axis, cut) for cut in dict.fromkeys(axis.round_edges(CUT_SHARES, axis.cuts).tolist())]
    if may_slide and axis.may_slide:
        low, high = axis.round_edges(SLIDE_SHARES, np.arange(axis.n_bins + 1)).tolist()
        sides += _slides(axis, low, high)
    return sides


def _slides(axis: Axis, low: int, high: int) -> list[Side]:
    """Between two edges, and parted at the typical case, so that it and a blank have a row of the grid."""
    knots = [low, axis.middle, high] if low < axis.middle < high else [low, high]
    least = LEAST_SHARE_ON_SLIDE * axis.below[-1]
    pieces = [(cut, end) for cut, end in pairwise(knots) if end - cut > 1]
    return [Side(axis, cut, end=end) for cut, end in pieces if axis.below[end] - axis.below[cut] >= least]


class Pairing:
    """The menus of the columns that may be paired."""

    def __init__(self, sides: list[Side], n_rows: int) -> None:
        self._sides = sides
        self._rows = slice(None, None, -(-n_rows // MOST_ROWS))
        self._columns = np.array([side.axis.index for side in sides])
        slides = np.array([side.end is not None for side in sides], bool)
        self._is_allowed = (self._columns[:, None] < self._columns) & ~(slides[:, None] & slides)

    @property
    def n_tests(self) -> int:
        return int(self._is_allowed.sum())

    @cached_property
    def _values(self) -> np.ndarray:
        """(sides, rows)"""
        return np.array([side.table.astype(np.float32)[side.axis.slots[self._rows]] for side in self._sides])

    def shortlist(self, state: State, most: int, least_gain: float, is_wanted: Callable[[Term], bool]) -> list[Term]:
        """The best two sides of each of the most promising pairs of columns."""
        gains = np.zeros(self._is_allowed.shape, np.float32)
        curvatures = state.curvatures[:, self._rows].astype(np.float32)
        for pulls, bends in zip(state.gradients[:, self._rows].astype(np.float32), curvatures, strict=True):
            centred = self._values - (self._values @ bends / (bends.sum() + 1e-12))[:, None]
            squares = centred**2 * np.sqrt(bends)
            gains += ((centred * pulls) @ centred.T) ** 2 / (squares @ squares.T + 0.1) / 2
        gains *= self._is_allowed * self._rows.step
        best: dict[tuple[int, int], Term] = {}
        promising = np.flatnonzero(gains > least_gain)
        for place in promising[np.argsort(-gains.flat[promising], kind="stable")[:MOST_CONSIDERED]].tolist():
            first, second = divmod(place, len(gains))
            columns = self._columns[first], self._columns[second]
            term = self._sides[first], self._sides[second]
            if columns not in best and is_wanted(term):
                best[columns] = term
                if len(best) == most:
                    break
        return list(best.values())


def sharpened(term: Term, state: State, may_slide: bool) -> list[Term]:
    """With one side at its best place given the other, as a step and as a slide."""
    found: list[Term] = []
    for place, side in enumerate(term):
        other = term[1 - place]
        within = other.values if other.table @ other.axis.cases < other.axis.cases.sum() / 2 else 1 - other.values
        sides = [best_step(side.axis, state, within)]
        if may_slide and side.axis.may_slide and other.end is None:
            sides += _best_slides(side.axis, state, within)
        found += [(other, new) if place else (new, other) for new in sides if new]
    return found


def _best_slides(axis: Axis, state: State, within: np.ndarray) -> list[Side]:
    pulls = axis.totals(state.gradients * within)[: axis.n_bins]
    bends = axis.totals(state.curvatures * within**2)[: axis.n_bins] + 1e-9
    knots = place_knots(axis, pulls / bends, bends, PRICE_OF_SLIDE, 1, slides=True).edges
    return _slides(axis, *knots) if knots else []


def corners(term: Term) -> list[Term]:
    """The cells that two sides make, but for the typical case's, which scores 0."""
    cells = product(*((side, side.opposite) for side in term))
    return [cell for cell in cells if not all(side.holds_typical for side in cell)]
