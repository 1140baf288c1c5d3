"""What can honestly be said for a recommended or a trained model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from glasswood.experiment.choice import Bootstrap, Contest
from glasswood.experiment.crossvalidation import Candidate, Experiment
from glasswood.experiment.standing import Standing, Weighed, weigh
from glasswood.experiment.statement import Statement, absence
from glasswood.models.model import Model
from glasswood.models.phrases import printable
from glasswood.scoring.estimates import gain_estimate, score_estimate, widened
from glasswood.scoring.intervals import Estimate, Folds
from glasswood.scoring.metrics import Metric


@dataclass(frozen=True)
class Assessment:
    standing: Standing
    """Against the baseline."""
    beats_baseline: bool
    """Whether the standing is "better"."""
    expected: dict[str, Estimate]
    """The scores of the model as saved, which the table and the record repeat."""
    gain: Estimate
    """Over the baseline, by the ranking metric."""
    headline: str
    sentences: list[str]


@dataclass(frozen=True)
class Verdict(Assessment):
    """The worse ends of `expected` and `gain` allow for the model's having been picked."""

    recommended: str
    size: int
    best: str
    """The best model of any kind, by the ranking metric."""
    n_candidates: int
    anything_beats_baseline: bool
    """Whether any model clearly does, black boxes and large ones included."""
    gives_up: dict[str, Estimate]
    """How much worse than the best model it is, by each quoted metric."""


def with_named_ends(value: Any) -> Any:
    """A verdict's fields, with each estimate as a mapping. JSON would make a bare list of one."""
    if isinstance(value, dict):
        return {name: with_named_ends(each) for name, each in value.items()}
    return value._asdict() if isinstance(value, Estimate) else value


def assess(own: Candidate, baseline: Candidate, experiment: Experiment, folds: Folds) -> Assessment:
    """One model against the baseline, on answers that played no part in choosing it."""
    statement = Statement(experiment.quoted, baseline, folds)
    standing, gain = weigh(experiment.ranking, own, baseline, folds)
    is_mean = own.tested.decided is None and baseline.name == "baseline" and own.before_rules is None
    rival = "the mean" if is_mean else statement.rival
    if standing == "better":
        headline = f"It beats {rival}."
    elif standing == "unsure":
        headline = statement.doubt("it", rival)
    elif experiment.ranking.key == "log_loss" and _decides_better(own, baseline, experiment, folds):
        headline = "Its decisions beat the baseline's, but its probabilities do not."
    else:
        headline = f"It does not beat {rival}."
    expected = {key: score_estimate(metric, own.tested, folds) for key, metric in experiment.metrics.items()}
    return Assessment(standing, standing == "better", expected, gain, headline, statement.of_scores(own, expected))


def _decides_better(own: Candidate, baseline: Candidate, experiment: Experiment, folds: Folds) -> bool:
    return weigh(experiment.metrics["accuracy"], own, baseline, folds).standing == "better"


@dataclass(frozen=True)
class _Pick:
    """The winner among some candidates, and what each resample of the rows would have picked in its place."""

    winner: Candidate
    among: list[Candidate]
    picks: np.ndarray
    bootstrap: Bootstrap

    def flattery(self, metric: Metric) -> float:
        """How much better the winner looks than such picks do on rows that had no say in them."""
        picked, places = np.unique(self.picks, return_inverse=True)
        values = [metric.row_values(each.tested) for each in (*(self.among[at] for at in picked), self.winner)]
        return self.bootstrap.flattery(metric, np.array(values), places)

    def weighed(self, metric: Metric, baseline: Candidate, folds: Folds) -> Weighed:
        return weigh(metric, self.winner, baseline, folds, self.flattery(metric))


def reach_verdict(
    candidates: list[Candidate],
    experiment: Experiment,
    folds: Folds,
    max_size: int,
    refit: Callable[[Candidate], Model],
    absent: Sequence[str] = (),
) -> tuple[Verdict, Model]:
    """`refit` gives a candidate's model as it will be saved. `absent` are the learners that have no score."""
    ranking = experiment.ranking
    baseline = experiment.floor(candidates)
    bootstrap = Bootstrap(folds, experiment.seed)
    allowed = [each for each in candidates if each.entrant.readable and each.entrant.may_win]
    eligible = [each for each in allowed if each.sizes.max() <= max_size or each is baseline]
    eligible.sort(key=lambda each: (each is not baseline, each.sizes.mean()))
    while True:
        pick = _smallest_as_good(eligible, ranking, bootstrap)
        standing, gain = pick.weighed(ranking, baseline, folds)
        chosen = baseline if standing == "not better" else pick.winner
        model = refit(chosen)
        if chosen is baseline or (model.learned.size <= max_size and model.learned.columns):
            break
        eligible.remove(chosen)

    expected = {key: score_estimate(metric, chosen.tested, folds) for key, metric in experiment.metrics.items()}
    if chosen is not baseline:
        for key, metric in experiment.metrics.items():
            expected[key] = widened(metric, expected[key], pick.flattery(metric))
    best = _best(candidates, ranking, bootstrap)
    anything = standing == "better" or best.weighed(ranking, baseline, folds).standing == "better"
    gives_up = {each.key: gain_estimate(each, best.winner.tested, chosen.tested, folds) for each in experiment.quoted}

    statement = Statement(experiment.quoted, baseline, folds)
    name = printable(chosen.name)
    if standing == "better":
        headline = f"Use {name}: {chosen.entrant.title}, size {model.size_}. It beats {statement.rival}."
    elif standing == "unsure":
        headline = statement.doubt(f"{name} (size {model.size_})", statement.rival)
    else:
        who = _who_fails(candidates, max_size, anything)
        headline = f"{who} beats {statement.rival}, so the baseline is recommended."
    sentences = statement.of_scores(chosen, expected)
    if anything or standing == "unsure":
        has_met_all = not absent and not all(each.entrant.readable for each in candidates)
        sentences.append(statement.trade_off(best.winner, gives_up[ranking.key], has_met_all=has_met_all))
    elif gives_up[ranking.key].value > 0:
        sentences.append("Any better score in the table is within what chance and picking among many would give.")
    if absent:
        sentences.append(absence(absent))
    verdict = Verdict(
        standing=standing,
        beats_baseline=standing == "better",
        expected=expected,
        gain=gain,
        headline=headline,
        sentences=sentences,
        recommended=chosen.name,
        size=model.size_,
        best=best.winner.name,
        n_candidates=len(eligible),
        anything_beats_baseline=anything,
        gives_up=gives_up,
    )
    return verdict, model


def _smallest_as_good(eligible: list[Candidate], ranking: Metric, bootstrap: Bootstrap) -> _Pick:
    """Before any rules, whose errors are the same for all and would make every gap look small."""
    own = {each.entrant.name: place for place, each in enumerate(eligible) if each.limit is None}
    unshrunk = np.array([own.get(each.entrant.name, place) for place, each in enumerate(eligible)])
    contest = Contest(ranking, np.array([ranking.row_values(each.learned) for each in eligible]), unshrunk)
    resampled = bootstrap.drawn_means(contest.values)
    if cards := [place for place in own.values() if eligible[place].entrant.is_scorecard]:
        contest = contest.defended_by(cards[0], resampled)
    return _Pick(eligible[contest.winner], eligible, contest.pick(resampled), bootstrap)


def _best(candidates: list[Candidate], ranking: Metric, bootstrap: Bootstrap) -> _Pick:
    values = np.array([ranking.row_values(each.tested) for each in candidates])
    winner = candidates[int(np.argmin(ranking.loss(np.nanmean(values, axis=1))))]
    return _Pick(winner, candidates, ranking.loss(bootstrap.drawn_means(values)).argmin(axis=1), bootstrap)


def _who_fails(candidates: list[Candidate], max_size: int, anything_wins: bool) -> str:
    kind = "readable model" if all(each.entrant.may_win for each in candidates) else "such scorecard"
    return f"No {kind} of size {max_size} or less" if anything_wins else "Nothing"
