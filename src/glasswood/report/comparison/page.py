"""A comparison as a page."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from glasswood.models.phrases import label, printable
from glasswood.report import figures, wording
from glasswood.report.audit import audit_parts
from glasswood.report.comparison.text import detail_cells
from glasswood.report.model import drawing
from glasswood.report.pages import fragment, page
from glasswood.report.record import cutoff_rows, record_entries, separation_text, stability_rows
from glasswood.report.what_if import what_if

if TYPE_CHECKING:
    from glasswood.workflows.comparison import Comparison

MOST_CONFUSION_CLASSES = 15
_MEANINGS = {
    "accuracy": "The share of cases decided rightly.",
    "balanced_accuracy": "The share decided rightly within each class, averaged over the classes.",
    "auc": "How often a true case is ranked above another case. Guessing gives 0.5.",
    "log_loss": "How surprised the model is by what happened. Lower is better; confident mistakes cost most.",
    "cost": "The mean price of the model's errors, at the prices given.",
    "rmse": "The typical size of an error, with large errors counting extra.",
    "mae": "The mean size of an error.",
    "r2": "The share of the variation that the model accounts for.",
}


def comparison_page(result: "Comparison") -> str:
    title = f"Predicting {printable(result.target.name)}"
    return page("comparison.html", title, what_if=what_if(result.recommended), **_context(result))


def comparison_fragment(result: "Comparison") -> str:
    return fragment("comparison.html", what_if=None, **_context(result))


def _context(result: "Comparison") -> dict[str, Any]:
    own = result.diagnostics[result.verdict.recommended]
    classes = result.target.classes
    details = detail_cells(result.table, result.metrics)
    boxes = result.versions.index[~result.versions["readable"]]
    return {
        "result": result,
        "impact": result.audit and audit_parts(result.audit),
        "record": result.recommended.record and record_entries(result.recommended.record),
        "separation": result.separation and separation_text(result.separation),
        "cutoffs": result.separation and cutoff_rows(result.separation),
        "stability": stability_rows(result.stability) if len(result.stability) else None,
        "tiles": _tiles(result),
        "drawn": drawing(result.recommended, result.ranges),
        "frontier": figures.frontier(result),
        "best_box": boxes[0] if len(boxes) else None,
        "names": list(result.table.index),
        "scores": wording.score_columns(result.table, result.metrics),
        "details": details and list(zip(["learner", *map(printable, result.table.index)], *details, strict=True)),
        "legend": wording.legend(result),
        "learner_notes": wording.learner_notes(result),
        "kinds": wording.columns_by_kind(result.kinds),
        "meanings": {metric.title: metric.meaning or _MEANINGS[key] for key, metric in result.metrics.items()},
        "positive": label(classes[result.recommended.decision.positive]) if len(classes) == 2 else None,
        "confusion": None if own.confusion is None else _confusion(own.confusion),
        "roc": None if own.roc is None else figures.roc(result),
        "calibration": None if own.calibration is None else figures.calibration(result),
        "residuals": None if own.residuals is None else figures.residuals(own.residuals),
    }


def _tiles(result: "Comparison") -> list[tuple[str, str, str]]:
    """Each headline figure, with its name and what to hold it against."""
    verdict = result.verdict
    table = result.versions
    rivals = [name for name in dict.fromkeys([verdict.best, "baseline"]) if name != verdict.recommended]
    tiles = [(f"{verdict.size:,}", "size", f"the limit is {result.max_size:,}")]
    for key in verdict.gives_up:
        metric = result.metrics[key]
        against = ", ".join(f"{printable(name)} {metric.text(table.loc[name, key])}" for name in rivals)
        tiles.append((metric.text(verdict.expected[key].value), f"expected {metric.title}", against))
    return tiles


def _confusion(counts: pd.DataFrame) -> dict[str, Any]:
    """Of many classes, the commonest, with the rest pooled."""
    names = [label(each) for each in counts.index]
    cells = counts.to_numpy()
    if len(names) > MOST_CONFUSION_CLASSES:
        kept = sorted((-cells.sum(axis=1)).argsort(kind="stable")[: MOST_CONFUSION_CLASSES - 1].tolist())
        pools = [kept.index(place) if place in kept else len(kept) for place in range(len(names))]
        cells = pd.DataFrame(cells).groupby(pools).sum().T.groupby(pools).sum().T.to_numpy()
        names = [*(names[place] for place in kept), "all others"]
    return {"names": names, "rows": cells.round().astype(int).tolist()}
