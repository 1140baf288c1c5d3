"""The one way in. Every public function that takes a table starts here, so that all see the same cells.

A fitted model is the exception. It matches each cell to its own schema, so that a row's answer never depends on the
rows that came with it.
"""

import dataclasses
import warnings
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from glasswood.data.dataset import Dataset, build_dataset
from glasswood.data.files.reading import Reading, kept_as_written
from glasswood.data.frames import as_frame
from glasswood.data.history import History, history_of, with_history
from glasswood.data.inference import Kinds, kinds_of
from glasswood.data.outcomes import Outcomes, without_non_outcomes
from glasswood.data.schema import Kind
from glasswood.data.targets import as_series
from glasswood.data.tidying import tidied
from glasswood.errors import GlasswoodError


@dataclass(frozen=True)
class Intake:
    frame: pd.DataFrame
    """Tidy, with unique text names. Taking it in again changes nothing."""
    is_named: bool
    """False for an array, whose columns' names are ours."""
    has_row_labels: bool
    """Whether the frame's index is the user's own."""
    history: History
    """As the table came."""
    as_written: frozenset[str]
    reading: Reading
    """What tidying has decided."""

    @property
    def notes(self) -> list[str]:
        """From the reading of the file, if there was one, and from tidying."""
        return list(dict.fromkeys([*self.history.notes, *self.reading.notes]))

    def beside(self, values: Any, role: str) -> pd.Series:
        """A value for each row, such as the target or the weights, tidied as a column of the table would be."""
        series = as_series(values, len(self.frame), role)
        if self.has_row_labels and isinstance(values, pd.Series):
            _require_same_order(values.index, self.frame.index, role)
        if series.name in self.as_written or series.name in history_of(values).as_written:
            return series
        tidy = tidied(series, self.reading)
        return series if tidy is None else tidy

    def outcomes(self, values: pd.Series, kinds: Kinds | None) -> Outcomes:
        """A target, with a blank in each cell that says that there is no outcome."""
        name = str(values.name)
        is_kept = name in self.history.as_written or name in history_of(values).as_written
        kind = (kinds or {}).get(name, "category" if is_kept else None)
        return without_non_outcomes(values, kind, self.history.as_number)

    def weights(self, values: Any) -> pd.Series:
        """One number stands for every row."""
        return self.beside(np.full(len(self.frame), values) if np.isscalar(values) else values, "weights")

    def dataset(self, y: Any, task: str, weights: Any, groups: Any, times: Any, kinds: Kinds | None) -> Dataset:
        """Encoded for a learner, with the values that scikit-learn's `fit` takes beside a table."""
        outcome = self.beside(y, "y")
        if (found := self.outcomes(outcome, kinds)).values is not outcome:
            raise GlasswoodError(f"{found.notes[0]} Otherwise leave out the rows without an outcome.")
        data = build_dataset(
            self.frame,
            outcome,
            task,
            weights=None if weights is None else self.weights(weights),
            groups=None if groups is None else self.beside(groups, "groups"),
            times=None if times is None else self.beside(times, "times"),
            kinds=kinds,
        )
        return dataclasses.replace(data, schema=replace(data.schema, named=self.is_named))

    def warn(self) -> None:
        """For a caller that has no result in which to list what tidying decided."""
        for note in self.reading.notes:
            if note not in self.history.notes:
                warnings.warn(note, UserWarning, stacklevel=3)


def take_in(
    table: Any, kinds: Kinds | None = None, *, only: Container[Any] | None = None, earlier: Reading | None = None
) -> Intake:
    """The table as `read` would have made it from a file. The user's own object is never changed.

    kinds: as the user stated them. A stated column keeps its cells as they are written.
    only: the columns to tidy, where a model reads the others.
    earlier: for a stream, what its earlier batches have decided.
    """
    given, is_named = as_frame(table)
    history = history_of(table)
    as_written = frozenset([*history.as_written, *kept_as_written(kinds or {})])
    reading = earlier or Reading(Path())
    frame = with_history(given, History())
    worded = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    for name in worded:
        is_wanted = name not in as_written and (only is None or name in only)
        if is_wanted and (tidy := tidied(frame[name], reading)) is not None:
            frame[name] = tidy.array
    lasting = replace(history, notes=(), origin=None, as_written=tuple(name for name in worded if name in as_written))
    return Intake(with_history(frame, lasting), is_named, isinstance(table, pd.DataFrame), history, as_written, reading)


def column_kinds(table: Any, kinds: Kinds | None = None) -> dict[str, Kind]:
    """The kind that `compare` gives each column of a table."""
    return kinds_of(take_in(table, kinds).frame, kinds)


def _require_same_order(labels: pd.Index, table_labels: pd.Index, role: str) -> None:
    """After a sort the labels are right, and after a reset_index the positions are. Nothing shows which it was."""
    if not labels.equals(table_labels) and set(labels) == set(table_labels):
        raise GlasswoodError(
            f"{role} has the table's row labels in another order, so its rows could be matched in two ways. "
            f"To match by label, give {role}.loc[table.index]; to match by position, {role}.to_numpy()."
        )
