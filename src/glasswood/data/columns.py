"""Readings of a user's columns that several commands share."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.inference import Kinds, kinds_of
from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError


def own_kind(kinds: Kinds | None, name: str) -> Kinds:
    return {name: kinds[name]} if kinds and name in kinds else {}


def kind_to_state(column: Column) -> Any:
    """What `kinds` must say for another table's column to be read as this one."""
    return list(column.levels) if column.kind == "ordered" else column.kind


def is_identifier(frame: pd.DataFrame, name: str, kinds: Kinds) -> bool:
    with suppress(GlasswoodError):  # A fault in a column that is not used stops nothing.
        return kinds_of(frame[[name]], own_kind(kinds, name))[name] == "identifier"
    return False


def whole_where_possible(values: pd.Series) -> pd.Series:
    """Blanks make floats of whole numbers, and a class must not depend on whether its table had any."""
    is_whole = values.dtype.kind == "f" and ((values % 1 == 0) & (values.abs() < 2**53)).all()
    return values.astype(np.int64) if is_whole else values
