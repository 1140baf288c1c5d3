"""Putting policy rules in front of a model."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from glasswood.data.codes import decoded
from glasswood.data.dataset import Dataset
from glasswood.data.encoding import encode, level_text, loose
from glasswood.data.files.numbers import parse_number
from glasswood.data.frames import require_columns
from glasswood.data.inference import infer
from glasswood.data.intake import take_in
from glasswood.data.schema import Column, Schema, Target
from glasswood.errors import GlasswoodError, suggest
from glasswood.models.model import Model, frozen
from glasswood.models.outcomes import outcome_column
from glasswood.models.overridden import COMPARISONS, Clause, Overridden, Override
from glasswood.models.override_syntax import WrittenClause, parse_rule
from glasswood.models.phrases import amount, exact
from glasswood.models.profile import Profile, learn_profiles

MOST_RULES = 200
MOST_TYPICAL_FRACTION = 2
"""A column whose median is larger does not hold percentages as fractions."""
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def with_rules(model: Any, rules: str | Sequence[str], data: Any = None, *, keep: bool = True) -> Model:
    """A copy of the model in which the first of these rules that matches a row decides it.

    They follow any rules that the model has, or with `keep=False` replace them. A blank meets only a condition that
    says "blank". A row that a rule decides gets a probability of all but 1 for the rule's class; `without_rules` is the
    model alone. `data` gives the kind, levels and range of columns that the model does not use.

    >>> import glasswood as gw
    >>> loans = gw.demo_loans()
    >>> tree = gw.learner("cart").fit(loans.drop(columns="repaid"), loans["repaid"])
    >>> set(with_rules(tree, ["no if age < 25"], loans).predict(loans[loans["age"] < 25]))
    {'no'}
    """
    model = frozen(model) if keep else frozen(model).without_rules
    written = [parse_rule(text) for text in ([rules] if isinstance(rules, str) else rules)]
    if not written:
        return model
    if len(written) + len(model.overrides) > MOST_RULES:
        raise GlasswoodError(f"A model holds at most {MOST_RULES} rules. Join some by listing values with 'or'.")
    frame = None if data is None else take_in(data, model.kinds_).frame
    if frame is not None and model.codes:
        numbers = [name for name in frame.select_dtypes("number") if model.kinds_.get(name, "number") == "number"]
        frame = decoded(frame, [Column(name, "number") for name in numbers], model.codes)
    by_column: dict[str, list[WrittenClause]] = {}
    for clause in (clause for rule in written for clause in rule.clauses):
        by_column.setdefault(clause.column, []).append(clause)
    columns, profiles = list(model.schema.columns), dict(model.profiles)
    for name, clauses in by_column.items():
        cells = frame[name] if frame is not None and name in frame else None
        index = model.schema.positions.get(name, len(columns))
        if index == len(columns):
            _require_new_column(model, name, frame)
            columns.append(Column(name, "identifier"))
        columns[index] = _column(columns[index], clauses, cells, index in {*model.inputs.given, *model.form.columns})
        if index not in profiles:
            profiles[index] = _profile(columns[index], clauses, cells)
    schema = replace(model.schema, columns=tuple(columns))
    added = [
        Override(tuple(_clause(each, schema, profiles) for each in rule.clauses), _outputs(model, rule.outcome))
        for rule in written
    ]
    form = Overridden(model.learned, (*model.overrides, *added))
    ranker = model.ranker and with_rules(model.ranker, rules, data)
    return replace(model, schema=schema, form=form, profiles=profiles, ranker=ranker)


def _require_new_column(model: Model, name: str, frame: pd.DataFrame | None) -> None:
    if name in (model.target.name, outcome_column(model)[0]) and not model.panel:
        raise GlasswoodError(f"A rule reads {name!r}, which is what the model predicts. Use a column known beforehand.")
    if frame is not None:
        require_columns(frame, [name], "which a rule reads")
    elif loose(name) in map(loose, model.kinds_):
        raise GlasswoodError(f"The model has no column {name!r}, which a rule reads. {suggest(name, model.kinds_)}")


def _column(column: Column, clauses: list[WrittenClause], cells: pd.Series | None, is_used: bool) -> Column:
    """The column as the rules need it. One that the model reads keeps its kind and its levels' positions."""
    name, values = column.name, [value for clause in clauses for value in clause.values]
    if column.derived or (is_used and not column.is_usable):
        raise GlasswoodError(f"A rule cannot read {name!r}, which is free text or is computed from another column.")
    seen = None if cells is None else infer(cells.to_frame(), {name: "category"} if column.levels else None)[0][0]
    if not column.is_usable and seen:
        column = seen
    elif column.has_levels and not column.levels:  # A saved model drops the levels of a column that it does not use.
        if seen and cells is not None:
            column = seen if seen.kind == "ordered" else infer(cells.to_frame(), {name: "category"})[0][0]
        if column.kind == "ordered" and not column.levels and any(each.sign in COMPARISONS for each in clauses):
            raise GlasswoodError(f"The model does not hold the order of {name!r}. List the levels: '{name} is A or B'.")
    if not column.is_usable and (compared := [each.values[0] for each in clauses if each.sign in COMPARISONS]):
        return Column(name, "date" if _DATE.match(compared[0]) else "number")
    if not column.is_usable or (column.has_levels and not column.levels):
        return Column(name, "category", tuple(dict.fromkeys(values)) or ("any value",))
    if column.kind == "category" and seen:
        new = {*map(loose, values)} - {*map(loose, column.levels)}
        return replace(column, levels=(*column.levels, *(level for level in seen.levels if loose(level) in new)))
    return column


def _profile(column: Column, clauses: list[WrittenClause], cells: pd.Series | None) -> Profile:
    """From the data, or else a range round the rules' own values."""
    if cells is not None:
        known = encode(cells, column)
        known = known[known < (len(column.levels) if column.has_levels else np.inf)]
        if len(known):
            rows = Dataset(Schema((column,)), Target(""), known[None], known, np.ones(len(known)))
            return learn_profiles(rows, rows.schema, [0])[0]
    if column.has_levels:
        return Profile(0.0, 0, len(column.levels) - 1)
    values = [_encoded(value, column) for clause in clauses for value in clause.values] or [0.0]
    reach = 365.0 if column.kind == "date" else max(map(abs, values)) or 1.0
    exponent = min(0, *(int(Decimal(repr(value)).normalize().as_tuple().exponent) for value in values))
    return Profile(values[0], min(values) - reach, max(values) + reach, reach, max(exponent, -300))


def _clause(written: WrittenClause, schema: Schema, profiles: dict[int, Profile]) -> Clause:
    index = schema.positions[written.column]
    column = schema.columns[index]
    if written.sign in COMPARISONS and column.kind == "category":
        raise GlasswoodError(
            f"A rule compares {column.name!r} by {written.sign}, but its levels have no order. "
            f"List them: '{column.name} is A or B'."
        )
    values = dict.fromkeys(_encoded(value, column) for value in written.values)
    if column.kind == "number":
        for text in written.values:
            _require_clear_unit(text, column, profiles[index])
    return Clause(index, written.sign, tuple(values), written.blank)


def _require_clear_unit(text: str, column: Column, profile: Profile) -> None:
    """50 for a column of fractions, or 50% for one that runs to 100, would give a rule for no row or for all."""
    value = _encoded(text, column)
    holds_fractions = abs(profile.typical) <= MOST_TYPICAL_FRACTION
    if "%" in text:
        if holds_fractions or not profile.low <= value * 100 <= profile.high or not value:
            return
        choices = f"{exact(round(value * 100, 12))}, or {exact(value)}"
    else:
        is_far, is_far_as_percent = profile.are_far(np.array([value, value / 100]), column.codes)
        if not holds_fractions or profile.is_whole or not is_far or is_far_as_percent:
            return
        choices = f"{exact(value)}%, or {exact(value * 100)}%"
    span = f"{amount(column, profile.low, profile)} to {amount(column, profile.high, profile)}"
    raise GlasswoodError(
        f"A rule gives {text} for {column.name!r}, which runs from {span}. Write {choices} if that is what you mean."
    )


def _encoded(text: str, column: Column) -> float:
    number = parse_number(text) if column.kind == "number" else None
    # As in a file. Where both decimal marks make sense, as in 1,500, it is the point.
    plain = repr(number.values.get(".", number.values.get(","))) if number else text
    try:
        value = float(encode(pd.Series([plain], name=column.name), column)[0])
    except GlasswoodError:
        value = np.nan
    if column.has_levels and not value < len(column.levels):
        raise GlasswoodError(
            f"A rule names {text!r}, which is not a level of {column.name!r}. {suggest(text, column.levels)}"
            + " For a new level, give rows that hold it: --data (Python: data=)." * (column.kind == "category")
        )
    if np.isnan(value):
        example = "a date such as 2024-03-31" if column.kind == "date" else "a number such as 5000, 0.4 or 40%"
        raise GlasswoodError(f"A rule gives {text!r} for {column.name!r}. Give {example}.")
    return float(plain) if column.kind == "number" else value  # pandas may misread the last digit.


def _outputs(model: Model, outcome: str) -> tuple[float, ...]:
    if model.target.is_numeric:
        return (_encoded(outcome, Column(model.target.name, "number")),)
    classes = tuple(map(level_text, model.target.classes))
    position = encode(pd.Series([outcome]), Column(model.target.name, "category", classes))[0]
    if not position < len(classes):
        raise GlasswoodError(f"A rule gives {outcome!r}, which is not a class. {suggest(outcome, classes)}")
    outputs = np.eye(len(classes))[int(position)]
    if model.decision.decide(model.settled(outputs[None]))[0] != position:
        raise GlasswoodError(
            f"A rule gives {outcome!r}, which the model's costs or cut-off do not decide even when it is certain. "
            "Train with a price above 0 for each error."
        )
    return tuple(outputs.tolist())
