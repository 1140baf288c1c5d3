"""Columns as centred, scaled numbers, for the learners that need them so. Everything is learned from the given rows."""

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import short_decimal_near
from glasswood.models.factors import Blank, OneOf, Term, Value
from glasswood.models.features import Features

MOST_LEVELS = 100
"""A category's rarer levels beyond these get no term of their own."""
CENTRE_SLACK = 0.1
"""A centre is a short decimal within this many standard deviations of the mean."""


def learn_features(data: Dataset, columns: np.ndarray | None = None, *, reference_level: bool = True) -> Features:
    """A value for each number, a condition for each level, and one for blanks where there are any.

    With `reference_level`, a category's commonest level has no term.
    """
    columns = data.usable if columns is None else columns
    means, spreads, has_blanks = moments(data, columns)
    centres = short_decimal_near(means, CENTRE_SLACK * spreads)
    terms: list[Term] = []
    scales = []
    for index, centre, spread, blanks in zip(columns.tolist(), centres.tolist(), spreads, has_blanks, strict=True):
        kind = data.schema.columns[index].kind
        conditions: list[Term] = [(Blank(index),)] if blanks else []
        if kind == "category":
            levels = commonest_levels(data, index, MOST_LEVELS)
            if reference_level or len(levels) == 1:
                levels = levels[1:]
            conditions[:0] = [(OneOf(index, (level,)),) for level in sorted(levels.tolist())]
        elif spread:
            centre = float(round(centre)) if kind == "ordered" else centre
            terms.append((Value(index, centre, centre),))
            scales.append(spread)
        terms += conditions
        scales += [1.0] * len(conditions)
    return Features(tuple(terms), np.array(scales))


def commonest_levels(data: Dataset, column: int, most: int) -> np.ndarray:
    """The levels that the rows hold, heaviest first."""
    known = ~np.isnan(data.matrix[column])
    totals = np.bincount(data.matrix[column, known].astype(np.intp), data.weights[known])
    return np.argsort(-totals, kind="stable")[: min(most, np.count_nonzero(totals))]


def moments(data: Dataset, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's weighted mean and standard deviation over its known values, and whether it has blanks."""
    cells = data.matrix[columns]
    blank = np.isnan(cells)
    # Measured from the lowest value, a constant column has a spread of exactly zero.
    lowest = np.fmin.reduce(cells, axis=1)
    cells -= lowest[:, None]
    cells[blank] = 0
    # Measured against its span, a column of tiny numbers has squares that do not underflow.
    spans = cells.max(axis=1, initial=np.finfo(float).tiny)
    cells /= spans[:, None]
    totals = data.weights.sum() - np.einsum("ij,j->i", blank, data.weights)
    means = cells @ data.weights / totals
    cells -= means[:, None]
    cells[blank] = 0
    spreads = np.sqrt(np.square(cells, out=cells) @ data.weights / totals)
    return lowest + means * spans, spreads * spans, blank.any(axis=1)


def row_space(features: np.ndarray) -> np.ndarray | None:
    """An orthonormal basis of the rows' span where that is the smaller space. A ridge solution lies within it."""
    return np.linalg.qr(features.T)[0] if features.shape[1] > len(features) else None
