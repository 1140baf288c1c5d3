"""Gradient boosting (Friedman 2001) of symmetric trees.

A few boosters each stop on their own held-out rows, and their scores are averaged. So every row is trained on,
and the probabilities are as sharp as held-out log loss allows and no sharper. The constants were set on the tables of
`benchmarks/rival.py`.
"""

from collections.abc import Iterator

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits
from glasswood.jit import plain
from glasswood.learners.base import Classifier, Learner, Regressor
from glasswood.learners.bins import BLANK_BIN
from glasswood.learners.ensembles.coding import BinaryTree, Coding
from glasswood.learners.ensembles.symmetric_trees import MOST_DEPTH, RIDGE, Features, Plan, Rows, boost
from glasswood.learners.screening import screening_remark, strongest_columns
from glasswood.models import routes as fields
from glasswood.models.base import Link
from glasswood.models.black_boxes import Ensemble
from glasswood.models.routes import Routes

N_BOOSTERS = 5
VALIDATION_ROWS = 2000
"""No more boosters are fitted once they have held out so many rows between them."""
CELLS_FOR_ONE_BOOSTER = 25_000
"""In rows times scores. Past this, averaging gains too little for its time."""
FOLDS_FOR_ONE_BOOSTER = 8
UNVALIDATED_ROUNDS = 30
MOST_ROUNDS = 1000
MOST_ROUNDS_TIMES_SCORES = 10_000
"""Every node stores a value for each score, so this bounds the model's size."""
USUAL_LEAVES = 64
FIRST_DEPTH = 4
ROWS_FOR_DEEPER_START = (5000, 15_000)
"""Past each, the first trees have one more level."""
ROUNDS_PER_LEVEL = 100
CLASS_RIDGE = 1.0
"""A row's curvature is at most a quarter, so this is about as strong as the ridge for numbers."""
SHUFFLED_COPIES = 2
LEVELS_FOR_SHUFFLING = range(5, 17)
"""One order parts fewer levels well enough, and a random group of more is noise."""
ROWS_FOR_SHUFFLING = range(2000, 15_000)
"""With fewer, more ways to group levels are more ways to fit noise. With more, deep trees find the groups unaided."""
SHARE_OF_COLUMNS = 0.4
SMALL_TABLE_SHARE_OF_COLUMNS = 0.2
SMALL_TABLE_ROWS = 600
"""Among so few, the best of many tests is often best by luck."""
COLUMNS_ALWAYS_AFFORDED = 12
SHARE_OF_MANY_COLUMNS = 0.1
SHARE_OF_ROWS = 0.6
MOST_DRAWN_ROWS = 30_000
"""They choose a test as well as more would."""
FEWEST_CUTS = 32
ROWS_PER_CUT = 64
"""Of those tried in a column, so that scoring the cuts takes no longer than counting the rows."""
PRIOR_CASES = 0.01
"""Of each class, since a booster's own rows may lack one."""


class _Boosting(Learner):
    key = "boosting"

    def __init__(self, learning_rate: float = 0.1, max_leaves: int | None = None, random_state: int | None = 0) -> None:
        self.learning_rate = learning_rate
        self.max_leaves = max_leaves
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_number("learning_rate", 1e-6, 1)
        self.require_count("max_leaves", 2, optional=True)

    def remark(self, data: Dataset) -> str | None:
        return screening_remark(data)

    def search(self, data: Dataset) -> Ensemble:
        seed = self.seed
        if len(data) * _n_scores(data) > CELLS_FOR_ONE_BOOSTER:
            splits = inner_splits(data, FOLDS_FOR_ONE_BOOSTER, seed)[:1]
        else:
            splits = inner_splits(data, N_BOOSTERS, seed, enough_rows=VALIDATION_ROWS)
        splits = [(train, test) for train, test in splits if len(data.take(train).usable)]
        splits = splits or [(np.arange(len(data)), np.arange(0))]
        seeds = np.random.default_rng(seed).integers(2**62, size=len(splits)).tolist()
        return _average([self._boost(data, *split, own) for split, own in zip(splits, seeds, strict=True)])

    def _boost(self, data: Dataset, train: np.ndarray, test: np.ndarray, seed: int) -> Ensemble:
        own = data.take(train)
        coding = _coding(own, seed)
        order = np.append(train, test)
        is_numeric = data.target.is_numeric
        ranks = plain(coding.byte_ranks(data.matrix)[:, order], np.uint8)
        truth = plain(_truth(data)[order], np.float64)
        rows = Rows(ranks, truth, plain(data.weights[order], np.float64), len(train), is_numeric)
        plan = self._plan(rows)
        start = _start(rows)
        tests, values = boost(rows, _features(rows, coding), plan, np.tile(start, (len(order), 1)), seed)
        if is_numeric:
            start = start * data.spread + data.prior
            values *= data.spread
        link: Link = "identity" if is_numeric else "logit" if len(start) == 1 else "softmax"
        return coding.freeze(list(_trees(tests, values, plan.depths)), start, link)

    def _plan(self, rows: Rows) -> Plan:
        n_rounds = int(np.clip(MOST_ROUNDS_TIMES_SCORES // rows.truth.shape[1], UNVALIDATED_ROUNDS, MOST_ROUNDS))
        rounds = np.arange(n_rounds if rows.n_train < len(rows.truth) else UNVALIDATED_ROUNDS)
        first_depth = FIRST_DEPTH + sum(rows.n_train > least for least in ROWS_FOR_DEEPER_START)
        most_depth = min(int(np.log2(self.max_leaves or USUAL_LEAVES)), MOST_DEPTH)
        n_columns = len(rows.ranks)
        afforded = COLUMNS_ALWAYS_AFFORDED + SHARE_OF_MANY_COLUMNS * n_columns
        share = SMALL_TABLE_SHARE_OF_COLUMNS if rows.n_train < SMALL_TABLE_ROWS else SHARE_OF_COLUMNS
        n_tried = max(int(min(np.ceil(share * n_columns), afforded)), 2)
        return Plan(
            np.minimum(first_depth + rounds // ROUNDS_PER_LEVEL, most_depth),
            float(self.learning_rate),
            RIDGE if rows.is_numeric else CLASS_RIDGE,
            min(n_tried, n_columns),
            min(SHARE_OF_ROWS, MOST_DRAWN_ROWS / rows.n_train),
        )


def _coding(data: Dataset, seed: int) -> Coding:
    """A level can matter within a pair of columns and not alone, so categories also come in other orders."""
    columns = strongest_columns(data)
    n_levels = {index: len(own.levels) for index, own in enumerate(data.schema.columns) if own.kind == "category"}
    categories = [index for index in columns.tolist() if n_levels.get(index, 0) in LEVELS_FOR_SHUFFLING]
    n_copies = SHUFFLED_COPIES if len(data) in ROWS_FOR_SHUFFLING else 0
    coding = Coding(data, np.array([*columns, *categories * n_copies], np.intp))
    coding.shuffle_levels(len(columns), np.random.default_rng(seed))
    return coding


def _n_scores(data: Dataset) -> int:
    return data.target.n_outputs if data.target.n_outputs > 2 else 1


def _truth(data: Dataset) -> np.ndarray:
    if data.target.is_numeric:
        return data.standard_y[:, None]
    return np.eye(data.target.n_outputs)[data.y, -_n_scores(data) :]


def _start(rows: Rows) -> np.ndarray:
    """The best constant scores."""
    weights = rows.weights[: rows.n_train]
    totals = weights @ rows.truth[: rows.n_train]
    if rows.is_numeric:
        return totals / weights.sum()
    reference = weights.sum() - totals if len(totals) == 1 else totals.mean()
    return np.log((totals + PRIOR_CASES) / (reference + PRIOR_CASES))


def _features(rows: Rows, coding: Coding) -> Features:
    ranks = rows.ranks[:, : rows.n_train]
    n_cuts = max(rows.n_train // ROWS_PER_CUT, FEWEST_CUTS)
    shifts = np.ceil(np.log2(np.maximum(coding.n_ranks / n_cuts, 1)))
    medians = np.where(ranks.max(axis=1) == BLANK_BIN, BLANK_BIN, np.median(ranks, axis=1))
    return Features(*(plain(each, np.int64) for each in (coding.n_ranks, shifts, medians)))


def _trees(tests: np.ndarray, values: np.ndarray, depths: np.ndarray) -> Iterator[BinaryTree]:
    """Each written out in full, a level at a time, so that node i has the children 2i + 1 and 2i + 2."""
    depths = depths[: len(tests)]
    for depth in np.unique(depths).tolist():
        n_leaves = 2**depth
        nodes = np.arange(2 * n_leaves - 1)
        left = np.where(nodes < n_leaves - 1, 2 * nodes + 1, 0)
        right = left + 1
        levels = np.minimum(np.log2(nodes + 1).astype(np.intp), depth - 1)
        node_tests = tests[depths == depth][:, levels]
        node_values = np.pad(values[depths == depth, :n_leaves], ((0, 0), (n_leaves - 1, 0), (0, 0)))
        for (feature, cut, blank_left), own_values in zip(node_tests.transpose(0, 2, 1), node_values, strict=True):
            yield BinaryTree(left, right, feature, cut, blank_left, own_values)


def _average(members: list[Ensemble]) -> Ensemble:
    nodes = []
    trees = []
    n_nodes = 0
    n_listed = 0
    for member in members:
        shift = np.zeros(fields.N_FIELDS, np.int32)
        shift[[fields.FIRST_CHILD, fields.LEVELS_START, fields.LEVELS_STOP]] = n_nodes, n_listed, n_listed
        nodes.append(member.routes.nodes + shift)
        trees.append(member.trees + np.array([n_nodes, 0]))
        n_nodes = n_nodes + len(member.routes)
        n_listed = n_listed + len(member.routes.levels)
    thresholds = np.concatenate([member.routes.thresholds for member in members])
    routes = Routes(np.vstack(nodes), thresholds, np.vstack([member.routes.levels for member in members]))
    values = np.vstack([member.values for member in members]) / len(members)
    intercept = np.mean([member.intercept for member in members], axis=0)
    return Ensemble(routes, np.vstack(trees), values, intercept, members[0].link)


class BoostingClassifier(_Boosting, Classifier):
    """Gradient-boosted symmetric trees, stopped early.

    Trees deepen as the rounds go on, up to `max_leaves`: 64 by default, rounded down to a power of two, at most 256.
    """


class BoostingRegressor(_Boosting, Regressor):
    """As `BoostingClassifier`, by squared error."""
