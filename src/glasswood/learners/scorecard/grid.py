"""The columns as the search sees them: a byte a cell, between round knots."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import short_decimal_near
from glasswood.learners.bins import BLANK_BIN, Bins, learn_bins
from glasswood.models.factors import Blank, Factor, OneOf, Threshold, Value

STEP, RAMP, GROUP = range(3)
PLACE, KIND, FLIPPED, FIRST, SECOND = range(5)
MOST_MEMBERS = 5
N_FIELDS = FIRST + MOST_MEMBERS
Shape = tuple[int, ...]
"""A factor on the grid, from 0 to 1, as the fields above with -1 for those unused. Flipped, it is one less that.

A step is 1 from bin FIRST on. A ramp rises from knot FIRST to knot SECOND. A group lists its codes from FIRST on.
"""
ONE: Shape = (-1,) * N_FIELDS
Line = tuple[Shape, Shape]
"""A term: a shape and ONE, or two shapes in order of their columns."""

MINOR_CHARGE = 1.5
LONGEST_WHOLE_RAMP = 8
WIDEST_COUNT = 40
_NARROWEST_RAMP = 1e-250


class Axes(NamedTuple):
    """A row for each column. Bin b of a number lies between its knots b and b + 1. A blank's code is `n_bins`."""

    n_bins: np.ndarray
    knots: np.ndarray
    means: np.ndarray
    fill_bins: np.ndarray
    """The bin whose value a blank takes in steps and ramps; -1 for a category."""
    longest_ramps: np.ndarray
    charges: np.ndarray
    """What the use of each knot must gain beyond a factor's price."""


@dataclass(frozen=True)
class Grid:
    bins: Bins
    axes: Axes
    fills: np.ndarray
    codes: np.ndarray

    def factor(self, shape: Shape) -> tuple[Factor, float]:
        """The factor in the user's units, and the value of it at which the shape is 1."""
        place, kind, flipped, first, second = shape[: SECOND + 1]
        column, knots, fill = int(self.bins.columns[place]), self.axes.knots[place], float(self.fills[place])
        if kind == STEP:
            cut = float(knots[first])
            return Threshold(column, cut, not flipped, (fill > cut) != bool(flipped)), 1.0
        if kind == RAMP:
            low, high = knots[[first, second]].tolist()
            return Value(column, high if flipped else low, fill, low, high), low - high if flipped else high - low
        blank = int(self.axes.n_bins[place])
        levels = sorted(int(self.bins.levels[place][code]) for code in shape[FIRST:] if 0 <= code < blank)
        if not levels:
            return Blank(column, bool(flipped)), 1.0
        return OneOf(column, tuple(levels), bool(flipped), (blank in shape[FIRST:]) != bool(flipped)), 1.0


def shape(place: int, kind: int, *marks: int) -> Shape:
    return (place, kind, 0, *marks, *ONE)[:N_FIELDS]


def packed(lines: list[Line]) -> np.ndarray:
    return np.array(lines, np.int64).reshape(-1, 2, N_FIELDS)


def flip(given: Shape) -> Shape:
    return (*given[:FLIPPED], 1 - given[FLIPPED], *given[FIRST:])


def learn_grid(data: Dataset, columns: np.ndarray, *, whole_units: bool = False) -> Grid:
    """With `whole_units`, only a column of small whole numbers has ramps, and only short ones."""
    bins, is_minor = _major_and_minor_bins(data, columns)
    codes, width = bins.codes(data.matrix), int(bins.n_bins.max()) + 1
    codes = np.where(codes == BLANK_BIN, bins.n_bins.astype(np.uint8)[:, None], codes)
    knots, means, charges = np.zeros((3, len(columns), width))
    fill_bins, fills, longest = np.full(len(columns), -1), np.zeros(len(columns)), np.full(len(columns), np.inf)
    for place in (place for place in range(len(columns)) if place not in bins.levels):
        n_bins, known = bins.n_bins[place], codes[place] < bins.n_bins[place]
        cells, own_codes, cuts = data.matrix[columns[place], known], codes[place, known], bins.cuts[place, : n_bins - 1]
        bottom, fills[place], top = _landmarks(np.sort(cells), cuts)
        own = knots[place, : n_bins + 1] = np.concatenate([[bottom], cuts, [top]])
        charges[place, 1:n_bins] = MINOR_CHARGE * is_minor[place, : n_bins - 1]
        rises = np.bincount(own_codes, np.clip(cells, bottom, top) - own[own_codes], n_bins)
        means[place, :n_bins] = own[:-1] + rises / np.maximum(np.bincount(own_codes, minlength=n_bins), 1)
        fill_bins[place] = np.searchsorted(cuts, fills[place])
        if whole_units:
            is_count = top - bottom <= WIDEST_COUNT and not (cells % 1).any() and not (own % 1).any()
            longest[place] = LONGEST_WHOLE_RAMP * is_count
        if np.diff(np.unique(own)).min(initial=1) < _NARROWEST_RAMP:
            longest[place] = 0  # Its weight for each unit would overflow.
    return Grid(bins, Axes(bins.n_bins, knots, means, fill_bins, longest, charges), fills, codes)


def _major_and_minor_bins(data: Dataset, columns: np.ndarray) -> tuple[Bins, np.ndarray]:
    """A few round cuts, and between them finer ones for a sharp threshold that is not round. Also, which are which."""
    n_major, n_minor = np.clip([len(data) // 128, len(data) // 25], [32, 0], [90, 160]).tolist()
    major = learn_bins(data, n_major, columns, round_cuts=True)
    if n_minor <= n_major:
        return major, np.zeros(major.cuts.shape, bool)
    minor = learn_bins(data, n_minor, columns, round_cuts=True)
    cuts = np.sort(np.hstack([major.cuts, minor.cuts]), axis=1)
    cuts[:, 1:][cuts[:, 1:] == cuts[:, :-1]] = np.inf
    cuts.sort(axis=1)
    n_bins = np.maximum(np.isfinite(cuts).sum(axis=1) + 1, major.n_bins)
    return replace(major, n_bins=n_bins, cuts=cuts), (cuts[:, :, None] != major.cuts[:, None]).all(axis=2)


def _landmarks(ordered: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Round numbers near the middles of the first bin, of the column and of the last bin, within the range seen."""
    if not len(cuts):
        return np.full(3, ordered[0] if len(ordered) else 0.0)
    n_first, n_before_last = np.searchsorted(ordered, cuts[[0, -1]], side="right")
    middles = ordered[
        np.minimum([n_first // 2, len(ordered) // 2, (n_before_last + len(ordered)) // 2], len(ordered) - 1)
    ]
    near = ordered[[int(0.47 * len(ordered)), int(0.53 * len(ordered))]]
    lows, highs = np.array([ordered[0], near[0], cuts[-1]]), np.array([cuts[0], near[1], ordered[-1]])
    return short_decimal_near(middles, 0.987 * np.minimum(middles - lows, highs - middles))
