"""A panel's own baseline: the outcome stays as it is."""

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.encoding import encode_levels, level_text
from glasswood.learners.base import Learner
from glasswood.models.additive import Additive
from glasswood.models.factors import OneOf, Value
from glasswood.models.rules import RuleList

PRIOR_CASES = 0.5
"""Enough to keep a chance off 0 and to settle a tie for staying, and too few to move a printed share."""


class SameAsLast(Learner):
    """Its chances are the shares that followed each class in training.

    So it departs from the last class only where another followed more often, as after a passing "not rated".
    """

    key = "same_as_last"

    def __init__(self, column: str) -> None:
        self.column = column

    def search(self, data: Dataset) -> Additive | RuleList:
        index = data.schema.positions[self.column]
        if data.target.is_numeric:
            return Additive(np.zeros(1), ((Value(index, 0.0, float(data.prior[0])),),), np.ones((1, 1)), "identity")
        labels = [level_text(label) for label in data.target.classes]
        levels = encode_levels(np.arange(len(labels)), labels, data.schema.columns[index])
        held = np.flatnonzero(levels < len(data.schema.columns[index].levels))
        meets = data.matrix[index] == levels[held, None]
        covered = np.array(
            [np.bincount(data.y, data.weights * own, len(labels)) for own in [*meets, ~meets.any(axis=0)]]
        )
        leanings = np.tile(data.prior, (len(covered), 1))
        leanings[np.arange(len(held)), held] += 1
        shares = covered + PRIOR_CASES * leanings / leanings.sum(axis=1, keepdims=True)
        rules = tuple((OneOf(index, (int(level),)),) for level in levels[held])
        return RuleList((*rules, ()), shares / shares.sum(axis=1, keepdims=True), covered)
