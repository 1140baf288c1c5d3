"""Communities by short random walks, after Pons and Latapy (2005).

Nodes from which a walk ends in the same places are merged by Ward's method, and the merging is cut where modularity
is highest. An early merge can misplace a node and so hide a community, so the cut is then mended by moving nodes and
halving groups. Nothing is drawn at random.
"""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from glasswood.jit import kernel, plain

STEPS = 4
_LEAST_HALVED = 4
_TIE = 1e-9


def communities(weights: np.ndarray, *, is_split: bool = True) -> np.ndarray:
    """Numbered from 1 in the nodes' order, with 0 for a node without edges. Unless split, each piece is one."""
    sizes = np.abs(weights) / (np.abs(weights).max(initial=0) or 1)
    n_pieces, pieces = connected_components(csr_array(sizes), directed=False)
    leaders = np.full(len(sizes), -1)
    total = sizes.sum()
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
    excess = plain(sizes - np.outer(strengths, strengths) / total, np.float64)
    leaders = np.arange(len(sizes))
    firsts = list(range(len(sizes)))
    between = excess.copy()
    cuts = []
    gains = []
    for pair in merges[:, :2].astype(int).tolist():
        kept, gone = sorted(firsts[each] for each in pair)
        firsts.append(kept)
        gains.append(between[kept, gone])
        between[kept] += between[gone]
        between[:, kept] += between[:, gone]
        leaders = np.where(leaders == gone, kept, leaders)
        cuts.append(leaders)
    # Of cuts that score alike, the coarsest is taken.
    top = len(cuts) - 1 - int(np.argmax(np.cumsum(gains).round(9)[::-1]))
    _, first_members, positions = np.unique(_mended(excess, cuts[top]), return_index=True, return_inverse=True)
    return first_members[positions]


def _mended(excess: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Halve each group by its leading eigenvector (Newman 2006), let nodes move, and keep what raises modularity."""
    pulls = np.zeros(len(groups))
    score = _settle(excess, groups, pulls)
    waiting = np.unique(groups).tolist()
    while waiting:
        own = np.flatnonzero(groups == (label := waiting.pop()))
        if len(own) < _LEAST_HALVED:
            continue
        inner = excess[np.ix_(own, own)]
        values, vectors = np.linalg.eigh(inner - np.diag(inner.sum(axis=1)))
        if values[-1] < _TIE:
            continue
        trial = groups.copy()
        unused = int(np.argmin(np.bincount(groups, minlength=len(groups))))
        trial[own[vectors[:, -1] * vectors[0, -1] < 0]] = unused
        if (tried := _settle(excess, trial, pulls)) > score + _TIE:
            groups = trial
            score = tried
            waiting += [label, unused]
    return groups


@kernel
def _settle(excess: np.ndarray, groups: np.ndarray, pulls: np.ndarray) -> float:
    """Move nodes between the groups while that raises modularity, and return it, up to a constant and a factor.

    excess: (nodes, nodes). Each edge's weight beyond what its ends' strengths would give by chance.
    groups: (nodes,), changed in place.
    pulls: (nodes,). Room for one node's excess towards each group.
    """
    is_moving = True
    score = 0.0
    while is_moving:
        is_moving = False
        score = 0.0
        for node in range(len(groups)):
            for other in range(len(groups)):
                pulls[other] = 0.0
            for other in range(len(groups)):
                if other != node:
                    pulls[groups[other]] += excess[node, other]
            for other in range(len(groups)):
                if pulls[groups[other]] > pulls[groups[node]] + _TIE:
                    groups[node] = groups[other]
                    is_moving = True
            score += pulls[groups[node]]
    return score
