"""Columns as centred, scaled numbers, for the learners that need them so. Everything is learned from the given rows."""

from math import isfinite
from typing import NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import short_decimal_near
from glasswood.data.formula_syntax import MOST_INTERACTIONS
from glasswood.errors import GlasswoodError
from glasswood.models.factors import Blank, Factor, OneOf, Term, Value
from glasswood.models.features import Features

MOST_LEVELS = 100
"""A category's rarer levels beyond these get no term of their own."""
MOST_CLASSICAL_LEVELS = 1000
CLASSICAL_LEVEL_CELLS = 5_000_000
"""A classical design goes past MOST_LEVELS while a category's terms fill no more cells than this."""
MOST_INTERACTION_CELLS = 200_000_000
CENTRE_SLACK = 0.1
"""A centre is a short decimal within this many standard deviations of the mean."""

_Scaled = list[tuple[Factor, float]]


class _Coding(NamedTuple):
    """The factors that can stand for one column, each with its scale."""

    contrasts: _Scaled
    """Centred, or without the reference level."""
    whole: _Scaled
    """Measured from zero, or with every level."""
    blank: _Scaled
    has_levels: bool

    def crossed(self, as_contrasts: bool) -> _Scaled:
        """In an interaction a blank category is one more level, and a blank number counts as its centre."""
        return (self.contrasts if as_contrasts else self.whole) + (self.blank if self.has_levels else [])


def learn_features(
    data: Dataset, columns: np.ndarray | None = None, *, reference_level: bool = True, classical: bool = False
) -> Features:
    """A value for each number, a condition for each level, and one for blanks where there are any.

    Unless `columns` are given, the terms are those of the data's formula, if it has one. With `reference_level`, a
    category's commonest level has no term. A `classical` design is R's: the reference is the first level.
    """
    products = _products(data) if columns is None else [(index,) for index in columns.tolist()]
    used = np.array(list(dict.fromkeys(index for product in products for index in product)), np.intp)
    codings = _codings(data, used, reference_level, classical)
    alone = {product[0] for product in products if len(product) == 1}
    # A factor may lose its zero or its reference level only where its partner's own term makes up for that.
    sides = {
        product: [codings[one].crossed(other in alone) for one, other in (product, product[::-1])]
        for product in products
        if len(product) == 2
    }
    _require_few(sum(len(left) * len(right) for left, right in sides.values()), len(data))
    scales: dict[Term, float] = {}
    with_blank_term = set()
    for product in products:
        if product in sides:
            left, right = sides[product]
            scales |= {(one, other): first * second for other, second in right for one, first in left}
            continue
        coding = codings[product[0]]
        source = data.schema.source(product[0])
        blank = [] if source in with_blank_term else coding.blank  # x and log(x) are blank together.
        if blank:
            with_blank_term.add(source)
        scales |= {(factor,): scale for factor, scale in coding.contrasts + blank}
    if sides and not classical:
        scales = {term: scale for term, scale in scales.items() if _occurs(term, data)}
    return Features(tuple(scales), np.array(list(scales.values())))


def _products(data: Dataset) -> list[tuple[int, ...]]:
    """The formula's terms whose columns vary, then the usable columns that those miss, such as words."""
    usable = data.usable.tolist()
    varying = set(usable)
    terms = [term for term in data.terms or () if varying.issuperset(term)]
    covered = {index for term in terms for index in term}
    return terms + [(index,) for index in usable if index not in covered]


def _codings(data: Dataset, columns: np.ndarray, reference_level: bool, classical: bool) -> dict[int, _Coding]:
    means, spreads, has_blanks = moments(data, columns)
    centres = short_decimal_near(means, CENTRE_SLACK * spreads)
    level_kinds = ("category", "ordered") if classical and data.terms is not None else ("category",)
    codings = {}
    for index, centre, spread, blanks in zip(columns.tolist(), centres.tolist(), spreads, has_blanks, strict=True):
        kind = data.schema.columns[index].kind
        contrasts: _Scaled = []
        whole: _Scaled = []
        if data.schema.columns[index].word:
            contrasts = whole = [(OneOf(index, (1,)), 1.0)]  # A word is spoken of where it is mentioned.
        elif kind in level_kinds:
            levels, reference = _classical_levels(data, index) if classical else _common_levels(data, index)
            whole = [(OneOf(index, (level,)), 1.0) for level in levels]
            has_reference = reference_level or len(levels) == 1
            contrasts = [each for each, level in zip(whole, levels, strict=True) if level != reference]
            contrasts = contrasts if has_reference else whole
        elif spread:
            centre = float(round(centre)) if kind == "ordered" else centre
            contrasts = [(Value(index, centre, centre), spread)]
            whole = [(Value(index, 0.0, centre), float(np.hypot(spread, centre)))]
        codings[index] = _Coding(contrasts, whole, [(Blank(index), 1.0)] if blanks else [], kind in level_kinds)
    return codings


def _common_levels(data: Dataset, column: int) -> tuple[list[int], int | None]:
    levels = commonest_levels(data, column, MOST_LEVELS).tolist()
    return sorted(levels), levels[0]


def _classical_levels(data: Dataset, index: int) -> tuple[list[int], int | None]:
    """The levels in R's order, and the first. Where some are too rare for a term, those together are the reference."""
    most = int(np.clip(CLASSICAL_LEVEL_CELLS // len(data), MOST_LEVELS, MOST_CLASSICAL_LEVELS))
    held = commonest_levels(data, index, most + 1).tolist()
    column = data.schema.columns[index]
    levels = sorted(held[:most])
    if column.kind == "category" and not column.derived:
        levels.sort(key=lambda level: _collated(column.levels[level]))
    return levels, levels[0] if len(held) <= most else None


def _collated(level: str) -> tuple[float, str, str]:
    """Numbers by size, then words without regard to case."""
    try:
        number = float(level)
    except ValueError:
        number = np.inf
    return number if isfinite(number) else np.inf, level.casefold(), level.swapcase()


def _require_few(n_terms: int, n_rows: int) -> None:
    most = min(MOST_INTERACTIONS, MOST_INTERACTION_CELLS // n_rows)
    if n_terms > most:
        raise GlasswoodError(
            f"The formula's interactions make {n_terms:,} terms; the limit on {n_rows:,} rows is {most:,}. "
            "Cross fewer columns, merge rare levels, or use a method that finds its own, such as lmt or boosting."
        )


def _occurs(term: Term, data: Dataset) -> bool:
    """False for a pair of levels that no row holds."""
    if len(term) == 1 or any(isinstance(factor, Value) for factor in term):
        return True
    first, second = (
        data.matrix[each.column] == each.levels[0] if isinstance(each, OneOf) else np.isnan(data.matrix[each.column])
        for each in term
    )
    return bool((first & second).any())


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
