"""A saved model on later rows: is it as good as it was, and are the rows like those that it learned from?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.codes import decoded
from glasswood.data.dataset import Dataset
from glasswood.data.encoding import distinct_levels
from glasswood.data.intake import take_in
from glasswood.data.schema import Schema
from glasswood.errors import GlasswoodError
from glasswood.models.model import Model, frozen
from glasswood.models.outcomes import actual_outcomes, outcome_column, outcome_weights, with_cases_written_out
from glasswood.models.phrases import counted, percent, printable
from glasswood.models.record import HeldOut, Record
from glasswood.monitoring.drift import MODERATE
from glasswood.monitoring.drift_counts import Survey
from glasswood.monitoring.evaluation import Evaluation
from glasswood.monitoring.gates import psi_failures, score_failures
from glasswood.monitoring.segments import segments
from glasswood.scoring.cutoffs import separation
from glasswood.scoring.diagnostics import calibration, claims
from glasswood.scoring.estimates import score_estimate
from glasswood.scoring.intervals import LEAST_ROWS_FOR_A_VERDICT, Estimate, Folds, interval_names, mean_of_rows
from glasswood.scoring.metrics import Metric, Tested, metrics_for

_NO_ESTIMATE = Estimate(np.nan, np.nan, np.nan)


def evaluate(
    model: Any,
    table: Any,
    target: str | None = None,
    *,
    by: str | None = None,
    period: str | None = None,
    max_psi: float | None = None,
    max_drop: Mapping[str, float] | None = None,
) -> Evaluation:
    """Hold a model's scores on these rows, and the rows themselves, against those of training.

    target: the column of actual outcomes; by default the one of training. Without it, only drift is measured.
    by, period: a column to part the rows by. Dates go by "day", "week", "month", "quarter" or "year", as suits them.
    max_psi: fail if the stability index of the score or of a column is above this.
    max_drop: fail if a score is so much worse than at training, as {"auc": 0.05}.

    >>> import glasswood as gw
    >>> loans = gw.demo_loans()
    >>> model = gw.train("repaid", loans[:1000], "linear")
    >>> evaluate(model, loans[1000:], max_psi=0.25).passed
    True
    """
    whole = frozen(model)
    model = whole.without_rules
    record = whole.record or Record()
    notes: list[str] = []
    table = with_cases_written_out(whole, table, notes)
    # The model matches its own columns and classes to those of training.
    intake = take_in(table, only={by, record.group} - {model.target.name})
    given = intake.frame
    notes += [printable(note) for note in intake.notes]
    if not len(given):
        raise GlasswoodError("The table has no rows to evaluate.")
    if period and by is None:
        raise GlasswoodError("A period needs a column of dates: --by (Python: by=).")
    frame = whole.aligned(table)
    known = next((column for column in model.schema.given if column.name == by), None)
    parted = decoded(given, [known] if known else [], model.codes)
    segment, names = (None, []) if by is None else segments(parted, by, period, known)
    survey = Survey(model, frame, segment, max(len(names), 1))

    y = actual_outcomes(model, given, target, notes, for_limit=bool(max_drop))
    weights = outcome_weights(model, given, y, notes)
    rows = np.flatnonzero(~np.isnan(y) & (True if weights is None else weights > 0))
    learned = _tested(model, y, survey.outputs, weights, rows)
    tested = _tested(whole, y, whole.outputs(frame), weights, rows) if whole.overrides else learned
    groups = _groups(given, record, rows)
    metrics = _metrics(model, tested) if len(rows) else {}
    scores = _scores(metrics, tested, groups, record.held_out) if len(rows) else None
    if whole.overrides:
        notes.append(_rules_note(whole, frame, learned))
    notes += _what_is_not_stored(whole.record, bool(len(rows)))

    drift = survey.table()
    positive = model.decision.positive
    score_drift = survey.shift(None) if record.score else None
    failures = psi_failures(max_psi, score_drift, drift) + score_failures(max_drop or {}, metrics, scores)
    before = record.held_out and pd.DataFrame(record.held_out.calibration, columns=["predicted", "observed", "cases"])
    auc = scores.loc["auc", "now"] if scores is not None and "auc" in metrics else np.nan
    return Evaluation(
        model=whole,
        n_rows=len(given),
        n_scored=len(rows),
        metrics=metrics,
        scores=scores,
        calibration=calibration(learned, positive) if len(rows) else None,
        training_calibration=before,
        bias=_bias(learned, positive, groups) if len(rows) else None,
        separation=None if np.isnan(auc) else separation(tested, model.decision, auc),
        score_drift=score_drift,
        drift=drift,
        unchecked=_unchecked(model, given, drift, target),
        unseen=survey.unseen,
        score_bins=survey.score_bins(),
        bins=survey.bins(),
        by=by,
        segments=None if segment is None else _by_segment(survey, segment, names, metrics, tested, rows),
        notes=notes,
        failures=None if max_psi is None and not max_drop else failures,
    )


def _unchecked(model: Model, given: pd.DataFrame, drift: pd.DataFrame, target: str | None) -> list[str]:
    columns = model.schema.columns
    checked = set(drift.index)
    checked |= {columns[model.schema.source(at)].name for at, column in enumerate(columns) if column.name in checked}
    checked |= {target, model.target.name, outcome_column(model)[0], model.record.counts if model.record else None}
    return [str(name) for name in given.columns if name not in checked]


def _groups(frame: pd.DataFrame, record: Record, rows: np.ndarray) -> np.ndarray | None:
    """Rows that were kept in one fold are not independent, which widens the intervals."""
    if record.group is None or record.group not in frame:
        return None
    codes = distinct_levels(frame[record.group])[0]
    return np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)[rows]


def _tested(model: Model, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray | None, rows: np.ndarray) -> Tested:
    if len(rows) < len(y):
        y = y[rows]
        outputs = outputs[rows]
        weights = None if weights is None else weights[rows]
    one_fold = np.zeros(len(y), np.int8)
    if model.target.is_numeric:
        return Tested(y, one_fold, outputs, weights=weights)
    costs = None if model.decision.costs is None else np.array(model.decision.costs)
    return Tested(y.astype(np.intp), one_fold, outputs, model.decision.decide(outputs), costs, weights)


def _metrics(model: Model, tested: Tested) -> dict[str, Metric]:
    data = Dataset(Schema(()), model.target, np.empty((0, len(tested.y))), tested.y, tested.relative_weights)
    return metrics_for(data, model.decision)


def _scores(
    metrics: dict[str, Metric], tested: Tested, groups: np.ndarray | None, held_out: HeldOut | None
) -> pd.DataFrame:
    rows = {}
    folds = Folds.of_one_test(len(tested.y), groups)
    for key, metric in metrics.items():
        now = score_estimate(metric, tested, folds)
        before = Estimate(*np.array(held_out.scores.get(key, _NO_ESTIMATE) if held_out else _NO_ESTIMATE, float))
        rows[key] = (*now, *before, _verdict(metric, now, before, len(tested.y)))
    columns = [*interval_names("now"), *interval_names("training"), "verdict"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("metric")


def _verdict(metric: Metric, now: Estimate, before: Estimate, n_rows: int) -> str:
    """Both scores are estimates, so their margins combine."""
    if np.isnan(change := now.value - before.value):
        return "not compared"
    own, other = (now.high, before.low) if change < 0 else (now.low, before.high)
    margin = np.hypot(own - now.value, np.nan_to_num(other - before.value))
    if n_rows < LEAST_ROWS_FOR_A_VERDICT or np.isnan(margin):
        return "too few to tell"
    if abs(change) <= margin + 1e-6 * metric.scale:
        return "within chance"
    return "better" if (change > 0) == metric.higher_is_better else "worse"


def _bias(tested: Tested, positive: int, groups: np.ndarray | None) -> dict[str, float]:
    (predicted, observed) = claims(tested, positive)
    weights = tested.relative_weights
    means = float(predicted @ weights / len(weights)), float(observed @ weights / len(weights))
    gap = means[1] - means[0]
    _, low, high = mean_of_rows(gap + (observed - predicted - gap) * weights, groups)
    return {"predicted": means[0], "observed": means[1], "low": low, "high": high}


def _by_segment(
    survey: Survey, segment: np.ndarray, names: list[str], metrics: dict[str, Metric], tested: Tested, rows: np.ndarray
) -> pd.DataFrame:
    positive = survey.model.decision.positive
    n_rows = np.bincount(segment)
    table = []
    scored = segment[rows].astype(np.int16)
    parts = np.split(np.argsort(scored, kind="stable"), np.cumsum(np.bincount(scored, minlength=len(names)))[:-1])
    outputs = survey.outputs
    claimed = outputs[:, positive] if outputs.shape[1] == 2 else outputs.max(axis=1)
    mean_claims = np.bincount(segment, claimed) / n_rows
    for index, part in enumerate(parts):
        row: dict[str, Any] = {"rows": n_rows[index], "scored": len(part), "predicted": mean_claims[index]}
        if len(part):
            own = tested.take(part)
            means = (np.average(each, weights=own.weights) for each in claims(own, positive))
            row |= dict(zip(("predicted", "observed"), means, strict=True))
            row |= {key: metric.overall(own) for key, metric in metrics.items()}
        score = survey.shift(None, index)
        shifts = {name: survey.shift(name, index) for name in survey.counts}
        shifted = [name for name in shifts if shifts[name].clearly_exceeds(MODERATE)]
        shifted.sort(key=lambda name: -shifts[name].psi)
        table.append(row | {"psi": score.psi, "chance": score.chance, "shifted": shifted})
    columns = ["rows", "scored", "predicted", "observed", *metrics, "psi", "chance", "shifted"]
    return pd.DataFrame(table, pd.Index(names, name="segment"), columns)


def _rules_note(model: Model, frame: pd.DataFrame, learned: Tested) -> str:
    n_decided = sum(int(np.count_nonzero(model.deciding_rules(matrix))) for _, matrix in model.inputs.batches(frame))
    note = f"Policy rules decide {counted(n_decided, 'row')} ({percent(n_decided / len(frame))})."
    if not len(learned.y):
        return note
    metrics = _metrics(model, learned)
    metric = next(metrics[key] for key in ("cost", "accuracy", "rmse") if key in metrics)
    return (
        f"{note} The scores include them; without them, {metric.title} is {metric.text(metric.overall(learned))}. "
        "Calibration and drift are of the model alone."
    )


def _what_is_not_stored(record: Record | None, has_outcomes: bool) -> list[str]:
    if record is None:
        return [
            "This model holds no summaries of training, as no file of format 1 does, so drift and the scores at "
            "training cannot be compared. New levels and ranges are still checked. Train it again to get them."
        ]
    lacking = ["held-out scores"] if has_outcomes and not record.held_out else []
    lacking += ["spread of its scores on new rows"] if not record.score else []
    text = f"A plain fit holds out no rows, so this model has no {' and no '.join(lacking)} to compare with."
    return [f"{text} Models from compare and train have."] if lacking else []
