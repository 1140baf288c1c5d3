"""The cells of a target that say that there is no outcome, such as "n/a" among classes or -999 among amounts.

An input keeps such a cell as a level of its own, which does no harm. A target would have it predicted.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glasswood.data.encoding import PLACEHOLDERS, distinct_levels, encode_numbers, level_text
from glasswood.data.far_values import FEWEST_AMOUNTS, find_codes, is_spelt_as_code
from glasswood.data.files.reading import kind_option, listing
from glasswood.data.files.stated import Meanings, as_word, folded, holding_in
from glasswood.errors import GlasswoodError

_BLANK_WORDS = PLACEHOLDERS | {
    *("no answer", "no response", "no data", "not available", "not recorded", "not known", "n/k", "n.d.", "n/d"),
    *("<null>", "[null]", "(missing)", "(empty)", "undefined", "system missing"),
}
# These also name true classes, as in None, Mild and Severe.
_ALSO_CLASSES = ("none", "unknown", "not known", "no response", "no answer", "undefined")
_OPPOSITES = [
    set(pair.split("/"))
    for pair in (
        *("yes/no", "y/n", "true/false", "t/f", "good/bad", "pass/fail", "passed/failed", "positive/negative"),
        *("accepted/rejected", "approved/declined", "approved/rejected", "approved/denied", "alive/dead"),
        *("success/failure", "won/lost", "ja/nein", "oui/non"),
    )
]
_LONGEST_ABBREVIATION = 5
_HIGHEST_RATING = 10


class Outcomes(NamedTuple):
    values: pd.Series
    notes: list[str]
    codes: dict[str, float | None]
    """The numbers that were made blank, as `as_number` would state them, so that a model can remember them."""


def without_non_outcomes(values: pd.Series, kind: Any = None, meanings: Meanings | None = None) -> Outcomes:
    """With a blank in each such cell.

    kind: as the user stated it, which keeps the cells as they are written; or an order, which keeps its own levels.
    meanings: what `as_number` has said, which stands.
    """
    name = str(values.name)
    if values.dtype.kind in "fiu":
        return _without_codes(values, kind is not None, holding_in(name, meanings or {}))
    if values.dtype.kind != "O" or isinstance(kind, str):
        return Outcomes(values, [], {})
    positions, texts = distinct_levels(values)
    listed = {folded(level) for level in kind or ()}
    blanks = [word for word in blank_words(name, texts, is_ordered=bool(listed)) if folded(word) not in listed]
    notes = []
    if blanks:
        notes.append(
            f"In {name!r}, {listing(blanks)} stands for no outcome; to keep it as a class, "
            f"use {kind_option('category', name)}."
        )
        is_blank = np.array([*(text in blanks for text in texts), False])[positions]
        values = values.mask(is_blank)
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = values.cat.remove_categories([each for each in values.cat.categories if each in blanks])
    if kept := [text for text in texts if folded(text) in _ALSO_CLASSES and text not in blanks and not listed]:
        notes.append(
            f"In {name!r}, {listing(kept)} is a class; if it stands for no outcome, {_to_blank(name, kept[0])}."
        )
    return Outcomes(values, notes, {})


def blank_words(name: str, labels: Collection[str], *, is_ordered: bool = False) -> list[str]:
    """Those of a target's labels that stand for no outcome."""
    doubtful = [label for label in labels if folded(label) in _BLANK_WORDS]
    classes = {label.strip() for label in labels if label not in doubtful} - {""}
    if not doubtful or is_ordered or set(map(folded, classes)) in _OPPOSITES:
        return doubtful
    if len(classes) == 1:  # As in found and missing, or + and -.
        return [label for label in doubtful if folded(label) not in (*_ALSO_CLASSES, "missing", "-", "na")]
    are_abbreviations = all(each.isupper() and 1 < len(each) <= _LONGEST_ABBREVIATION for each in classes)
    if "NA" in doubtful and classes and are_abbreviations:
        raise GlasswoodError(
            f"The target {name!r} holds 'NA' beside {listing(sorted(classes))}, so it could be a class, such as North "
            f"America, or no outcome. For a class, use {kind_option('category', name)}; "
            f"otherwise {_to_blank(name, 'NA')}."
        )
    has_signs = any(each.endswith("+") for each in classes)
    return [each for each in doubtful if folded(each) not in _ALSO_CLASSES and not (has_signs and not each.strip("- "))]


def _without_codes(values: pd.Series, is_stated: bool, settled: Meanings) -> Outcomes:
    name = str(values.name)
    numbers = encode_numbers(values)
    found = find_codes(numbers)
    codes = [code for code in found if as_word(level_text(code)) not in settled]
    if not codes:
        return Outcomes(values, [], {})
    amounts = np.unique(numbers[~np.isnan(numbers) & ~np.isin(numbers, found)])
    words = [level_text(code) for code in codes]
    finding = f"{' and '.join(words)}, far from its other values ({amounts[0]:g} to {amounts[-1]:g})"
    to_keep = f"use {kind_option('number', name)}"
    if is_stated:
        note = f"The target {name!r} holds {finding}. If that stands for no outcome, {_to_blank(name, words[0])}."
        return Outcomes(values, [note], {})
    # Among prices of 19, 49 and 99, 999 is one more.
    is_a_range = len(amounts) >= FEWEST_AMOUNTS or np.abs(amounts).max() <= _HIGHEST_RATING
    if not all(is_a_range and (is_spelt_as_code(code) or code < 0 < amounts[0]) for code in codes):
        raise GlasswoodError(
            f"The target {name!r} often holds {finding}. If that is a true outcome, {to_keep}; "
            f"if it stands for none, {_to_blank(name, words[0])}."
        )
    note = f"The target {name!r} holds {finding}, which was read as no outcome; to keep it as an amount, {to_keep}."
    return Outcomes(values.mask(np.isin(numbers, codes)), [note], {f"{name}:{word}": None for word in words})


def _to_blank(name: str, word: str) -> str:
    return f'use --as-number "{name}:{word}=blank" (Python: make those cells blank)'
