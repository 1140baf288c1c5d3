"""The parts and loops of a cloud of rows, and the range of distances over which each lasts."""

import warnings

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from glasswood.errors import GlasswoodError

LANDMARKS = 250
LASTING_SHARE = 0.4
"""A loop stands out if it dies at twice its birth, and lasts for this share of the median distance."""


def persistence_diagram(distances: np.ndarray) -> pd.DataFrame:
    """Of the Vietoris-Rips filtration, longest first. Dimension 0 is a part and 1 a loop; one part never dies."""
    try:
        from ripser import ripser
    except ImportError:
        raise GlasswoodError("A persistence diagram needs the ripser library: pip install ripser") from None
    pairs = squareform(distances, checks=False)
    unit = np.median(pairs[pairs > 0]) if pairs.any() else 1.0  # ripser works in single precision.
    n_distinct = len(np.unique((distances == 0).argmax(axis=1)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        diagrams = ripser(distances / unit, distance_matrix=True, n_perm=min(LANDMARKS, n_distinct))["dgms"]
    dimension = np.repeat([0, 1], [len(each) for each in diagrams])
    birth, death = np.concatenate(diagrams).T
    life = death - birth
    stands_out = (dimension == 1) & (life >= np.maximum(birth, LASTING_SHARE))
    diagram = {"birth": birth * unit, "death": death * unit, "lifetime": life * unit, "stands_out": stands_out}
    table = pd.DataFrame({"dimension": dimension, **diagram})
    return table.sort_values(["dimension", "lifetime"], ascending=[True, False], ignore_index=True)
