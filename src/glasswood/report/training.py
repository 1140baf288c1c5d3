"""The result of `train` as plain text."""

from typing import TYPE_CHECKING

from glasswood.experiment.tuning import point_text
from glasswood.models.phrases import counted, printable
from glasswood.report.comparison.text import opening, score_lines, verdict_lines
from glasswood.report.layout import aligned, hanging, joined
from glasswood.report.record import cutoff_rows, separation_text
from glasswood.scoring.cutoffs import Separation

if TYPE_CHECKING:
    from glasswood.workflows.training import Training


def training_text(result: "Training") -> str:
    subject = printable(result.formula if "~" in result.formula else result.target.name)
    title = f"{result.title} for {subject}, from {counted(result.n_rows, 'row')}; {result.validation}."
    scores = score_lines([["", result.method, result.scores.index[1]]], result.scores, result.metrics)
    return joined(
        *opening(hanging("", title), result.kinds, result.findings),
        *(_tuning(result) if len(result.table) > 1 else []),
        [hanging("", _provenance(result)), *scores],
        verdict_lines(result.verdict.headline, result.findings, result.verdict.sentences),
        _cutoffs(result.separation) if result.separation else [],
        [result.describe()],
        [repr(result.audit)] if result.audit else [],
    )


def _cutoffs(found: Separation) -> list[str]:
    return [f"{separation_text(found)}. By cut-off, on the same rows (→ is in use):", *aligned(cutoff_rows(found))]


def _tuning(result: "Training") -> list[list[str]]:
    table = result.table
    columns = [[printable(name), *map(printable, table.index.get_level_values(name))] for name in table.index.names]
    marks = ["", *(("→" if chosen else "") for chosen in table["chosen"])]
    where = " on the second part" if result.is_split else ""
    choice = f"Chosen by {result.metrics[result.metric].title}: {point_text(result.best)}."
    rows = score_lines([marks, *columns], table, result.metrics)
    return [[f"Across the grid{where}:", *rows, hanging("", choice)]]


def _provenance(result: "Training") -> str:
    if result.is_split:
        source = "On the last quarter, which neither the tuning nor the fit saw"
        source += "; the model below is fitted again on all rows" if len(result.fitted_data) == result.n_rows else ""
    elif len(result.table) > 1:
        source = "On rows that the tuning never saw, by tuning again within each split's training rows"
    else:
        source = "On held-out rows"
    return f"{source} (with 95% intervals):"
