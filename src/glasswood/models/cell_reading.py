"""One cell as the encoding reads it, without pandas.

The Python export carries these functions as they are, so they need only the standard library and `loose`.
"""

import math
import re
from datetime import UTC, datetime, timedelta

from glasswood.data.encoding import LARGEST_NUMBER, MICROSECONDS_A_DAY, PLACEHOLDERS, loose

NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
TIME = re.compile(
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]{1,9})?)? ?(Z|[-+]([01][0-9]|2[0-3])(:?[0-5][0-9])?)?)?"
)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def read_text(value: object) -> str:
    """Empty for a blank."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value)
    return "" if text in ("None", "nan", "NaN", "NaT", "<NA>") else text


def read_number(value: object, column: str, codes: dict[str, float] | None = None) -> float:
    """`codes` gives what some loose spellings stand for."""
    if codes and (word := loose(read_text(value))) in codes:
        return codes[word]
    if isinstance(value, (float, int)) and abs(value) <= LARGEST_NUMBER:
        return float(value)
    if isinstance(value, timedelta):
        return value.total_seconds() / 86_400
    # Through its text, a 4-byte 0.4 is 0.4.
    text = read_text(value).strip()
    if NUMBER.fullmatch(text) and abs(float(text)) <= LARGEST_NUMBER:
        return float(text)
    return require_blank(text, column, "a number")


def read_time(value: object, column: str) -> float:
    """Days since 1970. A time without a zone is in UTC."""
    text = read_text(value).strip()
    try:
        moment = datetime.fromisoformat(text) if TIME.fullmatch(text) else None
    except ValueError:  # Such as the 30th of February.
        moment = None
    if moment is None:
        return require_blank(text, column, "a date such as 2024-03-31")
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return (moment - EPOCH) // MICROSECOND / MICROSECONDS_A_DAY


def read_level(value: object, exact: dict[str, float], spellings: dict[str, float], unseen: float) -> float:
    text = read_text(value)
    if text in exact:
        return exact[text]
    return spellings.get(loose(text), unseen) if text.strip() else math.nan


def require_blank(text: str, column: str, expected: str) -> float:
    if text and text.lower() not in PLACEHOLDERS:
        raise ValueError(f"Column {column!r} holds {text!r}, which is not {expected}.")
    return math.nan
