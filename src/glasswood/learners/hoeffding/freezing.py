"""A Hoeffding tree, as it is at this moment, in the Tree form."""

import numpy as np

from glasswood.data.decimals import short_decimal_near
from glasswood.learners.hoeffding.leaves import LARGEST_DEVIATION, LEAST_VARIANCE
from glasswood.learners.hoeffding.state import (
    ADAPTIVE_BAYES,
    BAYES_LEAD,
    BLANK_SIDE,
    COLUMN,
    CUT,
    LEFT,
    LEVEL_ROOM,
    LEVELS,
    MAJORITY,
    N_LEVELS,
    N_MOMENTS,
    NONE,
    PERCEPTRON,
    RIGHT,
    SQUARES,
    TOTAL,
    WEIGHT,
    TreeState,
)
from glasswood.models.additive import Additive, class_scores
from glasswood.models.factors import Blank, OneOf, Term, Value
from glasswood.models.routes import LEAF, Routes
from glasswood.models.tree import Tree

ABSENT_GAP = 30.0
"""How far the score of a class that a leaf has not met lies below another's."""

_Lines = dict[Term, np.ndarray]
"""Each term's weight for each class. The empty term is the intercept."""


def frozen_tree(state: TreeState, root: int, leaves: int, classes: np.ndarray) -> Tree:
    """`classes` are the codes of the model's classes, in its order."""
    order = [root]
    nodes = []
    levels = list[tuple[int, int]]()
    for node in order:
        column = int(state.links[node, COLUMN])
        cut = state.marks[node, CUT]
        if column == NONE:
            nodes.append([LEAF, 0, 0, 0, 0, 0, 0])
            continue
        listed = [(int(cut), 0)] if state.layout[column, LEVEL_ROOM] and cut < np.inf else []
        nodes.append([column, len(order), 2, state.links[node, BLANK_SIDE], 1, len(levels), len(levels) + len(listed)])
        levels += listed
        order += state.links[node, [LEFT, RIGHT]].tolist()
    totals = state.counts[order, TOTAL][:, classes]
    models = {}
    for place, node in reversed(list(enumerate(order))):
        if nodes[place][0] != LEAF:
            totals[place] = totals[nodes[place][1] : nodes[place][1] + 2].sum(axis=0)
        elif np.count_nonzero(totals[place]) > 1 and _is_modelled(state, node, leaves):
            lines = _perceptron(state, node) if leaves == PERCEPTRON else _bayes(state, node)
            if len(lines) > 1 or leaves == PERCEPTRON:
                models[place] = _additive(lines, classes, totals[place] > 0)
    cases = totals.sum(axis=1)
    values = np.where(cases[:, None] > 0, totals, totals[0] if cases[0] else 1.0)
    routes = Routes(np.array(nodes), state.marks[order, CUT], np.array(levels).reshape(-1, 2))
    return Tree(routes, values / values.sum(axis=1, keepdims=True), cases.round(1), {}, dict(sorted(models.items())))


def _is_modelled(state: TreeState, node: int, leaves: int) -> bool:
    return leaves != MAJORITY and not (leaves == ADAPTIVE_BAYES and state.marks[node, BAYES_LEAD] < 0)


def _additive(lines: _Lines, classes: np.ndarray, is_present: np.ndarray) -> Additive:
    weights = np.array(list(lines.values()))[:, classes]
    weights[:, ~is_present] = weights[:, [is_present.argmax()]]
    weights[0, ~is_present] -= ABSENT_GAP
    return class_scores(weights[0], tuple(lines)[1:], weights[1:])


def _bayes(state: TreeState, node: int) -> _Lines:
    """The logarithm of a normal curve is a line and a square."""
    statistics = state.statistics[node]
    lines: _Lines = {(): np.log(state.counts[node, TOTAL].clip(1e-300))}
    for column, (start, room) in enumerate(state.layout.tolist()):
        if start == NONE:
            continue
        pooled = statistics[0, start:]
        own = statistics[1:, start:]
        if room:
            for level in np.flatnonzero(pooled[LEVELS : LEVELS + room] * (pooled[N_LEVELS] > 1)).tolist():
                shares = (own[:, LEVELS + level] + 1) / (own[:, WEIGHT] + pooled[N_LEVELS])
                lines[(OneOf(column, (level,)),)] = np.log(shares)
        elif pooled[SQUARES] > LEAST_VARIANCE:
            weight, mean, squares, low, high = pooled[:N_MOMENTS].tolist()
            weights, means, own_squares = own[:, : SQUARES + 1].T
            variances = (own_squares + squares / weight) / (weights + 1)
            centre = min(max(float(short_decimal_near(mean, 0.1 * (squares / weight) ** 0.5)), low), high)
            value = Value(column, centre, centre, low, high)
            gaps = np.where(weights, means, mean) - centre
            constant = -(gaps**2 / variances + np.log(variances / (squares / weight))) / 2
            lines[()] = lines[()] + constant
            lines |= {(value,): gaps / variances, (value, value): -0.5 / variances, (Blank(column),): -constant}
    return lines


def _perceptron(state: TreeState, node: int) -> _Lines:
    weights = state.lines[node]
    lines: _Lines = {(): weights[:, 0]}
    for column, (start, room) in enumerate(state.layout.tolist()):
        weight, mean, squares = state.overall[column, : SQUARES + 1].tolist()
        for level in np.flatnonzero(weights[:, start + LEVELS : start + LEVELS + room].any(axis=0)).tolist():
            lines[(OneOf(column, (level,)),)] = weights[:, start + LEVELS + level]
        if start != NONE and not room and squares > LEAST_VARIANCE:
            spread = (squares / weight) ** 0.5
            centre = float(short_decimal_near(mean, 0.1 * spread))
            reach = LARGEST_DEVIATION * spread
            lines[(Value(column, centre, mean, mean - reach, mean + reach),)] = weights[:, start] / spread
            lines[()] = lines[()] + weights[:, start] / spread * (centre - mean)
    return lines
