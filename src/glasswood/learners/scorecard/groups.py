"""Grouping the levels of a category by their effects (Ward 1963)."""

import numpy as np

from glasswood.jit import kernel, plain
from glasswood.learners.scorecard.axes import Axis
from glasswood.models.base import LEVELS_PER_UNIT_OF_SIZE


def group_levels(axis: Axis, curve: np.ndarray, weights: np.ndarray, price: float, most: int) -> list[tuple[int, ...]]:
    """At most so many groups of bins, besides the group that scores 0. `curve` and `weights` are (bins, scores).

    A level that training never saw scores 0 too, so that group is the one nearest to the average case.
    """
    if axis.n_bins == 2:
        return [(1 - axis.typical,)] if axis.cases[:2].min() >= axis.least_cases else []
    means = np.array(curve, np.float64, order="C")
    masses = np.array(weights, np.float64, order="C")
    leaders = np.arange(axis.n_bins)
    _join(
        means, masses, plain(axis.cases[: axis.n_bins].copy(), np.float64), axis.least_cases, price, most + 1, leaders
    )
    heads = np.unique(leaders)
    average = axis.cases[: axis.n_bins] @ curve / axis.below[-1]
    reference = heads[((means[heads] - average) ** 2).sum(axis=1).argmin()]
    return [tuple(np.flatnonzero(leaders == head).tolist()) for head in heads if head != reference]


@kernel
def _join(
    means: np.ndarray, masses: np.ndarray, cases: np.ndarray, least: float, price: float, most: int, leaders: np.ndarray
) -> None:
    """Join the two groups that it costs least to join, while that is cheap, and then while any is too small.

    A group is kept in the row of its leader. `means` and `masses` are (levels, scores).
    """
    n_levels = np.ones(len(cases), np.int64)
    for n_groups in range(len(cases), 1, -1):
        lowest = np.inf
        kept = joined = 0
        for second in range(len(cases)):
            for first in range(second * (leaders[second] == second)):
                if leaders[first] != first:
                    continue
                cost = 0.0
                for score in range(means.shape[1]):
                    mass = 1 / (1 / masses[first, score] + 1 / masses[second, score])
                    cost += mass * (means[first, score] - means[second, score]) ** 2 / 2
                size = 1 + (min(n_levels[first], n_levels[second]) - 1) // LEVELS_PER_UNIT_OF_SIZE
                is_due = cost < price * size or n_groups > most or min(cases[first], cases[second]) < least
                if is_due and cost < lowest:
                    lowest = cost
                    kept = first
                    joined = second
        if lowest == np.inf:
            return
        for score in range(means.shape[1]):
            masses[kept, score] += masses[joined, score]
            share = masses[joined, score] / masses[kept, score]
            means[kept, score] += share * (means[joined, score] - means[kept, score])
        cases[kept] += cases[joined]
        n_levels[kept] += n_levels[joined]
        for level in range(len(leaders)):
            if leaders[level] == joined:
                leaders[level] = kept
