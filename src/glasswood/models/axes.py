"""One column of a sum, cut into rows that exclude each other."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import msgspec
import numpy as np

from glasswood.data.schema import Column
from glasswood.models.factors import Code, Factor, Term, Threshold, Value
from glasswood.models.terms import TermTable

RowKind = Literal["band", "knot", "levels", "other", "code", "blank", "rate"]
SLIDE = "sliding to"
LEAST_SCALED_CENTRE = 3000
"""Above any year, which is best counted one by one."""
UNITS_IN_CENTRE = 3
"""A typical amount is at least this many of a rate's units."""


@dataclass(frozen=True)
class Row:
    """A row of a block, or a row or a column of a grid.

    band    The amounts with low < x <= high.
    knot    The same, on a sliding scale, where low and high are often one value. Between the `high` of one knot and
            the `low` of the next, the points run in a straight line.
    levels  The listed levels. Those of an ordered column are neighbours.
    other   The listed levels, if any, and every level that training did not see.
    code    The one value in `low` and `high`.
    blank   A blank, or a level outside an ordered column's order.
    rate    Its points count ((x held within low and high - origin) / per) ** power times for every amount, on top of
            any band or knot. Only a slope without end and a square need one.
    """

    kind: RowKind
    label: str = ""
    low: float = -math.inf
    high: float = math.inf
    levels: tuple[int, ...] = ()
    slides: bool = False
    """Whether the points slide to this knot from the one before, rather than step."""
    origin: float = 0.0
    per: float = 1.0
    power: int = 1

    @property
    def words(self) -> str:
        """The label, and whether the points slide to it."""
        # A knot that starts a level stretch is labelled "2 to 3", which would stumble after "sliding to".
        return f"{SLIDE} {self.label.replace(' to ', ', then flat to ')}" if self.slides else self.label


@dataclass(frozen=True)
class Axis:
    """The rows of one column: amounts from the lowest or levels, then rates, codes and the blank."""

    column: int
    rows: tuple[Row, ...]

    def places(self, matrix: np.ndarray) -> np.ndarray:
        """Each encoded case's row. On a slide that is the nearest knot, and half way the lower one."""
        cells = matrix[self.column]
        is_blank = np.isnan(cells)
        has_levels = any(row.levels for row in self.rows)
        places = self._level_places(np.where(is_blank, 0, cells)) if has_levels else self._amount_places(cells)
        for place, row in enumerate(self.rows):
            if row.kind == "code":
                places[cells == row.low] = place
            elif row.kind == "blank":
                places[is_blank] = place
        return places

    def _amount_places(self, cells: np.ndarray) -> np.ndarray:
        amounts = [row for row in self.rows if row.kind in ("band", "knot")]
        edges = [lower.high / 2 + upper.low / 2 if upper.slides else lower.high for lower, upper in pairwise(amounts)]
        return np.searchsorted(np.array(edges), cells)

    def _level_places(self, cells: np.ndarray) -> np.ndarray:
        other = next((place for place, row in enumerate(self.rows) if row.kind == "other"), 0)
        # An unseen level is encoded as one past the last.
        place_of_level = np.full(sum(len(row.levels) for row in self.rows) + 1, other)
        for place, row in enumerate(self.rows):
            place_of_level[list(row.levels)] = place
        return place_of_level[cells.astype(np.intp)]


def finest_rows(column: Column, parts: Sequence[Term]) -> tuple[list[Row], np.ndarray]:
    """Rows within which no part changes, and each part's value in each row, as (parts, rows).

    A part is the factors of one term that read this column.
    """
    rows, values = _level_rows(column, parts) if column.has_levels else _amount_rows(column, parts)
    special = [Row("code", low=code, high=code) for code in column.codes]
    cells = list(column.codes)
    if not column.word:
        special.append(Row("blank"))
        cells.append(math.nan)
    return rows + special, np.hstack([values, values_at(parts, cells)])


def values_at(parts: Sequence[Term], cells: Sequence[float]) -> np.ndarray:
    """For parts that all read one column: their values at these encoded values of it, as (parts, cells)."""
    on_first_column = [tuple(msgspec.structs.replace(factor, column=0) for factor in part) for part in parts]
    return TermTable(on_first_column).values(np.array([cells], np.float64))


def _level_rows(column: Column, parts: Sequence[Term]) -> tuple[list[Row], np.ndarray]:
    rows = [Row("levels", levels=(position,)) for position in range(len(column.levels))]
    cells = [float(position) for position in range(len(column.levels))]
    if column.kind == "category" and not column.word:
        rows.append(Row("other"))
        cells.append(len(column.levels))
    return rows, values_at(parts, cells)


def _amount_rows(column: Column, parts: Sequence[Term]) -> tuple[list[Row], np.ndarray]:
    rates = {place: found for place, part in enumerate(parts) if (found := _rate(column, part))}
    curved = [
        place
        for place, part in enumerate(parts)
        if place not in rates and not any(isinstance(factor, Code) for factor in part)
    ]
    # A knot or a cut may fall on a code, and must still be read as an amount.
    curves = [tuple(map(_without_codes, parts[place])) for place in curved]
    rows = _bands_and_knots([factor for part in curves for factor in part])
    ends = [row.high if row.slides else max(row.low, -sys.float_info.max) for row in rows]
    # A condition is read just inside a band. A slide is read at the very edge, where its points are whole.
    insides = [end if row.slides else math.nextafter(end, math.inf) for row, end in zip(rows, ends, strict=True)]
    is_slide = np.array([isinstance(part[0], Value) for part in curves], bool)
    rows += dict.fromkeys(rate for rate, _ in rates.values())
    values = np.zeros((len(parts), len(rows)))
    values[curved, : len(ends)] = np.where(is_slide[:, None], values_at(curves, ends), values_at(curves, insides))
    for place, (rate, value) in rates.items():
        values[place, rows.index(rate)] = value
    return rows, values


def _without_codes(factor: Factor) -> Factor:
    return msgspec.structs.replace(factor, codes=()) if isinstance(factor, Value | Threshold) else factor


def _rate(column: Column, part: Term) -> tuple[Row, float] | None:
    """For a part that no knots can trace: its row, and its value for one count of that row."""
    value = part[0]
    if not isinstance(value, Value):
        return None
    low, high = value.bounds
    if len(part) == 1 and math.isfinite(high - low):
        return None
    unit = _rate_unit(value, column)
    row = Row("rate", low=low, high=high, origin=value.centre, per=unit, power=len(part))
    return row, math.prod([unit / value.per] * len(part))


def _rate_unit(value: Value, column: Column) -> float:
    """A power of ten to suit the amounts, so that a rate on incomes is not a string of zeros."""
    if column.kind != "number" or abs(value.centre) < LEAST_SCALED_CENTRE:
        return 1.0
    return float(f"1e{math.floor(math.log10(abs(value.centre) / UNITS_IN_CENTRE))}")


def _bands_and_knots(factors: Sequence[Factor]) -> list[Row]:
    cuts = {factor.cut for factor in factors if isinstance(factor, Threshold)}
    slides = [factor.bounds for factor in factors if isinstance(factor, Value)]
    ends = sorted(cuts.union(*slides))
    rows = []
    for low, high in pairwise([-math.inf, *ends, math.inf]):
        if not any(start <= low and high <= end for start, end in slides):
            rows.append(Row("band", low=low, high=high))
            continue
        if low in cuts:
            rows.append(Row("band", low=low, high=low))  # Where the slide starts from, just after the step.
        rows.append(Row("band", low=high, high=high, slides=True))
    return rows


def joined_rows(column: Column, rows: Sequence[Row], points: np.ndarray) -> tuple[list[Row], list[int]]:
    """The rows with those of equal points made one, and where in `points`, a line for each row, to find each."""
    is_unordered = column.kind == "category" and not column.word
    groups: list[list[int]] = []
    group_with: dict[bytes, list[int]] = {}
    for place, row in enumerate(rows):
        key = (points[place] + 0.0).tobytes()
        group = group_with.get(key)
        can_join = row.kind in ("band", "levels", "other") and not column.word
        if group and can_join and (is_unordered or group[-1] == place - 1):
            group.append(place)
        else:
            group_with[key] = [place]
            groups.append(group_with[key])
    # "Any other" is read last, after the levels that are named.
    groups.sort(key=lambda group: group[-1] if rows[group[-1]].kind in ("other", "blank") else -1)
    joined = [_joined([rows[place] for place in group]) for group in groups]
    kept = [group[0] for group in groups]
    if any(row.slides for row in joined):
        joined = [replace(row, kind="knot") if row.kind == "band" else row for row in joined]
    if len(joined) > 1 and joined[1].kind == "rate" and not points[0].any():
        return joined[1:], kept[1:]  # One band of every amount, at 0, says nothing beside a rate.
    return joined, kept


def _joined(rows: Sequence[Row]) -> Row:
    levels = tuple(level for row in rows for level in row.levels)
    return replace(rows[0], kind=rows[-1].kind, high=rows[-1].high, levels=levels)
