"""Naive Bayes over supervised bins, which makes it a sum of steps."""

import numpy as np
from sklearn.naive_bayes import CategoricalNB

from glasswood.data.dataset import Dataset
from glasswood.learners.base import Classifier, constant
from glasswood.learners.bins import BLANK_BIN, Bins, learn_bins, outcome_totals
from glasswood.learners.discretise import worthwhile_cuts
from glasswood.models.additive import Additive, class_scores
from glasswood.models.factors import Blank, OneOf, Term, Threshold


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
        kept, categories = [], []
        for place, codes in enumerate(bins.codes(data.matrix)):
            terms, category_of, commonest = _categories(bins, place, outcome_totals(codes, data))
            if terms:
                kept.append((place, terms, commonest))
                categories.append(category_of[codes])
        if not kept:
            return constant(data)
        counter = CategoricalNB(alpha=self.smoothing).fit(np.transpose(categories), data.y, data.weights)
        intercept, weights = np.log(data.prior), []
        for (place, terms, commonest), by_class in zip(kept, counter.feature_log_prob_, strict=True):
            logs, n_known = by_class.T, len(terms) + 1 - isinstance(terms[-1][0], Blank)
            known = logs[1:n_known] - (logs[0] if place in bins.levels else logs[: n_known - 1])
            intercept = intercept + logs[0]
            weights += [known, logs[n_known:] - logs[commonest]]
        return class_scores(intercept, tuple(term for _, terms, _ in kept for term in terms), np.vstack(weights))


def _categories(bins: Bins, place: int, totals: np.ndarray) -> tuple[list[Term], np.ndarray, int]:
    """A term for each category after the first, each bin's category, and the category whose terms a blank meets."""
    column, n_bins = int(bins.columns[place]), bins.n_bins[place]
    category_of, commonest = np.zeros(BLANK_BIN + 1, np.intp), 0
    terms: list[Term]
    if place in bins.levels:
        terms = [(OneOf(column, (level,)),) for level in bins.levels[place][1:].tolist()]
        category_of[: n_bins - 1] = np.arange(n_bins - 1)
    else:
        kept = worthwhile_cuts(totals[:n_bins])[:-1]
        category_of[1:n_bins] = np.cumsum(kept)
        if not totals[BLANK_BIN].any():
            commonest = int(np.bincount(category_of, totals.sum(axis=1)).argmax())
        cuts = bins.cuts[place, : n_bins - 1][kept].tolist()
        terms = [(Threshold(column, cut, blank=index < commonest),) for index, cut in enumerate(cuts)]
    if totals[BLANK_BIN].any():
        category_of[BLANK_BIN] = len(terms) + 1
        terms.append((Blank(column),))
    return terms, category_of, commonest
