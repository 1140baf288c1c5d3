"""What each block of a card gives a case, and how strongly that speaks for an answer.

A reason shows the card's own points. Reasons are ranked by how far those lie from a typical case's, since where a
block starts counting is a matter of form: on a bedside card, the weightiest reason may be a row of 0 points.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glasswood.answers.paths import Ending
from glasswood.answers.rows import case_rows, fact_text
from glasswood.models import outline, phrases
from glasswood.models.additive import Additive
from glasswood.models.blocks import Block, card_of, direction
from glasswood.models.model import Model

MERIT_DIGITS = 9
"""Merits that agree to so many digits tie, so that a rounding error never picks a reason, here or in an export."""
PAIR_JOINT = ", with "


def typical_case(model: Model) -> np.ndarray:
    """As a matrix of one row: each column's median or commonest level."""
    case = np.full((len(model.schema.columns), 1), np.nan)
    for index, profile in model.profiles.items():
        case[index] = profile.typical
    return model.inputs.transform(case)


@dataclass(frozen=True, eq=False)
class Item:
    """What one reason is about: a block or a grid, with those of any logarithms and powers of the same numbers."""

    model: Model
    columns: tuple[int, ...]
    """In whose names it speaks."""
    blocks: tuple[Block, ...]

    @property
    def name(self) -> str:
        """The reason code."""
        return PAIR_JOINT.join(self.model.schema.columns[index].name for index in self.columns)

    def points(self, matrix: np.ndarray) -> np.ndarray:
        """(cases, scores)"""
        return np.sum([block.added(matrix) for block in self.blocks], axis=0)

    def texts(self, matrix: np.ndarray, *, with_values: bool = False) -> list[str]:
        """Each case's row or cell, in words."""
        has_one_row = [block.columns for block in self.blocks] == [self.columns]
        sides = []
        for side, index in enumerate(self.columns):
            distinct, places = np.unique(matrix[index], return_inverse=True)
            if has_one_row:
                words = case_rows(self.model, self.blocks[0].axes[side], distinct, with_values=with_values)
            else:
                words = [fact_text(self.model, index, cell) for cell in distinct.tolist()]
            sides.append([words[place] for place in places.tolist()])
        return [" and ".join(each) for each in zip(*sides, strict=True)]


class Ledger:
    """The sum that explains an ending, as its card shows it.

    Arrays over answers have a row for each class that might be decided, or one row for a number.
    """

    def __init__(self, model: Model, own: Ending) -> None:
        assert own.explaining
        self._model = model
        self._ending = own
        self.sum = own.explaining
        self.card = card_of(model, self.sum)
        self.counts_either_way = model.target.is_numeric
        grouped: dict[tuple[int, ...], list[Block]] = {}
        for block in self.card.parts:
            grouped.setdefault(tuple(map(model.inputs.speaker, block.columns)), []).append(block)
        self.items = [Item(model, columns, tuple(grouped[columns])) for columns in sorted(grouped, key=item_order)]

    def points(self, matrix: np.ndarray) -> np.ndarray:
        """(items, cases, scores)"""
        shape = len(self.items), matrix.shape[1], len(self.card.start)
        return np.array([item.points(matrix) for item in self.items]).reshape(shape)

    @cached_property
    def typical(self) -> np.ndarray:
        """(items, scores). In whole points, the typical case stands on its nearest row, not part way along a slide."""
        case = typical_case(self._model)
        points = self.points(case)[:, 0]
        for place, item in enumerate(self.items):
            has_rate = any(row.kind == "rate" for block in item.blocks for axis in block.axes for row in axis.rows)
            if self.sum.point and not has_rate:
                points[place] = sum(block.points[block.places(case)][0] for block in item.blocks)
        return points

    @cached_property
    def pointers(self) -> np.ndarray:
        """(answers, scores): the blend of the card's scores that speaks for each answer."""
        n_outputs = self._model.target.n_outputs
        if self._ending.sum is None:
            return np.full((n_outputs, 1), 1.0 if self._ending.tests[-1].above else -1.0)
        if self.sum.scale:
            blends = self._ordered_pointers()
        elif self.sum.link == "softmax":
            blends = np.eye(n_outputs) - 1 / n_outputs
        elif self.sum.link == "logit":
            blends = np.array([[-1.0], [1.0]])
        else:
            blends = np.ones((1, 1))
        return blends * direction(self._model, self.sum)

    def _ordered_pointers(self) -> np.ndarray:
        """A rise in the score speaks for the top level and any above the typical case's; a fall, for the rest."""
        target = self._model.target
        chances = self.sum.outputs(typical_case(self._model))[0, target.order]
        usual = min(int(chances.argmax()), len(target.order) - 2)
        blends = np.zeros((target.n_outputs, len(self.card.start)))
        blends[target.order, 0] = np.where(np.arange(len(target.order)) > usual, 1, -1)
        blends[target.outside, 1:] = np.eye(len(target.outside))
        return blends

    @cached_property
    def shown_scores(self) -> np.ndarray:
        """(answers,): the card's column of points that each answer's reasons quote."""
        return self.pointers.argmax(axis=1)

    @cached_property
    def grain(self) -> float:
        """The unit in which merits are counted. A power of ten, so that whole points are whole grains."""
        largest = max((np.abs(block.points).max() for block in self.card.parts), default=0)
        return float(f"1e{math.floor(math.log10(largest or 1)) - MERIT_DIGITS}")

    def merits(self, points: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """(items, cases): how much each item speaks for each case's answer. For a number, either way counts."""
        leads = ((points - self.typical[:, None]) * self.pointers[answers]).sum(axis=2)
        if self.counts_either_way:
            leads = np.abs(leads)
        return np.floor(leads / self.grain + 0.5)

    def heading(self, score: int) -> str:
        """What a column of points speaks for."""
        if self.sum.scale and not score:
            return phrases.printable(self._model.target.name)
        return outline.score_names(self._model, self.sum)[score]

    def score_name(self, score: int) -> str:
        if self._ending.sum is None:
            return "last tested score"
        return f"{_total_name(self.sum)} {self.heading(score)}"


def item_order(columns: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
    """Of two reasons that tie, a block comes before a grid, and then the earlier column."""
    return len(columns), columns


def _total_name(total: Additive) -> str:
    if total.point:
        return "total of points for"
    return "predicted" if total.link == "identity" else "score for"
