"""Frames from formats that declare their own types, brought into line with the kinds that the user gave."""

from datetime import time
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype, is_numeric_dtype

from glasswood.data.files.column import TextColumn
from glasswood.data.files.grid import TEXT, CellGrid, Table, written
from glasswood.data.files.numbers import parse_number
from glasswood.data.files.reading import TEXT_KINDS, Reading, kind_option
from glasswood.data.files.stated import as_word, blanks_for, holding_in
from glasswood.data.storage import has_long_integers, native

SAMPLED_ROWS = 100


def apply_kinds(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    columns = {name: _column(name, values, reading) for name, values in frame.items()}
    return pd.DataFrame(columns, index=frame.index, copy=False)


def frame_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return pa.table({name: _texts(_as_stored(values)) for name, values in frame.items()}).to_pandas()


def _column(name: str, stored: pd.Series, reading: Reading) -> Any:
    kind = reading.kinds.get(name)
    values = _native(stored)
    if isinstance(values.dtype, pd.CategoricalDtype) and kind in (None, *TEXT_KINDS):
        blanks = blanks_for(name, reading.as_number)
        return values.cat.remove_categories([level for level in values.cat.categories if as_word(level) in blanks])
    # A later chunk is held to the first one's type.
    is_key = kind is None and (has_long_integers(values) or reading.held[name].type == "words")
    if is_numeric_dtype(values) and kind in (None, "number") and not is_key:
        if not _has_stated_code(name, values, reading):
            return values
        kind = "number"
    elif (values.dtype.kind, kind) in (("M", None), ("M", "date"), ("m", None), ("m", "number")):
        return values
    cells = _texts(_as_stored(stored) if values.dtype.kind == "m" else values)
    # Whatever --decimal says of text, these numbers' points are decimal points.
    grid = CellGrid([cells], stored_numbers=set(cells.to_pylist()) - {""} if values.dtype.kind == "f" else ())
    column = TextColumn(name, Table({name: cells}, reading.rows_before + np.arange(1, len(cells) + 1), grid), reading)
    if kind or column.stated or is_key:
        return column.typed(file_mark=None)
    sample = column.first_values(SAMPLED_ROWS)
    if sample and not reading.rows_before and all(map(parse_number, sample)):
        reading.note(f"the file declares the numbers to be text; to read numbers, use {kind_option('number')}.", name)
    return column.texts()


def _has_stated_code(name: str, values: pd.Series, reading: Reading) -> bool:
    meanings = holding_in(name, reading.as_number)
    return bool(meanings) and any(as_word(value) in meanings for value in values.unique().tolist())


def _native(values: pd.Series) -> pd.Series:
    """With dates in one unit and no zone, as a text file would give them."""
    values = native(values)
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        values = values.dt.tz_convert(None)
    if values.dtype.kind in "Mm" and values.dt.unit in ("s", "ms"):
        return values.dt.as_unit("us")
    held = infer_dtype(values) if values.dtype == object else None
    dtypes = {"date": "datetime64[us]", "datetime": "datetime64[us]", "boolean": "boolean"}
    return values.astype(dtypes[held]) if held in dtypes else values


def _as_stored(values: pd.Series) -> pd.Series:
    """For writing as text. Decimals keep every digit, and a time of day is no duration."""
    is_exact = isinstance(values.dtype, pd.ArrowDtype) and values.dtype.type in (Decimal, time)
    return values if is_exact else native(values)


def _texts(values: pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.StringDtype) or values.dtype.kind in "iu":
        cells = pa.array(values).cast(TEXT)
        cells = cells.fill_null("") if cells.null_count else cells
        return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    codes, levels = pd.factorize(values.map(str, na_action="ignore") if infer_dtype(values) == "mixed" else values)
    # A blank has code -1, which picks the last text.
    return pa.array([*map(written, levels), ""], TEXT).take(codes % (len(levels) + 1))
