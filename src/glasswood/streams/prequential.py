"""Test-then-train: each row is answered before it is learned, so every answer is on a row not yet seen."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.plain import picked, plain
from glasswood.data.inference import Kinds
from glasswood.errors import GlasswoodError
from glasswood.learners.hoeffding.stream import Answers
from glasswood.models.phrases import counted

FIRST_SPAN = 100
MOST_POINTS = 1000
RECENT_POINTS = 10
MOST_LISTED_DRIFTS = 1000


@dataclass(repr=False)
class Prequential:
    """The running account of a stream. It takes the same room however long that is."""

    n_rows: int = 0
    n_right: int = 0
    n_repeats: int = 0
    """Rows whose class is that of the row before."""
    last_class: int = -1
    class_rows: list[int] = field(default_factory=list)
    span: int = FIRST_SPAN
    right_by_span: list[int] = field(default_factory=list)
    n_drifts: int = 0
    drifts: list[int] = field(default_factory=list)
    """The latest rows, from 1, at which the errors were found to have become more frequent."""

    def add(self, found: Answers) -> None:
        if not len(found.actual):
            return
        is_right = found.classes == found.actual
        end = self.n_rows + len(found.actual)
        spans = np.array(self.right_by_span, np.int64)
        while end > self.span * MOST_POINTS:
            spans = np.pad(spans, (0, len(spans) % 2)).reshape(-1, 2).sum(axis=1)
            self.span = 2 * self.span
        added = np.bincount((self.n_rows + np.flatnonzero(is_right)) // self.span, minlength=-(-end // self.span))
        added[: len(spans)] += spans
        classes = np.bincount(found.actual, minlength=len(self.class_rows))
        classes[: len(self.class_rows)] += np.array(self.class_rows, np.int64)
        drifts = (self.n_rows + 1 + np.flatnonzero(found.alarms)).tolist()
        self.n_repeats += int(np.count_nonzero(np.diff(found.actual, prepend=self.last_class) == 0))
        self.right_by_span = added.tolist()
        self.class_rows = classes.tolist()
        self.last_class = int(found.actual[-1])
        self.n_drifts += len(drifts)
        self.drifts = (self.drifts + drifts)[-MOST_LISTED_DRIFTS:]
        self.n_rows = end
        self.n_right += int(np.count_nonzero(is_right))

    @property
    def accuracy(self) -> float:
        """A new model has no answer for the first row, which counts as wrong."""
        return self.n_right / max(self.n_rows, 1)

    @property
    def recent_accuracy(self) -> float:
        """Over the curve's last few points."""
        spans = self.right_by_span[-RECENT_POINTS:]
        return sum(spans) / max(self.n_rows - self.span * (len(self.right_by_span) - len(spans)), 1)

    @property
    def baselines(self) -> dict[str, float]:
        """The accuracy of answers that read no column. Where classes come in runs, the second is hard to beat."""
        n_rows = max(self.n_rows, 1)
        return {
            "commonest class": max(self.class_rows, default=0) / n_rows,
            "same as last row": self.n_repeats / n_rows,
        }

    @property
    def curve(self) -> pd.DataFrame:
        """By the number of rows seen: the accuracy so far, and that since the point before."""
        rows = np.minimum(self.span * np.arange(1, len(self.right_by_span) + 1), self.n_rows)
        right = np.array(self.right_by_span)
        scores = {"accuracy": right.cumsum() / rows, "recent_accuracy": right / np.diff(rows, prepend=0)}
        return pd.DataFrame(scores, pd.Index(rows, name="rows"))

    def to_dict(self) -> dict[str, Any]:
        return plain(picked(self, "n_rows", "accuracy", "baselines", "n_drifts", "drifts", "curve"))

    def __repr__(self) -> str:
        rivals = "; ".join(f"{name} {share:.1%}" for name, share in self.baselines.items())
        return (
            f"Accuracy {self.accuracy:.1%} on {counted(self.n_rows, 'row')}, each answered before it was learned "
            f"({rivals}). Errors rose {counted(self.n_drifts, 'time')}."
        )


def prequential(model: Any, X: Any, y: Any, *, kinds: Kinds | None = None) -> Prequential:
    """Answer each row in order and then learn from it. The model goes on from where it was, and keeps what it learns.

    >>> import glasswood as gw
    >>> loans = gw.demo_loans()
    >>> prequential(gw.learner("hoeffding"), loans.drop(columns="repaid"), loans["repaid"]).accuracy > 0.7
    True
    """
    if not hasattr(model, "test_then_train"):
        raise GlasswoodError(
            f"{type(model).__name__} cannot learn a row at a time. Give glasswood.learner('hoeffding') or "
            "glasswood.learner('online_bagging')."
        )
    account = Prequential()
    account.add(model.test_then_train(X, y, kinds=kinds))
    return account
