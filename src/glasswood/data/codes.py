"""Codes such as 999 for a blank, in frames that no reader of ours has seen."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from glasswood.data.encoding import distinct_values, level_text, loose
from glasswood.data.files.stated import stated_for
from glasswood.data.history import history_of
from glasswood.data.schema import Column
from glasswood.data.storage import native

Codes = Mapping[str, float | None]


def is_numeral(text: str) -> bool:
    return text.removeprefix("-").replace(".", "", 1).isdecimal()


def codes_of(column: Column, codes: Codes) -> dict[str, float | None]:
    """Those that hold in this column, by their loose spelling. Levels that are all numbers were read as numbers."""
    if column.kind != "number" and not (column.levels and all(map(is_numeral, column.levels))):
        return {}
    levels = set(map(loose, column.levels))
    return {word: meaning for word, meaning in _holding_in(column.name, codes).items() if word not in levels}


def _holding_in(name: str, codes: Codes) -> dict[str, float | None]:
    shared = {word: meaning for word, meaning in codes.items() if not _names_a_column(word)}
    return {loose(word): meaning for word, meaning in [*shared.items(), *stated_for(name, codes).items()]}


def _names_a_column(word: str) -> bool:
    """A code for another column must not show up in this one's exports."""
    return ":" in word and is_numeral(word.rpartition(":")[2]) and not is_numeral(word.partition(":")[0])


def decoded(frame: pd.DataFrame, columns: Iterable[Column], codes: Codes) -> pd.DataFrame:
    """With each code replaced by its meaning. What the frame's own reading said of a word stands."""
    already = history_of(frame).as_number
    changed = {}
    for column in (each for each in columns if codes and each.name in frame):
        own = codes_of(column, codes)
        settled = _holding_in(column.name, already)
        values = frame[column.name]
        if column.kind == "number":
            own = {word: meaning for word, meaning in own.items() if word not in settled}
        else:  # A reader that was told to keep levels has replaced none.
            own = {word: settled.get(word, meaning) for word, meaning in own.items()}
        if own and (cells := _replaced(values, own)) is not None:
            changed[column.name] = cells
    return frame.assign(**changed) if changed else frame


def _replaced(values: pd.Series, codes: Codes) -> np.ndarray | None:
    """None if no cell holds a code."""
    meanings = {word: np.nan if meaning is None else meaning for word, meaning in codes.items()}
    if values.dtype.kind in "fiu":
        given = native(values).to_numpy(np.float64, na_value=np.nan)
        numerals = list(filter(is_numeral, meanings))
        held = [given == float(word) for word in numerals]
        return np.select(held, [meanings[word] for word in numerals], given) if np.any(held) else None
    positions, distinct = distinct_values(values)
    words = [loose(level_text(value)) for value in distinct]
    if values.dtype.kind == "b" or meanings.keys().isdisjoint(words):
        return None
    return np.array([*map(meanings.get, words, distinct, strict=True), np.nan], object)[positions]
