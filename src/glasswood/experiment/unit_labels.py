"""Columns that merely name a table's units, and so must never enter a model."""

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import stats

from glasswood.data.dataset import Dataset
from glasswood.data.encoding import encode_numbers
from glasswood.data.inference import is_named_as_measure
from glasswood.data.serials import LEAST_NEAR_MISSES, is_serial
from glasswood.errors import GlasswoodError
from glasswood.experiment.agreement import LEAST_UNITS, is_amount

ONE_TO_ONE = 0.9
IN_TURN = 0.8
"""Of a few units' numbers, the share that must follow another. A dozen heights in centimetres may reach a half."""
LEAST_CODE = 1000
"""Smaller whole numbers are too often ages, scores and sizes."""
UNLIKELY = 0.01


def labels_of(frame: pd.DataFrame, units: np.ndarray, data: Dataset) -> list[str]:
    """The columns that have a word or a code for each unit. A measure, such as a height, is no label."""
    firsts = np.sort(np.unique(units, return_index=True)[1])
    if not LEAST_UNITS <= len(firsts) < len(units):
        return []
    labels = []
    for name, values in frame.items():
        with suppress(GlasswoodError, TypeError):  # A column that is left out may hold lists.
            rows = firsts[values.iloc[firsts].notna().to_numpy()]
            own = values.iloc[rows]
            n_values = own.nunique()
            is_one_to_one = n_values >= ONE_TO_ONE * len(firsts) and n_values >= ONE_TO_ONE * values.nunique()
            if is_one_to_one and (not is_amount(own) or _is_code(own, data, rows)):
                labels.append(str(name))
    return labels


def _is_code(values: pd.Series, data: Dataset, rows: np.ndarray) -> bool:
    """Whether the units' numbers were handed out: in turn, in the table's order, or at random."""
    if values.dtype.kind not in "fiu" or not values.is_unique or (values % 1).any():
        return False
    if is_named_as_measure(str(values.name)):  # Years are handed out in turn too, and do describe their rows.
        return False
    if is_serial(values, min(LEAST_NEAR_MISSES, int(IN_TURN * len(values)))):
        return True
    numbers = encode_numbers(values)
    is_even = stats.kstest(numbers, stats.uniform(numbers.min(), np.ptp(numbers)).cdf).pvalue >= UNLIKELY
    looks_drawn = is_even and numbers.max() >= LEAST_CODE
    # An income may look the same, and be what the table is sorted by. It is kept if it says anything of the outcome.
    return bool(looks_drawn or values.is_monotonic_increasing) and not _tells_of_outcome(numbers, data, rows)


def _tells_of_outcome(numbers: np.ndarray, data: Dataset, rows: np.ndarray) -> bool:
    y = data.y[rows]
    if y.min() == y.max():
        return False
    if data.target.is_numeric:
        return bool(stats.spearmanr(numbers, y).pvalue < UNLIKELY)
    return bool(stats.kruskal(*(numbers[y == code] for code in np.unique(y))).pvalue < UNLIKELY)
