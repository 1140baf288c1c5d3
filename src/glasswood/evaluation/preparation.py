"""From a user's table and options to training rows, with a finding for every step that changes the table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.dataset import Dataset, build_dataset
from glasswood.data.frames import as_frame, require_columns
from glasswood.data.inference import Kinds
from glasswood.data.targets import blank_cells, infer_task
from glasswood.errors import GlasswoodError, suggest
from glasswood.learners.table import TASKS
from glasswood.models.phrases import counted, named, printable

LEAST_GROUPS = 5


@dataclass(frozen=True)
class Finding:
    topic: str
    text: str
    columns: tuple[str, ...] = ()
    is_warning: bool = False
    """Whether it belongs beside the recommendation."""


@dataclass(frozen=True)
class Prepared:
    data: Dataset
    frame: pd.DataFrame
    """The same rows as the user gave them, without the columns that were left out."""
    task: str
    group: str | None
    time: str | None
    findings: list[Finding]
    whole: pd.DataFrame
    """The same rows, with every column."""


def prepare(
    table: Any,
    target: str,
    *,
    task: str | None = None,
    kinds: Kinds | None = None,
    exclude: list[str] | None = None,
    group: str | bool | None = None,
    time: str | None = None,
) -> Prepared:
    """`group` names a column; None lets a repeated identifier group the rows, and False forbids that."""
    frame = as_frame(table)[0]
    findings = [Finding("reading", printable(note)) for note in frame.attrs.get("notes", ())]
    frame = frame.copy(deep=False)
    frame.attrs = {}  # pandas copies these with every column that it hands out.
    group_name = group if isinstance(group, str) else None
    roles = [(target, "the target"), (time, "the time"), (group_name, "the group")]
    set_aside = dict.fromkeys(exclude or [], "to leave out") | {name: role for name, role in roles if name is not None}
    for name, role in set_aside.items():
        require_columns(frame, [name], role)
    if target in (group_name, time):
        raise GlasswoodError(f"{target!r} is the target, so it cannot also be the group or the time.")
    require_columns(frame, list(kinds or {}), "given a kind")

    frame = _with_target(frame, target, findings)
    task = _task(frame[target], task, (kinds or {}).get(target), findings)
    inputs = frame.drop(columns=list(set_aside))
    data = build_dataset(
        inputs,
        frame[target],
        task,
        groups=None if group_name is None else frame[group_name],
        times=None if time is None else frame[time],
        kinds={name: kind for name, kind in (kinds or {}).items() if name in inputs},
        counters=True,
    )
    findings += _left_out(data)
    if group is None and (repeated := _repeated_identifier(data, inputs)):
        group_name = repeated
        data = replace(data, groups=build_dataset(inputs[[]], frame[target], task, groups=inputs[repeated]).groups)
        text = (
            f"{printable(repeated)} repeats, so rows that share it stay in one fold. Otherwise a model is rewarded for "
            "recognising rows that it has met. To undo this: --no-group (Python: group=False)."
        )
        findings.append(Finding("grouping", text, (repeated,)))
    usable = [column.name for column in data.schema.columns if column.is_usable]
    return Prepared(data, inputs[usable], task, group_name, time, findings, frame)


def _with_target(frame: pd.DataFrame, target: str, findings: list[Finding]) -> pd.DataFrame:
    blank = blank_cells(frame[target])
    if blank.all():
        raise GlasswoodError(f"No row has a value for the target {target!r}. Check the file and the column's name.")
    if not blank.any():
        return frame
    findings.append(Finding("rows", f"Left out {counted(blank.sum(), 'row')} with no {printable(target)}.", (target,)))
    outcome = frame[target][~blank].infer_objects()
    if outcome.dtype.kind == "f" and (outcome.abs() < 2**53).all() and (outcome % 1 == 0).all():
        outcome = outcome.astype(np.int64)  # Only the blanks had made these floats.
    return frame[~blank].assign(**{target: outcome})


def _task(outcome: pd.Series, task: str | None, kind: Any, findings: list[Finding]) -> str:
    if task is not None and task not in TASKS:
        raise GlasswoodError(f"There is no task {task!r}. {suggest(task, TASKS)}")
    if task is None and kind is not None:
        task = "regression" if kind == "number" else "classification"
    if task is None and outcome.dtype.kind == "M":
        raise GlasswoodError(f"The target {outcome.name!r} holds dates. Predict a number, such as the days until then.")
    if task is None:
        task = infer_task(outcome)
        if task == "classification" and outcome.dtype.kind in "fiu" and outcome.nunique() > 2:
            text = (
                f"{printable(outcome.name)} has only {outcome.nunique()} values, so they are treated as classes. "
                'To predict it as a number: --task regression (Python: task="regression").'
            )
            findings.append(Finding("target", text, (outcome.name,)))
    if task == "classification" and outcome.nunique() > max(20, 0.9 * len(outcome)):
        raise GlasswoodError(
            f"Nearly every row has its own value of {outcome.name!r}, such as {str(outcome.iloc[0])!r}, so there are "
            "no classes to learn. Check that it is the right column."
        )
    return task


def _left_out(data: Dataset) -> list[Finding]:
    varying = set(data.usable.tolist())
    by_reason: dict[str, list[str]] = {"identifier": [], "text": [], "constant": []}
    for index, column in enumerate(data.schema.columns):
        if index not in varying:
            by_reason["constant" if column.is_usable else column.kind].append(column.name)
    remedy = "To use such a column, state its kind: --kind NAME=number or NAME=category (Python: kinds=)."
    reasons = {
        "identifier": f"Left out as identifying rows rather than describing them: {{}}. {remedy}",
        "text": "Left out as free text: {}.",
        "constant": "Left out as the same in every row: {}.",
    }
    return [
        Finding(reason, reasons[reason].format(named(names)), tuple(names))
        for reason, names in by_reason.items()
        if names
    ]


def _repeated_identifier(data: Dataset, inputs: pd.DataFrame) -> str | None:
    """Of the identifiers that repeat, the one with the fewest values: larger groups usually hold the smaller."""
    identifiers = [column.name for column in data.schema.columns if column.kind == "identifier"]
    counts = {name: inputs[name].nunique() for name in identifiers}
    repeated = [name for name in identifiers if LEAST_GROUPS <= counts[name] < inputs[name].count()]
    return min(repeated, key=counts.__getitem__, default=None)
