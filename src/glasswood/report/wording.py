"""The parts of a result that its text and its page word alike."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from glasswood.data.schema import Kind
from glasswood.models.phrases import named, percent, printable
from glasswood.report.audit import ratio_text
from glasswood.scoring.metrics import Metric

if TYPE_CHECKING:
    from glasswood.workflows.comparison import Comparison

MOST_NAMED_COLUMNS = 60
_SHORT_TITLES = {"balanced_accuracy": "balanced", "cost": "cost"}


class ScoreColumn(NamedTuple):
    title: str
    cells: list[str]
    intervals: list[str]
    """Each 95% interval, or empty."""


def score_columns(table: pd.DataFrame, metrics: dict[str, Metric]) -> list[ScoreColumn]:
    """The columns that follow the learners' names."""
    none = [""] * len(table)
    sizes = table["size"].map("{:,.0f}".format).where(table["readable"], "black box")
    columns = [ScoreColumn("size", sizes.tolist(), none)]
    for key, metric in metrics.items():
        intervals = [interval_cell(metric, *ends) for ends in table[[f"{key}_low", f"{key}_high"]].to_numpy()]
        columns.append(ScoreColumn(_SHORT_TITLES.get(key, metric.title), list(map(metric.text, table[key])), intervals))
    if "selected" in table:
        columns.append(ScoreColumn("selected", list(map(percent, table["selected"])), none))
    if "impact_ratio" in table:
        columns.append(ScoreColumn("impact ratio", list(map(ratio_text, table["impact_ratio"])), none))
    return [*columns, ScoreColumn("fit, s", [f"{seconds:.2f}" for seconds in table["fit_time"]], none)]


def interval_cell(metric: Metric, low: float, high: float) -> str:
    if np.isnan(low):
        return ""
    dash = " to " if low < 0 else "–"  # A dash would be lost among minus signs.
    return f"({dash.join(metric.text(end).removesuffix('%') for end in (low, high))})"


def legend(result: "Comparison") -> str:
    limited = "; @ gives a size limit" if any("@" in name for name in result.table.index) else ""
    sentences = [
        f"Best first by {result.metrics[result.metric].title}, with 95% intervals{limited}.",
        "→ is recommended, at its size as saved; other sizes are means over the folds.",
    ]
    if result.audit:
        sentences.append("The impact ratio is the lowest of any protected group.")
    return " ".join(sentences)


def learner_notes(result: "Comparison") -> list[str]:
    notes = [f"{printable(name)} has no score: {printable(reason)}." for name, reason in result.skipped.items()]
    return notes + [f"{printable(name)} {remark}." for name, remark in result.remarks.items()]


def columns_by_kind(kinds: dict[str, Kind]) -> dict[str, str]:
    listed = {}
    for kind, count in Counter(kinds.values()).most_common():
        names = [name for name, own in kinds.items() if own == kind]
        listed[str(kind)] = ", ".join(map(printable, names)) if count <= MOST_NAMED_COLUMNS else named(names)
    return listed
