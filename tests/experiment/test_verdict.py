"""The three verdicts, and that each quoted figure is one figure, of the model as saved."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.dummy import DummyClassifier

import glasswood as gw
from glasswood.experiment.stability import Line, lines_of, stability
from glasswood.report import figures

LOANS = gw.demo_loans(600)
RULE = "no if income < 60000"
QUICK = {"learners": ["linear"], "n_jobs": 1}


def study(n_rows, seed, strength=1.0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(n_rows, 4)), columns=list("abcd"))
    signal = strength * (1.2 * table["a"] + (table["b"] > 0) - 0.5)
    return table.assign(y=np.where(random.random(n_rows) < expit(signal), "yes", "no"))


@cache
def small_studies(strength):
    return [gw.compare(study(100, seed, strength), "y", folds=5, **QUICK) for seed in range(15)]


def said(result):
    return " ".join(repr(result).split())


def test_a_small_study_keeps_its_model_and_noise_gets_none():
    assert sum(each.recommended.size_ > 1 for each in small_studies(1.0)) >= 13
    noise = [each.verdict for each in small_studies(0.0)]
    assert not any(each.beats_baseline for each in noise)
    assert sum(each.recommended == "baseline" and each.standing == "not better" for each in noise) >= 13


def test_a_close_call_says_so_and_still_saves_the_model(tmp_path):
    result = next(each for each in small_studies(1.0) if each.verdict.standing == "unsure")
    assert result.verdict.headline.startswith("Too few rows to be sure: linear")
    assert result.verdict.gain.low < 0 < result.verdict.gain.value
    assert not result.verdict.beats_baseline
    assert "a" in gw.load(gw.save(result.recommended, tmp_path / "model.gw")).columns_


@pytest.mark.parametrize(
    ("n_rows", "strength", "standing", "words"),
    [(600, 1, "better", "It beats"), (60, 1, "unsure", "Too few rows"), (600, 0, "not better", "It does not beat")],
)
def test_train_gives_the_same_three_verdicts(n_rows, strength, standing, words):
    verdict = gw.train("y", study(n_rows, 0, strength), "linear", n_jobs=1).verdict
    assert verdict.standing == standing
    assert verdict.headline.startswith(words)


@pytest.mark.parametrize("n_periods", [2, 3])
def test_one_or_two_later_periods_are_a_valid_test(n_periods):
    table = study(900, 0).assign(vintage=2018 + np.arange(900) % n_periods)
    verdict = gw.compare(table, "y", time="vintage", **QUICK).verdict
    assert (verdict.standing, verdict.recommended) == ("better", "linear")
    assert verdict.expected["auc"].low < 0.78 < verdict.expected["auc"].high


def test_no_interval_is_claimed_for_a_random_walk():
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3)).cumsum(axis=0), columns=list("aby"))
    verdict = gw.compare(walks.assign(day=range(600)), "y", time="day", **QUICK).verdict
    assert all(np.isnan(each.low) and np.isfinite(each.value) for each in verdict.expected.values())
    assert "the errors drift from period to period" in verdict.sentences[0]


@pytest.mark.parametrize("options", [{}, {"time": "applied"}, {"rules": RULE}], ids=str)
def test_headline_table_chart_and_record_give_one_interval_and_one_size(options):
    result = gw.compare(LOANS, "repaid", learners=["linear", "cart"], folds=4, n_jobs=1, **options)
    verdict = result.verdict
    row = result.table.loc[verdict.recommended]
    for key, estimate in verdict.expected.items():
        assert tuple(row[[key, f"{key}_low", f"{key}_high"]]) == estimate
        assert result.recommended.record.held_out.scores[key] == estimate
    value, low, high = (f"{100 * each:.1f}" for each in verdict.expected["accuracy"])
    assert f"{value}% ({low}–{high})" in said(result)
    assert f"accuracy {value}% (95% interval {low}% to {high}%)" in said(result)
    assert row["size"] == verdict.size == result.recommended.size_

    axes = Figure().subplots()
    figures.frontier.__wrapped__(axes, result)
    _, low, high = verdict.expected["log_loss"]
    assert axes.collections[0].get_segments()[0].tolist() == [[verdict.size, low], [verdict.size, high]]
    assert len(verdict.sentences) <= 4


@pytest.mark.parametrize("job", ["compare", "train"])
def test_the_figures_are_those_of_the_model_behind_its_rules(job):
    if job == "compare":
        result = gw.compare(LOANS, "repaid", rules=RULE, **QUICK)
        model = result.recommended
    else:
        result = gw.train("repaid", LOANS, "linear", rules=RULE, n_jobs=1)
        model = result.model_
    fresh = gw.demo_loans(5000, seed=1)
    saved, alone = (np.mean(each.predict(fresh) == fresh["repaid"]) for each in (model, model.without_rules))
    assert saved < alone - 0.2
    _, low, high = result.verdict.expected["accuracy"]
    assert low < saved < high
    _, low, high = model.without_rules.record.held_out.scores["accuracy"]
    assert low < alone < high
    assert result.verdict.sentences[1].startswith("That is with the policy rules. Without them")
    assert set(result.predictions()["prediction"][LOANS["income"] < 60000]) == {"no"}


def test_a_rival_that_did_not_run_is_named_in_the_verdict():
    learners = {"linear": "linear", "broken": DummyClassifier(strategy="constant")}
    text = " ".join(gw.compare(LOANS, "repaid", learners=learners, folds=3).verdict.sentences)
    assert "broken did not run" in text
    assert "gives up nothing" not in text
    for learners, claims in ((["linear"], False), (["linear", DummyClassifier()], True)):
        sentences = gw.compare(LOANS, "repaid", folds=3, learners=learners).verdict.sentences
        assert ("gives up nothing" in " ".join(sentences)) == claims


def test_a_column_within_a_product_counts_as_used_in_any_way():
    model = gw.train("y ~ a", study(100, 0), "linear", folds=2).model_
    by_fold = [lines_of(model)] * 4 + [(Line(("a", "b"), "slope × step"),)]
    assert stability(model, by_fold).loc[0, ["share", "any_kind"]].tolist() == [0.8, 1.0]


@pytest.mark.parametrize("metric", ["rmse", "r2"])
def test_a_near_perfect_fit_of_a_skewed_number_is_not_called_chance(metric):
    for seed in range(5):
        random = np.random.default_rng(seed)
        staff = random.lognormal(3, 1.2, 80)
        firms = pd.DataFrame({"staff": staff, "pay": staff * random.normal(50, 3, 80)})
        verdict = gw.compare(firms, "pay", metric=metric, **QUICK).verdict
        assert verdict.standing == "better" and 0 < verdict.gain.low < verdict.gain.value
        shuffled = firms.assign(staff=random.permutation(staff))
        assert not gw.compare(shuffled, "pay", metric=metric, **QUICK).verdict.beats_baseline
