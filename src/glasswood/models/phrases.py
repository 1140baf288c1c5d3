"""Numbers, levels and factors in words. Every rendering of a model uses these."""

import json
import math
import re
from collections.abc import Container, Sequence

import numpy as np

from glasswood.data.derived import word_text
from glasswood.data.encoding import MICROSECONDS_A_DAY, level_text
from glasswood.data.schema import Column, Label, Schema
from glasswood.models.factors import Blank, Condition, OneOf, Term, Threshold, Value
from glasswood.models.overridden import Clause

MOST_NAMED = 8
_MOST_DAYS = 1e11  # NumPy's calendar ends a little later.
BLANK_MARK = "*"
BLANK_NOTE = f"{BLANK_MARK} also holds when the value is blank."
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_NEEDS_QUOTES = re.compile(r'[,"*]|^\s|\s$|^(not|none of|one of) | or | and |^blank$|^$')


def printable(text: object) -> str:
    """Users' text with its control characters spelt out, so that it cannot steer a terminal or break a line."""
    return _CONTROL.sub(lambda found: json.dumps(found[0]).strip('"').replace("\x7f", "\\u007f"), str(text))


def label(value: Label) -> str:
    return printable(level_text(value))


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


def amount(column: Column, value: float) -> str:
    """An encoded value in the column's own terms."""
    if column.kind == "date" and abs(value) < _MOST_DAYS:
        moment = str(np.datetime64(round(value * MICROSECONDS_A_DAY / 1000), "ms"))
        return moment.removesuffix(".000").removesuffix(":00").removesuffix("T00:00").replace("T", " ")
    return level(column, value) if column.kind == "ordered" else exact(value)


def subject(column: Column) -> str:
    """The name with which a sentence about the column starts."""
    return printable(column.derived.source if column.derived and column.word else column.name)


def mention(column: Column, is_present: bool) -> str:
    return f"{'mentions' if is_present else 'does not mention'} {printable(word_text(str(column.word)))}"


def requirement(condition: Condition, column: Column) -> str:
    """What the condition asks of its column, without the column's name."""
    match condition:
        case OneOf(_, levels, negated) if column.word and len(levels) == 1:
            return mention(column, bool(levels[0]) != negated)
        case Blank(_, negated):
            return "is not blank" if negated else "is blank"
        case OneOf(_, levels, negated, blank):
            texts = [level(column, position) for position in levels]
            words = f"is {either(texts)}"
            if negated:
                words = f"is not {texts[0]}" if len(texts) == 1 else f"is none of {', '.join(texts)}"
        case Threshold(_, cut, above, blank):
            below_sign, above_sign = ("up to", "after") if column.kind == "date" else ("≤", ">")
            words = f"{above_sign if above else below_sign} {amount(column, cut)}"
    return f"{words} {BLANK_MARK}" if blank else words


def condition_text(condition: Condition, schema: Schema) -> str:
    column = schema.columns[condition.column]
    return f"{subject(column)} {requirement(condition, column)}"


def clause_text(clause: Clause, schema: Schema) -> str:
    column = schema.columns[clause.column]
    values = [level(column, each) if column.has_levels else amount(column, each) for each in clause.values]
    sign = {"<=": "≤", ">=": "≥"}.get(clause.sign, clause.sign)
    return f"{subject(column)} {sign} {either(values + ['blank'] * (clause.blank or not values))}"


def value_unit(value: Value, column: Column) -> float:
    """The change that a printed weight is for: a power of ten to suit the span, negative if counted down."""
    if value.low is None or value.high is None:
        is_large = column.kind == "number" and abs(value.centre) >= 3000
        return float(f"1e{math.floor(math.log10(abs(value.centre) / 3))}") if is_large else 1.0
    span, unit = value.high - value.low, 1.0
    is_fine = 0 < span < 3 and column.kind == "number" and (value.low % 1 or value.high % 1)
    if column.kind != "ordered" and (300 <= span < math.inf or is_fine):
        unit = float(f"1e{math.floor(math.log10(span / 3))}")
    return -unit if value.high == value.centre != value.low else unit


def blank_adds(value: Value) -> bool:
    low, high = -math.inf if value.low is None else value.low, math.inf if value.high is None else value.high
    return min(max(value.fill, low), high) != value.centre


def value_text(value: Value, schema: Schema, *, with_fill: bool = True) -> str:
    """What one printed unit of the factor is, as in "each 1,000 of income above 20,000, up to 65,000"."""
    column = schema.columns[value.column]
    unit, noun = value_unit(value, column), {"date": "day", "ordered": "level"}.get(column.kind, "unit")
    step = noun if abs(unit) == 1 else exact(abs(unit)) + " days" * (column.kind == "date")
    each, centre = f"each {step} of {printable(column.name)}", amount(column, value.centre)
    low, high = (None if bound is None else amount(column, bound) for bound in (value.low, value.high))
    below, above = ("before", "after") if column.kind == "date" else ("below", "above")
    if unit < 0:
        words = f"{each} {below} {centre}, down to {low}"
    elif value.low == value.centre:
        words = f"{each} {above} {centre}" + (f", up to {high}" if high else "")
    else:
        words = f"{each} from {centre}" if value.centre or column.kind != "number" else each
        words += f", held within {low} to {high}" if low and high else f", counted up to {high}" if high else ""
        words += f", counted down to {low}" if low and not high else ""
    return f"{words} (blank as {amount(column, value.fill)})" if with_fill and blank_adds(value) else words


def term_unit(term: Term, schema: Schema) -> float:
    """A weight times this is the weight of the term as `term_text` words it."""
    return math.prod(value_unit(each, schema.columns[each.column]) for each in term if isinstance(each, Value))


def term_text(term: Term, schema: Schema, noted: Container[int] = ()) -> str:
    """`noted` are the columns whose blanks a note accounts for."""
    texts = [value_text(each, schema, with_fill=each.column not in noted) for each in term if isinstance(each, Value)]
    values = f"{texts[0]}, squared" if len(texts) == 2 and term[0] == term[1] else ", times ".join(texts)
    conditions = " and ".join(condition_text(factor, schema) for factor in term if not isinstance(factor, Value))
    return f"{values}, if {conditions}" if values and conditions else values or conditions
