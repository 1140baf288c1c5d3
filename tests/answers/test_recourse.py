from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest

import glasswood as gw
from synthetic import GRADES, mixed_table, outputs, quick_learner, unfamiliar_rows

LOANS = gw.demo_loans()
INPUTS, REPAID = LOANS.drop(columns="repaid"), LOANS["repaid"]
GRID = {"a": range(9), "b": [step / 10 for step in range(11)], "grade": GRADES, "kind": list("pqr")}


def fed_back(model, case, option):
    return model.predict(pd.DataFrame([dict(case) | option.changes]))[0]


@cache
def on_loans(key):
    model = quick_learner(key).fit(INPUTS, REPAID)
    return model, INPUTS[model.predict(INPUTS) == "no"]


@cache
def small_model(key, task, n_classes, points=False):
    """On a grid that is small enough to try whole."""
    random = np.random.default_rng(n_classes)
    table = pd.DataFrame({name: random.choice(list(values), 700) for name, values in GRID.items()})
    table["grade"] = pd.Categorical(table["grade"], GRADES, ordered=True)
    signal = (
        np.where(table.kind == "p", table.a / 4 + table.b, 2 * (table.b > 0.4) * (table.a < 6) - table.b)
        + 0.4 * table.grade.cat.codes
    )
    signal += random.normal(0, 0.3, 700)
    table["b"] = table["b"].mask(random.random(700) < 0.05)
    y = signal if task == "regression" else pd.qcut(signal, n_classes, labels=False)
    return gw.learner(key, task, **({"points": True} if points else {})).fit(table, y).model_, table


def cost_of(model, name, old, new, prices):
    if old == new or (pd.isna(old) and pd.isna(new)):
        return 0
    profile = model.profiles.get(model.schema.names.index(name))
    if name == "kind" or profile is None:
        return prices.get(name, 1)
    old, new = (GRADES.index(old), GRADES.index(new)) if name == "grade" else (old, new)
    return prices.get(name, 1) * (
        1 + abs(new - profile.typical) / profile.spread if pd.isna(old) else abs(new - old) / profile.spread
    )


@pytest.mark.parametrize(
    "made",
    [
        *((key, "classification", 2) for key in ("c45", "part", "linear", "scorecard", "tan", "lmt", "ft", "nbtree")),
        *((key, "classification", 3) for key in ("cart", "part", "scorecard", "ft")),
        *((key, "regression", 2) for key in ("cart", "scorecard", "m5")),
        ("scorecard", "classification", 2, True),
    ],
    ids=str,
)
def test_advice_is_the_cheapest_of_every_allowed_case(made):
    model, table = small_model(*made)
    random, statuses = np.random.default_rng(0), []
    for _, case in pd.concat([table[:9], table[table["b"].isna()][:2]]).iterrows():
        free = [name for name in GRID if random.random() < 0.8]
        prices, most, rising = (
            {"a": random.choice([0.5, 3])},
            int(random.integers(1, 5)),
            ["a"] * (random.random() < 0.3),
        )
        values = [
            list(
                dict.fromkeys(
                    [
                        case[name],
                        *(each for each in GRID[name] if name in free and (name not in rising or each >= case[name])),
                    ]
                )
            )
            for name in GRID
        ]
        everything = pd.DataFrame(product(*values), columns=list(GRID))
        costs = np.array([[cost_of(model, name, case[name], new, prices) for new in everything[name]] for name in GRID])
        answers = model.predict(everything)
        want = (answers[0] + 0.5, answers[0] + 1) if made[1] == "regression" else (answers[0] + 1) % made[2]
        works = (answers >= want[0]) & (answers <= want[1]) if made[1] == "regression" else answers == want
        works &= (costs > 0).sum(axis=0) <= most
        advice = gw.recourse(model, case, want, changeable=free, costs=prices, max_changes=most, up_only=rising)
        statuses.append(advice.status)
        assert advice.status == ("optimal" if works.any() else "impossible")
        for option in advice.options:
            assert option.cost == pytest.approx(costs.sum(axis=0)[works].min())
            assert fed_back(model, case, option) == option.prediction
            works &= ~(costs[[name in option.changes for name in GRID]] > 0).all(axis=0)
        assert len(advice.options) == 3 or not works.any()
    assert "optimal" in statuses


@pytest.mark.parametrize("key", ["cart", "part", "scorecard", "linear", "lmt", "forest"])
def test_default_advice_works_as_printed_and_leaves_people_as_they_are(key):
    model, declined = on_loans(key)
    options = [
        (case, each)
        for _, case in declined[:6].iterrows()
        for each in gw.recourse(model, case, want="yes", fixed=["amount"]).options
    ]
    assert len(options) >= 6
    for case, option in options:
        assert fed_back(model, case, option) == "yes"
        assert set(option.changes) <= {"income", "years_employed", "debt_ratio", "late_payments"}
        for name, value in option.changes.items():
            assert f"{name} been {value:,} instead".replace(".0 ", " ") in option.text
            assert INPUTS[name].min() <= value <= INPUTS[name].max()
            assert value == round(value, {"debt_ratio": 2, "income": -2}.get(name, 0))


def test_a_black_box_gets_found_and_never_optimal():
    model, declined = on_loans("forest")
    assert gw.recourse(model, declined.iloc[0], "yes").status == "found"
    assert gw.recourse(model, declined.iloc[0], "yes", probability=0.999999).status == "gave_up"


def test_a_wanted_probability_and_a_decision_rule():
    model = gw.compare(LOANS, "repaid", learners=["linear"], cost={("no", "yes"): 4}).recommended
    case = on_loans("linear")[1].iloc[0]
    for options, least in [({}, 0.8), ({"probability": 0.65}, 0.65)]:
        advice = gw.recourse(model, case, "yes", **options)
        assert advice.status == "optimal"
        assert least <= model.predict_proba(dict(case) | advice.options[0].changes)[0, 1] < least + 0.01


def test_what_is_in_the_way_is_named():
    table = pd.DataFrame(
        product(range(10), range(10), ["no", "yes"], range(20, 60, 10)), columns=["a", "b", "account", "age"]
    )
    model = gw.CARTClassifier(price=0).fit(
        table, (table.a > 4) & (table.b > 4) & (table.account == "yes") & (table.age > 20)
    )
    case = {"a": 1, "b": 1, "account": "yes", "age": 30}

    def summary(changed=(), **limits):
        advice = gw.recourse(model, case | dict(changed), True, **limits)
        assert advice.status == "impossible" and not advice.options
        return advice.summary

    assert "Every column that the model uses is fixed" in summary(changeable=[])
    assert "more than 1 changed column" in summary(max_changes=1)
    assert "directions" in summary(down_only=["a"]) and "ranges" in summary(ranges={"b": (0, 3)})
    assert "would help to free account" in summary({"account": "no"})
    assert "personal trait" in summary({"age": 20})
    assert gw.recourse(model, case | {"account": "no"}, True, levels={"account": ["yes"]}).options[0].changes == {
        "a": 5,
        "b": 5,
        "account": "yes",
    }


def test_a_goal_beyond_the_model_s_range_is_impossible():
    table, y = mixed_table("regression")
    advice = gw.recourse(gw.ScorecardRegressor().fit(table, y), table.iloc[0], (1e6, None))
    assert advice.status == "impossible" and "no case within the ranges" in advice.summary


def test_a_case_that_already_has_the_outcome():
    model, declined = on_loans("cart")
    advice = gw.recourse(model, declined.iloc[0], "no")
    assert advice.status == "optimal" and advice.options[0].changes == {} and "No change is needed" in repr(advice)


@pytest.mark.parametrize("key", ["cart", "linear"])
def test_mostly_zero_and_tiny_columns(key):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"bonus": random.integers(1, 90, 2000) * (random.random(2000) < 0.05), "pay": random.integers(0, 50, 2000)}
    )
    y = 2 * table.bonus + table.pay / 5 + random.normal(0, 1, 2000) > 30
    plain, tiny = (
        gw.recourse(gw.learner(key).fit(table * scale, y), {"bonus": 0, "pay": 20 * scale}, True).options[0]
        for scale in (1, 1e-6)
    )
    assert 0 < plain.cost < 5 and tiny.cost == pytest.approx(plain.cost)
    assert tiny.changes == pytest.approx({name: value * 1e-6 for name, value in plain.changes.items()})


@pytest.mark.parametrize("key", ["c45", "scorecard", "knn"])
def test_blanks_new_levels_and_every_kind_of_column(key):
    table, y = mixed_table(n_rows=400)
    model, cases = quick_learner(key).fit(table, y), unfamiliar_rows(12)
    for (_, case), given in zip(cases.iterrows(), outputs(model, cases), strict=True):
        want = model.classes_[given.argmin()]
        advice = gw.recourse(model, case, want, changeable=list(table), costs={"amount": 9})
        assert advice.options and all(fed_back(model, case, option) == want for option in advice.options)


def test_limits_are_stored_with_the_model(tmp_path):
    model, declined = on_loans("linear")
    stored = gw.load(
        gw.save(gw.with_limits(model, fixed=["debt_ratio"], ranges={"income": (None, 60_000)}), tmp_path / "m.gw")
    )
    advice = gw.recourse(stored, declined.iloc[0], "yes", fixed="amount")
    assert advice.free == ["income", "years_employed", "late_payments"]
    assert advice.options and all(option.changes.get("income", 0) <= 60_000 for option in advice.options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"want": "yep"}, "no class 'yep'"),
        ({"fixed": ["incom"]}, "Did you mean 'income'"),
        ({"costs": {"income": 0}}, "above 0"),
        ({"ranges": {"income": (9, 1)}}, "low end first"),
        ({"levels": {"account": ["gold"]}}, "no level 'gold'"),
        ({"frozen": ["age"]}, "no limit called"),
        ({"probability": 80}, "between 0 and 1"),
    ],
)
def test_bad_limits_are_named(options, message):
    model, declined = on_loans("linear")
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.recourse(model, declined.iloc[0], **{"want": "yes"} | options)


@pytest.mark.kernels
@pytest.mark.parametrize("key", ["scorecard", "linear", "lmt"])
def test_branch_and_bound_agrees_with_the_integer_program(key, monkeypatch):
    loans = gw.demo_loans(1500)
    model = gw.learner(key).fit(loans.drop(columns="repaid"), loans["repaid"])
    cases = [case for _, case in loans[model.predict(loans) == "no"][:12].iterrows()]
    limits = [{}, {"max_changes": 2}, {"changeable": list(loans)[:-1]}] * 4

    def costs():
        advice = [gw.recourse(model, case, "yes", **own) for case, own in zip(cases, limits, strict=True)]
        return [option.cost for each in advice for option in each.options]

    with monkeypatch.context() as patch:
        patch.setattr("glasswood.answers.program.milp", None)
        own = costs()
    monkeypatch.setattr("glasswood.answers.enumeration.MOST_COLUMNS", -1)
    assert own == pytest.approx(costs(), rel=1e-6) and len(own) > 12
