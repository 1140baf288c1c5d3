"""The population stability index, and how much of it sampling alone would give."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from glasswood.data.schema import Column
from glasswood.models.phrases import amount, level, rounded
from glasswood.models.summaries import Histogram

FALSE_ALARMS = 0.01
"""The chance that sampling alone puts any of an evaluation's indices above its `chance`."""
MODERATE = 0.1
LARGE = 0.25


class Shift(NamedTuple):
    psi: float
    chance: float
    """What sampling alone would rarely exceed."""

    def clearly_exceeds(self, limit: float) -> bool:
        return self.psi > max(limit, self.chance)

    @property
    def verdict(self) -> str:
        if self.clearly_exceeds(MODERATE):
            return "large" if self.clearly_exceeds(LARGE) else "moderate"
        return "stable" if self.psi <= MODERATE else "too few to tell"


def shift(before: np.ndarray, now: np.ndarray, n_tests: int) -> Shift:
    """From two rows of counts. Without drift, the index is chi-squared times 1/n + 1/m."""
    held = before + now > 0
    if not (before.any() and now.any()):
        return Shift(np.nan, np.nan)
    n_before = before.sum()
    n_now = now.sum()
    old = before[held] / n_before
    new = now[held] / n_now
    # An empty bin gets half a row, but no more than the other side's share: a rare bin is expected to be empty.
    old, new = (
        np.where(own > 0, own, np.minimum(0.5 / n_rows, other))
        for own, other, n_rows in ((old, new, n_before), (new, old, n_now))
    )
    chance = chdtri(max(len(old) - 1, 1), FALSE_ALARMS / n_tests) * (1 / n_before + 1 / n_now)
    return Shift(float((new - old) @ np.log(new / old)), float(chance))


def bin_names(histogram: Histogram, column: Column) -> list[str]:
    if histogram.levels:
        return [*(level(column, position) for position in histogram.levels), "(any other)", "(blank)"]
    if column.kind == "number":
        tries = ([rounded(cut, digits) for cut in histogram.cuts] for digits in range(3, 18))
        cuts = next((each for each in tries if len(set(each)) == len(each)), list(map(str, histogram.cuts)))
    else:
        cuts = [amount(column, np.floor(cut)) for cut in histogram.cuts]
    return [*(f"up to {cut}" for cut in cuts), f"above {cuts[-1]}" if cuts else "any value", "(blank)"]
