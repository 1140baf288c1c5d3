"""A case's columns, encoded in the export's language as the model encodes them."""

from collections import Counter
from typing import Any

from glasswood.data.encoding import loose
from glasswood.data.schema import Column
from glasswood.exports.expressions import Call, Program, call, first, pick


def encoded(program: Program, index: int, column: Column) -> Call:
    if column.kind == "number":
        return program.name(f"x{index}", call("number", call("column", column.name)))
    text = program.name(f"text{index}", call("text", call("column", column.name)))
    known = _days(program, index, text) if column.kind == "date" else _level(text, column)
    return program.name(f"x{index}", first([(call("is_empty", text), call("blank"))], known))


def _level(text: Call, column: Column) -> Any:
    """An exact match, or else the spellings that other systems give the same level, such as 1 for True."""
    counts, spellings = Counter(map(loose, column.levels)), dict[str, int]()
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
    seconds = call("+", call("*", call("number", days), 86_400), call("*", hour, 3600), call("*", minute, 60), second)
    return call("/", seconds, 86_400)
