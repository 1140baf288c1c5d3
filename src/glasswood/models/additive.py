"""The Additive form: an intercept plus weighted terms, and a link."""

import math
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
from msgspec import Struct

from glasswood.data.schema import Schema
from glasswood.models.base import Form, apply_link, require, require_finite, require_width
from glasswood.models.factors import Term, Value, check_factor, term_size
from glasswood.models.terms import TermTable

MOST_POINTS = 2**53
TOTAL_DECIMALS = 9
"""Slides give fractions of a point. Totals are kept to so many decimals, so that three thirds make a whole."""


class Scale(Struct, frozen=True, forbid_unknown_fields=True):
    """The cumulative link. The first score less a cut is the log-odds of a level above that cut, within the order.

    Each further score is the log-odds of a class outside the order against all those within it.
    """

    order: tuple[int, ...]
    cuts: tuple[float, ...]
    """Ascending, in the units of the totals."""

    def chances(self, scores: np.ndarray, point: float) -> np.ndarray:
        with np.errstate(over="ignore"):
            above = 1 / (1 + np.exp(np.multiply(self.cuts, point) - scores[:, :1]))
        sides = apply_link(np.column_stack([np.zeros(len(scores)), scores[:, 1:]]), "softmax")
        chances = np.empty((len(scores), len(self.cuts) + scores.shape[1]))
        chances[:, self.order] = np.diff(-above, axis=1, prepend=-1, append=0) * sides[:, :1]
        chances[:, np.delete(np.arange(chances.shape[1]), self.order)] = sides[:, 1:]
        return chances

    def check(self, n_scores: int, n_outputs: int) -> None:
        require(n_scores >= 1 and len(self.cuts) + n_scores == n_outputs, "wrong output count")
        require(len(set(self.order)) == len(self.order) == len(self.cuts) + 1 > 1, "malformed order")
        require(set(self.order) <= set(range(n_outputs)) and (np.diff(self.cuts) >= 0).all(), "malformed cut points")
        require_finite(np.array(self.cuts))


class Anchor(Struct, frozen=True, forbid_unknown_fields=True):
    """A total of points, and the odds that it stands for."""

    total: float
    odds: float
    direction: Literal[-1, 1] = 1
    """-1 where the odds are those of the first of two classes."""

    def even(self, point: float) -> float:
        """The total, as shown, at which the odds are even."""
        return self.total - math.log(self.odds) / point


class Additive(Form, frozen=True, eq=False):
    intercept: np.ndarray
    terms: tuple[Term, ...]
    weights: np.ndarray
    """A row for each term, a column for each score."""
    link: Literal["identity", "logit", "softmax", "cumulative"]
    point: float | None = None
    """If set, the intercept and the weights are whole points, each worth this much score. A slide runs between them."""
    scale: Scale | None = None
    """For the cumulative link."""
    anchor: Anchor | None = None

    ARRAYS: ClassVar = {"intercept": (np.float64, 1), "weights": (np.float64, 2)}
    readable: ClassVar[bool] = True

    @cached_property
    def _table(self) -> TermTable:
        return TermTable(self.terms)

    @cached_property
    def has_amounts(self) -> bool:
        return any(isinstance(factor, Value) for term in self.terms for factor in term)

    def totals(self, matrix: np.ndarray) -> np.ndarray:
        totals = self._table.scores(matrix, self.intercept, self.weights)
        if self.point is None or not self.has_amounts:
            return totals
        scale = 10.0**TOTAL_DECIMALS
        return np.floor(totals * scale + 0.5) / scale

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        totals = self.totals(matrix)
        return totals if self.point is None else (totals - self.origin) * self.point

    @property
    def origin(self) -> float:
        """The total whose score is 0. Cut points hold their anchor themselves."""
        if self.anchor and self.point and self.link == "logit":
            return self.anchor.direction * self.anchor.even(self.point)
        return 0.0

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        if self.link != "cumulative":
            return apply_link(self.scores(matrix), self.link)
        assert self.scale
        return self.scale.chances(self.scores(matrix), self.point or 1)

    @cached_property
    def size(self) -> int:
        return 1 + sum(map(term_size, self.terms))

    @cached_property
    def columns(self) -> frozenset[int]:
        return frozenset(factor.column for term in self.terms for factor in term)

    def check(self, schema: Schema, n_outputs: int) -> None:
        require(self.weights.shape == (len(self.terms), len(self.intercept)), "weights and terms do not match")
        require((self.link == "cumulative") == bool(self.scale), "cut points do not suit the link")
        require(not self.anchor or (self.point and self.anchor.odds > 0), "malformed base score")
        require(not self.anchor or abs(self.anchor.total) < MOST_POINTS, "the base score is too large")
        if self.link != "cumulative":
            require_width(len(self.intercept), self.link, n_outputs)
        elif self.scale:
            self.scale.check(len(self.intercept), n_outputs)
        require_finite(self.intercept, self.weights)
        require(self.point is None or 0 < self.point < np.inf, "a point has no worth")
        require(self.link != "logit" or (self.point or 1) * MOST_POINTS > 1000, "a point is worth too little")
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
