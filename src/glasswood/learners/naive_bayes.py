"""Naive Bayes over supervised bins, which makes it a sum of steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.jit import plain
from glasswood.learners.base import Classifier
from glasswood.learners.bins import BLANK_BIN, Bins, learn_bins
from glasswood.learners.discretise import categorise
from glasswood.models.additive import Additive, class_scores
from glasswood.models.factors import Blank, Condition, OneOf, Threshold


@dataclass(frozen=True)
class Categories:
    """Binned columns, with the bins of each number merged where a cut does not pay on these rows.

    A column's categories are numbered from 0, and blanks, if there are any, come last. A level that the rows lack joins
    the first category; so do blanks where there are none, but for a number they join its commonest.
    """

    bins: Bins
    of_code: np.ndarray
    """For each column, each bin's category."""
    counts: np.ndarray
    """Weight by category and class, with the columns' categories end to end."""
    starts: np.ndarray
    has_blanks: np.ndarray

    @classmethod
    def of(
        cls,
        bins: Bins,
        codes: np.ndarray,
        data: Dataset,
        rows: np.ndarray,
        most_levels: int = BLANK_BIN,
        cut_price: float = 1.0,
    ) -> Categories:
        labels = plain(data.y, np.int64)
        weights = plain(data.weights, np.float64)
        n_classes = data.target.n_outputs
        return cls(
            bins,
            *categorise(codes, bins.n_bins, bins.is_category, rows, labels, weights, n_classes, most_levels, cut_price),
        )

    @cached_property
    def varying(self) -> list[int]:
        return np.flatnonzero(np.diff(self.starts) > 1).tolist()

    def conditions(self, place: int) -> list[Condition]:
        """One for each category after the first. For a number, each holds from its category up."""
        column = int(self.bins.columns[place])
        own = self.of_code[place, : self.bins.n_bins[place]].tolist()
        conditions: list[Condition]
        if place in self.bins.levels:
            levels = self.bins.levels[place].tolist()
            conditions = [OneOf(column, (level,)) for level, category in zip(levels, own, strict=False) if category]
        else:
            home = 0 if self.has_blanks[place] else int(self.of_code[place, BLANK_BIN])
            cuts = self.bins.cuts[place].tolist()
            rises = [code for code in range(1, len(own)) if own[code] > own[code - 1]]
            conditions = [Threshold(column, cuts[code - 1], blank=own[code] <= home) for code in rises]
        return conditions + ([Blank(column)] if self.has_blanks[place] else [])

    def as_weights(self, place: int, by_category: np.ndarray) -> np.ndarray:
        """Amounts for each category, along the first axis, as a start and a weight for each condition."""
        weights = by_category - by_category[0]
        n_known = len(by_category) - self.has_blanks[place]
        weights[0] = by_category[0]
        if place not in self.bins.levels:
            weights[1:n_known] = by_category[1:n_known] - by_category[: n_known - 1]
        return weights

    def shares(self, place: int, smoothing: float) -> np.ndarray:
        """The chance of each category within each class."""
        counts = self.counts[self.starts[place] : self.starts[place + 1]] + smoothing
        return counts / counts.sum(axis=0)

    def naive_bayes(self, prior: np.ndarray, smoothing: float) -> Additive:
        tables = [self.as_weights(place, np.log(self.shares(place, smoothing))) for place in self.varying]
        terms = tuple((condition,) for place in self.varying for condition in self.conditions(place))
        weights = np.concatenate([np.empty((0, len(prior))), *(table[1:] for table in tables)])
        return class_scores(np.log(prior) + sum(table[0] for table in tables), terms, weights)


class NaiveBayesClassifier(Classifier):
    """Naive Bayes. A number is cut where the cut pays for itself, and left out if none does.

    `smoothing` is added to every count. A blank or a level that training never saw counts as the commonest value.
    """

    key = "naive_bayes"

    def __init__(self, smoothing: float = 1.0) -> None:
        self.smoothing = smoothing

    def check_parameters(self) -> None:
        self.require_number("smoothing", 1e-9)

    def search(self, data: Dataset) -> Additive:
        bins = learn_bins(data)
        categories = Categories.of(bins, bins.codes(data.matrix), data, np.arange(len(data)))
        return categories.naive_bayes(data.prior, self.smoothing)
