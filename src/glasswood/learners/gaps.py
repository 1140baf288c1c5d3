"""The gap between nearly equal columns, such as the times of opening and closing, where it bears on the target.

On standardised columns a gap is tiny and needs huge weights, so any ridge penalty loses it.
"""

import numpy as np
from scipy.special import chdtri

from glasswood.data.dataset import Dataset

WIDEST_GAP = 0.02
"""In standard deviations of its columns. A ridge penalty finds a wider one by itself."""
ROUNDING = 1e-11
"""A narrower one is the arithmetic's own."""
FALSE_FINDS = 0.001
"""Most gaps are noise, as that of a rounded total from its parts is, and are better left to the penalty."""
MOST_TERMS = 1000


def with_telling_gaps(features: np.ndarray, data: Dataset) -> np.ndarray | None:
    """A change of basis that stretches each such gap to a column's spread, or None if there is none.

    features: (rows, terms), centred and scaled. Returns (terms, directions), without those in which no row differs.
    """
    if not 1 < features.shape[1] <= MOST_TERMS:
        return None
    n_cases = data.weights.sum()
    root = np.sqrt(data.weights / n_cases)[:, None]
    weighted = features * root
    variances, axes = np.linalg.eigh(weighted.T @ weighted)
    is_narrow = variances < WIDEST_GAP**2
    narrow = axes[:, is_narrow]
    if not narrow.size:
        return None
    # Squaring lost the narrowest gaps' digits, so they are measured again on the rows.
    gaps, spreads, turn = np.linalg.svd(weighted @ narrow, full_matrices=False)
    outcomes = data.y[:, None] if data.target.is_numeric else np.eye(data.target.n_outputs)[data.y]
    outcomes = (outcomes - np.average(outcomes, axis=0, weights=data.weights)) * root
    correlations = gaps.T @ outcomes / np.maximum(np.linalg.norm(outcomes, axis=0), ROUNDING)
    least = chdtri(1, FALSE_FINDS / correlations.size)
    is_telling = (n_cases * np.square(correlations).max(axis=1) > least) & (spreads > ROUNDING)
    if not is_telling.any():
        return None
    stretched = narrow @ turn.T / np.where(is_telling, spreads, 1)
    return np.hstack([axes[:, ~is_narrow], stretched[:, spreads > ROUNDING]])
