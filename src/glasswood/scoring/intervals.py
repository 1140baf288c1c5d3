"""Means over cross-validation folds, and how far to trust them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

CONFIDENCE = 0.95
TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)
Z = float(ndtri(TAILS[1]))
LEAST_ROWS_FOR_A_VERDICT = 30
"""With fewer, a mean is too far from normal for its interval to be trusted."""


def t_quantile(degrees_of_freedom: int) -> float:
    """How many standard errors make the margin of an interval."""
    return float(stdtrit(degrees_of_freedom, TAILS[1]))


def joint_quantile(n_intervals: int) -> float:
    """How many standard errors make intervals that all hold at once, by Bonferroni's rule."""
    return float(ndtri(1 - (1 - CONFIDENCE) / (2 * n_intervals)))


def paired_error(differences: np.ndarray, units: np.ndarray) -> float:
    """The standard error of the sum of two models' differences in loss, where each unit is one piece of evidence.

    The differences are not centred, as in McNemar's test, so a few that happen to agree cannot look certain.
    """
    return float(np.hypot.reduce(np.abs(np.bincount(units, differences))))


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
    overlap: float
    """Test rows for each training row."""
    groups: np.ndarray | None = None

    def mean_and_error(self, values: np.ndarray) -> tuple[float, float, int]:
        """The mean of row values, its standard error, and the number of folds behind that.

        Folds share training rows, so their scores vary less than fresh samples would. Nadeau and Bengio (2003) make up
        for that by adding the overlap to 1 / folds. A lone fold is judged by the spread of its rows or groups.
        """
        known = ~np.isnan(values)
        counts = np.bincount(self.folds[known], minlength=1)
        if not known.any():
            return np.nan, np.nan, 0
        means = np.bincount(self.folds[known], values[known])[counts > 0] / counts[counts > 0]
        mean = float(values[known].mean())
        n_folds = len(means)
        if n_folds == 1:
            units = np.arange(len(values)) if self.groups is None else self.groups
            departures = np.bincount(np.unique(units[known], return_inverse=True)[1], values[known] - mean)
            if len(departures) == 1:
                return mean, np.nan, 1
            squares = departures @ departures * len(departures) / (len(departures) - 1)
            return mean, float(np.sqrt(squares) / known.sum()), len(departures)
        variance = np.average((means - mean) ** 2, weights=counts[counts > 0]) * n_folds / (n_folds - 1)
        return mean, float(np.sqrt((1 / n_folds + self.overlap) * variance)), n_folds

    def estimate(self, values: np.ndarray) -> Estimate:
        mean, error, n_folds = self.mean_and_error(values)
        return Estimate.around(mean, t_quantile(max(n_folds - 1, 1)) * error)


def mean_of_rows(values: np.ndarray, groups: np.ndarray | None) -> Estimate:
    """The rows are one fold, which is judged by the spread of its rows or groups."""
    if groups is None and len(values) > 1 and not np.isnan(mean := float(values.mean())):  # The same, much faster.
        return Estimate.around(mean, t_quantile(len(values) - 1) * float(values.std(ddof=1)) / len(values) ** 0.5)
    return Folds(np.arange(len(values)), np.zeros(len(values), np.intp), 0.0, groups).estimate(values)
