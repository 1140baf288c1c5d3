"""Frames from formats that declare their own types, brought into line with the kinds that the user gave."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype, is_datetime64_dtype, is_numeric_dtype

from glasswood.data.files.column import TextColumn
from glasswood.data.files.grid import TEXT, CellGrid, Table, written
from glasswood.data.files.numbers import parse_number
from glasswood.data.files.reading import TEXT_KINDS, Reading, as_word, kind_option

SAMPLED_ROWS = 100


def apply_kinds(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    return pd.DataFrame({name: _column(name, values, reading) for name, values in frame.items()}, index=frame.index)


def frame_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return pa.table({name: _texts(values) for name, values in frame.items()}).to_pandas()


def _column(name: str, values: pd.Series, reading: Reading) -> Any:
    kind = reading.kinds.get(name)
    values = _native(values)
    if isinstance(values.dtype, pd.CategoricalDtype) and kind in (None, *TEXT_KINDS):
        return values
    if is_numeric_dtype(values) and kind in (None, "number") and _has_stated_code(values, reading):
        kind = "number"
    elif (is_numeric_dtype(values) and kind in (None, "number")) or (
        is_datetime64_dtype(values) and kind in (None, "date")
    ):
        return values
    cells = _texts(values)
    column = TextColumn(
        name, Table({name: cells}, reading.rows_before + np.arange(1, len(cells) + 1), CellGrid([cells])), reading
    )
    if kind or column.stated:
        return column.typed(file_mark=None)
    sample = column.levels.filter(~column.is_missing)[:SAMPLED_ROWS].to_pylist()
    if sample and not reading.rows_before and all(map(parse_number, sample)):
        reading.note(f"the file declares the numbers to be text; to read numbers, use {kind_option('number')}.", name)
    return column.texts()


def _has_stated_code(values: pd.Series, reading: Reading) -> bool:
    return bool(reading.as_number) and any(as_word(value) in reading.as_number for value in values.unique().tolist())


def _native(values: pd.Series) -> pd.Series:
    """Python objects and zoned times as the dtypes that a text file would give."""
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        return values.dt.tz_convert(None)
    held = infer_dtype(values) if values.dtype == object else None
    dtypes = {"date": "datetime64[us]", "datetime": "datetime64[us]", "decimal": "float64", "boolean": "boolean"}
    return values.astype(dtypes[held]) if held in dtypes else values


def _texts(values: pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.StringDtype) or values.dtype.kind in "iu":
        cells = pa.array(values).cast(TEXT).fill_null("")
        return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    codes, levels = pd.factorize(values.map(str, na_action="ignore") if infer_dtype(values) == "mixed" else values)
    # A blank has code -1, which picks the last text.
    return pa.array([*map(written, levels), ""], TEXT).take(codes % (len(levels) + 1))
