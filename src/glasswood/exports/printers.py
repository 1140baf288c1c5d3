"""Expressions as SQL, Python and JavaScript. Users' text appears only in quoted literals, quoted names and comments."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, NamedTuple

from glasswood.errors import GlasswoodError
from glasswood.exports.expressions import Call, Program
from glasswood.models.phrases import printable

MOST_SQL_COLUMNS = 1600
"""PostgreSQL's limit, which is the lowest."""
LONGEST_CHAIN_OF_CHOICES = 8


class _Rows(NamedTuple):
    """How a language lays out a choice with a line for each row."""

    opening: str
    tested: str
    """A pattern for the condition and the value."""
    last: str
    closing: str


@dataclass(frozen=True)
class _Language:
    literal: Callable[[Any], str]
    patterns: dict[str, str]
    joints: dict[str, str]
    choices: Callable[[str | None, list[tuple[str, str]], str], str]
    """From the key, if there is one, the pairs of condition or literal and value, and the value otherwise."""
    column: Callable[[str], str]
    rows: _Rows
    comment_mark: str
    comment_text: Callable[[str], str]
    """From text that is already on one line."""
    indent: str

    def write(self, value: Any, depth: int = 1) -> str:
        """`depth` is how far the line on which it starts is indented."""
        if not isinstance(value, Call):
            text = self.literal(value)
            return f"({text})" if text.startswith("-") else text  # Two minus signs would open a comment in SQL.
        name, arguments = value
        if name in ("name", "column"):
            return arguments[0] if name == "name" else self.column(arguments[0])
        if name == "rows":
            return self._rows(arguments, depth)
        if name in ("first", "pick"):
            key = self.write(arguments[0], depth) if name == "pick" else None
            pairs = [(self.write(test, depth), self.write(result, depth)) for test, result in arguments[-2]]
            return self.choices(key, pairs, self.write(arguments[-1], depth))
        parts = [self.write(each, depth) for each in arguments]
        if name in self.patterns:
            return self.patterns[name].format(*parts)
        return ", ".join(parts) if name == "list" else f"({f' {self.joints.get(name, name)} '.join(parts)})"

    def bare(self, value: Any, depth: int = 1) -> str:
        """Without the outer brackets of a number or of arithmetic, for where it stands alone."""
        if not isinstance(value, Call):
            return self.literal(value)
        text = self.write(value, depth)
        return text[1:-1] if value.name in ("+", "-", "*", "/", "=", "<", "<=", ">") else text

    def comment(self, words: str) -> str:
        """It runs to the end of its line, which no character of the user's can bring forward."""
        return f"{self.comment_mark} {self.comment_text(printable(words))}"

    def heading(self, program: Program, name: str) -> str:
        """The comment above a named value, if it has one, and the indent of the value's own line."""
        if name not in program.comments:
            return self.indent
        return f"\n{self.indent}{self.comment(program.comments[name])}\n{self.indent}"

    def _rows(self, branches: Sequence[tuple[Any, Any, str]], depth: int) -> str:
        margin = self.indent * (depth + 1)
        lines = [self.rows.opening]
        for number, (test, value, words) in enumerate(branches, 1):
            result = self.bare(value, depth + 1)
            is_last = number == len(branches)
            code = self.rows.last.format(result) if is_last else self.rows.tested.format(self.bare(test), result)
            if isinstance(value, Call) and value.name == "rows":
                lines += [margin + self.comment(words), margin + code]
            else:
                lines.append(f"{margin}{code}  {self.comment(words)}")
        return "\n".join([*lines, self.indent * depth + self.rows.closing])


def _ascii(text: str) -> str:
    """Like its literals, so that the file reads the same in any encoding."""
    return text.encode("ascii", "backslashreplace").decode()


def _sql_literal(value: Any) -> str:
    if isinstance(value, str):
        return _quoted(value, "'")
    # Without an exponent, some databases read a decimal, which rounds differently.
    text = repr(value)
    return f"{text.removesuffix('.0')}e0" if isinstance(value, float) and "e" not in text else text


def _quoted(text: str, mark: str = '"') -> str:
    if "\0" in text:
        raise GlasswoodError(f"SQL cannot hold the NUL character in {text!r}. Clean the data, or export as Python.")
    return mark + text.replace(mark, 2 * mark) + mark


def _sql_choices(key: str | None, pairs: list[tuple[str, str]], otherwise: str) -> str:
    gap = "\n    " if len(pairs) > 3 else " "
    return gap.join(
        [
            f"CASE {key}" if key else "CASE",
            *(f"WHEN {when} THEN {then}" for when, then in pairs),
            f"ELSE {otherwise} END",
        ]
    )


_SQL = _Language(
    _sql_literal,
    {
        "number": "CAST({} AS DOUBLE PRECISION)",
        "float": "CAST({} AS DOUBLE PRECISION)",
        "text": "CAST({} AS TEXT)",
        "fold": "LOWER(TRIM({}))",
        "digits": "CAST('0' || TRIM(SUBSTR({}, {} + 1, {})) AS INTEGER)",
        "blank": "NULL",
        "is_empty": "COALESCE(TRIM({}), '') = ''",
        "is_blank": "{} IS NULL",
        "is_known": "{} IS NOT NULL",
        "in": "{} IN ({})",
        "not_in": "{} NOT IN ({})",
        "exp": "EXP({})",
        "abs": "ABS({})",
        "floor": "FLOOR({})",
        "log": "LN({})",
        "power": "POWER({}, {})",
    },
    {"and": "AND", "or": "OR"},
    _sql_choices,
    # Qualified, since SQLite reads a bare quoted name that matches no column as a string.
    lambda name: f"given.{_quoted(name)}",
    _Rows("CASE", "WHEN {} THEN {}", "ELSE {}", "END"),
    "--",
    str,
    "  ",
)


def sql(program: Program, table: str, keep: Sequence[str]) -> str:
    if len(keep) + sum(map(len, program.stages)) > MOST_SQL_COLUMNS:
        raise GlasswoodError(f"As SQL this model needs over {MOST_SQL_COLUMNS:,} columns. Export it as Python.")
    source = ".".join(map(_quoted, table.split("."))) + " AS given"
    steps = []
    for depth, stage in enumerate(program.stages):
        lines = ["  *"] if depth else [f"  {_SQL.column(name)} AS kept{index}" for index, name in enumerate(keep)]
        lines += [f"{_SQL.heading(program, name)}{_SQL.bare(value)} AS {name}" for name, value in stage.items()]
        # Materialised, or a planner would paste each value into all of its uses.
        steps.append(f"glasswood_{depth} AS MATERIALIZED (\n SELECT\n{_lines(lines, '')}\n FROM {source}\n)")
        source = f"glasswood_{depth}"
    shown = [f"kept{index} AS {_quoted(name)}" for index, name in enumerate(keep)]
    shown += [f"{_SQL.write(value)} AS {_quoted(name)}" for name, value in program.outputs.items()]
    return f"{_precomputed_note(program, '--')}WITH {', '.join(steps)}\nSELECT\n  {_lines(shown)}\nFROM {source}\n"


def _precomputed_note(program: Program, mark: str) -> str:
    """Names are written as JSON, so that none can end the comment's line."""
    if not program.precomputed:
        return ""
    lines = [
        "The cases must hold these columns, which come from their text: 1 or 0 for a word, or a sentiment score.",
        "`glasswood predict MODEL FILE --text-columns` writes them (Python: model.text_columns).",
        *(f"  {_javascript_literal(name)}" for name in program.precomputed),
    ]
    return "".join(f"{mark} {line}\n" for line in lines)


def _lines(parts: Sequence[str], indent: str = "  ") -> str:
    return f",\n{indent}".join(parts)


def _python_choices(key: str | None, pairs: list[tuple[str, str]], otherwise: str) -> str:
    if key:
        return f"{{{', '.join(f'{when}: {then}' for when, then in pairs)}}}.get({key}, {otherwise})"
    if len(pairs) <= LONGEST_CHAIN_OF_CHOICES:
        return f"({''.join(f'{then} if {when} else ' for when, then in pairs)}{otherwise})"
    return f"_first([\n        {_lines([f'({when}, {then})' for when, then in pairs], ' ' * 8)}], {otherwise})"


_PYTHON = _Language(
    ascii,
    {
        "number": "_number({})",
        "float": "float({})",
        "text": "_text({})",
        "fold": "{}.strip().lower()",
        "digits": "int('0' + {0}[{1}:{1} + {2}].strip())",
        "blank": "math.nan",
        "is_empty": "(not {}.strip())",
        "is_blank": "math.isnan({})",
        "is_known": "(not math.isnan({}))",
        "in": "({} in ({},))",
        "not_in": "({0} not in ({1},) and not math.isnan({0}))",
        "exp": "math.exp({})",
        "abs": "abs({})",
        "floor": "math.floor({})",
        "log": "math.log({})",
        "power": "({} ** {})",
        "mentions": "mentions({})",
        "holds": "({1} in {0})",
    },
    {"=": "=="},
    _python_choices,
    lambda name: f"case[{name!a}]",
    _Rows("(", "{1} if {0} else", "{}", ")"),
    "#",
    _ascii,
    "    ",
)
_PYTHON_HELPERS = """import math


def _text(value):
    return "" if value is None or str(value) in ("nan", "NaT", "<NA>") and not isinstance(value, str) else str(value)


def _number(value):
    return float(value) if _text(value).strip() else math.nan


def _first(choices, otherwise):
    return next((value for holds, value in choices if holds), otherwise)
"""


def python(program: Program) -> str:
    steps = [f"{_PYTHON.heading(program, name)}{name} = {_PYTHON.write(value)}\n" for name, value in program.steps]
    outputs = [f"        {name!a}: {_PYTHON.write(value)},\n" for name, value in program.outputs.items()]
    about = f"The {program.title}. predict takes one case as a dict, with None for a blank."
    body = f"{''.join(steps)}    return {{\n{''.join(outputs)}    }}\n"
    reader = files("glasswood.data").joinpath("mentions.py").read_text("utf-8") if program.reads_text else ""
    helpers = _PYTHON_HELPERS + reader.partition("\n")[2]
    return f"{_precomputed_note(program, '#')}{about!a}\n\n{helpers}\n\ndef predict(case):\n{body}"


def _javascript_literal(value: Any) -> str:
    """Safe inside a script element too."""
    return json.dumps(value).replace("<", "\\u003c")


def _javascript_choices(key: str | None, pairs: list[tuple[str, str]], otherwise: str) -> str:
    if not key and len(pairs) <= LONGEST_CHAIN_OF_CHOICES:
        return f"({''.join(f'{when} ? {then} : ' for when, then in pairs)}{otherwise})"
    return f"choose({key or 'true'}, [{', '.join(f'[{when}, {then}]' for when, then in pairs)}], {otherwise})"


_JAVASCRIPT = _Language(
    _javascript_literal,
    {
        "number": "number({})",
        "float": "{}",
        "array": "[{}]",
        "text": "text({})",
        "fold": "{}.trim().toLowerCase()",
        "digits": "Number({0}.slice({1}, {1} + {2}))",
        "blank": "NaN",
        "is_empty": "!{}.trim()",
        "is_blank": "Number.isNaN({})",
        "is_known": "!Number.isNaN({})",
        "in": "[{1}].includes({0})",
        "not_in": "![{1}, NaN].includes({0})",
        "exp": "Math.exp({})",
        "abs": "Math.abs({})",
        "floor": "Math.floor({})",
        "log": "Math.log({})",
        "power": "Math.pow({}, {})",
        "mentions": "mentions({})",
        "holds": "{}.has({})",
    },
    {"=": "===", "and": "&&", "or": "||"},
    _javascript_choices,
    lambda name: f"cell({_javascript_literal(name)})",
    _Rows("(", "{} ? {} :", "{}", ")"),
    "//",
    lambda text: _ascii(text).replace("<", "\\u003c"),  # Even a comment can close a script element.
    "  ",
)
_JAVASCRIPT_HELPERS = """  const cell = (name) => {
    if (!Object.hasOwn(row, name)) throw new Error(`The case has no column ${name}. Give null for a blank.`);
    return row[name];
  };
  const text = (value) =>
    value == null || Number.isNaN(value) ? "" : value instanceof Date ? value.toISOString() : String(value);
  const number = (value) => {
    if (!text(value).trim()) return NaN;
    if (Number.isNaN(Number(value))) throw new Error(`${value} is not a number.`);
    return Number(value);
  };
  const choose = (key, choices, otherwise) => (choices.find(([own]) => own === key) ?? [key, otherwise])[1];
"""
_JAVASCRIPT_MENTIONS = r"""  const mentions = (given) => {
    const pattern = /[\p{L}\p{M}\p{N}]+(?:'[\p{L}\p{M}\p{N}]+)*|[\p{Sc}\p{So}!?]/gu;
    const words = given.normalize("NFC").toLowerCase().replaceAll("\u2019", "'").match(pattern) ?? [];
    const lengths = (given.match(/[0-9]{3,}/g) ?? []).map((digits) => `#${digits.length}`);
    return new Set([...words, ...words.slice(1).map((word, index) => `${words[index]} ${word}`), ...lengths]);
  };
"""


def javascript(program: Program) -> str:
    write = _JAVASCRIPT.write
    steps = [f"{_JAVASCRIPT.heading(program, name)}const {name} = {write(value)};\n" for name, value in program.steps]
    outputs = [f"    [{write(name)}]: {write(value)},\n" for name, value in program.outputs.items()]
    helpers = _JAVASCRIPT_HELPERS + _JAVASCRIPT_MENTIONS * program.reads_text
    return (
        f"{_precomputed_note(program, '//')}"
        f"// The {write(program.title)}. predict takes one case as an object, with null for a blank.\n"
        f"function predict(row) {{\n{helpers}{''.join(steps)}  return {{\n{''.join(outputs)}  }};\n}}\n"
        'if (typeof module === "object") module.exports = { predict };\n'
    )
