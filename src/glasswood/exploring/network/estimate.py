"""From the items' correlations to a network and its communities."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from glasswood.exploring.network.communities import communities
from glasswood.exploring.network.lasso import Path, lasso_path
from glasswood.exploring.questionnaires.items import LEAST_PAIRS, correlations

CHANCE_LEVEL = 0.01
_LEAST_EIGENVALUE = 0.05


class GaussianGraph(NamedTuple):
    weights: np.ndarray
    path: Path
    matrix: np.ndarray
    """The correlations that were fitted."""
    n_rows: float
    """The mean number of rows behind a correlation."""
    is_repaired: bool
    is_noise: np.ndarray

    def communities(self) -> np.ndarray:
        """Modularity splits even the network of a single trait, so the correlations must show a split too."""
        found = communities(self.weights)
        linked = np.flatnonzero(found)
        plain = self.matrix[np.ix_(linked, linked)] - np.eye(len(linked))
        if found.max() > 1 and communities(plain).max() == 1:
            return communities(self.weights, is_split=False)
        return found


@dataclass(frozen=True)
class Estimator:
    gamma: float
    screen: bool

    def __call__(self, sums: np.ndarray) -> GaussianGraph | None:
        """From `pair_sums`. None if a correlation is undefined."""
        matrix = correlations(sums)
        counts = sums[0]
        if np.isnan(matrix).any() or counts.min() < LEAST_PAIRS:
            return None
        np.fill_diagonal(matrix, 1)
        is_noise = _is_noise(matrix, counts) if self.screen else np.zeros(len(matrix), bool)
        n_rows = float(counts[np.triu_indices(len(counts), 1)].mean())
        eigenvalues, vectors = np.linalg.eigh(matrix)
        if is_repaired := bool(eigenvalues[0] < -1e-8):
            # Raised only to zero, an eigenvalue would pass for an exact dependency, which the lasso fits with edges.
            matrix = vectors * np.maximum(eigenvalues, max(-eigenvalues[0], _LEAST_EIGENVALUE)) @ vectors.T
            matrix = (matrix + matrix.T) / (2 * np.sqrt(np.outer(np.diag(matrix), np.diag(matrix))))
            np.fill_diagonal(matrix, 1)
        path = lasso_path(matrix, n_rows, self.gamma)
        weights = np.where(is_noise | is_noise[:, None], 0, path.partials)
        return GaussianGraph(weights, path, matrix, n_rows, is_repaired, is_noise)


def _is_noise(matrix: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Whether neither an item's largest correlation nor the sum of their squares is beyond chance.

    With many rows EBIC picks a penalty so low that pure noise gets a few edges. The largest is tested with
    Bonferroni's correction, and the sum with Satterthwaite's approximation, since the others correlate.
    """
    others = len(matrix) - 1
    squares = (matrix - np.eye(len(matrix))) ** 2
    statistics = squares * (counts - 1)
    scale = 1 + (squares.sum() - 2 * squares.sum(axis=1)) / others
    by_largest = others * chdtrc(1, statistics.max(axis=1))
    by_sum = chdtrc(others / scale, statistics.sum(axis=1) / scale)
    return np.minimum(by_largest, by_sum) > CHANCE_LEVEL
