"""Telling numbers that were handed out from numbers that were measured."""

import numpy as np
import pandas as pd

from glasswood.data.encoding import encode_numbers
from glasswood.data.inference import is_named_as_measure

LEAST_NEAR_MISSES = 20
"""Measured numbers tie about half as often as they differ by 1, so this many and no tie has a chance of 1 in 20,000."""


def numbers_the_rows(values: pd.Series) -> bool:
    """A year or a rank is handed out in turn too, and does describe its row."""
    return not is_named_as_measure(str(values.name)) and is_serial(values)


def is_serial(values: pd.Series, least_near_misses: int = LEAST_NEAR_MISSES) -> bool:
    """Whether they are whole numbers that lie so close together that, had they been measured, some would be equal."""
    if values.dtype.kind not in "fiu":
        return False
    numbers = encode_numbers(values)
    known = numbers[~np.isnan(numbers)]
    if (known % 1).any():
        return False
    gaps = np.diff(np.sort(known))
    return bool(gaps.all() and np.count_nonzero(gaps == 1) >= least_near_misses)
