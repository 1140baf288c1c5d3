"""Periods by name: 2024Q1, FY20 Q1, Q1 2024, 2024-03, Mar 2024, 2024m3 or 2024H2."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, None)}
_MONTHS_IN = {"Q": 3, "H": 6, "M": 1, "": 1}
# The second year of 2019/20 adds nothing to the order.
_FISCAL_YEAR = r"(?:FY ?|')?(?P<year>\d{4}|\d\d)(?:[-/](?:\d{4}|\d\d))?"
_GAP = r"[-_/,. ]{0,2}"
_FORMS = [
    re.compile(form, re.IGNORECASE | re.ASCII)
    for form in (
        rf"(?:FY)?(?P<year>\d{{4}}){_GAP}(?P<part>\d\d?)",
        rf"{_FISCAL_YEAR}{_GAP}(?P<unit>[QHM])(?P<part>\d\d?)",
        rf"(?P<unit>[QH])(?P<part>\d){_GAP}{_FISCAL_YEAR}",
        rf"(?P<part>\d) ?(?P<unit>[QH]){_GAP}{_FISCAL_YEAR}",
        r"(?P<part>\d\d?)[-/.](?P<year>\d{4})",
        rf"(?P<name>[a-z]{{3,9}}){_GAP}(?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}}){_GAP}(?P<name>[a-z]{{3,9}})",
        r"FY ?(?P<year>\d{4}|\d\d)(?:[-/]\d\d)?",
    )
]
FIRST_SHORT_YEAR = 1969
"""Two-digit years run from here for a century, as in POSIX."""


class Period(NamedTuple):
    year: int
    first_month: int
    """From 1. A fiscal year is counted as if it began in January."""


def full_year(digits: str, first: int = FIRST_SHORT_YEAR) -> int:
    return first + (int(digits) - first) % 100 if len(digits) == 2 else int(digits)


def parse_period(text: str) -> Period | None:
    match = next(filter(None, (form.fullmatch(text.strip()) for form in _FORMS)), None)
    if not match:
        return None
    parts = match.groupdict()
    year = full_year(parts["year"])
    if "name" in parts:
        part = MONTHS.get(parts["name"].lower(), 0)
    elif "part" in parts:
        part = int(parts["part"])
    else:
        return Period(year, 1)
    n_months = _MONTHS_IN[parts.get("unit", "").upper()]
    return Period(year, (part - 1) * n_months + 1) if 1 <= part <= 12 // n_months else None


def months_of(texts: Sequence[str]) -> np.ndarray:
    """The month in which each period begins, counted from the year 0. NaN for any other text."""
    periods = map(parse_period, texts)
    return np.array([12 * each.year + each.first_month - 1 if each else np.nan for each in periods], np.float64)
