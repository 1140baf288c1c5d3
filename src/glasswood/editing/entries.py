"""A card's rows as they were written, from a DataFrame, a workbook or a CSV file. Each knows its cells' addresses."""

import json
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineWorkbook
from xlsxwriter.utility import xl_col_to_name

from glasswood.data.encoding import level_text
from glasswood.data.files import delimited, spreadsheet
from glasswood.data.files.reading import Reading
from glasswood.errors import GlasswoodError

MOST_ROWS = 2000
HEADINGS = {
    "column": ("column", "characteristic", "variable", "risk factor", "factor", "predictor", "feature", "item"),
    "band": ("band", "attribute", "range", "category", "level", "value", "group", "bin", "condition"),
    "points": ("points", "score", "pts", "point"),
}
"""What people call the three fields that every card has. The first that is there counts."""
START_WORDS = {"start", "base", "base points", "base score", "intercept", "constant"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_NO = {"", "no", "n", "false", "0"}
_GUARD = re.compile(r"^'(?=\s*[-+=@])")
"""The apostrophe that keeps a spreadsheet from running text."""


@dataclass(frozen=True)
class Entry:
    cells: dict[str, str]
    """By field. Empty cells are left out."""
    addresses: dict[str, str]
    """Where each field's cell is, with {} for the row."""
    row: str

    def __getitem__(self, field: str) -> str:
        return self.cells.get(field, "")

    @property
    def is_start(self) -> bool:
        if self["band"]:
            return self["band"].casefold() in START_WORDS and self["column"].casefold() in {"", *START_WORDS}
        return self["column"].casefold() in START_WORDS and self.has_points

    @property
    def is_cut(self) -> bool:
        """A cut point of an ordered target."""
        return not self["column"] and self["band"].startswith("between ") and self["kind"] == "cut"

    @property
    def has_points(self) -> bool:
        return any(field.startswith("points") for field in self.cells)

    @property
    def is_fixed(self) -> bool:
        return self["fixed"].casefold() not in _NO

    def where(self, field: str = "band") -> str:
        return self.addresses.get(field, self.addresses["band"]).replace("{}", self.row, 1)

    def error(self, field: str, problem: str) -> GlasswoodError:
        return GlasswoodError(f"In the card, {self.where(field)}: {problem}")

    def number(self, field: str) -> float:
        """NaN for an empty cell."""
        text = self[field].replace("−", "-").replace("–", "-")
        if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text):
            text = text.replace(",", "")
        try:
            return float(text or "nan")
        except ValueError:
            raise self.error(field, f"{self[field]!r} is not a number. Write one such as -12 or 0.5.") from None

    def names(self, field: str) -> list[str]:
        try:
            return [level_text(name) for name in json.loads(self[field] or "[]")]
        except ValueError, TypeError:
            raise self.error(field, f'{self[field]!r} is not a list such as ["car", "home"]. Edit the band.') from None


def read_entries(card: Any) -> list[Entry]:
    if isinstance(card, pd.DataFrame):
        fields = _fields(list(map(str, card.columns)))
        if fields is None:
            raise GlasswoodError('A card needs the columns "column", "band" and "points", as model.card() has.')
        addresses = {field: f"row {{}}, {card.columns[place]}" for field, place in fields.items()}
        rows = [(str(label), list(map(cell_text, cells))) for label, *cells in card.itertuples(name=None)]
    elif isinstance(card, str | os.PathLike):
        fields, rows = _file_rows(Path(card))
        addresses = {field: f"cell {xl_col_to_name(place)}{{}}" for field, place in fields.items()}
    else:
        raise GlasswoodError(f"This {type(card).__name__} is no card. Give a model, its card() or a file of that.")
    if len(rows) > MOST_ROWS:
        raise GlasswoodError(f"The card has {len(rows):,} rows, and the limit is {MOST_ROWS:,}. Is it the table?")
    entries = [
        Entry({field: cells[place] for field, place in fields.items() if cells[place]}, addresses, label)
        for label, cells in rows
    ]
    return _named([entry for entry in entries if entry["column"] or entry["band"] or entry.has_points])


def cell_text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return json.dumps(list(map(level_text, value)), ensure_ascii=False)
    if pd.isna(value):
        return ""
    return repr(value) if type(value) is float and math.isinf(value) else level_text(value).strip()


def _file_rows(path: Path) -> tuple[dict[str, int], list[tuple[str, list[str]]]]:
    """The place of each field, and the rows below the headings, each with its number."""
    reading = Reading(path)
    if path.suffix.lower() in _WORKBOOKS:
        with reading.parsing("a workbook"):
            has_card_sheet = "Card" in CalamineWorkbook.from_path(path).sheet_names
        grid = spreadsheet.load(Reading(path, sheet="Card") if has_card_sheet else reading)
    else:
        grid = delimited.load(reading)
    rows = [[_GUARD.sub("", cell) for cell in grid.row(index)] for index in range(min(grid.height, 2 * MOST_ROWS))]
    for index, headings in enumerate(rows):
        if fields := _fields(headings):
            return fields, [(str(number), cells) for number, cells in enumerate(rows[index + 1 :], index + 2)]
    raise GlasswoodError(
        f'{path.name} has no row of headings with "column", "band" and "points". Give the card first, then the table.'
    )


def _fields(headings: Sequence[str]) -> dict[str, int] | None:
    """The place of each field, if these are a card's headings."""
    names = [name.strip() if name.startswith("points_") else name.strip().casefold() for name in headings]
    fields = {name: place for place, name in enumerate(names) if name}
    for field, known in HEADINGS.items():
        if found := next((name for name in known if name in fields), None):
            fields[field] = fields.pop(found)
    has_points = any(name.startswith("points") for name in fields)
    return fields if has_points and "column" in fields and "band" in fields else None


def _named(entries: list[Entry]) -> list[Entry]:
    """A column's name may stand on its first row alone, or on a row of its own above them."""
    named: list[Entry] = []
    for entry in entries:
        if not entry["column"] and not (entry.is_start or entry.is_cut):
            if not named or named[-1].is_start or not named[-1]["column"]:
                raise entry.error("column", f"the row {entry['band']!r} names no column. Write the column's name.")
            above = named[-1]
            kept = {"column": above["column"]}
            if not above["band"] and not above.has_points:
                kept = named.pop().cells
            entry = replace(entry, cells=kept | entry.cells)
        named.append(entry)
    return named
