"""What is particular to the scorecard. The contract suite covers the rest."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

import glasswood as gw
from glasswood.learners.scorecard import card as drafting
from glasswood.learners.scorecard import fit
from synthetic import GRADES, mixed_table, outputs, unfamiliar_rows

LOANS = gw.demo_loans(3000)
INPUTS, REPAID = LOANS.drop(columns="repaid"), LOANS["repaid"]


def uniform_table(n_rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.random((n_rows, 6)).round(3), columns=list("abcdef")), random


def bands(model, column):
    rows = model.card()
    return rows["band"][rows["column"] == column].tolist()


def sweep(model, case, **values):
    """The total of one case, as one column takes these values."""
    (length,) = map(len, values.values())
    return model.points(case.iloc[[0] * length].assign(**values))


def n_turns(totals):
    rises = np.diff(totals)
    return np.count_nonzero(np.diff(np.sign(rises[np.abs(rises) > 1e-6])))


def test_it_finds_planted_terms_and_few_others():
    table, random = uniform_table(3000)
    y = 2 * (table.a > 0.4) + 6 * table.b.clip(upper=0.5) - 2 * ((table.c > 0.6) & (table.d <= 0.3))
    model = gw.ScorecardRegressor().fit(table, y + random.normal(0, 0.5, len(y)))
    assert model.size_ <= 12 and model.model_.columns_ == list("abcd")
    assert_allclose(model.predict(table), y, atol=0.25)
    assert bands(model, "a") == ["0.4 or less", "over 0.4"]


def test_it_finds_columns_that_matter_only_together():
    table, random = uniform_table(2000)
    y = (table.a > 0.5) ^ (table.e > 0.5) ^ (random.random(len(table)) < 0.05)
    assert gw.ScorecardClassifier().fit(table[:1500], y[:1500]).score(table[1500:], y[1500:]) > 0.9


def test_it_groups_levels():
    random = np.random.default_rng(0)
    town = random.choice(list("abcdefghijkl"), 2000)
    model = gw.ScorecardRegressor().fit(
        pd.DataFrame({"town": town}), np.isin(town, list("bek")) + random.normal(0, 0.3, 2000)
    )
    assert len(bands(model, "town")) <= 6
    assert_allclose(model.predict(pd.DataFrame({"town": town})), np.isin(town, list("bek")), atol=0.07)


def test_each_level_stands_on_one_line_and_keeps_its_effect():
    random = np.random.default_rng(0)
    codes, effects = random.integers(0, 14, 3000), random.normal(size=14)
    table = pd.DataFrame({"town": np.take(list("abcdefghijklmn"), codes)})
    model = gw.ScorecardRegressor().fit(table, effects[codes] + random.normal(0, 0.5, 3000))
    listed = [level for (group,) in model.model_.form.terms for level in group.levels]
    assert len(listed) == len(set(listed)) > 6
    assert_allclose(model.predict(table), effects[codes], atol=0.2)


def test_a_crowded_column_gives_its_real_levels_and_not_its_lucky_ones():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"town": np.char.add("t", random.integers(0, 200, 20_000).astype(str))})
    model = gw.ScorecardClassifier().fit(table, random.random(20_000) < expit(2 * table["town"].isin(["t3", "t7"])))
    assert bands(model, "town") == ["t3 or t7", "any other"]


@pytest.mark.parametrize("n_rows", [400, 20_000])
def test_noise_earns_almost_nothing(n_rows):
    table, random = uniform_table(n_rows)
    model = gw.ScorecardClassifier().fit(table, random.random(n_rows) < 0.3)
    assert model.size_ <= 3 and model.predict_proba(table)[:, 1].std() < 0.03


@pytest.mark.parametrize("points", [False, True])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_directions_hold_for_every_input(task, seed, points):
    table, random = uniform_table(700, seed)
    table["grade"] = pd.Categorical(random.choice(GRADES, 700), GRADES, ordered=True)
    signal = np.sin(7 * table.a) + 4 * (table.a - 0.5) * (table.b - 0.5) + 5 * (table.c > 0.5) * (table.a - table.b)
    signal += (table.grade == "middle") + random.normal(0, 0.3, 700)
    y = signal if task == "regression" else np.where(signal > 0, "approved", "declined")
    settings = {"points": points} | ({} if task == "regression" else {"positive": "approved"})
    table = table.mask(random.random(table.shape) < 0.05)
    cases = pd.concat([table[:150], table[:150].assign(b=lambda t: 9 * t.b - 4, c=lambda t: 9 * t.c - 4)])
    sweeps = {"a": np.linspace(-1, 2, 61), "b": np.linspace(2, -1, 61), "grade": GRADES}

    def worst_fall(**monotone):
        model = gw.learner("scorecard", task, monotone=monotone, **settings).fit(table, y)
        assert any(len(term) == 2 for term in model.model_.form.terms)
        paths = [
            [outputs(model, cases.assign(**{name: value}))[:, 0] for value in sweep] for name, sweep in sweeps.items()
        ]
        return min(np.diff(path, axis=0).min() for path in paths)

    assert worst_fall(a="up", b="down", grade="up") >= -1e-12
    assert seed or worst_fall() < -0.01


def test_forced_columns_get_a_line_and_products_can_be_turned_off():
    model = gw.ScorecardClassifier(max_size=7, force=["age", "applied"], products=False).fit(INPUTS, REPAID)
    assert {"age", "applied", "debt_ratio"} <= set(model.model_.columns_) and model.size_ == 7
    assert {len(term) for term in model.model_.form.terms} == {1}
    against = gw.ScorecardClassifier(max_size=4, force="debt_ratio", monotone={"debt_ratio": "up"}).fit(INPUTS, REPAID)
    assert "debt_ratio" in against.model_.columns_ and against.size_ <= 4


def test_effects_are_flat_beyond_the_range_seen():
    table, random = uniform_table(500)
    model = gw.ScorecardRegressor().fit(table, table.sum(axis=1) + random.normal(0, 0.1, 500))
    for edge, far in [(table.max(), 1e9), (table.min(), -1e9)]:
        assert_allclose(model.predict(edge), model.predict(edge + far))


def test_shuffled_columns_seldom_get_on_the_card():
    n_taken = 0
    for seed in range(12):
        random = np.random.default_rng(seed)
        decoys = {f"decoy {name}": random.permutation(INPUTS[name][:800]) for name in INPUTS.columns[-8:]}
        model = gw.ScorecardClassifier().fit(INPUTS[:800].assign(**decoys), REPAID[:800])
        assert "debt_ratio" in model.columns_
        n_taken += len(decoys.keys() & set(model.columns_))
    assert n_taken <= 9


def test_a_column_that_is_fixed_within_a_group_counts_once_for_each_group():
    n_taken = 0
    for seed in range(5):
        units, random = uniform_table(60, seed)
        rows = np.repeat(np.arange(60), 12)
        model = gw.ScorecardClassifier().fit(units.iloc[rows], (random.random(60) < 0.5)[rows], groups=rows)
        n_taken += len(model.columns_)
    assert n_taken <= 3


@pytest.mark.parametrize("points", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_number_turns_once_at_most_and_only_where_the_rows_say_so(seed, points):
    table, random = uniform_table(4000, seed)
    odds = np.sin(14 * table.a) + 12 * (table.b - 0.5) ** 2 + 2 * table.c - 2
    model = gw.ScorecardClassifier(points=points, products=False).fit(table, random.random(4000) < expit(odds))
    turns = [n_turns(sweep(model, table, **{name: np.linspace(0, 1, 200)})) for name in "abc"]
    assert turns[0] <= 1 and turns[1:] == [1, 0]


@pytest.mark.parametrize("points", [False, True, "bedside"])
def test_every_row_has_cases_and_whole_points_that_are_the_model(points):
    table, y = mixed_table(n_rows=1600, blanks=0.1)
    model = gw.ScorecardClassifier(points=points, products=False).fit(table, y)
    rows = model.card()
    assert len(rows) > 8 and rows["cases"].min() >= 25
    assert not (rows["points"] % 1).any()
    cases = unfamiliar_rows(150)
    totals = model.points(cases)
    assert not points or not (totals % 1).any()
    doublings = logit(model.predict_proba(cases)[:, 1]) / np.log(2)
    assert np.ptp(totals - doublings * (5 if points else 20)) < 0.01


@pytest.mark.parametrize("favourable", ["yes", "no"])
@pytest.mark.parametrize("seed", range(4))
def test_bedside_blocks_start_from_zero_and_give_the_same_chances(seed, favourable):
    table, random = uniform_table(1500, seed)
    table = table.assign(e=table.e.mask(table.e < 0.1, -99), f=random.choice([*"uvw", None], 1500))
    table = table.assign(d=table.d.mask(table.d > 0.8))
    effects = random.normal(size=5)
    odds = 3 * table.a - 9 * (table.b - 0.5) ** 2 + table.d.fillna(2 * effects[0]) + (table.e < 0) * 2 * effects[1]
    odds += table.e.clip(0) + (table.f == "u") * effects[2] + table.f.isna() * effects[3]
    y = np.where(random.random(1500) < expit(odds - odds.mean()), "yes", "no")
    bedside = gw.ScorecardClassifier(points="bedside", favourable=favourable).fit(table, y)
    plain = gw.ScorecardClassifier(points=True, products=False, favourable=favourable).fit(table, y)
    assert not bedside.card().groupby("column", dropna=False)["points"].min().any()
    cases = pd.concat([table, table.mask(random.random(table.shape) < 0.3).assign(f="new")])
    assert_allclose(bedside.predict_proba(cases), plain.predict_proba(cases))


@pytest.mark.parametrize(("codes", "stated"), [((-7, -8), None), ((500, 600), {"bureau": [500, 600]})])
def test_a_code_has_its_own_points_whatever_the_direction(codes, stated):
    random = np.random.default_rng(0)
    bureau = random.choice([*range(301, 850, 2), *codes * 25], 6000)
    chances = np.select([bureau == codes[0], bureau == codes[1]], [0.92, 0.3], expit((bureau - 550) / 80))
    table = pd.DataFrame({"bureau": bureau})
    model = gw.ScorecardClassifier(monotone={"bureau": "up"}, codes=stated).fit(table, random.random(6000) < chances)
    assert_allclose(model.predict_proba(table)[:, 1], chances, atol=0.07)
    assert {f"code {code}" for code in codes} <= set(bands(model, "bureau"))


def test_grades_are_grouped_only_with_their_neighbours():
    random = np.random.default_rng(0)
    grades = [f"{letter}{number}" for letter in "ABCDE" for number in range(1, 6)]
    ranks = random.integers(0, 25, 3000)
    table = pd.DataFrame({"grade": np.take(grades, ranks)})
    model = gw.ScorecardClassifier().fit(table, random.random(3000) < expit(2 - ranks / 8))
    totals = sweep(model, table, grade=grades)
    assert (np.diff(totals) <= 0).all() and len(set(totals)) > 3


def test_high_scores_and_directions_speak_of_the_favourable_class():
    y = REPAID.map({"yes": "kept", "no": "lost"})
    scale = {"base_score": 600, "base_odds": 50, "monotone": {"income": "up"}}
    model = gw.ScorecardClassifier(favourable="kept", positive="lost", **scale).fit(INPUTS, y)
    kept, lost = model.predict_proba(INPUTS).T
    assert_allclose(kept / lost, 50 * 2 ** ((model.points(INPUTS) - 600) / 20), rtol=1e-6)
    assert np.diff(sweep(model, INPUTS, income=[15_000, 60_000])) > 0
    for name in ("base_score", "monotone"):
        with pytest.raises(gw.GlasswoodError, match="--favourable"):
            gw.ScorecardClassifier(**{name: scale[name]}).fit(INPUTS, y)


def test_the_seed_and_the_order_of_rows_change_nothing():
    order = np.random.default_rng(0).permutation(len(INPUTS))
    first = gw.ScorecardClassifier().fit(INPUTS, REPAID)
    second = gw.ScorecardClassifier(random_state=1).fit(INPUTS.iloc[order], REPAID.iloc[order])
    assert_array_equal(first.points(INPUTS), second.points(INPUTS))


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_card_found_on_a_sample_is_fitted_to_all_rows(n_classes, monkeypatch):
    monkeypatch.setattr(fit, "MOST_ROWS", 1500)
    table, random = uniform_table(30_000)
    means = expit(2 * (table.a > 0.5) - 5).to_numpy()
    y = random.normal(means, 0.01) if not n_classes else 1 * (random.random(30_000) < means)
    y = y + (n_classes == 3) * (y == 0) * 2 * (table.b > 0.5)
    model = gw.learner("scorecard", "classification" if n_classes else "regression").fit(table, y)
    found = outputs(model, table)[:, 1] if n_classes else model.predict(table)
    assert_allclose(pd.Series(found).groupby(table.a > 0.5).mean(), np.unique(means), rtol=0.2)


def test_a_fit_that_does_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(drafting, "MOST_STEPS", 1)
    with pytest.raises(gw.GlasswoodError, match="did not converge"):
        gw.ScorecardClassifier().fit(INPUTS, REPAID)


@pytest.mark.skipif("GLASSWOOD_DATA" not in os.environ, reason="needs the shared tables")
def test_german_credit_keeps_its_known_columns_and_refuses_their_copies():
    table = pd.read_csv(Path(os.environ["GLASSWOOD_DATA"], "paper/german_credit.csv"))
    y = table.pop("class")
    copies = table.iloc[:, :10].sample(frac=1, random_state=0).reset_index(drop=True).add_prefix("copy of ")
    model = gw.ScorecardClassifier().fit(table.join(copies), y)
    assert {"checking_status", "duration", "credit_history"} <= set(model.columns_)
    assert len(set(copies) & set(model.columns_)) <= 1


@pytest.mark.parametrize(("task", "n_classes"), [("regression", 2), ("classification", 3)])
def test_points_for_numbers_and_many_classes(task, n_classes):
    table, y = mixed_table(task, 600, n_classes=n_classes)
    card, exact = (gw.learner("scorecard", task, points=each).fit(table[:400], y[:400]) for each in (True, False))
    weights = card.model_.form.weights
    assert_array_equal(weights, weights.round())
    assert card.score(table[400:], y[400:]) > exact.score(table[400:], y[400:]) - 0.06


def test_a_wide_table_is_screened_without_trusting_its_lucky_columns():
    random = np.random.default_rng(0)
    table = random.normal(size=(400, 3000))
    noise = gw.ScorecardClassifier().fit(table[:100], np.arange(100) % 2)
    assert -np.log(noise.predict_proba(table[100:])).mean() < 0.8
    y = random.random(400) < expit(5 * table[:, 1234])
    assert gw.ScorecardClassifier().fit(table[:100], y[:100]).score(table[100:], y[100:]) > 0.8


def test_compare_shows_the_path_and_obeys_what_is_known():
    options = {"monotone": {"late_payments": "up"}, "force": ["age"], "products": False, "positive": "no"}
    result = gw.compare(LOANS, "repaid", learners=["naive_bayes", "scorecard"], folds=3, **options)
    model, path = result.recommended, result.versions.filter(like="scorecard", axis=0)
    assert model.learner == "scorecard" and {"age", "late_payments"} <= set(model.columns_)
    assert np.diff(model.predict_proba(INPUTS[:1].loc[[0] * 6].assign(late_payments=range(6)))[:, 0]).min() >= 0
    assert path["on_frontier"].sum() >= 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"incom": "up"}}, "Did you mean 'income'"),
        ({"monotone": {"income": "rising"}}, "Use 'up' or 'down'"),
        ({"monotone": {"account": "up"}}, "no order"),
        ({"force": ["loan_id"]}, "read as identifier"),
        ({"force": ["age", "income"], "max_size": 2}, "max_size of 3"),
        ({"codes": {"account": [1]}}, "Only a number has codes"),
        ({"codes": {"income": ["none"]}}, "Give numbers"),
        ({"points": True, "learners": ["cart"]}, "Add scorecard"),
    ],
)
def test_bad_knowledge_is_named(options, message):
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.compare(LOANS, "repaid", **options)


@pytest.mark.parametrize("kind", [bool, int])
@pytest.mark.parametrize("n_flagged", [35, 60, 200])
def test_a_rare_flag_that_settles_the_outcome_is_on_the_card(n_flagged, kind):
    table, random = uniform_table(20_000)
    is_flagged = table.index < n_flagged
    table["flag"] = is_flagged.astype(kind)
    model = gw.ScorecardClassifier().fit(table, is_flagged | (random.random(20_000) < 0.02))
    assert model.predict_proba(table[is_flagged])[:, 1].min() > 0.85


def test_a_numeric_target_follows_a_column_into_its_long_tail():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"turnover": random.lognormal(0, 2, 2000)})
    y = table["turnover"] + random.normal(size=2000)
    assert gw.ScorecardRegressor().fit(table, y).score(table, y) > 0.98


def test_very_many_classes_converge():
    table, _ = uniform_table(600)
    y = pd.qcut(table.a, 18, labels=False).astype(str)
    assert gw.ScorecardClassifier(products=False).fit(table[["a", "b"]], y).score(table, y) > 0.6


def test_a_few_events_of_a_rare_class_buy_no_grid():
    n_grids = 0
    for seed in range(4):
        table, random = uniform_table(8000, seed)
        table["state"] = random.choice(list("uvwxyz"), 8000, p=[0.02, 0.03, 0.05, 0.1, 0.3, 0.5])
        model = gw.ScorecardClassifier().fit(table, random.random(8000) < 0.005 + 0.02 * table.a)
        n_grids += any(len(term) == 2 for term in model.model_.form.terms)
    assert not n_grids


def test_a_few_cases_that_happen_to_have_no_event_earn_no_points():
    table, random = uniform_table(10_000)
    table["in_arrears"] = 1 * (table.index < 90)
    is_bad = (random.random(10_000) < 0.02 + 0.06 * table.a) & (table["in_arrears"] == 0)
    assert "in_arrears" not in gw.ScorecardClassifier().fit(table, is_bad).columns_
