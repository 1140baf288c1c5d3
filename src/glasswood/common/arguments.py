"""Checks of what users pass to the public functions."""

from collections.abc import Collection, Sequence
from math import inf
from numbers import Integral, Real
from typing import Any

from glasswood.errors import GlasswoodError, suggest

MOST_COUNTED = 2**31 - 1


def as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def require_count(name: str, value: Any, least: int, most: int = MOST_COUNTED) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise GlasswoodError(f"{name} is {value!r}. Give a whole number of {least} or more.")
    if int(value) > most:
        raise GlasswoodError(f"{name} is {value!r}, and the limit is {most:,}.")
    return int(value)


def optional_count(name: str, value: Any, least: int, most: int = MOST_COUNTED) -> int | None:
    return None if value is None else require_count(name, value, least, most)


def require_jobs(n_jobs: Any) -> int:
    """As joblib counts them: -1 for all cores, -2 for all but one, and None for one."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise GlasswoodError(f"n_jobs is {n_jobs!r}. Give the number of cores to use, or -1 for all.")
    return int(n_jobs or 1)


def require_number(name: str, value: Any, low: float, high: float = inf) -> float:
    """Finite, and from `low` to `high`."""
    if not (isinstance(value, Real) and low <= float(value) <= high and float(value) < inf):
        span = f"of {low:g} or more" if high == inf else f"from {low:g} to {high:g}"
        raise GlasswoodError(f"{name} is {value!r}. Give a number {span}.")
    return float(value)


def require_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in choices:
        raise GlasswoodError(f"There is no {name} {value!r}. {suggest(value, choices)}")


def require_either(name: str, value: Any, one: str, other: str) -> None:
    if value not in (one, other):
        raise GlasswoodError(f"{name} is {value!r}. Give {one} or {other}.")
