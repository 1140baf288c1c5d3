"""Stored neighbours."""

from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from glasswood.data.schema import Schema
from glasswood.jit import kernel, plain
from glasswood.models.base import Form, require, require_finite
from glasswood.models.features import Features, Layer

Distance = Literal["euclidean", "manhattan", "chebyshev"]
TWIN_DISTANCE = 1e-3
"""Added to every distance, so that an exact twin has a large vote and not an infinite one."""
_BLOCK = 1024


class Neighbours(Form, frozen=True, eq=False):
    features: Features
    points: np.ndarray
    """A row for each feature, a column for each stored case."""
    outcomes: np.ndarray
    """Each case's class position, or number."""
    weights: np.ndarray
    n_classes: int
    k: int
    distance: Distance
    by_distance: bool
    """Whether a neighbour's vote is divided by its distance."""
    mapping: Layer | None = None
    """A learned metric: it takes the features to the space of the points."""

    ARRAYS: ClassVar = {"points": (np.float32, 2), "outcomes": (np.float64, 1), "weights": (np.float64, 1)}

    def nearest(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's k nearest cases and their distances, nearest first. Of two equally near, the earlier wins."""
        queries = self.features.squashed(matrix)
        queries = plain(self.mapping.apply(queries) if self.mapping else queries, np.float32)
        cases, distances = np.zeros((len(queries), self.k), np.int64), np.full((len(queries), self.k), np.inf)
        power = {"manhattan": 1, "euclidean": 2, "chebyshev": 0}[self.distance]
        _nearest(queries, self.points, power, cases, distances)
        return cases, np.sqrt(distances) if power == 2 else distances

    def vote(self, cases: np.ndarray, distances: np.ndarray) -> np.ndarray:
        votes = self.weights[cases] / (distances + TWIN_DISTANCE if self.by_distance else 1)
        votes /= votes.sum(axis=1, keepdims=True)
        if not self.n_classes:
            return (votes * self.outcomes[cases]).sum(axis=1, keepdims=True)
        cells = self.outcomes[cases].astype(np.int64) + self.n_classes * np.arange(len(cases))[:, None]
        return np.bincount(cells.ravel(), votes.ravel(), len(cases) * self.n_classes).reshape(-1, self.n_classes)

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        return self.vote(*self.nearest(matrix))

    @cached_property
    def size(self) -> int:
        return self.points.size + len(self.outcomes)

    @cached_property
    def columns(self) -> frozenset[int]:
        return self.features.columns

    def check(self, schema: Schema, n_outputs: int) -> None:
        self.features.check(schema)
        if self.mapping:
            self.mapping.check(len(self.features))
        n_cases, width = len(self.outcomes), len(self.mapping.biases if self.mapping else self.features)
        require(self.points.shape == (width, n_cases) and len(self.weights) == n_cases, "cases differ")
        require(1 <= self.k <= n_cases and (self.weights > 0).all(), "malformed votes")
        require(self.n_classes >= 0 and max(self.n_classes, 1) == n_outputs, "wrong output count")
        require(not self.n_classes or np.isin(self.outcomes, range(self.n_classes)).all(), "no such class")
        require_finite(self.points, self.outcomes, self.weights)


@kernel
def _nearest(queries: np.ndarray, points: np.ndarray, power: int, cases: np.ndarray, distances: np.ndarray) -> None:
    # Each distance is summed in one order, so ties fall the same way in any batch, unlike in a matrix product.
    buffer, last = np.empty(_BLOCK, np.float32), cases.shape[1] - 1
    for start in range(0, points.shape[1], _BLOCK):
        sums = buffer[: min(_BLOCK, points.shape[1] - start)]
        for query in range(len(queries)):
            for case in range(len(sums)):
                sums[case] = 0
            for feature in range(len(points)):
                value, stored = queries[query, feature], points[feature, start:]
                if power == 2:
                    for case in range(len(sums)):
                        sums[case] += (stored[case] - value) * (stored[case] - value)
                elif power == 1:
                    for case in range(len(sums)):
                        sums[case] += abs(stored[case] - value)
                else:
                    for case in range(len(sums)):
                        sums[case] = max(sums[case], abs(stored[case] - value))
            for case in range(len(sums)):
                if sums[case] < distances[query, last]:
                    place = last
                    while place and distances[query, place - 1] > sums[case]:
                        distances[query, place], cases[query, place] = (
                            distances[query, place - 1],
                            cases[query, place - 1],
                        )
                        place -= 1
                    distances[query, place], cases[query, place] = sums[case], start + case
