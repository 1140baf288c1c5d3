"""Black boxes made of other frozen forms."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from glasswood.data.schema import Column, Schema
from glasswood.models.additive import Additive
from glasswood.models.base import Form, require, require_finite
from glasswood.models.black_boxes import Calibrated, Ensemble, KernelExpansion, Network
from glasswood.models.neighbours import Neighbours
from glasswood.models.rules import RuleList
from glasswood.models.tree import Tree

Member = Additive | Tree | RuleList | Ensemble | Network | KernelExpansion | Neighbours | Calibrated


class _Panel(Form, frozen=True, eq=False):
    names: tuple[str, ...]
    members: tuple[Member, ...]

    def opinions(self, matrix: np.ndarray) -> np.ndarray:
        return np.array([member.outputs(matrix) for member in self.members])

    @cached_property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    @cached_property
    def columns(self) -> frozenset[int]:
        return frozenset().union(*(member.columns for member in self.members))

    def check(self, schema: Schema, n_outputs: int) -> None:
        require(len(set(self.names)) == len(self.names) == len(self.members) > 0, "members and names do not match")
        for member in self.members:
            member.check(schema, n_outputs)


class Stack(_Panel, frozen=True, eq=False):
    weights: np.ndarray
    """A row for each member, a column for each output."""
    offsets: np.ndarray
    is_shares: bool

    ARRAYS: ClassVar = {"weights": (np.float64, 2), "offsets": (np.float64, 1)}

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        blend = self.offsets + (self.opinions(matrix) * self.weights[:, None]).sum(axis=0)
        return blend / blend.sum(axis=1, keepdims=True) if self.is_shares else blend

    def check(self, schema: Schema, n_outputs: int) -> None:
        super().check(schema, n_outputs)
        require(
            self.weights.shape == (len(self.members), n_outputs) == (len(self.names), len(self.offsets)), "no blend"
        )
        require_finite(self.weights, self.offsets)


class Switch(_Panel, frozen=True, eq=False):
    chooser: Tree
    """It reads `confidences`. A leaf's values are the members' accuracies there, and the best one answers."""

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        opinions = self.opinions(matrix)
        return opinions[self.chooser.outputs(confidences(opinions)).argmax(axis=1), np.arange(matrix.shape[1])]

    def check(self, schema: Schema, n_outputs: int) -> None:
        super().check(schema, n_outputs)
        self.chooser.check(confidence_schema(self.names), len(self.names))


def confidences(opinions: np.ndarray) -> np.ndarray:
    """Each member's highest chance, then each one's entropy in bits."""
    return np.vstack([opinions.max(axis=2), -(opinions * np.log2(opinions + 1e-300)).sum(axis=2)]).round(9)


def confidence_schema(names: tuple[str, ...]) -> Schema:
    return Schema(tuple(Column(f"{name}'s {what}", "number") for what in ("top chance", "entropy") for name in names))


class Handover(Form, frozen=True, eq=False):
    """A tree, some of whose leaves hand their rows to nearest neighbours."""

    tree: Tree
    handed: tuple[int, ...]
    neighbours: Member | None

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        outputs, rows = self.tree.outputs(matrix), np.flatnonzero(np.isin(self.tree.leaves(matrix), self.handed))
        if self.neighbours and len(rows):
            outputs[rows] = self.neighbours.outputs(matrix.take(rows, axis=1))
        return outputs

    @cached_property
    def size(self) -> int:
        return self.tree.size + (self.neighbours.size if self.neighbours else 0)

    @cached_property
    def columns(self) -> frozenset[int]:
        return self.tree.columns | (self.neighbours.columns if self.neighbours else frozenset())

    def check(self, schema: Schema, n_outputs: int) -> None:
        for part in filter(None, (self.tree, self.neighbours)):
            part.check(schema, n_outputs)
