"""Limits, drift that common bins would hide, and rows far outside training."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app

LOANS = gw.demo_loans(2400)
EARLIER = LOANS[:1200]
LATER = LOANS[1200:].reset_index(drop=True)


@pytest.fixture(scope="module")
def trained():
    return gw.train("repaid ~ income + debt_ratio + account + age", EARLIER, "linear", folds=5, n_jobs=1)


def towns(n_rows, seed, *, n_towns=60):
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(1, n_towns + 1)
    town = random.choice(n_towns, n_rows, p=shares / shares.sum())
    return pd.DataFrame({"town": [f"town {each}" for each in town]}), random.normal(size=n_rows) + town % 2


@pytest.mark.parametrize("key", ["auc", "accuracy", "log_loss"])
@pytest.mark.parametrize("n_rows", [25, 200])
def test_a_limit_fails_just_when_it_is_exceeded_however_few_the_rows(trained, key, n_rows):
    rows = LATER[:n_rows].assign(debt_ratio=LATER["debt_ratio"][::-1].to_numpy()[:n_rows], account="none")
    scores = gw.evaluate(trained, rows).scores.loc[key]
    drop = (scores["now"] - scores["training"]) * (1 if key == "log_loss" else -1)
    assert not gw.evaluate(trained, rows, max_drop={key: drop * 0.99}).passed
    assert gw.evaluate(trained, rows, max_drop={key: drop * 1.01}).passed


def test_a_limit_on_drift_fails_on_few_rows_and_says_that_it_may_be_chance(trained):
    result = gw.evaluate(trained, LATER[:20], max_psi=0.25)
    assert result.drift["psi"].max() > 0.25
    assert not result.passed and "may be chance" in result.failures[0]


def test_a_limit_in_percent_is_refused_as_it_could_never_fail(trained):
    with pytest.raises(gw.GlasswoodError, match=r"give 0\.05"):
        gw.evaluate(trained, LATER, max_drop={"accuracy": 5})


def test_the_gate_is_on_the_model_with_its_rules(trained):
    ruled = gw.with_rules(trained, "no if income < 60000")
    result = gw.evaluate(ruled, LATER, max_drop={"accuracy": 0.05})
    assert result.scores.loc["accuracy", "now"] == pytest.approx(np.mean(ruled.predict(LATER) == LATER["repaid"]))
    assert not result.passed


def test_rare_levels_that_turn_into_new_ones_are_drift():
    model = gw.learner("linear", "regression").fit(*towns(2000, 0))
    later = towns(2000, 1)[0]
    assert gw.evaluate(model, later, max_psi=0.1).passed
    is_rare = later["town"].str[5:].astype(int) >= 20
    result = gw.evaluate(model, later.mask(is_rare, "new " + later["town"], axis=0), max_psi=0.25)
    assert result.drift.loc["town", "verdict"] == "large" and not result.passed
    assert result.bins["town"].loc["(new level)", "now"] == pytest.approx(is_rare.mean())


def test_new_levels_are_no_drift_where_training_kept_meeting_them():
    model = gw.learner("linear", "regression").fit(*towns(2000, 0, n_towns=900), kinds={"town": "category"})
    result = gw.evaluate(model, towns(2000, 1, n_towns=900)[0], max_psi=0.1)
    assert result.passed and result.drift.loc["town", "unseen"] > 150


def test_the_top_tenth_in_another_unit_is_drift(trained):
    income = LATER["income"]
    result = gw.evaluate(trained, LATER.assign(income=income.mask(income > income.quantile(0.9), income * 100)))
    assert result.drift.loc["income", "verdict"] == "large"


def test_it_says_what_was_checked(trained):
    result = gw.evaluate(trained, LATER.assign(amount=LATER["amount"] * 100))
    assert "amount" in result.unchecked and not {"income", "repaid"} & set(result.unchecked)
    assert "No shift in the score or the 4 columns that the model reads" in " ".join(repr(result).split())


@pytest.fixture(scope="module")
def percentages():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"ratio": random.integers(5, 81, 300) / 100, "cover": random.integers(20, 91, 300)})
    return gw.learner("linear").fit(table, np.where(table["ratio"] < table["cover"] / 100, "yes", "no"))


def test_predict_counts_rows_far_outside_training(percentages, tmp_path):
    (tmp_path / "rows.csv").write_text("ratio,cover\n20,50\n0.9,0.4\n35,100\n,0\n")
    model = gw.save(percentages, tmp_path / "m.gw")
    notes = " ".join(CliRunner().invoke(app, ["predict", str(model), str(tmp_path / "rows.csv")]).stderr.split())
    assert "In 2 rows, ratio lies far outside its range in training, 0.05 to 0.8, such as 20." in notes
    assert "In 1 row, cover lies far outside" in notes


@pytest.mark.parametrize("value", ["50%", "50 %", "0.5", "0,5"])
def test_a_rule_takes_a_number_as_a_file_spells_it(percentages, value):
    ruled = gw.with_rules(percentages, f"no if ratio > {value}")
    assert ruled.predict(pd.DataFrame({"ratio": [0.5, 0.51], "cover": 90})).tolist() == ["yes", "no"]


@pytest.mark.parametrize(("rule", "remedy"), [("no if ratio > 50", "Write 50%"), ("no if cover < 50%", "Write 50,")])
def test_a_rule_in_the_wrong_unit_is_refused(percentages, rule, remedy):
    with pytest.raises(gw.GlasswoodError, match=remedy):
        gw.with_rules(percentages, rule)


def test_a_limit_is_not_passed_by_leaving_out_a_renamed_class(trained):
    renamed = LATER.assign(repaid=LATER["repaid"].astype(str).replace("no", "charged off"))
    with pytest.raises(gw.GlasswoodError, match=r"cannot be checked.*'charged off'"):
        gw.evaluate(trained, renamed, max_drop={"accuracy": 0.05})
    assert gw.evaluate(trained, renamed, max_psi=0.25).passed
