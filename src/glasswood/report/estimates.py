"""Coefficients and their intervals as text, and a result's text from its blocks."""

from collections.abc import Iterable

import pandas as pd

from glasswood.report.layout import hanging


def fixed(value: float, decimals: int = 2) -> str:
    return "n/a" if pd.isna(value) else f"{round(value, decimals) + 0:,.{decimals}f}"


def with_interval(row: pd.Series, name: str, decimals: int = 2) -> str:
    """From `name`, `name_low` and `name_high`."""
    value, low, high = (fixed(row[name + end], decimals) for end in ("", "_low", "_high"))
    return value if low == "n/a" else f"{value} ({low} to {high})"


def bullets(texts: Iterable[str]) -> list[str]:
    return [hanging("- ", text) for text in texts]
