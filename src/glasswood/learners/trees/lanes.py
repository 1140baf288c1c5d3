"""Sorting each column once, into the lanes that the split search works on.

A lane's entries are `rank << 32 | row`, ascending, with blanks last. A column's base value (its lowest number or its
commonest level) has no entries: its rows are whatever is left over, so a mostly-zero column costs little. Entries
fill the end of a node's slice, and where there is room the slice starts with the complement of their count.
"""

from typing import NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.jit import kernel, plain, step

ROW = (1 << 32) - 1
BLANK = (1 << 31) - 1
CELLS_AT_ONCE = 4096


class Lanes(NamedTuple):
    """`entries` is (lanes, rows), and the others are (lanes,)."""

    entries: np.ndarray
    columns: np.ndarray
    n_levels: np.ndarray
    """The levels that these rows hold; 0 for a column that is cut at a threshold."""
    bases: np.ndarray


def sort_lanes(data: Dataset) -> Lanes:
    matrix = plain(data.matrix, np.float64)
    columns = data.usable
    entries = np.empty((len(columns), len(data)), np.int64)
    described = [data.schema.columns[column] for column in columns.tolist()]
    n_levels = np.array([len(each.levels) * (each.kind == "category") for each in described], np.int64)
    lanes = Lanes(entries, columns, n_levels, np.empty(len(columns)))
    # Short columns are sorted many at a time, since a call would cost more than the sorting.
    shape = max(min(CELLS_AT_ONCE // len(data), len(columns)), 1), len(data)
    keys = np.empty(shape)
    rows = np.empty(shape, np.int32)
    for first in range(0, len(columns), shape[0]):
        width = _gather_all(matrix, lanes, first, keys, rows)
        _fill_all(lanes, first, keys, rows, keys[: len(columns) - first, :width].argsort())
    return lanes


@kernel
def _gather(cells: np.ndarray, n_levels: int, keys: np.ndarray, rows: np.ndarray) -> tuple[int, int, float]:
    """Collect the rows that are off the base. A blank's key is infinity, since NumPy sorts NaN slowly.

    All arrays are (rows,). Returns the number of rows collected, the number of levels held, and the base.
    """
    base = np.inf
    n_held = 0
    if n_levels:
        counts = np.zeros(n_levels, np.int64)
        for cell in cells:
            if cell == cell:
                counts[int(cell)] += 1
        commonest = 0
        for level in range(n_levels):
            n_held += counts[level] > 0
            commonest = level if counts[level] > counts[commonest] else commonest
        base = float(commonest)
    else:
        for cell in cells:
            base = cell if cell < base else base
    n_entries = 0
    for row in range(len(cells)):
        keys[n_entries] = cells[row] if cells[row] == cells[row] else np.inf
        rows[n_entries] = row
        n_entries += cells[row] != base
    return n_entries, n_held, base


@step
def _fill(keys: np.ndarray, rows: np.ndarray, order: np.ndarray, has_levels: bool, lane: np.ndarray) -> None:
    lane[0] = ~len(order)
    start = len(lane) - len(order)
    rank = 0
    previous = np.nan
    for position in range(len(order)):
        key = keys[order[position]]
        rank = BLANK if key == np.inf else int(key) if has_levels else rank + (key != previous)
        lane[start + position] = rank << 32 | rows[order[position]]
        previous = key


@kernel
def _gather_all(matrix: np.ndarray, lanes: Lanes, first: int, keys: np.ndarray, rows: np.ndarray) -> int:
    """For the lanes from `first` on. Returns the most entries; fewer are padded with keys that sort before all.

    `matrix` is (all columns, rows). `keys` and `rows` are (lanes sorted at once, rows), and are filled.
    """
    width = 0
    for index in range(first, min(first + len(keys), len(lanes.columns))):
        own = keys[index - first]
        found = _gather(matrix[lanes.columns[index]], lanes.n_levels[index], own, rows[index - first])
        lanes.entries[index, 0], lanes.n_levels[index], lanes.bases[index] = found
        width = max(width, found[0])
        for place in range(found[0], len(own) if len(keys) > 1 else 0):
            own[place] = -np.inf
    return width


@kernel
def _fill_all(lanes: Lanes, first: int, keys: np.ndarray, rows: np.ndarray, orders: np.ndarray) -> None:
    """Write the entries of the lanes that `_gather_all` collected. Each row of `orders` sorts a row of `keys`."""
    for place in range(len(orders)):
        lane = lanes.entries[first + place]
        _fill(
            keys[place],
            rows[place],
            orders[place, orders.shape[1] - lane[0] :],
            lanes.n_levels[first + place] > 0,
            lane,
        )
