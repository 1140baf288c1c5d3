"""Columns as the search sees them: each cell as the number of its slot.

A column's first slots are its bins: the stretches between round cuts, or its levels. Then come the values that stand
apart from any order: codes or stray levels, and last the blank.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import roundest_from
from glasswood.data.schema import Column
from glasswood.learners.bins import BLANK_BIN, learn_bins
from glasswood.learners.design import commonest_levels
from glasswood.learners.scorecard.sequences import sequence_of

LEAST_ROOTS = 0.7
"""A row of the card holds at least this many times the square root of the cases."""

ROWS_A_BIN = 25
FEWEST_BINS = 32
MOST_BINS = 128
MOST_LEVELS = 250
MOST_VALUES_IN_BANDS = 3
FEWEST_CASES = 3
AMPLE_CASES = 50
FEWEST_MENTIONS = 10
ENOUGH_CASES_APART = 30
ROUND_REACH = 0.15
"""A cut is fully round if no rounder number lies within this share of the cases."""


@dataclass(frozen=True, eq=False)
class Axis:
    index: int
    """Of the column in the schema."""
    column: Column
    slots: np.ndarray
    """For each row."""
    cases: np.ndarray
    """For each slot."""
    n_bins: int
    least_cases: float
    """Behind each row of the card."""
    has_order: bool
    levels: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    """For a category, the level in each of the first slots. Levels too rare for a slot share the next."""
    edges: np.ndarray = field(default_factory=lambda: np.empty(0))
    """For a number, bin b lies above edge b and reaches edge b + 1. The end bins run on beyond theirs."""
    centres: np.ndarray = field(default_factory=lambda: np.empty(0))
    """For a number, each bin's mean, with values held within the outermost edges."""
    has_tails: bool = False
    """Whether a slide may end beyond nearly all cases, on the strength of those along it."""

    @property
    def is_number(self) -> bool:
        return self.column.kind != "category"

    @cached_property
    def below(self) -> np.ndarray:
        """The cases in the bins below each edge."""
        return np.append(0, np.cumsum(self.cases[: self.n_bins]))

    @cached_property
    def typical(self) -> int:
        """The median's bin, or the commonest level's. A word is typically absent."""
        if self.column.word:
            return int(self.levels.argmin())
        if not self.has_order:
            return int(self.cases[: self.n_bins].argmax())
        return int(np.searchsorted(self.below[1:], self.below[-1] / 2))

    @cached_property
    def middle(self) -> int:
        """A round edge near the median."""
        return int(self.round_edges(np.array([0.5]), np.arange(self.n_bins + 1))[0])

    @cached_property
    def apart(self) -> tuple[int, ...]:
        """The slots beyond the bins that hold enough cases to earn points of their own."""
        least = min(self.least_cases, ENOUGH_CASES_APART)
        held = [slot for slot in range(self.n_bins, len(self.cases)) if self.cases[slot] >= least]
        is_rest = [not self.is_number and slot == len(self.levels) for slot in held]
        return tuple(slot for slot, rest in zip(held, is_rest, strict=True) if not rest)

    @cached_property
    def cuts(self) -> np.ndarray:
        """The edges that leave enough cases on both sides."""
        return np.flatnonzero(np.minimum(self.below, self.below[-1] - self.below) >= self.least_cases)

    @cached_property
    def oddness(self) -> np.ndarray:
        """For each edge, the log of how many numbers as round as it lie within reach."""
        if self.column.kind != "number" or self.n_bins <= 2:
            return np.zeros(self.n_bins + 1)
        shares = self.below / self.below[-1]
        spans = np.interp(shares + ROUND_REACH / 2, shares, self.edges)
        spans -= np.interp(shares - ROUND_REACH / 2, shares, self.edges)
        return np.log(np.maximum(spans / _units(self.edges), 1))

    @property
    def may_slide(self) -> bool:
        return self.column.kind in ("number", "date") and self.n_bins > MOST_VALUES_IN_BANDS

    @cached_property
    def nearer_cases(self) -> np.ndarray:
        """For each two edges, the cases below the middle of them."""
        return self.below[np.searchsorted(self.centres, self.edges[:, None] / 2 + self.edges / 2)]

    def round_edges(self, shares: np.ndarray, among: np.ndarray) -> np.ndarray:
        """For each share of the cases, a round edge with about that share below it."""
        distances = np.abs(self.below[among] / self.below[-1] - shares[:, None])
        return among[(distances + ROUND_REACH / 4 * self.oddness[among]).argmin(axis=1)]

    def totals(self, values: np.ndarray) -> np.ndarray:
        """From a row of `values` for each score, their sum in each slot (slots, scores)."""
        return np.column_stack([np.bincount(self.slots, each, len(self.cases)) for each in values])


def least_cases(n_cases: float) -> float:
    """A row's rate needs more cases to be believed, but a smaller share of them, the larger the table."""
    return float(np.clip(LEAST_ROOTS * np.sqrt(n_cases), FEWEST_CASES, AMPLE_CASES))


def learn_axes(data: Dataset, columns: np.ndarray) -> list[Axis]:
    least = least_cases(data.weights.sum())
    is_category = np.array([data.schema.columns[index].kind == "category" for index in columns], bool)
    axes = [_category_axis(data, index, least) for index in columns[is_category].tolist()]
    axes += [_number_axis(data, index, least) for index in columns[~is_category].tolist()]
    return sorted(axes, key=lambda axis: axis.index)


def _category_axis(data: Dataset, index: int, least: float) -> Axis:
    column = data.schema.columns[index]
    levels = commonest_levels(data, index, MOST_LEVELS)
    n_bins = len(levels)
    order = sequence_of(data, index, levels)
    if order is not None:
        levels = np.append(order, np.setdiff1d(levels, order))
        n_bins = len(order)
    slot_of = np.full(len(column.levels) + 2, len(levels), np.uint8)
    slot_of[levels] = np.arange(len(levels))
    slot_of[-1] = len(levels) + 1
    slots = slot_of[np.nan_to_num(data.matrix[index], nan=-1).astype(np.intp)]
    cases = np.bincount(slots, data.weights, len(levels) + 2)
    # Any one word is rare, and it was chosen for telling the outcomes apart.
    least = min(least, FEWEST_MENTIONS if column.word else ENOUGH_CASES_APART if n_bins == 2 else np.inf)
    return Axis(index, column, slots, cases, n_bins, least, order is not None, levels)


def _number_axis(data: Dataset, index: int, least: float) -> Axis:
    column = data.schema.columns[index]
    cells = data.matrix[index]
    own = data.only(index)
    amounts = own.matrix[0]
    amounts[np.isin(cells, column.codes)] = np.nan
    most_bins = int(np.clip(data.weights.sum() // ROWS_A_BIN, FEWEST_BINS, MOST_BINS))
    bins = learn_bins(own, most_bins, np.array([0]), round_cuts=True)
    n_bins = int(bins.n_bins[0])
    slots = bins.codes(own.matrix)[0]
    is_amount = slots != BLANK_BIN
    slots[~is_amount] = n_bins + len(column.codes)
    for slot, code in enumerate(column.codes, n_bins):
        slots[cells == code] = slot
    cases = np.bincount(slots, data.weights, n_bins + len(column.codes) + 1)

    # Chances level off, but a numeric target may follow a column far into its tail.
    has_tails = data.target.is_numeric
    edges = _with_ends(bins.cuts[0, : n_bins - 1], amounts[slots == 0], amounts[slots == n_bins - 1], has_tails)
    rises = np.clip(amounts[is_amount], edges[0], edges[-1]) - edges[slots[is_amount]]
    mean_rises = np.bincount(slots[is_amount], rises * data.weights[is_amount], n_bins) / cases[:n_bins].clip(1e-300)
    least = min(least, ENOUGH_CASES_APART) if n_bins == 2 else least
    centres = edges[:-1] + mean_rises
    return Axis(index, column, slots, cases, n_bins, least, True, edges=edges, centres=centres, has_tails=has_tails)


def _with_ends(cuts: np.ndarray, lowest: np.ndarray, highest: np.ndarray, has_tails: bool) -> np.ndarray:
    """The cuts, and a round number within each end bin, whose values these are. Effects are flat beyond those."""
    if not len(cuts):
        return np.zeros(2)
    lowest = np.sort(lowest) if len(lowest) else cuts[:1]
    highest = np.sort(highest) if len(highest) else cuts[-1:]
    n_beyond = 1 if has_tails else len(lowest) + len(highest)
    bottom = roundest_from(lowest[0], lowest[min(n_beyond, (len(lowest) - 1) // 2)])
    top = -roundest_from(-highest[-1], -highest[-1 - min(n_beyond, (len(highest) - 1) // 2)])
    return np.concatenate([[bottom], cuts, [top]]) + 0.0


def _units(values: np.ndarray) -> np.ndarray:
    """The largest of ..., 0.5, 1, 5, 10, ... of which each value is a multiple."""
    powers = 10.0 ** (np.floor(np.log10(np.abs(values).max().clip(1e-290))) - np.arange(-1, 8))
    units = np.outer(powers, [1, 0.5]).ravel()
    multiples = values[:, None] / units
    is_multiple = (np.abs(multiples - np.round(multiples)) < 1e-6) & ((np.abs(multiples) > 0.5) | (multiples == 0))
    is_multiple[:, -1] = True
    return units[is_multiple.argmax(axis=1)]
