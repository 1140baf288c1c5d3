"""Means over cross-validation folds, and how far to trust them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

CONFIDENCE = 0.95
TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)
Z = float(ndtri(TAILS[1]))
LEAST_ROWS_FOR_A_VERDICT = 30
"""With fewer, a mean is too far from normal for its interval to be trusted."""
SHARED_TRAINING = 1.25
"""Folds share training rows, and each fits on fewer than the saved model. This much more variance covers that."""
MOST_PERIODS = 10
"""Rows in time are judged in long runs, as neighbouring moments share their luck."""
MANY_PERIODS = 4
"""Fewer say next to nothing of how periods differ: Student's t for three is 4.3."""


def t_quantile(degrees_of_freedom: float, n_intervals: int = 1) -> float:
    """How many standard errors make a margin. Several intervals then all hold at once, by Bonferroni's rule."""
    return float(stdtrit(degrees_of_freedom, 1 - TAILS[0] / n_intervals))


def interval_names(name: str) -> list[str]:
    """A table's columns for an estimate."""
    return [name, f"{name}_low", f"{name}_high"]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, margin: float) -> Estimate:
        return cls(value, value - margin, value + margin)

    def columns(self, name: str) -> dict[str, float]:
        return dict(zip(interval_names(name), self, strict=True))


@dataclass(frozen=True)
class Folds:
    """The held-out rows of all splits, end to end."""

    rows: np.ndarray
    folds: np.ndarray
    groups: np.ndarray | None = None
    times: np.ndarray | None = None

    @classmethod
    def of_one_test(cls, n_rows: int, groups: np.ndarray | None = None) -> Folds:
        return cls(np.arange(n_rows), np.zeros(n_rows, np.intp), groups=groups)

    def take(self, kept: np.ndarray) -> Folds:
        groups = None if self.groups is None else self.groups[kept]
        times = None if self.times is None else self.times[kept]
        return Folds(self.rows[kept], self.folds[kept], groups, times)

    @cached_property
    def units(self) -> np.ndarray:
        """What counts as one piece of evidence: a group, or else a row, however often it was tested."""
        return np.unique(self.rows if self.groups is None else self.groups, return_inverse=True)[1]

    @cached_property
    def periods(self) -> np.ndarray | None:
        """Runs of about as many rows, in which no moment is parted."""
        if self.times is None:
            return None
        starts = np.quantile(self.times, np.arange(1, MOST_PERIODS) / MOST_PERIODS, method="higher")
        return np.unique(np.searchsorted(starts, self.times, side="right"), return_inverse=True)[1]

    @property
    def has_many_periods(self) -> bool:
        return self.periods is not None and self.periods.max() + 1 >= MANY_PERIODS

    @property
    def partitions(self) -> list[np.ndarray]:
        return [self.units] if self.periods is None else [self.units, self.periods]

    @cached_property
    def is_first_test(self) -> np.ndarray:
        """Repeats and bootstraps test a row again, and a count of rows must take it once."""
        is_first = np.zeros(len(self.rows), bool)
        is_first[np.unique(self.rows, return_index=True)[1]] = True
        return is_first

    @cached_property
    def tests_per_row(self) -> float:
        return len(self.rows) / max(int(self.is_first_test.sum()), 1)

    def margin(self, values: np.ndarray, swing: float = 0.0, n_intervals: int = 1) -> float:
        """Half the interval for the mean of row values, or NaN where one unit holds them all.

        The error is that of independent units, as in Bayle et al. (2020), or the folds' own where that is larger: the
        folds' models differ too. Periods may differ by more than either, and then set the margin. `swing` is how far
        one more row could move the mean, which keeps rows that happen to agree from looking certain.
        """
        by_unit = departures(values, self.units)
        if len(by_unit) < 2:
            return np.nan
        variance = _variance(by_unit)
        by_fold = departures(values, self.folds)
        if len(by_fold) > 1:
            variance = max(variance, _variance(by_fold) * self.tests_per_row) * SHARED_TRAINING
        margin = t_quantile(_freedom(by_unit), n_intervals) * np.hypot(np.sqrt(variance), swing)
        if self.periods is not None and len(by_period := departures(values, self.periods)) > 1:
            variance = _variance(by_period) * _persistence(by_period)
            margin = max(margin, t_quantile(len(by_period) - 1, n_intervals) * np.sqrt(variance))
        return float(margin)

    def estimate(self, values: np.ndarray) -> Estimate:
        """For a plain mean, with equal margins. A score has `estimates.score_estimate`."""
        return Estimate.around(known_mean(values), self.margin(values))


def known_mean(values: np.ndarray) -> float:
    return np.nan if np.isnan(values).all() else float(np.nanmean(values))


def departures(values: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """How far each part's rows pull the mean. Blank values have no say."""
    known = ~np.isnan(values)
    sums = np.bincount(parts[known], values[known] - known_mean(values))
    return sums[np.bincount(parts[known]) > 0] / max(known.sum(), 1)


def _variance(pulls: np.ndarray) -> float:
    return float(pulls @ pulls * len(pulls) / (len(pulls) - 1))


def _persistence(pulls: np.ndarray) -> float:
    """How many periods count as one, where each carries a share of its luck over to the next."""
    carried = max(pulls[1:] @ pulls[:-1] / (pulls @ pulls), 0) if pulls.any() else 0
    return float((1 + carried) / (1 - carried))


def _freedom(pulls: np.ndarray) -> float:
    """Satterthwaite's degrees of freedom: where a few units make most of the variance, it rests on those few."""
    most = len(pulls) - 1
    if not pulls.any():
        return most
    squares = (pulls / np.abs(pulls).max()) ** 2
    return min(most, 3 * squares.sum() ** 2 / (squares @ squares))  # For normal values this is their count.


def mean_of_rows(values: np.ndarray, groups: np.ndarray | None) -> Estimate:
    """The rows are one fold, which is judged by the spread of its rows or groups."""
    return Folds.of_one_test(len(values), groups).estimate(values)
