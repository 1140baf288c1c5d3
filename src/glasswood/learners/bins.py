"""Columns as a byte a cell: numbers in bins of about equal weight, categories by level."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import roundest_from, short_decimal_between
from glasswood.jit import kernel, plain
from glasswood.learners.design import commonest_levels

BLANK_BIN = 255
MOST_BINS = 255
ROWS_FOR_CUTS = 100_000


@dataclass(frozen=True)
class Bins:
    columns: np.ndarray
    n_bins: np.ndarray
    cuts: np.ndarray
    """For each number column, the short decimals between its bins; infinity beyond them."""
    levels: dict[int, np.ndarray]
    """For each category (by its place in `columns`), the level of each bin. One more bin takes all other levels."""

    @cached_property
    def is_category(self) -> np.ndarray:
        return np.isin(np.arange(len(self.columns)), list(self.levels))

    def codes(self, matrix: np.ndarray) -> np.ndarray:
        """A row of bins for each of `columns`."""
        codes = np.empty((len(self.columns), matrix.shape[1]), np.uint8)
        _find_bins(plain(matrix, np.float64), self.columns, self.cuts, self.n_bins, codes)
        for place, levels in self.levels.items():
            bin_of = np.full(levels.max() + 3, len(levels), np.uint8)
            bin_of[levels] = np.arange(len(levels))
            bin_of[-1] = BLANK_BIN
            cells = np.minimum(matrix[self.columns[place]], len(bin_of) - 2)
            codes[place] = bin_of[np.nan_to_num(cells, nan=-1).astype(np.intp)]
        return codes


def learn_bins(
    data: Dataset, most_bins: int = MOST_BINS, columns: np.ndarray | None = None, *, round_cuts: bool = False
) -> Bins:
    """With `round_cuts`, a cut moves by up to half a bin to reach a round number."""
    columns = plain(data.usable if columns is None else columns, np.int64)
    rows = (
        np.random.default_rng(0).choice(len(data), ROWS_FOR_CUTS, replace=False) if len(data) > ROWS_FOR_CUTS else None
    )
    weights = plain(data.weights if rows is None else data.weights[rows], np.float64)
    gaps = np.full((len(columns), min(most_bins, len(weights)), 2), np.inf)
    n_bins = np.empty(len(columns), np.int64)
    levels = {}
    for place, column in enumerate(columns.tolist()):
        if data.schema.columns[column].kind == "category":
            levels[place] = commonest_levels(data, column, MOST_BINS - 1)
            n_bins[place] = len(levels[place]) + 1
        else:
            cells = plain(data.matrix[column] if rows is None else data.matrix[column, rows], np.float64)
            n_bins[place] = _find_gaps(cells, cells.argsort(), weights, gaps[place])
    cuts = np.full(gaps.shape[:2], np.inf)
    real = np.isfinite(gaps[..., 0])
    cuts[real] = roundest_from(*_widened(gaps)[real].T) if round_cuts else short_decimal_between(*gaps[real].T)
    return Bins(columns, n_bins, cuts, levels)


def _widened(gaps: np.ndarray) -> np.ndarray:
    """Each gap, reaching into the bins on both sides by half the narrower one. No two of them overlap."""
    with np.errstate(invalid="ignore"):
        widths = np.pad(gaps[:, 1:, 0] - gaps[:, :-1, 1], ((0, 0), (1, 1)), constant_values=np.inf)
        sides = np.stack([widths[:, :-1], widths[:, 1:]], axis=-1)
        # An outermost bin, whose width is not known here, may be a single value, and is left whole.
        reach = np.where(np.isfinite(sides), np.fmin.reduce(sides, axis=-1, keepdims=True) / 2, 0)
    return gaps + reach * [-1, 1]


def outcome_totals(codes: np.ndarray, data: Dataset) -> np.ndarray:
    """For one column's codes: each bin's weight by class, or its weight and weighted standardised target."""
    if data.target.is_numeric:
        amounts = data.weights, data.weights * data.standard_y
        return np.column_stack([np.bincount(codes, amount, BLANK_BIN + 1) for amount in amounts])
    n_classes = data.target.n_outputs
    cells = codes.astype(np.int64) * n_classes + data.y
    return np.bincount(cells, data.weights, (BLANK_BIN + 1) * n_classes).reshape(-1, n_classes)


@kernel
def _find_gaps(cells: np.ndarray, order: np.ndarray, weights: np.ndarray, gaps: np.ndarray) -> int:
    """Fill the values on either side of each cut, and return the number of bins. A heavy value gets its own bin.

    Going up the values, a bin closes once it holds its share of the weight that remains.

    cells, order, weights: (rows,), where `order` sorts the cells.
    gaps: (most bins, 2).
    """
    values = np.empty(len(order))
    masses = np.zeros(len(order))
    n_values = 0
    remaining = 0.0
    for row in order:
        if cells[row] == cells[row]:
            n_values += not n_values or cells[row] != values[n_values - 1]
            values[n_values - 1] = cells[row]
            masses[n_values - 1] += weights[row]
            remaining += weights[row]
    n_cuts = 0
    filled = 0.0
    for index in range(n_values - 1):
        filled += masses[index]
        bins_left = len(gaps) - n_cuts
        if bins_left > 1 and (n_values - index <= bins_left or max(filled, masses[index + 1]) >= remaining / bins_left):
            gaps[n_cuts, 0] = values[index]
            gaps[n_cuts, 1] = values[index + 1]
            n_cuts = n_cuts + 1
            remaining = remaining - filled
            filled = 0.0
    return n_cuts + 1


@kernel
def _find_bins(
    matrix: np.ndarray, columns: np.ndarray, cuts: np.ndarray, n_bins: np.ndarray, codes: np.ndarray
) -> None:
    """Each cell's bin, by a binary search without branches, which the processor could not predict.

    matrix: (all columns, rows).
    columns, n_bins: (binned columns,).
    cuts: (binned columns, most bins).
    codes: (binned columns, rows), filled.
    """
    for place in range(len(columns)):
        cells = matrix[columns[place]]
        own_cuts = cuts[place]
        n_candidates = min(n_bins[place], cuts.shape[1])
        for row in range(len(cells)):
            cell = cells[row]
            first = 0
            span = n_candidates
            while span > 1:
                first += span // 2 * (own_cuts[np.uint64(first + span // 2 - 1)] < cell)
                span -= span // 2
            codes[place, row] = first if cell == cell else BLANK_BIN
