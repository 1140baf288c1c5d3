"""What has been done to a table before it reaches us. It travels with the frame, under one key of `attrs`.

Every other key is the user's own, and is never read. That includes "notes", which `read` fills for people.
"""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd
from msgspec import Struct, convert, json, to_builtins

KEY = "glasswood"
ValueLabels = dict[str, list[tuple[float, str]]]
"""For each column that a file labels: its codes, each with its label."""


class Origin(Struct, frozen=True):
    """The file and the shell command, for the record of a model that the command line makes."""

    file: str
    file_hash: str
    command: str


class History(Struct, frozen=True, omit_defaults=True):
    notes: tuple[str, ...] = ()
    """A sentence for each decision taken in reading."""
    as_number: dict[str, float | None] = {}
    """The words and codes that have been replaced by their meanings."""
    as_written: tuple[str, ...] = ()
    """The columns of words whose kind was stated, so that no spelling in them may be changed."""
    origin: Origin | None = None
    packed_labels: str = "{}"
    """As JSON, since pandas copies every list in `attrs` with each column that it hands out."""

    @property
    def labels(self) -> ValueLabels:
        return json.decode(self.packed_labels, type=ValueLabels)


def packed(labels: ValueLabels) -> str:
    finite = {name: [pair for pair in pairs if math.isfinite(pair[0])] for name, pairs in labels.items()}
    return json.encode(finite).decode()


def history_of(table: Any) -> History:
    is_pandas = isinstance(table, pd.DataFrame | pd.Series)
    return convert(table.attrs.get(KEY, {}), History) if is_pandas else History()


def with_history(frame: pd.DataFrame, history: History) -> pd.DataFrame:
    """A view with no other attributes, since pandas copies them all with every column that it hands out."""
    view = frame.copy(deep=False)
    # In JSON's types, because pandas saves attributes with a Parquet file.
    stored = to_builtins(history)
    view.attrs = {KEY: stored} if stored else {}
    return view


def plain_codes(as_number: Mapping[str, float | None]) -> dict[str, float | None]:
    """With Python's own floats, as a user may give NumPy's."""
    return {str(word): None if number is None else float(number) for word, number in as_number.items()}
