"""Supervised bins: cut a column only where the cut pays for its description (Fayyad and Irani 1993)."""

import numpy as np

from glasswood.jit import kernel, step


@step
def _entropy(cumulative: np.ndarray, start: int, stop: int) -> tuple[float, float, int]:
    """The weight of a run of bins, its entropy in bits, and how many classes it holds."""
    weight, pooled, n_classes = 0.0, 0.0, 0
    for label in range(cumulative.shape[1]):
        total = cumulative[stop, label] - cumulative[start, label]
        if total > 1e-9:
            weight, pooled, n_classes = weight + total, pooled + total * np.log2(total), n_classes + 1
    return weight, np.log2(weight) - pooled / weight if weight else 0.0, n_classes


@kernel
def worthwhile_cuts(totals: np.ndarray) -> np.ndarray:
    """Given each bin's weight by class, whether to keep the cut that follows it."""
    cumulative, kept = np.zeros((len(totals) + 1, totals.shape[1])), np.zeros(len(totals), np.bool_)
    for index in range(len(totals)):
        for label in range(totals.shape[1]):
            cumulative[index + 1, label] = cumulative[index, label] + totals[index, label]
    start = 0
    while start < len(totals):
        stop = start + 1
        while stop < len(totals) and not kept[stop - 1]:
            stop += 1
        weight, entropy, n_classes = _entropy(cumulative, start, stop)
        best, best_gain, price = -1, 1e-12, 0.0
        for cut in range(start + 1, stop):
            low_weight, low, n_low = _entropy(cumulative, start, cut)
            high_weight, high, n_high = _entropy(cumulative, cut, stop)
            gain = weight * entropy - low_weight * low - high_weight * high
            if gain > best_gain + 1e-10 * weight:
                # Capped below overflow; past a few dozen classes the 2 no longer shows.
                naming = np.log2(3.0 ** min(n_classes, 40) - 2) + max(n_classes - 40, 0) * np.log2(3.0)
                best, best_gain = cut, gain
                price = np.log2(stop - start - 1.0) + naming - n_classes * entropy + n_low * low + n_high * high
        if best > 0 and best_gain > price:
            kept[best - 1] = True
        else:
            start = stop
    return kept
