"""A case's columns, encoded in the export's language as the model encodes them."""

import math
from collections.abc import Callable
from typing import Any

from glasswood.data.derived import FIRST_WEEKDAY_OF_1970
from glasswood.data.encoding import LARGEST_NUMBER
from glasswood.data.schema import Column, Derived
from glasswood.exports.calendar import month_and_year, whole_times
from glasswood.exports.expressions import BLANK, Call, Program, call, chain, encoded, first, identifier
from glasswood.models.cells import CellRule, cell_rule
from glasswood.models.model import Model

Reader = Callable[[Program, int, CellRule], Any]
"""Gives the expression for the encoded cell of the column at this index."""


def encode_columns(program: Program, model: Model, read: Reader) -> None:
    """Fill `program.cells`. Only a script finds words in a text; other cases hold a column for each word."""
    cells = program.cells
    words: dict[str, Call] = {}
    for index in sorted(model.inputs.encoded):
        column = model.schema.columns[index]
        if not (derived := column.derived):
            value = read(program, index, model.cell_rules[index])
        elif index in model.inputs.transformed:
            source = model.inputs.transformed[index]
            transformed = _transformed(program, derived, source, cells[source])
            value = first([(call("is_known", cells[source]), transformed)], BLANK)
        elif column.word and read is read_in_script:
            if derived.source not in words:
                text = call("text", call("column", derived.source))
                words[derived.source] = program.name(f"words{len(words)}", call("mentions", text))
            value = first([(call("holds", words[derived.source], column.word), 1)], 0)
        else:
            value = read(program, index, cell_rule(Column(column.name, "number"), {}))
            program.precomputed.append(column.name)
        cells[index] = program.name(identifier(f"x{index}", column.name), value)
    program.reads_text = bool(words)


def read_in_script(program: Program, index: int, rule: CellRule) -> Any:
    """By the functions of `models.cell_reading`, which Python carries and JavaScript has its own copy of."""
    column = rule.column
    cell = call("column", column.name)
    if column.kind == "date":
        return call("read_time", cell, column.name)
    if column.kind == "number" and not rule.spellings:
        return call("read_number", cell, column.name)
    spellings = program.table(f"SPELLINGS{index}", rule.spellings)
    if column.kind == "number":
        return call("read_coded", cell, column.name, spellings)
    return call("read_level", cell, program.table(f"LEVELS{index}", rule.exact), spellings, encoded(rule.unseen))


def _transformed(program: Program, derived: Derived, source: int, cell: Call) -> Any:
    """As `from_amounts`. Databases raise an error outside a function's domain, so that is tested first."""
    argument = derived.argument
    if derived.how in ("log", "log1p"):
        cell = call("+", 1.0, cell) if derived.how == "log1p" else cell
        value = call("/", call("log", cell), math.log(float(argument))) if argument else call("log", cell)
        return first([(call(">", cell, 0.0), value)], BLANK)
    if derived.how == "power":
        exponent = float(argument or 0)
        size = cell if exponent % 1 else call("abs", cell)
        edge = 10 ** min(max(math.log10(LARGEST_NUMBER) / (exponent or 1), -300), 300)
        ends = [(0.0, size), (size, edge)] if exponent >= 0 else [(edge, size)]
        return first([(chain("and", (call("<=", *pair) for pair in ends), True), call("power", cell, exponent))], BLANK)
    days = program.name(f"whole_days{source}", first([(call("is_known", cell), call("floor", cell))], 0))
    if derived.how == "weekday":
        since_monday = call("+", days, FIRST_WEEKDAY_OF_1970)
        return call("-", since_monday, call("*", 7, whole_times(since_monday, 7)))
    month, year = month_and_year(program, source, days)
    return month if derived.how == "month" else year
