"""Units seen period after period: each row's past, and its outcome some periods ahead."""

from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from glasswood.data.encoding import distinct_levels, encode, encode_numbers, level_text
from glasswood.data.frames import require_columns
from glasswood.data.inference import infer
from glasswood.data.periods import months_of
from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError

MOST_LAGS = 24
SHORTEST_MONTH = 28
DAYS_A_MONTH = 30.44
LEAST_SHARE_OF_PERIODS = 0.75


class Clock(Struct, frozen=True, forbid_unknown_fields=True):
    """Numbers the periods by the calendar, so that a period that a table skips still counts."""

    column: Column
    unit: Literal["own", "month"]
    step: float

    def periods(self, values: pd.Series) -> np.ndarray:
        moments = _moments(values, self.column, self.unit) / self.step
        return np.floor(moments + 1e-6).astype(np.int64)


class Panel(Struct, frozen=True, forbid_unknown_fields=True):
    group: str
    clock: Clock
    outcome: str
    horizon: int
    lagged: tuple[Column, ...] = ()
    n_lags: int = 1

    @property
    def target_name(self) -> str:
        return f"{self.outcome} {_periods(self.horizon)} ahead"

    @property
    def is_sound(self) -> bool:
        return self.clock.step > 0 and 0 < self.horizon < 2**31 and 0 < self.n_lags <= MOST_LAGS

    @property
    def sources(self) -> dict[str, Column]:
        """For each column that looks back, the one that it looks at."""
        return {name: column for column in self.lagged for name in self._names(column)}

    @property
    def changes(self) -> list[str]:
        return [self._names(column)[-1] for column in self.lagged if column.kind == "number"]

    def _names(self, column: Column) -> list[str]:
        earlier = [f"{column.name} {_periods(lag)} earlier" for lag in range(1, self.n_lags + 1)]
        return earlier + ([f"change in {column.name}"] if column.kind == "number" else [])

    def with_history(self, frame: pd.DataFrame, wanted: list[str] | None = None) -> pd.DataFrame:
        """With the `wanted` lags and changes that it lacks, by default all. A period without a row gives a blank."""
        sources = self.sources
        needed = {sources[name] for name in wanted or sources if name in sources and name not in frame}
        if not needed:
            return frame
        require_columns(frame, [column.name for column in needed], "whose past the model uses")
        keys = self._keys(frame)
        added = dict[str, object]()
        earlier = [keys.get_indexer(keys - lag) for lag in range(1, self.n_lags + 1)]
        for column in (each for each in self.lagged if each in needed):
            values = frame[column.name]
            found = [_taken(values, rows) for rows in earlier]
            if column.kind == "number":
                # Rounded, or 0.3 - 0.1 and 0.4 - 0.2 would be two values for a cut to fall between.
                now = encode_numbers(values)
                before = encode_numbers(found[0])
                with np.errstate(all="ignore"):
                    grain = 10.0 ** np.floor(np.log10(np.fmax(np.abs(now), np.abs(before)).clip(1e-290)) - 12)
                found.append(pd.Series(np.round((now - before) / grain) / (1 / grain), frame.index))
            added |= {name: cells.array for name, cells in zip(self._names(column), found, strict=True)}
        return frame.assign(**{name: cells for name, cells in added.items() if name not in frame})

    def outcomes(self, frame: pd.DataFrame) -> pd.Series:
        """Each row's unit's outcome at the horizon. Blank where that is not in the table."""
        keys = self._keys(frame)
        return _taken(frame[self.outcome], keys.get_indexer(keys + self.horizon)).rename(self.target_name)

    def periods(self, frame: pd.DataFrame) -> np.ndarray:
        require_columns(frame, [self.group, self.clock.column.name], "which places a row in its unit's history")
        return self.clock.periods(frame[self.clock.column.name])

    def _keys(self, frame: pd.DataFrame) -> pd.Index:
        """One number for each unit and period, with room between units for any lag or horizon."""
        periods = self.periods(frame)
        units = _units(frame[self.group])
        periods = periods - periods.min(initial=0)
        keys = pd.Index(units * (periods.max(initial=0) + 1 + self.horizon + self.n_lags) + periods)
        if not keys.is_unique:
            row = int(keys.duplicated().argmax())
            time = self.clock.column.name
            raise GlasswoodError(
                f"{self.group} {level_text(frame[self.group].iloc[row])!r} has a second row for the period of {time} "
                f"{level_text(frame[time].iloc[row])!r}, in row {row + 1}. Keep one row for each unit and period."
            )
        return keys


def learn_clock(frame: pd.DataFrame, group: str, time: str, kind: object = None) -> Clock:
    """A period is the usual gap between a unit's rows."""
    values = frame[time]
    (column,), _ = infer(frame[[time]], {time: kind} if kind else None)  # type: ignore[dict-item]
    if column.kind not in ("number", "date", "ordered"):
        column = Column(time, "number" if values.dtype.kind in "fiu" else "text")
    units = _units(frame[group])
    moments = _moments(values, column, "own")
    order = np.lexsort((moments, units))
    gaps = np.diff(moments[order])[np.diff(units[order]) == 0]
    if not (gaps > 0).any():
        raise GlasswoodError(f"No {group} has rows for two values of {time}, so there is nothing ahead to predict.")
    gap = float(np.quantile(gaps[gaps > 0], 0.25, method="lower"))
    if column.kind == "date":
        by_month = gap >= SHORTEST_MONTH and len(np.unique(gaps)) > 1
        return Clock(column, "month", round(gap / DAYS_A_MONTH)) if by_month else Clock(column, "own", gap)
    clock = Clock(column, "own", 1.0 if column.kind == "ordered" else gap)
    held = np.unique(clock.periods(values))
    if len(held) < LEAST_SHARE_OF_PERIODS * (np.ptp(held) + 1):
        raise GlasswoodError(
            f"The values of {time!r} are not evenly spaced, so the length of a period is not known. "
            "Number the periods 1, 2, 3, or write them as dates, or as 2024Q1 or 2024-01."
        )
    return clock


def _periods(count: int) -> str:
    return f"{count} period{('s' if count != 1 else '')}"


def _taken(values: pd.Series, rows: np.ndarray) -> pd.Series:
    """Row -1 gives a blank."""
    return pd.Series(values.array.take(rows, allow_fill=True), values.index, name=values.name)


def _units(values: pd.Series) -> np.ndarray:
    codes, texts = distinct_levels(values)
    _refuse_blanks(values, np.array([*(not text.strip() for text in texts), True])[codes], "is blank")
    return codes.astype(np.int64)


def _moments(values: pd.Series, column: Column, unit: str) -> np.ndarray:
    if column.kind == "text":
        codes, texts = distinct_levels(values)
        moments = np.append(months_of(texts), np.nan)[codes]
    else:
        moments = encode(values, column)
    _refuse_blanks(values, np.isnan(moments), "is no number, date or period such as 2024Q1")
    if unit == "month":
        return np.floor(moments).astype("datetime64[D]").astype("datetime64[M]").astype(np.float64)
    return moments


def _refuse_blanks(values: pd.Series, wrong: np.ndarray, fault: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise GlasswoodError(
            f"In row {row + 1}, {values.name} {str(values.iloc[row])!r} {fault}. Correct that cell or drop the row."
        )
