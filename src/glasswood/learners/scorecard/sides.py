"""Conditions on one column, alone or as the two sides of a cell in a pair's grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glasswood.learners.scorecard.axes import Axis
from glasswood.models.base import set_size


@dataclass(frozen=True)
class Side:
    """True from the edge `cut` up, or else in the listed slots. Negated, it is true everywhere else, but for codes."""

    axis: Axis
    cut: int | None = None
    slots: tuple[int, ...] = ()
    negated: bool = False
    end: int | None = None
    """If set, it slides from 0 at the edge `cut` to 1 at this edge."""

    @cached_property
    def table(self) -> np.ndarray:
        """Its value in each slot. A blank goes with the typical case."""
        axis = self.axis
        table = np.zeros(len(axis.cases))
        if self.cut is None:
            table[list(self.slots)] = 1
        elif self.end is None:
            table[self.cut : axis.n_bins] = 1
        else:
            low, high = axis.edges[[self.cut, self.end]]
            table[: axis.n_bins] = ((axis.centres - low) / (high - low)).clip(0, 1)
        if self.cut is not None:
            # Stray levels, like blanks, have no place in the order. Codes must not follow any amount.
            table[-1 if axis.is_number else axis.n_bins :] = table[axis.typical] > 0.5
        if self.negated:
            table = 1 - table
            if axis.is_number:
                table[axis.n_bins : -1] = 0
        return table

    @property
    def values(self) -> np.ndarray:
        """For each row."""
        return self.table.take(self.axis.slots)

    @property
    def opposite(self) -> Side:
        return Side(self.axis, self.cut, self.slots, not self.negated, self.end)

    @property
    def holds_typical(self) -> bool:
        return bool(self.table[self.axis.typical] > 0.5)

    @property
    def slope(self) -> int:
        return -1 if self.negated else 1

    @property
    def is_apart(self) -> bool:
        """Whether it stands for a code, a stray level or the blank."""
        return self.cut is None and self.slots[0] >= self.axis.n_bins

    @cached_property
    def listed(self) -> tuple[int, ...]:
        """Of a category, the levels on which it differs from a level that was never seen."""
        levels = self.axis.levels
        return tuple(sorted(levels[self.table[: len(levels)] != self.table[-2]].tolist()))

    @cached_property
    def size(self) -> int:
        return 1 if self.axis.is_number or self.is_apart else set_size(len(self.listed))


Term = tuple[Side, ...]
"""The product of one side or two."""


def product_values(term: Term) -> np.ndarray:
    """For each row."""
    return term[0].values if len(term) == 1 else term[0].values * term[1].values
