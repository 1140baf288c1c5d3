"""Protected groups, as users name them: a column, a band such as Age>=40, or a set such as race=black|hispanic."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glasswood.data.encoding import distinct_levels, encode_numbers
from glasswood.data.frames import require_columns
from glasswood.errors import GlasswoodError, suggest

BLANK_GROUP = "(blank)"
LEAST_GROUP = 30
"""A smaller group's rate is too unsteady to judge, or to compare others with."""
MOST_GROUPS = 50
MOST_VALUES_OF_NUMBER = 12
_BANDS = {">=": (operator.ge, "<"), "<=": (operator.le, ">"), ">": (operator.gt, "<="), "<": (operator.lt, ">=")}
_RULE = re.compile(r"(.+?)(?<!\s)\s*+(>=|<=|>|<|=)\s*(.+)", re.S)


@dataclass(frozen=True)
class Grouping:
    name: str
    columns: tuple[str, ...]
    labels: np.ndarray
    """Each row's group."""


def protected_columns(frame: pd.DataFrame, protected: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(_parsed(frame, each)[0] for each in protected))


def read_groupings(frame: pd.DataFrame, protected: Sequence[str]) -> list[Grouping]:
    """One for each that is named and, of several, their intersection."""
    named = [_grouping(frame, str(each)) for each in dict.fromkeys(protected)]
    if len(named) < 2:
        return named
    labels = np.array([" & ".join(own) for own in zip(*(each.labels for each in named), strict=True)], object)
    return [
        *named,
        Grouping(" & ".join(each.name for each in named), sum((each.columns for each in named), ()), labels),
    ]


def _parsed(frame: pd.DataFrame, text: str) -> tuple[str, str, str]:
    rule = None if text in frame else _RULE.fullmatch(text)
    name, sign, bound = rule.groups() if rule else (text, "", "")
    require_columns(frame, [name], "protected")
    return name, sign, bound


def _grouping(frame: pd.DataFrame, text: str) -> Grouping:
    name, sign, bound = _parsed(frame, text)
    if sign in _BANDS:
        try:
            edge = float(bound)
        except ValueError:
            raise GlasswoodError(
                f"In the group {text!r}, {bound!r} is not a number. Write a band as Age>=40."
            ) from None
        numbers = encode_numbers(frame[name])
        (is_inside, opposite) = _BANDS[sign]
        labels = np.where(is_inside(numbers, edge), f"{name}{sign}{bound}", f"{name}{opposite}{bound}")
        return Grouping(text, (name,), np.where(np.isnan(numbers), BLANK_GROUP, labels).astype(object))
    codes, levels = distinct_levels(frame[name])
    groups = levels
    if sign:
        listed = [each.strip() for each in bound.split("|")]
        for missing in listed:
            if missing not in levels:
                raise GlasswoodError(f"Column {name!r} has no level {missing!r}. {suggest(missing, levels)}")
        groups = [bound if level in listed else f"not {bound}" for level in levels]
    elif len(levels) > (MOST_VALUES_OF_NUMBER if frame[name].dtype.kind in "fiu" else MOST_GROUPS):
        raise GlasswoodError(
            f'{name!r} has {len(levels):,} values. Name a band or a set: "{name}>=40", or "{name}=a|b".'
        )
    named = [group if level.strip() else BLANK_GROUP for group, level in zip(groups, levels, strict=True)]
    return Grouping(text, (name,), np.array([*named, BLANK_GROUP], object)[codes])
