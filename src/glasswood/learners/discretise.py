"""Supervised bins: cut a column only where the cut pays for its description (Fayyad and Irani 1993)."""

import numpy as np

from glasswood.jit import kernel, step
from glasswood.learners.bins import BLANK_BIN


@step
def _entropy(cumulative: np.ndarray, start: int, stop: int) -> tuple[float, float, int]:
    """The weight of a run of bins, its entropy in bits, and how many classes it holds."""
    weight = 0.0
    pooled = 0.0
    n_classes = 0
    for label in range(cumulative.shape[1]):
        total = cumulative[stop, label] - cumulative[start, label]
        if total > 1e-9:
            weight = weight + total
            pooled = pooled + total * np.log2(total)
            n_classes = n_classes + 1
    return weight, np.log2(weight) - pooled / weight if weight else 0.0, n_classes


@kernel
def categorise(
    codes: np.ndarray,
    n_bins: np.ndarray,
    is_category: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    most_levels: int,
    cut_price: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of `Categories`, for these rows. `cut_price` is the share of its description that a cut must pay.

    For each column, total the classes in each fine bin, choose the cuts, and join the bins between them.

    codes: (columns, all rows), the fine bins. `n_bins` and `is_category` are (columns,).
    rows: those to count. `labels` and `weights` are (all rows,).
    Returns each fine bin's category (columns, 256), the weights (categories of all columns, classes), where each
    column's categories start (columns + 1,), and whether it has one for blanks (columns,).
    """
    n_slots = 0
    for count in n_bins:
        n_slots += count + 1
    of_code = np.zeros((len(codes), BLANK_BIN + 1), np.uint8)
    counts = np.zeros((n_slots, n_classes))
    starts = np.zeros(len(codes) + 1, np.int64)
    has_blanks = np.zeros(len(codes), np.bool_)
    totals = np.zeros((BLANK_BIN + 1, n_classes))
    masses = np.zeros(BLANK_BIN + 1)
    cumulative = np.zeros((BLANK_BIN + 1, n_classes))
    kept = np.empty(BLANK_BIN + 1, np.bool_)
    for place in range(len(codes)):
        cells = codes[place]
        own = of_code[place]
        n_held = 0
        for row in rows:
            totals[cells[row], labels[row]] += weights[row]
            masses[cells[row]] += weights[row]
        for code in range(n_bins[place]):
            if masses[code]:
                for label in range(n_classes):
                    cumulative[n_held + 1, label] = cumulative[n_held, label] + totals[code, label]
                kept[n_held] = is_category[place] and n_held + 1 < most_levels
                n_held += 1
        if not is_category[place]:
            _mark_cuts(cumulative, kept[:n_held], cut_price)
        last = 0
        held = 0
        commonest = 0
        most = 0.0
        mass = 0.0
        for code in range(n_bins[place]):
            if masses[code] and held and kept[held - 1]:
                last = last + 1
                mass = 0.0
            is_pooled = is_category[place] and not (
                masses[code] and held and kept[held - 1] and code < n_bins[place] - 1
            )
            last -= is_pooled and masses[code] > 0 and held > 0 and kept[held - 1]
            own[code] = 0 if is_pooled else last
            held = held + (masses[code] > 0)
            mass = mass + masses[code]
            if mass > most and not is_category[place]:
                commonest = last
                most = mass
        has_blanks[place] = masses[BLANK_BIN] > 0 and n_held > 0
        own[BLANK_BIN] = last + 1 if has_blanks[place] else commonest
        starts[place + 1] = starts[place] + last + 1 + has_blanks[place]
        for index in range(n_bins[place] + 1):
            code = index if index < n_bins[place] else BLANK_BIN
            for label in range(n_classes):
                counts[starts[place] + own[code], label] += totals[code, label]
                totals[code, label] = 0.0
            masses[code] = 0.0
    return of_code, counts[: starts[-1]], starts, has_blanks


@step
def _mark_cuts(cumulative: np.ndarray, kept: np.ndarray, cut_price: float) -> None:
    """Given the running weight by class of some bins, mark those after which a cut pays."""
    start = 0
    while start < len(kept):
        stop = start + 1
        while stop < len(kept) and not kept[stop - 1]:
            stop += 1
        weight, entropy, n_classes = _entropy(cumulative, start, stop)
        best = -1
        best_gain = 1e-12
        price = 0.0
        for cut in range(start + 1, stop):
            low_weight, low, n_low = _entropy(cumulative, start, cut)
            high_weight, high, n_high = _entropy(cumulative, cut, stop)
            gain = weight * entropy - low_weight * low - high_weight * high
            if gain > best_gain + 1e-10 * weight:
                # Capped below overflow; past a few dozen classes the 2 no longer shows.
                naming = np.log2(3.0 ** min(n_classes, 40) - 2) + max(n_classes - 40, 0) * np.log2(3.0)
                best = cut
                best_gain = gain
                price = np.log2(stop - start - 1.0) + naming - n_classes * entropy + n_low * low + n_high * high
        if best > 0 and best_gain > cut_price * price:
            kept[best - 1] = True
        else:
            start = stop
