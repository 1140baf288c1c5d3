"""A column that gives the answer away is named in the headline, with the score without it."""

import numpy as np
import pandas as pd
import pytest

import glasswood as gw
from glasswood.common.options import Options
from glasswood.data.intake import take_in
from glasswood.experiment.leakage import giveaways
from glasswood.experiment.preparation import prepare

N_ROWS = 600


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(0)
    x = random.normal(size=N_ROWS)
    defaulted = x + random.logistic(size=N_ROWS) > 1
    recovered = np.where(defaulted & (random.random(N_ROWS) < 0.9), random.gamma(2, 500, N_ROWS), np.nan)
    y = np.where(defaulted, "yes", "no")
    return pd.DataFrame({"x": x, "z": random.normal(size=N_ROWS), "recovered": recovered, "y": y})


def suspects(table, target="y"):
    return [each.columns[0] for each in giveaways(prepare(take_in(table), target, Options()), 0)]


def test_the_headline_and_the_saved_model_give_the_score_without_it(loans, tmp_path):
    options = {"learners": ["linear"], "folds": 4}
    result = gw.compare(loans, "y", **options)
    accuracy = gw.compare(loans, "y", exclude="recovered", **options).table.loc["linear", "accuracy"]
    assert "recovered may give the answer away" in result.verdict.headline
    gw.save(result.recommended, tmp_path / "model.gw")
    loaded = gw.load(tmp_path / "model.gw")
    assert loaded.record.giveaway.scores_without["accuracy"] == pytest.approx(accuracy)
    for text in (result.verdict.headline, loaded.describe(), str(loaded.record)):
        assert "recovered may give" in " ".join(text.split()) and f"{accuracy:.1%}" in text


def test_train_validity_and_map_name_it_too(loans):
    assert "recovered may give" in gw.train("y", loans, "cart", tune=False, folds=3).verdict.headline
    without = gw.validity(loans, "y", ["x", "z"]).r.value
    assert f"r {without:.3f}" in gw.validity(loans, "y").giveaway
    assert "But recovered may give" in " ".join(str(gw.map(loans, "y", learners=["linear"])).split())


FIELDS = {
    "zero for the rest": lambda amounts: amounts.fillna(0),
    "blank for the class": lambda amounts: pd.Series(np.arange(N_ROWS) % 50 / 7).where(amounts.isna()),
    "many rare words": lambda amounts: (amounts % 30).map("agency {:.0f}".format, na_action="ignore"),
    "one word": lambda amounts: np.where(amounts.notna(), "closed", np.resize(["new", "open", "old"], N_ROWS)),
    "filled for under half": lambda amounts: amounts.where(np.arange(N_ROWS) % 2 == 0),
    "with strays": lambda amounts: amounts.mask(np.arange(N_ROWS) % 70 == 0, 5.0),
}


@pytest.mark.parametrize("kind", FIELDS)
def test_a_field_filled_in_afterwards_is_found_in_any_form(loans, kind):
    assert suspects(loans.assign(recovered=FIELDS[kind](loans["recovered"]))) == ["recovered"]


def test_a_strong_honest_column_is_not_suspected(loans):
    test = 3.0 * (loans["y"] == "yes") + loans["z"]
    assert suspects(loans.assign(recovered=test, positive=test > 1.5)) == []


def test_a_studys_follow_up_is_named_and_its_patient_numbers_left_out():
    random = np.random.default_rng(0)
    event, end = random.exponential(1500, N_ROWS), random.uniform(500, 2500, N_ROWS)
    status = (event < end).astype(int)
    study = pd.DataFrame({"rfstime": np.minimum(event, end), "protime": 11 + status + random.normal(size=N_ROWS)})
    study = study.assign(pid=random.permutation(1800)[:N_ROWS], status=status)
    assert suspects(study, "status") == ["rfstime"]
    assert "pid" not in prepare(take_in(study), "status", Options()).frame


def test_a_column_made_from_a_giveaway_is_left_out_of_the_score_without_it(loans):
    random = np.random.default_rng(1)
    paid = np.where(loans["y"] == "yes", random.uniform(100, 200, N_ROWS), random.uniform(0, 100, N_ROWS))
    table = loans.drop(columns="recovered").assign(paid=paid, ratio=paid + random.normal(0, 15, N_ROWS))
    assert suspects(table.drop(columns="paid")) == []
    assert suspects(table) == ["paid", "ratio"]


def test_many_giveaways_share_one_line(loans):
    table = loans.assign(**{f"week{week}": loans["recovered"] + week for week in range(11)})
    findings = giveaways(prepare(take_in(table), "y", Options()), 0)
    assert [len(each.columns) for each in findings] == [1, 1, 1, 1, 1, 7]
