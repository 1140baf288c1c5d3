"""The two slips that would change a column's kind or its levels, mended by the rules of the file reader."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from glasswood.data.encoding import PLACEHOLDERS, distinct_levels, nearest_floats
from glasswood.data.files.column import note_placeholders
from glasswood.data.files.grid import TEXT
from glasswood.data.files.reading import Reading
from glasswood.data.files.spellings import merge_spellings
from glasswood.data.inference import PLAIN_NUMBER
from glasswood.errors import GlasswoodError


def tidied(values: pd.Series, reading: Reading) -> pd.Series | None:
    """With "n/a" among numbers made blank, or with one spelling for each word. None if nothing changes."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return _tidied_categories(values, reading)
    held = infer_dtype(values)
    if held not in ("string", "mixed", "mixed-integer"):
        return None
    try:
        codes, texts = distinct_levels(values)
    except GlasswoodError:  # Lists in cells are refused only if the column is used.
        return None
    # A stream's first batch settles the kind. After it, the encoding blanks the placeholders among numbers.
    if not reading.rows_before and (placeholders := _placeholders_among_numbers(texts)):
        note_placeholders(str(values.name), placeholders, reading)
        return nearest_floats(values)
    return _respelt(values, codes, texts, reading) if held == "string" else None


def _tidied_categories(values: pd.Series, reading: Reading) -> pd.Series | None:
    """The levels of an order are the user's own statement. Other categories are only a way to store words."""
    levels = values.cat.categories
    if values.cat.ordered or levels.inferred_type != "string":
        return None
    words = _respelt(values, *distinct_levels(values), reading)
    if words is None:
        return None
    in_use = set(words.dropna())
    kept = [level for level in levels if level in in_use]
    return words.astype(pd.CategoricalDtype([*kept, *sorted(in_use.difference(kept))]))


def _placeholders_among_numbers(texts: list[str]) -> set[str]:
    """Empty unless all else is numbers, and there are some."""
    placeholders = set()
    has_numbers = False
    for text in texts:
        if PLAIN_NUMBER.fullmatch(text):
            has_numbers = True
        elif text.strip().lower() in PLACEHOLDERS:
            placeholders.add(text)
        elif text.strip():
            return set()
    return placeholders if has_numbers else set()


def _respelt(values: pd.Series, codes: np.ndarray, texts: list[str], reading: Reading) -> pd.Series | None:
    counts = np.bincount(codes[codes >= 0])
    usual = merge_spellings(str(values.name), pa.array(texts, TEXT), counts, reading).to_pylist()
    if usual == texts:
        return None
    # A blank has code -1, which picks the None.
    return pd.Series(np.array([*usual, None], object)[codes], values.index, name=values.name)
