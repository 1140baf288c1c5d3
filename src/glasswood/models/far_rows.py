"""Counting the scored rows whose amounts lie far outside training, as those in another unit do."""

import numpy as np
import pandas as pd

from glasswood.data.codes import decoded
from glasswood.models.model import Model
from glasswood.models.phrases import amount, counted, printable

MOST_NAMED_COLUMNS = 5


class FarRows:
    """It takes a file a chunk at a time. Dates are left alone, since later ones are what a model is for."""

    def __init__(self, model: Model) -> None:
        # A column that only a policy rule reads has no range of training.
        self._model = model.without_rules
        self._numbers = [index for index in self._model.inputs.given if model.schema.columns[index].kind == "number"]
        self._counts: dict[int, int] = {}
        self._examples: dict[int, float] = {}

    def add(self, cases: pd.DataFrame) -> None:
        model = self._model
        cases = decoded(cases, model.coded_columns, model.codes)
        for index in self._numbers:
            column = model.schema.columns[index]
            if column.name not in cases or cases[column.name].dtype.kind not in "fiu":
                continue
            cells = cases[column.name].to_numpy(np.float64, na_value=np.nan)
            far = cells[model.profiles[index].are_far(cells, column.codes)]
            if len(far):
                self._counts[index] = self._counts.get(index, 0) + len(far)
                self._examples.setdefault(index, float(far[0]))

    @property
    def notes(self) -> list[str]:
        worst_first = sorted(self._counts, key=lambda index: (-self._counts[index], index))
        notes = [self._note(index) for index in worst_first[:MOST_NAMED_COLUMNS]]
        if rest := worst_first[MOST_NAMED_COLUMNS:]:
            notes.append(f"Values lie far outside training in {counted(len(rest), 'more column')}.")
        return notes

    def _note(self, index: int) -> str:
        column = self._model.schema.columns[index]
        profile = self._model.profiles[index]
        low, high, example = (
            amount(column, value, profile) for value in (profile.low, profile.high, self._examples[index])
        )
        return (
            f"In {counted(self._counts[index], 'row')}, {printable(column.name)} lies far outside its range in "
            f"training, {low} to {high}, such as {example}."
        )
