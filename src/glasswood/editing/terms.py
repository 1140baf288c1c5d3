"""From points by row to the terms of a sum.

A margin of n rows has a basis of n functions, each a factor or the sum of two: steps and slopes that lead away from one
reference row, or a condition for each group of levels. A grid's basis is the product of its margins'.
"""

import math
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np

from glasswood.data.schema import Schema
from glasswood.editing.margins import Margin
from glasswood.editing.plan import Part
from glasswood.models.axes import Row
from glasswood.models.factors import Blank, Code, OneOf, Term, Threshold, Value

MOST_REFERENCES = 8
"""Of a margin's rows, how many are tried as the one that needs no term."""


@dataclass(frozen=True)
class Basis:
    terms: list[Term]
    weights: np.ndarray
    """(terms, cells): the terms' weights that give one point to each cell."""


def part_basis(part: Part, schema: Schema, references: tuple[int, ...] = (0, 0)) -> Basis:
    bases = [_basis(margin, schema, at) for margin, at in zip(part.margins, references, strict=False)]
    terms = [sum(factors, ()) for factors in product(*(basis.terms for basis in bases))]
    return Basis(terms, reduce(np.kron, (basis.weights for basis in bases)))


def weighted_terms(part: Part, points: np.ndarray, schema: Schema) -> list[tuple[Term, np.ndarray]]:
    """The fewest terms that give these points, which are (cells, scores)."""
    choices = []
    for dimension, margin in enumerate(part.margins):
        sizes = np.abs(np.moveaxis(points.reshape(*part.shape, -1), dimension, 0)).reshape(len(margin.rows), -1).sum(1)
        amounts = [] if schema.columns[margin.column].has_levels else margin.in_order
        choices.append(sorted(amounts, key=sizes.__getitem__)[:MOST_REFERENCES] or [0])
    found = []
    for references in product(*choices):
        basis = part_basis(part, schema, references)
        weighted = zip(basis.terms, basis.weights @ points + 0.0, strict=True)
        found.append([(term, weights) for term, weights in weighted if weights.any()])
    return _joined(min(found, key=len))


def _joined(weighted: list[tuple[Term, np.ndarray]]) -> list[tuple[Term, np.ndarray]]:
    """Terms of one weight that differ only in their groups of levels become one."""
    for side in (0, 1):
        joined: dict[object, tuple[Term, np.ndarray]] = {}
        for term, weights in weighted:
            factor = term[min(side, len(term) - 1)]
            key = (term[:side], term[side + 1 :], weights.tobytes()) if side < len(term) else term
            held = joined[key][0][side] if key in joined else None
            both = _either(held, factor) if isinstance(held, OneOf) and isinstance(factor, OneOf) else None
            if both:
                joined[key] = (*term[:side], both, *term[side + 1 :]), weights
            else:
                joined[term if key in joined else key] = term, weights
        weighted = list(joined.values())
    return weighted


def _either(first: OneOf, second: OneOf) -> OneOf | None:
    """Of two groups that share no level. None if they hold every level between them."""
    levels = tuple(sorted(set(first.levels) ^ set(second.levels)))
    return OneOf(first.column, levels, first.negated or second.negated, first.blank or second.blank) if levels else None


def _basis(margin: Margin, schema: Schema, reference: int) -> Basis:
    column = schema.columns[margin.column]
    unit = np.eye(len(margin.rows))
    if column.has_levels:
        return Basis([(_level_factor(margin, row),) for row in margin.rows], unit)
    amounts = margin.in_order
    weighted: list[tuple[Term, np.ndarray]] = []
    for upper in amounts[1:]:
        is_above = upper > reference
        rise = unit[upper] - unit[upper - 1]
        low = margin.rows[upper - 1].high
        if margin.rows[upper].slides:
            high = margin.rows[upper].low
            near = low if is_above else high
            fill = near if margin.blank_as is None else min(max(margin.blank_as, low), high)
            weighted.append(((Value(margin.column, near, fill, low, high, high - low, column.codes),), rise))
        else:
            on_blank = margin.blank_as is not None and (margin.blank_as > low) == is_above
            step = Threshold(margin.column, low, is_above, on_blank, column.codes)
            weighted.append(((step,), rise if is_above else -rise))
    floor = unit[reference] if amounts else 0 * unit[0]
    weighted.append(((Blank(margin.column, negated=True),), floor))
    if margin.blank_as is not None:
        weighted.append(((Blank(margin.column),), floor))
    for place, row in enumerate(margin.rows):
        if row.kind == "code":
            weighted.append(((Code(margin.column, row.low),), unit[place] - floor))
        elif row.kind == "blank":
            weighted.append(((Blank(margin.column),), unit[place]))
        elif row.kind == "rate":
            floor_at, ceiling_at = (end if math.isfinite(end) else None for end in (row.low, row.high))
            fill = row.origin if margin.blank_as is None else margin.blank_as
            rate = Value(margin.column, row.origin, fill, floor_at, ceiling_at, row.per, column.codes)
            weighted.append(((rate,) * row.power, unit[place]))
    return Basis([term for term, _ in weighted], np.array([weights for _, weights in weighted]))


def _level_factor(margin: Margin, row: Row) -> OneOf | Blank:
    if row.kind == "blank":
        return Blank(margin.column)
    on_blank = margin.blank_as in row.levels
    if row.kind == "levels":
        return OneOf(margin.column, row.levels, blank=on_blank)
    listed = tuple(sorted(level for other in margin.rows if other is not row for level in other.levels))
    return OneOf(margin.column, listed, True, on_blank) if listed else Blank(margin.column, negated=True)
