from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

import glasswood as gw
from forms import CASES, additive_model, hybrid_tree_model, rule_model
from synthetic import mixed_table, outputs, quick_learner, unfamiliar_rows

NEW_ROWS = unfamiliar_rows(40).query("not amount > 1000 and not amount < -10")


def shares(explanation):
    return {each.column: each.contribution for each in explanation.reasons if each.contribution is not None}


def test_a_sum_by_hand():
    found = gw.explain(additive_model(), CASES.iloc[1])
    assert (found.prediction, found.typical_score) == ("yes", 1)
    assert shares(found) == pytest.approx({"amount": 4 + 0.125, "account": -1.5 + 0.125})
    assert "amount is 9,000 (typically 2,000)" in repr(found)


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
    model, n_checked = quick_learner(key, task).fit(*mixed_table(task, 400)), 0
    for (_, case), own in zip(NEW_ROWS.iterrows(), outputs(model, NEW_ROWS), strict=True):
        found = gw.explain(model, case)
        if found.score is not None and (task == "regression" or own.max() < 1 - 1e-5):
            expected = own[0] if task == "regression" else logit(own.max())
            assert found.typical_score + sum(shares(found).values()) == pytest.approx(expected, abs=1e-3)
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
    model = quick_learner(key).fit(*mixed_table(n_rows=400, n_classes=3))
    cases = NEW_ROWS[:10]
    for (_, case), text in zip(cases.iterrows(), gw.reasons(model, cases, 2)["reason_1"], strict=True):
        found = gw.explain(model, case)
        if found.score_name == "last tested score":
            assert text == "" or text.split()[0] in shares(found)
        elif own := shares(found):
            assert text.split()[:1] == [max(own, key=own.get)][: max(own.values()) > 0]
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
