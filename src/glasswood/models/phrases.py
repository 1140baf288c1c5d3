"""Numbers, levels and factors in words. Every rendering of a model uses these."""

import json
import math
import re
from collections.abc import Sequence

import numpy as np

from glasswood.data.derived import word_text
from glasswood.data.encoding import MICROSECONDS_A_DAY, level_text
from glasswood.data.schema import Column, Label, Schema
from glasswood.models.factors import Blank, Code, Condition, OneOf, Threshold
from glasswood.models.overridden import Clause
from glasswood.models.profile import Profile

MOST_NAMED = 8
_MOST_DAYS = 1e11  # NumPy's calendar ends a little later.
BLANK_MARK = "*"
BLANK_NOTE = f"{BLANK_MARK} also holds when the value is blank."
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_NEEDS_QUOTES = re.compile(r'[,"*]|^\s|\s$|^(not|none of|one of) | or | and |^blank$|^any other$|^$')
_NAMES_A_YEAR = re.compile(r"(?<![a-z])(year|yr)|Year|Yr|YEAR|vintage")
_FIRST_YEAR = 1700
_LAST_YEAR = 2200
_TYPED_DIGITS = 10
"""A number that is two float steps or less above one of so few digits is that number, with arithmetic's noise."""
FLAG_CUT = 0.5
"""Where a tree or a rule parts 0 from 1."""


def printable(text: object) -> str:
    """Users' text with its control characters spelt out, so that it cannot steer a terminal or break a line."""
    return _CONTROL.sub(lambda found: json.dumps(found[0]).strip('"').replace("\x7f", "\\u007f"), str(text))


def label(value: Label) -> str:
    return printable(level_text(value))


def has_letters(text: str) -> bool:
    """A class without any, such as 1, would be taken for one of the figures around it."""
    return any(character.isalpha() for character in text)


def exact(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    if value and not 1e-5 <= abs(value) < 1e15:
        return repr(float(value))
    return f"{int(value):,}" if value == int(value) else _grouped(np.format_float_positional(value))


def _grouped(text: str) -> str:
    whole, fraction = text.split(".")
    return f"{'-' * text.startswith('-')}{abs(int(whole)):,}.{fraction}"


def significant(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")


def rounded(value: float, digits: int = 4) -> str:
    """To so many significant digits, but never coarser than a whole number."""
    return exact(round(value) if 10**digits <= abs(value) < 1e15 else significant(value, digits))


def signed(value: float, digits: int = 4) -> str:
    return f"{'+' * bool(value > 0)}{rounded(value, digits)}"


def percent(share: float) -> str:
    """Never 0% or 100% for something that is only nearly so."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def with_caution(headline: str, caution: str | None) -> str:
    return f"{headline} But {caution}" if caution else headline


def counted(count: float, noun: str) -> str:
    return f"{rounded(count, 6)} {noun}{'' if count == 1 else 's'}"


def level(column: Column, position: float) -> str:
    text = printable(column.levels[min(max(math.floor(position), 0), len(column.levels) - 1)])
    return f'"{text}"' if _NEEDS_QUOTES.search(text) else text


def either(texts: Sequence[str], joint: str = "or") -> str:
    return texts[0] if len(texts) == 1 else f"{', '.join(texts[:-1])} {joint} {texts[-1]}"


def named(columns: list[str] | tuple[str, ...]) -> str:
    shown = [printable(name) for name in columns[:MOST_NAMED]]
    return either(shown + [f"{len(columns) - MOST_NAMED:,} more"] * (len(columns) > MOST_NAMED), "and")


def amount(column: Column, value: float, profile: Profile | None = None) -> str:
    """An encoded value in the column's own terms."""
    if column.kind == "date" and abs(value) < _MOST_DAYS:
        moment = str(np.datetime64(round(value * MICROSECONDS_A_DAY / 1000), "ms"))
        return moment.removesuffix(".000").removesuffix(":00").removesuffix("T00:00").replace("T", " ")
    if column.kind == "ordered":
        return level(column, value)
    text = exact(_without_noise(value))
    return text.replace(",", "") if _is_year(column, value, profile) else text


def _without_noise(value: float) -> float:
    """Only ever downward, so that the number as printed lies on the same side of a cut as it is said to."""
    typed = significant(value, _TYPED_DIGITS)
    is_noise = 0 < value - typed <= 2 * math.ulp(value) and abs(value) < 10**_TYPED_DIGITS
    return typed if is_noise else value


def _is_year(column: Column, value: float, profile: Profile | None) -> bool:
    if not _FIRST_YEAR <= value <= _LAST_YEAR:
        return False
    if profile and profile.is_whole and profile.low >= _FIRST_YEAR and profile.high <= _LAST_YEAR:
        return True
    return bool(_NAMES_A_YEAR.search(column.name))


def subject(column: Column) -> str:
    """The name with which a sentence about the column starts."""
    return printable(column.derived.source if column.derived and column.word else column.name)


def mention(column: Column, is_present: bool) -> str:
    return f"{'mentions' if is_present else 'does not mention'} {printable(word_text(str(column.word)))}"


def parts_a_flag(condition: Condition, profile: Profile | None) -> bool:
    """Whether it reads as "is 0" or "is 1"."""
    return isinstance(condition, Threshold) and condition.cut == FLAG_CUT and bool(profile and profile.is_flag)


def requirement(condition: Condition, column: Column, profile: Profile | None = None) -> str:
    """What the condition asks of its column, without the column's name."""
    match condition:
        case OneOf(_, levels, negated) if column.word and len(levels) == 1:
            return mention(column, bool(levels[0]) != negated)
        case Blank(_, negated):
            return "is not blank" if negated else "is blank"
        case Code(_, value):
            return f"is code {amount(column, value)}"
        case OneOf(_, (refused,), True, blank) if len(column.levels) == 2:
            words = f"is {level(column, 1 - refused)} or a new level"
        case OneOf(_, levels, negated, blank):
            texts = [level(column, position) for position in levels]
            words = f"is {either(texts)}"
            if negated:
                words = f"is not {texts[0]}" if len(texts) == 1 else f"is none of {', '.join(texts)}"
        case Threshold(_, _, above, blank) if column.kind == "number" and parts_a_flag(condition, profile):
            words = f"is {int(above)}"
        case Threshold(_, cut, above, blank, codes):
            below_sign, above_sign = ("up to", "after") if column.kind == "date" else ("≤", ">")
            words = f"{above_sign if above else below_sign} {amount(column, cut, profile)}"
            if codes:
                words += f", and not code {either([amount(column, code) for code in codes])}"
    return f"{words} {BLANK_MARK}" if blank else words


def condition_text(condition: Condition, schema: Schema, profile: Profile | None = None) -> str:
    column = schema.columns[condition.column]
    return f"{subject(column)} {requirement(condition, column, profile)}"


def clause_text(clause: Clause, schema: Schema) -> str:
    column = schema.columns[clause.column]
    values = [level(column, each) if column.has_levels else amount(column, each) for each in clause.values]
    sign = {"<=": "≤", ">=": "≥"}.get(clause.sign, clause.sign)
    return f"{subject(column)} {sign} {either(values + ['blank'] * (clause.blank or not values))}"
