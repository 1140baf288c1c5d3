"""The classical test of whether some terms add to a linear model."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.special import chdtrc, fdtrc
from sklearn.linear_model import LogisticRegression

NEGLIGIBLE = 1e-8
"""What is left of a term of unit length that others determine is rounding."""
FAINT_PENALTY = 1e-6
"""It keeps the weights of parted classes finite, and moves no other fit."""


class AddedTerms(NamedTuple):
    name: str
    statistic: float
    n_terms: int
    """The degrees of freedom that were added."""
    residual_freedom: int | None
    """None for chi-square."""
    p_value: float


def added_terms(base: np.ndarray, full: np.ndarray, y: np.ndarray, clusters: np.ndarray | None) -> AddedTerms | None:
    """The designs have a row for each case, and `y` is whole for two classes. None where there is nothing to test."""
    known = _basis(np.column_stack([np.ones(len(y)), base]))
    terms = _basis(full)
    added = terms - known @ (known.T @ terms)
    directions, lengths, _ = np.linalg.svd(added, full_matrices=False)
    added = directions[:, lengths > NEGLIGIBLE]
    n_terms = added.shape[1]
    freedom = len(y) - known.shape[1] - n_terms
    if not n_terms or freedom < 1:
        return None
    left = y - known @ (known.T @ y)
    if clusters is not None:
        return _by_cluster(added, left, clusters)
    if y.dtype.kind != "f":
        gain = max(_deviance(known, y) - _deviance(np.hstack([known, added]), y), 0.0)
        return AddedTerms("likelihood-ratio test", gain, n_terms, None, float(chdtrc(n_terms, gain)))
    explained = added.T @ left
    errors = left - added @ explained
    # Where nothing is left to explain, rounding must not pass for a finding.
    noise = max(errors @ errors, NEGLIGIBLE**2 * (y @ y))
    f = float(explained @ explained / n_terms / (noise / freedom))
    return AddedTerms("F test", f, n_terms, freedom, float(fdtrc(n_terms, freedom, f)))


def _basis(design: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(design, axis=0)
    return orth(design[:, lengths > 0] / lengths[lengths > 0], NEGLIGIBLE)


def _deviance(basis: np.ndarray, y: np.ndarray) -> float:
    design = basis * np.sqrt(len(y))
    fit = LogisticRegression(alpha=FAINT_PENALTY, fit_intercept=False, solver="newton-cholesky").fit(design, y)
    return float(2 * np.logaddexp(0, (1 - 2 * y) * fit.decision_function(design)).sum())


def _by_cluster(added: np.ndarray, left: np.ndarray, clusters: np.ndarray) -> AddedTerms | None:
    """Hotelling's test that each cluster's pull on the added terms is zero on average."""
    codes = np.unique(clusters, return_inverse=True)[1]
    pulls = np.column_stack([np.bincount(codes, term * left) for term in added.T])
    n_clusters, n_terms = pulls.shape
    freedom = n_clusters - n_terms
    if freedom < 1:
        return None
    mean = pulls.mean(axis=0)
    distance = n_clusters * mean @ np.linalg.pinv(np.atleast_2d(np.cov(pulls.T))) @ mean
    f = float(distance * freedom / (n_terms * (n_clusters - 1)))
    return AddedTerms("cluster-robust F test", f, n_terms, freedom, float(fdtrc(n_terms, freedom, f)))
