"""The main job: compare learners on one table, and recommend one that a person can read."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import require_count
from glasswood.common.options import ALL_GROUPS, Options, takes
from glasswood.data.dataset import Dataset
from glasswood.data.intake import take_in
from glasswood.errors import GlasswoodError
from glasswood.experiment.crossvalidation import Candidate, Experiment, size_limits
from glasswood.experiment.delivery import Delivery
from glasswood.experiment.entrants import Learners
from glasswood.experiment.giveaway import owning_up, weigh_giveaway
from glasswood.experiment.lineup import line_up
from glasswood.experiment.preparation import prepare
from glasswood.experiment.proxies import Impact
from glasswood.experiment.resampling import USUAL_FOLDS, by_folds
from glasswood.experiment.run import Run
from glasswood.experiment.scores import as_saved
from glasswood.experiment.stability import stability
from glasswood.experiment.tuning import point_text
from glasswood.experiment.verdict import reach_verdict
from glasswood.models.model import Model
from glasswood.scoring.cutoffs import separation
from glasswood.scoring.diagnostics import diagnose
from glasswood.scoring.intervals import Estimate, interval_names
from glasswood.workflows.comparison import Comparison


@takes(*ALL_GROUPS)
def compare(
    data: Any,
    target: str | None = None,
    *,
    formula: str | None = None,
    learners: Learners = None,
    max_size: int = 60,
    tune: bool = False,
    options: Options,
) -> Comparison:
    """Cross-validate learners on the same folds, and recommend the smallest readable model that is as good as any.

    Where an option asks for what only a scorecard can follow, no other learner is recommended.

    target, formula: The column to predict from all others, or a formula such as "y ~ x + log(z)".
    learners: Keys, estimators, a dict of them by name, or "all". The baseline always runs.
    max_size: The largest model to recommend.
    tune: Whether each learner chooses among its default grid of settings within each fold.

    >>> from glasswood import demo_loans
    >>> compare(demo_loans(500), "repaid", learners=["cart", "linear"]).recommended.size_ <= 60
    True
    """
    if (target is None) == (formula is None):
        raise GlasswoodError("Say what to predict with one of --target and --formula (Python: target=, formula=).")
    wanted = str(formula if target is None else target)
    max_size = require_count("max_size", max_size, 1)
    intake = take_in(data, options.table.kinds)
    prepared = prepare(intake, wanted, options)
    resampling = by_folds(prepared, options.folds.or_else(USUAL_FOLDS), options.folds.repeats, options.run.seed)
    run = Run(prepared, resampling, options, size_limits(max_size))
    experiment = run.experiment
    impact = Impact.of(run)
    entrants, skipped, remarks = line_up(run, learners, max_size, tune)
    delivery = Delivery.of(run, intake, wanted)

    with run.started(entrants, len(entrants) * len(run.splits)) as runner:
        candidates, failures = runner.cross_validate(entrants, run.splits)
        experiment.require_defined(candidates[0])
        absent = [*skipped, *failures] if run.data.has_inputs else []
        verdict, model = reach_verdict(candidates, experiment, run.folds, max_size, delivery.refitted, absent)
        versions = as_saved(run.scores(candidates), verdict.recommended, verdict.size, verdict.expected)
        by_name = {each.name: each for each in candidates}
        winner = by_name[verdict.recommended]
        giveaway = weigh_giveaway(run, runner, winner.entrant, winner.version)
        verdict = owning_up(verdict, giveaway)
        delivery = delivery.keeping(giveaway)
        audit = None
        if impact:
            versions["impact_ratio"] = [impact.lowest_ratio(by_name[name]) for name in versions.index]
            audit = impact.audit(by_name[_audited(verdict.recommended, versions)], runner)
        if winner.entrant.grid:
            name = winner.entrant.name
            point = experiment.best_point(winner.entrant, np.arange(len(run.data)))
            remarks[name] = "; ".join(filter(None, [remarks.get(name), f"chose {point_text(point)} on all rows"]))

    auc = versions.loc[winner.name].get("auc", np.nan)
    positive = experiment.policy.fixed.positive
    return Comparison(
        target=run.data.target,
        n_rows=len(run.data),
        kinds=prepared.kinds,
        ranges=_ranges(run.data, model.without_rules),
        validation=resampling.text,
        metrics=experiment.metrics,
        metric=experiment.ranking.key,
        max_size=max_size,
        versions=versions,
        skipped=skipped | failures,
        remarks={name: remark for name, remark in remarks.items() if name not in failures},
        findings=run.findings,
        verdict=verdict,
        recommended=delivery.finished(model, winner, verdict.expected, ".recommended"),
        diagnostics={
            name: diagnose(by_name[name].tested.take(run.is_first_test), run.data.target, positive)
            for name in dict.fromkeys([verdict.recommended, verdict.best])
        },
        candidates=by_name,
        row_labels=prepared.frame.index[run.folds.rows],
        refit=partial(_other_model, delivery, versions),
        audit=audit,
        separation=separation(winner.tested.take(run.is_first_test), model.decision, auc),
        stability=stability(model.without_rules, winner.lines),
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


def _scores_of(candidate: Candidate, versions: pd.DataFrame, experiment: Experiment) -> dict[str, Estimate]:
    row = versions.loc[candidate.name]
    return {key: Estimate(*row[interval_names(key)]) for key in experiment.metrics}


def _other_model(delivery: Delivery, versions: pd.DataFrame, candidate: Candidate) -> Model:
    scores = _scores_of(candidate, versions, delivery.experiment)
    return delivery.finished(delivery.refitted(candidate), candidate, scores, f".model({candidate.name!r})")
