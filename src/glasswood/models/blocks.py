"""Any sum as a card: a start, a block for each column, and a grid for each pair of columns.

A case's total is the start, plus its row of each block, plus its cell of each grid. All points are as printed: the
form's own times `direction`, so that they rise with the class that the card is headed by.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from glasswood.models.additive import Additive
from glasswood.models.axes import Axis, Row, finest_rows, joined_rows
from glasswood.models.factors import Term, Value
from glasswood.models.row_labels import row_labels
from glasswood.models.terms import TermTable

if TYPE_CHECKING:
    from glasswood.models.model import Model

ROUNDING_NOISE = 1e-12
"""Points this small beside the terms that make them are terms that cancel."""


@dataclass(frozen=True, eq=False)
class Block:
    """All the terms on one column or, as a grid, on one pair of columns."""

    axes: tuple[Axis, ...]
    """One for a block. A grid has two: down, then across."""
    points: np.ndarray
    """(rows, scores) for a block, and (rows down, rows across, scores) for a grid."""
    terms: tuple[Term, ...]
    weights: np.ndarray
    """(terms, scores)"""

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(axis.column for axis in self.axes)

    def places(self, matrix: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each encoded case's row on each axis. They index `points`."""
        return tuple(axis.places(matrix) for axis in self.axes)

    def added(self, matrix: np.ndarray) -> np.ndarray:
        """What each encoded case gets here, as (cases, scores). Only on a slide or a rate is that not its row's."""
        return TermTable(self.terms).scores(matrix, np.zeros(self.weights.shape[1]), self.weights)


@dataclass(frozen=True, eq=False)
class Card:
    start: np.ndarray
    """One for each score."""
    blocks: tuple[Block, ...]
    """In the order in which the terms first read their columns."""
    grids: tuple[Block, ...]

    @property
    def parts(self) -> tuple[Block, ...]:
        return self.blocks + self.grids


def direction(model: "Model", additive: Additive) -> int:
    """Log-odds are stored for the second class, and shown for the anchor's class or else the positive one."""
    if additive.anchor:
        return additive.anchor.direction
    return -1 if additive.link == "logit" and not model.decision.positive else 1


def headed_class(model: "Model", additive: Additive) -> int:
    """Of two classes, the position of the one that high totals speak for."""
    return int(direction(model, additive) > 0)


def card_of(model: "Model", additive: Additive) -> Card:
    """`additive` is the model's form, or a sum within it. Its terms and weights alone settle which rows there are."""
    if additive not in model.laid_out:
        model.laid_out[additive] = _laid_out(model, additive)
    return model.laid_out[additive]


def _laid_out(model: "Model", additive: Additive) -> Card:
    sign = direction(model, additive)
    places_of: dict[frozenset[int], list[int]] = {}
    for place, term in enumerate(additive.terms):
        places_of.setdefault(_home(term), []).append(place)
    parts = []
    for places in places_of.values():
        terms = tuple(additive.terms[place] for place in places)
        parts.append(_block(model, terms, additive.weights[places] * sign + 0.0))
    blocks = tuple(part for part in parts if len(part.axes) == 1)
    grids = tuple(part for part in parts if len(part.axes) == 2)
    return Card(additive.intercept * sign + 0.0, blocks, grids)


def _is_curve(term: Term) -> bool:
    """Whether one axis can show it. An amount times another factor of its own column needs two."""
    if term[0].column != term[-1].column:
        return False
    return term[0] == term[-1] or not any(isinstance(factor, Value) for factor in term)


def _home(term: Term) -> frozenset[int]:
    """The same for all terms of one block. No column is numbered -1, which tells a grid from a block."""
    columns = frozenset(factor.column for factor in term)
    return columns if _is_curve(term) else columns | {-1}


def _sides(terms: Sequence[Term]) -> list[list[Term]]:
    """For each axis, each term's factors on it. Where one column slides, it runs down."""
    if _is_curve(terms[0]):
        return [list(terms)]
    sliding = (factor for term in terms for factor in term if isinstance(factor, Value))
    down = next(sliding, terms[0][0]).column
    turned = [term if term[0].column == down else term[::-1] for term in terms]
    return [[term[:1] for term in turned], [term[1:] for term in turned]]


def _block(model: "Model", terms: tuple[Term, ...], weights: np.ndarray) -> Block:
    sides = _sides(terms)
    indices = [side[0][0].column for side in sides]
    finest = [finest_rows(model.schema.columns[index], side) for index, side in zip(indices, sides, strict=True)]
    points = np.zeros([*(len(rows) for rows, _ in finest), weights.shape[1]])
    magnitudes = np.zeros(points.shape)
    # Term by term, since a matrix product may round equal rows differently, and equal rows are joined.
    for place, product in enumerate(weights):
        for _, values in reversed(finest):
            product = np.multiply.outer(values[place], product)
        points += product
        magnitudes += np.abs(product)
    points[np.abs(points) < ROUNDING_NOISE * magnitudes] = 0
    axes = []
    for dimension, (index, (rows, _)) in enumerate(zip(indices, finest, strict=True)):
        joined, kept = joined_rows(model.schema.columns[index], rows, np.moveaxis(points, dimension, 0))
        points = points.take(kept, dimension)
        axes.append(_labelled(model, index, joined, np.moveaxis(points, dimension, 0)))
    return Block(tuple(axes), points, terms, weights)


def _labelled(model: "Model", index: int, rows: list[Row], points: np.ndarray) -> Axis:
    other_is_zero = not any(row.kind == "other" and own.any() for row, own in zip(rows, points, strict=True))
    labels = row_labels(model.schema.columns[index], rows, model.profiles.get(index), other_is_zero=other_is_zero)
    return Axis(index, tuple(replace(row, label=label) for row, label in zip(rows, labels, strict=True)))
