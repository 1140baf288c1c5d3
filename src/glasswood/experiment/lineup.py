"""Which entrants run in a comparison, and with what settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn.base import clone

from glasswood.common.arguments import optional_count
from glasswood.data.dataset import Dataset
from glasswood.data.encoding import level_text
from glasswood.errors import GlasswoodError
from glasswood.experiment.entrants import Entrant
from glasswood.experiment.preparation import Finding, Prepared
from glasswood.experiment.tuning import default_points
from glasswood.fairness.impact import favourable_text
from glasswood.learners.scorecard.learner import MOST_SIZE
from glasswood.models.phrases import counted, either, label
from glasswood.scoring.decision import Policy

SCALE_SETTINGS = ("base_score", "base_odds", "points_to_double")
SIDE_SETTINGS = ("favourable", "positive")
"""Those that say which class scores high. They ask nothing of a model that another learner could not give."""


def scorecard_settings(
    given: Mapping[str, Any], data: Dataset, policy: Policy, findings: list[Finding]
) -> dict[str, Any]:
    """Those that `given`, the arguments of `compare`, ask for."""
    settings = {name: given[name] for name in ("monotone", "codes", "force", "points") if given[name]}
    settings |= {name: given[name] for name in SCALE_SETTINGS if given[name] is not None}
    settings |= {} if given["products"] else {"products": False}
    if settings:
        names = either(["no products" if name == "products" else name for name in settings], "and")
        text = f"Only a scorecard can follow what was asked ({names}); other learners are shown for comparison."
        findings.append(Finding("settings", text))
    has_two_classes = len(data.target.classes) == 2
    # An audit may favour one of many classes, which gives a card no side.
    favourable = given["favourable"] if has_two_classes or not given["protected"] else None
    settings |= side_settings(data, favourable, given["positive"])
    if "monotone" in settings and has_two_classes:
        side = data.target.classes[policy.fixed.positive] if favourable is None else settings["favourable"]
        findings.append(Finding("settings", f'"Up" and "down" speak of the chance of {label(side)}.'))
    return settings


def side_settings(data: Dataset, favourable: Any, positive: Any) -> dict[str, Any]:
    """Only what the user stated. A card that needs a side and has none must ask, not take the rarer class."""
    settings = {} if positive is None else {"positive": positive}
    if favourable is None:
        return settings
    target = data.target
    if target.is_numeric:
        raise GlasswoodError(f"--favourable is for classes, and {target.name!r} is treated as a number. See --task.")
    classes = [level_text(each) for each in target.classes]
    position = classes.index(favourable_text(favourable, classes, repr(target.name)))
    return settings | {"favourable": target.classes[position]}


def with_scorecard_settings(entrants: list[Entrant], settings: dict[str, Any], max_size: int) -> list[Entrant]:
    """Where the settings ask for what only a scorecard can follow, it is the only learner that may be chosen."""
    demands = [name for name in settings if name not in SIDE_SETTINGS]
    if demands and not any(each.is_scorecard for each in entrants):
        raise GlasswoodError(f"{demands[0]} is for the scorecard. Add scorecard to the learners.")
    adjusted = entrants[:1]
    for entrant in entrants[1:]:
        if entrant.is_scorecard:
            size = {"max_size": min(max_size, MOST_SIZE)} if entrant.is_from_key else {}
            known = {
                name: value
                for name, value in settings.items()
                if name != "favourable" or hasattr(entrant.estimator, name)
            }
            adjusted.append(replace(entrant, estimator=clone(entrant.estimator).set_params(**known, **size)))
        else:
            adjusted.append(replace(entrant, may_win=not demands))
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
