"""Terms as scaled numbers: the input of linear solvers and of the black boxes that measure distances."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from glasswood.data.schema import Schema
from glasswood.models.base import Part, require, require_finite
from glasswood.models.factors import Term, check_factor
from glasswood.models.terms import TermTable

SOFT_LIMIT = 4.0


class Features(Part, frozen=True, eq=False):
    terms: tuple[Term, ...]
    scales: np.ndarray

    ARRAYS: ClassVar = {"scales": (np.float64, 1)}

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def _table(self) -> TermTable:
        return TermTable(self.terms)

    @cached_property
    def columns(self) -> frozenset[int]:
        return frozenset(factor.column for term in self.terms for factor in term)

    def scaled(self, matrix: np.ndarray) -> np.ndarray:
        """A row of terms, each divided by its scale, for each row of the table."""
        values = self._table.values(matrix)
        values /= self.scales[:, None]
        return values.T

    def squashed(self, matrix: np.ndarray) -> np.ndarray:
        """As `scaled`, but bent to stay within the soft limit, so that no outlier swamps a distance."""
        values = self.scaled(matrix).clip(-1e9, 1e9)
        return values / np.sqrt(1 + (values / SOFT_LIMIT) ** 2)

    def check(self, schema: Schema) -> None:
        require(len(self.scales) == len(self.terms) and (self.scales > 0).all(), "scales and terms do not match")
        for term in self.terms:
            for factor in term:
                check_factor(factor, schema)


class Layer(Part, frozen=True, eq=False):
    weights: np.ndarray
    biases: np.ndarray

    ARRAYS: ClassVar = {"weights": (np.float64, 2), "biases": (np.float64, 1)}

    def apply(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights + self.biases

    def check(self, n_inputs: int) -> None:
        require(self.weights.shape == (n_inputs, len(self.biases)), "layers do not join")
        require_finite(self.weights, self.biases)
