"""Scoring a file with a frozen model."""

from collections.abc import Iterator
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.encoding import distinct_levels, encode_levels, loose
from glasswood.data.files import read_with_text
from glasswood.data.files.reading import folded
from glasswood.data.schema import Kind
from glasswood.models.model import Model
from glasswood.models.phrases import counted, either

MOST_NAMED_LEVELS = 3


def used_kinds(model: Model) -> dict[str, Kind]:
    """The kinds with which to read the columns that the model uses."""
    kinds = model.kinds_
    kinds = {name: kinds[name] for name in model.columns_}
    if panel := model.panel:
        kinds = {panel.group: "category", panel.clock.column.name: panel.clock.column.kind} | kinds
        kinds |= {source.name: source.kind for name, source in panel.sources.items() if name in kinds}
    return kinds


def read_cases(model: Model, path: str | PathLike[str], **reading: Any) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The rows read with the model's kinds, and as they were written; and notes on the reading and on new levels."""
    typed, text = read_with_text(path, kinds=used_kinds(model), **reading)
    # The columns that the model ignores stay as text; with them present, a missing one gets a useful suggestion.
    cases = pd.concat([typed, text.drop(columns=typed.columns, errors="ignore")], axis=1)
    notes = [*typed.attrs["notes"], *_level_notes(model, typed)]
    if model.panel and (past := [name for name in model.columns_ if name in model.panel.sources]):
        cases = model.panel.with_history(cases, past)  # Before any row is parted from its history.
        if n_lacking := int(cases[past].isna().all(axis=1).sum()):
            notes.append(f"For {counted(n_lacking, 'row')} the file holds no earlier period, so the past is blank.")
    return cases, text, notes


def scored(
    model: Model, cases: pd.DataFrame, text: pd.DataFrame, more: dict[str, Any]
) -> tuple[pd.DataFrame, list[str]]:
    """Every row as it was written, with the model's answer and `more` columns; and notes on any that were renamed."""
    outputs = model.outputs(cases)
    answers = {"prediction": model.answers(outputs)}
    if not model.target.is_numeric:
        answers |= dict(zip(model.probability_names, outputs.T, strict=True))
    answers, notes = answers | more, []
    for name in answers:
        if name in text:
            kept = f"input_{name}"
            while kept in text:
                kept = f"input_{kept}"
            text = text.rename(columns={name: kept})
            notes.append(f"The file's own column {name!r} is written as {kept!r}.")
    return pd.concat([text, pd.DataFrame(answers)], axis=1), notes


def _level_notes(model: Model, cases: pd.DataFrame) -> Iterator[str]:
    for column in model.schema.columns:
        if column.has_levels and column.name in cases:
            codes, texts = distinct_levels(cases[column.name])
            positions = encode_levels(np.arange(len(texts)), texts, column)
            known, exact = positions < len(column.levels), set(column.levels)
            # That true is True, and 07 is 7, goes without saying.
            words = [index for index, text in enumerate(texts) if text not in exact and loose(text) == folded(text)]
            if respelt := [index for index in words if known[index]]:
                readings = [
                    f"{texts[i]!r} as {column.levels[int(positions[i])]!r}" for i in respelt[:MOST_NAMED_LEVELS]
                ]
                yield f"In {column.name}, other spellings were read as in training, such as {either(readings, 'and')}."
            new = [index for index, text in enumerate(texts) if text.strip() and not known[index]]
            if new:
                examples = either([repr(texts[index]) for index in new[:MOST_NAMED_LEVELS]], "and")
                n_rows = counted(np.isin(codes, new).sum(), "row")
                yield f"In {n_rows}, {column.name} has a level not seen in training, such as {examples}."
