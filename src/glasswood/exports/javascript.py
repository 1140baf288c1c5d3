"""A program as one JavaScript function with no dependency."""

import json
from importlib.resources import files
from typing import Any

from glasswood.data.encoding import LARGEST_NUMBER, PLACEHOLDERS
from glasswood.exports.expressions import Program, encoded
from glasswood.exports.language import LONGEST_CHAIN_OF_CHOICES, Language, Rows, ascii_text
from glasswood.models.cell_reading import NUMBER, TIME


def _literal(value: Any) -> str:
    """Safe inside a script element too."""
    return json.dumps(value).replace("<", "\\u003c")


def _choices(key: str | None, pairs: list[tuple[str, str]], otherwise: str) -> str:
    if not key and len(pairs) <= LONGEST_CHAIN_OF_CHOICES:
        return f"({''.join(f'{when} ? {then} : ' for when, then in pairs)}{otherwise})"
    return f"choose({key or 'true'}, [{', '.join(f'[{when}, {then}]' for when, then in pairs)}], {otherwise})"


_JAVASCRIPT = Language(
    _literal,
    {
        "read_number": "readNumber({}, {})",
        "read_coded": "readNumber({}, {}, {})",
        "read_time": "readTime({}, {})",
        "read_level": "readLevel({}, {}, {}, {})",
        "exact": "{}",
        "float": "{}",
        "array": "[{}]",
        "item": "{}[{}]",
        "ranked": "bestNames({}, {}, {})",
        "text": "readText({})",
        "blank": "NaN",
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
    {"=": "===", "at_most": "<=", "and": "&&", "or": "||"},
    _choices,
    lambda name: f"cell({_literal(name)})",
    Rows("(", "{} ? {} :", "{}", ")"),
    "//",
    lambda text: ascii_text(text).replace("<", "\\u003c"),  # Even a comment can close a script element.
    "  ",
)
_MENTIONS = r"""  const mentions = (given) => {
    const pattern = /[\p{L}\p{M}\p{N}]+(?:'[\p{L}\p{M}\p{N}]+)*|[\p{Sc}\p{So}!?]/gu;
    const words = given.normalize("NFC").toLowerCase().replaceAll("\u2019", "'").match(pattern) ?? [];
    const lengths = (given.match(/[0-9]{3,}/g) ?? []).map((digits) => `#${digits.length}`);
    return new Set([...words, ...words.slice(1).map((word, index) => `${words[index]} ${word}`), ...lengths]);
  };
"""


def javascript(program: Program) -> str:
    write = _JAVASCRIPT.write
    constants = {
        "NUMBER": f"/^{NUMBER.pattern}$/",
        "TIME": f"/^{TIME.pattern}$/",
        "LARGEST_NUMBER": _literal(LARGEST_NUMBER),
        "PLACEHOLDERS": _literal(sorted(PLACEHOLDERS)),
    }
    for name, entries in program.tables.items():
        pairs = (f"[{write(key)}, {write(encoded(value))}]" for key, value in entries.items())
        constants[name] = f"new Map([{', '.join(pairs)}])"
    lines = [
        _JAVASCRIPT.precomputed_note(program),
        f"// The {write(program.title)}. predict takes one case as an object, with null for a blank.\n",
        "function predict(row) {\n",
        *(f"  const {name} = {value};\n" for name, value in constants.items()),
        files("glasswood.exports").joinpath("helpers.js").read_text("utf-8"),
        _MENTIONS if program.reads_text else "",
        *(f"{_JAVASCRIPT.heading(program, name)}const {name} = {write(value)};\n" for name, value in program.steps),
        "  return {\n",
        *(f"    [{write(name)}]: {write(value)},\n" for name, value in program.outputs.items()),
        "  };\n}\n",
        'if (typeof module === "object") module.exports = { predict };\n',
    ]
    return "".join(lines)
