"""Rows that agree closely and never exactly, as several recordings of one voice do."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from glasswood.data.encoding import encode_numbers
from glasswood.data.folds import sampled

MOST_ROWS = 20_000
"""The search for neighbours grows with the square of the rows."""
ROWS_TO_GLANCE_AT = 200
LEAST_COLUMNS = 3
MOST_COLUMNS = 100
LEAST_VALUES = 20
"""Of a column that measures. Coarser ones put the rows on a grid, whose steps would pass for gaps."""
MOST_COPIES = 40
GAP = 2.0
"""How much farther the next row lies than a row's last copy. In three even dimensions, that befalls 14% of rows."""
NEARLY_ALL = 0.8


def near_copies(frame: pd.DataFrame) -> tuple[np.ndarray, list[str]] | None:
    """Each row's clump and the columns that show it, if nearly every row lies in a tight clump."""
    if not MOST_COPIES < len(frame) <= MOST_ROWS:
        return None
    names = [name for name, own in frame.items() if own.dtype.kind in "fiu" and own.nunique() >= LEAST_VALUES]
    names = names[:MOST_COLUMNS]
    if len(names) < LEAST_COLUMNS:
        return None

    from sklearn.neighbors import NearestNeighbors

    # Ranks, so that neither a column's units nor its outliers decide what is near.
    ranks = pd.DataFrame({name: encode_numbers(frame[name]) for name in names}).rank(pct=True)
    points = ranks.fillna(0.5).to_numpy()
    search = NearestNeighbors(n_neighbors=MOST_COPIES, algorithm="brute").fit(points)
    glance = search.kneighbors(points[sampled(len(points), ROWS_TO_GLANCE_AT, 0)])[0]
    if np.mean(_clump_sizes(glance) > 1) < NEARLY_ALL:
        return None
    distances, nearest = search.kneighbors(points)
    rows, places = np.nonzero(np.arange(MOST_COPIES) < _clump_sizes(distances)[:, None])
    links = coo_array((np.ones(len(rows), bool), (rows, nearest[rows, places])), shape=(len(points), len(points)))
    return connected_components(links, directed=False)[1], [str(name) for name in names]


def _clump_sizes(distances: np.ndarray) -> np.ndarray:
    """The rows before the last wide gap. `distances` is (rows, neighbours), from the row itself outwards."""
    is_gap = distances[:, 2:] > GAP * distances[:, 1:-1]
    return (is_gap * np.arange(2, distances.shape[1])).max(axis=1).clip(1)
