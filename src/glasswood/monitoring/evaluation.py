"""The result of `evaluate`, as plain data."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from glasswood.common.plain import picked, plain
from glasswood.models.model import Model
from glasswood.monitoring.drift import Shift
from glasswood.output import write_atomically
from glasswood.scoring.cutoffs import Separation
from glasswood.scoring.metrics import Metric


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    model: Model
    n_rows: int
    n_scored: int
    """The rows whose outcome is known."""
    metrics: dict[str, Metric]
    scores: pd.DataFrame | None
    """By metric: `now` and `training` (held out), each with its `_low` and `_high`, and the `verdict`."""
    calibration: pd.DataFrame | None
    """`predicted`, `observed` and `cases`, in bands of the prediction."""
    training_calibration: pd.DataFrame | None
    bias: dict[str, float] | None
    """The mean `predicted` and `observed`, and the `low` and `high` of observed less predicted."""
    separation: Separation | None
    score_drift: Shift | None
    drift: pd.DataFrame
    """By column, most shifted first: `psi`, `chance`, `verdict`, and the rows that are `blank`, `unseen`, or `below`
    or `above` the range in training."""
    unchecked: list[str]
    """The table's other columns, whose drift is not measured."""
    unseen: dict[str, list[str]]
    """A column's commonest new levels."""
    score_bins: pd.DataFrame | None
    bins: dict[str, pd.DataFrame]
    """For each column, the share of rows in each bin, in `training` and `now`."""
    by: str | None
    segments: pd.DataFrame | None
    notes: list[str]
    failures: list[str] | None
    """The limits that were exceeded. None where no limit was set."""

    @property
    def passed(self) -> bool:
        return not self.failures

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained HTML page."""
        from glasswood.report.evaluation.page import evaluation_page

        return write_atomically(path, evaluation_page(self).encode())

    def to_dict(self) -> dict[str, Any]:
        """In JSON's types."""
        score = self.score_drift
        return plain(
            {
                "target": self.model.target.name,
                **picked(self, "n_rows", "n_scored", "passed", "failures", "bias", "unseen", "by", "notes"),
                **picked(self, "scores", "calibration", "training_calibration", "drift", "score_bins", "segments"),
                "unchecked": self.unchecked,
                "score_drift": score and score._asdict() | {"verdict": score.verdict},
                "bins": self.bins,
                "separation": self.separation and self.separation.to_dict(),
            }
        )

    def __repr__(self) -> str:
        from glasswood.report.evaluation.text import evaluation_text

        return evaluation_text(self)

    def _repr_html_(self) -> str:
        from glasswood.report.evaluation.page import evaluation_fragment

        return evaluation_fragment(self)
