"""Whether a table must be tested in time order: it has a date, and later rows are harder than shuffled ones."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from glasswood.data.columns import own_kind
from glasswood.data.dataset import Dataset, time_order
from glasswood.data.encoding import encode_numbers
from glasswood.data.folds import outer_splits, sampled
from glasswood.data.inference import Kinds, kinds_of, name_words
from glasswood.data.periods import parse_period
from glasswood.errors import GlasswoodError
from glasswood.experiment import trial
from glasswood.experiment.follow_up import is_named_as_follow_up
from glasswood.models.phrases import percent, printable

INDEX = "the table's index"
MOST_DATES = 3
LEAST_ROWS = 30
MOST_BLANK = 0.2
LEAST_GAP = 0.05
"""How much larger the squared error on later rows must be. Less than this moves no decision."""
LEAST_Z = 2.5
ROWS_TO_GLANCE_AT = 200
MOST_STEPS_BACK = 1 / 3
"""Years in a panel's order step back once for each unit. Years that describe a row, as a car's does, half the time."""
EVEN_TICKS = 0.75
"""Working days give 0.8."""
YEARS = (1800, 2200)
LEAST_STAMP = 180_001
"""From here a number can be a month, a day or a second of the calendar, as 202403 is."""
_CLOCK_WORDS = {
    *("cohort", "date", "datetime", "day", "epoch", "month", "period", "quarter", "season"),
    *("time", "timestamp", "ts", "vintage", "week", "year", "yr"),
}
_COUNTING_WORDS = {"index", "no", "nr", "num", "number", "step"}
_BIRTH_WORDS = {"birth", "birthdate", "birthday", "born", "dob", "built"}


@dataclass(frozen=True)
class Clock:
    name: str
    times: np.ndarray
    gap: float
    """How much larger a trial model's squared error is on later rows than on shuffled ones, as a share of that."""

    @property
    def text(self) -> str:
        worse = f"{percent(self.gap)} larger" if self.gap < 1 else f"{1 + self.gap:,.0f} times as large"
        return (
            f"All scores are on later rows, by {printable(self.name)}: shuffled rows would flatter them. "
            f"A trial model's squared error is {worse} there. If new cases will not be later ones, give --no-time "
            "(Python: time=False)."
        )


def find_clock(frame: pd.DataFrame, data: Dataset, kinds: Kinds) -> Clock | None:
    """Of the columns of `frame` that date the rows of `data`, the one by which later rows are hardest, if any are."""
    if not data.has_inputs or len(data) < LEAST_ROWS or data.y.min() == data.y.max():
        return None
    clocks = []
    for name, times in islice(_dates(frame, kinds, data.target.name), MOST_DATES):
        if gap := _gap(replace(data, times=times), name):
            clocks.append(Clock(name, times, gap))
    return max(clocks, key=lambda each: each.gap, default=None)


def _dates(frame: pd.DataFrame, kinds: Kinds, target: str) -> Iterator[tuple[str, np.ndarray]]:
    """With each row's place in time. A row without one is only ever trained on."""
    columns = [frame[name] for name in frame]
    if isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        moments = frame.index.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame.index
        columns.insert(0, pd.Series(moments, name=INDEX))
    for values in columns:
        with suppress(GlasswoodError):  # A fault in a column that is not used stops nothing.
            if _is_date(values, kinds, target) and (is_known := values.notna().to_numpy()).mean() >= 1 - MOST_BLANK:
                known = time_order(values[is_known])
                times = np.full(len(values), known.min() - 1.0)
                times[is_known] = known
                yield str(values.name), times


def _is_date(values: pd.Series, kinds: Kinds, target: str) -> bool:
    """Of the row itself. A later birth makes a younger person, and no later case."""
    name = str(values.name)
    words = name_words(name)
    if not _BIRTH_WORDS.isdisjoint(words):
        return False
    if values.dtype.kind in "fiu":
        return not _CLOCK_WORDS.isdisjoint(words) and _runs_like_a_clock(encode_numbers(values), name, target)
    glance = values.dropna().iloc[:ROWS_TO_GLANCE_AT]
    if glance.empty:
        return False
    is_period = all(parse_period(str(cell)) for cell in glance)
    return is_period or kinds_of(glance.to_frame(), own_kind(kinds, name))[name] == "date"


def _runs_like_a_clock(numbers: np.ndarray, name: str, target: str) -> bool:
    """A number called "time" may be a duration, so the table must be in its order; for years, within each unit."""
    known = numbers[~np.isnan(numbers)]
    steps = np.diff(known)
    n_moves = np.count_nonzero(steps)
    if not n_moves:
        return False
    share_back = np.count_nonzero(steps < 0) / n_moves
    disorder = min(share_back, 1 - share_back)
    if YEARS[0] <= known.min() and known.max() <= YEARS[1]:
        return bool(disorder <= MOST_STEPS_BACK)
    if disorder or known.min() >= LEAST_STAMP:
        return not disorder
    # A table may be sorted by a duration too, but only a clock ticks evenly.
    ticks = np.diff(np.unique(known))
    is_even = bool(np.isclose(ticks, np.median(ticks)).mean() >= EVEN_TICKS)
    is_plain_name = all(word in _CLOCK_WORDS or word in _COUNTING_WORDS for word in name_words(name))
    return is_even and is_plain_name and not is_named_as_follow_up(name, target)


def _gap(data: Dataset, name: str) -> float:
    """Zero unless it is clear. The shuffled times give training sets of the same sizes, so only their order differs."""
    data = data.take(sampled(len(data), trial.MOST_ROWS, trial.SEED))
    assert data.times is not None
    units = np.arange(len(data)) if data.groups is None else pd.factorize(data.groups)[0]
    donors = _donors(units)
    in_order = np.sort(data.times)
    places = np.argsort(np.argsort(data.times, kind="stable"))[donors]
    # The first rows are only trained on, so the shuffle is run backwards too, and every row is tested.
    both_ways = [_squared_errors(replace(data, times=times[places])) for times in (in_order, in_order[::-1])]
    mixed = pd.DataFrame(both_ways).mean().to_numpy()
    gap = _clear_excess(_squared_errors(data), mixed, units)
    if not gap or (column := data.schema.positions.get(name)) not in data.usable:
        return gap
    # A forest that reads the date carries the last rows' noise into all later ones, even in a steady table. So the gap
    # must hold with the dates jumbled too. Hiding them would not do, as a forest of fewer columns is a rougher one.
    matrix = data.matrix.copy()
    matrix[column] = matrix[column, donors]
    return min(gap, _clear_excess(_squared_errors(replace(data, matrix=matrix)), mixed, units))


def _donors(units: np.ndarray) -> np.ndarray:
    """For each row, a row whose time it takes. A unit's rows draw on one other unit, and so stay as close in time."""
    random = np.random.default_rng(trial.SEED)
    sizes = np.bincount(units)
    other = random.permutation(len(sizes))[units]
    starts = np.cumsum(sizes) - sizes
    return np.argsort(units, kind="stable")[starts[other] + random.integers(sizes[other])]


def _squared_errors(data: Dataset) -> np.ndarray:
    return np.square(trial.errors(data, outer_splits(data, trial.FOLDS, trial.SEED))).sum(axis=1)


def _clear_excess(later: np.ndarray, mixed: np.ndarray, units: np.ndarray) -> float:
    in_both = ~np.isnan(later + mixed)
    by_unit = pd.Series(later - mixed)[in_both].groupby(units[in_both]).sum()
    if len(by_unit) < 2 or not by_unit.any():
        return 0.0
    gap = by_unit.sum() / max(mixed[in_both].sum(), np.finfo(float).eps)
    is_clear = by_unit.mean() >= LEAST_Z * by_unit.sem()
    return float(gap) if is_clear and gap >= LEAST_GAP else 0.0
