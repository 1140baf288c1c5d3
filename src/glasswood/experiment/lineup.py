"""Which entrants run in a comparison, and with what settings."""

from dataclasses import replace
from typing import Any, NamedTuple

from sklearn.base import clone

from glasswood.common.arguments import optional_count
from glasswood.data.dataset import Dataset
from glasswood.data.encoding import level_text
from glasswood.errors import GlasswoodError
from glasswood.experiment.entrants import Entrant, Learners, make_entrants, panel_baselines
from glasswood.experiment.preparation import Finding, Prepared
from glasswood.experiment.run import Run
from glasswood.experiment.tuning import default_points
from glasswood.fairness.impact import favourable_text
from glasswood.learners.scorecard.learner import MOST_SIZE
from glasswood.models.phrases import counted, either, label


def scorecard_settings(run: Run) -> dict[str, Any]:
    """What the options demand of a scorecard, and which class is to score high."""
    options = run.options
    classes = run.data.target.classes
    # An audit may favour one of many classes, which gives a card no side.
    is_sided = len(classes) == 2 or not options.fairness.protected
    favourable = options.fairness.favourable if is_sided else None
    settings = options.card.demands | _side_settings(run.data, favourable, options.decision.positive)
    if "monotone" in settings and len(classes) == 2:
        side = settings.get("favourable", classes[run.experiment.policy.fixed.positive])
        run.findings.append(Finding("settings", f'"Up" and "down" speak of the chance of {label(side)}.'))
    return settings


def with_scorecard_settings(entrant: Entrant, settings: dict[str, Any]) -> Entrant:
    known = {
        name: value for name, value in settings.items() if name != "favourable" or hasattr(entrant.estimator, name)
    }
    return replace(entrant, estimator=clone(entrant.estimator).set_params(**known))


def _side_settings(data: Dataset, favourable: Any, positive: Any) -> dict[str, Any]:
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


class Lineup(NamedTuple):
    entrants: list[Entrant]
    skipped: dict[str, str]
    """The reason for each that will not run."""
    remarks: dict[str, str]
    """On how some will run."""


def line_up(run: Run, learners: Learners, max_size: int, tune: bool) -> Lineup:
    """The baseline is first. It takes no settings, and needs no search."""
    baseline, *others = make_entrants(learners, run.prepared.task, run.experiment.seed)
    select = optional_count("select", run.options.search.select, 1)
    others = [_with_search(each, select, tune) for each in _with_demands(run, others, max_size)]
    admitted, skipped, remarks = _admit(others, run.prepared)
    if select and admitted:
        text = f"Each fit keeps its {counted(select, 'strongest column')}, judged by its own training rows."
        run.findings.append(Finding("selection", text))
    if tuned := [each.name for each in admitted if each.grid]:
        run.findings.append(Finding("tuning", f"Tuned within each fold's training rows: {either(tuned, 'and')}."))
    return Lineup([baseline, *admitted, *panel_baselines(run.prepared)], skipped, remarks)


def _with_demands(run: Run, entrants: list[Entrant], max_size: int) -> list[Entrant]:
    """Where the options ask for what only a scorecard can follow, it is the only learner that may be chosen."""
    demands = list(run.options.card.demands)
    if demands:
        if not any(each.is_scorecard for each in entrants):
            raise GlasswoodError(f"{demands[0]} is for the scorecard. Add scorecard to the learners.")
        names = either(["no products" if name == "products" else name for name in demands], "and")
        text = f"Only a scorecard can follow what was asked ({names}); other learners are shown for comparison."
        run.findings.append(Finding("settings", text))
    settings = scorecard_settings(run)
    adjusted = []
    for entrant in entrants:
        if entrant.is_scorecard:
            size = {"max_size": min(max_size, MOST_SIZE)} if entrant.is_from_key else {}
            adjusted.append(with_scorecard_settings(entrant, settings | size))
        else:
            adjusted.append(replace(entrant, may_win=not demands))
    return adjusted


def _with_search(entrant: Entrant, select: int | None, tune: bool) -> Entrant:
    grid = default_points(entrant.estimator) if tune and entrant.is_built_in else ()
    return replace(entrant, select=select, grid=grid if len(grid) > 1 else ())


def _admit(entrants: list[Entrant], prepared: Prepared) -> Lineup:
    skipped = {}
    remarks = {}
    if prepared.data.has_inputs:
        entrants = [each.fed_from(prepared) for each in entrants]
    for entrant in entrants:
        if not prepared.data.has_inputs:
            skipped[entrant.name] = "no column is left to learn from"
        elif entrant.is_built_in:
            entrant.estimator.check_parameters()
            entrant.estimator.check_columns(prepared.data)
            if objection := entrant.estimator.objection(prepared.data):
                skipped[entrant.name] = objection
            elif remark := entrant.estimator.remark(prepared.data):
                remarks[entrant.name] = remark
        elif entrant.feeding and entrant.feeding.remark:
            remarks[entrant.name] = entrant.feeding.remark
    return Lineup([entrant for entrant in entrants if entrant.name not in skipped], skipped, remarks)
