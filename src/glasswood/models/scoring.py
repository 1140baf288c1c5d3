"""Scoring a file with a frozen model."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.encoding import distinct_levels, encode_levels, loose
from glasswood.data.files.chunks import Chunks
from glasswood.data.files.stated import folded
from glasswood.data.history import History, plain_codes, with_history
from glasswood.data.schema import Column, Kind
from glasswood.models.additive import Additive
from glasswood.models.card_frame import point_names
from glasswood.models.far_rows import FarRows
from glasswood.models.inputs import batch_size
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
    source = Cases(model, path, is_whole=True, **reading)
    [(cases, text)] = source
    return cases, text, source.notes


class Cases:
    """As `read_cases`, a chunk at a time. A panel comes whole, since each row needs its history."""

    def __init__(self, model: Model, path: str | PathLike[str], *, is_whole: bool = False, **reading: Any) -> None:
        self.model, self._kinds = model, used_kinds(model)
        self.chunks = Chunks(path, kinds=self._kinds, is_whole=is_whole or bool(model.panel), **reading)
        # A policy rule asks for its own levels, and any other is simply not one of them.
        learned = set(model.without_rules.columns_)
        self._levels = [_Levels(each) for each in model.schema.columns if each.has_levels and each.name in learned]
        self._n_without_past = 0
        self._far_rows = FarRows(model)

    def __iter__(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        model = self.model
        for chunk in self.chunks:
            typed, text = self.chunks.typed(chunk, self._kinds), self.chunks.text(chunk)
            for levels in self._levels:
                levels.add(typed)
            # The columns that the model ignores stay as text; with them present, a missing one gets a suggestion.
            cases = pd.concat([typed, text.drop(columns=typed.columns, errors="ignore")], axis=1)
            if codes := self.chunks.reading.as_number:
                cases = with_history(cases, History(as_number=plain_codes(codes)))
            if model.panel and (past := [name for name in model.columns_ if name in model.panel.sources]):
                cases = model.panel.with_history(cases, past)  # Before any row is parted from its history.
                self._n_without_past = int(cases[past].isna().all(axis=1).sum())
            self._far_rows.add(cases)
            yield cases, text

    @property
    def notes(self) -> list[str]:
        notes = [*self.chunks.reading.notes, *(note for levels in self._levels for note in levels.notes())]
        notes += self._far_rows.notes
        if n_rows := self._n_without_past:
            notes.append(f"For {counted(n_rows, 'row')} the file holds no earlier value, so the past is blank.")
        return notes


def in_whole_batches(
    model: Model, parts: Iterable[tuple[pd.DataFrame, pd.DataFrame]]
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Cut where the model would cut the whole table: a matrix product's last digit can depend on a row's place."""
    size, waiting = batch_size(model.schema), None
    for part in parts:
        if waiting:
            n_ready = len(waiting[0]) // size * size
            if n_ready:
                yield waiting[0].iloc[:n_ready], waiting[1].iloc[:n_ready]
            cases, text = (
                pd.concat([old.iloc[n_ready:], new], ignore_index=True) for old, new in zip(waiting, part, strict=True)
            )
            waiting = cases, text
        else:
            waiting = part
    if waiting:
        yield waiting


def scored(
    model: Model, cases: pd.DataFrame, text: pd.DataFrame, more: dict[str, Any]
) -> tuple[pd.DataFrame, list[str]]:
    """Every row as it was written, with the model's answer and `more` columns; and notes on any that were renamed."""
    outputs = model.outputs(cases)
    answers = {"prediction": model.answers(outputs)}
    if not model.target.is_numeric:
        answers |= dict(zip(model.probability_names, outputs.T, strict=True))
    if isinstance(card := model.learned, Additive) and card.point:
        names = point_names(model, card)
        answers |= dict(zip(names, model.points(cases).reshape(len(cases), len(names)).T, strict=True))
    answers |= more
    notes = []
    for name in answers:
        if name in text:
            kept = f"input_{name}"
            while kept in text:
                kept = f"input_{kept}"
            text = text.rename(columns={name: kept})
            notes.append(f"The file's own column {name!r} is written as {kept!r}.")
    return pd.concat([text, pd.DataFrame(answers)], axis=1), notes


class _Levels:
    """A column's levels that training did not have, or had in another spelling."""

    def __init__(self, column: Column) -> None:
        self.column, self.n_new_rows = column, 0
        self.new: list[str] = []
        self.respelt: list[str] = []

    def add(self, cases: pd.DataFrame) -> None:
        column = self.column
        if column.name not in cases:
            return
        codes, texts = distinct_levels(cases[column.name])
        positions = encode_levels(np.arange(len(texts)), texts, column)
        known, exact = positions < len(column.levels), set(column.levels)
        # That true is True, and 07 is 7, goes without saying.
        respelt = [
            f"{text!r} as {column.levels[int(positions[index])]!r}"
            for index, text in enumerate(texts)
            if known[index] and text not in exact and loose(text) == folded(text)
        ]
        new = [index for index, text in enumerate(texts) if text.strip() and not known[index]]
        self.respelt = list(dict.fromkeys(self.respelt + respelt))[:MOST_NAMED_LEVELS]
        self.new = list(dict.fromkeys(self.new + [repr(texts[index]) for index in new]))[:MOST_NAMED_LEVELS]
        self.n_new_rows += int(np.isin(codes, new).sum())

    def notes(self) -> Iterator[str]:
        name = self.column.name
        if self.respelt:
            yield f"In {name}, other spellings were read as in training, such as {either(self.respelt, 'and')}."
        if self.new:
            n_rows = counted(self.n_new_rows, "row")
            yield f"In {n_rows}, {name} has a level not seen in training, such as {either(self.new, 'and')}."
