"""Moving, adding and removing the cuts and knots of a block of amounts."""

import math
from dataclasses import replace

from glasswood.errors import GlasswoodError
from glasswood.models.axes import Row


def marks_of(rows: list[Row]) -> list[float]:
    return sorted({end for row in rows for end in (row.low, row.high) if math.isfinite(end)})


def moved(rows: list[Row], old: float, new: float) -> list[Row]:
    marks = [-math.inf, *marks_of(rows), math.inf]
    place = marks.index(old)
    if not marks[place - 1] < new < marks[place + 1]:
        raise GlasswoodError("A cut must stay between its neighbours. Move or remove the neighbour first.")
    return [
        replace(row, low=new if row.low == old else row.low, high=new if row.high == old else row.high) for row in rows
    ]


def added(rows: list[Row], mark: float) -> list[Row]:
    """Within a band it is a cut, and on a slide a knot."""
    if mark in marks_of(rows):
        raise GlasswoodError("There is a cut at that value already.")
    place = next(place for place, row in enumerate(rows) if mark < row.high)
    row = rows[place]
    if mark < row.low:
        return [*rows[:place], Row("knot", low=mark, high=mark, slides=True), *rows[place:]]
    return [*rows[:place], replace(row, high=mark), Row(row.kind, low=mark, high=row.high), *rows[place + 1 :]]


def removed(rows: list[Row], mark: float) -> list[Row]:
    place = next(place for place, row in enumerate(rows) if mark in (row.low, row.high))
    row = rows[place]
    before = rows[:place]
    following = rows[place + 1 : place + 2]
    after = rows[place + 2 :]
    if following and row.high == mark == following[0].low:
        return [*before, replace(row, high=following[0].high), *after]
    if row.low == -math.inf:
        return [replace(following[0], low=-math.inf, slides=False), *after]
    if row.high == math.inf:
        return [*before[:-1], replace(before[-1], high=math.inf)]
    if row.low == row.high:
        return [*before, *following, *after]
    other_end = row.high if mark == row.low else row.low
    return [*before, replace(row, low=other_end, high=other_end), *following, *after]
