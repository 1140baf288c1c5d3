"""Sammon's mapping (Sammon 1969): a layout that keeps short distances most faithfully."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

MOST_STEPS = 500
TWINS = 1e-9
"""Rows nearer than this share of the longest distance are one point."""


def sammon_stress(distances: np.ndarray, drawn: np.ndarray) -> float:
    """From each pair's true and drawn distance. Twins, for which it is not defined, are left out."""
    apart = distances > 0
    return float((np.square(distances - drawn)[apart] / distances[apart]).sum() / distances.sum())


def sammon(distances: np.ndarray, start: np.ndarray, tolerance: float, seed: int) -> np.ndarray:
    """The layout of least stress near `start`. Twins are merged into a heavier point, so they coincide."""
    unit = distances.max()
    point_of_row = connected_components(distances <= TWINS * unit, directed=False)[1]
    _, firsts, counts = np.unique(point_of_row, return_index=True, return_counts=True)
    wanted = distances[np.ix_(firsts, firsts)] / unit
    pairs = np.outer(counts, counts)
    weights = np.divide(pairs, wanted, out=np.zeros_like(wanted), where=wanted > 0) / (pairs * wanted).sum()
    # Near pairs weigh so much that plain descent crawls. In the basis of the weights' Laplacian, it does not.
    basis = cholesky(np.diag(weights.sum(axis=1)) - weights + 1 / np.square(wanted).sum())

    def layout(position: np.ndarray) -> np.ndarray:
        return solve_triangular(basis, position.reshape(len(firsts), -1), check_finite=False)

    def stress_and_slope(position: np.ndarray) -> tuple[float, np.ndarray]:
        points = layout(position)
        drawn = cdist(points, points)
        errors = drawn - wanted
        pulls = weights * errors
        stress = np.vdot(pulls, errors)
        pulls /= np.maximum(drawn, TWINS**2, out=drawn)
        slope = 4 * (pulls.sum(axis=1)[:, None] * points - pulls @ points)
        return stress, solve_triangular(basis, slope, trans="T", check_finite=False).ravel()

    # Distinct rows that start on one spot would have no direction in which to part.
    nudged = start[firsts] / unit + np.random.default_rng(seed).normal(0, 1e-7, (len(firsts), start.shape[1]))
    options = {"maxiter": MOST_STEPS, "ftol": tolerance / 100, "gtol": 0}
    found = minimize(stress_and_slope, (basis @ nudged).ravel(), jac=True, method="L-BFGS-B", options=options)
    points = layout(found.x)[point_of_row] * unit
    return points - points.mean(axis=0)
