"""The result of `refit`, as plain data. It also stands for its model."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from msgspec import to_builtins

from glasswood.common.plain import picked, plain
from glasswood.experiment.preparation import Finding
from glasswood.models.model import Model
from glasswood.models.record import Edit
from glasswood.output import write_atomically
from glasswood.scoring.intervals import Estimate
from glasswood.scoring.metrics import Metric
from glasswood.workflows.stand_in import StandsForModel


@dataclass(frozen=True, repr=False, eq=False)
class Refitting(StandsForModel):
    model_: Model
    edits: list[Edit]
    n_rows: int
    validation: str
    metrics: dict[str, Metric]
    metric: str
    """The one that the text speaks of."""
    scores: pd.DataFrame
    """Of the "baseline", the card "before" if there was one, and "after", with 95% intervals."""
    gains: dict[str, Estimate]
    """For each metric, how much better "after" is than "before", or else than the baseline, on the same rows."""
    changed: pd.DataFrame | None
    """The rows whose answer the new model changes: "before", "after" and "actual"."""
    notes: list[str]
    findings: list[Finding]

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained HTML page."""
        from glasswood.report.refitting import refitting_page

        return write_atomically(path, refitting_page(self).encode())

    def to_dict(self) -> dict[str, Any]:
        """Everything that the text shows, in JSON's types."""
        return plain(
            {
                **picked(self, "n_rows", "validation", "notes", "findings"),
                "edits": to_builtins(self.edits),
                "scores": self.scores.to_dict("index"),
                "gains": {key: gain._asdict() for key, gain in self.gains.items()},
                "changed": None if self.changed is None else self.changed.rename_axis("row").reset_index(),
                "record": self.model_.record and self.model_.record.to_dict(),
                "model": self.model_.to_dict(),
            }
        )

    def __repr__(self) -> str:
        from glasswood.report.refitting import refitting_text

        return refitting_text(self)
