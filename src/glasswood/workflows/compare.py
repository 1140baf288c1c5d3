"""The main job: compare learners on one table, and recommend one that a person can read."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list, require_count
from glasswood.common.progress import progress_bar
from glasswood.data.dataset import Dataset
from glasswood.data.inference import Kinds
from glasswood.errors import GlasswoodError
from glasswood.experiment.choice import Bootstrap
from glasswood.experiment.crossvalidation import Candidate, Experiment, join_folds, size_limits, steady_arithmetic
from glasswood.experiment.dask import spread
from glasswood.experiment.entrants import Learners, make_entrants, panel_baselines
from glasswood.experiment.leakage import flattery
from glasswood.experiment.lineup import admit, scorecard_settings, search_findings, with_scorecard_settings, with_search
from glasswood.experiment.policy_rules import rule_findings, ruled
from glasswood.experiment.preparation import Finding, prepare_as_called
from glasswood.experiment.provenance import Provenance
from glasswood.experiment.proxies import Impact, auditor_for
from glasswood.experiment.resampling import by_folds
from glasswood.experiment.scores import score_table
from glasswood.experiment.stability import stability
from glasswood.experiment.tuning import point_text
from glasswood.experiment.verdict import reach_verdict
from glasswood.models.model import Model
from glasswood.scoring.cutoffs import separation
from glasswood.scoring.decision import Cost, make_policy
from glasswood.scoring.diagnostics import diagnose
from glasswood.scoring.intervals import Estimate, interval_names
from glasswood.workflows.comparison import Comparison

_Step = Callable[..., Model]


def compare(
    data: Any,
    target: str | None = None,
    *,
    formula: str | None = None,
    learners: Learners = None,
    metric: str | None = None,
    max_size: int = 60,
    task: str | None = None,
    kinds: Kinds | None = None,
    exclude: str | Sequence[str] = (),
    sentiment: str | Sequence[str] = (),
    weights: Any = None,
    select: int | None = None,
    tune: bool = False,
    folds: int = 10,
    repeats: int = 1,
    group: str | bool | None = None,
    time: str | None = None,
    horizon: int | None = None,
    lag: str | Sequence[str] = (),
    lags: int = 1,
    cost: Cost | None = None,
    cutoff: float | None = None,
    select_top: float | None = None,
    positive: Any = None,
    monotone: Mapping[str, str] | None = None,
    codes: Mapping[str, Sequence[float]] | None = None,
    force: str | Sequence[str] = (),
    products: bool = True,
    points: bool | Literal["bedside"] = False,
    base_score: float | None = None,
    base_odds: float | None = None,
    points_to_double: float | None = None,
    rules: str | Sequence[str] = (),
    protected: str | Sequence[str] = (),
    favourable: Any = None,
    reference: str | Sequence[str] = (),
    use_protected: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    scheduler: Any = None,
    progress: bool | None = None,
) -> Comparison:
    """Cross-validate learners on the same folds, and recommend the smallest readable model that is as good as any.

    target, formula: the column to predict from all others, or a formula such as "y ~ x + log(z)".
    learners: keys, estimators, a dict of them by name, or "all". The baseline always runs.
    metric: what to rank by; by default cost if given, else log loss or RMSE.
    max_size: the largest model to recommend.
    task, kinds: overrides of what is inferred for the target and for the columns.
    exclude: columns to leave out.
    sentiment: text columns that also get a sentiment score.
    weights: case weights for the fits and the scores: a column's name, or a value for each row.
    select: how many columns to keep, chosen within each fold.
    tune: whether each learner chooses among its default grid of settings within each fold.
    group: a column whose rows stay in one fold. By default a repeated identifier; False for none.
    time: a column that orders the rows, so that each fold is tested on rows later than its training.
    horizon, lag, lags: predict each group's outcome so many periods ahead, also from the past of the `lag` columns.
    cost: the price of each error, as {(actual, decided): price} or {actual: price of missing it}. Others cost 1.
    cutoff, select_top: decide for the `positive` class from this probability, or for this share of rows.
    monotone, codes, force, products, points: as for the scorecard, which alone may then be recommended.
    favourable: the outcome that people want. It scores high on the scorecard, and an audit counts it.
    base_score, base_odds, points_to_double: the scale of the scorecard's points.
    rules: policy rules that decide before the model does, such as "no if age < 18"; see `with_rules`.
    protected, reference: as for `audit`. Protected columns are left out, unless `use_protected`.
    scheduler: a Dask scheduler's address, or a Client, whose workers then run the folds' fits.

    >>> from glasswood import demo_loans
    >>> compare(demo_loans(500), "repaid", learners=["cart", "linear"]).recommended.size_ <= 60
    True
    """
    given = dict(locals())
    if (target is None) == (formula is None):
        raise GlasswoodError("Say what to predict with one of --target and --formula (Python: target=, formula=).")
    max_size = require_count("max_size", max_size, 1)
    prepared = prepare_as_called(str(formula if target is None else target), given)
    rows, auditor = prepared.data, auditor_for(prepared, as_list(protected), favourable, as_list(reference))
    policy = make_policy(rows, cost, cutoff, select_top, positive)
    experiment = Experiment.on(prepared, policy, metric, seed, n_jobs, size_limits(max_size))
    metrics, ranking, quoted, seed = experiment.metrics, experiment.ranking, experiment.quoted, experiment.seed
    resampling = by_folds(prepared, folds, repeats, seed)
    splits, findings = resampling.splits, [*prepared.findings, *resampling.findings]
    settings = scorecard_settings(given, rows, policy, findings)
    entrants = with_scorecard_settings(make_entrants(learners, prepared.task, seed), settings, max_size)
    entrants, skipped, remarks = admit(with_search(entrants, select, tune), prepared)
    findings += search_findings(entrants)
    entrants += panel_baselines(prepared)
    if auditor and weights is not None:
        findings.append(Finding("weights", "The audit counts each row once, whatever its weight."))
    joined, refit = join_folds(splits, rows), partial(_refit, experiment)
    findings += rule_findings(rules, prepared, policy)
    provenance = Provenance.of(compare, given, prepared)

    with (
        spread(experiment, scheduler, entrants, splits) as running,
        progress_bar(len(entrants) * len(splits), progress) as advance,
        steady_arithmetic(),
    ):
        without_twin, doubts = flattery(prepared, splits, seed)
        findings += doubts
        candidates, failures = running.cross_validate(entrants, splits, advance)
        experiment.require_defined(candidates[0])
        floor, bootstrap = experiment.floor(candidates), Bootstrap(rows, joined, seed)
        verdict, model = reach_verdict(candidates, floor, quoted, joined, bootstrap, max_size, refit)
        versions = score_table(candidates, list(metrics.values()), joined, policy, without_twin, quoted)
        by_name, first_round = {each.name: each for each in candidates}, joined.folds < resampling.per_round
        winner, audit = by_name[verdict.recommended], None
        if auditor:
            impact = Impact(auditor, prepared, joined.rows, first_round)
            versions["impact_ratio"] = [impact.lowest_ratio(by_name[name]) for name in versions.index]
            scores = list(dict.fromkeys([ranking, metrics["auc"]]))
            audit = impact.audit(by_name[_audited(verdict.recommended, versions)], scores, running, splits)
        if winner.entrant.grid:
            name, point = winner.entrant.name, experiment.best_point(winner.entrant, np.arange(len(rows)))
            remarks[name] = "; ".join(filter(None, [remarks.get(name), f"chose {point_text(point)} on all rows"]))

    stamp = partial(_stamped, provenance, versions, list(metrics), first_round, resampling.text)
    model = stamp(model, winner, ".recommended", verdict.expected)
    finish = partial(ruled, rules, prepared)
    auc = versions.loc[winner.name].get("auc", np.nan)
    return Comparison(
        target=rows.target,
        n_rows=len(rows),
        kinds=prepared.kinds,
        ranges=_ranges(rows, model),
        validation=resampling.text,
        metrics=metrics,
        metric=ranking.key,
        max_size=max_size,
        versions=versions,
        skipped=skipped | failures,
        remarks={name: remark for name, remark in remarks.items() if name not in failures},
        findings=findings,
        verdict=verdict,
        recommended=finish(model),
        diagnostics={
            name: diagnose(by_name[name].tested.take(first_round), rows.target, policy.fixed.positive)
            for name in dict.fromkeys([verdict.recommended, verdict.best])
        },
        candidates=by_name,
        row_labels=prepared.frame.index[joined.rows],
        refit=partial(_finished, refit, stamp, finish),
        audit=audit,
        separation=separation(winner.tested.take(first_round), model.decision, auc),
        stability=stability(model, winner.lines),
    )


def _audited(recommended: str, versions: pd.DataFrame) -> str:
    """The baseline treats everyone alike, so in its place the best other model is audited."""
    others = versions.index.drop("baseline")
    return others[0] if recommended == "baseline" and len(others) else recommended


def _ranges(data: Dataset, model: Model) -> dict[str, tuple[float, float]]:
    """Where most of each column's amounts lie."""
    matrix = data.matrix_for(model.schema)
    ranges = {}
    for index in sorted(model.inputs.encoded):
        column = model.schema.columns[index]
        if column.kind != "category":
            amounts = matrix[index][~np.isin(matrix[index], column.codes)]
            ranges[column.name] = tuple(np.nanquantile(amounts, [0.01, 0.99]).tolist())
    return ranges


def _refit(experiment: Experiment, candidate: Candidate) -> Model:
    return experiment.final_model(candidate.entrant, candidate.version)


def _finished(refit: _Step, stamp: _Step, finish: _Step, candidate: Candidate) -> Model:
    return finish(stamp(refit(candidate), candidate, f".model({candidate.name!r})", {}))


def _stamped(
    provenance: Provenance,
    versions: pd.DataFrame,
    keys: list[str],
    first_round: np.ndarray,
    validation: str,
    model: Model,
    candidate: Candidate,
    access: str,
    corrected: dict[str, Estimate],
) -> Model:
    """The scores that are `corrected` for the model's having been picked replace those of the table."""
    row = versions.loc[candidate.name]
    scores = {key: Estimate(*row[interval_names(key)]) for key in keys} | corrected
    return provenance.stamped(model, candidate.tested.take(first_round), scores, validation, access)
