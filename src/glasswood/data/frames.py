"""Whatever users hold their rows in, as a pandas frame."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.storage import from_arrow
from glasswood.errors import GlasswoodError, suggest


def as_frame(table: Any) -> tuple[pd.DataFrame, bool]:
    """The table with unique text column names, and whether those names are the user's own."""
    if hasattr(type(table), "toarray"):
        raise GlasswoodError("A sparse matrix is not supported. Make it dense with .toarray().")
    if isinstance(table, pd.Series) and table.index.inferred_type == "string":
        table = table.to_dict()
    if isinstance(table, Mapping):
        table = _from_mapping(table)
    elif isinstance(table, list) and table and isinstance(table[0], Mapping):
        table = pd.DataFrame(table)
    elif hasattr(type(table), "columns") and not isinstance(table, pd.DataFrame):
        import narwhals

        table = from_arrow(narwhals.from_native(table).lazy().collect().to_arrow())
    if not isinstance(table, pd.DataFrame):
        return _from_array(table), False
    if table.columns.inferred_type != "string":
        table = table.set_axis([str(name) for name in table.columns], axis=1)
    if not table.columns.is_unique:
        name, count = Counter(table.columns).most_common(1)[0]
        raise GlasswoodError(f"{count} columns are named {name!r}. Give each column its own name.")
    return table, True


def _from_mapping(table: Mapping[Any, Any]) -> pd.DataFrame:
    """Columns by name, or one row."""
    lengths = {name: len(values) for name, values in table.items() if pd.api.types.is_list_like(values)}
    if len(set(lengths.values())) > 1:
        short, long = (extreme(lengths, key=lengths.__getitem__) for extreme in (min, max))
        raise GlasswoodError(
            f"Column {long!r} has {lengths[long]:,} values but {short!r} has {lengths[short]:,}. Give one for each row."
        )
    return pd.DataFrame(dict(table) if lengths else [dict(table)])


def _from_array(table: Any) -> pd.DataFrame:
    if isinstance(table, str):
        raise GlasswoodError(f"Expected a table, got the text {table!r}. Open a file with glasswood.read first.")
    # As objects, a list's numbers are not turned into text by the words beside them.
    array = np.asarray(table, dtype=object if isinstance(table, list | tuple) else None)
    if array.ndim != 2:
        raise GlasswoodError(
            f"Expected a table of rows and columns, got {array.ndim} dimension(s). "
            "Reshape your data: .reshape(-1, 1) for one column, .reshape(1, -1) for one row."
        )
    return pd.DataFrame(array, columns=[f"x{index}" for index in range(array.shape[1])], copy=False)


def require_columns(frame: pd.DataFrame, names: Sequence[str], role: str) -> None:
    absent = [name for name in names if name not in frame.columns]
    if absent:
        others = f" Also absent: {', '.join(map(repr, absent[1:6]))}." if absent[1:] else ""
        raise GlasswoodError(f"The table has no column {absent[0]!r} ({role}). {suggest(absent[0], frame)}{others}")
