"""A model's record, its cut-offs and its lines across folds, in the words that text and pages share."""

from typing import TYPE_CHECKING

import pandas as pd

from glasswood.models.phrases import percent, printable, rounded
from glasswood.models.settings_text import as_keywords, stated_text
from glasswood.report.layout import hanging
from glasswood.scoring.cutoffs import Separation

if TYPE_CHECKING:
    from glasswood.models.record import Edit, Record

MOST_LINES = 40


def record_entries(record: "Record") -> dict[str, str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in record.left_out.items():
        by_reason.setdefault(reason, []).append(name)
    entries = {
        "made with": f"glasswood {record.version}",
        "file": record.file,
        "file SHA-256": record.file_hash,
        "data SHA-256": record.data_hash,
        "rows fitted": f"{record.n_rows:,}",
        "seed": None if record.seed is None else str(record.seed),
        "options": as_keywords(record.settings),
        "learner": as_keywords(record.learner_settings),
        "read as": stated_text(record.as_number),
        "left out": "; ".join(f"{', '.join(names)} ({reason})" for reason, names in by_reason.items()) or "no column",
        "made from": record.made_from,
        **{f"edit {number}": edit_text(edit) for number, edit in enumerate(record.edits, 1)},
        "validation": record.held_out and record.held_out.validation,
        "caution": record.giveaway and record.giveaway.text,
        "to repeat": record.command,
    }
    return {name: printable(text) for name, text in entries.items() if text}


def edit_text(edit: "Edit") -> str:
    return f"{edit.text} Reason: {edit.reason}" if edit.reason else edit.text


def record_text(record: "Record") -> str:
    """The command stays on one line, to be copied."""
    return "\n".join(
        f"{name:<14}{text}" if name in ("to repeat", "file") else hanging(f"{name:<14}", text)
        for name, text in record_entries(record).items()
    )


def separation_text(found: Separation) -> str:
    gini, ks = ("n/a" if value != value else f"{value:.3f}" for value in (found.gini, found.ks))
    return f"Gini {gini}, KS {ks}"


def cutoff_rows(found: Separation) -> list[list[str]]:
    """The headings, then a row for each cut-off."""
    rows = [["cut-off", "selected", "rightly", "caught", "wrongly selected", "missed", "errors", "cost per case"]]
    for cutoff, row in found.cutoffs.iterrows():
        shares = ["n/a" if share != share else percent(share) for share in row[["selected", "precision", "recall"]]]
        counts = [f"{count:,.0f}" for count in row[["false_positives", "false_negatives"]]]
        name = f"{('→ ' if row['in_use'] else '')}{rounded(cutoff, 6)}"
        rows.append([name, *shares, *counts, f"{row['error_rate']:.1%}", f"{row['cost']:#,.3g}".rstrip(".")])
    return rows


def stability_rows(table: pd.DataFrame) -> list[list[str]]:
    """Of a long model, the steadiest lines and the least steady."""
    rows = [[printable(row.term), row.kind, percent(row.share), percent(row.any_kind)] for row in table.itertuples()]
    if len(rows) > MOST_LINES:
        rows[MOST_LINES // 2 : -MOST_LINES // 2] = [[f"{len(rows) - MOST_LINES:,} more", "", "", ""]]
    return [["column", "as", "folds", "folds, in any way"], *rows]
