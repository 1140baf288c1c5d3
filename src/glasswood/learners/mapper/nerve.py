"""How nodes hang together: links where they share rows, and the loops that those make."""

from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

STRAY_SHARE = 0.15


def membership(members: list[np.ndarray], n_rows: int) -> sparse.csr_array:
    """A row for each node, with a 1 for each of its rows."""
    starts = np.cumsum([0, *map(len, members)])
    rows = np.concatenate([np.empty(0, np.intp), *members])
    return sparse.csr_array((np.ones(len(rows), np.int32), rows, starts), (len(members), n_rows))


def without_strays(members: list[np.ndarray], cells: np.ndarray, n_rows: int) -> list[np.ndarray]:
    """Rows in a valley may fall on one side of it in one cell, and on the other in the next, and so make a false loop.

    Where two nodes share far fewer rows than each shares with another node of the other's cell, the earlier keeps them.
    """
    held = membership(members, n_rows)
    shared = (held @ held.T).tocoo()
    one = shared.row
    other = shared.col
    counts = shared.data
    kept = list(members)
    strongest = np.zeros((len(members), cells.max(initial=0) + 1))
    np.maximum.at(strongest, (one, cells[other]), counts)
    is_stray = counts < STRAY_SHARE * np.minimum(strongest[one, cells[other]], strongest[other, cells[one]])
    for earlier, later in np.column_stack([one, other])[is_stray & (one < other)]:
        kept[later] = np.setdiff1d(kept[later], members[earlier], assume_unique=True)
    return [own if len(own) else whole for own, whole in zip(kept, members, strict=True)]


def nerve(held: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, int]:
    """The links (two nodes and their shared rows), each node's connected piece, and the number of loops.

    Three nodes that share a row enclose no hole, so loops are the first Betti number with such triangles filled in.
    """
    shared = sparse.triu(held @ held.T, 1, "csr").sorted_indices().tocoo()
    links = np.column_stack([shared.row, shared.col, shared.data]).astype(np.int64)
    n_pieces, pieces = connected_components(shared, directed=False)
    return links, pieces, len(links) - held.shape[0] + n_pieces - _filled(held, links)


def _filled(held: sparse.csr_array, links: np.ndarray) -> int:
    """How many independent cycles the triangles fill: the rank of their boundaries, modulo 2."""
    by_row = sparse.csr_array(held.T)
    by_row = by_row[np.flatnonzero(np.diff(by_row.indptr) > 2)]
    # Rows in the same nodes get the same sum, and one of them is enough.
    marks = by_row @ np.random.default_rng(0).integers(1 << 55, size=held.shape[0])
    triangles = set()
    for row in np.unique(marks, return_index=True)[1]:
        first, *others = sorted(by_row.indices[by_row.indptr[row] : by_row.indptr[row + 1]].tolist())
        triangles |= {(first, *pair) for pair in combinations(others, 2)}
    places = {(a, b): place for place, (a, b, _) in enumerate(links.tolist())}
    basis = dict[int, set[int]]()
    for triangle in sorted(triangles):
        boundary = {places[pair] for pair in combinations(triangle, 2)}
        while boundary and max(boundary) in basis:
            boundary ^= basis[max(boundary)]
        if boundary:
            basis[max(boundary)] = boundary
    return len(basis)
