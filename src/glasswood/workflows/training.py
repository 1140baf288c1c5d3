"""The result of `train`, as plain data. It also stands for its model, which predicts."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from glasswood.common.plain import picked, plain
from glasswood.data.dataset import Dataset
from glasswood.data.schema import Kind, Target
from glasswood.experiment.preparation import Finding
from glasswood.experiment.scores import held_out_answers
from glasswood.experiment.verdict import Assessment, with_named_ends
from glasswood.fairness.impact import Audit
from glasswood.models.model import Model
from glasswood.scoring.cutoffs import Separation
from glasswood.scoring.metrics import Metric, Tested
from glasswood.workflows.stand_in import StandsForModel


class Account(str):
    """Text that a prompt or a notebook shows as it would be printed."""

    __repr__ = str.__str__


@dataclass(frozen=True, repr=False, eq=False)
class Training(StandsForModel):
    formula: str
    method: str
    title: str
    target: Target
    n_rows: int
    kinds: dict[str, Kind]
    validation: str
    """How the rows were split, in words."""
    is_split: bool
    """Whether the last of three parts gave the scores."""
    metrics: dict[str, Metric]
    metric: str
    """The one that chose the settings."""
    findings: list[Finding]
    table: pd.DataFrame
    """Resampled scores across the grid, indexed by its settings. The best of them is flattered by being the best."""
    best: dict[str, Any]
    """The chosen point of the grid."""
    settings: dict[str, Any]
    """All of the fitted learner's."""
    scores: pd.DataFrame
    """Of the "model" and the "baseline", on rows that the tuning never saw, with 95% intervals."""
    verdict: Assessment
    model_: Model
    tested: Tested
    row_labels: pd.Index
    fitted_data: Dataset
    audit: Audit | None
    """Of the held-out decisions, where groups are protected."""
    separation: Separation | None
    """For two classes: Gini, KS and the table by cut-off, from the held-out answers."""
    stability: pd.DataFrame
    """How often each term or top test of the model came up in the folds."""

    def summary(self) -> Any:
        """For `linear`, the classical table. For other methods, the account of the tuning and the model's text."""
        if self.method != "linear":
            return Account(repr(self))
        from glasswood.regression.summary import summarise

        summary = summarise(self.model_.without_rules, self.fitted_data)
        if self.fitted_data.open_texts or any(finding.topic == "selection" for finding in self.findings):
            note = "These rows also chose the terms, so the p-values are too small and the intervals too narrow."
            return replace(summary, notes=(note, *summary.notes))
        return summary

    def predictions(self) -> pd.DataFrame:
        """The held-out answers behind `scores`."""
        return held_out_answers(self.tested, self.target, self.row_labels)

    def to_dict(self) -> dict[str, Any]:
        """Everything that the text shows, in JSON's types."""
        names = [name for name in self.table.index.names if name]
        points = self.table.index.to_frame()[names].to_dict("records") or [{}]
        return plain(
            {
                "target": self.target.name,
                "classes": self.target.classes,
                **picked(self, "formula", "method", "n_rows", "kinds", "validation", "metric", "best", "findings"),
                "table": [
                    {"settings": point, **row} for point, row in zip(points, self.table.to_dict("records"), strict=True)
                ],
                "scores": self.scores.to_dict("index"),
                "verdict": with_named_ends(vars(self.verdict)),
                "audit": self.audit and self.audit.to_dict(),
                "separation": self.separation and self.separation.to_dict(),
                "stability": self.stability,
                "record": self.model_.record and self.model_.record.to_dict(),
                "model": self.model_.to_dict(),
            }
        )

    def __repr__(self) -> str:
        from glasswood.report.training import training_text

        return training_text(self)
