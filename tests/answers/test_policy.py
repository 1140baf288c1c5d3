"""Policy rules and ordered goals, against plain pandas and exhaustive search."""

import itertools
import sqlite3

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app
from ratings import ordered_model, ratings

RULES = [
    "Red if staff < 6 and region is east or south",
    "Green if slip >= 1.5 and staff is 12 or 14",
    "Red if slip <= -1 and staff > 16",
    "NoRating if budget > 5,000 or blank and owner is not 'R and D'",
]


def cases():
    table = ratings()[0].head(240)
    extra = {"budget": [5000, 5001, np.nan, 1, 2] * 48, "owner": ["R and D", "it's", None] * 80}
    return table.assign(**extra, staff=table["staff"].mask(table.index % 7 == 0))


def by_hand(rows):
    matches = [
        (rows["staff"] < 6) & rows["region"].isin(["east", "south"]),
        (rows["slip"] >= 1.5) & rows["staff"].isin([12, 14]),
        (rows["slip"] <= -1) & (rows["staff"] > 16),
        ~(rows["budget"] <= 5000) & (rows["owner"] == "it's"),
    ]
    return np.select(matches, [1, 2, 3, 4], 0)


@pytest.mark.parametrize("key", ["linear", "scorecard", "cart", "part", "baseline", "knn"])
def test_predictions_reasons_and_exports_follow_the_rules(key, tmp_path):
    alone, rows = ordered_model(key), cases()
    model, numbers = gw.load(gw.save(gw.with_rules(alone, RULES), tmp_path / "m.gw")), by_hand(rows)
    expected = np.where(numbers, np.array(["", "Red", "Green", "Red", "NoRating"])[numbers], alone.predict(rows))
    assert model.predict(rows).tolist() == expected.tolist()
    assert_allclose(model.predict_proba(rows)[numbers == 0], alone.predict_proba(rows)[numbers == 0])
    assert_allclose(model.predict_proba(rows)[numbers > 0].max(axis=1), 1)
    assert_allclose(model.without_rules.predict_proba(rows), alone.predict_proba(rows))
    assert "1. if staff < 6 and region is east or south → Red" in model.describe()
    assert gw.explain(model, rows[numbers == 4].iloc[0]).rule == 4
    assert set(gw.reasons(model, rows[numbers == 1])["reason_1"]) == {"staff < 6 (policy rule 1)"}
    if key == "knn":
        return
    scope, told = {}, gw.reasons(model, rows)["reason_1"].replace("no rule matches", "").str.split(" ").str[0]
    exec(gw.export(model, "python"), scope)
    with sqlite3.connect(":memory:") as connection:
        rows.to_sql("cases", connection, index=False)
        in_sql = pd.read_sql(gw.export(model, "sql"), connection)
    for exported in (in_sql, pd.DataFrame(map(scope["predict"], rows.to_dict("records")))):
        assert exported["prediction"].tolist() == expected.tolist()
        assert exported["policy_rule"].tolist() == numbers.tolist()
        assert exported["reason_1"].tolist() == told.tolist()
        assert_allclose(exported[model.probability_names], model.predict_proba(rows), atol=1e-12)


@pytest.mark.parametrize("key", ["linear", "scorecard", "cart", "part", "naive_bayes"])
@pytest.mark.parametrize(("rules", "outside"), [([], False), ([], True), (RULES[:3], True)])
def test_advice_is_the_cheapest_on_the_whole_grid(key, rules, outside):
    model, table = gw.with_rules(ordered_model(key, outside=outside), rules), ratings()[0]
    slips = np.arange(round(table["slip"].min() * 10), round(table["slip"].max() * 10) + 1) / 10
    grid = pd.DataFrame(itertools.product(slips, range(1, 21)), columns=["slip", "staff"])
    goals = {"Yellow or better": ["Yellow", "Green"], "Yellow or worse": ["Red", "Yellow"], "Green": ["Green"]}
    for row, (want, classes) in zip(range(12), itertools.cycle(goals.items())):
        case, chance = table.iloc[row], 0.7 if row > 8 and not outside and key != "naive_bayes" else None
        tried = grid.assign(region=case["region"])
        works = np.isin(model.predict(tried), classes)
        if chance:
            works = model.predict_proba(tried)[:, np.isin(model.classes_, classes)].sum(axis=1) >= chance
        costs = sum(abs(grid[name] - case[name]) / model.profiles[at].spread for at, name in enumerate(grid))
        advice = gw.recourse(model, case, want, probability=chance, n_options=1)
        assert advice.status == ("optimal" if works.any() else "impossible")
        assert not works.any() or advice.options[0].cost == pytest.approx(costs[works].min())


@pytest.mark.parametrize("key", ["cart", "knn"])
def test_a_rule_on_a_fixed_column_makes_advice_impossible(key):
    model, case = gw.with_rules(ordered_model(key), "Red if age < 18"), {**ratings()[0].iloc[0], "age": 17}
    advice = gw.recourse(model, case, ["Yellow", "Green"])
    assert advice.status == "impossible"
    assert "Policy rule 1" in advice.summary
    freed = gw.recourse(model, case, "Yellow or higher", changeable=["age", "slip", "staff"])
    assert freed.options[0].changes["age"] >= 18


def test_rules_on_a_number_a_date_and_a_new_level():
    table, _ = ratings()
    alone = gw.learner("linear", "regression").fit(table[["staff", "region"]], table["slip"])
    rows = table.head(3).assign(region=["west", "up", "east"], opened=["2024-01-01", "2023-12-31", "2024-01-01"])
    model = gw.with_rules(alone, ["-2.5 if region is west", "1,000 if opened < 2024-01-01"], rows)
    assert model.predict(rows).tolist() == [-2.5, 1000, alone.predict(rows)[2]]
    assert_allclose(model.without_rules.predict(rows), alone.predict(rows))


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ("Red when staff < 3", "needs 'if'"),
        ("Rde if staff < 3", "not a class"),
        ("Red if staff < 3 or slip > 1", "two rules"),
        ("Red if staff < few", "Give a number"),
        ("Red if staff < 1e999", "Give a number"),
        ("Red if region is eats", "not a level"),
        ("Red if region > east", "no order"),
        ("Red if Staff < 3", "no column"),
        ("Red if rating is Red", "what the model predicts"),
        ("Red if region is not east or blank", "two ways"),
        ("Red if staff", "needs one of"),
        ("Red if staff < 3 and", "lacks a column"),
    ],
)
def test_a_faulty_rule_is_refused(rule, fault):
    with pytest.raises(gw.GlasswoodError, match=fault):
        gw.with_rules(ordered_model("linear"), rule)


def test_the_command_adds_and_clears_rules(tmp_path):
    first, second, third = (str(tmp_path / name) for name in "abc")
    gw.save(gw.with_rules(ordered_model("cart"), RULES[0]), first)
    assert CliRunner().invoke(app, ["rules", first, "--rule", RULES[3], "--out", second]).exit_code == 0
    assert len(gw.load(second).overrides) == 2
    assert CliRunner().invoke(app, ["rules", second, "--clear", "--out", third]).exit_code == 0
    assert gw.load(third).describe() == ordered_model("cart").describe()
    assert "own input" in str(CliRunner().invoke(app, ["rules", first, "--clear", "--out", first]).exception)
