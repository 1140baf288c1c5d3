"""Overlapping intervals of a lens."""

from typing import Literal

import numpy as np

Spacing = Literal["counts", "widths"]
_FAR = np.finfo(float).max


def usual_intervals(n_rows: int, n_lenses: int) -> int:
    if n_lenses == 2:
        return int(np.clip(round(n_rows**0.23), 2, 6))
    return int(np.clip(round(n_rows**0.25), 4 if n_rows >= 60 else 2, 12))


def intervals_of(values: np.ndarray, count: int, overlap: float, spacing: Spacing) -> np.ndarray:
    """Rows of (low, high]. Each shares `overlap` of its rows, or of its width, with the next.

    The ends are open, so any new value has a place. Ties can leave an interval within another, and it is dropped.
    """
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered) or ordered[0] == ordered[-1]:
        return np.array([[-_FAR, _FAR]])
    steps = np.arange(count) * (1 - overlap)
    shares = (np.column_stack([steps, steps + 1]) / (steps[-1] + 1)).round(12)
    if spacing == "widths":
        bounds = ordered[0] + shares * (ordered[-1] - ordered[0])
        bounds[0, 0] = -_FAR
        bounds[-1, 1] = _FAR
        return bounds
    # Bounds lie midway between values, so no training row sits on one.
    distinct, firsts = np.unique(ordered, return_index=True)
    cuts = np.concatenate([[-_FAR], distinct[:-1] / 2 + distinct[1:] / 2, [_FAR]])
    ranks = np.rint(shares * len(ordered))
    lows = np.searchsorted(firsts, ranks[:, 0], "right") - 1
    highs = np.searchsorted(firsts, ranks[:, 1], "left")
    spans = np.unique(np.column_stack([lows, highs])[lows < highs], axis=0)
    holders = (spans[:, :1] >= spans[:, 0]) & (spans[:, 1:] <= spans[:, 1])
    return cuts[spans[holders.sum(axis=1) == 1]]


def intervals_of_levels(codes: np.ndarray) -> np.ndarray:
    """Levels have no order, so each is an interval of its own."""
    return np.unique(codes[~np.isnan(codes)])[:, None] + np.array([-0.5, 0.5])
