"""Where to put a block's cuts, or the knots of its sliding scale, so that few of them follow a curve closely.

Knots are added one at a time where they gain most, and after each the others move to their best places. A trial costs
a few operations for each knot, whatever the number of bins, since every sum over bins is a difference of running sums.
"""

from typing import NamedTuple

import numpy as np

from glasswood.jit import kernel, plain, step
from glasswood.learners.scorecard.axes import Axis

CASES_ON_SLOPE = 2
"""Times a row's least. A steeper slope is a step, and bands show that better."""
ODDNESS_CHARGE = 0.3
"""The share of a piece's price that a knot pays for each unit of its edge's oddness."""

WEIGHT, FIRST_MOMENT, SECOND_MOMENT, TOTAL, TOTAL_MOMENT = range(5)
"""The running sums: of each bin's weight w, then of w x, w x², w y and w x y, for its centre x and the curve's y."""


class Knots(NamedTuple):
    edges: list[int]
    slides: bool
    gain: float
    """In log-likelihood over a flat curve, less the prices."""


def place_knots(
    axis: Axis,
    curve: np.ndarray,
    weights: np.ndarray,
    price: float,
    most_pieces: int,
    *,
    slides: bool,
    tails: bool = False,
) -> Knots:
    """A piece is a step or a slope. `curve` and `weights` are (bins, scores).

    With `tails`, the outermost knots need no cases of their own.
    """
    if slides:
        origin = axis.centres[axis.typical]
        span = axis.edges[-1] - axis.edges[0]
        positions = (axis.edges - origin) / span
        centres = (axis.centres - origin) / span
    else:
        positions = np.zeros(axis.n_bins + 1)
        centres = positions[1:]
    centred = (curve - (curve * weights).sum(axis=0) / weights.sum(axis=0)) * weights
    column = centres[:, None]
    sums = np.zeros((axis.n_bins + 1, weights.shape[1], 5))
    sums[1:] = np.stack([weights, weights * column, weights * column**2, centred, centred * column], -1).cumsum(axis=0)
    # How many cases lie below the middle of each pair of edges, and so are nearer to the lower as a knot.
    nearer = plain(axis.nearer_cases if slides else np.zeros((1, 1)), np.float64)
    if tails:
        nearer = nearer.clip(axis.least_cases, axis.below[-1] - axis.least_cases)
    charges = price * ODDNESS_CHARGE * axis.oddness
    knots = np.zeros(most_pieces + slides, np.int64)
    n_knots, gain = _search(sums, positions, axis.below, nearer, axis.least_cases, charges, price, slides, knots)
    return Knots(knots[:n_knots].tolist(), slides, gain)


@kernel
def _search(
    sums: np.ndarray,
    positions: np.ndarray,
    below: np.ndarray,
    nearer: np.ndarray,
    least: float,
    charges: np.ndarray,
    price: float,
    slides: bool,
    knots: np.ndarray,
) -> tuple[int, float]:
    """Fill `knots`, and return their number and their gain. `sums` is (edges, scores, 5); the rest are by edge."""
    held = np.zeros(len(knots), np.int64)
    trial = np.zeros(len(knots), np.int64)
    n_held = 0
    n_best = 0
    best = 0.0
    while n_held < len(knots):
        gain = -np.inf
        if slides and not n_held:
            for low in range(len(positions) - 1):
                for high in range(low + 1, len(positions)):
                    trial[0] = low
                    trial[1] = high
                    tried = _slide_gain(sums, positions, below, nearer, least, charges, trial, 2)
                    if tried > gain:
                        gain = tried
                        held[0] = low
                        held[1] = high
            n_held = 2
        else:
            gain = _insert(sums, positions, below, nearer, least, charges, slides, held, n_held, trial)
            n_held += 1
        if gain == -np.inf:
            break
        before = -np.inf
        while n_held > 1 + slides and gain > before + 1e-9 * abs(gain):
            before = gain
            for moved in range(n_held):
                for place in range(moved, n_held - 1):
                    held[place] = held[place + 1]
                gain = _insert(sums, positions, below, nearer, least, charges, slides, held, n_held - 1, trial)
        gain -= price * (n_held - slides)
        if gain > best:
            best = gain
            n_best = n_held
            for place in range(n_held):
                knots[place] = held[place]
        elif n_held > n_best + 1 + slides * (not n_best):  # A bump needs two pieces, so one may fail first.
            break
    return n_best, best


@step
def _insert(
    sums: np.ndarray,
    positions: np.ndarray,
    below: np.ndarray,
    nearer: np.ndarray,
    least: float,
    charges: np.ndarray,
    slides: bool,
    knots: np.ndarray,
    n_knots: int,
    trial: np.ndarray,
) -> float:
    """Add the best knot to the first `n_knots`, keeping them in order, and return the gain of them all."""
    best = -np.inf
    chosen = 0
    place = 0
    for index in range(n_knots):
        trial[index + 1] = knots[index]
    for edge in range(len(positions)):
        if place < n_knots and knots[place] == edge:
            trial[place] = edge
            place += 1
            continue
        trial[place] = edge
        if slides:
            gain = _slide_gain(sums, positions, below, nearer, least, charges, trial, n_knots + 1)
        else:
            gain = _band_gain(sums, below, least, charges, trial, n_knots + 1)
        if gain > best:
            best = gain
            chosen = edge
    while n_knots and knots[n_knots - 1] > chosen:
        knots[n_knots] = knots[n_knots - 1]
        n_knots -= 1
    knots[n_knots] = chosen
    return best


@step
def _band_gain(
    sums: np.ndarray, below: np.ndarray, least: float, charges: np.ndarray, cuts: np.ndarray, n_cuts: int
) -> float:
    gain = 0.0
    low = 0
    for index in range(n_cuts + 1):
        high = cuts[index] if index < n_cuts else len(below) - 1
        if below[high] - below[low] < least:
            return -np.inf
        for score in range(sums.shape[1]):
            total = sums[high, score, TOTAL] - sums[low, score, TOTAL]
            gain += total**2 / (sums[high, score, WEIGHT] - sums[low, score, WEIGHT] + 1e-12) / 2
        gain -= charges[low] * (index > 0)
        low = high
    return gain


@step
def _slide_gain(
    sums: np.ndarray,
    positions: np.ndarray,
    below: np.ndarray,
    nearer: np.ndarray,
    least: float,
    charges: np.ndarray,
    knots: np.ndarray,
    n_knots: int,
) -> float:
    """Least squares for the value at each knot. Its equations are tridiagonal, so one forward sweep gives the gain."""
    gain = 0.0
    passed = 0.0
    for index in range(n_knots):
        is_last = index == n_knots - 1
        reached = below[-1] if is_last else nearer[knots[index], knots[index + 1]]
        if reached - passed < least or not (is_last or positions[knots[index + 1]] > positions[knots[index]]):
            return -np.inf
        if not is_last and below[knots[index + 1]] - below[knots[index]] < CASES_ON_SLOPE * least:
            return -np.inf
        passed = reached
        gain -= charges[knots[index]]
    for score in range(sums.shape[1]):
        pivot = sums[knots[0], score, WEIGHT]
        pull = sums[knots[0], score, TOTAL]
        for index in range(n_knots - 1):
            low = knots[index]
            high = knots[index + 1]
            start = positions[low]
            width = positions[high] - start
            weight = sums[high, score, WEIGHT] - sums[low, score, WEIGHT]
            moment = sums[high, score, FIRST_MOMENT] - sums[low, score, FIRST_MOMENT]
            square = sums[high, score, SECOND_MOMENT] - sums[low, score, SECOND_MOMENT]
            total = sums[high, score, TOTAL] - sums[low, score, TOTAL]
            # Sums of w t, w t² and w y t, where t runs from 0 at the lower knot to 1 at the upper.
            along = (moment - start * weight) / width
            along_squared = (square - 2 * start * moment + start**2 * weight) / width**2
            along_total = (sums[high, score, TOTAL_MOMENT] - sums[low, score, TOTAL_MOMENT] - start * total) / width
            pivot = max(pivot + weight - 2 * along + along_squared, 1e-9)
            pull += total - along_total
            gain += pull**2 / pivot / 2
            shared = along - along_squared
            pull = along_total - shared * pull / pivot
            pivot = along_squared - shared**2 / pivot
        pivot = max(pivot + sums[-1, score, WEIGHT] - sums[knots[n_knots - 1], score, WEIGHT], 1e-9)
        pull += sums[-1, score, TOTAL] - sums[knots[n_knots - 1], score, TOTAL]
        gain += pull**2 / pivot / 2
    return gain
