"""A formula checked against a table: the columns that it needs, and the terms that it gives a dataset."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, cast

import numpy as np
import pandas as pd

from glasswood.data.dataset import Dataset
from glasswood.data.derived import SOURCE_KINDS, derived_column, from_amounts
from glasswood.data.encoding import LARGEST_NUMBER, encode, encode_numbers, level_text
from glasswood.data.formula_syntax import Product, Variable, read_syntax
from glasswood.data.frames import as_frame, require_columns
from glasswood.data.history import History, with_history
from glasswood.data.inference import kinds_of
from glasswood.data.schema import Column, Derived, How, Kind
from glasswood.data.targets import blank_cells
from glasswood.errors import GlasswoodError


@dataclass(frozen=True)
class Formula:
    text: str
    response: Variable
    terms: tuple[Product, ...]
    kinds: dict[str, Kind]
    """The kinds that it states, the target's among them."""
    named: frozenset[str]
    """The columns that it spells out, rather than reaching them by a dot."""

    @property
    def target(self) -> str:
        return self.response.source

    @property
    def transform(self) -> Derived | None:
        """How the target is computed from its column, as log(y) is."""
        column = _derived(self.response)
        return column.derived if column else None

    @property
    def columns(self) -> list[str]:
        """The table's own columns that the terms read."""
        return list(dict.fromkeys(variable.source for term in self.terms for variable in term))

    def outcome(self, table: Any) -> pd.Series:
        """What is predicted, such as log(y), under that name. A blank stays blank."""
        values = as_frame(table)[0][self.target]
        if (column := _derived(self.response)) is None:
            return values
        return pd.Series(_computed(column, values, np.ones(len(values), bool)), values.index, name=column.name)

    def applied(self, data: Dataset) -> Dataset:
        """With the derived columns and the terms, and every other column hidden."""
        held = {column.name for column in data.schema.given}
        for name in self.columns:
            if name not in held and name in self.named:
                raise GlasswoodError(
                    f"The formula uses {name!r}, which is set aside as the group, the time or the weights, or is left "
                    "out. Take it out of the formula, or copy it to a second column."
                )
        terms = [term for term in self.terms if all(variable.source in held for variable in term)]
        derived = {variable: _derived(variable) for term in terms for variable in term}
        data = data.with_derived(column for column in derived.values() if column)
        places = {column.derived or column.name: index for index, column in enumerate(data.schema.columns)}
        place = {each: places[(column and column.derived) or each.source] for each, column in derived.items()}
        positions = tuple(tuple(place[variable] for variable in term) for term in terms)
        for term in positions:
            crossed = [data.schema.columns[index] for index in term] if len(term) > 1 else []
            if all(column.name in self.named for column in crossed if column.kind == "text"):
                _refuse_crossed_text(crossed)
        unused = frozenset(range(len(data.schema.columns))) - set(place.values())
        return replace(data, hidden=data.hidden | unused, terms=positions)


def parse_formula(text: str, table: Any) -> Formula:
    """Read a formula such as "log(y) ~ . - id + a:b". A value that a transform cannot take is refused here."""
    frame = with_history(as_frame(table)[0], History())
    syntax = read_syntax(text, frame.columns.tolist())
    target = syntax.target.source
    _require_names(text, frame, [target, *syntax.named])
    variables = dict.fromkeys(variable for term in syntax.terms for variable in term)
    if any(variable.source == target for variable in variables):
        raise GlasswoodError(f"The target {target!r} is on both sides of the formula. Take it out of the right side.")
    kinds = _stated_kinds([syntax.target, *variables])
    # A column that is asked for by name is wanted, even if it looks like an identifier.
    asked = [name for name in syntax.named if name not in kinds and Variable(name) in variables]
    for name, kind in kinds_of(frame[asked]).items():
        if kind == "identifier" and name not in syntax.removed:
            kinds[name] = "number" if frame[name].dtype.kind in "fiu" else "category"

    terms = {frozenset(term): term for written in syntax.terms for term in _plain_terms(written)}
    formula = Formula(
        text, syntax.target, tuple(sorted(terms.values(), key=len)), kinds, frozenset(syntax.named) - syntax.removed
    )
    has_target = ~blank_cells(frame[target])
    for variable in dict.fromkeys([syntax.target, *(variable for term in formula.terms for variable in term)]):
        if (column := _derived(variable)) and variable.how != "sentiment":
            _computed(column, frame[variable.source], has_target)
    return formula


def _require_names(text: str, frame: pd.DataFrame, names: list[str]) -> None:
    absent = next((name for name in names if name not in frame.columns), None)
    for name in frame.columns if absent else ():
        if absent in name and name in text and f"`{name}`" not in text and not name.replace(".", "_").isidentifier():
            raise GlasswoodError(f"The table has no column {absent!r}. Write `{name}` in backquotes in the formula.")
    require_columns(frame, names, "named in the formula")


def _stated_kinds(variables: list[Variable]) -> dict[str, Kind]:
    needs: dict[Any, Kind] = {**SOURCE_KINDS, "factor": "category", "poly": "number"}
    kinds: dict[str, Kind] = {}
    for name, how, _ in variables:
        if how and kinds.setdefault(name, needs[how]) != needs[how]:
            raise GlasswoodError(
                f"The formula uses {name!r} as both {kinds[name]} and {needs[how]}. "
                "Keep one use, or copy it to a second column."
            )
    return kinds


def _plain_terms(term: Product) -> Iterator[Product]:
    """A polynomial stands for each of its powers, and a factor for its column."""
    choices = []
    for variable in term:
        name, how, argument = variable
        powers = range(2, int(argument or 0) + 1) if how == "poly" else ()
        first = Variable(name) if how in ("poly", "factor") else variable
        choices.append([first, *(Variable(name, "power", float(power)) for power in powers)])
    return (tuple(dict.fromkeys(each)) for each in product(*choices))


def _derived(variable: Variable) -> Column | None:
    name, how, argument = variable
    return None if how in (None, "factor") else derived_column(name, cast(How, how), argument)


def _computed(column: Column, values: pd.Series, checked: np.ndarray) -> np.ndarray:
    derived = cast(Derived, column.derived)
    is_date = SOURCE_KINDS[derived.how] == "date"
    if is_date and values.dtype.kind in "fiu":
        raise GlasswoodError(f"{column.name} needs dates such as 2024-03-31, but {derived.source!r} holds numbers.")
    cells = encode(values, Column(derived.source, "date")) if is_date else encode_numbers(values)
    results = from_amounts(derived, cells)
    outside = np.isnan(results) & ~np.isnan(cells) & checked
    if outside.any():
        row = int(np.argmax(outside))
        zero_log = derived.how == "log" and cells[outside].min() == 0
        raise GlasswoodError(
            f"Column {derived.source!r} holds {level_text(cells[row])} in row {row + 1}, for which {column.name} is "
            f"{'undefined' if cells[row] <= 0 else f'beyond {LARGEST_NUMBER:g}'}. Correct that cell or change the "
            f"transform{': log1p takes zeros' if zero_log else ''}."
        )
    return results


def _refuse_crossed_text(columns: list[Column]) -> None:
    for column in columns:
        if column.kind == "text":
            raise GlasswoodError(
                f"{column.name!r} is free text, so it cannot be part of an interaction. "
                "Add it alone, or cross its sentiment() or factor()."
            )
