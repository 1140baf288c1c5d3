"""The values of each number column that are no amounts, such as -999 for "not known": stated, or else found."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

from msgspec.structs import replace as replaced

from glasswood.data.dataset import Dataset
from glasswood.data.far_values import find_codes
from glasswood.errors import GlasswoodError
from glasswood.learners.scorecard.knowledge import named_column

MOST_STATED_CODES = 100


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
