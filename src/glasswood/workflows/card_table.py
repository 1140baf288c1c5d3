"""Reading and preparing a table as a card's model read its own."""

from dataclasses import replace
from typing import Any

import pandas as pd
from msgspec.structs import replace as replaced

from glasswood.common.options import Options
from glasswood.data.codes import decoded
from glasswood.data.dataset import Dataset
from glasswood.data.encoding import as_spelt_in, level_text, loose
from glasswood.data.frames import require_columns
from glasswood.data.history import with_history
from glasswood.data.intake import Intake, take_in
from glasswood.editing.entries import Entry
from glasswood.editing.plan import (
    fitted_to_card,
)
from glasswood.editing.written import Written, columns_of
from glasswood.errors import GlasswoodError
from glasswood.experiment.preparation import Prepared, prepare
from glasswood.models.card_source import Source


def taken_in_as(table: Any, source: Source | None, options: Options) -> Intake:
    """Words and codes among numbers mean what they meant to the card's model."""
    kinds = _spelt_apart(source) | dict(options.table.kinds or {})
    intake = take_in(table, kinds)
    if source is None or not source.as_number:
        return intake
    columns = [column for column in source.columns.values() if column.name in intake.frame]
    history = replaced(intake.history, as_number=source.as_number | intake.history.as_number)
    return take_in(with_history(decoded(intake.frame, columns, source.as_number), history), kinds)


def _spelt_apart(source: Source | None) -> dict[str, Any]:
    """The columns in which the model tells spellings such as "a" and "A" apart, so that tidying must not join them."""
    if source is None:
        return {}
    levels = {column.name: column.levels for column in source.columns.values()}
    levels[source.target.name] = tuple(map(level_text, source.target.classes))
    return {name: "category" for name, own in levels.items() if len(set(map(loose, own))) < len(own)}


def prepare_for(written: Written, intake: Intake, target: str, options: Options) -> Prepared:
    """The rows, with every column that the card reads, as its model read them."""
    source = written.source
    if source and source.looks_ahead and options.inputs.horizon is None:
        raise GlasswoodError("The card's model looks ahead in a panel. Give the same --group, --time and --horizon.")
    known = written.known
    computed = [name for name, column in known.items() if column.derived]
    reading: dict[str, Entry | None] = {}
    for first, *_ in written.parts.values():
        for name in columns_of(first, [*intake.frame.columns, *computed]):
            derived = known[name].derived if name in computed else None
            reading[derived.source if derived else name] = first
    if source:
        reading |= {source.columns[index].name: None for rule in source.overrides for index in rule.columns}
    require_columns(intake.frame, list(reading), "which the card reads")
    # A column that the edits dropped need not be in the table.
    kinds = {
        name: kind for name, kind in (options.table.kinds or {}).items() if name in intake.frame or name not in known
    }
    table = replace(options.table, kinds=kinds)
    prepared = prepare(intake, target, replace(options, table=table))
    # A column that would set the folds' time or groups unasked is an input here, if the card says so.
    lost = {*reading, *known} & {*intake.frame.columns} - {*prepared.frame.columns}
    if table.time is None and prepared.time in lost:
        table = replace(table, time=False)
    if table.group is None and prepared.grouping and lost & {*prepared.grouping.labels}:
        table = replace(table, group=False)
    if (table.time, table.group) != (options.table.time, options.table.group):
        prepared = prepare(intake, target, replace(options, table=table))
    for name, entry in reading.items():
        if entry and source and name in source.limits.protected and name not in known:
            problem = f"{name!r} was protected when the card was trained. To read it, train with --use-protected."
            raise entry.error("column", problem)
        if name not in prepared.frame:
            problem = f"{name!r} is the target, is left out or has another role, so the card cannot read it."
            raise entry.error("column", problem) if entry else GlasswoodError(problem)
    if source:
        _require_same_classes(source, prepared.data)
    return replace(prepared, data=fitted_to_card(prepared.data, written))


def _require_same_classes(source: Source, data: Dataset) -> None:
    known = [level_text(label) for label in source.target.classes]
    found = [as_spelt_in(label, known) for label in data.target.classes]
    if found != known:
        raise GlasswoodError(
            f"The card is for {', '.join(known) or 'a number'}, but {data.target.name!r} holds "
            f"{', '.join(found) or 'numbers'}. Give a table with the same outcomes, spelt alike."
        )


def following(options: Options, source: Source | None, target: str, frame: pd.DataFrame) -> Options:
    """With the task, the kinds and the roles of columns that the card's model had."""
    if source is None:
        return options
    kinds: dict[str, Any] = {
        column.name: list(column.levels) if column.kind == "ordered" else column.kind
        for column in source.columns.values()
        if not column.derived
    }
    if source.target.classes:
        order = [level_text(source.target.classes[index]) for index in source.target.order]
        kinds[target] = order or "category"
    task = "regression" if source.target.is_numeric else "classification"
    table = replace(options.table, task=task, kinds=kinds | dict(options.table.kinds or {}))
    if table.group is None and source.roles.get("group") in frame:
        table = replace(table, group=source.roles["group"])
    if table.time is None and source.roles.get("time") in frame:
        table = replace(table, time=source.roles["time"])
    inputs = options.inputs
    for role in source.roles.keys() & {"weights", "counts"}:
        name = source.roles[role]
        if inputs.weights is not None or inputs.counts is not None:
            break
        if name not in frame:
            held = f"the column {name!r}, which this table lacks" if name else "beside its table"
            raise GlasswoodError(
                f"The card's model had {role}, from {held}. Name this table's with --{role} (Python: {role}=), "
                "or a column of ones if it has none."
            )
        inputs = replace(inputs, weights=name) if role == "weights" else replace(inputs, counts=name)
    return replace(options, table=table, inputs=inputs)
