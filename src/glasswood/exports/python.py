"""A program as a Python module that needs only the standard library."""

import ast
import inspect
import re
from dataclasses import replace
from functools import partial
from importlib.resources import files

from glasswood.data import encoding
from glasswood.exports.expressions import Program, encoded
from glasswood.exports.language import LONGEST_CHAIN_OF_CHOICES, Language, Rows, ascii_text
from glasswood.models import cell_reading

FEWEST_LOOKED_UP = 3
"""Two comparisons take no longer than a look-up."""
_IMPORTS = """from __future__ import annotations

import math
import re
import unicodedata
from datetime import datetime, timedelta, timezone
"""
_BEST_NAMES = """def best_names(merits, names, count):
    order = sorted(range(len(merits)), key=merits.__getitem__, reverse=True)
    return [names[at] if merits[at] > 0 else "" for at in order[:count]]
"""


def _first(_key: str | None, pairs: list[tuple[str, str]], otherwise: str) -> str:
    if len(pairs) <= LONGEST_CHAIN_OF_CHOICES:
        return f"({''.join(f'{then} if {when} else ' for when, then in pairs)}{otherwise})"
    # A tuple of one is true whatever it holds, so only the chosen value is worked out.
    return f"({''.join(f'\n        {when} and ({then},) or' for when, then in pairs)} ({otherwise},))[0]"


def _choices(tables: dict[str, str], key: str | None, pairs: list[tuple[str, str]], otherwise: str) -> str:
    """A choice among literals goes into `tables`, to be made once and not for every case."""
    if key is None:
        return _first(key, pairs, otherwise)
    if len(pairs) < FEWEST_LOOKED_UP or not all(_is_literal(then) for _, then in pairs):
        return _first(key, [(f"{key} == {when}", then) for when, then in pairs], otherwise)
    name = f"CHOICES{len(tables)}"
    tables[name] = _dictionary(pairs)
    return f"{name}.get({key}, {otherwise})"


def _is_literal(code: str) -> bool:
    try:
        ast.literal_eval(code)
    except ValueError:
        return False
    return True


def _dictionary(pairs: list[tuple[str, str]]) -> str:
    return f"{{{', '.join(f'{key}: {value}' for key, value in pairs)}}}"


_PYTHON = Language(
    ascii,
    {
        "read_number": "read_number({}, {})",
        "read_coded": "read_number({}, {}, {})",
        "read_time": "read_time({}, {})",
        "read_level": "read_level({}, {}, {}, {})",
        "text": "read_text({})",
        "exact": "{}",
        "array": "({},)",
        "item": "{}[{}]",
        "ranked": "best_names({}, {}, {})",
        "float": "float({})",
        "blank": "math.nan",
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
    {"=": "==", "at_most": "<="},
    _first,
    lambda name: f"case[{name!a}]",
    Rows("(", "{1} if {0} else", "{}", ")"),
    "#",
    ascii_text,
    "    ",
)


def python(program: Program) -> str:
    tables = {
        name: _dictionary([(ascii(key), _PYTHON.write(encoded(value))) for key, value in entries.items()])
        for name, entries in program.tables.items()
    }
    language = replace(_PYTHON, choices=partial(_choices, tables))
    steps = [f"{language.heading(program, name)}{name} = {language.write(value)}\n" for name, value in program.steps]
    outputs = [f"        {name!a}: {language.write(value)},\n" for name, value in program.outputs.items()]
    about = f"The {program.title}. predict takes one case as a dict, with None for a blank."
    parts = [
        f"{language.precomputed_note(program)}{about!a}\n\n{_reading()}",
        files("glasswood.data").joinpath("mentions.py").read_text("utf-8").partition("\n")[2]
        if program.reads_text
        else "",
        _BEST_NAMES,
        "".join(f"{name} = {table}\n" for name, table in tables.items()),
        f"def predict(case):\n{''.join(steps)}    return {{\n{''.join(outputs)}    }}\n",
    ]
    return "\n\n".join(filter(None, parts))


def _reading() -> str:
    """The library's own functions for reading a cell, with the constants that they use."""
    own = [each for each in vars(cell_reading).values() if inspect.isfunction(each)]
    used = {name: each.__globals__.get(name) for each in own for name in each.__code__.co_names}
    lines = [f"{name} = re.compile({value.pattern!a})" for name, value in used.items() if isinstance(value, re.Pattern)]
    lines += [f"{name} = {value!r}" for name, value in used.items() if isinstance(value, float)]
    lines += [
        f"PLACEHOLDERS = frozenset({sorted(encoding.PLACEHOLDERS)!a})",
        "UTC = timezone.utc",
        "EPOCH = datetime(1970, 1, 1, tzinfo=UTC)",
        "MICROSECOND = timedelta(microseconds=1)",
    ]
    return "\n\n".join([f"{_IMPORTS}\n{'\n'.join(lines)}\n", *map(inspect.getsource, own)])
