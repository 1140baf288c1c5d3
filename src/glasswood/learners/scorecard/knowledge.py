"""What the user knows about the columns, as limits on the search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Schema
from glasswood.errors import GlasswoodError, suggest
from glasswood.learners.bins import Bins
from glasswood.learners.scorecard.grid import FLIPPED, GROUP, KIND, PLACE, Shape, shape

DIRECTIONS = {"up": 1, "down": -1, 1: 1, -1: -1}


@dataclass(frozen=True)
class Knowledge:
    directions: np.ndarray
    """For each column: 1 where the score may only rise with it, -1 where it may only fall, else 0."""
    forced: np.ndarray
    products: bool
    sole_shapes: dict[int, Shape] = field(default_factory=dict)
    """A word is spoken of only where it is mentioned: a card of absences is hard to read."""

    def on(self, bins: Bins, schema: Schema) -> "Knowledge":
        """By the places of a grid."""
        mentioned = {
            place: shape(place, GROUP, int(levels.argmax()))
            for place, levels in bins.levels.items()
            if schema.columns[bins.columns[place]].word
        }
        return Knowledge(self.directions[bins.columns], self.forced[bins.columns], self.products, mentioned)

    def spoken(self, given: Shape) -> Shape:
        return self.sole_shapes.get(given[PLACE], given)

    def can_hold(self, lines: np.ndarray) -> np.ndarray:
        """False for a product whose two columns need opposite signs."""
        return self._signs(lines).prod(axis=1) >= 0

    def sign(self, lines: np.ndarray) -> np.ndarray:
        """The sign that each term's weight must have, or 0."""
        return np.sign(self._signs(lines).sum(axis=1))

    def _signs(self, lines: np.ndarray) -> np.ndarray:
        """For both shapes of each term, the sign that the term's weight needs for that shape's column, or 0.

        Shapes are never negative, so a product follows each of its shapes whatever the other column holds.
        """
        is_sloped = (lines[..., PLACE] >= 0) & (lines[..., KIND] != GROUP)
        return is_sloped * self.directions[lines[..., PLACE]] * (1 - 2 * lines[..., FLIPPED])


def read_knowledge(data: Dataset, monotone: Any, force: Any, products: bool, positive: int) -> Knowledge:
    """Directions speak of a numeric or ordered target, or of the chance of the `positive` class."""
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
    forced[[_column(data, name, "force") for name in names or ()]] = True
    for name, word in (monotone or {}).items():
        index = _column(data, name, "monotone")
        if not isinstance(word, str | int) or word not in DIRECTIONS:
            raise GlasswoodError(f"monotone gives {name!r} the direction {word!r}. Use 'up' or 'down'.")
        if data.schema.columns[index].kind == "category":
            raise GlasswoodError(
                f'monotone names {name!r}, whose levels have no order. State one: --kind "{name}=low<middle<high" '
                "(Python: kinds=)."
            )
        directions[index] = DIRECTIONS[word] * (1 if positive else -1)
    return Knowledge(directions, forced, bool(products))


def _column(data: Dataset, name: Any, setting: str) -> int:
    names = data.schema.names
    if name not in names:
        raise GlasswoodError(f"{setting} names {name!r}, which is not among the columns. {suggest(name, names)}")
    column = data.schema.columns[names.index(name)]
    if not column.is_usable:
        raise GlasswoodError(
            f"{setting} names {name!r}, which is read as {column.kind}. State its kind: --kind (Python: kinds=)."
        )
    return names.index(name)
