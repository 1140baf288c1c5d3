"""Which way a number's effect runs: up, down, or with one turn where the real outcomes clearly say so."""

from typing import NamedTuple

import numpy as np

from glasswood.jit import kernel, plain, step

PRICE_OF_TURN = 3.0
"""In the real outcomes' log-likelihood, for a curve that the teacher drew and so was not free to chase them."""


class Course(NamedTuple):
    """For each score, an effect runs in its direction up to the edge `turns`, and against it beyond."""

    directions: np.ndarray
    turns: np.ndarray

    def signs(self, cut: int, end: int | None) -> np.ndarray:
        """Of the rise at an edge, or between two. Across the turn either sign will do, which is 0."""
        if end is None:
            return self.directions * np.sign(self.turns - cut)
        return self.directions * (1 * (end <= self.turns) - (cut >= self.turns))


def course_of(smooth: np.ndarray, raw: np.ndarray, weights: np.ndarray, stated: int) -> tuple[Course, np.ndarray]:
    """The course, and the nearest curve to `smooth` that follows it. `raw` judges turns. All are (bins, scores)."""
    n_scores = smooth.shape[1]
    course = Course(np.zeros(n_scores, np.int64), np.zeros(n_scores, np.int64))
    fitted = np.empty((n_scores, len(smooth)))
    arrays = (plain(each.T, np.float64) for each in (smooth, raw, weights))
    _choose_courses(*arrays, stated, PRICE_OF_TURN, course.directions, course.turns, fitted)
    return course, fitted.T


@kernel
def _choose_courses(
    smooth: np.ndarray,
    raw: np.ndarray,
    weights: np.ndarray,
    stated: int,
    price_of_turn: float,
    directions: np.ndarray,
    turns: np.ndarray,
    fitted: np.ndarray,
) -> None:
    """Unimodal regression (Stout 2008): the errors of rising fits from both ends add up to that of each peak.

    The curves are (scores, bins). A valley is a peak of the negated curve.
    """
    n_bins = smooth.shape[1]
    pools = np.empty((3, n_bins))
    errors = np.empty((2, n_bins + 1))
    trial = np.empty(n_bins)
    for score in range(len(smooth)):
        curve = smooth[score]
        own = weights[score]
        _pool(curve, own, 1, 0, 1, n_bins, pools, errors[0], trial)
        _pool(curve, own, -1, 0, 1, n_bins, pools, errors[1], trial)
        directions[score] = stated if stated else 1 if errors[0, n_bins] <= errors[1, n_bins] else -1
        turns[score] = n_bins
        _pool(curve, own, directions[score], 0, 1, n_bins, pools, errors[0], fitted[score])
        if stated:
            continue
        least = _misfit(raw[score], own, fitted[score]) - price_of_turn
        for direction in (1, -1):
            _pool(curve, own, direction, 0, 1, n_bins, pools, errors[0], trial)
            _pool(curve, own, direction, n_bins - 1, -1, n_bins, pools, errors[1], trial)
            turn = 1
            for edge in range(2, n_bins):
                if errors[0, edge] + errors[1, n_bins - edge] < errors[0, turn] + errors[1, n_bins - turn]:
                    turn = edge
            _pool(curve, own, direction, 0, 1, turn, pools, errors[0], trial)
            _pool(curve, own, direction, n_bins - 1, -1, n_bins - turn, pools, errors[1], trial)
            misfit = _misfit(raw[score], own, trial)
            if misfit < least:
                least = misfit
                directions[score] = direction
                turns[score] = turn
                for place in range(n_bins):
                    fitted[score, place] = trial[place]


@step
def _misfit(curve: np.ndarray, weights: np.ndarray, fitted: np.ndarray) -> float:
    total = 0.0
    for place in range(len(curve)):
        total += weights[place] * (curve[place] - fitted[place]) ** 2 / 2
    return total


@step
def _pool(
    curve: np.ndarray,
    weights: np.ndarray,
    direction: int,
    first: int,
    stride: int,
    count: int,
    pools: np.ndarray,
    errors: np.ndarray,
    fitted: np.ndarray,
) -> None:
    """Pool adjacent violators, over `count` bins from the first. `errors[n]` is that of the best fit to n of them.

    The rows of `pools` hold each pool's mean, its weight, and how many bins precede it.
    """
    n_pools = 0
    errors[0] = 0.0
    for taken in range(count):
        mean = curve[first + stride * taken]
        weight = weights[first + stride * taken]
        pools[2, n_pools] = taken
        errors[taken + 1] = errors[taken]
        while n_pools and (pools[0, n_pools - 1] - mean) * direction > 0:
            n_pools -= 1
            share = pools[1, n_pools] / (weight + pools[1, n_pools])
            errors[taken + 1] += share * weight * (mean - pools[0, n_pools]) ** 2
            mean += share * (pools[0, n_pools] - mean)
            weight += pools[1, n_pools]
        pools[0, n_pools] = mean
        pools[1, n_pools] = weight
        n_pools += 1
    for taken in range(count - 1, -1, -1):
        n_pools -= taken < pools[2, n_pools - 1]
        fitted[first + stride * taken] = pools[0, n_pools - 1]
