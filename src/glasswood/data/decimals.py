"""Short decimals for thresholds and centres, so that the number printed is the number that runs."""

import math

import numpy as np
from numpy.typing import ArrayLike

# Off the round figures, so that rounding noise in a rescaled column cannot tip a choice.
_NEAR_MIDPOINT = 0.2617
_TIE_BREAK = 0.500_013


def short_decimal_between(low: ArrayLike, high: ArrayLike) -> np.ndarray:
    """The shortest decimals t near the midpoints, with low <= t < high."""
    low = np.asarray(low, np.float64)
    high = np.asarray(high, np.float64)
    near = short_decimal_near(low / 2 + high / 2, (high - low) * _NEAR_MIDPOINT)
    return np.where((low <= near) & (near < high), near, low)


def short_decimal_near(value: ArrayLike, slack: ArrayLike) -> np.ndarray:
    """The shortest decimals within `slack` of the values."""
    value = np.asarray(value, np.float64)
    slack = np.asarray(slack, np.float64)
    with np.errstate(all="ignore"):
        # Some multiple of the fine step is always near enough. At most one of the coarse step is, and it is shorter.
        fine = np.floor(np.log10(2 * slack))
        coarse_choice = _multiple(value, fine + 1)
        choice = np.where(np.abs(coarse_choice - value) <= slack, coarse_choice, _multiple(value, fine))
    return np.where(np.abs(choice - value) <= slack, choice, value) + 0.0


def _multiple(value: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    # Powers of ten are exact only above one, so small steps divide instead.
    up = 10.0 ** np.maximum(exponent, 0)
    down = 10.0 ** np.maximum(-exponent, 0)
    return np.floor(value * down / up + _TIE_BREAK) * up / down


def roundest_from(low: ArrayLike, high: ArrayLike) -> np.ndarray:
    """The roundest decimals t with low <= t < high: 0 before 100, before 50, before 10, 20 or 30."""
    low = np.asarray(low, np.float64)
    high = np.asarray(high, np.float64)
    # Both ends move down a little, so that rounding noise cannot decide whether an end is inside.
    slack = (high - low) * 1e-6
    choice = low
    with np.errstate(all="ignore"):
        fine = np.floor(np.log10(high - low) - 1e-6)
        middle = low / 2 + high / 2 - 1e3 * slack
        for rounder in (_multiple(middle, fine), _multiple(2 * middle, fine + 1) / 2, _multiple(middle, fine + 1)):
            choice = np.where((low - slack <= rounder) & (rounder < high - slack), rounder, choice)
    return np.maximum(choice, low) + 0.0


def just_under(value: float) -> float:
    """The cut that stands for "under this value": one less in the twelfth digit, which a spreadsheet can still hold."""
    exponent = math.floor(math.log10(abs(value))) if value else 0
    return round(value - 10.0 ** (exponent - 11), 11 - exponent)


def value_above(cut: float) -> float | None:
    """The value that the cut is just under, if it is such a cut."""
    value = float(f"{cut:.9g}") if cut != just_under(0) else 0.0
    return value if math.isfinite(cut) and just_under(value) == cut else None
