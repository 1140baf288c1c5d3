"""Sorting each column once, into the lanes that the split search works on.

A lane's entries are `rank << 32 | row`, ascending, with blanks last. A column's base value (its lowest number or its
commonest level) has no entries: its rows are whatever is left over, so a mostly-zero column costs little. Entries
fill the end of a node's slice, and where there is room the slice starts with the complement of their count.
"""

from typing import NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.jit import kernel, plain

ROW = (1 << 32) - 1
BLANK = (1 << 31) - 1


class Lanes(NamedTuple):
    entries: np.ndarray
    columns: np.ndarray
    n_levels: np.ndarray
    """The levels that these rows hold; 0 for a column that is cut at a threshold."""
    bases: np.ndarray


def sort_lanes(data: Dataset) -> Lanes:
    matrix, columns = plain(data.matrix, np.float64), data.usable
    entries = np.empty((len(columns), len(data)), np.int64)
    n_levels, bases, keys = np.empty(len(columns), np.int64), np.empty(len(columns)), np.empty(len(data))
    rows = np.empty(len(data), np.int32)
    for index, column in enumerate(columns.tolist()):
        described = data.schema.columns[column]
        n_known_levels = len(described.levels) if described.kind == "category" else 0
        n_entries, n_levels[index], bases[index] = _gather(matrix[column], n_known_levels, keys, rows)
        _fill(keys, rows, keys[:n_entries].argsort(), n_known_levels > 0, entries[index])
    return Lanes(entries, columns, n_levels, bases)


@kernel
def _gather(cells: np.ndarray, n_levels: int, keys: np.ndarray, rows: np.ndarray) -> tuple[int, int, float]:
    """Collect the rows that are off the base. A blank's key is infinity, since NumPy sorts NaN slowly."""
    base, n_held = np.inf, 0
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
        keys[n_entries], rows[n_entries] = cells[row] if cells[row] == cells[row] else np.inf, row
        n_entries += cells[row] != base
    return n_entries, n_held, base


@kernel
def _fill(keys: np.ndarray, rows: np.ndarray, order: np.ndarray, has_levels: bool, lane: np.ndarray) -> None:
    lane[0] = ~len(order)
    start, rank, previous = len(lane) - len(order), 0, np.nan
    for position in range(len(order)):
        key = keys[order[position]]
        rank = BLANK if key == np.inf else int(key) if has_levels else rank + (key != previous)
        lane[start + position], previous = rank << 32 | rows[order[position]], key
