"""Reading a cell in languages without functions of their own: SQL, spreadsheets and PMML.

A column may have any type there, so each cell is read from its text. What is neither a value nor a blank stops the
case, as it stops the model.
"""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from glasswood.data.codes import is_numeral
from glasswood.data.encoding import MICROSECONDS_A_DAY, PLACEHOLDERS, TRUTH_WORDS, loose
from glasswood.exports.calendar import days_in_month, days_since_1970
from glasswood.exports.expressions import BLANK, Call, Program, among, call, chain, encoded, first, pick
from glasswood.models.cells import CellRule

EXACT_DIGITS = 15
"""Longer numerals, such as identifiers, may share a float, so they are matched as text."""
_BOOLEANS = {"1.": "true", "0.": "false"}
_CLOCK = re.compile(r"([0-9]{1,2}):([0-9]{2})(:[0-9]{2})?")
_DATE = "0000-00-00"
_TIMES = ("00:00", "00:00:00", *(f"00:00:00.{'0' * digits}" for digits in range(1, 10)))
_ZONES = ("+00:00", "+0000", "+00", "z")
_LOCAL_FIELDS = {"year": (1, 4), "month": (6, 2), "day": (9, 2), "hour": (12, 2), "minute": (15, 2), "second": (18, 9)}
"""Where each starts, from 1, and its length. Seconds count to the microsecond."""
_ZONE_FIELDS = {"zone_hours": (2, 2), "zone_minutes": (4, 2)}
_TIME_PATTERN = (
    r"^(\d{4})-(\d\d)-(\d\d)"
    r"(?:[t ](\d\d):(\d\d)(?::(\d\d(?:\.\d{1,6})?)(?:(?<=\d{6})\d{1,3})?)? ?(?:z|[-+](\d\d):?(\d\d)?)?)?$"
)
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def read_from_text(program: Program, index: int, rule: CellRule) -> Any:
    if rule.column.has_levels:
        return _level(program, index, rule)
    return _time(program, index, rule) if rule.column.kind == "date" else _number(program, index, rule)


def read_in_database(program: Program, index: int, rule: CellRule) -> Any:
    """A loader guesses a type from one batch, so a batch that holds only F arrives as false, and 9:30 as 09:30:00."""
    if rule.column.has_levels:
        loaded = [(text, value) for spelling, value in rule.spellings.items() if (text := _as_loaded(spelling))]
        counts = Counter(text for text, _ in loaded)
        unshared = {text: value for text, value in loaded if counts[text] == 1}
        rule = replace(rule, spellings=unshared | rule.spellings)
    return read_from_text(program, index, rule)


def _as_loaded(spelling: str) -> str | None:
    """The text of the boolean or the time of day that a loader may make of a level."""
    if spelling in TRUTH_WORDS:
        return _BOOLEANS[TRUTH_WORDS[spelling]]
    if clock := _CLOCK.fullmatch(spelling):
        hours, minutes, seconds = clock.groups(":00")
        return f"{hours.zfill(2)}:{minutes}{seconds}"
    return None


def _blank_or_stop(text: Call, rule: CellRule, expected: str, *is_read: Call) -> Any:
    """`is_read` are the tests by which an earlier branch has taken the cell."""
    is_blank = among(call("exact", text), ["", *sorted(PLACEHOLDERS)])
    message = f"Column {rule.column.name} holds what is not {expected}: "
    return first([(is_blank, BLANK)], call("stop", message, text, call("or", is_blank, *is_read)))


def _number(program: Program, index: int, rule: CellRule) -> Any:
    cell = program.name(f"cell{index}", call("column", rule.column.name))
    text = program.name(f"text{index}", call("tidy", call("text", call("column", rule.column.name))))
    words = {"true": 1, "false": 0} | {word: own for word, own in rule.spellings.items() if not is_numeral(word)}
    is_number = call("is_numeral", text)
    otherwise = _blank_or_stop(text, rule, "a number", is_number, among(call("exact", text), list(words)))
    otherwise = _lookup(call("exact", text), words, otherwise)
    return first([(is_number, decoded(call("number", cell, text), rule))], otherwise)


def decoded(number: Call, rule: CellRule) -> Any:
    """With the codes that are numerals replaced by their meanings."""
    codes = {float(word): own for word, own in rule.spellings.items() if is_numeral(word)}
    return _lookup(number, codes, number)


def _lookup(key: Call, table: dict[Any, Any], otherwise: Any) -> Any:
    return pick(key, ((own, encoded(value)) for own, value in table.items()), otherwise)


def _level(program: Program, index: int, rule: CellRule) -> Any:
    text = program.name(f"text{index}", call("text", call("column", rule.column.name)))
    folded = program.name(f"folded{index}", call("fold", call("text", call("column", rule.column.name))))
    words: dict[str, float] = {"": float("nan")}
    numbers = {}
    for spelling, value in rule.spellings.items():
        if spelling in _BOOLEANS:
            words[_BOOLEANS[spelling]] = value
        if (number := _as_number(spelling)) is None:
            words[spelling.removesuffix(".") if is_numeral(spelling) else spelling] = value
        else:
            numbers[number] = value
    if numbers and all(map(is_numeral, rule.exact)):
        words.setdefault("nan", float("nan"))  # Such a column may be stored as floats.
    for level in rule.exact:
        if not level.isascii() and loose(level) in rule.spellings:
            words |= dict.fromkeys(_foldings(level), rule.spellings[loose(level)])

    found = encoded(rule.unseen)
    if numbers:
        found = first([(call("is_numeral", folded), _lookup(call("parse", folded), numbers, found))], found)
    found = _lookup(call("exact", folded), words, found)
    # Folding finds all the others.
    unusual = {level: own for level, own in rule.exact.items() if not _folds_plainly(level, words, numbers)}
    return _lookup(call("exact", text), unusual, found)


def _as_number(spelling: str) -> float | None:
    """Each system writes a float in its own way, so a level that may be stored as one is compared as one."""
    if is_numeral(spelling) and spelling.isascii():
        digits = spelling.lstrip("-0").replace(".", "")
        is_exact = len(digits) <= EXACT_DIGITS or repr(float(spelling)) == spelling
        return float(spelling) if is_exact else None
    with suppress(ValueError):
        if "e-" in spelling and repr(float(spelling)) == spelling:
            return float(spelling)
    return None


def _folds_plainly(level: str, words: dict[str, float], numbers: dict[float, float]) -> bool:
    if not (level.isascii() and level.isprintable()):
        return False
    return " ".join(level.lower().split()) in words or _as_number(loose(level)) in numbers


def _foldings(level: str) -> Iterator[str]:
    """What folding may make of a level's usual spellings. Some systems lower only ASCII, and none composes accents."""
    spaced = " ".join(level.split())
    cases = (spaced, spaced.lower(), spaced.upper(), spaced.title(), spaced.capitalize())
    for spelling, form in product(cases, ("NFC", "NFD")):
        written = unicodedata.normalize(form, spelling)  # type: ignore[arg-type]
        if loose(written) == loose(level):
            yield from (written.lower(), written.translate(_ASCII_LOWER))


def _time(program: Program, index: int, rule: CellRule) -> Any:
    """From text such as 2024-03-31 or 2024-03-31 14:05:00.25-05:00. A type with a zone writes its offset."""
    text = program.name(f"text{index}", call("tidy", call("time_text", call("column", rule.column.name))))
    shape = program.name(f"shape{index}", _shape(text))
    zone_length = program.name(f"zone_length{index}", _zone_length(shape))
    local_length = call("-", call("length", text), zone_length)
    local = program.name(f"local{index}", call("tidy", call("part", text, 1, local_length)))
    zone = call("part", text, call("+", local_length, 1), len(_ZONES[0]))
    zone = program.name(f"zone{index}", call("replace", zone, ":", ""))
    shapes = [_DATE, *(f"{_DATE}{joint}{time}" for joint in " t" for time in _TIMES)]
    is_shaped = among(call("exact", call("tidy", call("part", shape, 1, local_length))), shapes)
    shaped = program.name(f"shaped{index}", first([(is_shaped, 1)], 0))

    def field(name: str, source: Call, start: int, length: int) -> Call:
        is_there = call("and", call("=", shaped, 1), call("<=", start, call("length", source)))
        return program.name(
            f"{name}{index}", first([(is_there, call("parse", call("part", source, start, length)))], 0)
        )

    fields = [field(name, local, *place) for name, place in _LOCAL_FIELDS.items()]
    fields += [field(name, zone, *place) for name, place in _ZONE_FIELDS.items()]
    return _moment(text, rule, fields, among(call("part", zone, 1, 1), ["-"]))


def time_by_pattern(program: Program, index: int, rule: CellRule) -> Any:
    """As `_time`, for a language that has regular expressions but cannot cut a text at a computed place."""
    text = program.name(f"text{index}", call("tidy", call("text", call("column", rule.column.name))))
    fields = []
    for group, name in enumerate([*_LOCAL_FIELDS, *_ZONE_FIELDS], 1):
        digits = call("parse", call("replace", text, _TIME_PATTERN, f"0${group}"))
        fields.append(program.name(f"{name}{index}", first([(call("matches", text, _TIME_PATTERN), digits)], 0)))
    return _moment(text, rule, fields, call("matches", text, ":.*-"))


def _moment(text: Call, rule: CellRule, fields: list[Call], is_west: Call) -> Any:
    """All fields are 0 for a text of the wrong shape."""
    year, month, day, hour, minute, second, zone_hours, zone_minutes = fields
    offset = call("+", call("*", zone_hours, 60), zone_minutes)
    to_utc = first([(is_west, offset)], call("-", 0, offset))
    minutes = call("+", call("*", days_since_1970(year, month, day), 1440.0), call("*", hour, 60), minute, to_utc)
    microseconds = call("+", call("*", minutes, 60e6), call("floor", call("+", call("*", second, 1e6), 0.5)))
    ranges = [(1, month), (month, 12), (1, day), (day, days_in_month(year, month)), (hour, 23), (minute, 59)]
    ranges += [(zone_hours, 23), (zone_minutes, 59)]
    is_time = chain("and", [*(call("<=", *pair) for pair in ranges), call("<", second, 60)], True)
    otherwise = _blank_or_stop(text, rule, "a date such as 2024-03-31", is_time)
    return first([(is_time, call("/", microseconds, MICROSECONDS_A_DAY))], otherwise)


def _shape(text: Call) -> Call:
    """With 0 for every digit."""
    for digit in "123456789":
        text = call("replace", text, digit, "0")
    return text


def _zone_length(shape: Call) -> Any:
    length = call("length", shape)
    endings = []
    for zone in _ZONES:
        ending = call("part", shape, call("-", length, len(zone) - 1), len(zone))
        endings.append((among(ending, sorted({zone, zone.replace("+", "-")})), len(zone)))
    return first([(call("<=", length, len(f"{_DATE} {_TIMES[0]}")), 0), *endings], 0)
