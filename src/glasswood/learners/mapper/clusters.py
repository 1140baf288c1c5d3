"""Clustering the points of one cell. Each method gives a label for each point."""

from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from glasswood.errors import GlasswoodError
from glasswood.models.atlas import NO_NODE, Space

CLUSTERERS = ("gaps", "single", "dbscan", "kmeans", "none")
NEIGHBOURS = 10
LEAST_POINTS = 5
LEAST_SHARE = 0.04
"""`gaps` makes no cluster of less than this share of a cell."""
GAP = 2.0
"""A gap is this many times wider than the reach of a point's neighbours."""
VALLEY_DEPTH = 0.5
"""A valley holds less than this share of the points of the lower peak beside it, by VALLEY_ERRORS standard errors."""
VALLEY_ERRORS = 2.5
HISTOGRAM_BINS = 10


def cluster(space: Space, points: np.ndarray, method: Any, n_clusters: int, seed: int) -> np.ndarray:
    """NO_NODE marks a point that the method calls noise."""
    if method == "none" or len(points) < 2 or not np.ptp(points, axis=0).any():
        return np.zeros(len(points), np.intp)
    if method == "kmeans":
        from sklearn.cluster import KMeans

        count = min(n_clusters, len(np.unique(points.round(6), axis=0)))
        return KMeans(count, n_init=3, random_state=seed).fit_predict(points)
    if not isinstance(method, str):
        return _by_estimator(space, points, method, seed)
    distances = space.between(points, points)
    return {"gaps": _by_gaps, "single": _by_single_linkage, "dbscan": _by_dbscan}[method](points, distances)


def _by_estimator(space: Space, points: np.ndarray, estimator: Any, seed: int) -> np.ndarray:
    from sklearn.base import clone

    own = clone(estimator)
    settings = own.get_params()
    if settings.get("random_state", 0) is None:
        own.set_params(random_state=seed)
    if len(points) < (settings.get("n_clusters") or 0):
        return np.zeros(len(points), np.intp)
    try:
        labels = own.fit_predict(space.between(points, points) if settings.get("metric") == "precomputed" else points)
    except ValueError as error:
        raise GlasswoodError(
            f"The clusterer failed on a cell of {len(points):,} rows ({error}). Change it, or use fewer intervals."
        ) from error
    return np.maximum(labels, NO_NODE)


def _by_single_linkage(points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The paper's rule: cut at the first empty bin in a histogram of the merging heights."""
    tree = linkage(squareform(distances, checks=False), "single")
    counts, edges = np.histogram(tree[:, 2], HISTOGRAM_BINS, (tree[0, 2], distances.max() + 1e-9))
    return fcluster(tree, edges[counts.argmin()] if not counts.all() else edges[-1], "distance")


def _by_dbscan(points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """With a radius at which nine points in ten are core points."""
    from sklearn.cluster import DBSCAN

    least = min(NEIGHBOURS, len(points))
    radius = np.quantile(np.partition(distances, least - 1, axis=1)[:, least - 1], 0.9) + 1e-9
    return DBSCAN(radius, min_samples=least, metric="precomputed").fit_predict(distances)


def _by_gaps(points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Part groups that no near neighbour joins, whatever their shape, then cut each at any clear valley.

    A smooth cloud or curve is never cut, since each needless cut adds or breaks a loop. No point is noise.
    """
    least = max(LEAST_POINTS, int(LEAST_SHARE * len(points)))
    if len(points) < 2 * least:
        return np.zeros(len(points), np.intp)
    # Counting twins as neighbours would part every value of a whole-number column from the next.
    apart = np.where(distances > 0, distances, np.inf)
    place = min(NEIGHBOURS, len(points) // 3) - 1
    reach = np.partition(apart, place, axis=1)[:, place, None]
    pieces = connected_components(csr_array(distances <= np.maximum(reach, GAP * np.median(reach))), directed=False)[1]
    is_large = np.bincount(pieces)[pieces] >= least
    pieces = pieces[is_large][distances[:, is_large].argmin(axis=1)] if is_large.any() else 0 * pieces
    waiting = [np.flatnonzero(pieces == piece) for piece in np.unique(pieces)]
    labels = np.empty(len(points), np.intp)
    while waiting:
        rows = waiting.pop()
        side = _beyond_valley(points[rows], least) if len(rows) >= 2 * least else None
        if side is None:
            labels[rows] = rows[0]
        else:
            waiting += [rows[side], rows[~side]]
    return labels


def _beyond_valley(points: np.ndarray, least: int) -> np.ndarray | None:
    """The points on one side of the clearest valley, sought along the lines between pairs of 2-means centres."""
    centred = points - points.mean(axis=0)
    starts, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    best = VALLEY_ERRORS
    best_side = None
    for along in starts.T[:3][spreads[:3] > 1e-9]:
        side = along > 1e-12
        for _ in range(10):
            if side.all() or not side.any():
                break
            line = (first := centred[side].mean(axis=0)) - (second := centred[~side].mean(axis=0))
            along = (centred - (first + second) / 2) @ line / (line @ line)
            side = along > 1e-12
        else:
            # A point pulls the line towards itself, which in many dimensions would open a valley in pure noise.
            own = centred - np.where(side[:, None], first, second)
            pull = np.square(own).sum(axis=1) / np.where(side, side.sum(), -(~side).sum())
            clearness, cut = _valley((along - pull / (line @ line)).round(9), least)
            if clearness > best and least <= (along > cut).sum() <= len(along) - least:
                best = clearness
                best_side = along > cut
    return best_side


def _valley(along: np.ndarray, least: int) -> tuple[float, float]:
    """The clearest valley's depth in standard errors, and its place. The two centres lie at -0.5 and 0.5."""
    ordered = np.sort(along)
    places = np.linspace(-0.6, 0.6, 25)
    counts = np.searchsorted(ordered, places + 0.15) - np.searchsorted(ordered, places - 0.15)
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    below = np.searchsorted(ordered, places)
    allowed = (below >= least) & (below <= len(along) - least)
    clearness = allowed * (VALLEY_DEPTH * peaks - counts) / np.sqrt(VALLEY_DEPTH**2 * peaks + counts + 1)
    return float(clearness.max()), float(places[clearness.argmax()])
