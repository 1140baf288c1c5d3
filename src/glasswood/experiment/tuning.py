"""The settings that tuning tries: a learner's default grid, or the user's own."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from glasswood.errors import GlasswoodError
from glasswood.learners.base import Learner
from glasswood.learners.table import entry
from glasswood.models.phrases import printable

type Grid = Mapping[str, Any] | Sequence[Mapping[str, Any]] | pd.DataFrame
"""The values of each setting, to try in every combination; or the combinations themselves."""
Point = dict[str, Any]

MOST_POINTS = 1000


def default_points(estimator: Learner, fixed: Collection[str] = ()) -> tuple[Point, ...]:
    """The learner's own grid, without the settings that the user has fixed."""
    usual = type(estimator)().get_params()
    own = estimator.get_params()
    grid = entry(estimator.key).grid
    return points({name: grid[name] for name in grid if name not in fixed and np.array_equal(own[name], usual[name])})


def points(grid: Grid) -> tuple[Point, ...]:
    """At least one, which is empty where there is nothing to tune."""
    if isinstance(grid, pd.DataFrame):
        grid = grid.to_dict("records")
    parts = [grid] if isinstance(grid, Mapping) else grid
    if not isinstance(parts, list | tuple) or not all(isinstance(part, Mapping) for part in parts):
        raise GlasswoodError(f"grid is {grid!r}. Give the values of each setting, such as {{'cost': [0.25, 1, 4]}}.")
    axes = [{name: _values(name, values) for name, values in part.items()} for part in parts]
    if (count := sum(prod(map(len, each.values())) for each in axes)) > MOST_POINTS:
        raise GlasswoodError(
            f"The grid has {count:,} combinations, and the limit is {MOST_POINTS:,}. Try fewer values."
        )
    found = [dict(zip(each, values, strict=True)) for each in axes for values in product(*each.values())]
    return tuple({repr(point): point for point in found}.values()) or ({},)


def point_text(point: Point) -> str:
    return ", ".join(printable(f"{name} = {value}") for name, value in point.items())


def _values(name: str, given: Any) -> list[Any]:
    values = list(given) if pd.api.types.is_list_like(given) and not isinstance(given, Mapping) else [given]
    if not values:
        raise GlasswoodError(f"The grid has no value for {name!r}. Give at least one.")
    return [value.item() if isinstance(value, np.generic) else value for value in values]
