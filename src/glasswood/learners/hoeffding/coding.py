"""Columns, levels and classes numbered as a stream brings them, so that its batches' boundaries change nothing."""

from collections.abc import Mapping
from datetime import date
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.encoding import LARGEST_NUMBER, distinct_levels, distinct_values, encode, level_text
from glasswood.data.inference import Kinds, infer, is_named_as_id
from glasswood.data.schema import Column, Kind, Label, Schema
from glasswood.data.targets import MOST_CLASSES
from glasswood.errors import GlasswoodError
from glasswood.learners.hoeffding.state import NONE
from glasswood.models.inputs import Inputs

MOST_LEVELS = 1000
"""A category's later levels are all alike to the tree, as new ones are."""


class Coder:
    def __init__(self, kinds: Kinds | None = None) -> None:
        self.kinds = dict(kinds or {})
        self.places: dict[str, int] = {}
        self.columns: list[Column | None] = []
        """Without a category's levels. None while a column has held only blanks."""
        self.levels: dict[int, dict[str, int]] = {}
        self.classes: dict[Label, int] = {}
        self.named = True
        self.has_changed = True
        """Whether there are columns, levels or classes that the trees may have no room for."""
        self._derived: Inputs | None = None

    def adopt(self, schema: Schema, classes: tuple[Label, ...]) -> None:
        self.places = dict(schema.positions)
        self.columns = list(schema.columns)
        self.named = schema.named
        self.classes = {label: code for code, label in enumerate(classes)}
        for place, column in enumerate(schema.columns):
            if column.kind == "category":
                self.levels[place] = dict(column.positions)
        if derived := frozenset(place for place, column in enumerate(schema.columns) if column.derived):
            self._derived = Inputs(schema, derived)

    @property
    def schema(self) -> Schema:
        def complete(name: str, place: int) -> Column:
            column = self.columns[place] or Column(name, "number")
            return (
                Column(name, "category", tuple(self.levels[place]), column.derived) if place in self.levels else column
            )

        return Schema(tuple(map(complete, self.places, self.places.values(), strict=True)), self.named)

    @property
    def rooms(self) -> list[int]:
        """Doubling, so that the trees' statistics are seldom moved."""
        rooms = [0 if column and column.is_usable else NONE for column in self.columns]
        for place, levels in self.levels.items():
            rooms[place] = min(2 << max(len(levels) - 1, 1).bit_length() - 1, MOST_LEVELS)
        return rooms

    def matrix(self, frame: pd.DataFrame, *, learns: bool = True) -> np.ndarray:
        """A column that the frame lacks is blank."""
        given = dict(frame.items())
        for name, values in given.items() if learns else ():
            self._admit(name, values)
        matrix = np.full((len(self.columns), len(frame)), np.nan)
        if self._derived:
            names = list(self.places)
            sources = [names[place] for place in self._derived.given]
            derived = sorted(self._derived.encoded)
            matrix[derived] = self._derived.matrix(frame.reindex(columns=sources))[derived]
        for name, values in given.items():
            place = self.places.get(name)
            if place is None or not (column := self.columns[place]) or not column.is_usable:
                continue
            if place in self.levels:
                codes, texts = distinct_levels(values)
                matrix[place] = np.array([*(self._level(place, text, learns) for text in texts), np.nan])[codes]
            else:
                matrix[place] = encode(values, column)
        return matrix

    def row(self, case: Mapping[Any, Any], *, learns: bool) -> list[float]:
        """Plain numbers and known levels are read directly, as a frame would take a hundred times as long."""
        if not self._derived and (cells := self._plain_row(case)) is not None:
            return cells
        frame = pd.DataFrame([list(case.values())], columns=[*map(str, case)], dtype=object)
        return self.matrix(frame, learns=learns)[:, 0].tolist()

    def _plain_row(self, case: Mapping[Any, Any]) -> list[float] | None:
        """None if any column or level is new, or any value needs parsing."""
        cells = [np.nan] * len(self.columns)
        for name, value in case.items():
            place = self.places.get(name if type(name) is str else str(name))
            if place is None:
                return None
            if place in self.levels:
                level = self.levels[place].get(value if type(value) is str else level_text(value))
                if level is None:
                    return None
                cells[place] = level
            elif value is not None and value == value:
                column = self.columns[place]
                if column is None:
                    return None
                if column.kind == "number" and isinstance(value, int | float) and abs(value) <= LARGEST_NUMBER:
                    cells[place] = value
                elif column.is_usable:
                    return None
        return cells

    def labels(self, outcomes: pd.Series) -> np.ndarray:
        codes, distinct = distinct_values(outcomes)
        known = [self.label(outcome) for outcome in distinct]
        if (codes < 0).any():
            self.label(None)  # Refuses the blank.
        return np.array(known)[codes]

    def label(self, outcome: Any) -> int:
        if outcome in self.classes:
            return self.classes[outcome]
        label = outcome.item() if isinstance(outcome, np.generic) else outcome
        if pd.isna(label) or not str(label).strip():
            raise GlasswoodError("A row's target is blank (NaN). Leave out the rows without a target.")
        if isinstance(label, float) and not label.is_integer():
            raise GlasswoodError(f"The target holds {label!r}, so it is continuous, not classes. Use another learner.")
        label = label if isinstance(label, Label) else level_text(label)
        if any(isinstance(label, str) != isinstance(known, str) for known in list(self.classes)[:1]):
            raise GlasswoodError(
                f"The class {label!r} is not of the type of {next(iter(self.classes))!r}. Use one type."
            )
        if len(self.classes) == MOST_CLASSES and label not in self.classes:
            raise GlasswoodError(f"The class {label!r} passes the limit of {MOST_CLASSES:,} classes. Merge rare ones.")
        self.has_changed = True
        return self.classes.setdefault(label, len(self.classes))

    def _admit(self, name: str, values: pd.Series) -> None:
        """A column's first value decides its kind: later ones may or may not be in the same batch."""
        if name not in self.places:
            self.places[name] = len(self.columns)
            self.has_changed = True
            self.columns.append(None)
        place = self.places[name]
        if self.columns[place]:
            return
        cells = values.array.dropna() if values.array[:1].isna().any() else values.array
        first = next((value for value in cells if not pd.isna(value) and str(value).strip()), None)
        if first is not None:
            kind = self.kinds.get(name) or _kind(name, values.dtype, first)
            is_plain = kind in ("number", "category")
            self.columns[place] = Column(name, kind) if is_plain else infer(values.to_frame(), {name: kind})[0][0]  # type: ignore[arg-type]
            self.has_changed = True
            if kind == "category":
                self.levels[place] = {}

    def _level(self, place: int, text: str, learns: bool) -> float:
        levels = self.levels[place]
        if not text.strip():
            return np.nan
        if learns and text not in levels and len(levels) < MOST_LEVELS:
            levels[text] = len(levels)
            self.has_changed |= not len(levels) - 1 & len(levels) - 2
        return levels.get(text, max(len(levels), MOST_LEVELS))


def _kind(name: str, dtype: Any, first: Any) -> Kind:
    if is_named_as_id(name):
        return "identifier"
    if isinstance(dtype, pd.CategoricalDtype):
        return "ordered" if dtype.ordered else "category"
    if isinstance(first, date | np.datetime64):
        return "date"
    return "number" if isinstance(first, Number) and not isinstance(first, bool) else "category"
