"""One stream's trees and codes together: rows in, answers and frozen forms out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Label
from glasswood.data.targets import ordered_target
from glasswood.jit import plain
from glasswood.learners.hoeffding.coding import Coder
from glasswood.learners.hoeffding.freezing import frozen_tree
from glasswood.learners.hoeffding.growth import run
from glasswood.learners.hoeffding.state import (
    COLUMN,
    HIGH,
    LEFT,
    LOW,
    N_ROWS,
    NEXT_CHECK,
    NONE,
    RIGHT,
    SEEN,
    STRIDE,
    WEIGHT,
    HoeffdingSettings,
    TreeState,
    new_state,
    with_more_nodes,
    with_room,
)
from glasswood.models.composites import Stack
from glasswood.models.tree import Tree

WAITING_ROWS = 64


class Answers(NamedTuple):
    """For each row, from before it was learned."""

    classes: np.ndarray
    """The codes of `Coder.classes`, or -1 where nothing had been learned."""
    alarms: np.ndarray
    """Whether the errors were here found to have become more frequent."""
    actual: np.ndarray


class Stream:
    def __init__(
        self,
        settings: HoeffdingSettings,
        coder: Coder,
        target: str,
        unused: frozenset[int],
        state: TreeState | None = None,
    ) -> None:
        self.settings = settings
        self.coder = coder
        self.target = target
        self._state = state or new_state(settings)
        self._n_waiting = 0
        self.unused = unused
        self.order: Any = None
        """Of the classes, as `stated_order` gives it."""
        coder.has_changed = True

    @property
    def n_rows(self) -> int:
        return int(self.state.tallies[N_ROWS])

    @property
    def n_leaves(self) -> int:
        """In all trees, without alternates."""
        links = self.state.links
        nodes = np.arange(self.settings.n_trees)
        count = 0
        while len(nodes):
            is_leaf = links[nodes, COLUMN] == NONE
            nodes = links[nodes[~is_leaf]][:, [LEFT, RIGHT]].ravel()
            count = count + int(is_leaf.sum())
        return count

    @property
    def state(self) -> TreeState:
        """With all rows learned, and room for all that the coder knows."""
        if self._n_waiting:
            self._run_waiting()
        if self.coder.has_changed:
            self._make_room()
        return self._state

    def learn(self, matrix: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Answers:
        """Rows that the coder has encoded."""
        found = Answers(np.empty(len(labels), np.int64), np.empty(len(labels), bool), plain(labels, np.int64))
        self._run(self.state, plain(matrix, np.float64), plain(weights, np.float64), *found)
        return found

    @contextmanager
    def recounting(self) -> Iterator[None]:
        """Within it, the leaves start afresh and none splits."""
        state = self.state
        settings = self.settings
        for cells in (state.counts, state.statistics, state.marks[:, SEEN:], state.windows):
            cells[:] = 0
        state.marks[:, NEXT_CHECK] = settings.grace
        state.tallies[[N_ROWS, STRIDE]] = (0, 1)
        self.settings = settings._replace(most_nodes=0)
        yield
        self.settings = settings

    def learn_one(self, case: Mapping[Any, Any], outcome: Any, weight: float) -> None:
        """Cases wait until there are several or an answer is wanted, since a call costs more than a row."""
        if weight:
            self._queue(self.coder.row(case, learns=True), self.coder.label(outcome), weight)
            if self._n_waiting == WAITING_ROWS:
                self._run_waiting()

    def answer_one(self, case: Mapping[Any, Any]) -> Label | None:
        """`votes` then holds the chance of each of `labels`."""
        self._queue(self.coder.row(case, learns=False), NONE, 0.0)
        code = self._run_waiting()
        return None if code == NONE else self.labels[code]

    def _queue(self, cells: list[float], label: int, weight: float) -> None:
        if self.coder.has_changed:
            self._state = self.state
        (matrix, weights, _, _, labels) = self._waiting
        place = self._n_waiting
        matrix[:, place] = cells
        weights[place] = weight
        labels[place] = label
        self._n_waiting = place + 1

    def _run_waiting(self) -> int:
        (matrix, weights, answers, alarms, labels) = self._waiting
        count = self._n_waiting
        self._n_waiting = 0
        self._run(self._state, matrix, weights, answers, alarms, labels[:count])
        return answers[count - 1]

    def _run(self, state: TreeState, *rows: np.ndarray) -> None:
        done = 0
        while (done := run(state, self.settings, *rows, done, self.votes)) < len(rows[-1]):
            state = self._state = with_more_nodes(state, self.settings)

    def _make_room(self) -> None:
        rooms = [NONE if place in self.unused else room for place, room in enumerate(self.coder.rooms)]
        self._state = with_room(self._state, self.settings, rooms, np.argsort(self.sorted_classes))
        self.labels = list(self.coder.classes)
        self.votes = np.zeros(len(self.labels))
        types = np.float64, np.int64, bool, np.int64
        self._waiting = np.empty((len(rooms), WAITING_ROWS)), *(np.empty(WAITING_ROWS, each) for each in types)
        self.coder.has_changed = False

    @property
    def sorted_classes(self) -> np.ndarray:
        return np.array([code for _, code in sorted(self.coder.classes.items())], np.intp)

    def form(self) -> Tree | Stack:
        classes = self.sorted_classes
        n_trees = self.settings.n_trees
        trees = tuple(frozen_tree(self.state, root, self.settings.leaves, classes) for root in range(n_trees))
        if n_trees == 1 or len(classes) == 1 or not any(tree.columns for tree in trees):
            return trees[0]
        names = tuple(f"tree {root + 1}" for root in range(n_trees))
        return Stack(names, trees, np.full((n_trees, len(classes)), 1 / n_trees), np.zeros(len(classes)), True)

    def sample(self) -> Dataset:
        """Evenly spaced rows, and two more that hold each column's extremes."""
        state = self.state
        schema = self.coder.schema
        rows = state.sample[: -(-self.n_rows // state.tallies[STRIDE])]
        extremes = np.where(state.overall[:, [WEIGHT]] > 0, state.overall[:, [LOW, HIGH]], np.nan)
        matrix = np.hstack([rows[:, :-1].T, extremes])
        for place, levels in self.coder.levels.items():
            matrix[place, matrix[place] >= len(levels)] = np.nan
        y = state.ranks[np.resize(rows[:, -1], len(rows) + 2).astype(np.intp)]
        target = ordered_target(self.target, tuple(sorted(self.coder.classes)), self.order)
        return Dataset(schema, target, matrix, y, np.ones(len(y)))
