"""How many training cases stand behind each row of a sum, and how they turned out."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError
from glasswood.models.additive import Additive
from glasswood.models.base import Part, require, require_finite
from glasswood.models.blocks import Block, Card, card_of
from glasswood.models.tree import Tree, rows_by_place

if TYPE_CHECKING:
    from glasswood.models.model import Model

MOST_TALLIED_SIZE = 5000
"""Nobody reads a larger model row by row, and tallying a whole vocabulary would take longer than its fit."""
LEAST_ROWS_FOR_A_MEAN = 3
"""The mean of one row is that row's own outcome, and either of two can work out the other's."""
EMPTY_CLASS_CASES = 0.5
"""Added to both sides of a row that lacks one, whose weight of evidence would otherwise be infinite."""
_BATCH_CELLS = 1 << 22


class Evidence(NamedTuple):
    """The tally of one block or grid. Each array starts with the shape of its rows."""

    cases: np.ndarray
    outcomes: np.ndarray
    """The last axis has each class's share, or the mean. NaN where there is none."""

    @property
    def weights_of_evidence(self) -> np.ndarray:
        """For each class: the log of a row's share of that class, over its share of all the other cases."""
        own, others = self._shares()
        return np.log(own / others)

    @property
    def information_values(self) -> np.ndarray:
        """One for each class."""
        own, others = self._shares()
        return np.nansum((own - others) * np.log(own / others), axis=tuple(range(self.cases.ndim)))

    def _shares(self) -> tuple[np.ndarray, np.ndarray]:
        cases = self.cases[..., None]
        own = cases * self.outcomes
        others = cases * (1 - self.outcomes)
        added = EMPTY_CLASS_CASES * ((own == 0) | (others == 0))
        rows = tuple(range(self.cases.ndim))
        with np.errstate(divide="ignore", invalid="ignore"):  # A leaf may lack a class altogether.
            own_shares = (own + added) / np.nansum(own, axis=rows)
            other_shares = (others + added) / np.nansum(others, axis=rows)
        is_known = np.isfinite(own_shares + other_shares)
        return np.where(is_known, own_shares, np.nan), np.where(is_known, other_shares, np.nan)


class Tally(Part, frozen=True, eq=False):
    """For one sum: all its cases, then the cells of each block and grid in turn, as `card_of` lays them out."""

    cases: np.ndarray
    outcomes: np.ndarray
    """A row for each cell: each class's share, or the mean. NaN where there is none."""

    ARRAYS: ClassVar = {"cases": (np.float64, 1), "outcomes": (np.float64, 2)}

    @property
    def overall(self) -> Evidence:
        return Evidence(self.cases[:1], self.outcomes[:1])

    def by_part(self, card: Card) -> list[Evidence]:
        starts = _starts(card)
        # Checked here rather than on loading, so that predicting never pays for laying out the card.
        if starts[-1] != len(self.cases):
            raise GlasswoodError("The model is damaged: its cases do not match its rows. Train it again.")
        return [
            Evidence(
                self.cases[start:stop].reshape(part.points.shape[:-1]),
                self.outcomes[start:stop].reshape(*part.points.shape[:-1], -1),
            )
            for part, start, stop in zip(card.parts, starts, starts[1:], strict=False)
        ]

    def check(self, n_outputs: int) -> None:
        require(len(self.cases) and self.outcomes.shape == (len(self.cases), n_outputs), "malformed tally")
        known = self.outcomes[~np.isnan(self.outcomes)]
        require_finite(self.cases, known)
        require((self.cases >= 0).all(), "a row has fewer than no cases")
        require(n_outputs == 1 or ((known >= 0) & (known <= 1)).all(), "a share is not between 0 and 1")


def learn_tallies(model: "Model", data: Dataset) -> dict[int, Tally]:
    """For the model's sum, as node 0, or for the sum in each of its leaves. A weight counts as that many cases."""
    form = model.learned
    sums = {0: form} if isinstance(form, Additive) else form.leaf_models if isinstance(form, Tree) else {}
    if not sums or form.size > MOST_TALLIED_SIZE:
        return {}
    data = data.without_absent_classes()
    counters = {node: _Counter(card_of(model, own), model) for node, own in sums.items() if own.terms}
    for rows, matrix in _batches(model, data) if counters else ():
        if isinstance(form, Tree):
            for leaf, own in rows_by_place(form.leaves(matrix), counters):
                counters[leaf].add(matrix.take(own, axis=1), data.y[rows][own], data.weights[rows][own])
        else:
            counters[0].add(matrix, data.y[rows], data.weights[rows])
    return {node: counter.tally() for node, counter in counters.items()}


def _batches(model: "Model", data: Dataset) -> Iterator[tuple[slice, np.ndarray]]:
    size = max(_BATCH_CELLS // len(model.schema.columns), 1)
    for start in range(0, len(data), size):
        stop = min(start + size, len(data))
        if len(model.schema.columns) <= len(data.matrix):
            yield slice(start, stop), data.matrix[:, start:stop]  # A view spares copying the unused columns.
        else:
            yield slice(start, stop), data.matrix_for(model.schema, np.arange(start, stop))


def _n_cells(part: Block) -> int:
    return math.prod(part.points.shape[:-1])


def _starts(card: Card) -> list[int]:
    """Where each part's cells start in a tally, and then its length."""
    return np.cumsum([1, *map(_n_cells, card.parts)]).tolist()


class _Counter:
    def __init__(self, card: Card, model: "Model") -> None:
        self._card = card
        self._is_numeric = model.target.is_numeric
        self._starts = _starts(card)
        self._n_rows = np.zeros(self._starts[-1])
        self._cases = np.zeros(self._starts[-1])
        self._sums = np.zeros((self._starts[-1], model.target.n_outputs))

    def add(self, matrix: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self._add(slice(0, 1), np.zeros(len(y), np.intp), y, weights)
        for part, start, stop in zip(self._card.parts, self._starts, self._starts[1:], strict=False):
            places = part.places(matrix)
            cells = places[0] if len(places) == 1 else np.ravel_multi_index(places, part.points.shape[:-1])
            self._add(slice(start, stop), cells, y, weights)

    def _add(self, own: slice, cells: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        n_cells, n_outputs = self._sums[own].shape
        if self._is_numeric:
            self._n_rows[own] += np.bincount(cells, minlength=n_cells)
            self._cases[own] += np.bincount(cells, weights, n_cells)
            self._sums[own, 0] += np.bincount(cells, weights * y, n_cells)
        else:
            self._sums[own] += np.bincount(cells * n_outputs + y, weights, n_cells * n_outputs).reshape(n_cells, -1)
            self._cases[own] = self._sums[own].sum(axis=1)

    def tally(self) -> Tally:
        is_told = self._n_rows >= LEAST_ROWS_FOR_A_MEAN if self._is_numeric else self._cases > 0
        outcomes = np.full(self._sums.shape, np.nan)
        outcomes[is_told] = self._sums[is_told] / self._cases[is_told, None]
        return Tally(self._cases, outcomes)
