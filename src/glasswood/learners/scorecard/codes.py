"""Finding the values of a number column that are no amounts, such as -999 for "not known"."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from msgspec.structs import replace as replaced

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError
from glasswood.learners.scorecard.knowledge import named_column

MOST_STATED_CODES = 100
MOST_CODES = 5
"""At one end of a column. More than that are a second range of amounts."""
FEWEST_AMOUNTS = 5
"""Among fewer distinct values, none can be called far from the rest, unless it is spelt like a code."""
GAP_BELOW_ZERO = 0.25
GAP_TO_NINES = 0.5
GAP_TO_ANY_VALUE = 5.0
"""How far off a code lies, in ranges of the amounts. The less it looks like a code, the further."""
REPEATS_OF_ANY_VALUE = 10
SPIKE = 10
"""A lone negative value is a code, however near, if it is this many times as common as any of the next few."""
_NINES = re.compile(r"9+[5-9](\.9+)?|9\.99+|7{3,}|8{3,}")


def with_codes(data: Dataset, stated: Any) -> Dataset:
    """With the codes of every number column in its schema. A column's stated codes replace those that it would find."""
    named = read_codes(data, stated)
    columns = list(data.schema.columns)
    for index in data.usable.tolist():
        column = columns[index]
        if column.kind == "number" and not column.derived:
            columns[index] = replaced(column, codes=named[index] if index in named else find_codes(data.matrix[index]))
    return replace(data, schema=replaced(data.schema, columns=tuple(columns)))


def read_codes(data: Dataset, stated: Any) -> dict[int, tuple[float, ...]]:
    if not (stated is None or isinstance(stated, Mapping)):
        raise GlasswoodError(f"codes is {stated!r}. Give each column's codes: {{'bureau': [-7, -8]}}.")
    named = {}
    for name, given in (stated or {}).items():
        index = named_column(data, name, "codes")
        kind = data.schema.columns[index].kind
        if kind != "number":
            raise GlasswoodError(
                f'codes names {name!r}, which is read as {kind}. Only a number has codes: --kind "{name}=number" '
                "(Python: kinds=)."
            )
        values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if not all(isinstance(value, Real) and math.isfinite(value) for value in values):
            raise GlasswoodError(f"codes gives {name!r} the codes {given!r}. Give numbers, such as [-7, -8].")
        if len(set(values)) > MOST_STATED_CODES:
            raise GlasswoodError(
                f'codes gives {name!r} over {MOST_STATED_CODES} codes. Make it a category: --kind "{name}=category" '
                "(Python: kinds=)."
            )
        named[index] = tuple(sorted({float(value) for value in values}))
    return named


def find_codes(cells: np.ndarray) -> tuple[float, ...]:
    """The repeated values that stand apart at either end, ascending. Zero is always an amount."""
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    # One end's codes stretch the range by which the other's are judged, so the low end gets a second look.
    n_low = _n_apart(values, counts)
    n_high = _n_apart(values[n_low:][::-1], counts[n_low:][::-1])
    stop = len(values) - n_high
    if n_high:
        n_low = _n_apart(values[:stop], counts[:stop])
    return (*values[:n_low].tolist(), *values[stop:].tolist())


def _n_apart(values: np.ndarray, counts: np.ndarray) -> int:
    """How many of the first distinct values are codes. They run from one end of the column to the other."""
    for n_codes in range(min(MOST_CODES, len(values) - 2), 0, -1):
        if counts[:n_codes].max() > 1 and _are_codes(values, counts, n_codes):
            return n_codes
    return 0


def _are_codes(values: np.ndarray, counts: np.ndarray, n_codes: int) -> bool:
    codes = values[:n_codes]
    amounts = values[n_codes:]
    gap = abs(amounts[0] - codes[-1]) / abs(amounts[-1] - amounts[0])
    if gap < GAP_BELOW_ZERO and codes[0] >= 0:
        return False
    if gap >= GAP_TO_NINES and all(_NINES.fullmatch(f"{abs(code):.15g}") for code in codes.tolist()):
        return True
    if len(amounts) < FEWEST_AMOUNTS or not codes.all():
        return False
    if codes.max() < 0 <= amounts[0] and not (codes % 1).any():
        is_spike = n_codes == 1 and counts[0] >= SPIKE * counts[1 : 1 + FEWEST_AMOUNTS].max()
        return bool(gap >= GAP_BELOW_ZERO and amounts[0] - codes[-1] > 2) or bool(is_spike)
    return bool(gap >= GAP_TO_ANY_VALUE and counts[:n_codes].min() >= REPEATS_OF_ANY_VALUE)
