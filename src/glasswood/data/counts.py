"""Rows that stand for several cases, written out."""

import numpy as np
import pandas as pd

from glasswood.data.encoding import encode_numbers
from glasswood.errors import GlasswoodError

MOST_WRITTEN_OUT = 200_000
"""A census can count a billion cases in a hundred rows. Past this many, scores have settled and only time grows."""


def checked_counts(values: pd.Series, is_needed: np.ndarray | bool = True) -> np.ndarray:
    """A row that is not needed may lack its count, and then stands for one case."""
    counts = encode_numbers(values)
    with np.errstate(invalid="ignore"):
        is_count = (counts >= 0) & (counts % 1 == 0)
    if (wrong := is_needed & ~is_count).any():
        row = int(wrong.argmax())
        held = "blank" if np.isnan(counts[row]) else f"{counts[row]:g}"
        raise GlasswoodError(
            f"The count {values.name!r} is {held} in row {row + 1}. Counts are whole numbers of zero or more; "
            "sampling weights go in --weights (Python: weights=)."
        )
    if not counts[is_count].any():
        raise GlasswoodError(f"The count {values.name!r} is zero in every row, so the table holds no case.")
    return np.where(is_count, counts, 1.0)


def written_out(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each new row, the row that it repeats, and the cases that it stands for: one, unless they are too many."""
    share = min(MOST_WRITTEN_OUT / counts.sum(), 1.0)
    n_pieces = np.ceil(counts * share).astype(np.intp)
    rows = np.repeat(np.arange(len(counts)), n_pieces)
    places = np.arange(len(rows)) - (np.cumsum(n_pieces) - n_pieces)[rows]
    cases, left_over = np.divmod(counts[rows], n_pieces[rows])
    return rows, cases + (places < left_over)
