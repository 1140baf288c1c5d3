"""The rows of a card that a reader is shown, with the cases behind them.

A card has a row for every value that could come. Those that training never saw are left out wherever a few words can
say what they get: nothing, or the same as some other value.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from glasswood.models.additive import Additive
from glasswood.models.axes import Axis, Row, values_at
from glasswood.models.blocks import Block, card_of
from glasswood.models.factors import Factor, Value
from glasswood.models.phrases import significant
from glasswood.models.tallies import Evidence, Tally

if TYPE_CHECKING:
    from glasswood.models.model import Model

FLOAT_DIGITS = 18


@dataclass(frozen=True, eq=False)
class ShownBlock:
    axes: tuple[Axis, ...]
    points: np.ndarray
    """As in `Block`."""
    evidence: Evidence | None


@dataclass(frozen=True, eq=False)
class ShownCard:
    start: np.ndarray
    overall: Evidence | None
    parts: tuple[ShownBlock, ...]
    """Blocks, then grids."""
    blank_as: dict[int, float]
    """For some columns without a blank row, the encoded value that a blank counts as. In the others it adds 0."""


def shown_card(model: "Model", additive: Additive, tally: Tally | None) -> ShownCard:
    card = card_of(model, additive)
    evidence: Sequence[Evidence | None] = tally.by_part(card) if tally else [None] * len(card.parts)
    parts = [ShownBlock(part.axes, part.points, own) for part, own in zip(card.parts, evidence, strict=True)]
    with_cases: set[int] = set()
    with_points: set[int] = set()
    for part in parts:
        for dimension, axis in enumerate(part.axes):
            if axis.rows[-1].kind != "blank":
                continue
            if _has_cases(part, dimension, -1):
                with_cases.add(axis.column)
            if part.points.take(-1, dimension).any():
                with_points.add(axis.column)
    stand_ins = {index: _stand_in(model, index, card.parts) for index in sorted(with_points - with_cases)}
    blank_as = {index: value for index, value in stand_ins.items() if value is not None}
    with_blank_row = with_cases | (with_points - blank_as.keys())
    trimmed = tuple(_trimmed(part, with_blank_row) for part in parts)
    return ShownCard(card.start, tally.overall if tally else None, trimmed, blank_as)


def holds_cases(rows: Sequence[Row], place: int) -> bool:
    """A rate below another row is added to that row, and has no cases of its own."""
    return rows[place].kind != "rate" or place == 0


def _has_cases(part: ShownBlock, dimension: int, place: int) -> bool:
    return part.evidence is not None and bool(part.evidence.cases.take(place, dimension).any())


def _stand_in(model: "Model", index: int, parts: Sequence[Block]) -> float | None:
    """A value of the column that every factor treats as it treats a blank."""
    column = model.schema.columns[index]
    factors: list[Factor] = [each for part in parts for term in part.terms for each in term if each.column == index]
    candidates = [factor.fill for factor in factors if isinstance(factor, Value)]
    if index in model.profiles:
        typical = model.profiles[index].typical
        candidates += [significant(typical, digits) for digits in range(2, FLOAT_DIGITS)]  # The shortest first.
    if column.has_levels:
        candidates = [each for each in candidates if each in range(len(column.levels))]
        candidates += range(len(column.levels))
    else:
        rows = [row for part in parts for axis in part.axes if axis.column == index for row in axis.rows]
        candidates += [row.high for row in rows if row.kind in ("band", "knot") and row.high < math.inf]
    values = values_at([(factor,) for factor in factors], [math.nan, *candidates])
    is_alike = (values[:, 1:] == values[:, :1]).all(axis=0)
    return float(candidates[is_alike.argmax()]) if is_alike.any() else None


def _trimmed(part: ShownBlock, with_blank_row: set[int]) -> ShownBlock:
    kept = []
    for dimension, axis in enumerate(part.axes):
        places = []
        for place, row in enumerate(axis.rows):
            is_idle_blank = row.kind == "blank" and axis.column not in with_blank_row
            is_idle_other = row.kind == "other" and not row.levels and not part.points.take(place, dimension).any()
            if not (is_idle_blank or is_idle_other):
                places.append(place)
        kept.append(places)
    axes = tuple(
        replace(axis, rows=tuple(axis.rows[place] for place in places))
        for axis, places in zip(part.axes, kept, strict=True)
    )
    cells = np.ix_(*kept)
    evidence = part.evidence and Evidence(part.evidence.cases[cells], part.evidence.outcomes[cells])
    return ShownBlock(axes, part.points[cells], evidence)
