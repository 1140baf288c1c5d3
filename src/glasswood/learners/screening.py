"""A quick ranking of columns by how much each alone says about the target."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.jit import kernel, plain
from glasswood.learners.bins import BLANK_BIN, learn_bins

MOST_COLUMNS = 500
"""Learners whose cost grows fastest with width keep this many."""


def association(data: Dataset) -> np.ndarray:
    """For each usable column, the share of the target's variance that its bins explain, less what noise would."""
    codes = learn_bins(data, int(np.clip(data.weights.sum() ** (1 / 3), 2, 32))).codes(data.matrix)
    weights = plain(data.weights, np.float64)
    slots = data.y
    amounts = weights
    if data.target.is_numeric:
        slots = np.zeros(len(data))
        amounts = weights * data.standard_y
    shares = np.empty(len(codes))
    _explained(codes, plain(slots, np.int64), amounts, weights, data.target.n_outputs, shares)
    return shares


def strongest_columns(data: Dataset, most: int = MOST_COLUMNS) -> np.ndarray:
    if len(data.usable) <= most:
        return data.usable
    return np.sort(data.usable[np.argsort(-association(data), kind="stable")[:most]])


def with_strongest(data: Dataset, most: int, forced: Collection[str] = ()) -> Dataset:
    """With all but the strongest columns and words hidden, judged by these rows alone. Forced columns stay besides."""
    data = data.with_words()
    if len(data.usable) <= most or data.y.min() == data.y.max():
        return data
    weak = set(data.usable.tolist()) - set(strongest_columns(data, most).tolist())
    return replace(
        data, hidden=data.hidden | {index for index in weak if data.schema.columns[index].name not in forced}
    )


def screening_remark(data: Dataset, most: int = MOST_COLUMNS) -> str | None:
    return f"uses the {most} columns that are strongest in each fold" if len(data.usable) > most else None


@kernel
def _explained(
    codes: np.ndarray, slots: np.ndarray, amounts: np.ndarray, weights: np.ndarray, n_slots: int, shares: np.ndarray
) -> None:
    """Each column's share of the sum of squares that lies between its bins, less what noise would give.

    codes: (columns, rows), the bins.
    slots, amounts, weights: (rows,), as in the trees' split search.
    shares: (columns,), filled.
    """
    totals = np.zeros((BLANK_BIN + 1, n_slots))
    cases = np.zeros(BLANK_BIN + 1)
    weight = squares = pooled = 0.0
    for row in range(len(slots)):
        totals[0, slots[row]] += amounts[row]
        weight += weights[row]
        squares += amounts[row] * amounts[row] / weights[row]
    for slot in range(n_slots):
        pooled += totals[0, slot] * totals[0, slot] / weight
        totals[0, slot] = 0.0
    for place in range(len(codes)):
        for row in range(len(slots)):
            totals[codes[place, row], slots[row]] += amounts[row]
            cases[codes[place, row]] += weights[row]
        between = -pooled
        n_held = 0
        for code in range(len(cases)):
            if cases[code]:
                for slot in range(n_slots):
                    between += totals[code, slot] * totals[code, slot] / cases[code]
                    totals[code, slot] = 0.0
                cases[code] = 0.0
                n_held = n_held + 1
        shares[place] = between / (squares - pooled) - (n_held - 1) / weight
