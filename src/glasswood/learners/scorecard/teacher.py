"""A smooth additive model of the real outcomes, which the card is then drawn from.

Each number has a trend and a few waves, and each level and blank an effect of its own. How far each of those is shrunk
is set by the evidence (MacKay 1992), with columns of a kind borrowing strength from each other. Nothing is drawn at
random, and no row is held out.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from glasswood.learners.scorecard.axes import Axis
from glasswood.learners.scorecard.likelihood import Likelihood, inverse, step_towards, with_ridges
from glasswood.learners.scorecard.sides import Term, product_values

SHARE_OF_RANKS = 0.65
"""Of a trend. Ranks tame a long tail, and the values themselves suit a straight line."""
SHARE_OF_RANKS_IN_WAVES = 0.8
WAVE_DECAY = 1.3
"""A wave's prior height falls with this power of its frequency."""
TWO_LEVEL_SPAN = 3
"""The gap between two levels counts as this many standard deviations of a number."""
FIRST_VARIANCE = 0.3
SHARP_VARIANCE = 4.0
"""Of a sharp term's weight, before the rows have spoken."""

APART_SPAN = 2
FEW_BINS = 8
FEWEST_CASES_OF_LEVEL = 3
BORROWED_BY_KIND = 2
BORROWED_BY_COLUMN = np.array([1, 3, 2, 4, 4, 2])
"""For each `Kind`, in weights' worth of evidence. Fewer let a column stand out further from its kind."""
BORROWED_BY_SCORE = 1
MOST_VARIANCE = 9
"""It bounds the weights where a column parts the classes wholly."""
START_RIDGE = 1e-3
LEAST_NOISE = 1e-5
STALE_HESSIAN = 0.02
"""The Hessian is kept until the loss has moved by this share."""
LONG_STRIDE = 0.25
"""A few rows that move so far change the Hessian, though they hardly change the loss."""
SETTLED = 0.3
SETTLED_SHARE = 1e-3
"""The teacher need not be exact, since the card's own fit is."""


class Kind(IntEnum):
    """Features of one kind share a prior for their variances."""

    START = 0
    TREND = 1
    WAVE = 2
    LEVEL = 3
    APART = 4
    SHARP = 5


@dataclass(frozen=True)
class Basis:
    """One column's smooth features."""

    tables: np.ndarray
    """Each feature's value in each slot (features, slots), with a mean of 0 over the cases."""
    kinds: np.ndarray


def smooth_basis(axis: Axis, n_waves: int, most_levels: int) -> Basis:
    n_slots = len(axis.cases)
    if axis.has_order:
        tables = _trend_and_waves(axis, n_waves)
        kinds = [Kind.TREND, *[Kind.WAVE] * len(tables)][: len(tables)]
    elif axis.n_bins == 2:
        tables = np.eye(n_slots)[1 : 1 + (axis.cases[:2].min() >= axis.least_cases)] * TWO_LEVEL_SPAN
        kinds = [Kind.TREND] * len(tables)
    else:
        is_held = axis.cases[: axis.n_bins] >= FEWEST_CASES_OF_LEVEL
        tables = np.eye(n_slots)[np.flatnonzero(is_held & (axis.n_bins > 1))[:most_levels]]
        kinds = [Kind.LEVEL] * len(tables)
    tables = np.vstack([tables, np.eye(n_slots)[list(axis.apart)] * APART_SPAN])
    kinds += [Kind.APART] * len(axis.apart)
    return Basis(tables - (tables @ axis.cases / axis.cases.sum())[:, None], np.array(kinds, np.intp))


def _trend_and_waves(axis: Axis, n_waves: int) -> np.ndarray:
    """The trend lies between the values and their ranks. The waves are those of a random walk along it."""
    if not len(axis.cuts):
        return np.zeros((0, len(axis.cases)))
    shares = axis.cases[: axis.n_bins] / axis.below[-1]
    ranks = np.cumsum(shares) - shares / 2
    values = axis.centres if axis.is_number else np.arange(axis.n_bins, dtype=float)
    # The card cannot tell apart the few cases beyond its outermost cuts, so they must not earn a column its place.
    inner = np.arange(axis.n_bins).clip(axis.cuts[0] - 1, axis.cuts[-1])
    values = values[inner] if not axis.is_number or axis.n_bins < FEW_BINS else values
    values = (values - values[0]) / (values[-1] - values[0])
    trend = _standardised(
        (1 - SHARE_OF_RANKS) * _standardised(values, shares) + SHARE_OF_RANKS * _standardised(ranks, shares), shares
    )
    along = SHARE_OF_RANKS_IN_WAVES * ranks + (1 - SHARE_OF_RANKS_IN_WAVES) * (trend - trend[0]) / (
        trend[-1] - trend[0]
    )
    along = (along - along[0]) / (along[-1] - along[0])
    frequencies = np.arange(1, 1 + min(n_waves, len(axis.cuts) - 1))[:, None] + (len(axis.cuts) <= n_waves)
    waves = np.cos(np.pi * frequencies * along) / frequencies**WAVE_DECAY
    waves -= (waves @ shares)[:, None]
    waves -= (waves @ (shares * trend))[:, None] * trend
    if axis.n_bins == 2:
        trend = trend / np.ptp(trend) * TWO_LEVEL_SPAN
    if axis.has_tails and axis.n_bins >= FEW_BINS:
        # What the trend lacks of a straight line, which no few waves could make up in a long tail.
        line = _standardised(values, shares)
        waves = np.vstack([line - (line @ (shares * trend)) * trend, waves])
    tables = np.zeros((1 + len(waves), len(axis.cases)))
    tables[:, : axis.n_bins] = np.vstack([trend, waves])
    return tables


def _standardised(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    centred = values - values @ shares
    return centred / np.sqrt(centred**2 @ shares)


class Teacher:
    """Its features are the start, each column's basis in turn, and then the sharp terms."""

    def __init__(self, truth: Likelihood, bases: dict[Axis, Basis], clustering: dict[Axis, float]) -> None:
        self.bases = dict(bases)
        self.terms: list[Term] = []
        self._truth = truth
        self.clustering = clustering
        self.kinds = np.concatenate([[Kind.START], *(basis.kinds for basis in bases.values())])
        self.design = np.ones((len(self.kinds), len(truth.weights)))
        for axis, features in self.features.items():
            np.take(bases[axis].tables, axis.slots, axis=1, out=self.design[features], mode="clip")
        self.weights = np.zeros((len(self.design), truth.n_scores))
        self.variances = np.full(self.weights.shape, FIRST_VARIANCE)
        self.state = truth.at(self.weights.T @ self.design)
        self.noise = 1.0
        self._by_kind = np.full(len(Kind), FIRST_VARIANCE)
        self.hessian = np.empty((0, 0))
        self.covariance = np.empty((0, 0))

    @cached_property
    def features(self) -> dict[Axis, slice]:
        ends = np.cumsum([1, *(len(basis.kinds) for basis in self.bases.values())]).tolist()
        return {axis: slice(ends[place], ends[place + 1]) for place, axis in enumerate(self.bases)}

    @property
    def ridges(self) -> np.ndarray:
        return np.vstack([np.full(self.weights.shape[1], START_RIDGE), 1 / self.variances[1:]])

    @property
    def term_weights(self) -> np.ndarray:
        return self.weights[len(self.weights) - len(self.terms) :]

    @property
    def axes(self) -> list[Axis]:
        return list(dict.fromkeys([*self.bases, *(side.axis for term in self.terms for side in term)]))

    @property
    def cases(self) -> np.ndarray:
        """Each row's weight."""
        return self._truth.weights

    @cached_property
    def event_rate(self) -> float:
        """The share of cases outside the commonest class. Every case of a number counts."""
        truth = self._truth
        if truth.link == "identity":
            return 1.0
        shares = truth.targets @ truth.weights / truth.weights.sum()
        return float(1 - max(shares.max(), 1 - shares.sum()))

    @property
    def scale(self) -> float:
        """The gain in log-likelihood that, in proportion, would take away the whole log loss or RMSE."""
        return float(self.cases.sum()) if self._truth.link == "identity" else self.state.loss

    @property
    def imbalance(self) -> np.ndarray:
        """The penalised loss's downhill slope in each weight, which is 0 once the fit is exact."""
        return (self.design @ self.state.gradients.T - self.ridges * self.weights).ravel()

    def importance(self, axis: Axis) -> float:
        return float(axis.cases @ (self.curve(axis) ** 2).sum(axis=1))

    def curve(self, axis: Axis) -> np.ndarray:
        """The column's own effect in each slot (slots, scores), with its sharp steps but without its pairs."""
        curve = np.zeros((len(axis.cases), self.weights.shape[1]))
        if axis in self.bases:
            curve += self.bases[axis].tables.T @ self.weights[self.features[axis]]
        for term, weights in zip(self.terms, self.term_weights, strict=True):
            if len(term) == 1 and term[0].axis is axis:
                curve += term[0].table[:, None] * weights
        return curve

    def add(self, terms: list[Term]) -> None:
        self.terms += terms
        self.design = np.vstack([self.design, *map(product_values, terms)])
        self.weights = np.vstack([self.weights, np.zeros((len(terms), self.weights.shape[1]))])
        self.kinds = np.append(self.kinds, [Kind.SHARP] * len(terms))
        self.variances = np.vstack([self.variances, np.full((len(terms), self.weights.shape[1]), SHARP_VARIANCE)])

    def drop(self, axes: set[Axis]) -> None:
        is_kept = np.ones(len(self.design), bool)
        for axis, features in self.features.items():
            is_kept[features] = axis not in axes
        self.bases = {axis: basis for axis, basis in self.bases.items() if axis not in axes}
        del self.features
        self.design = self.design[is_kept]
        self.weights = self.weights[is_kept]
        self.kinds = self.kinds[is_kept]
        self.variances = self.variances[is_kept]
        self.state = self.state.likelihood.at(self.weights.T @ self.design)

    def fit(self, most_steps: int) -> None:
        """Newton steps in the weights, each followed by a step in the variances."""
        is_numeric = self._truth.link == "identity"
        moved = np.inf
        for index in range(most_steps):
            if not index or (not is_numeric and moved > STALE_HESSIAN * self.state.loss):
                moved = 0.0
                self.hessian = self.state.hessian(self.design)
            ridges = self.ridges
            covariance = inverse(with_ridges(self.hessian, ridges))
            goal = self.weights + (covariance @ self.imbalance).reshape(ridges.shape)
            determined = (1 - ridges * covariance.diagonal().reshape(ridges.shape)).clip(0)
            self._update_variances(goal, determined)
            before = self.state.loss
            self.weights, self.state, stride = step_towards(goal, self.weights, self.state, self.design, ridges)
            change = abs(before - self.state.loss)
            moved += change if stride < LONG_STRIDE else np.inf
            has_settled = change < SETTLED + SETTLED_SHARE * before and stride < LONG_STRIDE
            if is_numeric:
                has_settled &= self._update_noise(determined.sum())
            if has_settled and index:
                break
        self.covariance = inverse(with_ridges(self.hessian, self.ridges))

    def _update_variances(self, weights: np.ndarray, determined: np.ndarray) -> None:
        """A variance is the squared weights over how many of them the rows determine, both (features, scores).

        That is taken for each kind, then for each column's features of a kind, then for each score of those. Each
        level starts from a few weights' worth of the one above.
        """
        sizes = [1, *(len(basis.kinds) for basis in self.bases.values()), *[1] * len(self.terms)]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        clustering = np.array([1, *(self.clustering[axis] for axis in self.bases), *[1] * len(self.terms)])[owners]

        def level(labels: np.ndarray, above: np.ndarray | float, borrowed: Any, say: Any = 1.0) -> np.ndarray:
            labels = np.broadcast_to(labels, weights.shape)
            squares = np.bincount(labels.ravel(), (say * weights**2).ravel())[labels]
            counts = np.bincount(labels.ravel(), (say * determined).ravel())[labels]
            return (squares + borrowed * above) / (counts + borrowed)

        kinds = self.kinds[:, None]
        # A column with a huge effect has less say, or it would free all the faint ones from their shrinkage.
        say = self._by_kind[kinds] / self.variances.mean(axis=1, keepdims=True)
        by_kind = level(kinds, FIRST_VARIANCE * self.noise, BORROWED_BY_KIND, say)
        self._by_kind[self.kinds] = by_kind[:, 0]
        parts = owners[:, None] * len(Kind) + kinds
        variances = level(parts, by_kind, BORROWED_BY_COLUMN[kinds])
        n_scores = weights.shape[1]
        if n_scores > 1:
            variances = level(parts * n_scores + np.arange(n_scores), variances, BORROWED_BY_SCORE)
        self.variances = (variances / clustering[:, None]).clip(1e-10, MOST_VARIANCE * self._truth.freedom)

    def _update_noise(self, determined: float) -> bool:
        """Whether it has settled."""
        truth = self._truth
        freedom = max(truth.weights.sum() - determined, 1)
        noise = max(2 * self.state.loss * self.noise / freedom, LEAST_NOISE)
        ratio = self.noise / noise
        self.noise = noise
        self.hessian = self.hessian * ratio
        self.state = replace(truth, weights=truth.weights / noise).at(self.weights.T @ self.design)
        return abs(ratio - 1) < 0.01
