"""Tune one learner, fit it, and say what to expect of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.progress import progress_bar
from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split, three_parts
from glasswood.data.inference import Kinds
from glasswood.errors import GlasswoodError
from glasswood.experiment.crossvalidation import Candidate, Experiment, join_folds, steady_arithmetic
from glasswood.experiment.dask import spread
from glasswood.experiment.entrants import Entrant, make_entrants, panel_baselines
from glasswood.experiment.leakage import flattery
from glasswood.experiment.lineup import SCALE_SETTINGS, side_settings
from glasswood.experiment.policy_rules import rule_findings, ruled
from glasswood.experiment.preparation import Finding, Prepared, prepare_as_called
from glasswood.experiment.provenance import Provenance
from glasswood.experiment.resampling import Resampling, by_bootstrap, by_folds, by_three_parts
from glasswood.experiment.scores import score_table
from glasswood.experiment.stability import stability
from glasswood.experiment.tuning import Grid, Point, default_points, point_text, points
from glasswood.experiment.verdict import assess
from glasswood.learners.base import Learner
from glasswood.learners.design import learn_features
from glasswood.models.phrases import counted, named
from glasswood.scoring.cutoffs import separation
from glasswood.scoring.decision import Cost, make_policy
from glasswood.workflows.training import Training

ROWS_FOR_FEWER_FOLDS = 10_000
ROWS_FOR_ONE_SPLIT = 40_000
"""From here a quarter of the rows gives a steady score, at a third of the work."""
SCORECARD_OPTIONS = ("codes", "favourable", "points", *SCALE_SETTINGS)


def train(
    formula: str,
    data: Any,
    method: str | Learner = "scorecard",
    *,
    grid: Grid | None = None,
    settings: Mapping[str, Any] | None = None,
    metric: str | None = None,
    folds: int | None = None,
    repeats: int = 1,
    bootstrap: int | None = None,
    split: bool = False,
    group: str | bool | None = None,
    time: str | None = None,
    horizon: int | None = None,
    lag: str | Sequence[str] = (),
    lags: int = 1,
    weights: Any = None,
    select: int | None = None,
    task: str | None = None,
    kinds: Kinds | None = None,
    exclude: str | Sequence[str] = (),
    sentiment: str | Sequence[str] = (),
    cost: Cost | None = None,
    cutoff: float | None = None,
    select_top: float | None = None,
    positive: Any = None,
    favourable: Any = None,
    codes: Mapping[str, Sequence[float]] | None = None,
    rules: str | Sequence[str] = (),
    seed: int = 0,
    n_jobs: int | None = -1,
    scheduler: Any = None,
    progress: bool | None = None,
    **more_settings: Any,
) -> Training:
    """Choose a learner's settings by resampling, fit it, and score it on rows that the choice never saw.

    formula: such as "y ~ x + log(z)", or the name of the column to predict from all others.
    method: a learner's key, or an unfitted Glasswood learner.
    grid: the values to try for each setting; by default the learner's own small grid, and {} for none.
    settings: fixed settings. Those whose names `train` does not use itself may also be given as keywords.
    folds, repeats: cross-validation, by default 10 folds. A long table gets 5, and a very long one a single split.
    bootstrap: how many bootstraps to use in place of folds.
    split: fit on half the rows, choose on a quarter, fit on both, and score once on the last quarter.
    The other options are those of `compare`.

    >>> from glasswood import demo_loans
    >>> train("repaid ~ income + account", demo_loans(300), "cart", grid={"min_leaf": [5, 20]}).table.shape[0]
    2
    """
    given = {name: value for name, value in locals().items() if name in signature(train).parameters}
    del given["more_settings"]
    if not isinstance(formula, str):
        raise GlasswoodError('Give the formula first, then the table: train("y ~ x + z", data, method="linear").')
    if np.isscalar(cost):
        raise GlasswoodError(
            f"cost gives the price of each error. For a learner's own cost, give settings={{'cost': {cost!r}}}."
        )
    prepared = prepare_as_called(formula, given)
    rows = prepared.data
    experiment = Experiment.on(prepared, make_policy(rows, cost, cutoff, select_top, positive), metric, seed, n_jobs)
    resampling = _resampling(prepared, folds, repeats, bootstrap, split, experiment.seed)
    findings = [*prepared.findings, *resampling.findings, *rule_findings(rules, prepared, experiment.policy)]
    fixed = {**(settings or {}), **more_settings} | ({} if select is None else {"select": select})
    if codes:
        fixed["codes"] = codes
    baselines, entrant = _entrants(experiment, method, fixed, side_settings(rows, favourable, positive), grid, findings)
    trials = [replace(entrant.with_settings(point), name=str(index)) for index, point in enumerate(entrant.grid)]
    for trial in trials:
        trial.estimator.check_columns(rows)
    is_tuned, splits = len(trials) > 1, resampling.splits
    in_parts = resampling.is_three_parts
    scoring = splits[1:] if in_parts else splits
    n_tasks = (len(trials) * is_tuned + len(baselines) + 1) * len(scoring)

    with (
        spread(experiment, scheduler, [*baselines, entrant], splits) as running,
        progress_bar(n_tasks, progress) as advance,
        steady_arithmetic(),
    ):

        def tried(entrants: list[Entrant], on: list[Split]) -> list[Candidate]:
            candidates, failures = running.cross_validate(entrants, on, advance)
            for name, reason in failures.items():
                point = f" with {point_text(entrant.grid[int(name)])}" if name.isdecimal() else ""
                raise GlasswoodError(f"Cannot train {entrant.name}{point}; {reason}")
            return candidates

        without_twin, doubts = flattery(prepared, scoring, experiment.seed)
        findings += doubts
        tuning = splits[:1] if in_parts and is_tuned else scoring
        across = tried(trials, tuning) if is_tuned else []
        best = experiment.best(across) if is_tuned else 0
        # Where the tuning has seen the rows that score it, each split tunes again within its own training rows.
        scored = replace(entrant if is_tuned and not in_parts else trials[best], name="model")
        *floors, own = tried([*baselines, scored], scoring)
        floor = experiment.floor(floors)
        experiment.require_defined(floor)
        fitted_rows = scoring[0][0] if split else np.arange(len(rows))
        model = experiment.final_model(trials[best], rows=fitted_rows)
        fitted_data = trials[best].training_rows(rows, fitted_rows)[1]

    if select := trials[best].select:
        findings.append(_selection_finding(select, fitted_data))
    joined, metrics, quoted = join_folds(scoring, rows), list(experiment.metrics.values()), experiment.quoted
    scores = score_table([own, floor], metrics, joined, experiment.policy, without_twin, quoted)
    verdict = assess(own, floor, metrics, quoted, joined)
    once = own.tested.take(np.unique(joined.rows, return_index=True)[1])
    provenance = Provenance.of(train, given | more_settings, prepared)
    model = provenance.stamped(model, once, verdict.expected, resampling.text, ".model_")
    return Training(
        formula=formula,
        method=entrant.name,
        title=entrant.title,
        target=rows.target,
        n_rows=len(rows),
        kinds=prepared.kinds,
        validation=resampling.text,
        is_split=in_parts,
        metrics=experiment.metrics,
        metric=experiment.ranking.key,
        findings=findings,
        table=_grid_table(experiment, entrant.grid, across or [own], tuning, best),
        best=entrant.grid[best],
        settings=trials[best].estimator.get_params(),
        scores=scores.loc[["model", floor.name]].drop(columns="on_frontier"),
        verdict=verdict,
        model_=ruled(rules, prepared, model),
        tested=own.tested,
        row_labels=prepared.frame.index[joined.rows],
        fitted_data=fitted_data,
        separation=separation(once, model.decision, scores.loc["model"].get("auc", np.nan)),
        stability=stability(model, own.lines),
    )


def _resampling(
    prepared: Prepared, folds: int | None, repeats: int, bootstrap: int | None, split: bool, seed: int
) -> Resampling:
    asked = {"--folds": folds is not None, "--repeats": repeats != 1 and folds is None}
    asked |= {"--bootstrap": bootstrap is not None, "--split": split}
    if len(given := [name for name, is_given in asked.items() if is_given]) > 1:
        raise GlasswoodError(f"{given[0]} and {given[1]} are different ways to resample. Give one of them.")
    if split or (not given and len(prepared.data) >= ROWS_FOR_ONE_SPLIT and three_parts(prepared.data, seed)):
        return by_three_parts(prepared, seed)
    if bootstrap is not None:
        return by_bootstrap(prepared, bootstrap, seed)
    usual = 5 if len(prepared.data) >= ROWS_FOR_FEWER_FOLDS else 10
    return by_folds(prepared, usual if folds is None else folds, repeats, seed)


def _entrants(
    experiment: Experiment, method: Any, fixed: Point, sides: Point, grid: Grid | None, findings: list[Finding]
) -> tuple[list[Entrant], Entrant]:
    """The baselines, and the method with its fixed settings and its grid."""
    if not isinstance(method, str | Learner):
        raise GlasswoodError(
            "method is a learner's key, such as 'linear'. Your own estimator can be compared, but not trained here."
        )
    data = experiment.prepared.data
    baseline, entrant = make_entrants({"method": method}, experiment.prepared.task, experiment.seed)
    entrant = replace(entrant, name=entrant.estimator.key)
    if entrant.is_scorecard:
        fixed = {**sides, **fixed}
    elif misplaced := [name for name in SCORECARD_OPTIONS if name in fixed or name in sides]:
        raise GlasswoodError(
            f"{misplaced[0]} is for the scorecard, and {entrant.name} cannot follow it. "
            'Leave it out, or give --method scorecard (Python: method="scorecard").'
        )
    entrant = entrant.with_settings(fixed)
    tried = default_points(entrant.estimator, fixed) if grid is None else points(grid)
    for name in (name for point in tried for name in point if name in fixed):
        raise GlasswoodError(f"{name} is both fixed and in the grid. Give it in one place.")
    if method == "linear" and all("penalty" not in each for each in (fixed, *tried)):
        if _suits_plain_fit(data, entrant.select):
            entrant = entrant.with_settings({"penalty": 0})
        else:
            text = "With so many terms or words, a plain fit would learn the rows by heart, so a ridge penalty is used."
            findings.append(Finding("settings", text))
    if remark := entrant.estimator.remark(data):
        findings.append(Finding("learner", f"{entrant.name} {remark}."))
    return [baseline, *panel_baselines(experiment.prepared)], replace(entrant, grid=tried)


def _selection_finding(select: int, fitted: Dataset) -> Finding:
    text = f"Each fit keeps its {counted(select, 'strongest column')}, judged by its own rows"
    kept = [fitted.schema.columns[index].name for index in fitted.usable]
    return Finding("selection", f"{text}. The last kept {named(kept) if kept else 'none'}.", tuple(kept))


def _suits_plain_fit(data: Dataset, select: int | None) -> bool:
    if data.open_texts:
        return False
    n_terms = len(learn_features(data)) if len(data.usable) else 0
    return min(n_terms, select or n_terms) < len(data)


def _grid_table(
    experiment: Experiment, grid: Sequence[Point], candidates: list[Candidate], splits: list[Split], best: int
) -> pd.DataFrame:
    folds, metrics = join_folds(splits, experiment.prepared.data), list(experiment.metrics.values())
    scores = score_table(candidates, metrics, folds, experiment.policy, None, experiment.quoted)
    scores = scores.loc[[each.name for each in candidates]].drop(columns="on_frontier").reset_index(drop=True)
    # The settings index the table, since one may share its name with a score, as cost does.
    names = list(dict.fromkeys(name for point in grid for name in point))
    used = [{"select": each.entrant.select, **each.entrant.estimator.get_params()} for each in candidates]
    levels = [pd.Index([_label(each[name]) for each in used], dtype=object, name=name) for name in names]
    scores["chosen"] = np.arange(len(grid)) == best
    return scores.set_index(levels) if levels else scores


def _label(value: Any) -> Any:
    return value if np.isscalar(value) else str(value)
