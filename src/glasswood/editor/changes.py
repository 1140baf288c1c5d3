"""Each thing that an analyst can do in the editor, as a change to the card's written rows."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from msgspec import Struct

from glasswood.data.dataset import Dataset
from glasswood.editing.amounts import read_span
from glasswood.editing.entries import Entry
from glasswood.editing.plan import Part, point_fields
from glasswood.editor import marks
from glasswood.errors import GlasswoodError
from glasswood.models import phrases
from glasswood.models.axes import Row
from glasswood.models.profile import learn_profiles
from glasswood.models.row_labels import row_labels

Cells = dict[str, str]
_OF_THE_BLOCK = ("direction", "reason", "blank_as")


class Change(Struct, frozen=True, forbid_unknown_fields=True):
    action: Literal["move", "cut", "uncut", "merge", "part", "pin", "direct", "explain", "drop", "add"]
    title: str
    place: int = 0
    """Of a mark, a row or a cell, as the page was given them."""
    other: int = 0
    """The row to merge with, the level to part from its row, or the score to pin."""
    text: str = ""


@dataclass(frozen=True)
class Changer:
    rows: list[Cells]
    parts: dict[str, Part]
    """As fitted."""
    data: Dataset

    def changed(self, change: Change) -> list[Cells]:
        if change.action == "add":
            return [*self.rows, {"column": change.title}]
        if change.action == "drop":
            return [row for row in self.rows if row.get("column") != change.title]
        part = self.parts[change.title]
        own = [row for row in self.rows if row.get("column") == change.title]
        match change.action:
            case "pin":
                block = self._pinned(part, own, change)
            case "direct" | "explain":
                field = "direction" if change.action == "direct" else "reason"
                block = [_without(row, field) for row in own]
                block[0][field] = change.text.strip()
            case "merge" | "part":
                block = self._rebanded(part, own, self._regrouped(part, change))
            case _:
                block = self._rebanded(part, own, self._recut(part, change))
        first = self.rows.index(own[0])
        others = [row for row in self.rows if row.get("column") != change.title]
        return [*others[:first], *block, *others[first:]]

    def _pinned(self, part: Part, own: list[Cells], change: Change) -> list[Cells]:
        """Empty text frees the row again."""
        band = part.entries[change.place]["band"]
        names = point_fields(self.data)
        points = dict(zip(names, map(repr, part.points[change.place].tolist()), strict=True))
        pinned = points | {names[change.other]: change.text, "fixed": "x"} if change.text.strip() else {}
        block = [_without(row, "fixed", *names) | pinned if row["band"] == band else row for row in own]
        # A new row that was fitted at 0 must be written so, to stay there beside the pin.
        at_zero = {entry["band"] for entry, shown in zip(part.entries, part.points, strict=True) if not shown.any()}
        return [dict.fromkeys(names, "0") | row if row["band"] in at_zero - {band} else row for row in block]

    def _recut(self, part: Part, change: Change) -> list[Row]:
        (margin,) = part.margins
        amounts = [margin.rows[place] for place in margin.in_order]
        apart = list(margin.rows[len(amounts) :])
        if change.action == "uncut":
            return marks.removed(amounts, marks.marks_of(amounts)[change.place]) + apart
        cells = self.data.matrix[margin.column]
        entry = Entry({}, {"band": part.title}, "")
        span = read_span(entry, change.text, self.data.schema.columns[margin.column], cells[~np.isnan(cells)])
        if not span.is_one_value or not math.isfinite(span.low):
            raise GlasswoodError(f"{change.text!r} is not one value. Type the highest value of the lower band.")
        if change.action == "cut":
            return marks.added(amounts, span.low) + apart
        return marks.moved(amounts, marks.marks_of(amounts)[change.place], span.low) + apart

    def _regrouped(self, part: Part, change: Change) -> list[Row]:
        rows = list(part.margins[0].rows)
        row = rows[change.place]
        if change.action == "part":
            rest = Row(row.kind, levels=tuple(level for level in row.levels if level != change.other))
            rows[change.place : change.place + 1] = [Row("levels", levels=(change.other,)), rest]
        else:
            other = rows[change.other]
            levels = tuple(sorted(row.levels + other.levels))
            rows[change.other] = Row("other" if "other" in (row.kind, other.kind) else "levels", levels=levels)
            del rows[change.place]
        return [row for row in rows if row.levels or row.kind != "levels"]

    def _rebanded(self, part: Part, own: list[Cells], rows: list[Row]) -> list[Cells]:
        """Rows that have not changed keep their words, and any pin."""
        (margin,) = part.margins
        column = self.data.schema.columns[margin.column]
        profile = learn_profiles(self.data, self.data.schema, [margin.column])[margin.column]
        labels = row_labels(column, rows, profile, other_is_zero=False)
        by_band = {row["band"]: row for row in own}
        kept = {row: by_band[band] for row, band in zip(margin.rows, margin.bands, strict=True)}
        block = []
        for row, label in zip(rows, labels, strict=True):
            if row.kind == "other":
                label = "any other"
            elif row.kind == "levels":
                label = phrases.either([phrases.level(column, level) for level in row.levels])
            block.append(dict(kept.get(row) or {"column": part.title, "band": replace(row, label=label).words}))
        block[0] |= {field: row[field] for row in own for field in _OF_THE_BLOCK if row.get(field)}
        return block


def _without(row: Cells, *fields: str) -> Cells:
    return {field: text for field, text in row.items() if field not in fields}
