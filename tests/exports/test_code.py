"""Exported code, run by real engines, against the model."""

import io
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose
from PIL import Image

import glasswood as gw
from exports.systems import DATABASES, PLAIN_SQL, SCRIPTS, Refusal, on
from forms import (
    CARD_KINDS,
    CASES,
    additive_model,
    card_cases,
    derived_model,
    hybrid_tree_model,
    loan_card,
    random_card,
    reason_code,
    rule_model,
)
from glasswood.data.history import History, with_history
from glasswood.data.schema import Schema, Target
from glasswood.models.blocks import direction
from glasswood.models.decision import Decision
from synthetic import mixed_table, unfamiliar_rows

ODD = 'it\'s "q" \\ </script> %s {0} ü'
MODELS = [
    *((key, "classification", 3) for key in ("c45", "part", "scorecard", "ft", "baseline")),
    *((key, "classification", 2) for key in ("cart", "linear", "tan", "lmt", "nbtree", "points", "costs", "cutoff")),
    *((key, "regression", 2) for key in ("cart", "scorecard", "m5")),
]


def awkward(table):
    return table.assign(colour=table["colour"].replace("green", ODD)).rename(
        columns={"amount": ODD, "visits": "select"}
    )


@cache
def model_and_cases(key, task, n_classes):
    table, y = mixed_table(task, 500, n_classes=n_classes)
    y = y if task == "regression" else y.mask((table["visits"] > 1) & table["insured"], "no").replace("yes", ODD)
    settings = {"points": True} if key == "points" else {}
    model = gw.learner({"points": "scorecard", "costs": "lmt", "cutoff": "cart"}.get(key, key), task, **settings)
    model = model.fit(awkward(table), y).model_
    rules = {
        "costs": Decision(costs=((0, 3), (1, 0))),
        "cutoff": Decision(0, float(model.outputs(awkward(table))[0, 0])),
    }
    cases = awkward(unfamiliar_rows(80))
    cuts = [float(each.split()[0]) for each in model.describe().split(f"{ODD} ≤ ")[1:]][:20]
    cases.loc[10 : 9 + len(cuts), ODD] = cuts
    cases.loc[40:44, "colour"] = [" RED", "", "Blue ", "null", "0"]
    cases["opened"] += pd.to_timedelta(np.arange(80) % 3 * 43_200, "s")
    return replace(model, decision=rules.get(key, model.decision)), cases


@on(but=PLAIN_SQL)
@pytest.mark.parametrize("made", MODELS, ids=str)
def test_exports_answer_as_the_model_does(run, made):
    model, cases = model_and_cases(*made)
    found = run(model, cases)
    if made[1] == "regression":
        assert_allclose(found["prediction"], model.predict(cases), 1e-12)
    else:
        assert found["prediction"].tolist() == model.predict(cases).tolist()
        assert_allclose(found[model.probability_names], model.predict_proba(cases), 1e-9)
    if made[0] == "points":
        assert_allclose(
            1 / (1 + 2 ** (-found["points"] / 5)), model.predict_proba(cases)[:, model.decision.positive], atol=1e-8
        )
    assert_same_reasons(found, model, cases)


def assert_same_reasons(found, model, cases):
    for rank, texts in gw.reasons(model, cases).items():
        assert found[rank].tolist() == [reason_code(text, model.schema.names) for text in texts]


@on(but=PLAIN_SQL)
@pytest.mark.parametrize("kind", CARD_KINDS)
def test_random_cards_answer_every_case_alike(run, kind, request):
    is_slow = request.node.get_closest_marker("slow_systems")
    cases = card_cases().sample(300, random_state=0, ignore_index=True) if is_slow else card_cases()
    for seed in range(1 if is_slow else 3):
        model = random_card(kind, seed)
        found = run(model, cases)
        totals = model.form.totals(model.inputs.matrix(cases)) * direction(model, model.form)
        assert_allclose(found.filter(regex="^points"), totals, atol=1e-8)
        if kind == "number":
            assert_allclose(found["prediction"], model.predict(cases), atol=1e-8)
        else:
            assert found["prediction"].tolist() == model.predict(cases).tolist()
            assert_allclose(found[model.probability_names], model.predict_proba(cases), 1e-8)
        assert_same_reasons(found, model, cases)


@on(but=PLAIN_SQL)
def test_policy_rules_come_before_each_form(run):
    tree = gw.CARTClassifier(min_leaf=1, price=0).fit(CASES, pd.Series(["yes", "no", "no", "yes"], name="repaid"))
    for learned in (additive_model(), rule_model(), tree):
        model = gw.with_rules(learned, "no if amount <= 200")
        found = run(model, CASES)
        assert found["prediction"].tolist() == model.predict(CASES).tolist()
        assert_allclose(found[model.probability_names], model.predict_proba(CASES), 1e-9)
        assert found["policy_rule"].tolist() == [0, 0, 0, 1]


@on(but=PLAIN_SQL)
@pytest.mark.parametrize("labels", [(2, 7), (False, True)], ids=str)
def test_labels_that_are_not_words(run, labels):
    model = replace(rule_model(), target=Target("repaid", labels))
    found = run(model, CASES)["prediction"].replace({"t": True, "f": False})  # As PostgreSQL prints them.
    assert found.tolist() == model.predict(CASES).tolist()


def test_sql_has_one_commented_case_for_each_block():
    income = """
  -- income
  CASE
    WHEN x0_income = (-7) THEN -30  -- code -7
    WHEN x0_income IS NULL THEN -12  -- blank
    WHEN x0_income <= 20000 THEN -38  -- 20,000 or less
    WHEN x0_income <= 35000 THEN (-38) + (38 * ((x0_income - 20000) / 15000e0))  -- between 20,000 and 35,000
    WHEN x0_income <= 60000 THEN 0 + (21 * ((x0_income - 35000) / 25000e0))  -- between 35,000 and 60,000
    ELSE 21  -- 60,000 or more
  END AS block1_income"""
    query = gw.export(loan_card(), "sql")
    assert income in query
    assert "WHEN level1_account IN ('none') THEN -25  -- none" in query
    assert "10 + block1_income + block2_account + block3_income_with_account" in query


@on(but=PLAIN_SQL)
def test_a_card_without_blocks_gives_its_start(run):
    model = replace(loan_card(terms=(), weights=np.empty((0, 1))), profiles={})
    assert run(model, CASES)["points"].tolist() == [10] * len(CASES)


@on("sqlite")
def test_a_sum_of_hundreds_of_categories_fits_in_sql(run):
    table = pd.DataFrame(np.random.default_rng(0).choice(["p", "q"], (60, 450))).add_prefix("c")
    model = gw.LinearRegressor(1.0).fit(table, np.arange(60.0))
    assert_allclose(run(model, table)["prediction"], model.predict(table), atol=1e-9)


@on(but=PLAIN_SQL)
def test_users_text_cannot_leave_a_comment(run):
    odd = "a\n'b\r\u2028*/ </script><!-- ]]> \\"
    card = loan_card()
    income, account = card.schema.columns
    columns = replace(income, name=odd), replace(account, levels=("current", odd, "savings"))
    model = replace(card, schema=Schema(columns), target=Target(odd, (f"{odd}1", f"{odd}2")))
    cases = pd.DataFrame({odd: [10_000.0, 90_000.0, 36_000.0], "account": ["current", "savings", odd]})
    found = run(model, cases)
    assert_allclose(found["points"], [-28, 40, -14.16])
    assert "<" not in gw.export(model, "javascript").replace(" <", "")


@on(but=PLAIN_SQL)
def test_words_and_transforms(run, request):
    model, cases = derived_model()
    given = cases if request.node.callspec.params["run"] in SCRIPTS else cases.join(model.text_columns(cases))
    found = run(model, given)
    assert_allclose(found["prediction"], model.predict(cases), 1e-9)
    assert [code == "amount" for code in found["reason_1"]] == [
        text.startswith("amount ") for text in gw.reasons(model, cases)["reason_1"]
    ]
    assert "--   \"'refund' in comment\"" in gw.export(model, "sql")


@on(*SCRIPTS)
def test_exports_find_the_same_words_in_any_script(run):
    signs = [*"aZ9 '’.!£🙂İΣßéя中-_\n²", "e\u0301", "123", "पै"]
    random = np.random.default_rng(0)
    table = pd.DataFrame({"text": ["".join(random.choice(signs, 6)) for _ in range(400)]})
    model = gw.LinearRegressor(1.0).fit(table, random.normal(size=400), kinds={"text": "text"}).model_
    assert_allclose(run(model, table)["prediction"], model.predict(table), atol=1e-12)


@cache
def deep_tree(depth):
    steps = pd.DataFrame({"x": np.arange(float(depth))})
    return gw.CARTRegressor(price=0, min_leaf=1).fit(steps, np.arange(depth) % 2), steps[::9]


@on(but=PLAIN_SQL)
def test_deep_trees_wide_sums_and_tested_scores(run, request):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 90)).round(4)).add_prefix("x")
    for model, cases in [
        deep_tree(150 if request.node.get_closest_marker("slow_systems") else 1100),
        (gw.LinearRegressor().fit(table, table.x0), table[:5]),
        (hybrid_tree_model(), CASES),
    ]:
        assert_allclose(run(model, cases)["prediction"], model.predict(cases), atol=1e-12)


@on(but=PLAIN_SQL)
def test_dates_across_centuries_and_numbered_levels(run):
    days = pd.to_datetime(["1899-12-31", "1900-03-01", "1969-12-31", "2000-02-29", "2024-12-31", "2100-03-01"] * 9)
    table = pd.DataFrame({"day": days, "code": np.arange(54) % 4})
    model = gw.LinearRegressor(0).fit(table, days.year + 9 * table["code"] ** 2, kinds={"code": "category"})
    as_dates = table[days.year > 1899]  # A spreadsheet has no earlier ones.
    for cases in (as_dates, table.astype({"code": float}).assign(day=days.strftime("%Y-%m-%d"))):
        assert_allclose(run(model, cases)["prediction"], model.predict(cases), 1e-12)


@on(*DATABASES, "libreoffice")
def test_named_columns_are_kept_and_a_missing_one_is_an_error(run):
    model = hybrid_tree_model()
    assert run(model, CASES.assign(id=list("wxyz")), keep=["id"], reasons=0).columns.tolist() == [
        "id",
        "prediction",
    ]
    with pytest.raises(Refusal, match=r"amount|#N/A"):
        run(model, CASES.drop(columns="amount"))


@pytest.mark.parametrize("made", [MODELS[0], MODELS[1], ("points", "classification", 2), MODELS[-1]], ids=str)
def test_drawings(made):

    model = model_and_cases(*made)[0]
    assert ODD in "".join(ElementTree.fromstring(gw.export(model, "svg")).itertext())
    ink = np.asarray(Image.open(io.BytesIO(gw.export(hybrid_tree_model(), "png"))).convert("L")) < 128
    assert all(part.any() for part in np.array_split(ink, 8)) and not ink[[0, -1]].any() and not ink[:, [0, -1]].any()


def test_a_black_box_is_refused():
    with pytest.raises(gw.GlasswoodError, match="black box"):
        gw.export(gw.KNNClassifier().fit(*mixed_table()), "sql")


@on(but=PLAIN_SQL)
def test_codes_are_read_as_in_training(run):
    table, y = mixed_table("regression")
    raw = table[["amount", "visits"]].astype(float).mask(np.c_[table.index % 5 == 0, table.index % 7 == 0], 999)
    read = raw.replace(999, np.nan)
    read = with_history(read, History(as_number={"999": None, "-1": 0, "some": 0.5}))
    model = gw.LinearRegressor().fit(read, y, kinds={"visits": "category"}).model_
    found = run(model, raw)
    assert_allclose(found["prediction"], model.predict(read), 1e-9)
