"""Finding the values of a number column that are no amounts, such as -999 for "not known"."""

import re

import numpy as np

MOST_CODES = 5
"""At one end of a column. More than that are a second range of amounts."""
FEWEST_AMOUNTS = 5
"""Among fewer distinct values, none can be called far from the rest, unless it is spelt like a code."""
GAP_BELOW_ZERO = 0.25
GAP_TO_NINES = 0.5
GAP_TO_ANY_VALUE = 5.0
"""How far off a code lies, in ranges of the amounts. The less it looks like a code, the further."""
REPEATS_OF_ANY_VALUE = 10
SPIKE = 10
"""A lone negative value is a code, however near, if it is this many times as common as any of the next few."""
_NINES = re.compile(r"9+[5-9](\.9+)?|9\.99+|7{3,}|8{3,}")


def find_codes(cells: np.ndarray) -> tuple[float, ...]:
    """The repeated values that stand apart at either end, ascending. Zero is always an amount."""
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    # One end's codes stretch the range by which the other's are judged, so the low end gets a second look.
    n_low = _n_apart(values, counts)
    n_high = _n_apart(values[n_low:][::-1], counts[n_low:][::-1])
    stop = len(values) - n_high
    if n_high:
        n_low = _n_apart(values[:stop], counts[:stop])
    return (*values[:n_low].tolist(), *values[stop:].tolist())


def is_spelt_as_code(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{abs(value):.15g}"))


def is_among(value: float, others: np.ndarray) -> bool:
    """Whether the value lies within the range of the others, so that it could be an amount like them."""
    return bool((others <= value).any() and (others >= value).any())


def _n_apart(values: np.ndarray, counts: np.ndarray) -> int:
    """How many of the first distinct values are codes. They run from one end of the column to the other."""
    for n_codes in range(min(MOST_CODES, len(values) - 2), 0, -1):
        if counts[:n_codes].max() > 1 and _are_codes(values, counts, n_codes):
            return n_codes
    return 0


def _are_codes(values: np.ndarray, counts: np.ndarray, n_codes: int) -> bool:
    codes = values[:n_codes]
    amounts = values[n_codes:]
    gap = abs(amounts[0] - codes[-1]) / abs(amounts[-1] - amounts[0])
    if gap < GAP_BELOW_ZERO and codes[0] >= 0:
        return False
    if gap >= GAP_TO_NINES and all(map(is_spelt_as_code, codes.tolist())):
        return True
    if len(amounts) < FEWEST_AMOUNTS or not codes.all():
        return False
    if codes.max() < 0 <= amounts[0] and not (codes % 1).any():
        is_spike = n_codes == 1 and counts[0] >= SPIKE * counts[1 : 1 + FEWEST_AMOUNTS].max()
        return bool(gap >= GAP_BELOW_ZERO and amounts[0] - codes[-1] > 2) or bool(is_spike)
    return bool(gap >= GAP_TO_ANY_VALUE and counts[:n_codes].min() >= REPEATS_OF_ANY_VALUE)
