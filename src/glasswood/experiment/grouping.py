"""Which rows stay in one fold: the stated groups, a repeated identifier, and the units that the rows show."""

from collections.abc import Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glasswood.data.columns import is_identifier
from glasswood.data.dataset import Dataset, group_codes
from glasswood.data.inference import Kinds
from glasswood.experiment.unit_labels import labels_of
from glasswood.experiment.units import find_units, joined
from glasswood.models.phrases import printable

LEAST_GROUPS = 5
LARGEST_JOINED = 1.5
"""Joining two groupings may make the largest group this much larger. Past that, they cross and would leave too few."""


@dataclass(frozen=True)
class Grouping:
    codes: np.ndarray
    """Each row's group."""
    column: str | None
    title: str
    """What follows "grouped by"."""
    labels: tuple[str, ...] = ()
    """The columns that merely name the groups or units."""
    notes: tuple[str, ...] = ()
    crossed: np.ndarray | None = None
    """Stated groups that cut across `codes`, as hospitals do where patients move. Folds keep both apart."""


def find_grouping(
    frame: pd.DataFrame, data: Dataset, stated: str | None, kinds: Kinds, wanted: Set[str]
) -> Grouping | None:
    """`frame` has the rows of `data`, with every column that describes them, even those that no model may read.

    `wanted` are the columns that the user made inputs. If one names the units, the model is meant for those same units.
    """
    named = _by_column(frame, data, stated, kinds)
    units = find_units(frame, data)
    if units is None or not wanted.isdisjoint(units.labels):
        return named
    labels = tuple(dict.fromkeys([*(named.labels if named else ()), *units.labels]))
    column = units.labels[0] if units.labels else None
    title = "repeated unit" if column is None else printable(column)
    note = f"{units.text} Each stays in one fold."
    if named is None:
        return Grouping(units.codes, column, title, labels, (note,))

    both = joined(named.codes, units.codes)
    if both.max() == len(np.unique(named.codes)) - 1:  # The groups already hold the units whole.
        return Grouping(named.codes, named.column, named.title, labels, named.notes)
    title = title if column == named.column else f"{named.title} and {title}"
    largest = max(np.bincount(named.codes).max(), np.bincount(units.codes).max())
    if np.bincount(both).max() <= LARGEST_JOINED * largest:
        return Grouping(both, named.column, title, labels, (*named.notes, note))
    return Grouping(units.codes, named.column, title, labels, (*named.notes, note), crossed=named.codes)


def _by_column(frame: pd.DataFrame, data: Dataset, stated: str | None, kinds: Kinds) -> Grouping | None:
    name = stated or _repeated_identifier(frame, data, kinds)
    if name is None:
        return None
    codes = group_codes(frame[name]) if data.groups is None else data.groups
    notes = () if stated else (f"{printable(name)} repeats, so rows that share it stay in one fold.",)
    return Grouping(codes, name, printable(name), tuple(labels_of(frame, codes, data)), notes)


def _repeated_identifier(frame: pd.DataFrame, data: Dataset, stated: Kinds) -> str | None:
    """Of the identifiers that repeat, the one with the fewest values: larger groups usually hold the smaller."""
    kinds = {column.name: column.kind for column in data.schema.columns}
    identifiers = [
        name for name in frame if (kinds[name] == "identifier" if name in kinds else is_identifier(frame, name, stated))
    ]
    counts = {name: frame[name].nunique() for name in identifiers}
    repeated = [name for name in identifiers if LEAST_GROUPS <= counts[name] < frame[name].count()]
    return min(repeated, key=counts.__getitem__, default=None)
