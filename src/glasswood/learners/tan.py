"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt 1997)."""

from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import xlogy

from glasswood.data.dataset import Dataset
from glasswood.learners.base import Classifier
from glasswood.learners.bins import learn_bins
from glasswood.learners.naive_bayes import Categories
from glasswood.learners.screening import screening_remark, strongest_columns
from glasswood.models.additive import Additive, class_scores
from glasswood.models.factors import Term

MOST_COLUMNS = 100
MOST_LEVELS = 20


class TANClassifier(Classifier):
    """Naive Bayes in which each column may also depend on one other, which gives lines of two conditions.

    A link is made only where it gains more than its number of parameters. `smoothing` is the weight, in cases, with
    which a column's chances given its parent lean towards those without it.
    """

    key = "tan"

    def __init__(self, smoothing: float = 10.0) -> None:
        self.smoothing = smoothing

    def check_parameters(self) -> None:
        self.require_number("smoothing", 1e-9)

    def remark(self, data: Dataset) -> str | None:
        return screening_remark(data, MOST_COLUMNS)

    def search(self, data: Dataset) -> Additive:
        bins = learn_bins(data, columns=strongest_columns(data, MOST_COLUMNS))
        codes = bins.codes(data.matrix)
        n_classes = data.target.n_outputs
        categories = Categories.of(bins, codes, data, np.arange(len(data)), MOST_LEVELS)
        cells = np.take_along_axis(categories.of_code, codes, axis=1)
        sizes = np.diff(categories.starts)

        def joint(child: int, parent: int) -> np.ndarray:
            slots = (cells[child].astype(np.int64) * sizes[parent] + cells[parent]) * n_classes + data.y
            shape = sizes[child], sizes[parent], n_classes
            return np.bincount(slots, data.weights, np.prod(shape)).reshape(shape)

        gains = np.zeros((len(sizes), len(sizes)))
        for first, second in combinations(categories.varying, 2):
            n_parameters = (sizes[first] - 1) * (sizes[second] - 1) * n_classes
            gains[first, second] = max(round(_information(joint(first, second)) - n_parameters, 6), 0)
        parents = _parents(gains)

        intercept = np.log(data.prior)
        conditions = {place: categories.conditions(place) for place in categories.varying}
        singles = {place: np.zeros((len(own), n_classes)) for place, own in conditions.items()}
        pairs: dict[Term, np.ndarray] = {}
        for place in categories.varying:
            shares = categories.shares(place, 1.0)[:, None]
            parent = int(parents[place])
            if parent >= 0:
                counts = joint(place, parent) + self.smoothing * shares
                shares = counts / counts.sum(axis=0)
            table = categories.as_weights(place, np.log(shares))
            if parent >= 0:
                table = categories.as_weights(parent, table.swapaxes(0, 1)).swapaxes(0, 1)
                singles[parent] += table[0, 1:]
                for own, row in zip(conditions[place], table[1:, 1:], strict=True):
                    pairs |= {(other, own): weights for other, weights in zip(conditions[parent], row, strict=True)}
            intercept = intercept + table[0, 0]
            singles[place] = singles[place] + table[1:, 0]
        terms = (*((each,) for own in conditions.values() for each in own), *pairs)
        return class_scores(intercept, terms, np.vstack([np.empty((0, n_classes)), *singles.values(), *pairs.values()]))


def _information(counts: np.ndarray) -> float:
    """What two columns say about each other within the classes, in nats over all rows."""
    margins = counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum(axis=(0, 1))
    whole, first, second, neither = (xlogy(each, each).sum() for each in margins)
    return float(whole - first - second + neither)


def _parents(gains: np.ndarray) -> np.ndarray:
    """Each column's parent in the forest of greatest gain (Chow and Liu 1968), or a negative number."""
    forest = minimum_spanning_tree(-gains)
    parents = np.full(len(gains), -1)
    for root in range(len(gains)):
        if parents[root] < 0:
            parents = np.maximum(parents, breadth_first_order(forest, root, directed=False)[1])
    return parents
