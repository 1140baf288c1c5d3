"""Columns computed from another column, by one of a closed list of ways. No formula is ever kept as code."""

import warnings
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.encoding import LARGEST_NUMBER, distinct_levels, level_text
from glasswood.data.mentions import mentions
from glasswood.data.schema import Column, Derived, How, Kind
from glasswood.errors import GlasswoodError

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
FIRST_WEEKDAY_OF_1970 = 3
LONGEST_SCORED_TEXT = 50_000
"""VADER's time grows with the square of a text's length."""
SOURCE_KINDS: dict[How, Kind] = {
    "log": "number",
    "log1p": "number",
    "power": "number",
    "year": "date",
    "month": "date",
    "weekday": "date",
    "word": "text",
    "sentiment": "text",
}
_LEVELS = {"month": MONTHS, "weekday": WEEKDAYS, "word": ("absent", "present")}


def derived_column(source: str, how: How, argument: float | str | None = None) -> Column:
    """`argument` is a logarithm's base (None for e), a power's exponent, or the word."""
    name = f"{how}({source})"
    if how == "word":
        name = f"{word_text(str(argument))} in {source}"
    elif argument is not None:
        argument = float(argument)
        powers = {0.5: f"sqrt({source})", -1.0: f"1/{source}"}
        name = powers.get(argument, f"{source}^{argument:g}") if how == "power" else f"log{argument:g}({source})"
    levels = _LEVELS.get(how, ())
    return Column(name, "category" if levels else "number", levels, Derived(source, how, argument))


def word_text(word: str) -> str:
    return f"a number of {word[1:]} digits" if word.startswith("#") else f"'{word}'"


def from_amounts(derived: Derived, cells: np.ndarray) -> np.ndarray:
    """From an encoded number or date. Where the result is not defined, or is absurdly large, it is blank."""
    how = derived.how
    argument = derived.argument
    with np.errstate(all="ignore"):
        if how == "power":
            values = cells ** float(argument or 0)
        elif how == "log":
            values = np.log(cells) / (np.log(argument) if argument else 1)
        elif how == "log1p":
            values = np.log(1 + cells)
        elif how == "weekday":
            values = (np.floor(cells) + FIRST_WEEKDAY_OF_1970) % 7
        else:
            days = np.floor(np.where(np.isnan(cells), 0, cells))
            months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
            values = months % 12 if how == "month" else 1970 + months // 12
    return np.where((np.abs(values) <= LARGEST_NUMBER) & ~np.isnan(cells), values, np.nan)


def plain_texts(values: pd.Series) -> np.ndarray:
    """A blank is the empty text."""
    codes, texts = distinct_levels(values)
    return np.array([*texts, ""], object)[codes]


def mark_words(texts: Iterable[str], places: Mapping[str, int], matrix: np.ndarray) -> None:
    """In a matrix with a column for each text, set each word's row to whether the text mentions it."""
    wanted = set(places)
    hits = [(places[word], case) for case, text in enumerate(texts) for word in wanted & mentions(text)]
    matrix[list(places.values())] = 0
    matrix[tuple(np.array(hits, np.intp).reshape(-1, 2).T)] = 1


def sentiments(texts: Iterable[Any]) -> np.ndarray:
    """VADER's score (Hutto and Gilbert 2014) of English text, from -1 to 1. A blank has none."""
    score = cache(_analyser().polarity_scores)
    plain = list(map(level_text, texts))
    if len(longest := max(plain, key=len, default="")) > LONGEST_SCORED_TEXT:
        raise GlasswoodError(
            f"The text that starts {longest[:40]!r} has {len(longest):,} characters; the limit for a sentiment score "
            f"is {LONGEST_SCORED_TEXT:,}. Shorten it, or split it into parts."
        )
    return np.array([score(text)["compound"] if text.strip() else np.nan for text in plain])


@cache
def _analyser() -> Any:
    try:
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
    except ImportError:
        raise GlasswoodError("Sentiment needs the vaderSentiment library: pip install vaderSentiment") from None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "codecs.open", DeprecationWarning)  # The library's own call, not ours.
        return SentimentIntensityAnalyzer()
