"""Finding a leaf's best split from its statistics, and deciding whether the rows so far suffice to make it."""

import numpy as np

from glasswood.jit import inner_step, step
from glasswood.learners.hoeffding.state import (
    HIGH,
    LEVEL_ROOM,
    LEVELS,
    LOW,
    MEAN,
    NONE,
    OFFSET,
    SQUARES,
    WEIGHT,
)

N_CUTS = 10
LEAST_SHARE = 0.01
LEAST_FOR_A_MEAN = 30.0
GAIN, BEST_CUT, BEST_BLANK_SIDE, RUNNER_UP = range(4)


@inner_step
def _spread(weight: float) -> float:
    return weight * np.log(weight) if weight > 1e-9 else 0.0


@inner_step
def entropy(first: np.ndarray, second: np.ndarray, sign: float) -> tuple[float, float]:
    """Of the class weights `first + sign * second`: the entropy in nats times their total, and that total."""
    total = parts = 0.0
    for label in range(len(first)):
        weight = max(first[label] + sign * second[label], 0.0)
        total += weight
        parts += _spread(weight)
    return _spread(total) - parts, total


@inner_step
def _normal_share(deviations: float) -> float:
    """The normal distribution function to within 0.001, which is closer than any column follows it."""
    squared = min(deviations * deviations, 100.0)
    slope = min(max(deviations, -10.0), 10.0) * (0.798 + squared * (0.12 + 0.02 * squared))
    return 0.5 + 0.5 * slope / np.sqrt(1 + slope * slope)


@inner_step
def _purity(left: np.ndarray, observed: np.ndarray, total: float) -> tuple[float, float]:
    """Gini's measure, which ranks a column's cuts without logarithms; and the share that goes left."""
    weight = on_left = on_right = 0.0
    for label in range(len(left)):
        weight += left[label]
        on_left += left[label] ** 2
        on_right += (observed[label] - left[label]) ** 2
    return on_left / weight + on_right / (total - weight), weight / total


@inner_step
def fill_left(
    statistics: np.ndarray, observed: np.ndarray, start: int, room: int, cut: float, blank_side: int, left: np.ndarray
) -> None:
    """The weight of each class that goes left. For a number, it is that of a normal curve within the range seen."""
    for label in range(len(left)):
        own = statistics[1 + label, start:]
        if cut == np.inf or not own[WEIGHT]:
            left[label] = own[WEIGHT]
        elif room:
            left[label] = own[LEVELS + int(cut)]
        elif cut < own[LOW] or cut >= own[HIGH]:
            left[label] = own[WEIGHT] * (cut >= own[HIGH])
        else:
            left[label] = own[WEIGHT] * _normal_share(
                (cut - own[MEAN]) * np.sqrt(own[WEIGHT] / (own[SQUARES] + 1e-300))
            )
        if not blank_side:
            left[label] += observed[label] - own[WEIGHT]


@step
def best_split(
    statistics: np.ndarray, observed: np.ndarray, layout: np.ndarray, left: np.ndarray, found: np.ndarray
) -> int:
    """The best column, or NONE. `found` takes its gain in nats over all rows, and that of the next best column."""
    before, total = entropy(observed, observed, 0.0)
    best_column = NONE
    found[GAIN] = 0.0
    found[RUNNER_UP] = 0.0
    for column in range(len(layout)):
        start = layout[column, OFFSET]
        room = layout[column, LEVEL_ROOM]
        if start == NONE or not statistics[0, start + WEIGHT]:
            continue
        pooled = statistics[0, start:]
        low = 0.0
        span = 0.0
        has_blanks = pooled[WEIGHT] < total * (1 - 1e-9)
        if not room:
            # Cuts are spread where the rows are, so that one far value does not draw them all away.
            reach = 3 * np.sqrt(pooled[SQUARES] / pooled[WEIGHT])
            low = max(pooled[LOW], pooled[MEAN] - reach)
            span = min(pooled[HIGH], pooled[MEAN] + reach) - low
        # Cuts are short decimals, so that the cut that is printed is the cut that runs.
        exponent = int(np.floor(np.log10(span) - 1.49)) if span > 1e-290 else 0
        up = 10.0 ** max(exponent, 0)
        down = 10.0 ** max(-exponent, 0)
        own_purity = 0.0
        own_cut = 0.0
        own_side = 0
        for index in range(-int(has_blanks), room if room else N_CUTS * (span > 1e-290)):
            if index >= 0 and room and pooled[LEVELS + index] < LEAST_SHARE * total:
                continue
            cut = np.inf if index < 0 else float(index)
            if index >= 0 and not room:
                cut = np.floor((low + span * (index + 1) / (N_CUTS + 1)) * (down / up) + 0.500013) * up / down + 0.0
            for side in range(1, -1 if has_blanks and index >= 0 else 0, -1):
                fill_left(statistics, observed, start, room, cut, side, left)
                purity, share = _purity(left, observed, total)
                if purity > own_purity * (1 + 1e-12) and LEAST_SHARE <= share <= 1 - LEAST_SHARE:
                    own_purity = purity
                    own_cut = cut
                    own_side = side if has_blanks else int(share < 0.5)
        if not own_purity:
            continue
        fill_left(statistics, observed, start, room, own_cut, own_side, left)
        own_gain = before - entropy(left, left, 0.0)[0] - entropy(observed, left, -1.0)[0]
        if own_gain > found[GAIN] * (1 + 1e-9):
            best_column = column
            found[RUNNER_UP] = found[GAIN]
            found[GAIN] = own_gain
            found[BEST_CUT] = own_cut
            found[BEST_BLANK_SIDE] = own_side
        else:
            found[RUNNER_UP] = max(found[RUNNER_UP], own_gain)
    return best_column


@step
def n_present(observed: np.ndarray) -> int:
    count = 0
    for weight in observed:
        count += weight > 0
    return count


@step
def is_settled(found: np.ndarray, total: float, n_classes: int, delta: float, tie: float) -> bool:
    """Hoeffding's bound: the best column leads by more than chance could, or the lead is too small to matter."""
    bound = np.log2(n_classes) * np.sqrt(np.log(1 / delta) / (2 * total))
    return bound < tie or (found[GAIN] - found[RUNNER_UP]) / total / np.log(2) > bound


@step
def mean_shift(statistics: np.ndarray, start: int) -> float:
    """Half the chi-squared of the classes' means. Unlike a gain from normal curves, it holds for heavy tails too."""
    pooled = statistics[0, start:]
    between = 0.0
    for label in range(1, len(statistics)):
        own = statistics[label, start:]
        if own[WEIGHT] >= LEAST_FOR_A_MEAN:
            between += own[WEIGHT] * (own[MEAN] - pooled[MEAN]) ** 2
    return between * pooled[WEIGHT] / pooled[SQUARES] / 2
