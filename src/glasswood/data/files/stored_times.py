"""SPSS, Stata and SAS store a date or a duration as a plain number. Only its display format tells which, and the unit.

pyreadstat knows a few spellings of each format, and wraps durations round at 24 hours, so the numbers are turned here.
"""

import re
from typing import NamedTuple

import numpy as np

SECOND = 10**6
"""In microseconds, as are the other lengths."""
DAY = 86_400 * SECOND
_1960 = np.datetime64("1960-01-01", "us")
_1582 = np.datetime64("1582-10-14", "us")
_EARLIEST = np.datetime64("0001-01-01", "us")
_LATEST = np.datetime64("9999-12-31T23:59:59.999999", "us")
_LONGEST = 2**62
# Stata's %tC counts these. Each was added just before the month that is named.
_LEAP_SECONDS = np.array(
    "1972-07 1973-01 1974-01 1975-01 1976-01 1977-01 1978-01 1979-01 1980-01 1981-07 1982-07 1983-07 1985-07 1988-01 "  # noqa: SIM905
    "1990-01 1991-01 1992-07 1993-07 1994-07 1996-01 1997-07 1999-01 2006-01 2009-01 2012-07 2015-07 2017-01".split(),
    "datetime64[us]",
)
_STATA_WEEKS_A_YEAR = 52
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}


class Scale(NamedTuple):
    formats: str
    """A pattern for their names, without the width."""
    unit: int
    origin: np.datetime64 | None = None
    """None for a duration."""


# WKDAY and MONTH are plain numbers.
_SPSS = (
    Scale("[AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS", SECOND, _1582),
    Scale("[DM]?TIME", SECOND),
)
_SAS = (
    Scale(
        r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(E|B|IS)8601(D[NTXZ]|LX)|NLDATM\w*", SECOND, _1960
    ),
    Scale(r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|(E|B|IS)8601(T[MXZ]|LZ)|NLTIM(E|AP)", SECOND),
    Scale(
        r"DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|QTRR?|WEEKDAT[EX]|WEEKDAY|WEEK[UVW]|WORDDAT[EX]|YEAR|YYMON"
        r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(E|B|IS)8601DA|NLDATE\w*|EURDF(DD|DE|MY|WDX|WKX)",
        DAY,
        _1960,
    ),
)


def spss_times(numbers: np.ndarray, display: str) -> np.ndarray | None:
    """Dates or durations. None if the format is that of a plain number. Likewise for the other two."""
    return _by_name(numbers, display, _SPSS)


def sas_times(numbers: np.ndarray, display: str) -> np.ndarray | None:
    return _by_name(numbers, display, _SAS)


def stata_times(numbers: np.ndarray, display: str) -> np.ndarray | None:
    """A year (%ty), a generic period (%tg) and a day of a business calendar (%tb) stay numbers."""
    match = re.fullmatch(r"%-?(?:t([cCdwmqh])|d)(.*)", display)
    if not match:
        return None
    unit = match[1] or "d"
    if unit == "d":
        return _moments(numbers, DAY, _1960)
    if unit in "cC":
        shows_only_the_clock = match[2] and not re.search("CC|cc|YY|yy|JJJ|jjj|[Mm]on|NN|nn|DD|dd|[DNYdmy]_", match[2])
        if shows_only_the_clock and not (np.abs(numbers) * 1000 > 366 * DAY).any():  # Else it hides a date.
            return _lengths(numbers, 1000)
        moments = _moments(numbers, 1000, _1960)
        return _without_leap_seconds(moments) if unit == "C" else moments
    if unit == "w":  # Week 1 begins on 1 January, and week 52 takes the days that are left over.
        years, weeks = np.divmod(np.floor(numbers), _STATA_WEEKS_A_YEAR)
        return _months(12 * years) + _lengths(weeks, 7 * DAY)
    return _months(np.floor(numbers) * _STATA_MONTHS[unit])


def _by_name(numbers: np.ndarray, display: str, scales: tuple[Scale, ...]) -> np.ndarray | None:
    name = display.upper().rstrip("0123456789.")
    for scale in scales:
        if re.fullmatch(scale.formats, name):
            return (
                _lengths(numbers, scale.unit) if scale.origin is None else _moments(numbers, scale.unit, scale.origin)
            )
    return None


def _lengths(numbers: np.ndarray, unit: int) -> np.ndarray:
    if (np.abs(numbers) > _LONGEST / unit).any():
        raise OverflowError
    # Apart, since the microseconds since 1582 are more than a float holds exactly.
    whole = np.floor(numbers)
    lengths = whole.astype("timedelta64[us]") * unit
    return lengths + np.round((numbers - whole) * unit).astype("timedelta64[us]")


def _moments(numbers: np.ndarray, unit: int, origin: np.datetime64) -> np.ndarray:
    return _in_calendar(origin + _lengths(numbers, unit))


def _months(since_1960: np.ndarray) -> np.ndarray:
    months = _in_calendar(np.datetime64("1960-01") + since_1960.clip(-1e6, 1e6).astype("timedelta64[M]"))
    return months.astype("datetime64[us]")


def _in_calendar(moments: np.ndarray) -> np.ndarray:
    if ((moments < _EARLIEST) | (moments > _LATEST)).any():
        raise OverflowError
    return moments


def _without_leap_seconds(moments: np.ndarray) -> np.ndarray:
    as_counted = _LEAP_SECONDS + np.arange(len(_LEAP_SECONDS)).astype("timedelta64[s]")
    return moments - np.searchsorted(as_counted, moments, side="right").astype("timedelta64[s]")
