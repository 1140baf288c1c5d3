"""Common factors of a correlation matrix, by statsmodels."""

import numpy as np
from scipy.stats import ortho_group
from statsmodels.multivariate.factor import Factor
from statsmodels.multivariate.factor_rotation import rotate_factors

ROTATIONS = ("oblimin", "varimax", "none")
ROTATION_STARTS = 10
MOST_STEPS = 500
SINGULAR = 1e-8


def principal_axes(matrix: np.ndarray, n_factors: int) -> np.ndarray:
    """Loadings by iterated principal axes, which converge on the least-squares ("minres") solution."""
    is_regular = bool(np.linalg.eigvalsh(matrix)[0] > SINGULAR) and not np.allclose(matrix, np.eye(len(matrix)))
    return np.asarray(Factor(corr=matrix, n_factor=n_factors, smc=is_regular).fit(MOST_STEPS, 1e-6).loadings)


def has_settled(matrix: np.ndarray, loadings: np.ndarray) -> bool:
    """At the solution, the loadings are eigenvectors of the matrix with their communalities on its diagonal."""
    residuals = matrix - loadings @ loadings.T
    np.fill_diagonal(residuals, 0)
    return bool(np.abs(residuals @ loadings).max() < 1e-3)


def rotated(loadings: np.ndarray, rotation: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The pattern and the factors' correlations: largest factor first, and each with mostly positive loadings."""
    n_factors = loadings.shape[1]
    between = np.eye(n_factors)
    if n_factors > 1 and rotation != "none":
        # The search can stop at a local optimum, so the best of several starts is kept.
        starts = [between, *ortho_group.rvs(n_factors, ROTATION_STARTS - 1, random_state=seed)]
        if rotation == "varimax":
            lengths = np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), SINGULAR)  # Kaiser's normalisation
            found = [rotate_factors(loadings / lengths, "varimax", T=start)[0] for start in starts]
            loadings = max(found, key=lambda each: (each**2).var(axis=0).sum()) * lengths
        else:
            pairs = [rotate_factors(loadings, "quartimin", T=start, max_tries=2000) for start in starts]
            loadings, turn = min(pairs, key=lambda pair: ((pair[0] ** 2).sum(axis=1) ** 2).sum() - (pair[0] ** 4).sum())
            between = turn.T @ turn
    order = np.argsort(-explained(loadings, between))
    signs = np.where(loadings.sum(axis=0) < 0, -1, 1)
    return (loadings * signs)[:, order], (between * np.outer(signs, signs))[np.ix_(order, order)]


def explained(loadings: np.ndarray, between: np.ndarray) -> np.ndarray:
    """Each factor's share of the items' variance."""
    return np.diag(between @ loadings.T @ loadings) / len(loadings)
