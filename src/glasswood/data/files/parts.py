"""The table in a text file that comes in parts. Its top settles the columns; rows that could end it wait for more."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice

import numpy as np
import pyarrow.compute as pc

from glasswood.data.files.grid import CellGrid, Table, joined, trim
from glasswood.data.files.layout import (
    EDGE_COLUMNS,
    EDGE_ROWS,
    TOTAL,
    Heading,
    Layout,
    find_table,
    head_rows,
    note_empty_rows,
    require_rows,
)
from glasswood.data.files.reading import Reading, option
from glasswood.data.files.sums import Sums
from glasswood.errors import GlasswoodError

MOST_WAITING_ROWS = 2 * EDGE_ROWS


class _Tally:
    """What the search for totals needs to know of the rows that have gone by, by their columns' positions."""

    def __init__(self, tables: Iterable[Table], heading: Heading) -> None:
        self.names = dict(islice(heading.names.items(), EDGE_COLUMNS))
        self.sums: defaultdict[int, Sums] = defaultdict(Sums)
        self.labels: defaultdict[int, set[str]] = defaultdict(set)
        for table in tables:
            self.add(table)

    def add(self, table: Table) -> None:
        for index, name in self.names.items():
            self.sums[index] = self.sums[index].plus(table.columns[name])
            distinct = trim(table.columns[name].unique())
            is_label = pc.match_substring_regex(distinct, f"^({TOTAL.pattern})$", ignore_case=True)
            self.labels[index].update(distinct.filter(is_label).to_pylist())


class _Ending(Layout):
    """The last rows of a file, of which the first `n_given` are known to be data and are in the tally."""

    def __init__(self, grid: CellGrid, reading: Reading, n_given: int, tally: Callable[[], _Tally]) -> None:
        super().__init__(grid, reading)
        self.n_given = n_given
        self.tally = tally

    def _holds(self, column: int, rows: np.ndarray, text: str) -> bool:
        return super()._holds(column, rows, text) or text in self.tally().labels[self.edge[column]]

    def _sums(self, column: int, rows: np.ndarray) -> Sums:
        return self.tally().sums[self.edge[column]].plus(self.edge_columns[column].take(rows[rows >= self.n_given]))


def tables_of(
    grids: Iterator[CellGrid | None],
    reading: Reading,
    n_first: int,
    least_first: int,
    again: Callable[[], Iterable[Table]] | None,
    *,
    to_the_end: bool = True,
) -> Iterator[Table]:
    """The first table is from the first `n_first` rows, or from `least_first` if a None says that more are slow.

    `again` gives the tables once more, up to the rows that wait. Without it, the tally is kept on the way.
    """
    grids = _up_to(grids, reading.last_row)
    first: list[CellGrid] = []
    n_rows = 0
    n_above = max(reading.header_row or 1, 1)
    for grid in grids:
        if grid is not None:
            first.append(grid)
            n_rows += grid.height
        if not first:
            continue
        width = len(first[0].columns) if first[0].widths is None else int(first[0].widths[0])
        n_wanted = n_above + head_rows(n_first, width)
        if n_rows > n_wanted or (grid is None and n_rows >= n_above + least_first):
            break
    else:
        yield find_table(joined(first), reading)
        return
    start = joined(first)
    first.clear()
    head = _trimmed(start.between(0, n_wanted))
    if (reading.header_row or 0) < 0:
        require_rows(reading, head.height)
    top = Layout(head, reading)
    header, rows = top.top()
    heading = top.heading(header, rows)
    width = top.width
    is_one_column = top.is_one_column
    later = chain(
        [head.between(int(rows[0]))], ([start.between(n_wanted)] if n_rows > n_wanted else []), filter(None, grids)
    )
    tally = _Tally((), heading)
    given = head.between(0, 0)
    waiting = None
    n_data = 0
    first_row = int(rows[0]) + 1
    last_row = first_row - 1
    del start, head, top

    def table_of(layout: Layout, rows: np.ndarray) -> Table:
        nonlocal n_data, last_row
        table = heading.table(layout.grid, layout.filled, rows, reading)
        _refuse_unnamed(layout, rows, heading)
        n_data = n_data + len(rows)
        last_row = int(table.row_numbers[-1])
        return table

    for grid in later:
        layout = Layout(joined([waiting, grid]) if waiting else grid, reading)
        rows = np.arange(layout.grid.height) if is_one_column else layout.occupied
        for _ in range(MOST_WAITING_ROWS if reading.last_row is None and not is_one_column else 0):
            if not (len(rows) and layout.could_end(rows[-1], width)):
                break
            rows = rows[:-1]
        stop = int(rows[-1]) + 1 if len(rows) else 0
        waiting = layout.grid.between(stop)
        if stop:
            table = table_of(layout, rows)
            recent = layout.grid.between(int(rows[-EDGE_ROWS:][0]), stop)
            given = (
                recent if len(rows) >= EDGE_ROWS or not given.height else joined([given, layout.grid.between(0, stop)])
            )
            given = given.between(max(given.height - 4 * EDGE_ROWS, 0))
            if not again:
                tally.add(table)
            yield table
    assert waiting
    require_rows(reading, waiting.rows_above + waiting.height)
    if waiting.height and to_the_end:
        whole = cache(lambda: _Tally(again(), heading) if again else tally)
        ending = _Ending(joined([given, waiting]) if given.height else waiting, reading, given.height, whole)
        rows = ending.without_ending(ending.occupied, width) if ending.fill[given.height :].any() else rows[:0]
        if len(rows := rows[rows >= given.height]):
            yield table_of(ending, rows)
    note_empty_rows(last_row - first_row + 1 - n_data, reading)


def _up_to(grids: Iterator[CellGrid | None], last_row: int | None) -> Iterator[CellGrid | None]:
    for grid in grids:
        if grid and last_row is not None and 0 < last_row <= grid.rows_above + grid.height:
            yield grid.between(0, last_row - grid.rows_above)
            return
        yield grid


def _trimmed(head: CellGrid) -> CellGrid:
    """Without the marks of rows that came in the same block but are no part of it."""
    if head.widths is None:
        return head
    width = int(head.widths.max())
    return replace(head, columns=head.columns[:width], widths=None if head.widths.min() == width else head.widths)


def _refuse_unnamed(layout: Layout, rows: np.ndarray, heading: Heading) -> None:
    for index in set(range(len(layout.filled))) - set(heading.names):
        if len(filled := rows[layout.filled[index, rows]]):
            row = filled[0]
            raise GlasswoodError(
                f"Row {layout.grid.rows_above + row + 1:,} of {layout.reading.path.name} has "
                f"{layout.grid.row(row)[index]!r} in column {index + 1}, which has no name and is empty in the first "
                f"rows. Name the column, empty the cell, or use {option('last_row', 'N')}."
            )
