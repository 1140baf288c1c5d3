"""What actually happened in later rows, in the terms of a model's target."""

from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.codes import decoded
from glasswood.data.counts import checked_counts, written_out
from glasswood.data.derived import SOURCE_KINDS, from_amounts
from glasswood.data.encoding import encode, encode_numbers, level_text
from glasswood.data.frames import as_frame, require_columns
from glasswood.data.history import history_of, with_history
from glasswood.data.schema import Column, Kind
from glasswood.errors import GlasswoodError
from glasswood.models.model import Model
from glasswood.models.phrases import counted, printable

MOST_UNKNOWN = 0.1
"""Of the rows outside the commonest class. They hold most errors, so leaving out more could pass a limit falsely."""


def counts_note(counts: np.ndarray, n_written: int, given: Any) -> str:
    by = f" by {printable(given)}" if isinstance(given, str) else ""
    note = f"Counted{by}, the table's {counted(len(counts), 'row')} stand for {counted(counts.sum(), 'case')}."
    if n_written < counts.sum():
        note += f" They are taken in {n_written:,} lots, and intervals are those of as many cases."
    return note


def outcome_column(model: Model) -> tuple[str, Kind]:
    """The user's column behind the target, and the kind with which to read it."""
    if derived := model.record and model.record.outcome:
        return derived.source, SOURCE_KINDS[derived.how]
    is_number = all(type(label) in (int, float) for label in model.target.classes)
    return model.panel.outcome if model.panel else model.target.name, "number" if is_number else "category"


def actual_outcomes(
    model: Model, frame: pd.DataFrame, name: str | None, notes: list[str], *, for_limit: bool = False
) -> np.ndarray:
    """Numbers or the classes' positions, and NaN where there is none. What is left out goes into `notes`.

    `for_limit` refuses to leave out many rows of an unknown class, which may be a known one under a new name.
    """
    target, (usual, kind) = model.target, outcome_column(model)
    require_columns(frame, [] if name is None else [name], "the target")
    # A plain fit's target may carry the name of the input that it was computed from.
    is_input = name is None and target.name in model.kinds_
    name = name or (target.name if target.name in frame else usual)
    if name not in frame or is_input:
        notes.append(
            f"There is no outcome column {printable(name)}, so only drift is measured. "
            "If the outcome has another name, give --target (Python: target=)."
        )
        return np.full(len(frame), np.nan)
    values, n_undefined = decoded(frame, [Column(name, kind)], model.codes)[name], 0
    if name != target.name and model.panel:
        values = model.panel.outcomes(frame.assign(**{usual: values}))
    elif name != target.name and (derived := model.record and model.record.outcome):
        cells = encode(values, Column(name, kind))
        values = pd.Series(from_amounts(derived, cells), name=target.name)
        if n_undefined := int((values.isna() & ~np.isnan(cells)).sum()):
            notes.append(f"Not scored: {counted(n_undefined, 'row')} for which {printable(target.name)} is undefined.")
    classes = tuple(map(level_text, target.classes))
    y = encode(values, Column(name, "category" if classes else "number", classes))
    if n_blank := int(np.isnan(y).sum()) - n_undefined:
        notes.append(f"Not scored: {counted(n_blank, 'row')} with no {printable(target.name)}.")
    if classes and (is_new := y == len(classes)).any():
        example = level_text(values.iloc[int(is_new.argmax())])
        if not (y < len(classes)).any():
            raise GlasswoodError(
                f"{name!r} holds {example!r}, and none of the model's classes, such as {classes[0]!r}. "
                "Spell the outcomes as in training."
            )
        rows = counted(is_new.sum(), "row")
        sizes = np.bincount(y[y < len(classes)].astype(np.intp))
        n_uncommon = sizes.sum() - sizes.max() + is_new.sum()
        if for_limit and is_new.sum() > MOST_UNKNOWN * n_uncommon:
            raise GlasswoodError(
                f"--max-drop cannot be checked: {name!r} has {rows} of a class that the model does not know, such as "
                f"{example!r}. Spell the outcomes as in training, or blank those that are not known yet."
            )
        notes.append(printable(f"Not scored: {rows} of a class that the model does not know, such as {example!r}."))
        y = np.where(is_new, np.nan, y)
    return y


def with_cases_written_out(model: Model, table: Any, notes: list[str]) -> Any:
    """Where training counted cases by a column that these rows have too. It then counts the cases of each new row."""
    name = model.record and model.record.counts
    if not name:
        return table
    frame = as_frame(table)[0]
    if name not in frame:
        notes.append(f"Training counted cases by {printable(name)}. These rows lack it, so each is one case.")
        return table
    counts = checked_counts(frame[name])
    rows, cases = written_out(counts)
    notes.append(counts_note(counts, len(rows), name))
    return with_history(frame.iloc[rows].assign(**{name: cases}), history_of(table))


def outcome_weights(model: Model, frame: pd.DataFrame, y: np.ndarray, notes: list[str]) -> np.ndarray | None:
    """From the columns that weighted training and counted its cases, if these rows have them."""
    weights = _sampling_weights(model, frame, y, notes)
    name = model.record and model.record.counts
    if not name or name not in frame:
        return weights
    counts = checked_counts(frame[name], ~np.isnan(y))
    if (counts == 1).all():
        return weights
    return counts if weights is None else counts * weights


def _sampling_weights(model: Model, frame: pd.DataFrame, y: np.ndarray, notes: list[str]) -> np.ndarray | None:
    record = model.record
    if record is None or record.weights is None or np.isnan(y).all():
        return None
    name = printable(record.weights)
    if record.weights not in frame:
        notes.append(f"The scores at training are weighted by {name}. These rows lack it, so each counts once.")
        return None
    weights = encode_numbers(decoded(frame, [Column(record.weights, "number")], model.codes)[record.weights])
    if (wrong := ~np.isnan(y) & ~(weights >= 0)).any():
        raise GlasswoodError(
            f"The weight {record.weights!r} is blank or negative in row {wrong.argmax() + 1}. Give zero or more."
        )
    notes.append(f"Scores are weighted by {name}, as at training. Drift counts each row once.")
    return weights
