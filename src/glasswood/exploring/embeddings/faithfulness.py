"""How well a layout keeps the true distances."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from sklearn.isotonic import IsotonicRegression

from glasswood.data.folds import sampled
from glasswood.exploring.embeddings.sammon import sammon_stress

NEIGHBOURS = 10
MOST_PAIRS = 100_000
SHEPARD_BANDS = 20


def _ranks(distances: np.ndarray) -> np.ndarray:
    """Errors of rounding break no ties."""
    return rankdata(distances.round(10))


class Judge:
    """Holds the true distances between some rows, so that every layout is measured against the same ones."""

    def __init__(self, distances: np.ndarray) -> None:
        self.unit = distances.max() or 1.0
        self.pairs = squareform(distances, checks=False) / self.unit
        self.ranked = sampled(len(self.pairs), MOST_PAIRS, 0)
        self.pair_ranks = _ranks(self.pairs[self.ranked])
        # Rows that are equally near share the better rank, and a row is no neighbour of itself.
        self.nearness = rankdata(distances + np.diag(np.full(len(distances), np.inf)), "min", axis=1)

    def figures(self, points: np.ndarray, method: str) -> dict[str, float]:
        drawn = pdist(points / self.unit)
        true = self.pairs
        with np.errstate(invalid="ignore", divide="ignore"):
            figures = {
                "trustworthiness": self._trustworthiness(drawn),
                "rank_correlation": np.corrcoef(self.pair_ranks, _ranks(drawn[self.ranked]))[0, 1],
                "stress": np.sqrt(np.maximum(1 - (true @ drawn) ** 2 / (true @ true) / (drawn @ drawn), 0)),
            }
            if method == "sammon":
                figures["sammon_stress"] = sammon_stress(true, drawn)
            if method == "nonmetric":
                own = drawn[self.ranked]
                errors = own - IsotonicRegression().fit_transform(true[self.ranked], own)
                figures["kruskal_stress"] = np.sqrt((errors @ errors) / (own @ own))
        return figures

    def shepard(self, points: np.ndarray) -> pd.DataFrame:
        """For bands of true distance, the median and the outer deciles of the drawn distance."""
        true = self.pairs[self.ranked]
        drawn = pdist(points / self.unit)[self.ranked]
        band = (true * SHEPARD_BANDS).astype(int)
        rows = [
            (np.median(true[band == each]), *np.quantile(drawn[band == each], [0.1, 0.5, 0.9]))
            for each in np.unique(band)
        ]
        return (pd.DataFrame(rows, columns=["distance", "low", "median", "high"]) * self.unit).set_index("distance")

    def _trustworthiness(self, drawn: np.ndarray) -> float:
        """Venna and Kaski (2001): 1 if each row's neighbours in the layout are its true ones."""
        n_rows = len(self.nearness)
        square = squareform(drawn)
        count = min(NEIGHBOURS, max(n_rows // 4, 1))
        np.fill_diagonal(square, np.inf)
        ranks = np.take_along_axis(self.nearness, np.argpartition(square, count - 1, axis=1)[:, :count], axis=1)
        return 1 - 2 * np.maximum(ranks - count, 0).sum() / (n_rows * count * (2 * n_rows - 3 * count - 1))
