"""The values that advice may give each column, and what they cost."""

import itertools
import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd

from glasswood.data.encoding import encode, level_text
from glasswood.data.inference import name_words
from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError, suggest
from glasswood.models import phrases
from glasswood.models.model import Model
from glasswood.models.profile import Limits, Profile

PERSONAL_WORDS = frozenset(
    [
        "age",
        "birth",
        "birthdate",
        "birthday",
        "birthyear",
        "born",
        "children",
        "citizen",
        "citizenship",
        "dependants",
        "dependents",
        "disability",
        "disabled",
        "dob",
        "ethnic",
        "ethnicity",
        "female",
        "foreign",
        "gender",
        "height",
        "kids",
        "male",
        "marital",
        "married",
        "nationality",
        "pregnancies",
        "pregnant",
        "race",
        "religion",
        "sex",
        "veteran",
        "yob",
    ]
)
MOST_STEPS = 10**6


class Run(NamedTuple):
    """Adjacent allowed values, from the cheapest on. Every factor of the model is constant or straight along it."""

    cost: float
    first: float
    last: float
    n_steps: int
    step_cost: float


@dataclass(frozen=True)
class Axis:
    """One column's allowed values: whole multiples of a power of ten, or levels."""

    column: Column
    current: float
    profile: Profile
    price: float
    low: int
    high: int
    levels: tuple[int, ...] | None
    exponent: int

    def value(self, multiple: int) -> float:
        return float(f"{multiple}e{self.exponent}")

    def last_multiple_at_most(self, bound: float) -> int:
        guess = math.floor(min(max(bound / self.value(1), self.low - 1), self.high))
        return max([guess - 1, *(each for each in (guess, guess + 1) if self.value(each) <= bound)])

    def cost(self, value: float) -> float:
        """Filling in a blank or a code costs one unit, and the distance from the typical value."""
        if value == self.current:
            return 0.0
        if self.column.kind == "category":
            return self.price
        filling = 0 if is_amount(self.column, self.current) else 1
        return self.price * (filling + abs(value - self._origin) / self.profile.spread)

    @property
    def _origin(self) -> float:
        return self.current if is_amount(self.column, self.current) else self.profile.typical

    def runs(self, bounds: list[float]) -> list[Run]:
        """Staying, then the allowed values cut at these bounds, cheapest first. No run holds a code."""
        if self.levels is not None:
            values = [float(each) for each in self.levels if each != self.current]
            return [stay(self.current), *sorted(Run(self.cost(each), each, each, 0, 0.0) for each in values)]
        slack = self.value(1) * 1e-6  # A value that is on the grid but for rounding has not moved.
        pivot = self.last_multiple_at_most(self._origin + slack)
        step_cost = self.price * self.value(1) / self.profile.spread
        # A run ends at each code, so that the code can be dropped from it like the case's own value.
        ends = sorted({self.low - 1, self.high, pivot, *map(self.last_multiple_at_most, [*bounds, *self.column.codes])})
        ends = ends[ends.index(self.low - 1) : bisect_right(ends, self.high)]
        runs = []
        for before, stop in itertools.pairwise(ends):
            if abs(self.value(stop) - self.current) <= slack or self.value(stop) in self.column.codes:
                stop -= 1
            if stop > before:
                rising = [self.value(before + 1), self.value(stop)]
                first, last = rising if before >= pivot else reversed(rising)
                runs.append(Run(self.cost(first), first, last, stop - before - 1, step_cost))
        return [stay(self.current), *sorted(runs)]

    def along(self, run: Run, n_steps: int) -> float:
        if not n_steps:
            return run.first
        return self.value(round(run.first / self.value(1)) + (n_steps if run.last > run.first else -n_steps))

    def written(self, value: float, like: Any) -> Any:
        """As a user would write it, in the type of the case's own value where that can be told."""
        if self.column.kind == "date":
            text = phrases.amount(self.column, value)
            return (
                text if isinstance(like, str) else pd.Timestamp(text, tz="UTC" if getattr(like, "tz", None) else None)
            )
        if not self.column.has_levels:
            return int(value) if self.exponent >= 0 and abs(value) < 2**53 else value
        text = self.column.levels[int(value)]
        if isinstance(like, bool | np.bool_) and text in ("True", "False"):
            return text == "True"
        return (
            int(text)
            if isinstance(like, int | float | np.number) and text.isdecimal() and str(int(text)) == text
            else text
        )


def is_amount(column: Column, cell: float) -> bool:
    """A blank or a code is no distance from anything, and has no up or down."""
    return not math.isnan(cell) and cell not in column.codes


def stay(current: float) -> Run:
    return Run(0.0, current, current, 0, 0.0)


def read_limits(model: Model, given: dict[str, Any]) -> Limits:
    """The model's stored limits, with these in place of its own. Fixed and protected columns add to its own."""
    fields = msgspec.structs.asdict(model.limits)
    for name, value in given.items():
        if name not in fields:
            raise GlasswoodError(f"There is no limit called {name!r}. {suggest(name, fields)}")
        if name == "levels" and isinstance(value, dict):
            value = {column: [level_text(level) for level in own] for column, own in value.items()}
        value = [value] if isinstance(value, str) else value
        fields[name] = [*fields[name], *value] if name in ("fixed", "protected") else value
    try:
        limits = msgspec.convert(msgspec.to_builtins(fields, enc_hook=_plain), Limits)
    except (msgspec.ValidationError, TypeError) as error:
        raise GlasswoodError(f"The limits on advice are malformed: {error}.") from None
    named = [*(limits.changeable or ()), *limits.fixed, *limits.up_only, *limits.down_only]
    for name in {*named, *limits.ranges, *limits.levels, *limits.costs} - model.kinds_.keys():
        raise GlasswoodError(f"The model has no column {name!r}. {suggest(name, model.kinds_)}")
    for name, price in limits.costs.items():
        if not 0 < price < np.inf:
            raise GlasswoodError(f"The cost of {name!r} is {price}. Give a number above 0.")
    if limits.max_changes is not None and limits.max_changes < 1:
        raise GlasswoodError(f"max_changes is {limits.max_changes}. Give 1 or more.")
    return limits


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, pd.Timestamp) else value.tolist()


def is_personal(name: str, limits: Limits) -> bool:
    return name in limits.protected or not PERSONAL_WORDS.isdisjoint(name_words(name))


def free_columns(model: Model, limits: Limits) -> list[int]:
    """Unless they are named, only numbers and ordered columns move, and never a personal trait."""

    def is_free(column: Column) -> bool:
        if column.kind == "text" or column.name in limits.fixed or column.name in limits.protected:
            return False
        if limits.changeable is not None:
            return column.name in limits.changeable
        moves = column.kind in ("number", "ordered") or column.name in {*limits.levels, *limits.ranges}
        return moves and not is_personal(column.name, limits)

    return [index for index in model.inputs.given if is_free(model.schema.columns[index])]


def axis(model: Model, index: int, current: float, limits: Limits) -> Axis:
    column, profile = model.schema.columns[index], model.profiles[index]
    name, bounds = column.name, [profile.low, profile.high]
    if column.kind == "category" and name in {*limits.ranges, *limits.up_only, *limits.down_only}:
        raise GlasswoodError(f"{name!r} has no order, so it takes no range or direction. List its allowed levels.")
    for side, bound in enumerate(limits.ranges.get(name, ())):
        bounds[side] = bounds[side] if bound is None else _encoded(bound, column)
    if all(each is not None for each in limits.ranges.get(name, [None])) and bounds[0] > bounds[1]:
        raise GlasswoodError(f"The range of {name!r} is {limits.ranges[name]}. Give its low end first.")
    if name in limits.up_only and is_amount(column, current):
        bounds[0] = max(bounds[0], current)
    if name in limits.down_only and is_amount(column, current):
        bounds[1] = min(bounds[1], current)
    exponent, levels = profile.exponent, None
    if column.has_levels:
        listed = [int(_encoded(each, column)) for each in limits.levels.get(name, ())] or range(len(column.levels))
        levels = tuple(each for each in listed if column.kind == "category" or bounds[0] <= each <= bounds[1])
    elif name in limits.levels:
        raise GlasswoodError(f"{name!r} has no levels. Give it a range.")
    exponent = 0 if column.kind == "date" else exponent
    while (bounds[1] - bounds[0]) / 10.0**exponent > MOST_STEPS:
        exponent += 1
    low, high = math.ceil(bounds[0] / 10.0**exponent - 1e-6), math.floor(bounds[1] / 10.0**exponent + 1e-6)
    return Axis(column, current, profile, limits.costs.get(name, 1.0), low, max(high, low - 1), levels, exponent)


def _encoded(value: Any, column: Column) -> float:
    cell = float(encode(pd.Series([value], name=column.name), column)[0])
    if column.has_levels and not cell < len(column.levels):
        raise GlasswoodError(f"{column.name!r} has no level {value!r}. {suggest(value, column.levels)}")
    return cell
