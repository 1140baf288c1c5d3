"""Alpha and omega, from a covariance matrix."""

import numpy as np

from glasswood.exploring.questionnaires.extraction import principal_axes
from glasswood.exploring.questionnaires.items import correlations, covariances, pair_sums
from glasswood.scoring.intervals import Estimate, t_quantile

JACKKNIFE_PARTS = 100
JACKKNIFE_CELLS = 40_000
"""A long scale gets fewer parts, down to 20, as each costs a factor analysis."""


def alpha(covariance: np.ndarray) -> float:
    n_items = len(covariance)
    total = covariance.sum()
    is_defined = n_items > 1 and total > 1e-12 * np.trace(covariance)
    return float(n_items / (n_items - 1) * (1 - np.trace(covariance) / total)) if is_defined else np.nan


def one_factor(matrix: np.ndarray) -> np.ndarray:
    """Standardised loadings, of which most are positive. They are NaN for two items, which do not determine them."""
    if len(matrix) < 3 or np.isnan(matrix).any():
        return np.full(len(matrix), np.nan)
    return mostly_positive(principal_axes(matrix, 1)[:, 0])


def mostly_positive(loadings: np.ndarray) -> np.ndarray:
    return -loadings if (np.sign(loadings).sum() or loadings[0]) < 0 else loadings


def omega(sums: np.ndarray) -> float:
    """McDonald's, for the items in their own units and as keyed, so that a wrong key lowers it."""
    loadings = np.clip(one_factor(correlations(sums)), -1, 1)
    variances = np.diag(covariances(sums))
    common = (loadings @ np.sqrt(np.maximum(variances, 0))) ** 2
    total = common + (1 - loadings**2) @ variances
    return float(common / total) if total > 0 else np.nan


def reliabilities(values: np.ndarray, seed: int) -> tuple[Estimate, Estimate]:
    """Alpha and omega of centred items.

    The intervals are a jackknife's, which assumes no normal answers, on log(1 - coefficient), where errors are even.
    """

    def both(sums: np.ndarray) -> np.ndarray:
        return np.array([alpha(covariances(sums)), omega(sums)])

    n_parts = min(len(values), int(np.clip(JACKKNIFE_CELLS // values.shape[1] ** 2, 20, JACKKNIFE_PARTS)))
    whole = pair_sums(values)
    parts = np.array_split(np.random.default_rng(seed).permutation(len(values)), n_parts)
    found = both(whole)
    others = np.array([both(whole - pair_sums(values[part])) for part in parts])
    errors = np.log(np.maximum(1 - others, 1e-12)).std(axis=0) * np.sqrt(n_parts - 1)
    spread = np.exp(np.minimum(t_quantile(n_parts - 1) * errors, 50))
    low = np.maximum(1 - (1 - found) * spread, [-np.inf, 0])
    high = 1 - (1 - found) / spread
    first, second = np.column_stack([found, low, high]).tolist()
    return Estimate(*first), Estimate(*second)
