"""Choosing the model to recommend, and measuring how far being chosen flatters it."""

from dataclasses import dataclass, replace

import numpy as np

from glasswood.scoring.intervals import Folds, known_mean
from glasswood.scoring.metrics import Metric

NEGLIGIBLE_LOSS = 0.005
"""The share of the best candidate's loss that a smaller model may add.

A gap within a standard error is no excuse: on a small table that is several percent, and new rows do pay it.
"""
NEGLIGIBLE_SHRINKING = 0.003
"""The same for a shrunk version against its learner's own model. Of so many versions, one often looks good by luck."""
ERRORS_TO_UNSEAT = 1.5
"""The standard errors by which a candidate must be as good as the scorecard's own card.

That card is as a rule the best readable model, so a lead within chance is mostly luck. In the benchmark tables, picks
that needed no such margin lost 1% to the card on new rows.
"""
RESAMPLES = 1000
MOST_BLOCKS = 1000


@dataclass(frozen=True)
class Contest:
    """Candidates, smallest first, with the row values of the ranking metric for each."""

    metric: Metric
    values: np.ndarray
    unshrunk: np.ndarray
    """For each candidate, the position of its learner's own model, or its own if that is not in the contest."""
    card: int | None = None
    """The position of the scorecard's own card."""
    doubts: np.ndarray | float = 0.0
    """The standard error of each candidate's loss less the card's."""

    def defended_by(self, card: int, resampled: np.ndarray) -> Contest:
        """`resampled` has a row of candidates' means for each resample."""
        losses = self.metric.loss(resampled)
        return replace(self, card=card, doubts=np.nanstd(losses - losses[:, [card]], axis=0))

    def pick(self, means: np.ndarray) -> np.ndarray:
        """For each row of candidates' means: the first that is as good as the best, its own model and the card."""
        losses = self.metric.loss(means)
        is_fit = losses <= losses[:, self.unshrunk] * (1 + NEGLIGIBLE_SHRINKING)
        if self.card is not None:
            is_fit &= losses + ERRORS_TO_UNSEAT * self.doubts <= losses[:, [self.card]] * (1 + NEGLIGIBLE_LOSS)
        best = np.where(is_fit, losses, np.inf).min(axis=1, keepdims=True)
        return (is_fit & (losses <= best * (1 + NEGLIGIBLE_LOSS))).argmax(axis=1)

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
