"""Repeated units are known by their rows, stay in one fold, and leave their labels out of the model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import glasswood as gw
from glasswood.common.options import Options, TableOptions
from glasswood.data.intake import take_in
from glasswood.experiment.preparation import prepare
from glasswood.experiment.resampling import by_folds


def visits(n_patients=150, n_visits=8, n_readings=1, seed=0):
    """Each patient has a fixed age, weight and height, and one toss of a coin. Also each row's patient."""
    random = np.random.default_rng(seed)
    patients = pd.DataFrame(
        {
            "age": random.integers(20, 80, n_patients),
            "weight": random.normal(75, 12, n_patients).round(1),
            "height": random.normal(170, 9, n_patients).round(),
            "y": random.choice(["yes", "no"], n_patients),
        }
    )
    who = random.permutation(np.repeat(np.arange(n_patients), n_visits))
    readings = pd.DataFrame(random.normal(size=(len(who), n_readings)).round(2)).add_prefix("reading")
    return patients.iloc[who].reset_index(drop=True).join(readings), who


def prepared(table, target="y", **options):
    return prepare(take_in(table), target, Options(table=TableOptions(**options)))


def shared_across_folds(found, labels):
    """The largest share of a fold's test rows whose label is in its training rows too."""
    return max(np.isin(labels[test], labels[train]).mean() for train, test in by_folds(found, 5, 1, 0).splits)


LABELS = {
    "PID": lambda who: who + 1,
    "SEQN": lambda who: np.random.default_rng(1).permutation(9000)[who] + 70_000,
    "firm": lambda who: [f"F{each}" for each in who],
    "email": lambda who: [f"person{each}@example.org" for each in who],
}


@pytest.mark.parametrize("n_patients", [20, 150])
@pytest.mark.parametrize("name", LABELS)
def test_a_label_of_any_name_groups_the_folds_and_enters_no_model(name, n_patients):
    table, who = visits(n_patients)
    found = prepared(table.assign(**{name: LABELS[name](who)}))
    assert shared_across_folds(found, who) == 0
    assert list(found.frame) == ["age", "weight", "height", "reading0"] and found.group == name


@pytest.mark.parametrize("shape", [(150, 8, 1), (20, 8, 1), (400, 2, 1), (150, 8, 20), (12, 8, 1)])
def test_units_are_found_without_a_label(shape):
    table, who = visits(*shape)
    found = prepared(table)
    assert shared_across_folds(found, who) == 0 and adjusted_rand_score(who, found.data.groups) > 0.9
    assert list(found.frame) == list(table.drop(columns="y"))


def test_a_coin_toss_for_each_patient_gives_chance_unless_grouping_is_refused():
    table, who = visits()
    options = {"learners": ["cart"], "folds": 5, "max_size": 1000, "exclude": "patient_id"}
    table = table.assign(patient_id=who)
    assert gw.compare(table, "y", **options).table.loc["cart", "accuracy"] < 0.62
    assert gw.compare(table, "y", group=False, **options).table.loc["cart", "accuracy"] > 0.9


@pytest.mark.parametrize("is_nested", [True, False])
def test_stated_groups_and_found_units_are_both_kept_apart(is_nested):
    table, who = visits()
    site = who % 6 if is_nested else np.random.default_rng(0).integers(6, size=len(who))
    found = prepared(table.assign(site=site), group="site")
    assert shared_across_folds(found, who) == shared_across_folds(found, site) == 0


def test_a_row_with_a_blank_trait_joins_its_unit():
    table, who = visits()
    table.loc[::7, "weight"] = np.nan
    table.loc[3::7, "height"] = np.nan
    assert shared_across_folds(prepared(table), who) < 0.1


def test_one_fixed_column_is_enough_where_a_units_rows_lie_together():
    table, who = visits()
    order = np.argsort(who)
    noise = np.random.default_rng(0).normal(0, 0.3, (len(who), 2))
    table[["weight", "height"]] += noise
    assert shared_across_folds(prepared(table.iloc[order]), who[order]) == 0


def test_a_firm_that_is_followed_through_the_years_is_a_unit():
    firm, year = np.divmod(np.arange(200), 20)
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    found = prepared(pd.DataFrame({"firm": firm + 1, "year": year + 1990, "x": x, "y": x + noise}))
    assert found.group == "firm" and list(found.frame) == ["year", "x"]


def test_near_copies_are_units():
    random = np.random.default_rng(0)
    who = random.permutation(np.repeat(np.arange(100), 5))
    table = pd.DataFrame(random.normal(size=(100, 12))[who] + random.normal(0, 0.1, (500, 12))).add_prefix("x")
    assert shared_across_folds(prepared(table.assign(y=random.integers(2, size=100)[who])), who) < 0.05


def test_an_income_that_bears_on_the_outcome_is_no_label():
    table, who = visits()
    income = np.random.default_rng(0).permutation(np.arange(20_000, 90_000))[who]
    table = table.assign(income=income, y=np.where((income > 55_000) ^ (who % 5 == 0), "yes", "no"))
    found = prepared(table)
    assert "income" in found.frame and shared_across_folds(found, who) == 0


def test_a_label_that_is_asked_for_stays_an_input():
    table, who = visits(40)
    table = table.assign(firm=LABELS["firm"](who))
    for found in (prepared(table, kinds={"firm": "category"}), prepared(table, "y ~ firm + age")):
        assert "firm" in found.frame and found.data.groups is None


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_agree_by_chance_are_no_units(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.integers(4, size=(1500, 4))).add_prefix("answer")
    table["town"] = random.choice([f"town {each}" for each in range(40)], 1500, p=random.dirichlet(np.ones(40)))
    table["y"] = table["answer0"] * table["answer1"] + table["town"].str.len() + random.normal(size=1500)
    found = prepared(table.sort_values(["town", "answer0"]))
    assert found.data.groups is None and "town" in found.frame


def test_validity_and_map_keep_units_apart():
    table, _ = visits(80, 5)
    result = gw.validity(table, "y", "age", add=["weight", "height"], learner="knn", folds=4)
    assert "repeated unit" in result.validation and (result.table.loc[["base", "full"], "r"] < 0.3).all()
    assert "repeated unit" in gw.map(table, "y", learners=["linear"]).comparison.validation
