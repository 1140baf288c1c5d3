"""The correlations of the normal traits that lie behind coarse answers.

Pearson's correlation of an easy item with a hard one is held down by their margins alone, so items of like difficulty
pass for a factor. Given the margins, it rises with the traits' correlation, as a power series in Hermite polynomials
(Mehler's formula). Each pair's curve is tabulated once, and then read backwards. For yes and no, that is the
tetrachoric correlation.
"""

import numpy as np
import pandas as pd
from scipy.stats import norm

from glasswood.exploring.questionnaires.items import MOST_RATINGS

LEAST_SHARE_OF_PILED_ITEMS = 0.25
N_TERMS = 400
"""Of the series. At the ends of the grid, the next is under a millionth."""
EMPTY_CELL = 0.5
"""In cases."""
PAST_EMPTY_CELL = 0.25
"""In simulations, none of the way left a factor of difficulty in small tables, and half of it lost weak factors."""
_GRID = np.linspace(-0.98, 0.98, 99)


def are_piled(values: pd.DataFrame) -> bool:
    """Whether enough items have half their answers or more at one end, as each item of yes and no has."""
    at_an_end = np.maximum(values.eq(values.min()).sum(), values.eq(values.max()).sum())
    return bool(np.mean(2 * at_an_end >= values.count()) >= LEAST_SHARE_OF_PILED_ITEMS)


def graded(values: pd.DataFrame) -> pd.DataFrame:
    """Each item's answers as 0, 1, 2 and so on. One with too many for a rating is cut into groups of equal count."""
    groups = np.ceil(values.rank(pct=True) * MOST_RATINGS)
    is_fine = values.nunique() > MOST_RATINGS
    return values.mask(is_fine, groups, axis=1).rank(method="dense") - 1


class Polychoric:
    def __init__(self, grades: pd.DataFrame, counts: np.ndarray) -> None:
        """counts: (items, items), the rows that answer both."""
        self._pairs = np.triu_indices(len(counts), 1)
        spreads = grades.std(ddof=0).to_numpy()
        series = np.array([_series(own.dropna().to_numpy(np.intp)) for _, own in grades.items()]) / spreads[:, None]
        powers = _GRID[:, None] ** np.arange(1, N_TERMS + 1)
        self._curves = np.array([((series * own) @ series.T)[self._pairs] for own in powers])
        """(grid, pairs): Pearson's correlation."""
        self._slack = (EMPTY_CELL / (counts * np.outer(spreads, spreads)))[self._pairs]

    def of(self, pearson: np.ndarray) -> np.ndarray:
        """Both are (items, items).

        A pair with an empty cell is at the end of what its margins allow, which only says that the traits' correlation
        lies between that of half a case and 1. It gets a value part of the way along that range.
        """
        seen = pearson[self._pairs]
        lowest = np.minimum(self._curves[0] + self._slack, 0)
        highest = np.maximum(self._curves[-1] - self._slack, 0)
        held = np.clip(seen, lowest, highest)
        found = self._read_backwards(held)
        found = np.where(held == seen, found, found + PAST_EMPTY_CELL * (np.sign(seen) - found))
        matrix = np.zeros(pearson.shape)
        matrix[self._pairs] = found
        return matrix + matrix.T + np.eye(len(matrix))

    def _read_backwards(self, pearson: np.ndarray) -> np.ndarray:
        above = np.clip((self._curves < pearson).sum(axis=0), 1, len(_GRID) - 1)
        low, high = np.take_along_axis(self._curves, np.array([above - 1, above]), axis=0)
        return _GRID[above - 1] + (_GRID[1] - _GRID[0]) * (pearson - low) / (high - low)


def _series(grades: np.ndarray) -> np.ndarray:
    """The grade as a function of the trait, in orthonormal Hermite polynomials from the first on."""
    cuts = norm.ppf(np.bincount(grades).cumsum()[:-1] / len(grades))
    earlier = np.zeros(len(cuts))
    current = norm.pdf(cuts)
    series = np.empty(N_TERMS)
    for degree in range(N_TERMS):
        series[degree] = current.sum() / np.sqrt(degree + 1)
        following = (cuts * current - np.sqrt(degree) * earlier) / np.sqrt(degree + 1)
        earlier = current
        current = following
    return series
