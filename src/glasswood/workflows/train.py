"""Tune one learner, fit it, and say what to expect of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import require_count
from glasswood.common.options import (
    ALL_GROUPS,
    Options,
    takes,
)
from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split, three_parts
from glasswood.data.intake import take_in
from glasswood.errors import GlasswoodError
from glasswood.experiment.crossvalidation import Candidate, Experiment, join_folds
from glasswood.experiment.delivery import Delivery
from glasswood.experiment.entrants import Entrant, make_entrants, panel_baselines
from glasswood.experiment.giveaway import owning_up, weigh_giveaway
from glasswood.experiment.lineup import scorecard_settings, with_scorecard_settings
from glasswood.experiment.preparation import Finding, Prepared, prepare
from glasswood.experiment.proxies import Impact
from glasswood.experiment.resampling import USUAL_FOLDS, Resampling, by_bootstrap, by_folds, by_three_parts
from glasswood.experiment.run import Run, Runner
from glasswood.experiment.scores import as_saved, score_table
from glasswood.experiment.stability import stability
from glasswood.experiment.tuning import Grid, Point, default_points, point_text, points
from glasswood.experiment.verdict import assess
from glasswood.learners.base import Learner
from glasswood.learners.design import learn_features
from glasswood.models.phrases import counted, named
from glasswood.scoring.cutoffs import separation
from glasswood.workflows.training import Training

ROWS_FOR_FEWER_FOLDS = 10_000
FEWER_FOLDS = 5
ROWS_FOR_ONE_SPLIT = 40_000
"""From here a quarter of the rows gives a steady score, at a third of the work."""


@takes(*ALL_GROUPS)
def train(
    formula: str,
    data: Any,
    method: str | Learner = "scorecard",
    *,
    grid: Grid | None = None,
    settings: Mapping[str, Any] | None = None,
    max_size: int | None = None,
    tune: bool = True,
    bootstrap: int | None = None,
    split: bool = False,
    options: Options,
    **more_settings: Any,
) -> Training:
    """Choose a learner's settings by resampling, fit it, and score it on rows that the choice never saw.

    formula: Such as "y ~ x + log(z)", or the name of the column to predict from all others.
    method: A learner's key, or an unfitted Glasswood learner.
    grid: The values to try for each setting; by default the learner's own small grid, and {} for none.
    settings: Fixed settings. Those whose names `train` does not use itself may also be given as keywords.
    max_size: The largest model to fit.
    tune: False tries no grid.
    bootstrap: How many bootstraps to use in place of folds.
    split: Fit on half the rows, choose on a quarter, fit on both, and score once on the last quarter.

    >>> from glasswood import demo_loans
    >>> train("repaid ~ income + account", demo_loans(300), "cart", grid={"min_leaf": [5, 20]}).table.shape[0]
    2
    """
    if not isinstance(formula, str):
        raise GlasswoodError('Give the formula first, then the table: train("y ~ x + z", data, method="linear").')
    if np.isscalar(cost := options.decision.cost):
        raise GlasswoodError(
            f"cost gives the price of each error. For a learner's own cost, give settings={{'cost': {cost!r}}}."
        )
    if grid is not None and not tune:
        raise GlasswoodError("--grid and --no-tune contradict each other. Give one of them.")
    intake = take_in(data, options.table.kinds)
    prepared = prepare(intake, formula, options)
    resampling = _resampling(prepared, options, bootstrap, split)
    baseline, entrant = _entrants(method, prepared, options.run.seed)
    fixed = {**(settings or {}), **more_settings}
    limits = []
    if max_size is not None:
        max_size = require_count("max_size", max_size, 1)
        if "max_size" in entrant.estimator.get_params():
            fixed["max_size"] = max_size
        elif entrant.readable:
            limits = [max_size]
        else:
            raise GlasswoodError(f"max_size is for readable models, and {entrant.name} is a black box. Leave it out.")
    run = Run(prepared, resampling, options, limits)
    experiment = run.experiment
    impact = Impact.of(run)
    delivery = Delivery.of(run, intake, formula)
    entrant = _with_settings(run, entrant, fixed, grid if tune else {}, is_plain=method == "linear")
    baselines = [baseline, *panel_baselines(prepared)]
    trials = [replace(entrant.with_settings(point), name=str(index)) for index, point in enumerate(entrant.grid)]
    for trial in trials:
        trial.estimator.check_columns(run.data)
    is_tuned = len(trials) > 1
    tuning = resampling.splits[:1] if resampling.is_three_parts and is_tuned else run.splits
    n_fits = (len(baselines) + 1) * len(run.splits) + (len(trials) * len(tuning) if is_tuned else 0)

    with run.started([*baselines, entrant], n_fits) as runner:
        across = _tried(runner, entrant, trials, tuning) if is_tuned else []
        best = experiment.best(across) if is_tuned else 0
        # Where the tuning has seen the rows that score it, each split tunes again within its own training rows.
        scored = entrant if is_tuned and not resampling.is_three_parts else trials[best]
        *floors, own = _tried(runner, entrant, [*baselines, replace(scored, name="model")], run.splits)
        floor = experiment.floor(floors)
        experiment.require_defined(floor)
        fitted_rows = run.splits[0][0] if split else np.arange(len(run.data))
        model = experiment.final_model(trials[best], version=len(limits), rows=fitted_rows)
        _, fitted_data = trials[best].training_rows(run.data, fitted_rows)
        scores = run.scores([own, floor])
        audit = impact.audit(own, runner) if impact else None
        giveaway = weigh_giveaway(run, runner, own.entrant, own.version)

    if limits and model.size_ > limits[0]:
        raise GlasswoodError(
            f"{entrant.name} cannot shrink to size {max_size}; it has {model.size_}. Raise --max-size, or use --select."
        )
    if select := trials[best].select:
        run.findings.append(_selection_finding(select, fitted_data))
    verdict = owning_up(assess(own, floor, experiment, run.folds), giveaway)
    saved = delivery.behind_rules(model)
    scores = as_saved(scores, "model", saved.size_, verdict.expected)
    auc = scores.loc["model"].get("auc", np.nan)
    return Training(
        formula=formula,
        method=entrant.name,
        title=entrant.title,
        target=run.data.target,
        n_rows=len(run.data),
        kinds=prepared.kinds,
        validation=resampling.text,
        is_split=resampling.is_three_parts,
        metrics=experiment.metrics,
        metric=experiment.ranking.key,
        findings=run.findings,
        table=_grid_table(experiment, entrant.grid, across or [own], tuning, best),
        best=entrant.grid[best],
        settings=trials[best].estimator.get_params(),
        scores=scores.loc[["model", floor.name]].drop(columns="on_frontier"),
        verdict=verdict,
        model_=delivery.keeping(giveaway).finished(saved, own, verdict.expected, ".model_"),
        tested=own.tested,
        row_labels=prepared.frame.index[run.folds.rows],
        fitted_data=fitted_data,
        audit=audit,
        separation=separation(own.tested.take(run.is_first_test), model.decision, auc),
        stability=stability(model, own.lines),
    )


def _resampling(prepared: Prepared, options: Options, bootstrap: int | None, split: bool) -> Resampling:
    folds = options.folds
    seed = options.run.seed
    asked = {
        "--folds": folds.folds is not None,
        "--repeats": folds.repeats != 1 and folds.folds is None,
        "--bootstrap": bootstrap is not None,
        "--split": split,
    }
    given = [name for name, is_given in asked.items() if is_given]
    if len(given) > 1:
        raise GlasswoodError(f"{given[0]} and {given[1]} are different ways to resample. Give one of them.")
    if split or (not given and len(prepared.data) >= ROWS_FOR_ONE_SPLIT and three_parts(prepared.data, seed)):
        return by_three_parts(prepared, seed)
    if bootstrap is not None:
        return by_bootstrap(prepared, bootstrap, seed)
    usual = FEWER_FOLDS if len(prepared.data) >= ROWS_FOR_FEWER_FOLDS else USUAL_FOLDS
    return by_folds(prepared, folds.or_else(usual), folds.repeats, seed)


def _entrants(method: Any, prepared: Prepared, seed: int) -> tuple[Entrant, Entrant]:
    """The baseline and the method."""
    if not isinstance(method, str | Learner):
        raise GlasswoodError(
            "method is a learner's key, such as 'linear'. Your own estimator can be compared, but not trained here."
        )
    baseline, entrant = make_entrants({"method": method}, prepared.task, seed)
    return baseline, replace(entrant, name=entrant.estimator.key)


def _with_settings(run: Run, entrant: Entrant, fixed: Point, grid: Grid | None, *, is_plain: bool) -> Entrant:
    """With its fixed settings and its grid. `is_plain` asks for a linear fit without a penalty, where one will do."""
    options = run.options
    fixed = fixed | options.card.demands
    if options.search.select is not None:
        fixed["select"] = options.search.select
    sides = scorecard_settings(run)
    if entrant.is_scorecard:
        entrant = with_scorecard_settings(entrant, sides)
    else:
        _refuse_card_settings(entrant, fixed, options)
    entrant = entrant.with_settings(fixed)
    tried = default_points(entrant.estimator, fixed) if grid is None else points(grid)
    if twice := [name for point in tried for name in point if name in fixed]:
        raise GlasswoodError(f"{twice[0]} is both fixed and in the grid. Give it in one place.")
    if is_plain and all("penalty" not in each for each in (fixed, *tried)):
        if _suits_plain_fit(run.data, entrant.select):
            entrant = entrant.with_settings({"penalty": 0})
        else:
            text = "With so many terms or words, a plain fit would learn the rows by heart, so a ridge penalty is used."
            run.findings.append(Finding("settings", text))
    if remark := entrant.estimator.remark(run.data):
        run.findings.append(Finding("learner", f"{entrant.name} {remark}."))
    return replace(entrant, grid=tried)


def _refuse_card_settings(entrant: Entrant, fixed: Point, options: Options) -> None:
    misplaced = [name for name in vars(options.card) if name in fixed]
    if options.fairness.favourable is not None and not options.fairness.protected:
        misplaced.append("favourable")
    if misplaced:
        raise GlasswoodError(
            f"{misplaced[0]} is for the scorecard, and {entrant.name} cannot follow it. "
            'Leave it out, or give --method scorecard (Python: method="scorecard").'
        )


def _tried(runner: Runner, method: Entrant, entrants: list[Entrant], splits: list[Split]) -> list[Candidate]:
    """One candidate for each entrant: its version within the size limit, if there is one. A failure stops the run."""
    candidates, failures = runner.cross_validate(entrants, splits)
    if failures:
        name, reason = next(iter(failures.items()))
        point = f" with {point_text(method.grid[int(name)])}" if name.isdecimal() else ""
        raise GlasswoodError(f"Cannot train {method.name}{point}; {reason}")
    last = {each.entrant.name: replace(each, limit=None) for each in candidates}
    return list(last.values())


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
    scores = score_table(candidates, experiment, join_folds(splits, experiment.prepared.data))
    scores = scores.loc[[each.name for each in candidates]].drop(columns="on_frontier").reset_index(drop=True)
    # The settings index the table, since one may share its name with a score, as cost does.
    names = list(dict.fromkeys(name for point in grid for name in point))
    used = [{"select": each.entrant.select, **each.entrant.estimator.get_params()} for each in candidates]
    levels = [pd.Index([_label(each[name]) for each in used], dtype=object, name=name) for name in names]
    scores["chosen"] = np.arange(len(grid)) == best
    return scores.set_index(levels) if levels else scores


def _label(value: Any) -> Any:
    return value if np.isscalar(value) else str(value)
