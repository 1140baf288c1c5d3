"""Columns as ranks for an ensemble's trees, and those trees back in the user's columns.

Ranks make the trees blind to a column's scale, and take a byte a cell.
A category's levels are ranked by their outcome, so that one cut makes two groups of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.learners.bins import BLANK_BIN, Bins, learn_bins, outcome_totals
from glasswood.models import routes as fields
from glasswood.models.base import Link
from glasswood.models.black_boxes import Ensemble
from glasswood.models.routes import Routes

LEVEL_PRIOR_WEIGHT = 10.0
RARE_LEVEL_WEIGHT = 5.0
MANY_LEVELS = 16
"""Past this many levels, rare ones are pooled: ranking them by their few outcomes would hand the trees the answers."""


class BinaryTree(NamedTuple):
    """A tree over ranks. A leaf has `left` 0 or less."""

    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    blank_left: np.ndarray
    values: np.ndarray


class Coding:
    def __init__(self, data: Dataset, columns: np.ndarray) -> None:
        self._bins = _without_rare_levels(learn_bins(data, columns=columns), data)
        self._ranks = np.tile(np.arange(BLANK_BIN + 1).astype(np.uint8), (len(self._bins.levels), 1))
        codes = self._bins.codes(data.matrix) if self._bins.levels else np.empty(0)
        for ranks, (place, levels) in zip(self._ranks, self._bins.levels.items(), strict=True):
            totals = outcome_totals(codes[place], data)[: len(levels) + 1]
            ranks[np.argsort(_outcome_axis(totals, data), kind="stable")] = np.arange(len(totals))

    def shuffle_levels(self, first: int, random: np.random.Generator) -> None:
        """Give the categories from this place on a random order, whose cuts make groups that the outcome's cannot."""
        for ranks, (place, levels) in zip(self._ranks, self._bins.levels.items(), strict=True):
            if place >= first:
                random.shuffle(ranks[: len(levels) + 1])

    def byte_ranks(self, matrix: np.ndarray) -> np.ndarray:
        """A row for each column. A blank is `BLANK_BIN`."""
        codes = self._bins.codes(matrix)
        for own_ranks, place in zip(self._ranks, self._bins.levels, strict=True):
            codes[place] = own_ranks[codes[place]]
        return codes

    @property
    def n_ranks(self) -> np.ndarray:
        return self._bins.n_bins

    def freeze(self, trees: Sequence[BinaryTree], intercept: np.ndarray, link: Link) -> Ensemble:
        sizes = [len(tree.left) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        left, right, feature, threshold, blank_left, values = (
            np.concatenate([tree[part] for tree in trees]) for part in range(6)
        )
        tests = np.flatnonzero(left > 0)
        own_root = np.repeat(roots, sizes)[tests]
        # The roots come first, then each test's two children side by side.
        first_child = len(trees) + 2 * np.arange(len(tests))
        place = np.empty(len(left), np.int64)
        place[roots] = np.arange(len(trees))
        place[own_root + left[tests]] = first_child
        place[own_root + right[tests]] = first_child + 1

        feature = feature[tests].astype(np.int64)
        at = place[tests]
        cut = np.minimum(threshold[tests], self._bins.n_bins[feature] - 1).astype(np.int64)
        nodes = np.zeros((len(left), fields.N_FIELDS), np.int32)
        thresholds = np.full(len(left), np.inf)
        nodes[:, fields.COLUMN] = fields.LEAF
        nodes[at, fields.COLUMN] = self._bins.columns[feature]
        nodes[at, fields.FIRST_CHILD] = first_child
        nodes[at, fields.N_BRANCHES] = 2
        nodes[at, fields.BLANK_BRANCH] = blank_left[tests] == 0
        by_level = np.isin(feature, list(self._bins.levels))
        thresholds[at[~by_level]] = self._bins.cuts[feature[~by_level], cut[~by_level]]
        keys, key_of = np.unique(feature[by_level] * BLANK_BIN + cut[by_level], return_inverse=True)
        levels, level_fields = self._level_tests(keys)
        nodes[at[by_level, None], [fields.OTHER_BRANCH, fields.LEVELS_START, fields.LEVELS_STOP]] = level_fields[key_of]
        placed = np.zeros(values.shape)
        placed[place[left <= 0]] = values[left <= 0]
        outputs = np.column_stack([np.arange(len(trees)), np.zeros(len(trees), np.int64)])
        return Ensemble(Routes(nodes, thresholds, levels), outputs, placed, intercept, link)

    def _level_tests(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The listed levels of each distinct column and cut, and its other branch and slice of them."""
        ranks_of = dict(zip(self._bins.levels, self._ranks, strict=True))
        listed = [np.empty((0, 2), np.int64)]
        described = np.empty((len(keys), 3), np.int64)
        start = 0
        for index, (place, cut) in enumerate(zip(*np.divmod(keys, BLANK_BIN), strict=True)):
            levels = self._bins.levels[place]
            *branches, other = ranks_of[place][: len(levels) + 1] > cut
            named = np.sort(levels[np.array(branches) != other])
            listed.append(np.column_stack([named, np.full(len(named), not other)]))
            described[index] = other, start, start + len(named)
            start += len(named)
        return np.vstack(listed), described


def _without_rare_levels(bins: Bins, data: Dataset) -> Bins:
    levels = dict(bins.levels)
    n_bins = bins.n_bins.copy()
    for place, held in bins.levels.items():
        if len(held) > MANY_LEVELS:
            cells = np.nan_to_num(data.matrix[bins.columns[place]], nan=held.max() + 1).astype(np.intp)
            common = np.bincount(cells, data.weights)[held] >= RARE_LEVEL_WEIGHT
            levels[place] = held[: max(common.sum(), 1)]
            n_bins[place] = len(levels[place]) + 1
    return replace(bins, levels=levels, n_bins=n_bins)


def _outcome_axis(totals: np.ndarray, data: Dataset) -> np.ndarray:
    """Each level's shrunken mean, or the first principal component of its class shares (Coppersmith et al. 1999)."""
    if data.target.is_numeric:
        return totals[:, 1] / (totals[:, 0] + LEVEL_PRIOR_WEIGHT)
    weights = totals.sum(axis=1, keepdims=True)
    departures = (totals - weights * data.prior) / (weights + LEVEL_PRIOR_WEIGHT)
    axis = np.linalg.svd(departures * np.sqrt(weights), full_matrices=False)[2][0]
    return departures @ axis * np.sign(axis[np.abs(axis).round(9).argmax()])
