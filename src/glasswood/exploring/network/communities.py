"""Communities by short random walks, after Pons and Latapy (2005).

Nodes from which a walk ends in the same places are merged by Ward's method, and the merging is cut where modularity
is highest. Nothing is drawn at random.
"""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

STEPS = 4


def communities(weights: np.ndarray, *, is_split: bool = True) -> np.ndarray:
    """Numbered from 1 in the nodes' order, with 0 for a node without edges. Unless split, each piece is one."""
    sizes = np.abs(weights) / (np.abs(weights).max(initial=0) or 1)
    n_pieces, pieces = connected_components(csr_array(sizes), directed=False)
    leaders, total = np.full(len(sizes), -1), sizes.sum()
    for piece in range(n_pieces):
        own = np.flatnonzero(pieces == piece)
        if len(own) > 1:
            leaders[own] = own[_leaders(sizes[np.ix_(own, own)], total)] if is_split else own[0]
    return np.where(leaders < 0, 0, np.searchsorted(np.unique(leaders[leaders >= 0]), leaders) + 1)


def modularity(weights: np.ndarray, groups: np.ndarray) -> float:
    if not weights.any():
        return np.nan
    shares = np.abs(weights) / np.abs(weights).sum()
    return float(shares[groups == groups[:, None]].sum() - (np.bincount(groups, shares.sum(axis=1)) ** 2).sum())


def _leaders(sizes: np.ndarray, total: float) -> np.ndarray:
    """For one connected piece, the first node of each node's community."""
    strengths = sizes.sum(axis=1)
    # A loop at each node lets a walk rest, without which neighbours in a chain would look unalike.
    resting = sizes + np.diag(strengths / np.count_nonzero(sizes, axis=1))
    totals = resting.sum(axis=1)
    profiles = np.linalg.matrix_power(resting / totals[:, None], STEPS) / np.sqrt(totals)
    products = profiles @ profiles.T
    squares = np.diag(products) + np.diag(products)[:, None] - 2 * products
    merges = linkage(np.sqrt(squares[np.triu_indices(len(sizes), 1)].clip(0)), "ward")
    excess = sizes - np.outer(strengths, strengths) / total
    leaders, firsts = np.arange(len(sizes)), list(range(len(sizes)))
    best, best_score, score = leaders.copy(), 0.0, 0.0
    for pair in merges[:, :2].astype(int).tolist():
        kept, gone = sorted(firsts[each] for each in pair)
        firsts.append(kept)
        score += excess[kept, gone]
        excess[kept] += excess[gone]
        excess[:, kept] += excess[:, gone]
        leaders[leaders == gone] = kept
        if score >= best_score - 1e-12 * total:
            best, best_score = leaders.copy(), score
    return best
