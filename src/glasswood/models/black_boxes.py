"""Black boxes as plain numbers, so that a saved one outlives the library that trained it."""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations, pairwise
from typing import ClassVar, Literal

import numpy as np

from glasswood.data.schema import Schema
from glasswood.models.base import Form, Link, apply_link, require, require_finite, require_width
from glasswood.models.features import Features, Layer
from glasswood.models.neighbours import Neighbours
from glasswood.models.routes import COLUMN, SCORE, Routes

Activation = Literal["sigmoid", "tanh", "relu"]
_ACTIVATIONS: dict[Activation, Callable[[np.ndarray], np.ndarray]] = {
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(x / 2),
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
}
_KERNEL_ROWS = 512


class Ensemble(Form, frozen=True, eq=False):
    """Trees whose leaf values add up to the scores."""

    routes: Routes
    trees: np.ndarray
    """A row for each tree: its root, and the first score that it adds to."""
    values: np.ndarray
    intercept: np.ndarray
    link: Link

    ARRAYS: ClassVar = {"trees": (np.int32, 2), "values": (np.float64, 2), "intercept": (np.float64, 1)}

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        scores = np.tile(self.intercept, (matrix.shape[1], 1))
        self.routes.add_leaves(matrix, self.trees, self.values, scores)
        return apply_link(scores, self.link)

    @cached_property
    def size(self) -> int:
        return len(self.routes)

    @cached_property
    def columns(self) -> frozenset[int]:
        return self.routes.columns

    def check(self, schema: Schema, n_outputs: int) -> None:
        self.routes.check(schema)
        require(SCORE not in self.routes.nodes[:, COLUMN] and len(self.values) == len(self.routes), "malformed trees")
        limits = len(self.routes) - 1, len(self.intercept) - self.values.shape[1]
        require(
            self.trees.shape[1] == 2 and ((self.trees >= 0) & (self.trees <= limits)).all(), "no such root or score"
        )
        require_width(len(self.intercept), self.link, n_outputs)
        require_finite(self.values, self.intercept)


class Network(Form, frozen=True, eq=False):
    features: Features
    layers: tuple[Layer, ...]
    activation: Activation
    link: Link

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        signal = self.features.squashed(matrix)
        for layer in self.layers[:-1]:
            signal = _ACTIVATIONS[self.activation](layer.apply(signal))
        return apply_link(self.layers[-1].apply(signal), self.link)

    @cached_property
    def size(self) -> int:
        return sum(layer.weights.size + len(layer.biases) for layer in self.layers)

    @cached_property
    def columns(self) -> frozenset[int]:
        return self.features.columns

    def check(self, schema: Schema, n_outputs: int) -> None:
        self.features.check(schema)
        require(self.layers, "a network has no layers")
        self.layers[0].check(len(self.features))
        for earlier, layer in pairwise(self.layers):
            layer.check(len(earlier.biases))
        require_width(len(self.layers[-1].biases), self.link, n_outputs)


class KernelExpansion(Form, frozen=True, eq=False):
    """Weighted Gaussian bumps around stored points, giving a number or the log-odds within each pair of classes."""

    features: Features
    points: np.ndarray
    gamma: float
    layer: Layer
    n_classes: int

    ARRAYS: ClassVar = {"points": (np.float64, 2)}

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        rows = self.features.squashed(matrix)
        blocks = np.split(rows, range(_KERNEL_ROWS, len(rows), _KERNEL_ROWS))
        scores = np.vstack([self.layer.apply(gaussian_kernel(block, self.points, self.gamma)) for block in blocks])
        if not self.n_classes:
            return scores
        # Price et al. (1995): one over a class's probability is one plus the odds of every other against it.
        odds, against = np.exp(scores.clip(-30, 30)), np.ones((len(rows), self.n_classes))
        for pair, (first, second) in enumerate(combinations(range(self.n_classes), 2)):
            against[:, first] += 1 / odds[:, pair]
            against[:, second] += odds[:, pair]
        return apply_link(-np.log(against), "softmax")

    @cached_property
    def size(self) -> int:
        return self.points.size + self.layer.weights.size

    @cached_property
    def columns(self) -> frozenset[int]:
        return self.features.columns

    def check(self, schema: Schema, n_outputs: int) -> None:
        self.features.check(schema)
        self.layer.check(len(self.points))
        require(self.points.shape[1] == len(self.features) and self.gamma > 0, "malformed kernel")
        require(self.n_classes >= 0 and max(self.n_classes, 1) == n_outputs, "wrong output count")
        require(len(self.layer.biases) == max(self.n_classes * (self.n_classes - 1) // 2, 1), "wrong pair count")
        require_finite(self.points)


def gaussian_kernel(rows: np.ndarray, points: np.ndarray, gamma: float) -> np.ndarray:
    """The squares ride along in the product, and each block of rows is finished while it is in the cache."""
    left = np.column_stack([rows, np.square(rows).sum(axis=1), np.ones(len(rows))])
    right = gamma * np.vstack([2 * points.T, -np.ones(len(points)), -np.square(points).sum(axis=1)])
    values = np.empty((len(rows), len(points)))
    for start in range(0, len(rows), 64):
        block = values[start : start + 64]
        np.exp(np.matmul(left[start : start + 64], right, out=block), out=block)
    return values


class Calibrated(Form, frozen=True, eq=False):
    """A black box's probabilities, lifted by a floor, raised to a power and tilted by class."""

    inner: Ensemble | Network | KernelExpansion | Neighbours
    floor: np.ndarray
    power: float
    biases: np.ndarray

    ARRAYS: ClassVar = {"floor": (np.float64, 1), "biases": (np.float64, 1)}

    def outputs(self, matrix: np.ndarray) -> np.ndarray:
        return self.adjusted(self.inner.outputs(matrix))

    def adjusted(self, chances: np.ndarray) -> np.ndarray:
        return apply_link(self.power * np.log(chances + self.floor) + self.biases, "softmax")

    @cached_property
    def size(self) -> int:
        return self.inner.size

    @cached_property
    def columns(self) -> frozenset[int]:
        return self.inner.columns

    def check(self, schema: Schema, n_outputs: int) -> None:
        self.inner.check(schema, n_outputs)
        require(len(self.floor) == len(self.biases) == n_outputs and (self.floor > 0).all(), "malformed calibration")
        require_finite(self.floor, self.biases)
