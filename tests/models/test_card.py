"""Any sum as a card: its rows, the cases behind them, its frame, and its totals."""

import itertools
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import glasswood as gw
from applicants import applicants, card_model, with_codes
from forms import by_hand
from glasswood.data.dataset import build_dataset
from glasswood.data.schema import Target
from glasswood.learners.base import profiled
from glasswood.models.additive import Additive, Anchor, Scale
from glasswood.models.decision import Decision
from glasswood.models.factors import Blank, Code, OneOf, Threshold, Value
from glasswood.models.model import Model
from glasswood.models.scoring import scored
from glasswood.models.totals import totals_table
from printed import Reader, frame_totals
from synthetic import mixed_table, unfamiliar_rows

SAMPLES = Path(__file__).parent / "samples"
CODES = (-7.0, 4.0)
LEVELS = [f"level_with_a_long_name_{letter}" for letter in "abcdef"]


def flat(model):
    return " ".join(model.describe().split())


def random_table(random, n_rows, blanks):
    table = pd.DataFrame(
        {
            "x": random.integers(-20, 50, n_rows) / 4,
            "count": np.where(random.random(n_rows) < 0.1, -7, random.integers(10, size=n_rows)),
            "kind": random.choice(LEVELS, n_rows),
            "grade": pd.Categorical(random.choice(list("ABCDE"), n_rows), list("ABCDE"), ordered=True),
        }
    )
    return table.mask(random.random(table.shape) < blanks)


def random_factor(random):
    column = int(random.integers(4))
    coins = (random.random(2) < 0.4).tolist()
    if random.random() < 0.08:
        return Blank(column, coins[0])
    if column >= 2:
        return OneOf(column, tuple(sorted(random.permutation(5)[: random.integers(1, 4)].tolist())), *coins)
    codes = CODES if column and random.random() < 0.7 else ()
    low, high = sorted(random.permutation(9)[:2].astype(float).tolist())
    choices = [
        Threshold(column, low, *coins, codes),
        Threshold(column, high, *coins, codes),
        Value(column, low, low, low, high, high - low, codes),
        Value(column, high, 3.0, low, high, high - low, codes),
        Value(column, low, 2.0, low if coins[0] else None, None, 1.0, codes),
        Code(1, -7.0),
    ]
    return choices[random.integers(len(choices))]


def random_card(seed):
    """Terms as no learner would choose them: overlapping, cancelling, and with knots on cuts and codes."""
    random = np.random.default_rng(seed)
    table = random_table(random, 200, random.choice([0, 0.1]))
    link = ["logit", "identity", "softmax", "cumulative"][seed % 4]
    n_classes = 2 if link == "logit" else 3
    task = "regression" if link == "identity" else "classification"
    data = with_codes(build_dataset(table, np.arange(200) % n_classes, task), 1, CODES)
    terms = [tuple(random_factor(random) for _ in range(random.choice([1, 1, 1, 2]))) for _ in range(9)]
    n_scores = 3 if link == "softmax" else 1
    weights = random.integers(-3, 4, (len(terms), n_scores)) * 5
    scale = Scale((0, 1, 2), (-5.0, 9.0)) if link == "cumulative" else None
    form = Additive([7] * n_scores, tuple(terms), weights, link, 0.05, scale)
    target = replace(data.target, order=(0, 1, 2)) if scale else data.target
    model = profiled(Model("random", data.schema, target, form, Decision(positive=seed // 4 % 2)), data)
    model.check()
    cases = random_table(random, 40, 0.15)
    cases.loc[::7, "kind"] = "unseen"
    cases.loc[::5, "count"] += 0.25
    return model, table, cases


@pytest.mark.parametrize("seed", range(120))
def test_readers_of_the_text_and_of_the_frame_reach_the_total(seed):
    model, table, cases = random_card(seed)
    totals = model.points(cases).reshape(len(cases), -1)
    assert_allclose(np.abs(totals), np.abs(model.form.totals(model.inputs.matrix(cases))))
    reader = Reader(model.describe())
    card = model.card()
    rows = cases.to_dict("records")
    assert_allclose([reader.total(case) for case in rows], totals, atol=1e-3)
    assert_allclose([frame_totals(card, case) for case in rows[:12]], totals[:12], atol=1e-9)
    blocks = card[card["reads"].notna()].groupby("column")
    assert (blocks["cases"].sum() == len(table)).all()


@pytest.mark.parametrize("name", ["v1/scorecard", "v2/points", "v2/ordered", "v3/card", "v3/bedside"])
def test_released_cards_read_the_same_way(name):
    model = gw.load(SAMPLES / f"{name}.gw")
    cases = unfamiliar_rows()
    reader = Reader(model.describe())
    totals = [reader.total(case) for case in cases.to_dict("records")]
    assert_allclose(totals, model.points(cases).reshape(len(cases), -1), atol=0.02)
    assert model.card()["cases"].notna().any() == name.startswith("v3")


def test_rows_read_as_people_write_them():
    card = card_model().card()
    bands = {name: list(zip(rows["band"], rows["points"], strict=True)) for name, rows in card.groupby("column")}
    assert bands["income"] == [
        ("20,000 or less", -32),
        ("sliding to 35,000", 0),
        ("sliding to 60,000 or more", 27),
        ("blank", -12),
    ]
    assert bands["bureau"] == [
        ("559 or less", -30),
        ("560 to 699", 0),
        ("700 or more", 26),
        ("code -8", 0),
        ("code -7", 9),
    ]
    assert bands["smoker"] == [("yes", -15), ("no", 0)]
    assert bands["female"] == [("0", 0), ("1", 4)]
    assert bands["built"] == [("1995 or less", 0), ("1996 or more", 6)]
    assert bands["ratio"] == [("0.15 or less", 0), ("over 0.15", -8)]
    assert bands["grade"] == [("A to C", 11), ("D or E", 0)]


@pytest.mark.parametrize("key", ["cart", "c45", "part"])
def test_trees_and_rules_name_flags_years_and_both_of_two_levels(key):
    table, _ = applicants()
    y = (table["smoker"] == "yes") & (table["female"] == 1) | (table["built"] > 2005)
    text = flat(gw.learner(key).fit(table[["smoker", "female", "built"]], y))
    assert re.search("female is [01]", text) and re.search(r"built [≤>] 2005\b", text) and "smoker is not" not in text


@pytest.mark.parametrize("key", ["scorecard", "linear", "naive_bayes"])
def test_a_table_without_blanks_gets_no_blank_row(key):
    model = gw.learner(key).fit(*mixed_table(n_rows=500, blanks=0))
    assert "blank" not in set(model.card()["kind"]) | set(model.card()["with_kind"])
    assert "blank" not in Reader(model.describe()).body


@pytest.mark.parametrize("weights", [None, 1 + np.arange(600) % 3])
def test_cases_and_evidence_are_those_of_the_table(weights):
    table, y = applicants()
    table["n"] = 1 if weights is None else weights
    table["good"] = table["n"] * (y == "good")
    nearest_knot = pd.cut(table["income"], [0, 27_500, 47_500, np.inf], labels=False).fillna(3)
    band = pd.cut(table["bureau"], [0, 559, 699, 999], labels=False).fillna(table["bureau"] + 11)
    card = card_model(weights).card()
    for name, keys in [
        ("income", nearest_knot),
        ("bureau", band),
        ("smoker, with ratio", [table["smoker"] == "no", table["ratio"] > 0.16]),
    ]:
        counts = table.groupby(keys)[["n", "good"]].sum()
        goods = counts["good"] / counts["good"].sum()
        bads = (counts["n"] - counts["good"]) / (counts["n"] - counts["good"]).sum()
        rows = card[card["column"] == name]
        assert_array_equal(rows["cases"], counts["n"])
        assert_allclose(rows["rate"], counts["good"] / counts["n"])
        assert_allclose(rows["weight_of_evidence"], np.log(goods / bads))
        assert_allclose(rows["information_value"], ((goods - bads) * np.log(goods / bads)).sum())
    blank = table[table["income"].isna()]
    assert f"blank -12 {blank['n'].sum()} {blank['good'].sum() / blank['n'].sum():.0%}" in flat(card_model(weights))


def test_a_row_of_one_case_does_not_give_away_its_outcome():
    table = pd.DataFrame({"town": ["a"] * 30 + ["b"] * 30 + ["c"]})
    y = np.append(np.arange(60.0), 123.456)
    model = gw.LinearRegressor().fit(table, y)
    card = model.card().set_index("band")
    assert card.loc["b", "mean"] == 44.5 and card.loc["c", "cases"] == 1
    assert 123.456 not in model.model_.tallies[0].outcomes


def test_the_leaves_of_a_model_tree_count_their_own_cases():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["a", "b"])
    text = gw.learner("m5", "regression").fit(table, np.where(table["a"] > 0, 9 + table["b"], -table["b"])).describe()
    counts = re.findall(r"from ([\d,]+) cases\n.*\n.* start +\S+ +([\d,]+)", text)
    assert len(counts) > 1 and all(leaf == start for leaf, start in counts)


def test_the_frame_s_first_row_turns_totals_into_chances():
    table, _ = applicants()
    model = card_model()
    start = model.card().iloc[0]
    odds = np.exp((model.points(table) - start["zero_total"]) * start["point_worth"])
    assert start["outcome"] == "good"
    assert_allclose(odds / (1 + odds), model.predict_proba(table)[:, 1], atol=1e-8)


def test_a_learner_a_result_and_a_file_give_the_same_card(tmp_path):
    table, y = mixed_table(n_rows=400)
    learner = gw.learner("scorecard", points=True).fit(table, y)
    result = gw.train("outcome", table.assign(outcome=y), "scorecard", grid={}, folds=2)
    for fitted in (learner, result):
        loaded = gw.load(gw.save(fitted, tmp_path / "model.gw"))
        pd.testing.assert_frame_equal(fitted.card(), loaded.card())
        assert_array_equal(fitted.points(table), loaded.points(table))
    assert clone(learner).get_params()["points"] is True
    assert learner.points and not learner.set_params(points=False).points
    with pytest.raises(gw.GlasswoodError, match="not one sum"):
        gw.CARTClassifier().fit(table, y).card()


def test_scored_rows_carry_the_card_s_total_behind_a_policy_rule():
    table, _ = applicants()
    model = gw.with_rules(card_model(), ["bad if built < 1960"])
    written, _ = scored(model, table, table.assign(points="mine"), {})
    assert_array_equal(written["points"], card_model().points(table))
    assert set(written["input_points"]) == {"mine"}


def test_the_table_of_totals_spans_what_the_card_can_give():
    model = card_model()
    extremes = [[0, 1e6], [300, 850], ["no", "yes"], [0, 1], [1950, 2020], [0, 0.4], ["A", "E"]]
    totals = model.points(pd.DataFrame(itertools.product(*extremes), columns=applicants()[0].columns))
    table = totals_table(model)
    assert [float(table[0][0]), float(table[-1][0])] == [totals.min(), totals.max()]
    assert len({chance for _, chance in table}) == len(table) > 8
    for total, chance in table:
        odds = 50 * 2 ** ((float(total) - 600) / 20)
        decimals = len(chance.partition(".")[2].removesuffix("%"))
        assert chance == f"{odds / (1 + odds):.{decimals}%}"


def test_a_short_card_lists_just_its_own_totals():
    form = Additive([0], ((Threshold(0, 5),), (OneOf(1, (1,)),)), [[3], [5]], "logit", math.log(2) / 5)
    assert totals_table(by_hand(Target("y", (0, 1)), form)) == [("0", "50%"), ("3", "60%"), ("5", "67%"), ("8", "75%")]


@pytest.mark.parametrize("direction", [1, -1])
def test_the_pass_mark_speaks_of_the_class_that_heads_the_card(direction):
    table, _ = applicants()
    model = card_model()
    form = replace(model.form, intercept=model.form.intercept * direction, anchor=Anchor(600, 50, direction))
    model = replace(model, form=form, decision=Decision(positive=0, cutoff=0.9 if direction < 0 else 0.1))
    name, mark = re.search(r"that is (\w+) from a total of ([\d.]+\d)", flat(model)).groups()
    passes = model.points(table) >= float(mark)
    assert 0.1 < passes.mean() < 0.9
    assert_array_equal(passes, model.predict(table) == name)
