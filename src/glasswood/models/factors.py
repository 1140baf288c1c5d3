"""Factors: the values and conditions, each on one column, from which terms and rules are made."""

import math
from collections.abc import Iterable

from msgspec import Struct

from glasswood.data.schema import Schema
from glasswood.models.base import require, set_size


class _Factor(Struct, frozen=True, tag=True, omit_defaults=True, forbid_unknown_fields=True):
    column: int


class Value(_Factor, frozen=True):
    """The column's value, held between `low` and `high`, less `centre`, over `per`. A blank counts as `fill`."""

    centre: float
    fill: float
    low: float | None = None
    high: float | None = None
    per: float = 1.0
    """On a card this is the width of the slide, so that the factor is exactly 1 or -1 at its far end."""
    codes: tuple[float, ...] = ()
    """Values that are no amounts. For them the factor is 0."""

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high


class Threshold(_Factor, frozen=True):
    """True above the cut, or else at or below it. `blank` is the answer for a blank."""

    cut: float
    above: bool = True
    blank: bool = False
    codes: tuple[float, ...] = ()
    """Values that are no amounts. For them the condition is false."""


class OneOf(_Factor, frozen=True):
    """True for the listed levels or, when negated, for all others, unseen ones included."""

    levels: tuple[int, ...]
    negated: bool = False
    blank: bool = False


class Blank(_Factor, frozen=True):
    negated: bool = False


class Code(_Factor, frozen=True):
    """True for one of a number column's codes."""

    value: float


Condition = Threshold | OneOf | Blank | Code
Factor = Value | Condition
Term = tuple[Factor, ...]
"""The product of its factors. Of conditions alone, that is their conjunction."""


def term_size(term: Term) -> int:
    return sum(set_size(len(factor.levels)) if isinstance(factor, OneOf) else 1 for factor in term)


def merged(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The same conjunction, with at most one bound on each side of a column, or one set of its levels."""
    kept: dict[tuple[int, object], Condition] = {}
    for new in conditions:
        key = new.column, _role(new)
        match kept.get(key), new:
            case Threshold() as old, Threshold():
                cut = max(old.cut, new.cut) if new.above else min(old.cut, new.cut)
                codes = tuple(sorted({*old.codes, *new.codes}))
                new = Threshold(new.column, cut, new.above, old.blank and new.blank, codes)
            case OneOf() as old, OneOf():
                both = sorted({*old.levels, *new.levels})
                negated, blank = old.negated and new.negated, old.blank and new.blank
                meets = [all((level in each.levels) != each.negated for each in (old, new)) for level in both]
                levels = tuple(level for level, holds in zip(both, meets, strict=True) if holds != negated)
                new = OneOf(new.column, levels, negated, blank) if levels else Blank(new.column)
        kept[key] = new
    return tuple(kept.values())


def _role(condition: Condition) -> object:
    """The same for those conditions on a column that can be made one."""
    if isinstance(condition, Threshold):
        return condition.above
    return condition if isinstance(condition, Code) else type(condition)


def check_factor(factor: Factor, schema: Schema) -> None:
    require(0 <= factor.column < len(schema.columns), "a factor reads no column")
    column = schema.columns[factor.column]
    require(column.is_usable, "a factor reads a column that was left out")
    if isinstance(factor, OneOf):
        require(factor.levels and all(0 <= level < len(column.levels) for level in factor.levels), "no such level")
    elif not isinstance(factor, Blank):
        require(column.kind != "category", "a category is used as a number")
        codes = (factor.value,) if isinstance(factor, Code) else factor.codes
        require(set(codes) <= set(column.codes), "no such code")
    require(not isinstance(factor, Value) or factor.per > 0, "a slide has no width")
