"""Which columns the real outcomes support.

A column's whole basis takes one score test, in which each feature counts by its prior variance (Lin 1997). It is
admitted if it passes beside the other columns. Columns that say much the same would each fail that test, so one is
also admitted if it is beyond doubt on its own, and still adds a little beside the others.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from glasswood.data.dataset import Dataset
from glasswood.learners.scorecard.axes import Axis
from glasswood.learners.scorecard.likelihood import Likelihood, State, inverse
from glasswood.learners.scorecard.teacher import Basis, Teacher

LEVEL = 0.05
"""The chance that a column which says nothing passes beside the others."""
MOST_FALSE_PASSES = 1.0
"""In a wide table the level falls, so that about this many pass by luck at most."""
AGAINST_SHARE = 0.15
"""Of the level, for a column whose points would run against its own outcome rates."""
ALONE_SHARE = 0.15
"""Of the level, for the test of a column on its own."""
LEVEL_OF_TWIN = 0.6
LEVEL_OF_TWIN_AGAINST = 0.15
"""Beside the others, for a column that passes on its own."""
FEWEST_EVENTS = 10
THIN_SHARE = 0.05
"""Of the level, for a column whose unusual cases should hold fewer events. Luck would give them huge points."""


class Evidence(NamedTuple):
    chance: float
    """Of so large a statistic from a column that says nothing."""
    pull: np.ndarray
    """The score of each of its weights."""


def evidence_alone(axis: Axis, basis: Basis, null: State, clustering: float) -> Evidence:
    """`null` is the constant model, whose curvature is the same in every case."""
    pull = basis.tables @ axis.totals(null.gradients)
    spread = (basis.tables * axis.cases) @ basis.tables.T
    bend = null.unit_hessian
    mean = spread.trace() * bend.trace()
    half_variance = (spread**2).sum() * (bend**2).sum()
    return Evidence(_chance((pull**2).sum() / clustering, mean, half_variance), pull.ravel())


def unsupported(
    teacher: Teacher,
    alone: dict[Axis, Evidence],
    kept: Collection[Axis],
    n_offered: int,
    leniency: float = 1.0,
) -> set[Axis]:
    """The columns to drop. They go one at a time, weakest first, so that twins cannot excuse each other."""
    n_scores = teacher.weights.shape[1]
    covariance = teacher.covariance.copy()
    weights = teacher.weights.ravel().copy()
    ridges = teacher.ridges.ravel()
    parts = {axis: slice(own.start * n_scores, own.stop * n_scores) for axis, own in teacher.features.items()}
    level = min(LEVEL, MOST_FALSE_PASSES / max(n_offered, 1))

    def shortfall(axis: Axis) -> float:
        """Above 1 where it fails."""
        part = parts[axis]
        precision = inverse(covariance[part, part])
        pull = precision @ weights[part]
        information = precision - np.diag(ridges[part])
        chance = _chance(pull @ pull / teacher.clustering[axis], information.trace(), (information**2).sum())
        agrees = pull @ alone[axis].pull > 0
        beside = chance / (level * (1 if agrees else AGAINST_SHARE))
        on_its_own = max(
            alone[axis].chance / (level * ALONE_SHARE), chance / (LEVEL_OF_TWIN if agrees else LEVEL_OF_TWIN_AGAINST)
        )
        n_events = (axis.cases.sum() - axis.cases.max()) * teacher.event_rate
        return min(beside, on_its_own) / leniency / (THIN_SHARE if n_events < FEWEST_EVENTS else 1)

    dropped: set[Axis] = set()
    while True:
        shortfalls = {axis: shortfall(axis) for axis in parts if axis not in dropped and axis not in kept}
        failing = sorted((axis for axis in shortfalls if shortfalls[axis] > 1), key=lambda axis: -shortfalls[axis])
        if not failing:
            return dropped
        for axis in failing:
            if shortfall(axis) > 1:
                part = parts[axis]
                followers = covariance[:, part] @ inverse(covariance[part, part])
                weights -= followers @ weights[part]
                covariance -= followers @ covariance[part]
                dropped.add(axis)


def _chance(statistic: float, mean: float, half_variance: float) -> float:
    """Of a sum of squared normal scores, by the scaled chi-square with its mean and variance (Satterthwaite 1946)."""
    if mean <= 1e-9 or half_variance <= 0:
        return 1.0
    return float(chdtrc(mean**2 / half_variance, statistic * mean / half_variance))


def design_effects(data: Dataset, truth: Likelihood, axes: list[Axis]) -> dict[Axis, float]:
    """How many of a group's rows it takes to say as much about each column as one independent row (Kish 1965)."""
    if data.groups is None:
        return dict.fromkeys(axes, 1.0)
    groups = np.unique(data.groups, return_inverse=True)[1]
    sizes = np.bincount(groups, data.weights)
    usual_size = float(sizes @ sizes / sizes.sum())

    def likeness(values: np.ndarray) -> float:
        """The correlation between two cases of one group. `values` has a row for each variable."""
        centred = values - (values @ data.weights / data.weights.sum())[:, None]
        own = ((centred**2) @ data.weights).sum()
        shared = sum((np.bincount(groups, each * data.weights) ** 2).sum() for each in centred)
        return float(np.clip((shared - own) / max(own * (usual_size - 1), 1e-300), 0, 1))

    outcome = likeness(truth.targets)
    return {axis: 1 + (usual_size - 1) * outcome * likeness(1.0 * axis.slots[None]) for axis in axes}
