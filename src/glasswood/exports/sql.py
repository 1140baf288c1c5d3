"""A program as one SQL query, with a step for each of its stages."""

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any

from glasswood.errors import GlasswoodError
from glasswood.exports.dialects import Dialect
from glasswood.exports.expressions import Program, distinct_names, names_in
from glasswood.exports.language import Language, Rows

MOST_COLUMNS = 1600
"""PostgreSQL's limit, which is the lowest."""
LINE_WIDTH = 118


def _literal(dialect: Dialect, value: Any) -> str:
    if isinstance(value, str):
        return dialect.text(value)
    # Without an exponent, some databases read a decimal, which rounds differently.
    text = repr(value)
    return f"{text.removesuffix('.0')}e0" if isinstance(value, float) and "e" not in text else text


def _choices(key: str | None, pairs: list[tuple[str, str]], otherwise: str) -> str:
    gap = "\n    " if len(pairs) > 3 else " "
    opening = f"CASE {key}" if key else "CASE"
    return gap.join([opening, *(f"WHEN {when} THEN {then}" for when, then in pairs), f"ELSE {otherwise} END"])


def _language(dialect: Dialect) -> Language:
    return Language(
        partial(_literal, dialect),
        dialect.patterns,
        {"at_most": "<=", "and": "AND", "or": "OR"},
        _choices,
        # Qualified, since SQLite reads a bare quoted name that matches no column as a string.
        lambda name: f"given.{dialect.name(name)}",
        Rows("CASE", "WHEN {} THEN {}", "ELSE {}", "END"),
        "--",
        dialect.comment,
        "  ",
    )


def sql(program: Program, dialect: Dialect, table: str, keep: Sequence[str], *, has_times: bool) -> str:
    language = _language(dialect)
    kept = [f"kept{index}" for index in range(len(keep))]
    source = ".".join(map(dialect.name, table.split("."))) + " AS given"
    steps = []
    for depth, (carried, stage) in enumerate(_stages(program)):
        if len(kept) + len(carried) + len(stage) > MOST_COLUMNS:
            raise GlasswoodError(f"As SQL this model needs over {MOST_COLUMNS:,} columns. Export it as Python.")
        if not depth:
            lines = [f"  {language.column(name)} AS {alias}" for name, alias in zip(keep, kept, strict=True)]
        else:
            lines = [textwrap.indent(textwrap.fill(", ".join(kept + carried), LINE_WIDTH), "  ")]
        lines += [f"{language.heading(program, name)}{language.bare(value)} AS {name}" for name, value in stage.items()]
        query = f" SELECT\n{',\n'.join(filter(None, lines)) or '  0 AS nothing_read'}\n FROM {source}"
        source = f"glasswood_{depth}"
        steps.append(dialect.stage.format(name=source, query=query))

    # As in the file that `predict` writes, an answer keeps its name and the user's column gives way.
    answers = distinct_names(program.outputs, most_bytes=dialect.longest_name)
    taken = {name.casefold() for name in answers}
    passed_on = [f"input_{name}" if name.casefold() in taken else name for name in keep]
    names = distinct_names(passed_on, answers, dialect.longest_name) + answers
    values = [*kept, *map(language.write, program.outputs.values())]
    shown = ",\n".join(f"  {value} AS {dialect.name(name)}" for value, name in zip(values, names, strict=True))
    before, hint = dialect.in_utc if has_times else ("", "")
    return (
        f"{language.precomputed_note(program)}{before}WITH {', '.join(steps)}\nSELECT{hint}\n{shown}\nFROM {source}\n"
    )


def _stages(program: Program) -> list[tuple[list[str], dict[str, Any]]]:
    """For each stage, the earlier values that later ones still read, and its own that are read at all."""
    order = {name: place for place, (name, _) in enumerate(program.steps)}
    wanted = set(names_in(tuple(program.outputs.values())))
    # The model refuses a bad cell even where its answer does not turn on it.
    checked = set(names_in(tuple(program.cells.values())))
    stages = []
    for stage in reversed(program.stages):
        own = {name: value for name, value in stage.items() if name in wanted or name in checked}
        wanted -= stage.keys()
        stages.append((sorted(wanted, key=order.__getitem__), own))
        wanted.update(names_in(tuple(own.values())))
    return stages[::-1]
