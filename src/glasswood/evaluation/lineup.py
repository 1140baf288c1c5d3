"""Which entrants run in a comparison, and with what settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn.base import clone

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError
from glasswood.evaluation.arguments import optional_count
from glasswood.evaluation.entrants import Entrant
from glasswood.evaluation.grids import default_points
from glasswood.evaluation.policy import Policy
from glasswood.evaluation.preparation import Finding, Prepared
from glasswood.learners.scorecard.learner import MOST_SIZE
from glasswood.models.phrases import counted, either, label

SCALE_SETTINGS = ("base_score", "base_odds", "points_to_double")
SIDED_SETTINGS = {"monotone", *SCALE_SETTINGS}
"""Those of a scorecard that speak of the positive class."""


def scorecard_settings(
    given: Mapping[str, Any], data: Dataset, policy: Policy, findings: list[Finding]
) -> dict[str, Any]:
    """Those that `given`, the arguments of `compare`, ask for."""
    settings = {name: given[name] for name in ("monotone", "force", "points") if given[name]}
    settings |= {name: given[name] for name in SCALE_SETTINGS if given[name] is not None}
    settings |= {} if given["products"] else {"products": False}
    if settings:
        names = either(["no products" if name == "products" else name for name in settings], "and")
        text = f"Only a scorecard can follow what was asked ({names}); other learners are shown for comparison."
        findings.append(Finding("settings", text))
    if settings.keys() & SIDED_SETTINGS and len(data.target.classes) == 2:
        settings["positive"] = data.target.classes[policy.fixed.positive]
    if "monotone" in settings and "positive" in settings:
        findings.append(Finding("settings", f'"Up" and "down" speak of the chance of {label(settings["positive"])}.'))
    return settings


def with_scorecard_settings(entrants: list[Entrant], settings: dict[str, Any], max_size: int) -> list[Entrant]:
    """Only a scorecard can follow these settings, so with any of them it is the only learner that may be chosen."""
    is_card = [each.is_built_in and each.estimator.key == "scorecard" for each in entrants]
    if settings and not any(is_card):
        raise GlasswoodError(f"{next(iter(settings))} is for the scorecard. Add scorecard to the learners.")
    adjusted = entrants[:1]
    for entrant, own in zip(entrants[1:], is_card[1:], strict=True):
        estimator = clone(entrant.estimator).set_params(**settings) if own else entrant.estimator
        if own and estimator.max_size == type(estimator)().max_size:
            estimator.set_params(max_size=min(max_size, MOST_SIZE))
        adjusted.append(replace(entrant, estimator=estimator, may_win=own or not settings))
    return adjusted


def with_search(entrants: list[Entrant], select: int | None, tune: bool) -> list[Entrant]:
    """With columns to select, and each built-in learner's default grid to tune over. The baseline needs neither."""
    select, adjusted = optional_count("select", select, 1), entrants[:1]
    for entrant in entrants[1:]:
        grid = default_points(entrant.estimator) if tune and entrant.is_built_in else ()
        adjusted.append(replace(entrant, select=select, grid=grid if len(grid) > 1 else ()))
    return adjusted


def search_findings(entrants: list[Entrant]) -> list[Finding]:
    findings = []
    if select := entrants[-1].select:
        text = f"Each fit keeps its {counted(select, 'strongest column')}, judged by its own training rows."
        findings.append(Finding("selection", text))
    if tuned := [each.name for each in entrants if each.grid]:
        findings.append(Finding("tuning", f"Tuned within each fold's training rows: {either(tuned, 'and')}."))
    return findings


def admit(entrants: list[Entrant], prepared: Prepared) -> tuple[list[Entrant], dict[str, str], dict[str, str]]:
    """Those that will run, the reasons for skipping the others, and remarks on how some will run."""
    skipped, remarks = {}, {}
    for entrant in entrants[1:]:
        if not prepared.data.has_inputs:
            skipped[entrant.name] = "no column is left to learn from"
        elif entrant.is_built_in:
            entrant.estimator.check_parameters()
            entrant.estimator.check_columns(prepared.data)
            if objection := entrant.estimator.objection(prepared.data):
                skipped[entrant.name] = objection
            elif remark := entrant.estimator.remark(prepared.data):
                remarks[entrant.name] = remark
    return [entrant for entrant in entrants if entrant.name not in skipped], skipped, remarks
