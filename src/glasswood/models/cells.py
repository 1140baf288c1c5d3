"""What each cell of a case stands for. Every export, and the short way for one case, reads by these tables."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.codes import Codes, codes_of
from glasswood.data.encoding import encode_levels, level_text, loose_positions
from glasswood.data.schema import Column
from glasswood.models.cell_reading import read_level, read_number, read_time

_BLANKS = frozenset({type(None), type(pd.NA)})
_NUMBERS = _BLANKS | {int, float, bool, str, np.int64, np.float64}
_LEVELS = _NUMBERS | {np.str_, np.bool_}
_TIMES = _BLANKS | {str, date, datetime, pd.Timestamp, type(pd.NaT)}
_SINGLE_VALUES = _LEVELS | _TIMES


@dataclass(frozen=True)
class CellRule:
    """Values are encoded, with NaN for a blank."""

    column: Column
    exact: dict[str, float]
    """The levels as the model spells them."""
    spellings: dict[str, float]
    """By `loose` spelling: the levels that have one to themselves, and the codes."""
    unseen: float
    """For any other level."""


def cell_rule(column: Column, codes: Codes) -> CellRule:
    spellings: dict[str, float] = dict(loose_positions(column.levels))
    for word, meaning in codes_of(column, codes).items():
        if meaning is None:
            spellings[word] = math.nan
        elif column.has_levels:
            spellings[word] = encode_levels(np.zeros(1, np.intp), [level_text(meaning)], column).item()
        else:
            spellings[word] = float(meaning)
    exact: dict[str, float] = {level: place for level, place in column.positions.items() if level.strip()}
    return CellRule(column, exact, spellings, len(column.levels) if column.kind == "category" else math.nan)


class CaseReader:
    """Encodes one case without making a frame, which would take ten times as long as the answer."""

    def __init__(self, rules: Mapping[int, CellRule], n_columns: int) -> None:
        self._n_columns = n_columns
        self._readers = [(index, rule.column.name, *_reader(rule)) for index, rule in rules.items()]

    def matrix(self, case: dict[Any, Any]) -> np.ndarray | None:
        """None for anything out of the ordinary, which the way through a frame then reads or refuses."""
        if not _SINGLE_VALUES.issuperset(map(type, case.values())):
            return None
        cells = [0.0] * self._n_columns
        try:
            for index, name, types, read in self._readers:
                value = case[name]
                if type(value) not in types:
                    return None
                cells[index] = read(value)
        except KeyError, ValueError:
            return None
        return np.array(cells, np.float64).reshape(-1, 1)


def _reader(rule: CellRule) -> tuple[frozenset[type], Callable[[Any], float]]:
    """The types that it is known to read just as a frame's column is read, and the function."""
    column = rule.column
    if column.has_levels:
        return _LEVELS, partial(read_level, exact=rule.exact, spellings=rule.spellings, unseen=rule.unseen)
    if column.kind == "date":
        return _TIMES, partial(read_time, column=column.name)
    types = _NUMBERS - {bool} if rule.spellings else _NUMBERS  # True is not the code 1.
    return types, partial(read_number, column=column.name, codes=rule.spellings)
