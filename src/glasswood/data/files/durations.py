"""Lengths of time, and times of day, as programs write them. Both are amounts: the time since midnight is a length."""

import re
from datetime import timedelta
from typing import NamedTuple

# As pandas, Python, PostgreSQL, SPSS and spreadsheets write them. A sign before the days is theirs alone.
_CLOCK = re.compile(
    r"(?:(?P<days>-?\d{1,6})(?: days?,?)? )?(?P<sign>[-+])?(?P<hours>\d{1,7}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[AP]M)?",
    re.IGNORECASE | re.ASCII,
)
_ISO = re.compile(
    r"(?P<sign>-)?P(?:(?P<days>\d{1,6})D)?T(?=\d)(?:(?P<hours>\d{1,7})H)?(?:(?P<minutes>\d{1,9})M)?"
    r"(?:(?P<seconds>\d{1,11}(?:\.\d+)?)S)?",
    re.ASCII,
)
_WHOLE_DAYS = re.compile(r"(-?\d{1,6}) days?", re.ASCII)
HOURS_A_DAY = 24


class Duration(NamedTuple):
    value: timedelta
    form: str
    """Either "full", or "days" for 3 days and "short" for 09:30, which alone might be the names of levels."""


def parse_duration(text: str) -> Duration | None:
    if match := _WHOLE_DAYS.fullmatch(text):
        return Duration(timedelta(int(match[1])), "days")
    match = _CLOCK.fullmatch(text) or _ISO.fullmatch(text)
    if not match:
        return None
    parts = match.groupdict("0")
    hours = int(parts["hours"])
    half = parts.get("half", "0").upper()
    is_short = match.re is _CLOCK and not match["seconds"] and half == "0"
    if half != "0":
        hours = hours % 12 + 12 * (half == "PM")
    if is_short and hours >= HOURS_A_DAY:  # 59:30 is as likely to be minutes and seconds.
        return None
    clock = timedelta(hours=hours, minutes=int(parts["minutes"]), seconds=float(parts["seconds"]))
    days = timedelta(int(parts["days"]))
    if parts["sign"] != "-":
        return Duration(days + clock, "short" if is_short else "full")
    return Duration(days - clock if match.re is _CLOCK else -days - clock, "full")
