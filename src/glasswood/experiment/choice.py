"""Choosing the model to recommend, and correcting its score for having been chosen."""

from dataclasses import dataclass

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.scoring.intervals import TAILS, Estimate, Folds
from glasswood.scoring.metrics import Metric

NEGLIGIBLE_LOSS = 0.005
"""The share of the best candidate's loss that a smaller model may add.

A gap within a standard error is no excuse: on a small table that is several percent, and new rows do pay it.
"""
NEGLIGIBLE_SHRINKING = 0.003
"""The same for a shrunk version against its learner's own model. Of so many versions, one often looks good by luck."""
RESAMPLES = 1000
MOST_BLOCKS = 1000
TIME_BLOCKS = 50


@dataclass(frozen=True)
class Contest:
    """Candidates, smallest first, with the row values of the ranking metric for each."""

    metric: Metric
    values: np.ndarray
    unshrunk: np.ndarray
    """For each candidate, the position of its learner's own model, or its own if that is not in the contest."""

    def pick(self, means: np.ndarray) -> np.ndarray:
        """For each row of candidates' means: the first that is as good as the best, and as its learner's own model."""
        losses = self.metric.loss(means)
        near_best = losses <= losses.min(axis=1, keepdims=True) * (1 + NEGLIGIBLE_LOSS)
        near_own = losses <= losses[:, self.unshrunk] * (1 + NEGLIGIBLE_SHRINKING)
        return (near_best & near_own).argmax(axis=1)

    @property
    def winner(self) -> int:
        return int(self.pick(np.nanmean(self.values, axis=1)[None])[0])


class Bootstrap:
    """Resamples of the held-out predictions (Tsamardinos, Greasidou and Borboudakis 2018).

    Each repeats the choice on the rows drawn, and scores what it chose on the rest. Groups and runs of time are drawn
    whole. Units are pooled at random into blocks, which keeps the cost flat and the variance the same.
    """

    def __init__(self, data: Dataset, folds: Folds, seed: int) -> None:
        random = np.random.default_rng(seed)
        if data.groups is None and data.times is not None:
            times = data.times[folds.rows]
            units = np.searchsorted(np.quantile(times, np.linspace(0, 1, TIME_BLOCKS + 1)[1:-1]), times)
        else:
            units = folds.rows if data.groups is None else data.groups[folds.rows]
        units = np.unique(units, return_inverse=True)[1]
        self._blocks = random.permutation(units.max() + 1)[units] % MOST_BLOCKS
        n_blocks = self._blocks.max() + 1
        self._drawn = random.multinomial(n_blocks, np.full(n_blocks, 1 / n_blocks), RESAMPLES).astype(float)

    def drawn_means(self, values: np.ndarray) -> np.ndarray:
        return self._means(self._drawn, values)

    def spared_means(self, values: np.ndarray) -> np.ndarray:
        return self._means(1.0 * (self._drawn == 0), values)

    def _means(self, counts: np.ndarray, values: np.ndarray) -> np.ndarray:
        """A row for each resample, a column for each candidate. NaN where a resample has no rows."""
        sums = np.array([np.bincount(self._blocks, np.nan_to_num(row)) for row in values])
        with np.errstate(invalid="ignore"):
            return counts @ sums.T / (counts @ np.bincount(self._blocks, ~np.isnan(values[0])))[:, None]

    def of_picks(self, values: np.ndarray, picks: np.ndarray) -> np.ndarray:
        """The mean of each resample's pick on the rows that it did not draw."""
        return self.spared_means(values)[np.arange(len(picks)), picks]


def spread_of(samples: np.ndarray) -> Estimate:
    samples = samples[~np.isnan(samples)]
    if not len(samples):
        return Estimate(np.nan, np.nan, np.nan)
    low, high = np.quantile(samples, TAILS).tolist()
    return Estimate(float(samples.mean()), low, high)


def corrected_score(metric: Metric, samples: np.ndarray, own_mean: float) -> Estimate:
    """The picks' held-out score, but never better than the chosen model's own: some resamples pick a larger one."""
    found = spread_of(samples)
    shift = own_mean - found.value if metric.loss(own_mean) > metric.loss(found.value) else 0.0
    return Estimate(*metric.score(np.add(found, shift)).tolist())
