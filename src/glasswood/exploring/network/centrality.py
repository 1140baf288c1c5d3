"""Central and bridging nodes. An edge's length is one over the size of its weight."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from glasswood.jit import kernel, plain

_TIE = 1e-11


def centralities(weights: np.ndarray, groups: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """With the distances between nodes. Group 0 is no group."""
    sizes = np.abs(weights)
    size = len(weights)
    lengths = csr_array(sizes)
    lengths.data = 1 / lengths.data
    distances = plain(dijkstra(lengths), np.float64)
    is_reached = np.isfinite(distances)
    n_reached = is_reached.sum(axis=1) - 1
    degrees = np.count_nonzero(sizes, axis=1)
    betweenness = np.zeros(size)
    starts, ends, order = (plain(each, np.int64) for each in (lengths.indptr, lengths.indices, distances.argsort()))
    _count_paths(starts, ends, lengths.data, distances, order, betweenness, np.zeros((2, size)))
    inverse_degrees = 1 / np.maximum(degrees, 1)
    crosses = (groups != groups[:, None]) & (groups > 0) & (groups > 0)[:, None]
    with np.errstate(invalid="ignore", divide="ignore"):
        # Wasserman and Faust's closeness, by which a node of a small piece is not central.
        closeness = n_reached**2 / distances.sum(axis=1, where=is_reached) / (size - 1)
        # Hwang and others' bridging centrality: much traffic, few edges, and well-linked neighbours.
        bridging = betweenness * inverse_degrees / ((sizes > 0) @ inverse_degrees)
    return {
        "degree": degrees,
        "strength": sizes.sum(axis=1),
        "expected_influence": weights.sum(axis=1),
        "betweenness": betweenness,
        "closeness": np.nan_to_num(closeness),
        "bridge_strength": sizes.sum(axis=1, where=crosses),
        "bridging": np.nan_to_num(bridging),
    }, distances


@kernel
def _count_paths(
    starts: np.ndarray,
    ends: np.ndarray,
    lengths: np.ndarray,
    distances: np.ndarray,
    order: np.ndarray,
    betweenness: np.ndarray,
    work: np.ndarray,
) -> None:
    """Brandes's (2001) sums over known distances. Paths that differ only by rounding count as equally short.

    From each source, count the shortest paths to each node going outwards, then share out the credit coming back.

    starts, ends, lengths: the edges as a CSR matrix, (nodes + 1,), (edges,) and (edges,).
    distances, order: (nodes, nodes). From each source, the distances, and the nodes from the nearest.
    betweenness: (nodes,), added to.
    work: (2, nodes). Each node's count of paths, and its credit.
    """
    size = len(distances)
    for source in range(size):
        n_reached = 0
        while n_reached < size and distances[source, order[source, n_reached]] < np.inf:
            node = order[source, n_reached]
            n_paths = 0.0
            for edge in range(starts[node], starts[node + 1]):
                before = distances[source, ends[edge]]
                here = distances[source, node]
                if before < here and before + lengths[edge] <= here * (1 + _TIE):
                    n_paths += work[0, ends[edge]]
            work[0, node] = max(n_paths, 1.0)
            work[1, node] = 0.0
            n_reached += 1
        for rank in range(n_reached - 1, 0, -1):
            node = order[source, rank]
            for edge in range(starts[node], starts[node + 1]):
                before = distances[source, ends[edge]]
                here = distances[source, node]
                if before < here and before + lengths[edge] <= here * (1 + _TIE):
                    work[1, ends[edge]] += work[0, ends[edge]] / work[0, node] * (1 + work[1, node])
            betweenness[node] += work[1, node] / 2
