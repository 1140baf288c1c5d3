"""One card under edit: its rows, their fit to the table, and saving."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.options import Options, takes
from glasswood.editing.edits import find_edits
from glasswood.editing.entries import Entry
from glasswood.editing.plan import Plan, point_fields, with_card_codes, with_new_blocks, with_new_values
from glasswood.editing.written import Written
from glasswood.editor.changes import Cells, Change, Changer
from glasswood.editor.journal import Journal, read_journal
from glasswood.editor.view import Viewer
from glasswood.errors import GlasswoodError
from glasswood.models.model import Model
from glasswood.models.phrases import label
from glasswood.output import together
from glasswood.report.refitting import change_lines, gain_lines
from glasswood.scoring.metrics import Tested, metrics_for
from glasswood.workflows.card_table import following, prepare_for, taken_in_as
from glasswood.workflows.refit import REFIT_OPTIONS, card_entrant, refit
from glasswood.workflows.refitting import Refitting

LIVE_METRICS = ("log_loss", "auc", "rmse")


class WouldReplace(GlasswoodError):
    """Saving needs the analyst's word first."""


@dataclass(frozen=True)
class Fitted:
    written: Written
    plan: Plan
    scores: dict[str, float]
    answers: np.ndarray


class Session:
    def __init__(self, model: Model, table: pd.DataFrame, path: Path, keywords: dict[str, Any]) -> None:
        """`path` is the model's file, and `keywords` are for `refit`."""
        self._table = table
        self._path = path
        self._keywords = keywords
        self._first = Written.read(model)
        source = self._first.source
        if source is None:
            raise GlasswoodError("This card is too long to edit. Fit one with a smaller max_size.")
        options = _options(**keywords)
        intake = taken_in_as(table, source, options)
        target = source.target.name
        prepared = prepare_for(self._first, intake, target, following(options, source, target, intake.frame))
        self._data = with_card_codes(prepared.data, self._first)
        self._decision = source.decision
        known = metrics_for(self._data, source.decision)
        self._metrics = {key: known[key] for key in LIVE_METRICS if key in known}
        self._journal_path = path.with_name(f"{path.name}.edits.json")
        fresh = Journal(source.fingerprint, [[entry.cells for entry in self._first.entries]])
        self._journal = read_journal(self._journal_path, fresh)
        self._original = self._fit(fresh.rows)
        self._fitted = self._fit(self._journal.rows) if self._journal.current else self._original
        self._outcome, outcomes = self._shown_outcome()
        self._viewer = Viewer(self._data, outcomes)

    @property
    def version(self) -> int:
        return self._journal.version

    def change(self, change: Change) -> None:
        parts = {part.title: part for part in self._fitted.plan.parts}
        fitted = self._fit(Changer(self._journal.rows, parts, self._data).changed(change))
        self._go_to(self._journal.after([entry.cells for entry in fitted.written.entries]), fitted)

    def step(self, by: int) -> None:
        """Undo or redo."""
        journal = self._journal.stepped(by)
        self._go_to(journal, self._fit(journal.rows))

    def _go_to(self, journal: Journal, fitted: Fitted) -> None:
        journal.write(self._journal_path)
        self._journal = journal
        self._fitted = fitted

    def _fit(self, rows: list[Cells]) -> Fitted:
        entries = [
            Entry({field: text for field, text in row.items() if text}, {"band": "{}"}, _name(row)) for row in rows
        ]
        data = self._data
        written = with_new_blocks(self._first.edited(entries), data)
        has_edits = bool(find_edits(written, None))
        if has_edits:
            written = with_new_values(written, data)
        learner = card_entrant("after", written, data, keep_points=not has_edits).estimator
        data = with_card_codes(data, written)
        plan = learner.settled(data)
        outputs = learner.model_of(plan, data).encoded_outputs(data.matrix)
        decided = None if data.target.is_numeric else self._decision.decide(outputs)
        tested = Tested(data.y, np.zeros(len(data), np.intp), outputs, decided, None, data.uneven_weights)
        scores = {key: metric.overall(tested) for key, metric in self._metrics.items()}
        return Fitted(written, plan, scores, outputs[:, 0] if decided is None else decided)

    def _shown_outcome(self) -> tuple[str, np.ndarray | None]:
        data = self._data
        target = data.target
        if target.is_numeric:
            return "mean", data.y
        if len(target.classes) > 2 and not target.is_ordinal:
            return "", None
        assert self._original.plan.scale
        headed = target.order[-1] if target.is_ordinal else int(self._original.plan.scale.side > 0)
        return label(target.classes[headed]), 1.0 * (data.y == headed)

    def state(self) -> dict[str, Any]:
        """All that the page shows."""
        fitted = self._fitted
        data = self._data
        blocked = {part.margins[0].column for part in fitted.plan.parts if len(part.margins) == 1}
        scores = [
            [metric.title, metric.text(self._original.scores[key]), metric.text(fitted.scores[key])]
            for key, metric in self._metrics.items()
        ]
        return {
            "version": self.version,
            "target": data.target.name,
            "outcome": self._outcome,
            "is_numeric": data.target.is_numeric,
            "point_names": point_fields(data),
            "start": fitted.plan.start.round(4).tolist(),
            "parts": [self._viewer.part(part, fitted.plan) for part in fitted.plan.parts],
            "spare": [data.schema.columns[index].name for index in data.usable.tolist() if index not in blocked],
            "scores": scores,
            "n_rows": len(data),
            "n_changed": int(np.count_nonzero(fitted.answers != self._original.answers)),
            "edits": [edit.text for edit in find_edits(fitted.written, None)],
            "can_undo": self._journal.current > 0,
            "can_redo": self._journal.current < len(self._journal.states) - 1,
            "name": f"{self._path.stem}-edited.gw",
        }

    def _refitted(self, reason: str = "") -> Refitting:
        has_edits = bool(find_edits(self._fitted.written, None))
        card = pd.DataFrame(self._journal.rows)
        return refit(card, self._table, keep_points=not has_edits, reason=reason or None, **self._keywords)

    def test(self) -> list[str]:
        result = self._refitted()
        return [*gain_lines(result), *change_lines(result, n_listed=0), *result.notes]

    def save(self, name: str, reason: str, *, may_replace: bool) -> list[Path]:
        """The model and its report, beside the first model."""
        if Path(name).name != name or not name.endswith(".gw") or not name.isprintable():
            raise GlasswoodError("Give a file's name that ends in .gw, without a folder.")
        paths = [self._path.with_name(name), self._path.with_name(name).with_suffix(".html")]
        taken = [path.name for path in paths if path.exists()]
        if taken and not may_replace:
            raise WouldReplace(f"Replace {' and '.join(taken)}?")
        result = self._refitted(reason)
        with together():
            return [result.save(paths[0]), result.report(paths[1])]


@takes(*REFIT_OPTIONS)
def _options(*, options: Options) -> Options:
    return options


def _name(row: Cells) -> str:
    """What a message calls the row."""
    return f"{row.get('column', '')} [{row.get('band', '')}]"
