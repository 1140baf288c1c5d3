"""Criterion validity on held-out rows, and the gain from adding predictors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list
from glasswood.common.options import FoldOptions, Options, RunOptions, TableOptions, takes
from glasswood.common.plain import plain
from glasswood.data.columns import is_identifier
from glasswood.data.folds import Split
from glasswood.data.frames import require_columns
from glasswood.data.inference import infer
from glasswood.data.intake import Intake, take_in
from glasswood.errors import GlasswoodError
from glasswood.experiment.entrants import make_entrants
from glasswood.experiment.preparation import Prepared, prepare
from glasswood.experiment.resampling import USUAL_FOLDS, by_folds
from glasswood.experiment.run import Run
from glasswood.scoring.intervals import Estimate, Folds, Z, interval_names
from glasswood.scoring.metrics import Tested

LEAST_ROWS = 20
LEAST_TESTED = 4
"""In each fold."""
BY_CHANCE = {"r": 0.0, "r2": 0.0, "auc": 0.5}
"""Each score of a model that knows nothing."""


@dataclass(frozen=True, repr=False, eq=False)
class Validity:
    target: str
    predictors: list[str]
    added: list[str]
    learner: str
    n_rows: int
    validation: str
    table: pd.DataFrame
    """The rows "base" and, if predictors were added, "full" and "gain". Scores are r, and r2 or auc."""
    notes: list[str]

    @property
    def r(self) -> Estimate:
        """With all predictors, the added ones too."""
        return self._estimate("full" if self.added else "base")

    @property
    def gain(self) -> Estimate | None:
        """In r."""
        return self._estimate("gain") if self.added else None

    def _estimate(self, row: str) -> Estimate:
        return Estimate(*self.table.loc[row, interval_names("r")].tolist())

    def to_dict(self) -> dict[str, Any]:
        return plain(vars(self))

    def __repr__(self) -> str:
        from glasswood.report.validity import validity_text

        return validity_text(self)


@takes(TableOptions, FoldOptions, RunOptions)
def validity(
    data: Any,
    target: str,
    predictors: str | Sequence[str] | None = None,
    *,
    add: str | Sequence[str] = (),
    learner: Any = "linear",
    options: Options,
) -> Validity:
    """How well held-out predictions correlate with the target, and what `add` gains on the same folds.

    target: A number, an ordered rating or two classes.
    predictors: The base set. By default, every column that has no other role.
    learner: A key or a scikit-learn estimator.

    >>> from glasswood import demo_loans
    >>> validity(demo_loans(1000), "repaid", "age", add=["income", "account"]).gain.low > 0
    True
    """
    intake = take_in(data, options.table.kinds)
    added = list(dict.fromkeys(as_list(add)))
    base = _base_predictors(intake.frame, target, predictors, added, options.table)
    sets = _prepared_sets(intake, target, base, added, options)
    full = sets["full" if added else "base"]
    _require_enough(full)
    n_folds = min(options.folds.or_else(USUAL_FOLDS), len(full.data) // LEAST_TESTED)
    run = Run(full, by_folds(full, n_folds, options.folds.repeats, options.run.seed), options)
    entrants = make_entrants([learner], full.task, run.experiment.seed)
    second = run.experiment.metrics["r2" if full.task == "regression" else "auc"]

    values = {}
    with run.started(entrants, len(sets) * len(run.splits)) as runner:
        for name, own in sets.items():
            entrant = entrants[-1] if own.data.has_inputs else entrants[0]
            found, failures = runner.on(own).cross_validate([entrant], run.splits)
            if failures:
                raise GlasswoodError(f"{entrant.name} has no score: {failures[entrant.name]}. Try another --learner.")
            tested = found[0].tested
            values[name] = {"r": _correlation_values(tested, full, run.splits), second.key: second.row_values(tested)}
    rows = {name: _row(own, run.folds, is_gain=False) for name, own in values.items()}
    if added:
        gains = {key: own - values["base"][key] for key, own in values["full"].items()}
        rows["gain"] = _row(gains, run.folds, is_gain=True)
        # A base that does worse than chance is unlucky, and merely undoing that is no gain.
        for key in gains:
            low = f"{key}_low"
            rows["gain"][low] = min(rows["gain"][low], rows["full"][low] - BY_CHANCE[key])
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("predictors")
    notes = [each.text for each in run.findings if each.topic != "identifier" or {*each.columns} & {*base, *added}]
    return Validity(target, base, added, entrants[-1].name, len(full.data), run.resampling.text, table, notes)


def _base_predictors(
    frame: pd.DataFrame, target: str, predictors: str | Sequence[str] | None, added: list[str], table: TableOptions
) -> list[str]:
    roles: dict[Any, str] = dict.fromkeys(as_list(table.exclude), "left out")
    roles |= {table.group: "the group", table.time: "the time", target: "the target"}
    rest = [name for name in frame if name not in roles and name not in added]
    base = rest if predictors is None else list(dict.fromkeys(as_list(predictors)))
    require_columns(frame, [target], "the target")
    require_columns(frame, as_list(table.exclude), "to leave out")
    require_columns(frame, base + added, "a predictor")
    for name in base + added:
        if role := roles.get(name, "added" if name in base and name in added else None):
            raise GlasswoodError(f"{name!r} is {role}, so it cannot also be among the predictors. Drop it from one.")
    return base


def _prepared_sets(
    intake: Intake, target: str, base: list[str], added: list[str], options: Options
) -> dict[str, Prepared]:
    """The same rows and groups with the "base" predictors and, if some are added, with the "full" set."""
    kinds = dict(options.table.kinds or {})
    frame, task = _with_criterion(intake.frame, target, kinds.pop(target, None))
    if options.table.task not in (None, task):
        raise GlasswoodError(f"{target!r} is a criterion for {task}, not for {options.table.task}. Leave out --task.")

    def prepared(exclude: list[str], group: str | bool | None) -> Prepared:
        table = replace(options.table, task=task, kinds=kinds, exclude=exclude, group=group)
        return prepare(replace(intake, frame=frame), target, replace(options, table=table))

    # Identifiers are never read by a model, but one that repeats must still group the folds.
    unused = [name for name in frame if name not in (*base, *added, target) and not is_identifier(frame, name, kinds)]
    full = prepared([*unused, *as_list(options.table.exclude)], options.table.group)
    if not added:
        return {"base": full}
    return {
        "base": prepared([name for name in frame if name not in (*base, target)], full.group or False),
        "full": full,
    }


def _with_criterion(frame: pd.DataFrame, target: str, kind: Any) -> tuple[pd.DataFrame, str]:
    """Ratings are amounts here, whether they are written as numbers or as ordered words."""
    kind = kind or ("number" if frame[target].dtype.kind in "fiu" else None)
    (column,), (numbers,) = infer(frame[[target]], {target: kind} if kind else None)
    n_values = pd.Series(numbers).nunique()
    if column.kind in ("number", "ordered") and n_values > 2:
        return frame.assign(**{target: numbers}), "regression"
    if n_values != 2:
        raise GlasswoodError(
            f"A correlation needs a target that is a number, an ordered rating or two classes, and {target!r} has "
            f'{frame[target].nunique():,} values in no known order. State one: --kind "{target}=low<middle<high" '
            "(Python: kinds=)."
            if frame[target].nunique() > 1
            else f"The target {target!r} does not vary, so nothing can correlate with it. Check the column."
        )
    return frame, "classification"


def _require_enough(prepared: Prepared) -> None:
    if len(prepared.data) < LEAST_ROWS:
        raise GlasswoodError(f"A held-out correlation needs {LEAST_ROWS} rows, and there are {len(prepared.data)}.")
    if not prepared.data.has_inputs:
        texts = [each.text for each in prepared.findings]
        raise GlasswoodError(" ".join(["No predictor is left to learn from. Name some with --predictors.", *texts]))


def _correlation_values(tested: Tested, prepared: Prepared, splits: Sequence[Split]) -> np.ndarray:
    """The correlation plus each row's influence on it, like the row values of any other score.

    A fold with high outcomes leaves low ones to train on, which would make noise correlate negatively. So each
    prediction is taken from its own training mean. In time order, both sides are taken from their period's mean.
    """
    predicted = pd.Series(tested.outputs[:, -1])
    actual = pd.Series(tested.y, dtype=float)
    by_fold = predicted.groupby(tested.folds)
    if prepared.time is None:
        origins = np.array([prepared.data.y[train].mean() for train, _ in splits])[tested.folds]
    else:
        origins = by_fold.transform("mean")
        actual = actual - actual.groupby(tested.folds).transform("mean")
    # A constant tells no rows apart, though smoothing may set it a little off the training mean.
    is_flat = by_fold.transform("max") == by_fold.transform("min")
    departures = predicted - origins
    departures[is_flat & (departures.abs() < 0.1 * actual.std())] = 0
    if not (departures.std() and actual.std()):
        return np.zeros(len(actual))
    first, second = (((each - each.mean()) / each.std(ddof=0)).to_numpy() for each in (departures, actual))
    r = np.mean(first * second)
    return r + first * second - r * (first**2 + second**2) / 2


def _row(values: dict[str, np.ndarray], folds: Folds, *, is_gain: bool) -> dict[str, float]:
    row: dict[str, float] = {}
    for key, own in values.items():
        value, low, high = folds.estimate(own)
        if key == "r" and not is_gain and abs(value) < 1 - 1e-9:
            # On Fisher's scale, where errors are even. Folds whose models learned nothing agree all too well, so the
            # margin is at least that of a plain correlation on as many rows.
            least = Z / np.sqrt(max(len(np.unique(folds.rows)) - 3, 1))
            margin = np.fmax((high - value) / (1 - value**2), least)
            # A value under 0 is nearly always bad luck, so the upper end is no lower than it would be for 0.
            low, high = np.tanh(np.arctanh([value, max(value, 0)]) + np.array([-margin, margin]))
        elif not is_gain:
            low, high = np.clip([low, high], 0 if key == "auc" else -np.inf, 1)
        row |= Estimate(value, float(low), float(high)).columns(key)
    return row
