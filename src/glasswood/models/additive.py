"""The Additive form: an intercept plus weighted terms, and a link."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from glasswood.data.schema import Schema
from glasswood.models.base import Form, Link, apply_link, require, require_finite, require_width
from glasswood.models.factors import Term, check_factor, term_size
from glasswood.models.terms import TermTable


class Additive(Form, frozen=True, eq=False):
    intercept: np.ndarray
    terms: tuple[Term, ...]
    weights: np.ndarray
    """A row for each term, a column for each score."""
    link: Link
    point: float | None = None
    """If set, the intercept and the weights are whole points, each worth this much score."""

    ARRAYS: ClassVar = {"intercept": (np.float64, 1), "weights": (np.float64, 2)}
    readable: ClassVar[bool] = True

    @cached_property
    def _table(self) -> TermTable:
        return TermTable(self.terms)

    def totals(self, matrix: np.ndarray) -> np.ndarray:
        return self._table.scores(matrix, self.intercept, self.weights)

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        totals = self.totals(matrix)
        return totals if self.point is None else totals * self.point

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        return apply_link(self.scores(matrix), self.link)

    @cached_property
    def size(self) -> int:
        return 1 + sum(map(term_size, self.terms))

    @cached_property
    def columns(self) -> frozenset[int]:
        return frozenset(factor.column for term in self.terms for factor in term)

    def check(self, schema: Schema, n_outputs: int) -> None:
        require(self.weights.shape == (len(self.terms), len(self.intercept)), "weights and terms do not match")
        require_width(len(self.intercept), self.link, n_outputs)
        require_finite(self.intercept, self.weights)
        require(self.point is None or 0 < self.point < np.inf, "a point has no worth")
        for term in self.terms:
            require(1 <= len(term) <= 2, "a term has one factor or two")
            for factor in term:
                check_factor(factor, schema)


def class_scores(intercept: np.ndarray, terms: tuple[Term, ...], weights: np.ndarray) -> Additive:
    """The plainest Additive for these scores: log-odds for two classes, else scores that sum to zero.

    There is a score for each class, or the log-odds already.
    """
    if len(intercept) == 1:
        return Additive(intercept, terms, weights, "logit")
    if len(intercept) == 2:
        return Additive(np.diff(intercept), terms, np.diff(weights, axis=1), "logit")
    return Additive(intercept - intercept.mean(), terms, weights - weights.mean(axis=1, keepdims=True), "softmax")
