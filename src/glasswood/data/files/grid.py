"""Cells as text, before they have types: a whole file or sheet, and the table found in it."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from itertools import batched, islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glasswood.data.files.limits import MOST_PADDED_CELLS, require_columns_within_limit
from glasswood.data.files.raw_cells import LEAST_CELLS, RawCells
from glasswood.data.storage import LARGEST_EXACT
from glasswood.errors import GlasswoodError

TEXT = pa.large_string()
PADDING = " \t\r\n\0\u00a0\u2009\u200b\u202f\u3000\ufeff"
BLOCK_CELLS = 200_000
BATCH_ROWS = 10_000


@dataclass
class CellGrid:
    columns: list[pa.Array]
    widths: np.ndarray | None = None
    """The number of fields in each row of a text file whose rows differ in that."""
    separator: str | None = None
    stored_numbers: Container[str] = ()
    """Cells that a spreadsheet holds as numbers, so that their point is a decimal point whatever else it holds."""
    stored_errors: Collection[str] = ()
    """Cells that a spreadsheet holds as failed formulas, which are values of no kind."""
    rows_above: int = 0
    """The rows of the file that come before these."""
    merged: Sequence[tuple[tuple[int, int], tuple[int, int]]] = ()
    """The first and the last cell of each merged range of a spreadsheet, as row and column."""

    @property
    def height(self) -> int:
        return len(self.columns[0])

    def row(self, index: int) -> list[str]:
        return [column[index].as_py().strip(PADDING) for column in self.columns]

    def between(self, start: int, stop: int | None = None) -> CellGrid:
        widths = None if self.widths is None else self.widths[start:stop]
        columns = [column[start:stop] for column in self.columns]
        return replace(self, columns=columns, widths=widths, rows_above=self.rows_above + start)

    def unmerged(self, first_row: int, used: Sequence[int]) -> list[pa.Array]:
        """The columns with a merged value in each of its cells, but for titles and headings that span the table."""
        changed: dict[int, np.ndarray] = {}
        for (top, left), (bottom, right) in self.merged:
            is_heading = top < first_row or (left < right and left <= used[0] and right >= used[-1])
            if is_heading or top >= self.height or left >= len(self.columns):
                continue
            for index in range(left, min(right + 1, len(self.columns))):
                if index not in changed:
                    changed[index] = as_numpy(self.columns[index])
                changed[index][top : bottom + 1] = self.columns[left][top].as_py()
        return [pa.array(changed[index], TEXT) if index in changed else own for index, own in enumerate(self.columns)]

    def filled(self) -> np.ndarray:
        """For each column and row, whether the cell holds anything."""
        filled = np.concatenate([RawCells.of(block).is_filled for block in blocks(self.columns)])
        return filled.reshape(-1, self.height)


@dataclass
class Table:
    columns: dict[str, pa.Array]
    row_numbers: np.ndarray
    """Where each row is in the file, counted from 1 as a spreadsheet shows it."""
    source: CellGrid

    def select(self, names: Container[str]) -> Table:
        return replace(self, columns={name: cells for name, cells in self.columns.items() if name in names})

    def rename(self, columns: Mapping[str, str]) -> Table:
        return replace(self, columns={columns.get(name, name): cells for name, cells in self.columns.items()})

    def as_text(self) -> pd.DataFrame:
        return pa.table(self.columns).to_pandas()


def joined(grids: Sequence[CellGrid]) -> CellGrid:
    """Consecutive parts of a text file as one."""
    width = max(len(grid.columns) for grid in grids)
    widths = None
    if any(grid.widths is not None or len(grid.columns) < width for grid in grids):
        widths = np.concatenate(
            [np.full(grid.height, len(grid.columns)) if grid.widths is None else grid.widths for grid in grids]
        )
    _require_little_padding(
        sum(grid.height for grid in grids), width, sum(grid.height * len(grid.columns) for grid in grids)
    )
    padded = [
        grid.columns + [pa.repeat(pa.scalar("", TEXT), grid.height) for _ in range(width - len(grid.columns))]
        for grid in grids
    ]
    return replace(grids[0], columns=[pa.concat_arrays(parts) for parts in zip(*padded, strict=True)], widths=widths)


def columns_of(rows: Iterable[Sequence[str]]) -> tuple[list[pa.Array], np.ndarray]:
    """Rows turned into columns, padded to the widest, and each row's own width."""
    rows = iter(rows)
    n_fields = 0
    widths: list[int] = []
    pieces: list[list[pa.Array]] = []
    # In batches, because a Python string takes several times the memory of an Arrow one.
    while batch := list(islice(rows, BATCH_ROWS)):
        own = list(map(len, batch))
        width = max(*own, len(pieces))
        n_fields = n_fields + sum(own)
        _require_little_padding(len(widths) + len(batch), width, n_fields)
        columns = list(zip_longest(*batch, fillvalue=""))
        pieces += [[pa.array([""] * len(widths), TEXT)] for _ in columns[len(pieces) :]]
        columns += [("",) * len(batch)] * (len(pieces) - len(columns))
        for piece, cells in zip(pieces, columns, strict=True):
            piece.append(pa.array(cells, TEXT))
        widths += own
    return [pa.concat_arrays(piece) for piece in pieces], np.array(widths)


def _require_little_padding(n_rows: int, width: int, n_fields: int) -> None:
    require_columns_within_limit(width)
    if n_rows * width - n_fields > MOST_PADDED_CELLS:
        raise GlasswoodError(
            f"One row has {width:,} fields, and most have far fewer. Filling them out would pass the limit of "
            f"{MOST_PADDED_CELLS:,} empty cells. Correct that row, or put quotes around its text."
        )


def blocks(columns: Sequence[pa.Array]) -> Iterator[pa.Array]:
    """Whole columns joined end to end and trimmed, so that a wide table costs a few Arrow calls, not thousands."""
    step = max(BLOCK_CELLS // max(len(columns[0]), 1), 1) if columns else 1
    for block in batched(columns, step, strict=False):
        yield trim(pa.concat_arrays(block) if len(block) > 1 else block[0])


def trim(cells: pa.Array) -> pa.Array:
    """A long column that needs none is returned as it is."""
    is_clean = len(cells) >= LEAST_CELLS and not RawCells.of(cells).could_be_padded()
    return cells if is_clean else pc.utf8_trim(cells, PADDING)


def as_numpy(values: pa.Array) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)


def written(value: object) -> str:
    """A typed value as a CSV file would hold it, so that a level is the same text in every format."""
    if isinstance(value, float) and value.is_integer() and abs(value) < LARGEST_EXACT:
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)
