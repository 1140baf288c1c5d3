"""M5 model trees (Quinlan 1992; Wang and Witten 1997)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import roundest_from
from glasswood.jit import kernel, plain, step
from glasswood.learners.base import Regressor, constant
from glasswood.learners.design import learn_features
from glasswood.learners.hybrids.nodes import Hybrid, in_node_order
from glasswood.learners.sweep import sweep
from glasswood.learners.trees.complexity import leaves_at
from glasswood.learners.trees.grown import grow
from glasswood.models.additive import Additive
from glasswood.models.factors import Term, Value
from glasswood.models.features import Features
from glasswood.models.model import AnyForm
from glasswood.models.routes import COLUMN

MOST_COLUMNS = 40
MOST_TERMS = 60
ROWS_PER_LEAF_CASE = 1000
PARAMETERS_PER_TEST = 1.0


class M5Regressor(Regressor):
    """A regression tree with a linear model in each leaf, over the columns that the tree tested at or below it.

    `smoothing` is the weight, in cases, that each ancestor's model gets; 0 gives shorter leaves. A leaf counts a
    number only within the range of its own rows. By default `min_leaf` is 4, or one in a thousand rows.
    """

    key = "m5"

    def __init__(self, min_leaf: float | None = None, smoothing: float = 15) -> None:
        self.min_leaf = min_leaf
        self.smoothing = smoothing

    def check_parameters(self) -> None:
        self.require_number("min_leaf", 1, optional=True)
        self.require_number("smoothing", 0)

    def search_sizes(self, data: Dataset, limits: Sequence[int]) -> list[AnyForm]:
        tree = grow(data, c45=False, min_leaf=self.min_leaf or max(4, data.weights.sum() / ROWS_PER_LEAF_CASE))
        tested = tree.nodes[:, COLUMN]
        weight_tested = np.bincount(tested[tested >= 0], tree.cases[tested >= 0], len(data.matrix))
        columns = np.sort(
            np.argsort(-weight_tested, kind="stable")[: min(MOST_COLUMNS, np.count_nonzero(weight_tested))]
        )
        features = learn_features(data, columns)
        if not len(features):
            return [constant(data)]
        ordered, spans = in_node_order(tree, data)
        values = plain(features.scaled(ordered.matrix), np.float64)
        owners = np.array([term[0].column for term in features.terms])
        allowed = tree.added_up(1.0 * (tested[:, None] == columns))[:, np.searchsorted(columns, owners)] > 0
        lines = np.zeros((len(spans), 1 + len(features)))
        squares = np.empty(len(spans))
        y = (ordered.y - data.prior) / data.spread
        _fit_lines(values, y, plain(ordered.weights, np.float64), spans, allowed, lines, squares)

        is_leaf = _pruned(tree.parents, tree.cases, squares, 1 + np.count_nonzero(lines[:, 1:], axis=1))
        is_leaf |= leaves_at(tree, squares, 1e-9)
        smoothed = _smoothed(tree.parents, tree.cases, lines, float(self.smoothing))
        hybrid = Hybrid(tree, _Leaves(data, features, ordered.matrix[owners], spans, smoothed).model)
        return hybrid.versions(data, is_leaf, squares, 1 + np.count_nonzero(smoothed[:, 1:], axis=1), limits)


@dataclass(frozen=True)
class _Leaves:
    data: Dataset
    features: Features
    cells: np.ndarray
    """Each feature's column, in the nodes' order."""
    spans: np.ndarray
    lines: np.ndarray

    def model(self, node: int) -> Additive:
        """In the target's units, with each number held within about the range of the node's rows."""
        line = self.lines[node] * self.data.spread
        cells = self.cells[:, slice(*self.spans[node])]
        lows = np.fmin.reduce(cells, axis=1)
        highs = np.fmax.reduce(cells, axis=1)
        slack = np.tile((highs - lows) / 10, 2)
        ends = roundest_from(np.append(-lows, highs), np.append(-lows, highs) + slack).tolist()
        intercept = float(self.data.prior[0] + line[0])
        terms = list[Term]()
        weights = []
        for index, weight in enumerate((line[1:] / self.features.scales).tolist()):
            (factor,) = self.features.terms[index]
            low = 0 - ends[index]
            high = ends[len(lows) + index]
            if weight and isinstance(factor, Value):
                intercept += weight * (low - factor.centre) if low <= high else 0
                factor = Value(factor.column, low, factor.fill, low, high)
                weight = weight * (low < high)
            if weight:
                terms.append((factor,))
                weights.append(weight)
        return Additive(np.array([intercept]), tuple(terms), np.reshape(weights, (-1, 1)), "identity")


@step
def _raised(squares: float, cases: float, n_parameters: float) -> float:
    """The error to expect on new rows: that of n rows and v parameters, times (n + v) / (n - v)."""
    factor = (cases + n_parameters) / (cases - n_parameters) if cases > n_parameters + 1e-9 else 10.0
    return np.sqrt(max(squares, 1e-12 * cases) / cases) * factor


@kernel
def _fit_lines(
    values: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    spans: np.ndarray,
    allowed: np.ndarray,
    lines: np.ndarray,
    squares: np.ndarray,
) -> None:
    """For each node, least squares on its allowed features, adding and dropping them while the raised error falls.

    One pass makes a node's cross-products. After that, the sweep operator adds or drops a feature without the rows.

    values: (rows, features), in the nodes' order, as are `y` and `weights`, (rows,).
    spans: (nodes, 2), each node's first row and the one after its last.
    allowed: (nodes, features).
    lines, squares: filled with the intercept and slopes (nodes, 1 + features), and the squared error (nodes,).
    """
    used = np.empty(values.shape[1], np.int64)
    point = np.empty(values.shape[1] + 2)
    for node in range(len(spans)):
        n_used = 0
        for feature in range(len(used)):
            used[n_used] = feature
            n_used += allowed[node, feature]
        last = n_used + 1
        is_in = np.zeros(n_used + 1, np.bool_)
        matrix = np.zeros((last + 1, last + 1))
        floors = np.empty(last)
        for row in range(spans[node, 0], spans[node, 1]):
            point[0] = 1.0
            point[last] = y[row]
            for index in range(n_used):
                point[1 + index] = values[row, used[index]]
            for index in range(last + 1):
                weighted = weights[row] * point[index]
                own = matrix[index]
                for other in range(len(own) if weighted else 0):
                    own[other] += weighted * point[other]
        cases = matrix[0, 0]
        n_in = 0
        chosen = 0
        for index in range(last):
            floors[index] = 1e-7 * matrix[index, index]
        while chosen >= 0:
            sweep(matrix, chosen, is_in[chosen])
            n_in = n_in + 1 - 2 * is_in[chosen]
            is_in[chosen] = not is_in[chosen]
            best = _raised(matrix[last, last], cases, 1.0 * n_in)
            chosen = -1
            for index in range(1, last):
                if is_in[index] or (matrix[index, index] > floors[index] and n_in < min(MOST_TERMS, cases - 2)):
                    rest = matrix[last, last] - matrix[index, last] ** 2 / matrix[index, index]
                    error = _raised(rest, cases, n_in + 1.0 - 2 * is_in[index])
                    if error < best * (1 - 1e-7):
                        best = error
                        chosen = index
        squares[node] = max(matrix[last, last], 0.0)
        lines[node, 0] = matrix[0, last]
        for index in range(n_used):
            lines[node, 1 + used[index]] = matrix[1 + index, last] * is_in[1 + index]


@kernel
def _pruned(parents: np.ndarray, cases: np.ndarray, squares: np.ndarray, n_parameters: np.ndarray) -> np.ndarray:
    """Whether each node's own line is expected to err no more than its pruned subtree.

    All arrays are (nodes,). A child comes after its parent, so one pass backwards settles every subtree.
    """
    is_leaf = np.empty(len(parents), np.bool_)
    below = np.zeros((len(parents), 2))
    for node in range(len(parents) - 1, -1, -1):
        subtree = (
            _raised(below[node, 0], cases[node], below[node, 1] + PARAMETERS_PER_TEST) if below[node, 1] else np.inf
        )
        is_leaf[node] = _raised(squares[node], cases[node], 1.0 * n_parameters[node]) <= subtree * (1 + 1e-7)
        if node:
            below[parents[node], 0] += squares[node] if is_leaf[node] else below[node, 0]
            below[parents[node], 1] += n_parameters[node] if is_leaf[node] else below[node, 1] + PARAMETERS_PER_TEST
    return is_leaf


@kernel
def _smoothed(parents: np.ndarray, cases: np.ndarray, lines: np.ndarray, smoothing: float) -> np.ndarray:
    """Each node's line as blended with every ancestor's on the way up to the root.

    `lines` is (nodes, 1 + features). A blend of lines is a line, so it can be worked out once, from the root down.
    """
    blended = np.empty(lines.shape)
    inherited = np.zeros(lines.shape)
    shares = np.ones(len(lines))
    for node in range(len(lines)):
        parent = parents[node]
        own = cases[node] / (cases[node] + smoothing) if node else 1.0
        shares[node] = shares[parent] * own
        for index in range(lines.shape[1]):
            inherited[node, index] = inherited[parent, index] + shares[parent] * (1 - own) * lines[parent, index]
            blended[node, index] = inherited[node, index] + shares[node] * lines[node, index]
    return blended
