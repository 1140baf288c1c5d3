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
    blank_as: dict[int, float]
    """As the card's, for columns whose blanks count as one value here and as another elsewhere."""

    @property
    def has_rate(self) -> bool:
        """All amounts share a rate's row, so its cases say nothing of how well the column parts the classes."""
        return any(row.kind == "rate" for axis in self.axes for row in axis.rows)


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
    with_blank_row = {
        axis.column
        for part, own in zip(card.parts, evidence, strict=True)
        for dimension, axis in enumerate(part.axes)
        if own and axis.rows[-1].kind == "blank" and own.cases.take(-1, dimension).any()
    }
    scoring_blanks: dict[int, list[Block]] = {}
    for part in card.parts:
        for dimension, axis in enumerate(part.axes):
            if axis.rows[-1].kind == "blank" and part.points.take(-1, dimension).any():
                scoring_blanks.setdefault(axis.column, []).append(part)
    blank_as = {}
    blank_as_in: dict[Block, dict[int, float]] = {part: {} for part in card.parts}
    for index in sorted(scoring_blanks.keys() - with_blank_row):
        if (value := _stand_in(model, index, card.parts)) is not None:
            blank_as[index] = value
            continue
        found = {
            part: value for part in scoring_blanks[index] if (value := _stand_in(model, index, [part])) is not None
        }
        if all(part in found for part in scoring_blanks[index]):
            for part, value in found.items():
                blank_as_in[part][index] = value
        else:
            with_blank_row.add(index)
    parts = tuple(
        _trimmed(part, own, with_blank_row, blank_as_in[part]) for part, own in zip(card.parts, evidence, strict=True)
    )
    return ShownCard(card.start, tally.overall if tally else None, parts, blank_as)


def holds_cases(rows: Sequence[Row], place: int) -> bool:
    """A rate below another row is added to that row, and has no cases of its own."""
    return rows[place].kind != "rate" or place == 0


def is_slope_on_flag(model: "Model", part: ShownBlock) -> bool:
    """Whether the block is one straight slope on a column of 0 and 1, which reads best as those two rows."""
    if len(part.axes) > 1:
        return False
    first, *others = part.axes[0].rows
    is_slope = first.kind == "rate" and first.power == 1 and first.low == -math.inf and first.high == math.inf
    profile = model.profiles.get(part.axes[0].column)
    is_number = model.schema.columns[part.axes[0].column].kind == "number"
    is_flag = is_number and profile is not None and profile.is_flag
    return is_slope and is_flag and all(row.kind == "blank" for row in others)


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
        ends = [row.high for row in rows if row.kind in ("band", "knot") and row.high < math.inf]
        if ends:
            candidates += [*ends, math.floor(max(ends)) + 1.0]
    values = values_at([(factor,) for factor in factors], [math.nan, *candidates])
    is_alike = (values[:, 1:] == values[:, :1]).all(axis=0)
    return float(candidates[is_alike.argmax()]) if is_alike.any() else None


def _trimmed(
    part: Block, evidence: Evidence | None, with_blank_row: set[int], blank_as: dict[int, float]
) -> ShownBlock:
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
    evidence = evidence and Evidence(evidence.cases[cells], evidence.outcomes[cells])
    return ShownBlock(axes, part.points[cells], evidence, blank_as)
