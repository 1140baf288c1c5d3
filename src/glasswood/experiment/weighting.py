"""The two meanings of a number beside a row: a sampling weight, and a count of cases."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.options import InputOptions
from glasswood.data.counts import checked_counts, written_out
from glasswood.data.encoding import encode_numbers
from glasswood.data.intake import Intake
from glasswood.errors import GlasswoodError
from glasswood.models.outcomes import counts_note
from glasswood.models.phrases import counted, printable, rounded

KEPT_BITS = 36
"""Of a weight over the mean. The rest is rounding that depends on the weights' scale, and could break a tie."""


@dataclass(frozen=True)
class Weighting:
    rows: np.ndarray
    """The table's rows to use. One with a count is listed once for each case."""
    weights: np.ndarray
    """For each of those, as copies of it."""
    notes: list[str]


def column_of(intake: Intake, given: Any, role: str) -> str | None:
    """Weights or counts given as `table["w"]` are that column as much as "w" is, and no more an input."""
    if isinstance(given, str):
        return given
    frame = intake.frame
    name = getattr(given, "name", None)
    if not isinstance(name, str) or name not in frame or len(given) != len(frame):
        return None
    numbers = encode_numbers(intake.beside(given, role))
    is_same = frame[name].dtype.kind in "fiub" and np.array_equal(numbers, encode_numbers(frame[name]), equal_nan=True)
    return name if is_same else None


def weighting(intake: Intake, frame: pd.DataFrame, has_target: np.ndarray, options: InputOptions) -> Weighting:
    """Of the rows that have a target."""
    rows = np.flatnonzero(has_target)
    copies = np.ones(len(rows))
    notes = []
    if options.counts is not None:
        counts = checked_counts(_values(intake, frame, options.counts, "counts"), has_target)[rows]
        if not counts.any():
            raise GlasswoodError("Every row that has a target has a count of zero, so there is no case to learn from.")
        pieces, copies = written_out(counts)
        rows = rows[pieces]
        notes.append(counts_note(counts, len(rows), options.counts))
    if options.weights is None:
        return Weighting(rows, copies, notes)

    weights = _checked_weights(_values(intake, frame, options.weights, "weights"), has_target, rows)
    if n_absent := int(np.count_nonzero(weights == 0)):
        notes.append(f"Left out {counted(n_absent, 'row')} of weight 0.")
    kept = np.flatnonzero(weights)
    by = f" by {printable(options.weights)}" if isinstance(options.weights, str) else ""
    notes.append(f"The rows are weighted{by}.")
    return Weighting(rows[kept], copies[kept] * _relative(weights[kept], copies[kept]), notes)


def _values(intake: Intake, frame: pd.DataFrame, given: Any, role: str) -> pd.Series:
    return frame[given] if isinstance(given, str) else intake.beside(given, role)


def _checked_weights(values: pd.Series, has_target: np.ndarray, rows: np.ndarray) -> np.ndarray:
    weights = encode_numbers(values)
    name = str(values.name)
    if (wrong := has_target & ~(weights >= 0)).any():
        row = int(wrong.argmax())
        held = "blank" if np.isnan(weights[row]) else rounded(weights[row])
        raise GlasswoodError(f"The weight {name!r} is {held} in row {row + 1}. Weights are numbers of zero or more.")
    if not weights[rows].any():
        raise GlasswoodError(f"The weight {name!r} is zero in every row. Give some rows a positive weight.")
    return weights[rows]


def _relative(weights: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """With a mean of 1, so that a sample is as much evidence as its rows, whatever population it stands for."""
    shares = weights / weights.max()
    fractions, exponents = np.frexp(shares / np.average(shares, weights=copies))
    return np.ldexp(np.round(np.ldexp(fractions, KEPT_BITS)), exponents - KEPT_BITS)
