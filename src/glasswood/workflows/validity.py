"""Criterion validity on held-out rows, and the gain from adding predictors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list, require_count
from glasswood.common.plain import plain
from glasswood.common.progress import progress_bar
from glasswood.data.columns import is_identifier
from glasswood.data.folds import Split
from glasswood.data.frames import as_frame, require_columns
from glasswood.data.inference import Kinds, infer
from glasswood.errors import GlasswoodError
from glasswood.experiment.crossvalidation import Experiment, join_folds, steady_arithmetic
from glasswood.experiment.entrants import make_entrants
from glasswood.experiment.preparation import Prepared, prepare
from glasswood.experiment.resampling import by_folds
from glasswood.scoring.decision import make_policy
from glasswood.scoring.intervals import Estimate, Folds, Z, interval_names
from glasswood.scoring.metrics import Tested

LEAST_ROWS = 20
LEAST_TESTED = 4
"""In each fold."""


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


def validity(
    data: Any,
    target: str,
    predictors: str | Sequence[str] | None = None,
    *,
    add: str | Sequence[str] = (),
    learner: Any = "linear",
    exclude: str | Sequence[str] = (),
    kinds: Kinds | None = None,
    folds: int = 10,
    repeats: int = 1,
    group: str | bool | None = None,
    time: str | None = None,
    seed: int = 0,
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> Validity:
    """How well held-out predictions correlate with the target, and what `add` gains on the same folds.

    target: a number, an ordered rating or two classes.
    predictors: the base set. By default, every column that has no other role.
    learner: a key or a scikit-learn estimator.
    exclude, kinds, folds, repeats, group, time: as for `compare`.

    >>> from glasswood import demo_loans
    >>> validity(demo_loans(1000), "repaid", "age", add=["income", "account"]).gain.low > 0
    True
    """
    frame, kinds, added = as_frame(data)[0], dict(kinds or {}), list(dict.fromkeys(as_list(add)))
    roles = dict.fromkeys(as_list(exclude), "left out") | {group: "the group", time: "the time", target: "the target"}
    rest = [name for name in frame if name not in roles and name not in added]
    base = rest if predictors is None else list(dict.fromkeys(as_list(predictors)))
    require_columns(frame, [target], "the target")
    require_columns(frame, as_list(exclude), "to leave out")
    require_columns(frame, base + added, "a predictor")
    for name in base + added:
        if role := roles.get(name, "added" if name in base and name in added else None):
            raise GlasswoodError(f"{name!r} is {role}, so it cannot also be among the predictors. Drop it from one.")
    frame, task = _with_criterion(frame, target, kinds.pop(target, None))
    # Identifiers are never read by a model, but one that repeats must still group the folds.
    unused = [name for name in frame if name not in (*base, *added, target) and not is_identifier(frame, name, kinds)]
    settings: dict[str, Any] = {"task": task, "kinds": kinds, "time": time}
    full = prepare(frame, target, exclude=[*unused, *as_list(exclude)], group=group, **settings)
    sets = {"base": full}
    if added:
        left_out = [name for name in frame if name not in (*base, target)]
        sets = {"base": prepare(frame, target, exclude=left_out, group=full.group or False, **settings), "full": full}
    _require_enough(full)
    asked = min(require_count("folds", folds, 2), len(full.data) // LEAST_TESTED)
    resampling = by_folds(full, asked, repeats, require_count("seed", seed, 0))
    splits, joined = resampling.splits, join_folds(resampling.splits, full.data)
    experiment = Experiment.on(full, make_policy(full.data, None, None, None, None), None, seed, n_jobs)
    baseline, *others = make_entrants([learner], task, seed)
    entrant, values = (others or [baseline])[0], {}
    second = experiment.metrics["r2" if task == "regression" else "auc"]
    with progress_bar(len(sets) * len(splits), progress) as advance, steady_arithmetic():
        for name, own in sets.items():
            runner = entrant if own.data.has_inputs else baseline
            found, failures = replace(experiment, prepared=own).cross_validate([runner], splits, advance)
            if failures:
                raise GlasswoodError(f"{runner.name} has no score: {failures[runner.name]}. Try another --learner.")
            tested = found[0].tested
            values[name] = {"r": _correlation_values(tested, full, splits), second.key: second.row_values(tested)}
    if added:
        values["gain"] = {key: own - values["base"][key] for key, own in values["full"].items()}
    rows = {name: _row(own, joined, is_gain=name == "gain") for name, own in values.items()}
    if added:
        # A base that does worse than chance is unlucky, and merely undoing that is no gain.
        for key, chance in (("r", 0), (second.key, 0.5 * (second.key == "auc"))):
            rows["gain"][f"{key}_low"] = min(rows["gain"][f"{key}_low"], rows["full"][f"{key}_low"] - chance)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("predictors")
    findings = [*full.findings, *resampling.findings]
    notes = [each.text for each in findings if each.topic != "identifier" or {*each.columns} & {*base, *added}]
    return Validity(target, base, added, entrant.name, len(full.data), resampling.text, table, notes)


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
    predicted, actual = pd.Series(tested.outputs[:, -1]), pd.Series(tested.y, dtype=float)
    by_fold = predicted.groupby(tested.folds)
    if prepared.time is None:
        origins = np.array([prepared.data.y[train].mean() for train, _ in splits])[tested.folds]
    else:
        origins, actual = by_fold.transform("mean"), actual - actual.groupby(tested.folds).transform("mean")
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
