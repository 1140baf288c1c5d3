"""A case's value, and the row of a card that it falls in, in words."""

import numpy as np

from glasswood.data.schema import Column
from glasswood.models import phrases
from glasswood.models.additive import Additive
from glasswood.models.axes import Axis, Row
from glasswood.models.model import Model

ANY_OTHER = "any other"
SLIDE_DECIMALS = 1
"""Between its knots a slide gives fractions of a point. A tenth shows that, and is still quick to add up."""


def value_text(model: Model, index: int, cell: float) -> str:
    column = model.schema.columns[index]
    if np.isnan(cell):
        return "blank"
    if cell in column.codes:
        return f"code {phrases.amount(column, cell)}"
    if column.kind == "category":
        return "a new level" if cell >= len(column.levels) else phrases.level(column, cell)
    return phrases.rounded(cell, 6) if column.derived else phrases.amount(column, cell, model.profiles.get(index))


def fact_text(model: Model, index: int, cell: float) -> str:
    column = model.schema.columns[index]
    said = phrases.mention(column, bool(cell)) if column.word else f"is {value_text(model, index, cell)}"
    return f"{phrases.subject(column)} {said}"


def slide_label(model: Model, axis: Axis, place: int) -> str:
    """For the amounts on the way to this knot from the one before, which have no row of their own."""
    column = model.schema.columns[axis.column]
    profile = model.profiles.get(axis.column)
    start = phrases.amount(column, axis.rows[place - 1].high, profile)
    stop = phrases.amount(column, axis.rows[place].low, profile)
    return f"between {start} and {stop}"


def row_text(column: Column, row: Row) -> str:
    """With its column's name: "income 20,000 or less", or "account is none"."""
    is_one_value = " " not in row.label
    reads_alone = column.word or (row.kind in ("band", "knot", "rate") and not is_one_value)
    return f"{phrases.subject(column)} {'' if reads_alone else 'is '}{row.label}"


def case_rows(model: Model, axis: Axis, cells: np.ndarray, *, with_values: bool = False) -> list[str]:
    """The row of each cell. `with_values` also gives the value where the row is a band of them."""
    matrix = np.broadcast_to(cells, (axis.column + 1, len(cells)))
    pairs = zip(cells.tolist(), axis.places(matrix).tolist(), strict=True)
    return [_case_row(model, axis, place, cell, with_values) for cell, place in pairs]


def _case_row(model: Model, axis: Axis, place: int, cell: float, with_value: bool) -> str:
    index = axis.column
    column = model.schema.columns[index]
    row = axis.rows[place]
    if row.kind in ("blank", "code", "levels"):
        return row_text(column, row)
    if row.kind == "other":
        is_named = cell < len(column.levels) and ANY_OTHER not in row.label
        return row_text(column, row) if is_named else f"{fact_text(model, index, cell)} ({ANY_OTHER})"

    value = value_text(model, index, cell)
    if any(each.kind == "rate" for each in axis.rows):
        return fact_text(model, index, cell)
    if row.slides and cell < row.low:
        return f"{phrases.subject(column)} {value} ({slide_label(model, axis, place)})"
    if cell > row.high:
        return f"{phrases.subject(column)} {value} ({slide_label(model, axis, place + 1)})"
    if with_value and value != row.label:
        return f"{row_text(column, row)} (it is {value})"
    return row_text(column, row)


def points_number(total: Additive, amount: float, digits: int = 4) -> str:
    """`digits` are the significant ones of a sum that is not in whole points."""
    if total.point is None:
        return phrases.signed(amount, digits)
    shown = round(amount, SLIDE_DECIMALS)
    return f"{'+' if shown > 0 else ''}{phrases.exact(shown)}"


def points_text(total: Additive, amount: float) -> str:
    number = points_number(total, amount, 3)
    if total.point is None:
        return number
    return f"{number} point" if number in ("+1", "-1") else f"{number} points"
