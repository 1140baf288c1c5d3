"""Mapper's nodes as regions, into which any row can be routed, and a black box with a model in each."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from glasswood.data.schema import Schema
from glasswood.models.base import Form, Part, require, require_finite
from glasswood.models.composites import Handover, Member, Stack, Switch
from glasswood.models.features import Features

Distance = Literal["euclidean", "manhattan", "chebyshev", "cosine"]
BaseForm = Member | Stack | Switch | Handover
NO_NODE = -1
MOST_STORED_REFERENCES = 2000
"""A saved model has no more. Past this, a density is summed in single precision, which takes half the time."""
_CACHED_CELLS = 1 << 17
_BATCH_CELLS = 1 << 21


class Space(Part, frozen=True, eq=False):
    """Rows as points, and how far apart they are."""

    features: Features
    distance: Distance

    @property
    def is_straight(self) -> bool:
        """Cosine distance is taken as the straight line between points of length 1, which ranks pairs the same."""
        return self.distance in ("euclidean", "cosine")

    def points(self, matrix: np.ndarray) -> np.ndarray:
        points = np.ascontiguousarray(self.features.squashed(matrix))
        if self.distance == "cosine":
            points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
        return points

    def batches(self, rows: np.ndarray) -> list[np.ndarray]:
        """Few enough rows at a time that a long table is never held as points."""
        return np.array_split(rows, 1 + len(rows) * len(self.features) // _BATCH_CELLS)

    def squares(self, points: np.ndarray, others: np.ndarray, scale: float = 1.0) -> Iterator[tuple[slice, np.ndarray]]:
        """Squared distances times `scale`, for a few points at a time, in the precision of `others`."""
        step = max(_CACHED_CELLS // len(others), 32)
        blocks = (slice(start, start + step) for start in range(0, len(points), step))
        if not self.is_straight:
            from scipy.spatial.distance import cdist

            name = "cityblock" if self.distance == "manhattan" else self.distance
            return ((block, scale * cdist(points[block], others, name) ** 2) for block in blocks)
        # With the lengths as two more columns, one matrix product does all the work.
        left = np.column_stack([points, np.square(points).sum(axis=1), np.ones(len(points))]).astype(others.dtype)
        right = np.vstack([-2 * others.T, np.ones(len(others)), np.square(others).sum(axis=1)])
        right = np.ascontiguousarray(scale * right, others.dtype)
        return ((block, left[block] @ right) for block in blocks)

    def between(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        """All distances, rounded so that ties stay ties."""
        return np.sqrt(np.vstack([squares for _, squares in self.squares(points, others)]).round(9).clip(0))

    def nearest(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Of two that are equally near, the earlier wins, in any batch."""
        found = np.empty(len(points), np.intp)
        for block, squares in self.squares(points, others, 1e9):
            found[block] = np.rint(squares, out=squares).argmin(axis=1)
        return found


class _Referring(Part, frozen=True, eq=False):
    references: np.ndarray

    ARRAYS: ClassVar = {"references": (np.float64, 2)}

    def check(self, space: Space, schema: Schema) -> None:
        require(len(self.references) and self.references.shape[1] == len(space.features), "malformed lens")
        require_finite(self.references)


class DensityLens(_Referring, frozen=True, eq=False):
    """The log of a Gaussian kernel density."""

    bandwidth: float

    def values(self, space: Space, points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        count, width = self.references.shape
        references = self.references.astype(np.float32) if count > MOST_STORED_REFERENCES else self.references
        sums, ones = np.empty(len(points)), np.ones(count, references.dtype)
        floor = -70 * ones  # Smaller powers would be denormal numbers, which are very slow.
        for block, exponents in space.squares(points, references, -0.5 / self.bandwidth**2):
            sums[block] = np.exp(np.maximum(exponents, floor, out=exponents), out=exponents) @ ones
        return np.log(sums / count) - width * np.log(self.bandwidth * np.sqrt(2 * np.pi))

    def check(self, space: Space, schema: Schema) -> None:
        super().check(space, schema)
        require(1e-9 < self.bandwidth < 1e9, "malformed bandwidth")


class EccentricityLens(_Referring, frozen=True, eq=False):
    """The mean distance to the references."""

    def values(self, space: Space, points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        means = np.empty(len(points))
        for block, squares in space.squares(points, self.references):
            # A root magnifies the rounding error in a twin's distance of zero.
            means[block] = np.sqrt(np.abs(squares, out=squares) + 1e-6).mean(axis=1)
        return means


class AxisLens(Part, frozen=True, eq=False):
    direction: np.ndarray
    offset: float

    ARRAYS: ClassVar = {"direction": (np.float64, 1)}

    def values(self, space: Space, points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return points @ self.direction - self.offset

    def check(self, space: Space, schema: Schema) -> None:
        require(len(self.direction) == len(space.features), "malformed lens")
        require_finite(self.direction, np.array(self.offset))


class ColumnLens(Part, frozen=True, eq=False):
    column: int

    def values(self, space: Space, points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return matrix[self.column]

    def check(self, space: Space, schema: Schema) -> None:
        require(0 <= self.column < len(schema.columns) and schema.columns[self.column].is_usable, "no such column")


Lens = DensityLens | EccentricityLens | AxisLens | ColumnLens


def lens_values(space: Space, lenses: tuple[Lens, ...], matrix: np.ndarray) -> np.ndarray:
    """A row for each row of the table, a column for each lens."""
    values = np.empty((matrix.shape[1], len(lenses)))
    for rows in space.batches(np.arange(len(values))):
        part = matrix.take(rows, axis=1)
        points = space.points(part)
        for place, lens in enumerate(lenses):
            # Rounding keeps the last bits of a sum from parting rows that are alike.
            found = lens.values(space, points, part)
            values[rows, place] = found if isinstance(lens, ColumnLens) else found.round(9)
    return values


def within(bounds: np.ndarray, values: np.ndarray) -> np.ndarray:
    inside = np.ones(len(values), bool)
    for (low, high), own in zip(bounds, values.T, strict=True):
        inside &= (own > low) & (own <= high)
    return np.flatnonzero(inside)


class Cell(Part, frozen=True, eq=False):
    """One piece of the cover. A row within its bounds joins the node that owns the nearest landmark."""

    bounds: np.ndarray
    """Low and high, for each lens."""
    landmarks: np.ndarray
    owners: np.ndarray

    ARRAYS: ClassVar = {"bounds": (np.float64, 2), "landmarks": (np.float64, 2), "owners": (np.int64, 1)}

    def nodes(self, space: Space, matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if len(self.owners) == 1:
            return self.owners.repeat(len(rows))
        parts = (space.points(matrix.take(batch, axis=1)) for batch in space.batches(rows))
        return self.owners[np.concatenate([space.nearest(points, self.landmarks) for points in parts])]


class Atlas(Part, frozen=True, eq=False):
    space: Space
    lenses: tuple[Lens, ...]
    cells: tuple[Cell, ...]
    n_nodes: int

    def members(self, matrix: np.ndarray, values: np.ndarray | None = None) -> list[np.ndarray]:
        """Each node's rows. Give the rows' lens values if they are at hand."""
        values = lens_values(self.space, self.lenses, matrix) if values is None else values
        found = [np.empty(0, np.intp)] * self.n_nodes
        for cell in self.cells:
            if len(rows := within(cell.bounds, values)):
                nodes = cell.nodes(self.space, matrix, rows)
                for node in np.unique(cell.owners[cell.owners != NO_NODE]):
                    found[node] = rows[nodes == node]
        return found

    @cached_property
    def size(self) -> int:
        stored = [lens.references for lens in self.lenses if isinstance(lens, _Referring)]
        return sum(each.size for each in stored) + sum(cell.bounds.size + cell.landmarks.size for cell in self.cells)

    @cached_property
    def columns(self) -> frozenset[int]:
        return self.space.features.columns | {lens.column for lens in self.lenses if isinstance(lens, ColumnLens)}

    def check(self, schema: Schema) -> None:
        self.space.features.check(schema)
        for lens in self.lenses:
            lens.check(self.space, schema)
        for cell in self.cells:
            require(cell.bounds.shape == (len(self.lenses), 2), "cells and lenses do not match")
            require(
                len(cell.owners) and cell.landmarks.shape == (len(cell.owners), len(self.space.features)), "no cell"
            )
            require_finite(cell.bounds, cell.landmarks)
        owned = sorted(node for cell in self.cells for node in set(cell.owners.tolist()) - {NO_NODE})
        require(len(owned) == self.n_nodes and owned == list(range(len(owned))), "a node is not in exactly one cell")


class LocalModel(Part, frozen=True, eq=False):
    form: BaseForm
    classes: tuple[int, ...]
    """The whole model's outputs that this one gives: a node may lack some classes."""
    trust: float
    """Its share of the node's answer. The global model has the rest."""

    def outputs(self, matrix: np.ndarray, n_outputs: int) -> np.ndarray:
        outputs = np.zeros((matrix.shape[1], n_outputs))
        if len(outputs):
            outputs[:, self.classes] = self.form.outputs(matrix)
        return outputs


class Patchwork(Form, frozen=True, eq=False):
    """A row gets the mean answer of the nodes that it falls in, or the global model's if there are none."""

    atlas: Atlas
    base: str
    overall: BaseForm
    local: tuple[LocalModel | None, ...]
    """For each node."""

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        overall, members = self.overall.outputs(matrix), self.atlas.members(matrix)
        return self.blend(overall, members, self.opinions(matrix, members, overall.shape[1]))

    def opinions(self, matrix: np.ndarray, members: list[np.ndarray], n_outputs: int) -> dict[int, np.ndarray]:
        """What each node's own model says of the node's rows."""
        pairs = enumerate(zip(self.local, members, strict=True))
        return {node: own.outputs(matrix.take(rows, axis=1), n_outputs) for node, (own, rows) in pairs if own}

    def blend(self, overall: np.ndarray, members: list[np.ndarray], opinions: dict[int, np.ndarray]) -> np.ndarray:
        shifts, counts = np.zeros(overall.shape), np.zeros(len(overall))
        for node, (own, rows) in enumerate(zip(self.local, members, strict=True)):
            counts[rows] += 1
            if own:
                shifts[rows] += own.trust * (opinions[node] - overall[rows])
        return overall + shifts / np.maximum(counts, 1)[:, None]

    @cached_property
    def size(self) -> int:
        return self.atlas.size + self.overall.size + sum(own.form.size for own in self.local if own)

    @cached_property
    def columns(self) -> frozenset[int]:
        return self.atlas.columns.union(self.overall.columns, *(own.form.columns for own in self.local if own))

    def check(self, schema: Schema, n_outputs: int) -> None:
        self.atlas.check(schema)
        self.overall.check(schema, n_outputs)
        require(len(self.local) == self.atlas.n_nodes, "nodes and models do not match")
        for own in filter(None, self.local):
            known = set(own.classes) & set(range(n_outputs))
            require(0 < len(known) == len(own.classes) and 0 <= own.trust <= 1, "malformed local model")
            own.form.check(schema, len(own.classes))
