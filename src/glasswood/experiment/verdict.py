"""What can honestly be said for a recommended or a trained model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from glasswood.experiment.choice import Bootstrap, Contest, corrected_score, spread_of
from glasswood.experiment.crossvalidation import Candidate
from glasswood.models.model import Model
from glasswood.models.phrases import printable
from glasswood.scoring.intervals import Estimate, Folds
from glasswood.scoring.metrics import Metric

ROUNDING = 1e-9


@dataclass(frozen=True)
class Verdict:
    recommended: str
    size: int
    best: str
    """The best model of any kind, by the ranking metric."""
    n_candidates: int
    beats_baseline: bool
    anything_beats_baseline: bool
    """Whether any model does, black boxes and large ones included."""
    expected: dict[str, Estimate]
    """The recommended model's scores, corrected for its having been picked."""
    gain: Estimate
    """Over the baseline, by the ranking metric, corrected likewise."""
    gives_up: dict[str, Estimate]
    """How much worse than the best model it is, by each metric."""
    headline: str
    sentences: list[str]


@dataclass(frozen=True)
class Assessment:
    beats_baseline: bool
    expected: dict[str, Estimate]
    gain: Estimate
    """Over the baseline, by the ranking metric."""
    headline: str
    sentences: list[str]


def with_named_ends(value: Any) -> Any:
    """A verdict's fields, with each estimate as a mapping. JSON would make a bare list of one."""
    if isinstance(value, dict):
        return {name: with_named_ends(each) for name, each in value.items()}
    return value._asdict() if isinstance(value, Estimate) else value


def assess(
    own: Candidate, baseline: Candidate, metrics: list[Metric], quoted: list[Metric], folds: Folds
) -> Assessment:
    """One model against the baseline, on answers that played no part in choosing it."""

    def gain_in(metric: Metric) -> Estimate:
        values = metric.row_values(baseline.tested)
        gain = np.array(_shortfall(metric, values, metric.row_values(own.tested), folds))
        return Estimate(
            *np.where(np.abs(gain) <= ROUNDING * metric.loss(folds.estimate(values).value), 0, gain).tolist()
        )

    expected = {each.key: each.scored(folds.estimate(each.row_values(own.tested))) for each in metrics}
    ranking = quoted[0]
    is_numeric = own.tested.decided is None
    gain = gain_in(ranking)
    rival = "the mean" if is_numeric and baseline.name == "baseline" else _rival(baseline)
    headline = (
        f"It beats {rival}."
        if gain.low > 0
        else f"It does not beat {rival}{(' by more than chance could' if gain.value > 0 else '')}."
    )
    sentences = [_expectation(quoted, expected, 1), _against_baseline(ranking, baseline, gain)]
    if ranking.key == "log_loss" and not gain.low > 0 and gain_in(quoted[-1]).low > 0:
        headline = "Its decisions beat the baseline's, but its probabilities do not."
    return Assessment(gain.low > 0, expected, gain, headline, sentences)


def reach_verdict(
    candidates: list[Candidate],
    baseline: Candidate,
    metrics: list[Metric],
    folds: Folds,
    bootstrap: Bootstrap,
    max_size: int,
    refit: Callable[[Candidate], Model],
) -> tuple[Verdict, Model]:
    """`metrics` are the ranking one and any more to quote; `baseline` is one of the candidates."""
    ranking = metrics[0]
    values = {metric.key: {each.name: metric.row_values(each.tested) for each in candidates} for metric in metrics}
    ranked = values[ranking.key]

    def stacked(metric: Metric, among: list[Candidate]) -> np.ndarray:
        return np.array([values[metric.key][each.name] for each in among])

    def gain_of(among: list[Candidate], picks: np.ndarray) -> Estimate:
        of_baseline = bootstrap.spared_means(ranked[baseline.name][None])[:, 0]
        gains = ranking.loss(of_baseline) - ranking.loss(bootstrap.of_picks(stacked(ranking, among), picks))
        # A pick that answers as the baseline does differs from it by rounding alone, which is no gain.
        return spread_of(np.where(np.abs(gains) <= ROUNDING * ranking.loss(of_baseline), 0, gains))

    allowed = [each for each in candidates if each.entrant.readable and each.entrant.may_win]
    eligible = [each for each in allowed if each.sizes.max() <= max_size or each is baseline]
    eligible.sort(key=lambda each: (each is not baseline, each.sizes.mean()))
    while True:
        contest = Contest(ranking, stacked(ranking, eligible), _unshrunk(eligible))
        picks = contest.pick(bootstrap.drawn_means(contest.values))
        gain = gain_of(eligible, picks)
        chosen = eligible[contest.winner] if gain.low > 0 else baseline
        model = refit(chosen)
        if chosen is baseline or (model.size_ <= max_size and model.learned.columns):
            break
        eligible.remove(chosen)
    if chosen is baseline:
        picks = np.zeros_like(picks)

    everyone = stacked(ranking, candidates)
    best = candidates[int(np.argmin(ranking.loss(np.nanmean(everyone, axis=1))))]
    best_picks = ranking.loss(bootstrap.drawn_means(everyone)).argmin(axis=1)
    anything = chosen is not baseline or gain_of(candidates, best_picks).low > 0
    expected = {}
    gives_up = {}
    for metric in metrics:
        own = values[metric.key][chosen.name]
        rival = values[metric.key][best.name]
        samples = bootstrap.of_picks(stacked(metric, eligible), picks)
        expected[metric.key] = corrected_score(metric, samples, folds.estimate(own).value)
        gives_up[metric.key] = _shortfall(metric, own, rival, folds)

    if chosen is baseline:
        headline = (
            f"{_who_fails(candidates, max_size, anything)} beats {_rival(baseline)}, so the baseline is recommended."
        )
    else:
        headline = f"Use {printable(chosen.name)}: {chosen.entrant.title}, size {model.size_}."
    sentences = [_expectation(metrics, expected, len(eligible) if chosen is not baseline else 1)]
    if chosen is not baseline:
        sentences.append(_against_baseline(ranking, baseline, gain))
    if anything:
        sentences.append(_trade_off(metrics, gives_up, best, chosen))
    elif len(candidates) > 1:
        sentences.append("Any better score in the table is within what chance and picking among many would give.")
    verdict = Verdict(
        chosen.name,
        model.size_,
        best.name,
        len(eligible),
        chosen is not baseline,
        bool(anything),
        expected,
        gain,
        gives_up,
        headline,
        sentences,
    )
    return verdict, model


def _unshrunk(candidates: list[Candidate]) -> np.ndarray:
    own = {each.entrant.name: place for place, each in enumerate(candidates) if each.limit is None}
    return np.array([own.get(each.entrant.name, place) for place, each in enumerate(candidates)])


def _who_fails(candidates: list[Candidate], max_size: int, anything_wins: bool) -> str:
    kind = "readable model" if all(each.entrant.may_win for each in candidates) else "such scorecard"
    return f"No {kind} of size {max_size} or less" if anything_wins else "Nothing"


def _shortfall(metric: Metric, own: np.ndarray, rival: np.ndarray, folds: Folds) -> Estimate:
    rival_mean = folds.estimate(rival).value
    worse = metric.loss(rival_mean + np.array(folds.estimate(own - rival))) - metric.loss(rival_mean)
    return Estimate(float(worse[0]), float(worse.min()), float(worse.max()))


def _rival(baseline: Candidate) -> str:
    return "the baseline" if baseline.name == "baseline" else 'the baseline "same as last period"'


def _against_baseline(metric: Metric, baseline: Candidate, gain: Estimate) -> str:
    habit = "ignores every column" if baseline.name == "baseline" else "answers the same as last period"
    return (
        f"The baseline, which {habit}, has {metric.title} {metric.text(metric.overall(baseline.tested))}; "
        f"the gain over it is {_with_interval(metric, gain, is_difference=True)}."
    )


def _with_interval(metric: Metric, estimate: Estimate, *, is_difference: bool = False) -> str:
    value, low, high = (metric.text(each, is_difference=is_difference) for each in estimate)
    return f"{value} (95% interval {low.removesuffix(' points')} to {high.removesuffix(' points')})"


def _expectation(metrics: list[Metric], expected: dict[str, Estimate], n_candidates: int) -> str:
    known = [each for each in metrics if not np.isnan(expected[each.key].value)]
    scores = " and ".join(f"{each.title} {_with_interval(each, expected[each.key])}" for each in known)
    picked = f", after allowing for its being picked from {n_candidates} candidates" if n_candidates > 1 else ""
    return f"On new rows, expect {scores}{picked}." if known else "There are too few rows to say what to expect."


def _trade_off(metrics: list[Metric], gives_up: dict[str, Estimate], best: Candidate, chosen: Candidate) -> str:
    if best is chosen:
        return "It gives up nothing: no model that was compared did better."
    amounts = " and ".join(
        f"{_with_interval(each, gives_up[each.key], is_difference=True)} of {each.title}" for each in metrics
    )
    doubt = " That gap could be chance." if gives_up[metrics[0].key].low <= 0 else ""
    return f"Against the best model compared, {printable(best.name)}, it gives up {amounts}.{doubt}"
