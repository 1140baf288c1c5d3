"""Choosing the model to recommend, and measuring how far being chosen flatters it."""

from dataclasses import dataclass

import numpy as np

from glasswood.scoring.intervals import Folds, known_mean
from glasswood.scoring.metrics import Metric

NEGLIGIBLE_LOSS = 0.005
"""The share of the best candidate's loss that a smaller model may add.

A gap within a standard error is no excuse: on a small table that is several percent, and new rows do pay it.
"""
NEGLIGIBLE_SHRINKING = 0.003
"""The same for a shrunk version against its learner's own model. Of so many versions, one often looks good by luck."""
RESAMPLES = 1000
MOST_BLOCKS = 1000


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

    def __init__(self, folds: Folds, seed: int) -> None:
        random = np.random.default_rng(seed)
        units = folds.partitions[-1] if folds.has_many_periods else folds.units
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

    def flattery(self, metric: Metric, values: np.ndarray, picks: np.ndarray) -> float:
        """How much worse each resample's pick does than the last candidate, on the rows that it did not draw."""
        losses = metric.loss(self.spared_means(values))
        return float(np.fmax(known_mean(losses[np.arange(len(picks)), picks] - losses[:, -1]), 0))
