"""A comparison as plain text, and the parts that a training's text shares."""

from typing import TYPE_CHECKING

import pandas as pd

from glasswood.data.schema import Kind
from glasswood.experiment.preparation import Finding
from glasswood.models.phrases import counted, printable
from glasswood.report import wording
from glasswood.report.layout import aligned, hanging, joined
from glasswood.report.record import separation_text
from glasswood.scoring.metrics import Metric

if TYPE_CHECKING:
    from glasswood.workflows.comparison import Comparison

TABLE_WIDTH = 120


def comparison_text(result: "Comparison") -> str:
    title = f"Predicting {printable(result.target.name)} from {counted(result.n_rows, 'row')}; {result.validation}."
    marks = [f"{'→' if name == result.verdict.recommended else ' '} {printable(name)}" for name in result.table.index]
    return joined(
        *opening(title, result.kinds, result.findings),
        score_lines([["  learner", *marks]], result.table, result.metrics),
        [hanging("", wording.legend(result)), *(hanging("- ", note) for note in wording.learner_notes(result))],
        verdict_lines(result.verdict.headline, result.findings, result.verdict.sentences),
        [f"{separation_text(result.separation)}, on held-out rows."] if result.separation else [],
        [result.recommended.describe()],
        [repr(result.audit)] if result.audit else [],
    )


def opening(title: str, kinds: dict[str, Kind], findings: list[Finding]) -> list[list[str]]:
    return [
        [title, *(hanging(f"  {kind:<11}", names) for kind, names in wording.columns_by_kind(kinds).items())],
        [hanging("- ", finding.text) for finding in findings if not finding.is_warning],
    ]


def verdict_lines(headline: str, findings: list[Finding], sentences: list[str]) -> list[str]:
    warnings = [f"Warning: {finding.text}" for finding in findings if finding.is_warning]
    return [hanging("", headline), *(hanging("- ", text) for text in warnings + sentences)]


def score_lines(labels: list[list[str]], table: pd.DataFrame, metrics: dict[str, Metric]) -> list[str]:
    """The scores, then any details. Columns that do not fit go on below, with the columns of `labels` again."""
    parts: list[list[list[str]]] = []
    for columns in (_cells(table, metrics), detail_cells(table, metrics)):
        for index, column in enumerate(columns):
            if index and len(aligned(zip(*parts[-1], column, strict=True))[0]) <= TABLE_WIDTH:
                parts[-1].append(column)
            else:
                parts.append([*labels, column])
    return [line for part in parts for line in ("", *aligned(zip(*part, strict=True)))][1:]


def detail_cells(table: pd.DataFrame, metrics: dict[str, Metric]) -> list[list[str]]:
    """The recall of each level of an ordered target."""
    return [[each.title, *map(each.text, table[each.key])] for metric in metrics.values() for each in metric.details]


def _cells(table: pd.DataFrame, metrics: dict[str, Metric]) -> list[list[str]]:
    columns = []
    for title, cells, intervals in wording.score_columns(table, metrics):
        width = max(map(len, intervals))
        padded = [f" {interval:<{width}}" if width else "" for interval in intervals]
        columns.append([title, *map(str.__add__, cells, padded, strict=True)])
    return columns
