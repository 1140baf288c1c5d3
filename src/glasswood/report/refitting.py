"""The result of `refit` as plain text and as a page."""

from typing import TYPE_CHECKING

import numpy as np

from glasswood.models.phrases import counted, label, printable, rounded
from glasswood.report.layout import aligned, hanging, joined
from glasswood.report.record import edit_text, record_entries
from glasswood.report.wording import interval_cell

if TYPE_CHECKING:
    from glasswood.workflows.refitting import Refitting

LISTED_ROWS = 8


def refitting_text(result: "Refitting") -> str:
    target = printable(result.model_.target.name)
    edits = [hanging("  - ", printable(edit_text(edit))) for edit in result.edits]
    warnings = [hanging("", finding.text) for finding in result.findings if finding.is_warning]
    return joined(
        [hanging("", f"A card for {target}, from {counted(result.n_rows, 'row')}; {result.validation}.")],
        ["Edits:", *edits] if edits else [],
        ["With 95% intervals:", *aligned(_score_rows(result))],
        [hanging("", line) for line in (*gain_lines(result), *change_lines(result), *result.notes)],
        warnings,
        [result.describe()],
    )


def refitting_page(result: "Refitting") -> str:
    from glasswood.report.model import drawing
    from glasswood.report.pages import page

    model = result.model_
    assert model.record
    return page(
        "refitting.html",
        f"The edited card for {printable(model.target.name)}",
        what_if=None,
        result=result,
        subtitle=f"From {counted(result.n_rows, 'row')}; {result.validation}.",
        gains=gain_lines(result),
        changes=change_lines(result, n_listed=0),
        scores=_score_rows(result),
        drawn=drawing(model, {}),
        record=record_entries(model.record),
    )


def _score_rows(result: "Refitting") -> list[list[str]]:
    """The headings, then a row for each metric."""
    rows = [["", *result.scores.index]]
    for key, metric in result.metrics.items():
        ends = result.scores[[key, f"{key}_low", f"{key}_high"]].to_numpy()
        rows.append(
            [metric.title, *(f"{metric.text(mean)} {interval_cell(metric, low, high)}" for mean, low, high in ends)]
        )
    return rows


def gain_lines(result: "Refitting") -> list[str]:
    rival = "before" if "before" in result.scores.index else "the baseline"
    key = result.metric
    gain = result.gains[key]
    title = result.metrics[key].title
    if not (gain.value or gain.low or gain.high):
        return [f"Its {title} is the same as {rival}."]
    sign = 1 if result.metrics[key].higher_is_better else -1
    low, high = sorted([sign * gain.low, sign * gain.high])
    interval = "" if np.isnan(low) else f" ({low:+.2g} to {high:+.2g})"
    verdict = "better" if gain.low > 0 else "worse" if gain.high < 0 else "no clear difference"
    return [f"Against {rival}, {title} changes by {sign * gain.value:+.2g}{interval}: {verdict}."]


def change_lines(result: "Refitting", n_listed: int = LISTED_ROWS) -> list[str]:
    changed = result.changed
    if changed is None:
        return []
    if changed.empty:
        return ["No case gets another answer."]
    if result.model_.target.is_numeric:
        moves = (changed["after"] - changed["before"]).abs()
        typical, most = (rounded(value, 3) for value in (moves.median(), moves.max()))
        return [f"The answer moves for {counted(len(changed), 'case')}: by {typical} as a median, and {most} at most."]
    lines = []
    for (before, after), rows in changed.groupby(["before", "after"]):
        n_right = int((rows["actual"] == after).sum())
        listed = [*map(printable, rows.index[:n_listed]), *(["..."] if len(rows) > n_listed else [])]
        which = f" (rows {', '.join(listed)})" if n_listed else ""
        lines.append(
            f"From {label(before)} to {label(after)}: {counted(len(rows), 'case')}{which}, {n_right:,} rightly."
        )
    return lines
