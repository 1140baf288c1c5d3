"""Criterion validity on held-out rows, and the gain from adding predictors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from glasswood.common.arguments import as_list
from glasswood.common.options import FoldOptions, Options, RunOptions, TableOptions, takes
from glasswood.common.plain import plain
from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split
from glasswood.data.frames import require_columns
from glasswood.data.inference import infer
from glasswood.data.intake import Intake, take_in
from glasswood.errors import GlasswoodError
from glasswood.experiment.crossvalidation import join_folds, steady_arithmetic
from glasswood.experiment.entrants import make_entrants
from glasswood.experiment.giveaway import weigh_giveaway
from glasswood.experiment.preparation import Finding, Prepared, prepare
from glasswood.experiment.resampling import USUAL_FOLDS, by_folds
from glasswood.experiment.run import Run
from glasswood.learners.design import learn_features
from glasswood.scoring.added_terms import AddedTerms, added_terms
from glasswood.scoring.estimates import gain_estimate, score_estimate
from glasswood.scoring.intervals import Estimate, Folds, Z, interval_names
from glasswood.scoring.metrics import Metric, Tested

LEAST_ROWS = 20
LEAST_TESTED = 4
"""In each fold."""
BY_CHANCE = {"r": 0.0, "r2": 0.0, "auc": 0.5}
"""Each score of a model that knows nothing."""
LOW_END_SHARE = 0.25
"""Of a gain. From a low end this high, equal margins serve as well as the test's, and assume less."""
MOST_TEST_CELLS = 20_000_000
"""Rows times terms. The classical test holds its design in memory several times over."""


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
    test: AddedTerms | None = None
    """The classical test of the added predictors in a linear model, on all rows."""
    giveaway: str | None = None
    """The predictors that may give the answer away, with the correlation without them."""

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
        return plain(vars(self) | {"test": self.test and self.test._asdict()})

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
    entrants = [each.fed_from(full) for each in make_entrants([learner], full.task, run.experiment.seed)]
    if (feeding := entrants[-1].feeding) and feeding.remark:
        run.findings.append(Finding("settings", f"{entrants[-1].name} {feeding.remark}."))
    second = run.experiment.metrics["r2" if full.task == "regression" else "auc"]

    tested = {}
    with run.started(entrants, len(sets) * len(run.splits)) as runner:
        for name, own in sets.items():
            entrant = entrants[-1] if own.data.has_inputs else entrants[0]
            found, failures = runner.on(own).cross_validate([entrant], run.splits)
            if failures:
                raise GlasswoodError(f"{entrant.name} has no score: {failures[entrant.name]}. Try another --learner.")
            tested[name] = found[0].tested
        giveaway = weigh_giveaway(run, runner, entrants[-1], quote=partial(_correlation_text, run))
    correlations = {name: _correlation_values(own, full, run.splits) for name, own in tested.items()}
    rows = {
        name: {"r": _correlation(correlations[name], run.folds), second.key: score_estimate(second, own, run.folds)}
        for name, own in tested.items()
    }
    test = None
    if added:
        test = _classical_test(sets["base"].data, full.data)
        # Another learner's gain need not be one that a linear model can see, nor the other way round.
        p_value = test.p_value if test and getattr(entrants[-1].estimator, "key", None) == "linear" else None
        gains = _gains(correlations, tested, second, run.folds)
        rows["gain"] = {
            key: _with_tested_ends(own, rows["full"][key], BY_CHANCE[key], p_value) for key, own in gains.items()
        }
    table = pd.DataFrame.from_dict({name: _columns(own) for name, own in rows.items()}, orient="index").rename_axis(
        "predictors"
    )
    notes = [each.text for each in run.findings if each.topic != "identifier" or {*each.columns} & {*base, *added}]
    caution = giveaway.text if giveaway else None
    return Validity(
        target, base, added, entrants[-1].name, len(full.data), run.resampling.text, table, notes, test, caution
    )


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

    def prepared(predictors: list[str], like: Prepared | None = None) -> Prepared:
        exclude = [name for name in frame if name not in (*predictors, target)]
        table = replace(options.table, task=task, kinds=kinds, exclude=exclude)
        return prepare(replace(intake, frame=frame), target, replace(options, table=table), like)

    full = prepared(base + added)
    return {"base": prepared(base, full), "full": full} if added else {"base": full}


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


def _correlation_text(run: Run, tested: Tested) -> str:
    return f"r {_correlation(_correlation_values(tested, run.prepared, run.splits), run.folds).value:.3f}"


def _correlation(values: np.ndarray, folds: Folds) -> Estimate:
    """On Fisher's scale, where errors are even."""
    value, _, high = folds.estimate(values)
    if abs(value) >= 1 - 1e-9:
        return Estimate(value, value, value)
    # Folds whose models learned nothing agree all too well, so the margin is at least a plain correlation's.
    least = Z / np.sqrt(max(folds.is_first_test.sum() - 3, 1))
    margin = np.fmax((high - value) / (1 - value**2), least)
    # A value under 0 is nearly always bad luck, so the upper end is no lower than it would be for 0.
    ends = np.tanh(np.arctanh([value, max(value, 0)]) + np.array([-margin, margin]))
    return Estimate(value, *ends.tolist())


def _gains(
    correlations: dict[str, np.ndarray], tested: dict[str, Tested], second: Metric, folds: Folds
) -> dict[str, Estimate]:
    return {
        "r": folds.estimate(correlations["full"] - correlations["base"]),
        second.key: gain_estimate(second, tested["full"], tested["base"], folds),
    }


def _with_tested_ends(gain: Estimate, full: Estimate, by_chance: float, p_value: float | None) -> Estimate:
    """The gain with a low end that is above zero when the classical test, if it applies, finds a gain.

    A gain grows as the square of an effect, so its error shrinks with it. Equal margins ignore that, and need twice
    the effect to clear zero. The test's own margin on the effect is therefore squared.
    """
    # A base that does worse than chance is unlucky, and merely undoing that is no gain.
    low = min(gain.low, full.low - by_chance)
    if p_value is not None and gain.value > 0 and (z := -ndtri(p_value / 2)) > Z:
        squared = min(gain.value, full.value - by_chance) * (1 - Z / z) ** 2
        low = max(low, min(squared, gain.value * LOW_END_SHARE))
    # Held-out rows overstate the harm of a useless term in a linear model, so the upper end is as for no gain.
    high = gain.high - min(gain.value, 0) if p_value is not None else gain.high
    return Estimate(gain.value, float(low), high)


def _classical_test(base: Dataset, full: Dataset) -> AddedTerms | None:
    """Groups are its clusters. In time order, each period has its own level, and enough periods are clusters too."""
    features = [learn_features(each) if len(each.usable) else None for each in (base, full)]
    if features[1] is None or len(features[1]) * len(full) > MOST_TEST_CELLS:
        return None
    known = features[0].scaled(base.matrix) if features[0] else np.empty((len(base), 0))
    rows = np.arange(len(full))
    folds = join_folds([(rows, rows)], full)
    clusters = full.groups
    if folds.periods is not None:
        known = np.column_stack([known, folds.periods[:, None] == np.unique(folds.periods)])
        if clusters is None and folds.has_many_periods:
            clusters = folds.periods
    with steady_arithmetic():
        return added_terms(known, features[1].scaled(full.matrix), full.y, clusters)


def _columns(estimates: dict[str, Estimate]) -> dict[str, float]:
    return {column: value for key, own in estimates.items() for column, value in own.columns(key).items()}
