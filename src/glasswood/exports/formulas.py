"""A program as spreadsheet formulas for one row, within Excel's limits on a formula's length and depth."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import batched
from typing import Any

from xlsxwriter.utility import xl_col_to_name

from glasswood.exports.expressions import Call, Program, branches, call, first

ROW = "\0"
"""Stands for the row's number. No user's text can hold it here, since only plain words go into a formula."""
CASES = "Cases!$A:$XFD"
FIRST_WORKING_COLUMN = 1
"""The one before says whether the row holds a case."""
LONGEST_PART = 1500
"""Excel allows 8,192 characters, so a longer part of a formula gets a column of its own."""
PARTS_AT_ONCE = 4
"""So many of the longest parts fit in a formula."""
CHOICES_AT_ONCE = 20
"""Excel nests 64 functions deep, and a grid is a choice within a choice."""
FEWEST_LOOKED_UP = 5
"""Fewer alternatives read better in the formula itself."""
_PLAIN_WORDS = re.compile(r"(?!.*_x)[A-Za-z0-9 _.:+-]{0,60}")
_COMPARISONS = ("<", "<=", ">", ">=", "=")
_UNSIGNED = 'IF(OR(LEFT({0},1)="-",LEFT({0},1)="+"),MID({0},2,99),{0})'
_SHAPE = reduce(lambda text, digit: f'SUBSTITUTE({text},"{digit}","")', "0123456789", _UNSIGNED)
# Joining a number or a boolean to text would spell it in the reader's language. An error value is a blank.
_TEXT = 'IF(ISLOGICAL({0}),IF({0},"true","false"),IF(ISNUMBER({0}),SUBSTITUTE({0}&"",",","."),IFERROR({0}&"","")))'
_SPACED = 'SUBSTITUTE(SUBSTITUTE(SUBSTITUTE(SUBSTITUTE({},CHAR(9)," "),CHAR(10)," "),CHAR(13)," "),"\u00a0"," ")'
_PATTERNS = {
    "text": _TEXT,
    "time_text": _TEXT,
    "tidy": "LOWER(TRIM({}))",
    "fold": f"LOWER(TRIM({_SPACED}))",
    "exact": "{}",
    "part": "MID({},{},{})",
    "length": "LEN({})",
    "replace": "SUBSTITUTE({},{},{})",
    # NUMBERVALUE alone would also take 34% and 1 2. A file gives it the prefix of the functions newer than 2007.
    "is_numeral": (
        f'AND(ISNUMBER(_xlfn.NUMBERVALUE({{0}},".",",")),ISNUMBER(-RIGHT(SUBSTITUTE({{0}},".",""),1)),'
        f'ISNUMBER(FIND("|"&{_SHAPE}&"|","||.|e|.e|e-|e+|.e-|.e+|")),ISERROR(FIND("|",{{0}})))'
    ),
    "parse": '_xlfn.NUMBERVALUE({},".",",")',
    "number": 'IF(ISNUMBER({0}),{0},_xlfn.NUMBERVALUE({1},".",","))',
    "is_number": "ISNUMBER({})",
    # A spreadsheet compares 15 digits. Taking the leading ones from both sides brings the last ones among those.
    "at_most": "({0}-{0}*0.999999<={1}-{0}*0.999999)",
    "float": "{}",
    "blank": '""',
    "is_blank": '({}="")',
    "is_known": '({}<>"")',
    "exp": "EXP({})",
    "abs": "ABS({})",
    "floor": "INT({})",
    "log": "LN({})",
    "power": "POWER({},{})",
}


class Formulas:
    def __init__(self, program: Program) -> None:
        self.workings: list[tuple[str, str]] = []
        """The heading and the formula of each column."""
        self.lookups: list[tuple[Any, Any]] = []
        """The rows of the sheet of that name. Users' text stands there, and formulas point at it."""
        self.columns: dict[str, int] = {}
        """For each column of the cases, the row of the look-ups that holds its name and its place."""
        self._addresses: dict[Any, str] = {}
        self._lookup_rows: dict[tuple[tuple[Any, Any], ...], int] = {}
        self._may_be_blank = set(program.cells.values())
        self._sheet = ""
        for name, value in program.steps:
            self._addresses[name] = self._add_working(name, self._write(value))
        self._sheet = "Workings!"
        self.outputs = {name: self._write(value) for name, value in program.outputs.items()}
        places = [f"Lookups!$B${row}" for row in self.columns.values()]
        cells = [f"N({self._write(cell)})" for cell in program.cells.values()]
        self.faults = f"0*{self._joined('+', ['0', *places, *cells])}"
        """0, or the error of the first column that is missing or cannot be read."""

    def _add_working(self, heading: str, formula: str) -> str:
        self.workings.append((heading, formula))
        return f"{xl_col_to_name(FIRST_WORKING_COLUMN + len(self.workings) - 1)}{ROW}"

    def _add_lookups(self, pairs: Sequence[tuple[Any, Any]]) -> int:
        """The first of their rows, counted from 1."""
        key = tuple((repr(own), repr(value)) for own, value in pairs)  # As values, 1 and True are equal.
        if key not in self._lookup_rows:
            self._lookup_rows[key] = len(self.lookups) + 1
            self.lookups += pairs
        return self._lookup_rows[key]

    def _fitted(self, formula: str, *, is_apart: bool = False) -> str:
        if len(formula) <= LONGEST_PART and not is_apart:
            return formula
        return self._sheet + self._add_working("part", formula)

    def _write(self, value: Any) -> str:
        return self._fitted(self._operation(value)) if isinstance(value, Call) else self._literal(value)

    def _literal(self, value: Any) -> str:
        if isinstance(value, str):
            return f'"{value}"' if _PLAIN_WORDS.fullmatch(value) else f"Lookups!$A${self._add_lookups([(value, None)])}"
        text = repr(value).upper().removesuffix(".0")
        return f"({text})" if text.startswith("-") else text

    def _operation(self, value: Call) -> str:
        name, arguments = value
        match name:
            case "name":
                return self._sheet + self._addresses[arguments[0]]
            case "address":
                return arguments[0]
            case "column":
                return self._column(arguments[0])
            case "stop":
                return "#VALUE!"
            case "first" | "rows":
                return self._first(*branches(value))
            case "pick":
                return self._pick(*arguments)
            case "in" | "not_in":
                found = self._among(arguments[0], arguments[1].arguments)
                return found if name == "in" else self._unless_blank(arguments[:1], f"NOT({found})")
        parts = [self._write(each) for each in arguments]
        if name in _PATTERNS:
            return _PATTERNS[name].format(*parts)
        if name in _COMPARISONS:
            return self._unless_blank(arguments, f"({name.join(parts)})")
        return self._joined(name, parts)

    def _joined(self, operator: str, parts: list[str]) -> str:
        if sum(map(len, parts)) > PARTS_AT_ONCE * LONGEST_PART:
            groups = batched(parts, PARTS_AT_ONCE, strict=False)
            return self._joined(operator, [self._fitted(self._joined(operator, list(each))) for each in groups])
        return f"{operator.upper()}({','.join(parts)})" if operator.isalpha() else f"({operator.join(parts)})"

    def _unless_blank(self, operands: Sequence[Any], test: str) -> str:
        """A blank is empty text, which a spreadsheet takes for more than any number."""
        for operand in operands:
            if isinstance(operand, Call) and operand.name == "name" and operand in self._may_be_blank:
                return f'AND({self._write(operand)}<>"",{test})'
        return test

    def _column(self, name: str) -> str:
        """By position, so that deleting or sorting pasted rows breaks nothing. An empty cell would be taken for 0."""
        if name not in self.columns:
            self.columns[name] = self._add_lookups([(name, "its column in Cases")])
            cell = f"INDEX({CASES},ROW(),Lookups!$B${self.columns[name]})"
            self._addresses["column", name] = self._add_working(name, f'IF(ISBLANK({cell}),"",{cell})')
        return self._sheet + self._addresses["column", name]

    def _first(self, choices: Sequence[tuple[Any, Any]], otherwise: Any) -> str:
        formula = self._write(otherwise)
        for depth, (test, value) in enumerate(reversed(choices)):
            rest = self._fitted(formula, is_apart=depth % CHOICES_AT_ONCE == CHOICES_AT_ONCE - 1)
            formula = f"IF({self._write(test)},{self._write(value)},{rest})"
        return formula

    def _pick(self, key: Any, choices: Sequence[tuple[Any, Any]], otherwise: Any) -> str:
        listed = [(own, value) for own, value in choices if not isinstance(value, Call) and "" not in (own, value)]
        if len(listed) < FEWEST_LOOKED_UP:
            listed = []
        looked_up = {own for own, _ in listed}
        tests = [(call("in", key, call("list", own)), value) for own, value in choices if own not in looked_up]
        if listed:
            matches, rows = self._matches(key, listed)
            found = f"INDEX(Lookups!$B:$B,SUMPRODUCT({matches}*ROW({rows})))"
            tests.append((call("address", f"SUMPRODUCT(1*{matches})>0"), call("address", found)))
        return self._write(first(tests, otherwise))

    def _among(self, key: Any, literals: Sequence[Any]) -> str:
        listed = [own for own in literals if own != ""]
        if len(listed) < FEWEST_LOOKED_UP:
            listed = []
        tests = [_equal(self._write(key), self._literal(own), own) for own in literals if own not in listed]
        if listed:
            matches, _ = self._matches(key, [(own, None) for own in listed])
            tests.append(f"(SUMPRODUCT(1*{matches})>0)")
        return self._joined("or", tests) if len(tests) > 1 else tests[0]

    def _matches(self, key: Any, pairs: Sequence[tuple[Any, Any]]) -> tuple[str, str]:
        """Whether each of the pairs has this key, and their cells. MATCH would read * and ? as wildcards."""
        start = self._add_lookups(pairs)
        rows = f"Lookups!$A${start}:$A${start + len(pairs) - 1}"
        return _equal(self._write(key), rows, pairs[0][0]), rows


def _equal(one: str, other: str, sample: Any) -> str:
    """For text, the sign of equality ignores case."""
    return f"EXACT({one},{other})" if isinstance(sample, str) else f"({one}={other})"
