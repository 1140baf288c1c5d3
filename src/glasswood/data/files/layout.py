"""Finding the table in a grid: its header among titles, its rows among blanks, units, totals and notes."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glasswood.data.encoding import PLACEHOLDERS
from glasswood.data.files.column import BOOLEANS
from glasswood.data.files.dates import parse_date
from glasswood.data.files.grid import PADDING, TEXT, CellGrid, Table, as_numpy, blocks, trim
from glasswood.data.files.headers import IMPORT_ID, Below, has_parts, is_second_header, joined_names
from glasswood.data.files.limits import require_columns_within_limit
from glasswood.data.files.numbers import parse_number
from glasswood.data.files.reading import Reading, listing, option
from glasswood.data.files.stated import folded
from glasswood.data.files.sums import Sums
from glasswood.errors import GlasswoodError

# Titles and notes are looked for this far from each end, in this many columns.
EDGE_ROWS = 50
EDGE_COLUMNS = 40
HEAD_CELLS = 1_000_000
LEAST_REPEATS = 5
"""Where each word comes this often on average, one that comes only in the first row is out of place."""
TOTAL = re.compile(r"((grand|overall) )?(totals?|sum|average|mean|summe|gesamt|totaal|totale|итого|合計|合计):?", re.I)
NOTE = re.compile(
    r"(sources?|notes?|exported|generated|printed)( ?:|$| (on|at|by|from) )|[*#©†] ?\w+ |```|\(\d+ rows?\b", re.I
)
BRACKETED = re.compile(r"[(\[].*[)\]]")
Row = list[str]


class Heading(NamedTuple):
    """What the top of a table settles for all its rows."""

    names: dict[int, str]
    """By position in the file."""
    model_row: int
    """The row, from 1, whose fields every other should match."""
    n_needed: int
    n_fields: int

    def table(self, grid: CellGrid, filled: np.ndarray, rows: np.ndarray, reading: Reading) -> Table:
        self._check_widths(grid, filled, rows, reading)
        is_unbroken = rows[-1] - rows[0] + 1 == len(rows)
        cells = grid.unmerged(int(rows[0]), list(self.names))
        columns = {
            name: cells[index].slice(rows[0], len(rows)) if is_unbroken else cells[index].take(rows)
            for index, name in self.names.items()
        }
        return Table(columns, grid.rows_above + rows + 1, grid)

    def _check_widths(self, grid: CellGrid, filled: np.ndarray, rows: np.ndarray, reading: Reading) -> None:
        """A field too many or too few shifts the rest of its row into the wrong columns."""
        if (widths := grid.widths) is None:
            return
        is_short = (widths[rows] < self.n_needed) & filled[:, rows].any(axis=0)
        if len(uneven := rows[is_short | filled[self.n_fields :, rows].any(axis=0)]):
            row = uneven[0]
            raise GlasswoodError(
                f"Row {grid.rows_above + row + 1:,} of {reading.path.name} has {widths[row]:,} fields, but row "
                f"{self.model_row:,} has {self.n_fields:,}. Correct the row, putting quotes around any value that "
                f"holds the separator, or use {option('separator', 'X')}, {option('header_row', 'N')} or "
                f"{option('last_row', 'N')}."
            )


def find_table(grid: CellGrid, reading: Reading) -> Table:
    require_rows(reading, grid.height)
    layout = Layout(grid, reading)
    header, rows = layout.top()
    if not layout.is_one_column:
        rows = layout.without_ending(rows, layout.width)
        note_empty_rows(rows[-1] - rows[0] + 1 - len(rows), reading)
    return layout.heading(header, rows).table(grid, layout.filled, rows, reading)


def head_rows(most: int, width: int) -> int:
    """How many rows decide how a table is read in chunks."""
    return min(most, max(HEAD_CELLS // width, 4 * EDGE_ROWS))


def require_rows(reading: Reading, height: int) -> None:
    for name, row, lowest in (("header_row", reading.header_row, 0), ("last_row", reading.last_row, 1)):
        if row is not None and not lowest <= row <= height:
            raise GlasswoodError(f"{option(name, row)} is outside {reading.path.name}: rows run from 1 to {height:,}.")


def note_empty_rows(count: int, reading: Reading) -> None:
    if count:
        reading.note(f"{count:,} empty {'row was' if count == 1 else 'rows were'} skipped among the data.")


def unique_names(names: dict[int, str], reading: Reading) -> list[str]:
    """A name of its own for each column, given as {position: name as written}."""
    require_columns_within_limit(len(names))
    written = set(names.values())
    unique: dict[str, None] = {}
    copies: dict[str, int] = {}
    for position, name in names.items():
        chosen = stem = name or f"column {position + 1}"
        while chosen in unique or (chosen != name and chosen in written):
            copies[stem] = copies.get(stem, 1) + 1
            chosen = f"{stem} ({copies[stem]})"
        unique[chosen] = None
    if (made_up := [name for name in unique if name not in written]) and reading.header_row != 0:
        reading.note(f"Columns whose name is blank or repeated are called {listing(made_up)}; name them in the file.")
    return list(unique)


@lru_cache(maxsize=4096)
def _is_value(cell: str) -> bool:
    """Whether a cell is a number, a date or the like, as opposed to a word or a blank."""
    return cell.lower() in PLACEHOLDERS or cell.lower() in BOOLEANS or bool(parse_number(cell) or parse_date(cell))


def _value_columns(rows: Iterable[Row], share: float = 1) -> list[int]:
    """The columns in which at least this share of the filled cells are values."""
    columns = ([cell for cell in column if cell] for column in zip(*rows, strict=True))
    return [index for index, cells in enumerate(columns) if cells and sum(map(_is_value, cells)) >= share * len(cells)]


def _span(rows: np.ndarray) -> str:
    first = rows[0] + 1
    last = rows[-1] + 1
    return f"Row {first:,} was" if first == last else f"Rows {first:,} to {last:,} were"


class Layout:
    def __init__(self, grid: CellGrid, reading: Reading) -> None:
        self.grid = grid
        self.filled = grid.filled()
        self.reading = reading
        self.fill = self.filled.sum(axis=0, dtype=np.int32)
        self.occupied = np.flatnonzero(self.fill[: reading.last_row])
        self.edge = np.flatnonzero(self.filled.any(axis=1))[:EDGE_COLUMNS]
        self.edge_columns = [grid.columns[index] for index in self.edge]
        self.has_second_header = False

    def cells(self, rows: np.ndarray) -> list[Row]:
        columns = (column.take(rows).to_pylist() for column in self.edge_columns)
        return [[cell.strip(PADDING) for cell in row] for row in zip(*columns, strict=True)]

    def header(self) -> int:
        top = self.occupied[:EDGE_ROWS]
        if not len(top):
            return -1
        header = self._row_with_known_names(top)
        if header is None:
            header = self._likeliest_header(top)
        if self._is_under_questions(header):
            header -= 1
        if len(titles := top[top < header]):
            self.reading.note(
                f"{_span(titles)} skipped, and row {header + 1} read as the column names; "
                f"to change that, use {option('header_row', 'N')}."
            )
        return header

    def _is_under_questions(self, row: int) -> bool:
        """Whether the row names the parts of questions that stand above it. A title stands over no unnamed column."""
        if row < 1:
            return False
        below = self.occupied[self.occupied > row]
        has_data = self.filled[:, below[:EDGE_ROWS]].any(axis=1)
        is_named_above = self.filled[:, row - 1] & ~self.filled[:, row] & has_data
        is_wide = self.fill[row - 1] > 1
        return bool(is_wide and is_named_above.any()) and self._is_second_header(row - 1, np.append(row, below))

    def _is_second_header(self, header: int, rows: np.ndarray) -> bool:
        """Of the first of these rows."""
        upper, lower, *body = self.cells(np.append(header, rows[:EDGE_ROWS]))
        if not body or rows[0] != header + 1 or any(map(_is_value, lower)):
            return False
        columns = [[cell for cell in column if cell] for column in zip(*body, strict=True)]
        below = Below(
            set(_value_columns(body)),
            {index for index, cells in enumerate(columns) if len(cells) == len(body)},
            {index for index, cells in enumerate(columns) if 0 < LEAST_REPEATS * len(set(cells)) <= len(cells)},
            lambda index, cell: self._holds(index, rows[1:], cell),
        )
        return is_second_header(upper, lower, below)

    def _row_with_known_names(self, top: np.ndarray) -> int | None:
        if not self.reading.kinds:
            return None
        names = pa.array([form for name in self.reading.kinds for form in (str(name).lower(), folded(name))], TEXT)
        heads = [column[: top[-1] + 1] for column in self.grid.columns]
        is_known = np.concatenate([as_numpy(pc.is_in(pc.utf8_lower(block), names)) for block in blocks(heads)])
        known = is_known.reshape(len(heads), -1).sum(axis=0)
        return int(known.argmax()) if known.any() else None

    def _likeliest_header(self, top: np.ndarray) -> int:
        """The fullest row of words above the values; failing that, the first row that spans the table."""
        rows = self.cells(top)
        fill = self.fill[top]
        widths = self.grid.widths
        if widths is not None:
            # A row with a field too many is a fault to report, not the one row wide enough to be the header.
            values, counts = np.unique(widths[top], return_counts=True)
            fill = np.minimum(fill, values[counts * 4 >= counts.max()].max())
        fullest = int(fill.argmax())
        candidates = [
            index
            for index in range(fullest + 1)
            if 2 * fill[index] > fill[fullest] or (fill[index] == fill[fullest] - 1 and not rows[index][0])
        ]
        valued = _value_columns(rows[fullest + 1 :] or rows[fullest:], share=0.5)
        if valued and (worded := [index for index in candidates if not any(_is_value(rows[index][i]) for i in valued)]):
            return int(top[max(worded, key=lambda index: fill[index])])
        chosen = next(index for index in candidates if top[fullest] - top[index] == fullest - index)
        if valued and all(_is_value(rows[chosen][index]) for index in valued):
            if chosen and top[chosen] - top[chosen - 1] == 1 and len(valued) == fill[chosen] and widths is not None:
                return int(top[chosen - 1])
            self.reading.note(
                f"Row {top[chosen] + 1} was read as the column names although it looks like data; "
                f"if the file has no names, use {option('header_row', 0)}."
            )
        return int(top[chosen])

    def top(self) -> tuple[int, np.ndarray]:
        """The row of names or -1, and the rows from the first of data on. Sets `width` and `is_one_column`."""
        reading = self.reading
        if not self.filled.any():
            raise GlasswoodError(f"{reading.path.name} is empty: no cell has a value.")
        header = self.header() if reading.header_row is None else reading.header_row - 1
        rows = self.occupied[self.occupied > header]
        if not len(rows):
            raise GlasswoodError(f"{reading.path.name} has no rows of data below the names in row {header + 1}.")
        self.width = int(self.fill[max(header, 0) : rows[:EDGE_ROWS][-1] + 1].max())
        self.is_one_column = self.filled[:, max(header, 0) :].any(axis=1).sum() == 1
        if self.is_one_column:
            # With one column, an empty line is a row whose value is missing.
            return header, np.arange(header + 1, min(reading.last_row or self.grid.height, self.grid.height))
        return header, self._without_more_headers(header, rows)

    def _without_more_headers(self, header: int, rows: np.ndarray) -> np.ndarray:
        first_rows = self.cells(rows[:2])
        n_more = next((count for count, row in enumerate(first_rows, 1) if any(map(IMPORT_ID.match, row))), 0)
        if n_more == len(rows):
            raise GlasswoodError(f"{self.reading.path.name} has no rows of data below its {n_more + 1} rows of names.")
        if n_more:
            self.reading.note(f"{_span(rows[:n_more])} skipped as a survey's wording and codes for its questions.")
            return rows[n_more:]
        if self.reading.header_row is not None:
            return rows
        self.has_second_header = self._is_second_header(header, rows)
        if not (self.has_second_header and has_parts(*self.cells(np.array([header, rows[0]])))):
            data = self._without_units(rows)
            if len(data) < len(rows) or not self.has_second_header:
                return data
        self.reading.note(
            f"{_span(rows[:1])} read as a second row of names; "
            f"to read it as data, use {option('header_row', header + 1)}."
        )
        return rows[1:]

    def heading(self, header: int, rows: np.ndarray) -> Heading:
        grid = self.grid
        model = header if header >= 0 else int(rows[0])
        written = joined_names(grid.row(header), grid.row(header + 1)) if self.has_second_header else grid.row(model)
        names = [unicodedata.normalize("NFC", name) if header >= 0 else "" for name in written]
        used = {index: name for index, name in enumerate(names) if name or self.filled[index, rows].any()}
        n_needed = int(np.flatnonzero(self.filled[:, model]).max(initial=0)) + 1
        n_fields = len(names) if grid.widths is None else int(grid.widths[model])
        return Heading(dict(zip(used, unique_names(used, self.reading), strict=True)), model + 1, n_needed, n_fields)

    def without_ending(self, rows: np.ndarray, width: int) -> np.ndarray:
        return self._without_totals(self._without_notes(rows, width)) if self.reading.last_row is None else rows

    def could_end(self, row: int, width: int) -> bool:
        """False if this row, and so every row above it, is data whatever comes below."""
        [cells] = self.cells(np.array([row]))
        words = [cell for cell in cells if cell and not _is_value(cell)]
        could_be_total = (
            len(words) == 1 and TOTAL.fullmatch(words[0]) if words else self.fill[row] < max(width, len(cells))
        )
        return bool(2 * self.fill[row] <= width or could_be_total)

    def _without_units(self, rows: np.ndarray) -> np.ndarray:
        first, *below = self.cells(rows[:EDGE_ROWS])
        valued = _value_columns(below)
        words = {index: cell for index, cell in enumerate(first) if cell.strip("-")}
        over_values = {index: cell for index, cell in words.items() if index in valued}
        has_gaps = any(i not in words and all(row[i].strip("-") for row in below) for i in range(len(first)))
        # A word that its column holds again, such as "refused", is an answer.
        is_out_of_place = (
            over_values == words
            and len(words) + has_gaps > 1
            and not any(self._holds(index, rows[1:], cell) for index, cell in words.items())
        )
        is_bracketed = over_values and all(map(BRACKETED.fullmatch, words.values()))
        is_dashes = not words and any(first) and not any("-" in row for row in below)
        if not below or any(map(_is_value, words.values())) or not (is_out_of_place or is_bracketed or is_dashes):
            return rows
        self.reading.note(
            f"{_span(rows[:1])} skipped as units ({listing(dict.fromkeys(filter(None, first)))}); "
            f"to read it as data, use {option('header_row', int(rows[0]))}."
        )
        return rows[1:]

    def _without_notes(self, rows: np.ndarray, width: int) -> np.ndarray:
        """Notes are the mostly empty rows at the end, from where something shows that they are not data."""
        end = rows[-EDGE_ROWS:]
        cells = self.cells(end)

        def could_be_note(index: int) -> bool:
            first = next(filter(None, cells[index]), "")
            has_no_values = NOTE.match(first) or not any(map(_is_value, cells[index]))
            return index > 0 and 2 * self.fill[end[index]] <= width and bool(has_no_values)

        start = len(end) - len(list(takewhile(could_be_note, reversed(range(len(end))))))
        body = cells[:start]
        valued = _value_columns(body)
        stretch = start
        for index in range(start, len(end)):
            if end[index] - end[index - 1] > 1:
                stretch = index
            words = {column: cell for column, cell in enumerate(cells[index]) if cell}
            if not words or any(row[column] == cell for row in body for column, cell in words.items()):
                stretch = index + 1
                continue
            is_prose = any(" " in cell for row in cells[stretch:] for cell in row)
            is_cut_short = self.grid.widths is not None and self.grid.widths[end[index]] == 1
            is_set_apart = end[index] - end[index - 1] > 1 and any(cell.count(" ") > 2 for cell in words.values())
            if NOTE.match(next(iter(words.values()))) or is_set_apart or (is_prose and is_cut_short):
                return self._cut(rows, end[index], "notes")
            if is_prose and set(words) & set(valued):
                # Words where values belong show that several such rows together are all scattered notes.
                return self._cut(rows, end[stretch if len(end) - stretch > 2 else index], "notes")
        return rows

    def _without_totals(self, rows: np.ndarray) -> np.ndarray:
        while len(rows) > 1 and self._is_total(rows):
            rows = self._cut(rows, rows[-1], "totals")
        return rows

    def _is_total(self, rows: np.ndarray) -> bool:
        *above, last = self.cells(rows[-EDGE_ROWS:])
        above = [row for row in above if not any(map(TOTAL.fullmatch, row))] or above
        words = [index for index, cell in enumerate(last) if cell and not _is_value(cell)]
        numbers = [index for index, cell in enumerate(last) if parse_number(cell)]
        has_gaps = any(not cell and all(row[index] for row in above) for index, cell in enumerate(last))
        if not words:
            is_telling = has_gaps and len(numbers) > 1 and len(above) > 3
            return is_telling and all(self._is_sum(index, rows) for index in numbers)
        label = last[words[0]]
        if len(words) > 1 or not TOTAL.fullmatch(label):
            return False
        if self._holds(words[0], rows[:-1], label):
            return False
        valued = _value_columns(above)
        lacks_words = any(not cell and i not in valued and all(row[i] for row in above) for i, cell in enumerate(last))
        # "Average" is also a common answer, so it takes a column of numbers or dates to show it out of place.
        is_sum_label = label.lower().rstrip(":") not in ("average", "mean")
        if words[0] in valued or (is_sum_label and (lacks_words or any(self._is_sum(i, rows) for i in numbers))):
            return True
        self.reading.note(
            f"Row {self.grid.rows_above + rows[-1] + 1:,} says {label!r} but could be data, so it was kept; "
            f"to leave it out, use {option('last_row', self.grid.rows_above + int(rows[-2]) + 1)}."
        )
        return False

    def _holds(self, column: int, rows: np.ndarray, text: str) -> bool:
        return bool(pc.any(pc.equal(trim(self.edge_columns[column].take(rows)), text)).as_py())

    def _is_sum(self, column: int, rows: np.ndarray) -> bool:
        """Whether the last row holds the sum of the others, under either decimal mark."""
        total = parse_number(self.edge_columns[column][rows[-1]].as_py().strip(PADDING))
        return total is not None and self._sums(column, rows[:-1]).add_up_to(total)

    def _sums(self, column: int, rows: np.ndarray) -> Sums:
        return Sums().plus(self.edge_columns[column].take(rows))

    def _cut(self, rows: np.ndarray, first_dropped: int, what: str) -> np.ndarray:
        dropped = self.grid.rows_above + rows[rows >= first_dropped]
        self.reading.note(
            f"{_span(dropped)} skipped as {what} ({next(filter(None, self.grid.row(first_dropped)))[:40]!r}); "
            f"to read on, use {option('last_row', int(dropped[-1]) + 1)}."
        )
        return rows[rows < first_dropped]
