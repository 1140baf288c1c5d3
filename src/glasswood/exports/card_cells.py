"""Where a card's points stand on the workbook's sheet, so that its formulas follow an edit there."""

import json
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_rowcol_to_cell

from glasswood.exports.blocks import Figures
from glasswood.exports.expressions import Call, call
from glasswood.models.additive import Additive
from glasswood.models.axes import Axis, Row
from glasswood.models.blocks import Block, Card, card_of
from glasswood.models.card_frame import point_names
from glasswood.models.model import Model
from glasswood.models.shown import shown_card

START_ROW = 1
"""Below the headings, counted from 0."""


def plain_card(model: Model) -> pd.DataFrame:
    """`model.card()` with each group of levels as a JSON list, since a cell holds one value."""
    frame = model.card()
    for name in ("levels", "with_levels"):
        frame[name] = frame[name].map(lambda levels: json.dumps(levels, ensure_ascii=False), na_action="ignore")
    # These may hold levels beside numbers.
    for name in ("blank_as", "with_blank_as"):
        frame[name] = frame[name].map(str, na_action="ignore")
    return frame


class CardCells(Figures):
    def __init__(self, model: Model, additive: Additive) -> None:
        self.frame = plain_card(model)
        self._columns = [self.frame.columns.get_loc(name) for name in point_names(model, additive)]
        card = shown_card(model, additive, model.tallies.get(0))
        # Both are found by a block's terms, which no other block has.
        self._rows: dict[Any, dict[tuple[Row, ...], int]] = {}
        self._blank_as: dict[Any, dict[int, float]] = {}
        row = START_ROW + 1
        for block, part in zip(card_of(model, additive).parts, card.parts, strict=True):
            cells = [_rows_at(part.axes, cell) for cell in np.ndindex(part.points.shape[:-1])]
            self._rows[block.terms[0]] = {cell: row + at for at, cell in enumerate(cells)}
            self._blank_as[block.terms[0]] = card.blank_as | part.blank_as
            row += len(cells)

    def start(self, card: Card, score: int) -> Any:
        return self._address(START_ROW, score)

    def points(self, block: Block, cell: tuple[int, ...], score: int) -> Any:
        """A row that the card does not show follows the one that it counts as, or else keeps its number."""
        blank_as = self._blank_as[block.terms[0]]
        shown = tuple(_stand_in(axis, place, blank_as) for axis, place in zip(block.axes, cell, strict=True))
        row = self._rows[block.terms[0]].get(_rows_at(block.axes, shown))
        if row is None or not np.array_equal(block.points[shown], block.points[cell]):
            return super().points(block, cell, score)
        return self._address(row, score)

    def _address(self, row: int, score: int) -> Call:
        return call("address", f"Card!{xl_rowcol_to_cell(row, self._columns[score], row_abs=True, col_abs=True)}")


def _rows_at(axes: tuple[Axis, ...], cell: tuple[int, ...]) -> tuple[Row, ...]:
    return tuple(axis.rows[place] for axis, place in zip(axes, cell, strict=True))


def _stand_in(axis: Axis, place: int, blank_as: dict[int, float]) -> int:
    if axis.rows[place].kind != "blank" or axis.column not in blank_as or any(row.kind == "rate" for row in axis.rows):
        return place
    return int(axis.places(np.full((axis.column + 1, 1), blank_as[axis.column]))[0])
