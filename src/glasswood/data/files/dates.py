"""Dates as people write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:length]: number for number, name in enumerate(MONTH_NAMES.split(), 1) for length in (3, 4, None)}
TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)(?P<minutes>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[AP]M)?"
    r" ?(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
)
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
# Two-digit years run from 1969 to 2068, as in POSIX.
FIRST_SHORT_YEAR = 1969
# Five digits reach from 1927 to 2173. Four would be taken for a year.
SERIAL = re.compile(r"[1-9]\d{4}([.,]\d+)?", re.ASCII)
SERIAL_ZERO = datetime(1899, 12, 30)


class Date(NamedTuple):
    values: dict[bool, datetime]
    """The value with the day first (True) and with the month first (False), where each makes sense."""
    has_zone: bool
    has_short_year: bool

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.values.values())) > 1


def parse_serial(text: str) -> Date | None:
    """A spreadsheet's count of days."""
    if not SERIAL.fullmatch(text):
        return None
    moment = SERIAL_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    return Date(dict.fromkeys((True, False), moment), has_zone=False, has_short_year=False)


def parse_date(text: str) -> Date | None:
    match = next(filter(None, (form.fullmatch(text) for form in FORMS)), None)
    if not match:
        return None
    parts = match.groupdict("")
    if "first" in parts:
        orders = {True: (parts["second"], parts["first"]), False: (parts["first"], parts["second"])}
    else:
        orders = dict.fromkeys((True, False), (str(MONTHS.get(parts["month"].lower(), parts["month"])), parts["day"]))
    has_short_year = len(parts["year"]) == 2
    year = FIRST_SHORT_YEAR + (int(parts["year"]) - FIRST_SHORT_YEAR) % 100 if has_short_year else parts["year"]
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].upper() == "PM")
    clock = f"{hour:02}{parts['minutes']}{parts['zone'].upper().replace('UTC', 'Z')}"
    values = {}
    for day_first, (month, day) in orders.items():
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{clock}")
            values[day_first] = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return Date(values, bool(parts["zone"]), has_short_year) if values else None
