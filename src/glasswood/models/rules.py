"""The Rule list form: ordered conjunctions of conditions, the first match deciding."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from glasswood.data.schema import Schema
from glasswood.models.base import Form, require, require_finite
from glasswood.models.factors import Condition, check_factor, term_size
from glasswood.models.terms import TermTable


class RuleList(Form, frozen=True, eq=False):
    rules: tuple[tuple[Condition, ...], ...]
    """The last rule has no conditions, and takes the rows that are left."""
    values: np.ndarray
    """Each rule's class probabilities."""
    covered: np.ndarray
    """The training weight of each class that each rule decided."""

    ARRAYS: ClassVar = {"values": (np.float64, 2), "covered": (np.float64, 2)}
    readable: ClassVar[bool] = True

    @cached_property
    def _table(self) -> TermTable:
        return TermTable(self.rules)

    def matches(self, matrix: np.ndarray) -> np.ndarray:
        """The rule that decides each row."""
        return self._table.first_holding(matrix)

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        return self.values[self.matches(matrix)]

    @cached_property
    def size(self) -> int:
        return len(self.rules) + sum(map(term_size, self.rules))

    @cached_property
    def columns(self) -> frozenset[int]:
        return frozenset(condition.column for rule in self.rules for condition in rule)

    def check(self, schema: Schema, n_outputs: int) -> None:
        require(self.rules and not self.rules[-1], "the list has no default rule")
        require(self.values.shape == (len(self.rules), n_outputs), "values and rules do not match")
        require(self.covered.shape == self.values.shape, "cases and rules do not match")
        require_finite(self.values, self.covered)
        for rule in self.rules:
            for condition in rule:
                check_factor(condition, schema)
