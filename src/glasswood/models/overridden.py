"""A form behind policy rules, the first of which to match decides in its place."""

from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct

from glasswood.data.schema import Schema
from glasswood.models.atlas import Patchwork
from glasswood.models.base import Form, require, require_finite, set_size
from glasswood.models.composites import Handover, Member, Stack, Switch

LearnedForm = Member | Stack | Switch | Handover | Patchwork
Sign = Literal["<", "<=", ">", ">=", "is", "is not"]
COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


class Clause(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    column: int
    sign: Sign
    values: tuple[float, ...]
    """Encoded. A comparison has one."""
    blank: bool = False
    """The answer for a blank."""

    def holds(self, cells: np.ndarray) -> np.ndarray:
        if self.sign in COMPARISONS:
            known = COMPARISONS[self.sign](cells, self.values[0])
        else:
            known = np.isin(cells, self.values, invert=self.sign == "is not")
        return np.where(np.isnan(cells), self.blank, known)

    def check(self, schema: Schema) -> None:
        require(0 <= self.column < len(schema.columns), "a rule reads no column")
        column = schema.columns[self.column]
        require(column.is_usable, "a rule reads a column that was left out")
        require(self.sign not in COMPARISONS or (len(self.values) == 1 and column.kind != "category"), "malformed rule")
        require(
            not column.has_levels or all(each in range(len(column.levels)) for each in self.values), "no such level"
        )
        require_finite(np.array(self.values))


class Override(Struct, frozen=True, forbid_unknown_fields=True):
    clauses: tuple[Clause, ...]
    outputs: tuple[float, ...]
    """The number, or 1 for the class and 0 for the others."""

    @property
    def columns(self) -> list[int]:
        return list(dict.fromkeys(clause.column for clause in self.clauses))


class Overridden(Form, frozen=True, eq=False):
    inner: LearnedForm
    overrides: tuple[Override, ...]

    @property
    def readable(self) -> bool:  # type: ignore[override]
        return self.inner.readable

    def matches(self, matrix: np.ndarray) -> np.ndarray:
        """The number, from 1, of the rule that decides each row, or 0."""
        numbers = np.zeros(matrix.shape[1], np.intp)
        for number, rule in reversed(list(enumerate(self.overrides, 1))):
            numbers[np.logical_and.reduce([each.holds(matrix[each.column]) for each in rule.clauses])] = number
        return numbers

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        numbers, stated = self.matches(matrix), np.array([rule.outputs for rule in self.overrides])
        return np.where(numbers[:, None] > 0, stated[numbers - 1], self.inner.outputs(matrix))

    @cached_property
    def size(self) -> int:
        clauses = [clause for rule in self.overrides for clause in rule.clauses]
        return self.inner.size + len(self.overrides) + sum(max(set_size(len(each.values)), 1) for each in clauses)

    @cached_property
    def columns(self) -> frozenset[int]:
        return self.inner.columns.union(*(rule.columns for rule in self.overrides))

    def check(self, schema: Schema, n_outputs: int) -> None:
        self.inner.check(schema, n_outputs)
        require(self.overrides, "no rules")
        for rule in self.overrides:
            require(rule.clauses and len(rule.outputs) == n_outputs, "malformed rule")
            require(n_outputs == 1 or sorted(rule.outputs) == [0] * (n_outputs - 1) + [1], "a rule gives no class")
            require_finite(np.array(rule.outputs))
            for clause in rule.clauses:
                clause.check(schema)
