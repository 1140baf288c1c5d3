"""One column's rows in a block or a grid, read from their words and checked against the table."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Column
from glasswood.editing.amounts import Span, read_span, require_one_unit, tiled
from glasswood.editing.entries import Entry
from glasswood.editing.levels import BLANK_WORDS, REST_WORDS, position_of, read_levels
from glasswood.models import phrases
from glasswood.models.axes import Axis, Row


class Band(NamedTuple):
    """The words for one column in a row of the card."""

    text: str
    entry: Entry
    stored: Entry | None
    """Where the words are as the model wrote them: that row, with its exact fields, which may have been edited."""
    prefix: str
    """Of those fields."""

    def field(self, name: str) -> str:
        return self.prefix + name

    @property
    def kind(self) -> str:
        return self.stored[self.field("kind")] if self.stored else ""


@dataclass(frozen=True)
class Margin:
    column: int
    rows: tuple[Row, ...]
    """Amounts from the lowest, or levels; then rates, codes and the blank."""
    bands: tuple[str, ...]
    """The words behind each row. Rows with the same words have the same points."""
    blank_as: float | None
    """Without a blank row, the encoded value that a blank counts as. Without either, it adds 0."""

    @property
    def in_order(self) -> list[int]:
        """The places of the rows that follow each other, for a column that has an order."""
        return [place for place, row in enumerate(self.rows) if row.kind in ("band", "knot", "levels")]

    def places(self, cells: np.ndarray) -> np.ndarray:
        """Each encoded value's row, on a slide the nearest. One that no row holds is placed after the last."""
        if not any(row.kind in ("levels", "other") for row in self.rows):
            places = Axis(0, self.rows).places(cells[None])
        else:
            places = np.full(len(cells), len(self.rows))
            for place, row in enumerate(self.rows):
                places[np.isin(cells, row.levels)] = place
        places[np.isnan(cells)] = len(self.rows) - (self.rows[-1].kind == "blank")
        return places


def code_in(band: Band) -> float | None:
    words = band.text.casefold().split()
    if len(words) != 2 or words[0] != "code":
        return None
    return replace(band.entry, cells={"band": words[1]}).number("band")


def read_margin(bands: list[Band], data: Dataset, index: int, before: Column | None) -> Margin:
    """`before` is the column as the card's model knew it."""
    column = data.schema.columns[index]
    cells = data.matrix[index]
    found = _level_rows(bands, column, cells, before) if column.has_levels else _amount_rows(bands, column, cells)
    blanks = [text for row, text in found if row.kind == "blank"]
    if len(blanks) > 1:
        entry = next(band.entry for band in bands if band.text == blanks[1])
        raise entry.error("band", f"{blanks[0]!r} holds the blanks of {column.name!r} already. Keep one such row.")
    blank_as = None if blanks else _blank_as(bands, column, cells, before)
    return Margin(index, tuple(row for row, _ in found), tuple(text for _, text in found), blank_as)


def _blank_as(bands: list[Band], column: Column, cells: np.ndarray, before: Column | None) -> float | None:
    for band in bands:
        field = band.field("blank_as")
        if band.entry[field]:
            return position_of(band.entry[field], column) if column.has_levels else band.entry.number(field)
    if before:
        return None
    n_blanks = int(np.isnan(cells).sum())
    if n_blanks:
        problem = f"{column.name!r} is blank in {phrases.counted(n_blanks, 'case')}, and no row holds those."
        raise bands[-1].entry.error("band", f"{problem} Add a row with the band 'blank'.")
    if column.has_levels:
        return float(np.bincount(cells.astype(np.intp)).argmax())
    return float(np.quantile(cells[~np.isin(cells, column.codes)], 0.5, method="lower"))


def _amount_rows(bands: list[Band], column: Column, cells: np.ndarray) -> list[tuple[Row, str]]:
    amounts = cells[~np.isnan(cells) & ~np.isin(cells, column.codes)]
    spans: list[Span] = []
    apart: list[tuple[Row, str]] = []
    rest = None
    for band in bands:
        # Within a grid, messages should quote this column's words alone.
        entry = replace(band.entry, cells=band.entry.cells | {"band": band.text})
        words = band.text.casefold()
        if (code := code_in(band)) is not None:
            apart.append((Row("code", low=code, high=code), band.text))
        elif words in BLANK_WORDS | {"unknown", "not known"}:
            apart.append((Row("blank"), band.text))
        elif words in REST_WORDS:
            rest = entry
        elif band.stored:
            low, high, origin, per, power = (
                band.stored.number(band.field(name)) for name in ("low", "high", "origin", "per", "power")
            )
            slides = band.stored[band.field("slides")].casefold() in ("true", "1")
            if band.kind == "rate":
                apart.append((Row("rate", low=low, high=high, origin=origin, per=per, power=int(power)), band.text))
            else:
                spans.append(
                    _stored_span(
                        entry, band, column, amounts, Span(entry, low, high, slides, True, slides, is_typed=False)
                    )
                )
        else:
            spans.append(read_span(entry, band.text, column, amounts))
    require_one_unit([span.entry for span in spans])
    missed = set(column.codes) - {row.low for row, _ in apart if row.kind == "code"}
    if missed:
        wanted = f"code {phrases.amount(column, min(missed))}"
        raise bands[-1].entry.error("band", f"no row holds {column.name}'s {wanted}. Add the row '{wanted}'.")
    if rest and not spans:
        spans = [Span(rest)]
    if not spans and not any(row.kind == "rate" for row, _ in apart):
        raise bands[0].entry.error("band", f"no row holds {column.name}'s amounts. Add bands, or the row 'any other'.")
    rows = [(row, entry["band"]) for row, entry in tiled(spans, rest, column, amounts)] if spans else []
    return rows + sorted(apart, key=lambda each: ("rate", "code", "blank").index(each[0].kind))


def _stored_span(entry: Entry, band: Band, column: Column, amounts: np.ndarray, stored: Span) -> Span:
    """The exact ends, except where the words are in whole numbers: 560 to 699 must meet a neighbour's new words."""
    if stored.low % 1 == 0.5 or stored.high % 1 == 0.5 or stored.slides or (band.stored and band.stored["edited"]):
        return stored
    said = read_span(entry, band.text, column, amounts)
    is_same = said.high == stored.high and said.holds_low and said.low == stored.low + 1
    return replace(said, is_typed=False) if is_same and math.isfinite(said.low) and (amounts % 1 == 0).all() else stored


def _level_rows(bands: list[Band], column: Column, cells: np.ndarray, before: Column | None) -> list[tuple[Row, str]]:
    owners: dict[int, Band] = {}
    rest = None
    blanks = []
    for band in bands:
        if band.stored and "any other" not in band.text:
            names = band.stored.names(band.field("levels"))
            positions = [position for name in names for position in _known(band, name, column)]
            extras = {band.kind}
        else:
            positions, extras = read_levels(band.entry, band.text, column)
        for position in positions:
            if (other := owners.setdefault(position, band)) is not band:
                problem = f"{column.levels[position]!r} is also in {other.text!r} ({other.entry.where()})."
                raise band.entry.error("band", f"{problem} Keep each level in one row.")
        if "other" in extras:
            if rest and not (rest.stored and "any other" not in rest.text):
                raise band.entry.error("band", f"{rest.text!r} holds the other levels already. Keep one such row.")
            rest = band
        if "blank" in extras:
            blanks.append((Row("blank"), band.text))

    # A row that the model wrote as a few names also takes new levels, but no level that an edit has left out.
    is_catch_all = rest is not None and (not rest.stored or "any other" in rest.text)
    held = set(np.unique(cells[~np.isnan(cells)]).astype(int).tolist())
    for position, name in enumerate(column.levels):
        is_new = before is not None and position_of(name, before) is None
        if position not in owners and not is_catch_all and not is_new and (before or position in held):
            problem = f"no row holds {column.name}'s level {name!r}."
            raise bands[-1].entry.error("band", f"{problem} Add it to a row, or add a row with the band 'any other'.")
        if rest:
            owners.setdefault(position, rest)

    rows = []
    for band in bands:
        levels = tuple(sorted(position for position, owner in owners.items() if owner is band))
        if band is rest and column.kind == "category":
            rows.append((Row("other", levels=levels), band.text))
        elif levels:
            rows.append((Row("levels", levels=levels), band.text))
    return (sorted(rows, key=lambda each: each[0].levels) if column.kind == "ordered" else rows) + blanks


def _known(band: Band, name: str, column: Column) -> list[int]:
    position = position_of(name, column)
    return read_levels(band.entry, name, column)[0] if position is None else [position]
