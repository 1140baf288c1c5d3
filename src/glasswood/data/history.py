"""What has been done to a table before it reaches us. It travels with the frame, under one key of `attrs`.

Every other key is the user's own, and is never read. That includes "notes", which `read` fills for people.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from msgspec import Struct, convert, to_builtins

KEY = "glasswood"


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
    return {word: None if number is None else float(number) for word, number in as_number.items()}
