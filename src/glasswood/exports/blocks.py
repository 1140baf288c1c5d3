"""A block or a grid of a card as one choice among its rows, each under the words that the page gives it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from glasswood.answers.rows import row_text, slide_label
from glasswood.data.schema import Column
from glasswood.exports.expressions import Call, Program, among, call, chain, first, identifier, pick, rows, short
from glasswood.models.axes import Axis, Row
from glasswood.models.blocks import Block, Card
from glasswood.models.model import Model
from glasswood.models.phrases import subject

MOST_SPELT_COLUMNS = 200
"""Spelling a column's levels takes one more column in SQL, which a model that reads more than these cannot spare."""


class _Line(NamedTuple):
    """One branch of the choice. It applies if its test holds and no earlier one does."""

    test: Any
    place: int
    """Of its row on the axis."""
    label: str
    slides: bool = False
    """Whether it is for the amounts on the way to that row from the one before."""


class Figures:
    """How a card's points are written: here, as numbers."""

    def start(self, card: Card, score: int) -> Any:
        return short(card.start[score])

    def points(self, block: Block, cell: tuple[int, ...], score: int) -> Any:
        """`cell` has a row's place on each axis."""
        return short(block.points[cell][score])


class BlockWriter:
    def __init__(self, program: Program, model: Model, figures: Figures) -> None:
        self._program = program
        self._model = model
        self._cells = program.cells
        self._figures = figures

    def points(self, block: Block, score: int) -> Any:
        """What the block gives the case in one column of points."""
        table = np.empty(block.points.shape[:-1], object)
        for cell in np.ndindex(table.shape):
            table[cell] = self._figures.points(block, cell, score)
        if len(block.axes) == 1:
            return self._along(block.axes[0], table.tolist())
        # The column that slides runs down. It is chosen last, so that each slide runs between two plain numbers.
        down, across = block.axes
        return self._along(across, [self._along(down, own) for own in table.T.tolist()], is_named=True)

    def words(self, axis: Axis) -> Any:
        """The case's row, as text."""
        column = self._model.schema.columns[axis.column]
        rates = [row_text(column, row) for row in axis.rows if row.kind == "rate"]
        choices = []
        for line in self._lines(axis):
            row = axis.rows[line.place]
            if rates and row.kind not in ("blank", "code"):
                choices.append((line.test, " and ".join(rates)))
            else:
                choices.append((line.test, f"{subject(column)} {line.label}" if line.slides else row_text(column, row)))
        return first(choices[:-1], choices[-1][1])

    def _along(self, axis: Axis, points: Sequence[Any], *, is_named: bool = False) -> Any:
        """`points` has a number or an expression for each row. `is_named` puts the column's name in each comment."""
        name = subject(self._model.schema.columns[axis.column])
        cell = self._cells[axis.column]
        rates = [(row, own) for row, own in zip(axis.rows, points, strict=True) if row.kind == "rate"]
        branches = []
        for line in self._lines(axis):
            row = axis.rows[line.place]
            parts = [] if row.kind == "rate" else [(points[line.place], line.label)]
            if line.slides:
                slide = _slide(
                    cell, axis.rows[line.place - 1].high, row.low, points[line.place - 1], points[line.place]
                )
                parts = [(slide, line.label)]
            if row.kind not in ("blank", "code"):
                parts += [(call("*", own, _count(cell, rate)), rate.label) for rate, own in rates]
            label = ", plus ".join(words for _, words in parts)
            value = chain("+", (value for value, _ in parts), 0)
            branches.append((line.test, value, f"{name}: {label}" if is_named else label))
        return rows(branches)

    def _lines(self, axis: Axis) -> list[_Line]:
        """Codes and blanks come first, since they are no amounts. The last line takes all that is left."""
        cell = self._cells[axis.column]
        special = []
        for place, row in enumerate(axis.rows):
            if row.kind == "blank":
                special.append(_Line(call("is_blank", cell), place, row.label))
            elif row.kind == "code":
                special.append(_Line(call("=", cell, short(row.low)), place, row.label))
        column = self._model.schema.columns[axis.column]
        usual = self._level_lines(column, axis) if column.has_levels else _amount_lines(self._model, axis, cell)
        return [*special, *usual]

    def _level_lines(self, column: Column, axis: Axis) -> Iterator[_Line]:
        is_numbered = column.derived or len(self._cells) > MOST_SPELT_COLUMNS
        for place, row in enumerate(axis.rows):
            if row.kind == "other":
                yield _Line(True, place, row.label)
            elif row.kind == "levels" and is_numbered:
                yield _Line(among(self._cells[axis.column], row.levels), place, row.label)
            elif row.kind == "levels":
                names = [column.levels[position] for position in row.levels]
                yield _Line(among(self._level(axis.column), names), place, row.label)

    def _level(self, index: int) -> Call:
        """The level as the model spells it, so that a block names its levels rather than numbering them."""
        column = self._model.schema.columns[index]
        spelt = call("exact", pick(self._cells[index], enumerate(column.levels), ""))
        return self._program.name(identifier(f"level{index}", column.name), spelt)


def _amount_lines(model: Model, axis: Axis, cell: Call) -> list[_Line]:
    lines = []
    for place, row in enumerate(axis.rows):
        if row.slides:
            label = slide_label(model, axis, place)
            lines.append(_Line(call("<=", cell, short(row.low)), place, label, slides=True))
        # A knot of one value is the end of its slide, and needs no line.
        if row.kind in ("band", "knot") and row.low < row.high:
            lines.append(_Line(call("<=", cell, short(row.high)), place, row.label))
    return lines or [_Line(True, 0, axis.rows[0].label)]


def _slide(cell: Call, start: float, stop: float, at_start: Any, at_stop: Any) -> Any:
    if at_start == at_stop:
        return at_start
    is_plain = not isinstance(at_start, Call) and not isinstance(at_stop, Call)
    rise = at_stop - at_start if is_plain else call("-", at_stop, at_start)
    share = call("/", call("-", cell, short(start)), float(stop - start))  # By a float, or SQL may drop the remainder.
    return call("+", at_start, call("*", rise, share))


def _count(cell: Call, rate: Row) -> Any:
    """How many times a rate's points count."""
    ends = [("<=", rate.low), (">", rate.high)]
    held = first([(call(sign, cell, end), end) for sign, end in ends if abs(end) < float("inf")], cell)
    count = call("/", call("-", held, rate.origin), float(rate.per))
    return chain("*", [count] * rate.power, 1)
