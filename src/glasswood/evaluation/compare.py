"""The main job: compare learners on one table, and recommend one that a person can read."""

from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split, outer_splits
from glasswood.data.frames import as_frame
from glasswood.data.inference import Kinds
from glasswood.errors import GlasswoodError
from glasswood.evaluation.choice import Bootstrap
from glasswood.evaluation.comparison import Comparison
from glasswood.evaluation.crossvalidation import Candidate, cross_validate, join_folds, size_limits, steady_arithmetic
from glasswood.evaluation.diagnostics import diagnose
from glasswood.evaluation.entrants import Entrant, Learners, make_entrants, with_scorecard_settings
from glasswood.evaluation.flattery import giveaways, has_twin
from glasswood.evaluation.groups import as_list, protected_columns
from glasswood.evaluation.metrics import Metric, metrics_for, ranking_metric
from glasswood.evaluation.policy import Cost, Policy, make_policy
from glasswood.evaluation.preparation import Finding, Prepared, prepare
from glasswood.evaluation.progress import progress_bar
from glasswood.evaluation.scores import score_table
from glasswood.evaluation.stand_ins import Impact, auditor_for
from glasswood.evaluation.verdict import reach_verdict
from glasswood.models.model import Model
from glasswood.models.phrases import either, label, named, percent, printable
from glasswood.models.profile import Limits

MANY_TWINS = 0.05
LEAST_ROWS_WITHOUT_TWIN = 30


def compare(
    data: Any,
    target: str,
    *,
    learners: Learners = None,
    metric: str | None = None,
    max_size: int = 60,
    task: str | None = None,
    kinds: Kinds | None = None,
    exclude: str | Sequence[str] = (),
    folds: int = 10,
    repeats: int = 1,
    group: str | bool | None = None,
    time: str | None = None,
    cost: Cost | None = None,
    cutoff: float | None = None,
    select_top: float | None = None,
    positive: Any = None,
    monotone: Mapping[str, str] | None = None,
    force: str | Sequence[str] = (),
    products: bool = True,
    points: bool = False,
    protected: str | Sequence[str] = (),
    favourable: Any = None,
    reference: str | Sequence[str] = (),
    use_protected: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> Comparison:
    """Cross-validate learners on the same folds, and recommend the smallest readable model that is as good as any.

    learners: keys, estimators, a dict of them by name, or "all". The baseline always runs.
    metric: what to rank by; by default cost if given, else log loss or RMSE.
    max_size: the largest model to recommend.
    task, kinds: overrides of what is inferred for the target and for the columns.
    exclude: columns to leave out.
    group: a column whose rows stay in one fold. By default a repeated identifier; False for none.
    time: a column that orders the rows, so that each fold is tested on rows later than its training.
    cost: the price of each error, as {(actual, decided): price} or {actual: price of missing it}. Others cost 1.
    cutoff, select_top: decide for the `positive` class from this probability, or for this share of rows.
    monotone, force, products, points: as for the scorecard, which is then the only learner that may be recommended.
    protected, favourable, reference: as for `audit`. Protected columns are left out, unless `use_protected`.

    >>> from glasswood import demo_loans
    >>> compare(demo_loans(500), "repaid", learners=["cart", "linear"]).recommended.size_ <= 60
    True
    """
    for name, value, least in (
        ("max_size", max_size, 1),
        ("folds", folds, 2),
        ("repeats", repeats, 1),
        ("seed", seed, 0),
    ):
        if not isinstance(value, Integral) or not least <= value < 2**31:
            raise GlasswoodError(f"{name} is {value!r}. Give a whole number of {least} or more.")
    if n_jobs == 0:
        raise GlasswoodError("n_jobs is 0. Give the number of cores to use, or -1 for all.")
    seed, (exclude, protected, reference) = int(seed), (as_list(each) for each in (exclude, protected, reference))
    shielded = protected_columns(as_frame(data)[0], protected, str(target))
    excluded = exclude + shielded * (not use_protected)
    prepared = prepare(data, str(target), task=task, kinds=kinds, exclude=excluded, group=group, time=time)
    rows, findings = prepared.data, list(prepared.findings)
    auditor = auditor_for(prepared, protected, favourable, reference)
    if shielded and not use_protected:
        findings.append(Finding("protected", f"Left out as protected: {named(shielded)}.", tuple(shielded)))
    policy = make_policy(rows, cost, cutoff, select_top, positive)
    metrics = metrics_for(rows, policy.fixed)
    ranking = ranking_metric(metrics, metric)
    quoted = list(dict.fromkeys([ranking, metrics["r2" if rows.target.is_numeric else "accuracy"]]))
    splits, n_folds = _splits(prepared, folds, repeats, seed, findings)
    asked = {"monotone": monotone, "force": force, "points": points}
    settings = _scorecard_settings(asked, products, rows, policy, findings)
    entrants = with_scorecard_settings(make_entrants(learners, prepared.task, seed), settings, int(max_size))
    entrants, skipped, remarks = _admit(entrants, prepared)
    limits, joined = size_limits(int(max_size)), join_folds(splits)
    refit = partial(_refit, prepared, policy, seed, limits, shielded)

    with progress_bar(len(entrants) * len(splits), progress) as advance, steady_arithmetic():
        findings += giveaways(rows, seed)
        without_twin = _without_twin(prepared, splits, findings)
        validate = partial(cross_validate, splits=splits, policy=policy, limits=limits, seed=seed, n_jobs=n_jobs or 1)
        candidates, failures = validate(entrants, prepared, advance=advance)
        if "baseline" in failures:
            raise GlasswoodError(f"Even the baseline could not run: {failures['baseline']}")
        _require_defined(ranking, candidates[0])
        bootstrap = Bootstrap(rows, joined, seed)
        verdict, model = reach_verdict(candidates, quoted, joined, bootstrap, max_size, refit)
        versions = score_table(candidates, list(metrics.values()), joined, policy, without_twin, quoted)
        by_name, first_round, audit = {each.name: each for each in candidates}, joined.folds < n_folds, None
        if auditor:
            impact = Impact(auditor, prepared, joined.rows, first_round)
            versions["impact_ratio"] = [impact.lowest_ratio(by_name[name]) for name in versions.index]
            scores = list(dict.fromkeys([ranking, metrics["auc"]]))
            audit = impact.audit(
                by_name[_audited(verdict.recommended, versions)], scores, partial(validate, advance=lambda: None), seed
            )

    return Comparison(
        target=rows.target,
        n_rows=len(rows),
        kinds={column.name: column.kind for column in rows.schema.columns},
        ranges=_ranges(rows, model),
        validation=_validation_text(prepared, n_folds, len(splits) // n_folds, seed),
        metrics=metrics,
        metric=ranking.key,
        max_size=int(max_size),
        versions=versions,
        skipped=skipped | failures,
        remarks={name: remark for name, remark in remarks.items() if name not in failures},
        findings=findings,
        verdict=verdict,
        recommended=model,
        diagnostics={
            name: diagnose(by_name[name].tested.take(first_round), rows.target, policy.fixed.positive)
            for name in dict.fromkeys([verdict.recommended, verdict.best])
        },
        candidates=by_name,
        row_labels=prepared.frame.index[joined.rows],
        refit=refit,
        audit=audit,
    )


def _scorecard_settings(
    asked: dict[str, Any], products: bool, data: Dataset, policy: Policy, findings: list[Finding]
) -> dict[str, Any]:
    settings = {name: value for name, value in asked.items() if value} | ({} if products else {"products": False})
    if settings:
        names = either(["no products" if name == "products" else name for name in settings], "and")
        text = f"Only a scorecard can follow what was asked ({names}); other learners are shown for comparison."
        findings.append(Finding("settings", text))
    if "monotone" in settings and len(data.target.classes) == 2:
        settings["positive"] = data.target.classes[policy.fixed.positive]
        findings.append(Finding("settings", f'"Up" and "down" speak of the chance of {label(settings["positive"])}.'))
    return settings


def _audited(recommended: str, versions: pd.DataFrame) -> str:
    """The baseline treats everyone alike, so in its place the best other model is audited."""
    others = versions.index.drop("baseline")
    return others[0] if recommended == "baseline" and len(others) else recommended


def _ranges(data: Dataset, model: Model) -> dict[str, tuple[float, float]]:
    amounts = [index for index in sorted(model.form.columns) if data.schema.columns[index].kind != "category"]
    return {
        data.schema.columns[index].name: tuple(np.nanquantile(data.matrix[index], [0.01, 0.99]).tolist())
        for index in amounts
    }


def _refit(
    prepared: Prepared, policy: Policy, seed: int, limits: list[int], shielded: list[str], candidate: Candidate
) -> Model:
    entrant = candidate.entrant
    if not entrant.is_built_in:
        raise GlasswoodError(f"{entrant.name} is your own estimator, which can be compared but not frozen or saved.")
    with steady_arithmetic():
        model = entrant.final_model(prepared, policy, seed, limits if entrant.readable else (), candidate.version)
    return replace(model, limits=Limits(protected=tuple(shielded)))


def _splits(
    prepared: Prepared, folds: int, repeats: int, seed: int, findings: list[Finding]
) -> tuple[list[Split], int]:
    if prepared.time is not None and repeats > 1:
        raise GlasswoodError("Folds in time order are the same each time. Drop --repeats (Python: repeats=).")
    rounds = [outer_splits(prepared.data, folds, seed + index) for index in range(repeats)]
    units = "moments in time" if prepared.time else "groups" if prepared.group else "rows"
    if not rounds[0]:
        raise GlasswoodError(
            f"There are too few {units} to test on any that were not trained on. At least 2 are needed."
        )
    if len(rounds[0]) < folds:
        cause = units + " of each class" * (units == "rows" and not prepared.data.target.is_numeric)
        findings.append(
            Finding("folds", f"Folds are reduced from {folds} to {len(rounds[0])}: too few {cause} for more.")
        )
    return [split for splits in rounds for split in splits], len(rounds[0])


def _admit(entrants: list[Entrant], prepared: Prepared) -> tuple[list[Entrant], dict[str, str], dict[str, str]]:
    """Those that will run, the reasons for skipping the others, and remarks on how some will run."""
    skipped, remarks = {}, {}
    for entrant in entrants[1:]:
        if not len(prepared.data.usable):
            skipped[entrant.name] = "no column is left to learn from"
        elif entrant.is_built_in:
            entrant.estimator.check_parameters()
            entrant.estimator.check_columns(prepared.data)
            if objection := entrant.estimator.objection(prepared.data):
                skipped[entrant.name] = objection
            elif remark := entrant.estimator.remark(prepared.data):
                remarks[entrant.name] = remark
    return [entrant for entrant in entrants if entrant.name not in skipped], skipped, remarks


def _without_twin(prepared: Prepared, splits: list[Split], findings: list[Finding]) -> np.ndarray | None:
    twinned = has_twin(prepared.data, splits)
    if twinned.mean() < MANY_TWINS:
        return None
    enough = np.count_nonzero(~twinned) >= LEAST_ROWS_WITHOUT_TWIN
    text = (
        f"{percent(twinned.mean())} of test rows have an exact twin in training, which rewards models that memorise. "
    )
    if enough:
        text += 'The "no twin" scores leave those rows out; trust them if new cases will not repeat old ones.'
    else:
        text += "If twins are one case recorded more than once, drop the repeats or name the case with --group."
    findings.append(Finding("twins", text))
    return ~twinned if enough else None


def _require_defined(ranking: Metric, baseline: Candidate) -> None:
    if np.isnan(ranking.row_values(baseline.tested)).all():
        raise GlasswoodError(
            f"{ranking.title} is not defined here, as the target varies in no fold. Use another metric."
        )


def _validation_text(prepared: Prepared, n_folds: int, repeats: int, seed: int) -> str:
    plain = prepared.time is None and prepared.group is None and not prepared.data.target.is_numeric
    parts = [f"{n_folds} {'stratified ' * plain}fold{'s' * (n_folds > 1)}"]
    parts += [f"in order of {printable(prepared.time)}"] * (prepared.time is not None)
    parts += [f"grouped by {printable(prepared.group)}"] * (prepared.group is not None)
    return ", ".join([*parts, *[f"repeated {repeats} times"] * (repeats > 1), f"seed {seed}"])
