"""One value, however it is stored: 4-byte floats, decimals, bytes, times of day and Arrow's types as plain columns."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

LARGEST_EXACT = 2**53
"""From here up, a float merges neighbouring whole numbers."""
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def native(values: pd.Series) -> pd.Series:
    """In the type that the same values get from a CSV file. Most columns are returned as they are."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = dtype.categories
        if not (is_narrow(levels.dtype) or levels.inferred_type == "bytes"):
            return values
        return values.cat.rename_categories(native(levels.to_series()).tolist())
    if isinstance(dtype, pd.ArrowDtype):
        cells = pa.chunked_array(values.array.__arrow_array__())
    elif is_narrow(dtype):
        cells = pa.array(values, from_pandas=True)
    elif dtype != np.dtype(object):
        return values
    elif (held := infer_dtype(values)) == "decimal":
        # Arrow would need one precision for all, and has no infinity.
        cells = _numbers(pa.array(values.map(str, na_action="ignore"), pa.string(), from_pandas=True))
    elif held in ("bytes", "time", "timedelta"):
        cells = pa.array(values, from_pandas=True)
    else:
        return values
    plain = _plain(cells)
    column = plain.to_pandas(date_as_object=False, types_mapper=_NULLABLE.get if _needs_nullable(plain) else None)
    column = pd.Series(column.array, values.index, name=values.name, copy=False)
    return native(column) if isinstance(column.dtype, pd.CategoricalDtype) else column


def from_arrow(table: pa.Table, *, use_threads: bool = True) -> pd.DataFrame:
    """With nothing lost, and no Python object for each cell. `native` finishes the columns that are used."""
    nullable = _NULLABLE if any(map(_needs_nullable, table.columns)) else {}

    def pandas_type(stored: pa.DataType) -> Any:
        is_kept = pa.types.is_decimal(stored) or pa.types.is_time(stored)
        return pd.ArrowDtype(stored) if is_kept else nullable.get(stored)

    return table.to_pandas(date_as_object=False, types_mapper=pandas_type, use_threads=use_threads)


def is_narrow(dtype: Any) -> bool:
    return bool(dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8)


def has_long_integers(values: pd.Series) -> bool:
    if values.dtype.kind not in "iu" and not (values.dtype == object and infer_dtype(values) == "integer"):
        return False
    known = values.dropna() if values.hasnans else values
    return len(known) > 0 and max(int(known.max()), -int(known.min())) >= LARGEST_EXACT


def _needs_nullable(cells: Any) -> bool:
    """pandas makes floats of integers that have a blank among them."""
    if cells.type not in _NULLABLE or not 0 < cells.null_count < len(cells):
        return False
    return any(abs(end) >= LARGEST_EXACT for end in pc.min_max(cells).as_py().values())


def _plain(cells: Any) -> Any:
    stored = cells.type
    if pa.types.is_float16(stored):
        # Arrow spells these with all the digits of a longer float, and NumPy with the fewest.
        return pa.array(cells.to_numpy(zero_copy_only=False).astype(str).astype(np.float64))
    if pa.types.is_float32(stored):
        # Widened bit for bit, 0.4 would be 0.4000000059, and so over a cut at 0.4. Its shortest spelling is 0.4.
        return cells.cast(pa.string()).cast(pa.float64())
    if pa.types.is_decimal(stored):
        return _numbers(cells.cast(pa.string()))
    if pa.types.is_time(stored):
        return cells.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us"))
    if pa.types.is_binary(stored) or pa.types.is_large_binary(stored) or pa.types.is_fixed_size_binary(stored):
        try:
            return cells.cast(pa.large_string())
        except pa.ArrowInvalid:  # No text, but a key such as a UUID.
            return pa.array([None if cell is None else cell.hex() for cell in cells.to_pylist()], pa.large_string())
    return cells


def _numbers(texts: Any) -> Any:
    """By way of their spelling, which gives the nearest float. Whole numbers stay exact, as text if need be."""
    if not pc.all(pc.match_substring_regex(texts, r"^-?\d+$")).as_py():
        return texts.cast(pa.float64())
    try:
        return texts.cast(pa.int64())
    except pa.ArrowInvalid:
        return texts
