"""NBTree (Kohavi 1996): a tree that splits while naive Bayes does better in the branches than in the node."""

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.jit import kernel, plain, step
from glasswood.learners.base import Classifier
from glasswood.learners.bins import BLANK_BIN, learn_bins
from glasswood.learners.hybrids.nodes import Hybrid, Test, grow_by_nodes
from glasswood.learners.naive_bayes import Categories
from glasswood.learners.screening import screening_remark, strongest_columns
from glasswood.models.tree import Tree

MOST_COLUMNS = 100
MOST_BINS = 64
MOST_LEVELS = 30
LEAST_BRANCH = 5
DOUBT = 0.5
"""A split must also save this many standard deviations of the count of errors."""
CUT_PRICE = 0.3
"""At their full price, few cuts pay in a small node."""
MOST_CUTS_TRIED = 2


class NBTreeClassifier(Classifier):
    """A tree with naive Bayes in its leaves, over bins that each node cuts anew.

    A node of `min_split` cases or more is split where that cuts the leave-one-out errors by the share `min_gain`.
    """

    key = "nbtree"

    def __init__(self, min_split: float = 30, min_gain: float = 0.01) -> None:
        self.min_split = min_split
        self.min_gain = min_gain

    def check_parameters(self) -> None:
        self.require_number("min_split", 2)
        self.require_number("min_gain", 0, 1)

    def remark(self, data: Dataset) -> str | None:
        return screening_remark(data, MOST_COLUMNS)

    def search(self, data: Dataset) -> Tree:
        bins = learn_bins(data, MOST_BINS, strongest_columns(data, MOST_COLUMNS))
        codes = bins.codes(data.matrix)
        labels = plain(data.y, np.int64)
        weights = plain(data.weights, np.float64)
        leaves: list[Categories | None] = []

        def expand(rows: np.ndarray) -> tuple[np.ndarray, Test | None, list[np.ndarray]]:
            own = Categories.of(bins, codes, data, rows, MOST_LEVELS, CUT_PRICE)
            totals = own.counts[: own.starts[1]].sum(axis=0)
            place = -1
            branch_of = np.empty(BLANK_BIN + 1, np.int64)
            if totals.sum() >= self.min_split:
                columns = codes, own.of_code, own.starts, bins.is_category, own.has_blanks
                place = _best_split(
                    *columns, own.counts, rows, labels, weights, (float(self.min_gain), DOUBT), branch_of
                )
            leaves.append(own if place < 0 else None)
            if place < 0:
                return totals, None, []
            by_code = branch_of[own.of_code[place]]
            branches = by_code[codes[place, rows]]
            return totals, _test(own, place, by_code), [rows[branches == each] for each in range(by_code.max() + 1)]

        tree = grow_by_nodes(np.arange(len(data)), expand)
        priors = tree.values(data)
        hybrid = Hybrid(tree, lambda node: own.naive_bayes(priors[node], 1.0) if (own := leaves[node]) else None)
        return hybrid.freeze(data, np.zeros(len(leaves), bool))[0]


def _test(categories: Categories, place: int, by_code: np.ndarray) -> Test:
    bins = categories.bins
    known = by_code[: bins.n_bins[place]]
    fields = np.array([bins.columns[place], 0, by_code.max() + 1, by_code[BLANK_BIN], known[-1], 0, 0], np.int32)
    if place in bins.levels:
        listed = [
            (level, branch) for level, branch in zip(bins.levels[place], known, strict=False) if branch != known[-1]
        ]
        return Test(fields, (np.nan, np.nan), np.array(sorted(listed), np.int32).reshape(-1, 2))
    cut = bins.cuts[place, known.argmax() - 1] if known.any() else np.nan
    return Test(fields, (cut, np.nextafter(cut, np.inf)), np.empty((0, 2), np.int32))


@step
def _errors(
    cells: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    branches: np.ndarray,
    tables: np.ndarray,
) -> float:
    """Leave-one-out errors of naive Bayes in each branch. Leaving a row out subtracts it from its own class's counts.

    `cells` has a row of category numbers for each case. `tables` holds, for each branch, counts and two working tables,
    whose last two rows are for the classes' own counts and the scores.
    """
    n_classes = tables.shape[3]
    base = tables.shape[2] - 2
    for branch in range(len(tables)):
        counts = tables[branch, 0]
        logs = tables[branch, 1]
        own_logs = tables[branch, 2]
        for label in range(n_classes):
            for cell in range(base + 1):
                logs[cell, label] = np.log(np.float32(counts[cell, label] + 1))
                own_logs[cell, label] = np.log(np.float32(max(counts[cell, label], 1.0))) - logs[cell, label]
            whole = 0.0
            own = 0.0
            for size in sizes:
                whole += np.log(np.float32(counts[base, label] + size))
                own += np.log(np.float32(max(counts[base, label] - 1, 0.0) + size))
            logs[base, label] -= whole
            own_logs[base, label] += whole - own
    errors = 0.0
    for row in range(len(labels)):
        logs = tables[branches[row], 1]
        own_logs = tables[branches[row], 2]
        label = labels[row]
        right = logs[base, label] + own_logs[base, label]
        for cell in cells[row]:
            right += logs[cell, label] + own_logs[cell, label]
        for other in range(n_classes):
            if other != label and tables[branches[row], 0, base, other] > 0:
                score = logs[base, other]
                for cell in cells[row]:
                    score += logs[cell, other]
                if score > right - 1e-4:
                    errors += weights[row]
                    break
    return errors


@kernel
def _best_split(
    codes: np.ndarray,
    of_code: np.ndarray,
    starts: np.ndarray,
    is_category: np.ndarray,
    has_blanks: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
    all_labels: np.ndarray,
    all_weights: np.ndarray,
    least_gain: tuple[float, float],
    best_branches: np.ndarray,
) -> int:
    """The column to split, or -1, with each of its categories' branches in `best_branches`.

    Each split is scored by the leave-one-out errors of naive Bayes in its branches. Index -1 stands for no split, and
    sets the score to beat.

    codes: (columns, all rows), the fine bins. `all_labels` and `all_weights` are (all rows,).
    of_code, starts, has_blanks, counts: the node's categories, as from `categorise`.
    least_gain: the errors that a split must save, as a share and in standard deviations.
    """
    places = np.empty(len(codes), np.int64)
    n_varying = 0
    base = len(counts)
    for place in range(len(codes)):
        places[n_varying] = place
        n_varying += starts[place + 1] - starts[place] > 1
    cells = np.empty((len(rows), n_varying), np.uint32)
    sizes = np.empty(n_varying)
    labels = np.empty(len(rows), np.uint32)
    weights = np.empty(len(rows))
    branches = np.zeros(len(rows), np.uint32)
    for row in range(len(rows)):
        labels[row] = all_labels[rows[row]]
        weights[row] = all_weights[rows[row]]
        for index in range(n_varying):
            cells[row, index] = starts[places[index]] + of_code[places[index], codes[places[index], rows[row]]]
    for index in range(n_varying):
        sizes[index] = starts[places[index] + 1] - starts[places[index]]

    best = np.inf
    chosen = -1
    branch_of = np.zeros(256, np.int64)
    masses = np.empty(256)
    for index in range(-1, n_varying):
        place = places[max(index, 0)]
        n_categories = starts[place + 1] - starts[place]
        n_known = starts[place + 1] - starts[place] - has_blanks[place]
        n_trials = 1 if index < 0 or is_category[place] else min(max(n_known - 1, 1), MOST_CUTS_TRIED)
        for trial in range(n_trials):
            n_branches = 1 if index < 0 else n_categories if is_category[place] else 2
            cut = max((trial + 1) * n_known // (n_trials + 1), 1)
            for category in range(n_categories):
                branch_of[category] = 0 if index < 0 else category if is_category[place] else category >= cut
                masses[category] = 0.0
            tables = np.zeros((n_branches, 3, base + 2, counts.shape[1]))
            for row in range(len(rows)):
                branch = branches[row] = branch_of[cells[row, index] - starts[place]] if index >= 0 else 0
                own = tables[branch, 0]
                own[base, labels[row]] += weights[row]
                masses[branch] += weights[row]
                for cell in cells[row]:
                    own[cell, labels[row]] += weights[row]
            n_large = 0
            for branch in range(n_branches):
                n_large += masses[branch] >= LEAST_BRANCH
            if index < 0:
                best = _errors(cells, labels, weights, sizes, branches, tables)
                best -= max(best * least_gain[0], np.sqrt(best) * least_gain[1])
            elif n_large >= 2 and best > 0:
                errors = _errors(cells, labels, weights, sizes, branches, tables)
                if errors >= best - 1e-9:
                    continue
                best = errors
                chosen = place
                for category in range(n_categories):
                    best_branches[category] = branch_of[category]
    return chosen
