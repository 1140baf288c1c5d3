"""What is particular to the scorecard. The contract suite covers the rest."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from glasswood.learners.scorecard.grid import GROUP, ONE, RAMP, STEP, flip, learn_grid, packed, shape
from glasswood.learners.scorecard.objective import objective_of
from glasswood.learners.scorecard.shapes import Found, Slopes, design, search_beside
from glasswood.learners.scorecard.stepwise import Pool, choose_terms
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression, Ridge

import glasswood as gw
from glasswood.data.dataset import build_dataset
from glasswood.models.outline import points_table
from glasswood.models.terms import TermTable
from printed import Reader
from synthetic import GRADES, mixed_table, outputs, unfamiliar_rows

LOANS = gw.demo_loans(3000)
INPUTS, REPAID = LOANS.drop(columns="repaid"), LOANS["repaid"]


def uniform_table(n_rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.random((n_rows, 6)).round(3), columns=list("abcdef")), random


def gridded(task="classification", n_classes=2):
    data = build_dataset(*mixed_table(task, 300, n_classes=n_classes), task)
    grid = learn_grid(data, data.usable)
    return data, grid, lambda lines: design(packed(lines), grid.codes, grid.axes, 0, len(data)).astype(float)


@pytest.mark.kernels
def test_shapes_on_the_grid_are_the_factors_that_are_frozen():
    data, grid, values = gridded()
    shapes = [shape(0, STEP, 5), shape(0, STEP, 25), shape(1, RAMP, 1, 4), shape(3, RAMP, 1, 3), shape(0, RAMP, 3, 20)]
    shapes += [shape(2, GROUP, 0, 2), shape(2, GROUP, 1, grid.axes.n_bins[2]), shape(4, GROUP, grid.axes.n_bins[4])]
    for each in [*shapes, *map(flip, shapes)]:
        factor, span = grid.factor(each)
        exact = TermTable([(factor,)]).values(data.matrix)[0] / span
        assert_allclose(values([(each, ONE)])[1], exact, atol=0.06 if each[:2] == (0, RAMP) else 1e-6)


@pytest.mark.kernels
@pytest.mark.parametrize("parent", [ONE, shape(3, STEP, 1), shape(1, RAMP, 1, 4)])
def test_histograms_find_the_best_step_and_ramp_beside_those_there(parent):
    data, grid, values = gridded()
    random = np.random.default_rng(0)
    gradients, curvatures = random.normal(size=(2, len(data))), random.random((2, len(data)))
    there, n_bins = [(shape(0, STEP, 9), parent)], grid.axes.n_bins[0]
    found = Found(np.zeros((4, 8), np.int64), np.zeros(4), np.zeros(4, np.int64))
    slopes, places = Slopes(gradients, curvatures), np.array([0])
    search_beside(
        np.array(parent), places, packed(there), np.zeros((1, 2)), grid.codes, grid.axes, slopes, 40, 0, 0.0, found
    )

    def explained(rows):
        return sum(
            pull @ np.linalg.lstsq(rows * bend @ rows.T, pull)[0]
            for pull, bend in zip(gradients @ rows.T, curvatures, strict=True)
        )

    base = np.vstack([values(there)[1], values([] if parent == ONE else [(parent, ONE)])[-1]])
    steps = [shape(0, STEP, cut) for cut in range(1, n_bins)] + [shape(0, GROUP, n_bins)]
    ramps = [shape(0, RAMP, low, high) for low, high in combinations(range(n_bins + 1), 2) if high > low + 1]
    for slot, shapes in enumerate([steps, ramps]):
        gains = [explained(np.vstack([base, values([(each, parent)])[1]])) - explained(base) for each in shapes]
        assert found.gains[slot] == pytest.approx(max(gains), 1e-4)
        assert tuple(found.shapes[slot]) == shapes[np.argmax(gains)]


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(8))
def test_stepwise_choice_is_beaten_by_no_single_move(seed):
    random = np.random.default_rng(seed)
    rows = np.vstack(
        [np.ones(60), random.normal(size=(9, 4)) @ random.normal(size=(4, 60)) + random.normal(size=(9, 60))]
    )
    y = random.normal(size=10) @ rows / 2 + random.normal(size=60)
    pool = Pool(
        np.append(1, random.integers(1, 3, 9)),
        np.append(0, 4 * random.random(9)),
        np.zeros(10, int),
        np.full(10, -1),
        np.array([[0, 0]])[:0],
    )
    matrices, chosen = np.hstack([rows @ rows.T, rows @ y[:, None]])[None], np.arange(10) < 1 + seed
    choose_terms(matrices, chosen, pool, 6, 99, 99)

    def cost(kept):
        loss = np.linalg.lstsq(rows[kept].T, y)[1][0] / 2
        return loss + pool.prices[kept].sum() if pool.sizes[kept].sum() <= 6 else np.inf

    assert_allclose(matrices[0, chosen, -1], np.linalg.lstsq(rows[chosen].T, y)[0])
    moves = [[term] for term in range(1, 10)] + [
        list(pair) for pair in combinations(range(1, 10), 2) if chosen[list(pair)].sum() == 1
    ]
    assert cost(chosen) < min(cost(chosen ^ np.isin(np.arange(10), move)) for move in moves) + 0.05


@pytest.mark.parametrize(("task", "n_classes"), [("regression", 2), ("classification", 2), ("classification", 3)])
def test_weights_are_scikit_learn_s_ridge_weights(task, n_classes):
    data, _, values = gridded(task, n_classes)
    rows = values([(shape(0, RAMP, 2, 28), ONE), (shape(2, GROUP, 1), ONE), (shape(1, STEP, 2), shape(3, STEP, 1))])
    objective = objective_of(data)
    start = np.full((4, len(objective.targets)), 9.0) * np.arange(
        1, len(objective.targets) + 1
    )  # Undamped steps diverge.
    weights = objective.fit(rows, start, np.array([1e-9, 2, 2, 2]), 60, 1e-10)[0]
    oracle = Ridge(2) if task == "regression" else LogisticRegression(alpha=2, tol=1e-10, max_iter=999)
    assert_allclose(weights[1:].T, np.atleast_2d(oracle.fit(rows[1:].T, data.standard_y).coef_), atol=2e-3)


def test_it_finds_planted_terms_and_few_others():
    table, random = uniform_table(3000)
    y = 2 * (table.a > 0.4) + 6 * table.b.clip(upper=0.5) - 2 * ((table.c > 0.6) & (table.d <= 0.3))
    model = gw.ScorecardRegressor().fit(table, y + random.normal(0, 0.5, len(y)))
    assert model.size_ <= 7 and model.model_.columns_ == list("abcd")
    assert all(words in model.describe() for words in ["a ≤ 0.4\n", "up to 0.5\n", "c > 0.6", "d ≤ 0.3"])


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
    assert model.size_ == 2 and "town is b, e or k" in model.describe()


def test_each_level_stands_on_one_line_and_keeps_its_effect():
    random = np.random.default_rng(0)
    codes, effects = random.integers(0, 14, 3000), random.normal(size=14)
    table = pd.DataFrame({"town": np.take(list("abcdefghijklmn"), codes)})
    model = gw.ScorecardRegressor().fit(table, effects[codes] + random.normal(0, 0.5, 3000))
    listed = [level for (group,) in model.model_.form.terms for level in group.levels]
    assert len(listed) == len(set(listed)) > 8
    assert_allclose(model.predict(table), effects[codes], atol=0.2)


def test_a_crowded_column_gives_its_real_levels_and_not_its_lucky_ones():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"town": np.char.add("t", random.integers(0, 200, 20_000).astype(str))})
    model = gw.ScorecardClassifier().fit(table, random.random(20_000) < expit(2 * table["town"].isin(["t3", "t7"])))
    assert model.size_ == 2 and "town is t3 or t7" in model.describe()


@pytest.mark.parametrize("n_rows", [400, 20_000])
def test_noise_earns_almost_nothing(n_rows):
    table, random = uniform_table(n_rows)
    model = gw.ScorecardClassifier().fit(table, random.random(n_rows) < 0.3)
    assert model.size_ <= 6 and model.predict_proba(table)[:, 1].std() < 0.03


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


@pytest.mark.parametrize("blanks", [0, 0.1])
@pytest.mark.parametrize("points", [False, True])
def test_the_printed_card_is_the_model(blanks, points):
    table, y = mixed_table(n_rows=500, blanks=blanks)
    y = y.mask((table["visits"] > 1) & (table["amount"] < 6) & ~table["insured"], "yes")
    model = gw.ScorecardClassifier(points=points).fit(table, y.mask(y.index % 9 == 0, "no"))
    cases, reader = unfamiliar_rows(150), Reader(model.describe())
    totals, chances = np.array([reader.total(case) for _, case in cases.iterrows()]), model.predict_proba(cases)[:, 1]
    assert model.size_ > 8
    if points:
        assert_array_equal(totals, totals.round())
        assert_allclose(chances, 1 / (1 + 2 ** (-totals / 5)), atol=1e-8)
        assert_array_equal(model.predict(cases) == "yes", totals > 0)
    else:
        assert_allclose(totals, logit(chances), atol=0.01)


def test_the_points_table_speaks_of_the_positive_class():
    card = gw.ScorecardClassifier(points=True, positive="no").fit(INPUTS, REPAID)
    assert dict(points_table(card.model_))["+5"] == "67%" and "odds of no are 2^(total / 5)" in card.describe()
    assert re.search(r"\+\d+  debt_ratio > 0.4\n", card.describe())
    exact = gw.ScorecardClassifier().fit(INPUTS, REPAID)
    assert np.abs(card.predict_proba(INPUTS) - exact.predict_proba(INPUTS)).mean() < 0.04


@pytest.mark.parametrize(("task", "n_classes"), [("regression", 2), ("classification", 3)])
def test_points_for_numbers_and_many_classes(task, n_classes):
    table, y = mixed_table(task, 600, n_classes=n_classes)
    card, exact = (gw.learner("scorecard", task, points=each).fit(table[:400], y[:400]) for each in (True, False))
    weights = card.model_.form.weights
    assert_array_equal(weights, weights.round())
    assert card.score(table[400:], y[400:]) > exact.score(table[400:], y[400:]) - 0.06


def test_a_wide_table_is_screened_without_fooling_inner_validation():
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
        ({"points": True, "learners": ["cart"]}, "Add scorecard"),
    ],
)
def test_bad_knowledge_is_named(options, message):
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.compare(LOANS, "repaid", **options)
