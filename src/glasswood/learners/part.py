"""PART (Frank and Witten 1998): a decision list, each rule of which is the heaviest leaf of a partial tree."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.decimals import short_decimal_between
from glasswood.learners.base import Classifier
from glasswood.learners.trees.grown import PARENT_WEIGHT, PRIOR_WEIGHT, room, workspace
from glasswood.learners.trees.partial import next_rule
from glasswood.learners.trees.pessimistic import confidence_bound
from glasswood.models.factors import Condition, merged, term_size
from glasswood.models.model import AnyForm
from glasswood.models.routes import FIRST_CHILD, LEVELS_START, LEVELS_STOP, branch_condition
from glasswood.models.rules import RuleList

MOST_NODES = 4096
MOST_CELLS_COMPARED = 3_000_000
ROWS_PER_LEAF_CASE = 5000


def _class_burden(data: Dataset) -> float:
    """Many classes make both more rules and slower ones."""
    return max(data.target.n_outputs / 10, 1)


class PARTClassifier(Classifier):
    """An ordered list of rules. A lower `confidence` gives fewer; `max_size` keeps only the first.

    By default `min_leaf` is 2, or one in 5,000 rows and more past ten classes, since the time grows with the rows
    times the rules.
    """

    key = "part"

    def __init__(self, confidence: float = 0.25, min_leaf: float | None = None, max_size: int | None = None) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.max_size = max_size

    def check_parameters(self) -> None:
        self.require_number("confidence", 1e-9, 0.5)
        self.require_number("min_leaf", 1, optional=True)
        self.require_count("max_size", 1, optional=True)

    def objection(self, data: Dataset) -> str | None:
        too_many = len(data) * len(data.usable) * _class_burden(data) > MOST_CELLS_COMPARED
        return f"it rereads the table for each rule, too slow past {MOST_CELLS_COMPARED:,} cells" if too_many else None

    def search_sizes(self, data: Dataset, limits: Sequence[int]) -> list[AnyForm]:
        rules, totals = self._rules(data)
        left = np.cumsum(totals[::-1], axis=0)[::-1]
        sizes = list(accumulate((1 + term_size(rule) for rule in rules[:-1]), initial=1))

        def within(limit: float) -> RuleList:
            n_kept = int(np.searchsorted(sizes, min(limit, self.max_size or np.inf), side="right")) - 1
            covered = np.vstack([totals[:n_kept], left[n_kept]])
            before = left[: n_kept + 1]
            # A rule's shares lean towards those of the rows that were left when it was made, and of all rows.
            leaning = covered + PARENT_WEIGHT * before / before.sum(axis=1, keepdims=True) + PRIOR_WEIGHT * data.prior
            values = leaning / leaning.sum(axis=1, keepdims=True)
            return RuleList((*rules[:n_kept], ()), values, covered)

        return [within(limit) for limit in (np.inf, *limits)]

    def _rules(self, data: Dataset) -> tuple[list[tuple[Condition, ...]], np.ndarray]:
        """The rules, the last of which is empty, and the weight by class that each covers."""
        min_leaf = self.min_leaf or max(2, data.weights.sum() * _class_burden(data) / ROWS_PER_LEAF_CASE)
        matrix, lanes, rows, rule, scratch = workspace(data, c45=True, min_leaf=min_leaf)
        growth = room(MOST_NODES + 4 * len(scratch.runs.weights), data.target.n_outputs)
        master = lanes.entries.copy()
        is_left = np.ones(len(data), bool)
        bound = confidence_bound(self.confidence)
        paths: list[list[tuple[list[int], list[list[int]], int]]] = []
        gaps = []
        totals = []
        while not paths or paths[-1]:
            path = next_rule(matrix, master, is_left, lanes, rows, rule, bound, growth, scratch)
            tests = growth.nodes[path[:-1]].tolist()
            paths.append(
                [
                    (test, growth.levels[test[LEVELS_START] : test[LEVELS_STOP]].tolist(), child - test[FIRST_CHILD])
                    for test, child in zip(tests, path[1:].tolist(), strict=True)
                ]
            )
            gaps.append(growth.gaps[path[:-1]])
            totals.append(growth.totals[path[-1]].copy())
        lows, highs = np.concatenate(gaps).T
        cuts = iter(np.where(np.isnan(highs), np.inf, short_decimal_between(lows, highs)).tolist())
        rules = [
            merged([branch_condition(test, next(cuts), levels, branch) for test, levels, branch in path])
            for path in paths
        ]
        return rules, np.array(totals)
