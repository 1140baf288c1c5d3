"""A case's columns, encoded in the export's language as the model encodes them."""

import math
from collections import Counter
from typing import Any

from glasswood.data.codes import Codes, codes_of, is_numeral
from glasswood.data.derived import FIRST_WEEKDAY_OF_1970
from glasswood.data.encoding import LARGEST_NUMBER, level_text, loose
from glasswood.data.schema import Column, Derived
from glasswood.exports.expressions import Call, Program, among, call, chain, first, identifier, pick
from glasswood.models.model import Model


def encoded_columns(program: Program, model: Model, *, reads_text: bool) -> dict[int, Call]:
    """Without `reads_text`, the case must hold a column for each word. It always must for a sentiment."""
    columns, cells, words = model.schema.columns, dict[int, Call](), dict[str, Call]()
    coded = {column.name for column in model.coded_columns}
    for index in sorted(model.inputs.encoded):
        column = columns[index]
        if not (derived := column.derived):
            cells[index] = _encoded(
                program, index, column, codes_of(column, model.codes) if column.name in coded else {}
            )
            continue
        if index in model.inputs.transformed:
            source = model.inputs.transformed[index]
            value = _transformed(program, derived, source, cells[source])
        elif column.word and reads_text:
            if derived.source not in words:
                text = call("text", call("column", derived.source))
                words[derived.source] = program.name(f"words{len(words)}", call("mentions", text))
            value = first([(call("holds", words[derived.source], column.word), 1)], 0)
        else:
            value = call("number", call("column", column.name))
            program.precomputed.append(column.name)
        cells[index] = program.name(identifier(f"x{index}", column.name), value)
    program.reads_text = bool(words)
    return cells


def _transformed(program: Program, derived: Derived, source: int, cell: Call) -> Any:
    """As `from_amounts`. Databases raise an error outside a function's domain, so that is tested first."""
    blank, argument = call("blank"), derived.argument
    if derived.how in ("log", "log1p"):
        cell = call("+", 1.0, cell) if derived.how == "log1p" else cell
        value = call("/", call("log", cell), math.log(float(argument))) if argument else call("log", cell)
        return first([(call(">", cell, 0.0), value)], blank)
    if derived.how == "power":
        exponent = float(argument or 0)
        size = cell if exponent % 1 else call("abs", cell)
        edge = 10 ** min(max(math.log10(LARGEST_NUMBER) / (exponent or 1), -300), 300)
        ends = [(0.0, size), (size, edge)] if exponent >= 0 else [(edge, size)]
        return first([(chain("and", (call("<=", *pair) for pair in ends), True), call("power", cell, exponent))], blank)
    value = program.named(f"{'days' if derived.how == 'weekday' else derived.how}{source}")
    if derived.how == "weekday":
        value = call("%", call("+", value, FIRST_WEEKDAY_OF_1970 + 7 * 200_000), 7)  # Never of a negative number.
    return first([(call("is_known", cell), call("-", value, 1) if derived.how == "month" else value)], blank)


def _encoded(program: Program, index: int, column: Column, codes: Codes) -> Call:
    name = identifier(f"x{index}", column.name)
    if column.kind == "number":
        return program.name(name, _number(call("column", column.name), codes))
    text = program.name(f"text{index}", call("text", call("column", column.name)))
    known = _days(program, index, text) if column.kind == "date" else _level(text, column, codes)
    return program.name(name, first([(call("is_empty", text), call("blank"))], known))


def _number(cell: Call, codes: Codes) -> Any:
    """Words are tested first, since they cannot be cast to a number."""
    number, choices = call("number", cell), []
    for word in sorted(codes, key=is_numeral):
        holds = among(number, [float(word)]) if is_numeral(word) else among(call("fold", call("text", cell)), [word])
        choices.append((holds, call("blank") if codes[word] is None else codes[word]))
    return first(choices, number)


def _level(text: Call, column: Column, codes: Codes) -> Any:
    """An exact match, or else the spellings that other systems give the same level, such as 1 for True."""
    counts, spellings = Counter(map(loose, column.levels)), dict[str, Any]()
    for code, level in enumerate(column.levels):
        own = loose(level)
        variants = {
            level.lower().strip(),
            own.removesuffix("."),
            f"{own}0" if own.endswith(".") else own,
            "true",
            "false",
        }
        spellings |= {each: code for each in sorted(variants) if loose(each) == own and counts[own] == 1}
    unseen = len(column.levels) if column.kind == "category" else call("blank")
    for word, meaning in codes.items():
        found = call("blank") if meaning is None else spellings.get(level_text(meaning), unseen)
        spellings |= dict.fromkeys([word.removesuffix("."), f"{word}0" if word.endswith(".") else word], found)
    return pick(
        text,
        ((level, code) for code, level in enumerate(column.levels)),
        pick(call("fold", text), spellings.items(), unseen),
    )


def _days(program: Program, index: int, text: Call) -> Any:
    """From text such as 2024-03-31 or 2024-03-31 14:05:00, by arithmetic that every SQL dialect shares."""
    year, month, day, hour, minute, second = (
        program.name(f"{part}{index}", call("digits", text, start, length))
        for part, start, length in [
            ("year", 0, 4),
            ("month", 5, 2),
            ("day", 8, 2),
            ("hour", 11, 2),
            ("minute", 14, 2),
            ("second", 17, 2),
        ]
    )
    # Counted from March, a leap day falls at the end of its year.
    years = first([(call("<=", month, 2), call("-", year, 1))], year)

    def whole(divisor: int) -> Call:
        return call("/", call("-", years, call("%", years, divisor)), divisor)

    starts = pick(
        month, zip([*range(3, 13), 1, 2], (0, 31, 61, 92, 122, 153, 184, 214, 245, 275, 306, 337), strict=True), 0
    )
    days = call("+", call("*", years, 365), whole(4), call("-", 0, whole(100)), whole(400), starts, day, -719_469)
    days = program.name(f"days{index}", days)
    seconds = call("+", call("*", call("number", days), 86_400), call("*", hour, 3600), call("*", minute, 60), second)
    return call("/", seconds, 86_400)
