"""Dates as people write them."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import NamedTuple

from glasswood.data.periods import FIRST_SHORT_YEAR, MONTHS, full_year, parse_period

TIME = (
    r"(?:(?:T|:|,? +| at )(?P<hour>\d\d?)(?P<minutes>:\d\d(?::\d\d(?:[.,]\d+)?)?)\s?(?P<half>[AP]M)?"
    r" ?(?P<zone>Z|UTC|MSK|[A-Z]{2,4}T)? ?(?P<offset>[-+](?:\d\d?(?::\d\d)?|\d{4}))?)?"
)
# Hours from UTC. Those of North America are as in e-mail (RFC 5322). IST and AST each name several zones.
ZONES = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10},
    **{"AKST": -9, "AKDT": -8, "SAST": 2, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9},
    **{"AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
YEAR = r"(?P<year>\d{4}|\d\d)"
FORMS = [
    re.compile(form + TIME, re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        # 1.2.10 is a version, not a date.
        rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(?P<first>\d\d?)([-/.])(?P<second>\d\d?)\2{YEAR}",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>[a-z]{{3,9}})[.,]?[- /]?{YEAR}",
        rf"(?P<month>[a-z]{{3,9}})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? {YEAR}",
    )
]
# 24-01-15 is not read so, but a column of them must not pass for one with the year last.
YEAR_FIRST = re.compile(r"(?P<year>\d\d)([-/.])(0?[1-9]|1[0-2])\2(?P<day>0[1-9]|[12]\d|3[01])(?!\d)", re.ASCII)
# Five digits reach from 1927 to 2173. Four would be taken for a year.
SERIAL = re.compile(r"[1-9]\d{4}([.,]\d+)?", re.ASCII)
SERIAL_ZERO = datetime(1899, 12, 30)


class Date(NamedTuple):
    values: dict[bool, datetime]
    """The value with the day first (True) and with the month first (False), where each makes sense."""
    zone: str = ""
    """As written: an offset, or a name that may not be among the `ZONES`."""
    has_short_year: bool = False

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.values.values())) > 1


def parse_serial(text: str) -> Date | None:
    """A spreadsheet's count of days."""
    if not SERIAL.fullmatch(text):
        return None
    moment = SERIAL_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    return Date(dict.fromkeys((True, False), moment))


def parse_period_start(text: str) -> Date | None:
    """2024q2 as 1 April, which is how Stata and SPSS store it. A fiscal year may begin in any month."""
    period = None if text.isdigit() or "FY" in text.upper() else parse_period(text)
    if not period or not period.year:
        return None
    return Date(dict.fromkeys((True, False), datetime(period.year, period.first_month, 1)))


def parse_date(text: str, first_year: int = FIRST_SHORT_YEAR) -> Date | None:
    text = text.replace("\u202f", " ")  # Before AM and PM, in what browsers and phones write.
    match = next(filter(None, (form.fullmatch(text) for form in FORMS)), None)
    if not match:
        return None
    parts = match.groupdict("")
    if "first" in parts:
        orders = {True: (parts["second"], parts["first"]), False: (parts["first"], parts["second"])}
    else:
        orders = dict.fromkeys((True, False), (str(MONTHS.get(parts["month"].lower(), parts["month"])), parts["day"]))
    year = full_year(parts["year"], first_year)
    values = {}
    for day_first, (month, day) in orders.items():
        with suppress(ValueError, OverflowError):
            values[day_first] = datetime(year, int(month), int(day)) + _since_midnight(parts) - _ahead_of_utc(parts)
    return Date(values, parts["offset"] or parts["zone"].upper(), len(parts["year"]) == 2) if values else None


def _since_midnight(parts: dict[str, str]) -> timedelta:
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].upper() == "PM")
    clock = time.fromisoformat(f"{hour:02}{parts['minutes']}")  # It takes 24:00, and no later time.
    return timedelta(hours=hour, minutes=clock.minute, seconds=clock.second, microseconds=clock.microsecond)


def _ahead_of_utc(parts: dict[str, str]) -> timedelta:
    if not (offset := parts["offset"]):
        return timedelta(hours=ZONES.get(parts["zone"].upper(), 0))
    digits = offset[1:].replace(":", "")
    clock = time.fromisoformat(digits.zfill(2 if len(digits) <= 2 else 4))
    ahead = timedelta(hours=clock.hour, minutes=clock.minute)
    return -ahead if offset[0] == "-" else ahead
