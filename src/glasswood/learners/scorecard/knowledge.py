"""What the user knows about the columns, as limits on the search."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError, suggest
from glasswood.learners.scorecard.sides import Side, Term

DIRECTIONS = {"up": 1, "down": -1, 1: 1, -1: -1}


@dataclass(frozen=True)
class Knowledge:
    directions: np.ndarray
    """For each column: 1 where the score may only rise with it, -1 where it may only fall, else 0."""
    forced: np.ndarray
    products: bool
    slides: bool

    def can_hold(self, term: Term) -> bool:
        """False for a cell whose two columns need opposite signs."""
        return math.prod(map(self._sign, term)) >= 0

    def sign(self, term: Term) -> int:
        """The sign that the term's weight must have, or 0."""
        return int(np.sign(sum(map(self._sign, term))))

    def _sign(self, side: Side) -> int:
        """Sides are never negative, so a product follows each of its sides whatever the other column holds."""
        return 0 if side.cut is None else int(self.directions[side.axis.index]) * side.slope


def read_knowledge(
    data: Dataset, monotone: Any, force: Any, high_side: int, *, products: bool, slides: bool
) -> Knowledge:
    """Directions speak of a numeric or ordered target, or of the chance of a class: the second if `high_side` is 1."""
    names = [force] if isinstance(force, str) else force
    if not (names is None or isinstance(names, Sequence)):
        raise GlasswoodError(f"force is {force!r}. Give a list of column names.")
    if not (monotone is None or isinstance(monotone, Mapping)):
        raise GlasswoodError(f"monotone is {monotone!r}. Give a direction for each column: {{'income': 'up'}}.")
    if monotone and len(data.target.classes) > 2 and not data.target.is_ordinal:
        raise GlasswoodError(
            f"monotone needs a number, two classes or an order, and {data.target.name!r} has more classes."
        )
    directions, forced = np.zeros(len(data.matrix), np.int64), np.zeros(len(data.matrix), bool)
    forced[[named_column(data, name, "force") for name in names or ()]] = True
    for name, word in (monotone or {}).items():
        index = named_column(data, name, "monotone")
        if not isinstance(word, str | int) or word not in DIRECTIONS:
            raise GlasswoodError(f"monotone gives {name!r} the direction {word!r}. Use 'up' or 'down'.")
        if data.schema.columns[index].kind == "category":
            raise GlasswoodError(
                f'monotone names {name!r}, whose levels have no order. State one: --kind "{name}=low<middle<high" '
                "(Python: kinds=)."
            )
        directions[index] = DIRECTIONS[word] * high_side
    return Knowledge(directions, forced, products, slides)


def named_column(data: Dataset, name: Any, setting: str) -> int:
    names = data.schema.names
    if name not in names:
        raise GlasswoodError(f"{setting} names {name!r}, which is not among the columns. {suggest(name, names)}")
    column = data.schema.columns[names.index(name)]
    if not column.is_usable:
        raise GlasswoodError(
            f"{setting} names {name!r}, which is read as {column.kind}. State its kind: --kind (Python: kinds=)."
        )
    return names.index(name)
