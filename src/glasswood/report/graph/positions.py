"""Where a graph's nodes are drawn."""

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import shortest_path

_GAP = 1.0
_ROUNDS = 150


def positions(n_nodes: int, ends: np.ndarray, strengths: np.ndarray | None) -> np.ndarray:
    """Places from (0, 0), with about 1 between neighbours. Separate pieces are set in rows, the largest first."""
    graph = nx.empty_graph(n_nodes)
    lengths = np.ones(len(ends)) if strengths is None else 1 / np.sqrt(0.05 + strengths)
    graph.add_weighted_edges_from(zip(*ends.T.tolist(), lengths.tolist(), strict=True))
    pieces = sorted((sorted(piece) for piece in nx.connected_components(graph)), key=len, reverse=True)
    drawn = [_unfolded(shortest_path(nx.to_scipy_sparse_array(graph, piece).toarray())) for piece in pieces]
    extents = np.array([each.max(axis=0) + _GAP for each in drawn]).reshape(-1, 2)
    room = max(extents[:, 0].max(initial=0), 1.3 * np.sqrt(extents.prod(axis=1).sum()))
    places = np.zeros((n_nodes, 2))
    left = 0.0
    top = 0.0
    bottom = 0.0
    for piece, each, (width, height) in zip(pieces, drawn, extents, strict=True):
        if left + width > room + 1e-9:
            left = 0.0
            top = bottom
        places[piece] = each + np.array([left, top])
        left = left + width
        bottom = max(bottom, top + height)
    return places


def _unfolded(distances: np.ndarray) -> np.ndarray:
    """Stress majorisation (Gansner, Koren and North 2004) from classical scaling, so a loop is drawn as a loop."""
    n = len(distances)
    if n == 1:
        return np.zeros((1, 2))
    centring = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    # The jitter parts nodes that have the same neighbours.
    places = vectors[:, -2:] * np.sqrt(values[-2:].clip(0)) + np.random.default_rng(0).normal(0, 0.01, (n, 2))
    pulls = np.divide(1, distances**2, out=np.zeros((n, n)), where=distances > 0)
    solver = np.linalg.inv(np.diag(pulls.sum(axis=1)) - pulls + 1 / n)
    for _ in range(_ROUNDS if n <= 500 else _ROUNDS // 10):
        apart = np.hypot(*(axis[:, None] - axis for axis in places.T))
        pushes = pulls * distances / np.maximum(apart, 1e-9)
        places = solver @ (pushes.sum(axis=1)[:, None] * places - pushes @ places)
    places = places @ np.linalg.svd(places - places.mean(axis=0), full_matrices=False)[2].T
    return places - places.min(axis=0)
