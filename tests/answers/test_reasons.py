from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

import glasswood as gw
from forms import (
    CARD_KINDS,
    CASES,
    additive_model,
    card_cases,
    hybrid_tree_model,
    loan_card,
    random_card,
    reason_code,
    rule_model,
)
from glasswood.models.additive import Anchor
from glasswood.models.factors import OneOf, Threshold
from synthetic import mixed_table, outputs, quick_learner, unfamiliar_rows

NEW_ROWS = unfamiliar_rows(40).query("not amount > 1000 and not amount < -10")


def shares(explanation):
    return {each.column: each.contribution for each in explanation.reasons if each.contribution is not None}


def test_a_sum_by_hand():
    found = gw.explain(additive_model(), CASES.iloc[1])
    assert (found.prediction, found.typical_score) == ("yes", 1)
    assert shares(found) == pytest.approx({"amount": 4, "account": -1.5, "account, with amount": 0.25})
    assert "+6  amount 4,000 or more (it is 9,000)" in repr(found)


@pytest.mark.parametrize(
    ("income", "account", "expected"),
    [
        (15_000, "none", ["income 20,000 or less: -38 points", "account is none: -25 points"]),
        (27_000, "current", ["income 27,000 (between 20,000 and 35,000): -20.3 points", ""]),
        (35_000, "none", ["account is none: -25 points", ""]),
        (-7, "none", ["income is code -7: -30 points", "account is none: -25 points"]),
        (None, "current", ["income is blank: -12 points", ""]),
        (
            85_000,
            "savings",
            ["income 60,000 or more: +21 points", "income 80,001 or more and account is savings: +9 points"],
        ),
    ],
)
def test_reasons_are_the_card_s_rows(income, account, expected):
    model = loan_card()
    model = replace(model, profiles=model.profiles | {0: replace(model.profiles[0], spread=500)})  # Seen to be whole.
    assert gw.reasons(model, {"income": income, "account": account}, 2).iloc[0].tolist() == expected


def test_reasons_keep_the_signs_of_a_card_that_scores_the_other_class_high():
    model = loan_card(anchor=Anchor(0, 1, -1))
    case = {"income": 15_000, "account": "current"}
    assert gw.reasons(model, case, 1).iloc[0, 0] == "income 20,000 or less: +38 points"
    found = gw.explain(model, case)
    assert (found.score_name, found.start, found.score) == ("total of points for no", -10, 28)


def test_explain_adds_up_the_rows_from_the_start():
    assert repr(gw.explain(loan_card(), {"income": 35_000, "account": "none"})).splitlines()[1:] == [
        "How the total of points for yes adds up:",
        "  +10  start",
        "  -25  account is none",
        "    0  income is 35,000",
        "    0  income 80,000 or less (it is 35,000) and account is current or none",
        "  -15  total",
    ]


def test_on_a_bedside_card_a_row_of_no_points_is_a_reason():
    model = loan_card(intercept=[-10], terms=((Threshold(0, 20_000.5),), (OneOf(1, (2,)),)), weights=[[30], [5]])
    found = gw.reasons(model, {"income": 9_000, "account": "current"}, 2)
    assert found.iloc[0].tolist() == ["income 20,000.5 or less: 0 points", ""]


@pytest.mark.parametrize("kind", CARD_KINDS)
def test_a_random_card_s_rows_add_up_to_its_total(kind):
    for seed in range(3):
        model = random_card(kind, seed)
        for _, case in card_cases().sample(15, random_state=seed).iterrows():
            found = gw.explain(model, case)
            assert found.start + sum(each.points for each in found.reasons) == pytest.approx(found.score, abs=1e-8)
            assert found.typical_score + sum(shares(found).values()) == pytest.approx(found.score, abs=1e-8)
            if brief := gw.reasons(model, case, 1).iloc[0, 0]:
                points = {each.column: each.points for each in found.reasons}[reason_code(brief, list(case.index))]
                assert float(brief.split()[-2]) == pytest.approx(points, abs=0.051)


def test_the_watchlist_and_importance_read_a_card_s_codes():
    model = loan_card()
    table = pd.DataFrame(
        {"income": [50_000, -7, 35_000] * 20, "account": "current", "repaid": ["yes", "no", "yes"] * 20}
    )
    assert gw.watchlist(model, table, 1, "no")["reason_1"].tolist() == ["income is code -7: -30 points"]
    found = gw.importance(model, table)["importance"]
    assert found["income"] > 0.1 and found["account"] == 0


def test_a_rule_and_a_tested_score_by_hand():
    assert "Rule 1 is the first that matches, as for 10 training cases" in repr(gw.explain(rule_model(), CASES.iloc[1]))
    assert "No rule matches" in repr(gw.explain(rule_model(), CASES.iloc[0]))
    found = gw.explain(hybrid_tree_model(), CASES.iloc[0])
    assert found.score == 1500 and "through a score of at most 2,000" in repr(found)


@pytest.mark.parametrize(
    ("key", "task"),
    [
        ("scorecard", "classification"),
        ("tan", "classification"),
        ("lmt", "classification"),
        ("scorecard", "regression"),
        ("m5", "regression"),
    ],
)
def test_contributions_add_up_to_the_model_s_score(key, task):
    model = quick_learner(key, task).fit(*mixed_table(task, 400))
    point = getattr(model.model_.form, "point", None) or 1
    n_checked = 0
    for (_, case), own in zip(NEW_ROWS.iterrows(), outputs(model, NEW_ROWS), strict=True):
        found = gw.explain(model, case)
        if found.score is not None and (task == "regression" or own.max() < 1 - 1e-5):
            total = found.typical_score + sum(shares(found).values())
            if task == "regression":
                assert total * point == pytest.approx(own[0], abs=1e-3)
            else:
                shown = model.classes_.tolist().index(found.score_name.split()[-1])
                assert total * point == pytest.approx(logit(own[shown]), abs=1e-3)
            n_checked += 1
    assert n_checked > len(NEW_ROWS) / 2


def test_a_path_is_one_range_for_each_column_with_its_training_count():
    table = pd.DataFrame({"age": np.arange(100.0)})
    model = gw.CARTClassifier(price=0.01).fit(table, table["age"].between(30, 59))
    found = gw.explain(model, {"age": 41})
    assert [each.text for each in found.reasons] == ["age > 29.5 and ≤ 59.5: it is 41"] and found.cases == 30
    assert "age is blank, which goes with" in repr(gw.explain(model, {"age": None}))


@pytest.mark.parametrize("key", ["scorecard", "c45", "part", "ft", "knn"])
def test_reasons_for_a_table_lead_with_a_column_that_explain_gives(key):
    # With many classes, a card's reasons rank by the lead over the other classes, and not by the points shown.
    model = quick_learner(key).fit(*mixed_table(n_rows=400, n_classes=2 if key == "scorecard" else 3))
    cases = NEW_ROWS[:10]
    for (_, case), text in zip(cases.iterrows(), gw.reasons(model, cases, 2)["reason_1"], strict=True):
        found = gw.explain(model, case)
        if found.score_name == "last tested score":
            assert text == "" or reason_code(text, list(cases)) in shares(found)
        elif own := shares(found):
            if key == "scorecard" and model.predict(case.to_frame().T)[0] == "no":
                own = {column: -points for column, points in own.items()}
            assert text == "" or own[reason_code(text, list(cases))] >= max(own.values()) - 1e-9
        else:
            assert text.split()[0] == (found.reasons[0].column if found.reasons else "no")


def test_a_black_box_gets_the_shapley_values_of_the_definition():
    table, y = mixed_table("regression", blanks=0)
    table = table[["amount", "colour", "visits"]]
    model, case = quick_learner("forest", "regression").fit(table, y), {"amount": 9.0, "colour": "green", "visits": 5}
    typical = {"amount": model.model_.profiles[0].typical, "colour": "red", "visits": model.model_.profiles[2].typical}
    expected = dict.fromkeys(case, 0.0)
    for order in permutations(case):
        steps = [model.predict(typical | {name: case[name] for name in order[:count]})[0] for count in range(4)]
        for name, rise in zip(order, np.diff(steps), strict=True):
            expected[name] += rise / 6
    found = gw.explain(model, case)
    assert shares(found) == pytest.approx(expected) and not found.is_estimate


def test_shapley_values_of_many_columns_are_marked_as_estimates():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 14)))
    model = gw.KNNRegressor(k=3).fit(table, table.sum(axis=1))
    found = gw.explain(model, table[:1] + 0.01)
    assert "estimates" in repr(found) and found.score == pytest.approx(model.predict(table[:1] + 0.01)[0])


def test_importance_is_by_original_column_and_for_any_model():
    table, y = mixed_table(n_rows=900, blanks=0)
    found = gw.importance(gw.LinearClassifier().fit(table[:600], y[:600]), table.assign(outcome=y)[600:])["importance"]
    assert found.index[:2].tolist() == ["amount", "colour"] and abs(found["visits"]) < 0.02 < found["colour"]
    numbers = table[["visits", "amount"]]
    assert gw.importance(LogisticRegression().fit(numbers, y), numbers.assign(y=y), "y").index[0] == "amount"


def test_counts_that_are_not_whole_numbers_are_refused_by_name():
    table, y = mixed_table(n_rows=100)
    model = quick_learner("cart").fit(table, y)
    with pytest.raises(gw.GlasswoodError, match=r"repeats is 2\.5"):
        gw.importance(model, table.assign(outcome=y), repeats=2.5)
    with pytest.raises(gw.GlasswoodError, match=r"n_options is 1\.5"):
        gw.recourse(model, table[:1], model.classes_[0], n_options=1.5)
    with pytest.raises(gw.GlasswoodError, match="n_jobs is 'all'"):
        gw.compare(table.assign(outcome=y), "outcome", n_jobs="all")
