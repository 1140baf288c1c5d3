"""The result of `compare`, as plain data. Text, JSON, CSV and pages are renderings of it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.plain import picked, plain
from glasswood.data.schema import Kind, Target
from glasswood.errors import GlasswoodError, suggest
from glasswood.experiment.crossvalidation import Candidate
from glasswood.experiment.preparation import Finding
from glasswood.experiment.scores import held_out_answers
from glasswood.experiment.verdict import Verdict, with_named_ends
from glasswood.fairness.impact import Audit
from glasswood.models.file import save
from glasswood.models.model import Model
from glasswood.output import csv_bytes, together, write_atomically
from glasswood.scoring.cutoffs import Separation
from glasswood.scoring.diagnostics import Diagnostics
from glasswood.scoring.metrics import Metric

OUTPUT_FILES = ("report.html", "model.gw", "comparison.csv")


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    target: Target
    n_rows: int
    kinds: dict[str, Kind]
    ranges: dict[str, tuple[float, float]]
    """The encoded 1st and 99th percentile of each column that the recommended model reads as an amount."""
    validation: str
    """How the rows were split, in words."""
    metrics: dict[str, Metric]
    metric: str
    """The one that ranks."""
    max_size: int
    versions: pd.DataFrame
    """As `table`, with every size-limited version (`cart@30`) of the learners that can shrink."""
    skipped: dict[str, str]
    """Why each learner that has no score did not run, or failed."""
    remarks: dict[str, str]
    findings: list[Finding]
    verdict: Verdict
    recommended: Model
    """Fitted on all rows."""
    diagnostics: dict[str, Diagnostics]
    """For the recommended model, and for the best of any kind."""
    candidates: dict[str, Candidate]
    row_labels: pd.Index
    refit: Callable[[Candidate], Model]
    audit: Audit | None
    """Of the recommended model, where groups are protected."""
    separation: Separation | None
    """For two classes: Gini, KS and the table by cut-off, from the recommended model's held-out answers."""
    stability: pd.DataFrame
    """How often each term or top test of the recommended model came up in the folds."""

    @property
    def table(self) -> pd.DataFrame:
        """Held-out scores with 95% intervals, mean size, and seconds a fit; a row for each learner, best first.

        A learner that outgrows the size limit also shows its version within it.
        """
        shown = {self.verdict.recommended, self.verdict.best}
        shown |= {name for name, each in self.candidates.items() if each.limit in (None, self.max_size)}
        return self.versions[self.versions.index.isin(shown)]

    @property
    def confusion(self) -> pd.DataFrame | None:
        """The recommended model's held-out decisions (columns) for each actual class (rows); levels in their order."""
        return self.diagnostics[self.verdict.recommended].confusion

    def model(self, name: str) -> Model:
        """Any compared built-in learner, fitted on all rows with the same decision rule."""
        return self.refit(self._candidate(name))

    def predictions(self, name: str | None = None) -> pd.DataFrame:
        """A model's held-out answer for each tested row; by default the recommended one's."""
        tested = self._candidate(name or self.verdict.recommended).tested
        return held_out_answers(tested, self.target, self.row_labels)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained HTML page."""
        from glasswood.report.comparison.page import comparison_page

        return write_atomically(path, comparison_page(self).encode())

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the report, the recommended model and the table of all versions."""
        report, model, table = (Path(folder, name) for name in OUTPUT_FILES)
        notes = pd.Series(self.remarks | self.skipped, name="note", dtype=object)
        scores = self.versions.reindex([*self.versions.index, *self.skipped]).join(notes).reset_index()
        with together():
            return [self.report(report), save(self.recommended, model), write_atomically(table, csv_bytes(scores))]

    def to_dict(self) -> dict[str, Any]:
        """Everything that the text shows, in JSON's types."""
        places = np.argsort(self.target.ranked)  # The bare counts are labelled by "classes" alone.
        fields = {
            "target": self.target.name,
            "classes": self.target.classes,
            **picked(self, "n_rows", "kinds", "validation", "metric", "max_size"),
            "recommended": self.verdict.recommended,
            "verdict": with_named_ends(vars(self.verdict)),
            **picked(self, "table", "skipped", "remarks", "findings"),
            "confusion": None if self.confusion is None else self.confusion.iloc[places, places].to_numpy().tolist(),
            "audit": self.audit and self.audit.to_dict(),
            "separation": self.separation and self.separation.to_dict(),
            "stability": self.stability,
            "record": self.recommended.record and self.recommended.record.to_dict(),
            "model": self.recommended.to_dict(),
        }
        return plain(fields)

    def _candidate(self, name: str) -> Candidate:
        if name not in self.candidates:
            raise GlasswoodError(f"{name!r} has no result in this comparison. {suggest(name, self.candidates)}")
        return self.candidates[name]

    def __repr__(self) -> str:
        from glasswood.report.comparison.text import comparison_text

        return comparison_text(self)

    def _repr_html_(self) -> str:
        from glasswood.report.comparison.page import comparison_fragment

        return comparison_fragment(self)
