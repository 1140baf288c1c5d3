"""Parting rows by a column: dates into periods, many numbers into bands, and anything else by its values."""

import numpy as np
import pandas as pd

from glasswood.common.arguments import require_choice
from glasswood.data.encoding import MICROSECONDS_A_DAY
from glasswood.data.frames import require_columns
from glasswood.data.inference import infer
from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError
from glasswood.models.phrases import exact

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
USUAL_PERIODS = 18
MOST_SEGMENTS = 60
MOST_PERIODS = 1000
N_BANDS = 5


def segments(frame: pd.DataFrame, by: str, period: str | None, known: Column | None) -> tuple[np.ndarray, list[str]]:
    """Each row's segment, and their names in order. `known` is the column as the model has it."""
    require_columns(frame, [by], "to part the rows by")
    if period is not None:
        require_choice("period", period, PERIODS)
    stated = {by: known.kind} if known and known.kind in ("category", "date") else None
    (column,), (cells,) = infer(frame[[by]], stated)
    if not column.is_usable:
        (column,), (cells,) = infer(frame[[by]], {by: "category"})
    if period and column.kind != "date":
        raise GlasswoodError(f"A period of a {period} needs dates, and {by!r} is read as {column.kind}. See --kind.")
    codes, distinct = pd.factorize(np.floor(cells) if column.kind == "date" else cells, sort=True)
    counts = np.bincount(codes + 1, minlength=1)[1:]
    if column.kind == "date":
        places, names = _periods(distinct, period)
    elif column.has_levels:
        places, names = _commonest([column.levels[int(each)] for each in distinct], counts)
    else:
        places, names = _bands(distinct, counts)
    return np.append(places, len(names)).astype(np.intp)[codes], names + (["(blank)"] if (codes < 0).any() else [])


def _periods(days: np.ndarray, period: str | None) -> tuple[np.ndarray, list[str]]:
    """By default the finest period that gives a short table, a date each where there are few."""
    dates = pd.DatetimeIndex((days * MICROSECONDS_A_DAY).astype("datetime64[us]"))
    for unit in [PERIODS[period]] if period else PERIODS.values():
        places, found = pd.factorize(dates.to_period(unit))
        if len(found) <= USUAL_PERIODS:
            break
    if len(found) > MOST_PERIODS:
        raise GlasswoodError(f"The dates give {len(found):,} periods; the limit is {MOST_PERIODS:,}. Use a longer one.")
    return places, [f"week of {each.start_time.date()}" if unit == "W" else str(each) for each in found]


def _commonest(levels: list[str], counts: np.ndarray) -> tuple[np.ndarray, list[str]]:
    if len(levels) <= MOST_SEGMENTS:
        return np.arange(len(levels)), levels
    kept = np.sort(np.argsort(-counts, kind="stable")[: MOST_SEGMENTS - 1])
    places = np.full(len(levels), len(kept))
    places[kept] = np.arange(len(kept))
    return places, [*(levels[index] for index in kept), "(all others)"]


def _bands(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, list[str]]:
    def text(value: float) -> str:
        return exact(value).replace(",", "")  # It may be a year.

    if len(values) <= 2 * USUAL_PERIODS:
        return np.arange(len(values)), list(map(text, values))
    middles = (np.cumsum(counts) - counts / 2) / counts.sum()
    _, starts, places = np.unique(np.floor(middles * N_BANDS), return_index=True, return_inverse=True)
    ends = zip(values[starts], values[np.append(starts[1:], 0) - 1], strict=True)
    return places, [" to ".join(dict.fromkeys(map(text, pair))) for pair in ends]
