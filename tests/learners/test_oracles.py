"""Frozen models against scikit-learn's own predictions, or against the formula."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn import neural_network, svm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import glasswood as gw
from glasswood.data.dataset import build_dataset
from glasswood.learners import svm as our_svm
from glasswood.learners.bins import BLANK_BIN, learn_bins
from glasswood.learners.design import learn_features
from glasswood.learners.ensembles import boosting, symmetric_trees
from glasswood.learners.ensembles.random_tree import Drawn, add_votes, grow_tree
from glasswood.models.black_boxes import gaussian_kernel
from synthetic import mixed_table

pytestmark = pytest.mark.kernels
RANDOM = np.random.default_rng(0)
NUMBERS = RANDOM.normal(size=(300, 4)) * [1, 100, 0.01, 5] + [0, 5000, 0, -3]
SIGNAL = StandardScaler().fit_transform(NUMBERS) @ [1, -1, 0.5, 0] + RANDOM.normal(size=300)
CASES = [("regression", 2), ("classification", 2), ("classification", 3)]


def classes(count):
    return pd.qcut(SIGNAL, count, labels=False)


def split_rows(task, n_classes):
    data = build_dataset(*mixed_table(task, 400, n_classes=n_classes), task)
    return data.take(np.arange(300)), data.matrix[:, 300:]


def test_least_squares_is_in_the_user_s_units():
    design = np.column_stack([np.ones(300), NUMBERS])
    exact = np.linalg.lstsq(design, SIGNAL)[0]
    model = gw.LinearRegressor().fit(NUMBERS, SIGNAL)
    assert_allclose(model.model_.form.weights[:, 0], exact[1:], 1e-6)
    assert_allclose(model.predict(NUMBERS), design @ exact, atol=1e-8)


@pytest.mark.parametrize("penalty", [None, 0])
@pytest.mark.parametrize("has_copy", [False, True])
def test_least_squares_finds_the_gap_between_nearly_equal_columns(penalty, has_copy):
    random = np.random.default_rng(0)
    opened = random.integers(1_600_000_000, 1_700_000_000, 500).astype(float)
    gap = random.integers(10, 120, 500)
    y = 2 * gap + random.normal(size=500)
    table = pd.DataFrame({"opened": opened, "closed": opened + gap})
    if has_copy:  # Which differs by rounding alone, and that must not be fitted.
        table["days"] = opened / 86_400
    same_span = np.column_stack([np.ones(500), (opened - opened.mean()) / opened.std(), gap])
    exact = same_span @ np.linalg.lstsq(same_span, y)[0]
    assert_allclose(gw.LinearRegressor(penalty).fit(table, y).predict(table), exact, atol=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_logistic_and_discriminant_probabilities(n_classes):
    y, scaled = classes(n_classes), StandardScaler().fit_transform(NUMBERS)
    for ours, oracle in [
        (gw.LinearClassifier(penalty=2), LogisticRegression(alpha=2, tol=1e-9, max_iter=1000)),
        (gw.LDAClassifier(), LinearDiscriminantAnalysis(solver="lsqr")),
    ]:
        assert_allclose(ours.fit(NUMBERS, y).predict_proba(NUMBERS), oracle.fit(scaled, y).predict_proba(scaled), 1e-3)


def test_naive_bayes_is_the_product_of_smoothed_counts():
    table, y = mixed_table(n_classes=3, blanks=0)
    table = table[["colour", "insured"]]
    joint = y.value_counts().sort_index().to_numpy()
    for _, cells in table.items():
        counts = pd.crosstab(cells, y) + 1
        joint = joint * (counts / counts.sum()).reindex(cells).to_numpy()
    expected = joint / joint.sum(axis=1, keepdims=True)
    assert_allclose(gw.NaiveBayesClassifier().fit(table, y).predict_proba(table), expected, 1e-6)


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "chebyshev"])
def test_neighbours(distance):
    form = gw.KNNRegressor(k=5, distance=distance).fit(NUMBERS[:200], SIGNAL[:200]).model_.form
    oracle = KNeighborsRegressor(5, weights=lambda each: 1 / (each + 1e-3), metric=distance)
    oracle.fit(form.features.squashed(NUMBERS[:200].T), SIGNAL[:200])
    assert_allclose(form.outputs(NUMBERS[200:].T)[:, 0], oracle.predict(form.features.squashed(NUMBERS[200:].T)), 1e-3)


def own_outputs(solver, inputs, train):
    if train.target.is_numeric:
        return solver.predict(inputs)[:, None] * train.spread + train.prior
    return solver.predict_proba(inputs)


@pytest.mark.parametrize(("task", "n_classes"), CASES)
def test_frozen_boosting_gives_the_scores_that_its_kernel_reached(task, n_classes, monkeypatch):
    data = split_rows(task, n_classes)[0]
    reached = []

    def boost(rows, features, plan, scores, seed):
        reached.append(scores)
        return symmetric_trees.boost(rows, features, plan, scores, seed)

    monkeypatch.setattr(boosting, "boost", boost)
    monkeypatch.setattr(boosting, "ROUNDS_PER_LEVEL", 10)
    monkeypatch.setattr(boosting, "ROWS_FOR_SHUFFLING", range(1000))
    monkeypatch.setattr(boosting, "LEVELS_FOR_SHUFFLING", range(2, 99))
    form = gw.learner("boosting", task)._boost(data, np.arange(len(data)), np.arange(0), 0)
    scores = reached[0]
    if task == "regression":
        expected = scores * data.spread + data.prior
    else:
        expected = softmax(np.pad(scores, ((0, 0), (n_classes - scores.shape[1], 0))), axis=1)
    assert_allclose(form.outputs(data.matrix), expected, 1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_a_symmetric_tree_takes_the_best_test_at_each_level(seed):
    random = np.random.default_rng(seed)
    ranks = random.integers(6, size=(3, 200)).astype(np.uint8)
    ranks[0, random.random(200) < 0.2] = BLANK_BIN
    y = random.normal(size=200) + (ranks[0] > 2) * (ranks[1] > 3)
    weights = random.uniform(0.5, 2, 200)
    rows = symmetric_trees.Rows(ranks, y[:, None].copy(), weights, 200, True)
    features = symmetric_trees.Features(np.full(3, 6), np.zeros(3, np.int64), np.array([BLANK_BIN, 2, 2]))
    plan = symmetric_trees.Plan(np.array([3]), 1.0, symmetric_trees.RIDGE, 3, 1.0)
    [tests], [values] = symmetric_trees.boost(rows, features, plan, np.zeros((200, 1)), seed)

    def parted(leaves, feature, cut, blank_left):
        return 2 * leaves + np.where(ranks[feature] == BLANK_BIN, not blank_left, ranks[feature] > cut)

    def steps(leaves):
        return np.bincount(leaves, weights * y, 8) / (np.bincount(leaves, weights, 8) + symmetric_trees.RIDGE)

    def merit(leaves):
        return (weights * y) @ steps(leaves)[leaves]

    leaves = np.zeros(200, np.intp)
    for test in tests:
        best = max(merit(parted(leaves, *each)) for each in np.ndindex(3, 6, 2))
        leaves = parted(leaves, *test)
        assert merit(leaves) == pytest.approx(best)
    assert_allclose(values[:, 0], steps(leaves))


@pytest.mark.parametrize(("n_rows", "kind"), [(15, "number"), (500, "number"), (500, "class"), (500, "order")])
def test_linear_finds_the_gap_between_two_times(n_rows, kind):
    random = np.random.default_rng(0)
    opened = random.integers(1_600_000_000, 1_700_000_000, 2 * n_rows)
    waited = random.integers(10, 120, 2 * n_rows)
    table = pd.DataFrame({"opened": opened, "closed": opened + waited}).astype(float)
    y = pd.Series(waited + random.normal(size=2 * n_rows))
    y = {"number": y, "class": y > 65, "order": pd.qcut(y, 3, ["short", "usual", "long"])}[kind]
    learner = gw.learner("linear", "regression" if kind == "number" else "classification")
    assert learner.fit(table[:n_rows], y[:n_rows]).score(table[n_rows:], y[n_rows:]) > 0.95


def test_linear_leaves_the_gap_of_a_rounded_total_alone():
    parts = NUMBERS[:, [0, 3]]
    table = np.column_stack([parts, parts.sum(axis=1).round(3)])
    assert np.abs(gw.LinearClassifier().fit(table, classes(2)).model_.form.weights).max() < 3


def test_three_blank_rows_of_one_class_get_no_runaway_weight():
    table = NUMBERS.copy()
    table[np.flatnonzero(classes(2) == 0)[:3], 3] = np.nan
    model = gw.LinearClassifier().fit(table, classes(2))
    assert model.predict_proba([[0, 5000, 0, np.nan]]).min() > 0.05


@pytest.mark.kernels
@pytest.mark.parametrize("n_slots", [1, 3])
@pytest.mark.parametrize("seed", range(4))
def test_a_random_tree_that_tries_every_column_is_scikit_learn_s(n_slots, seed):
    random = np.random.default_rng(seed)
    ranks, weights = random.integers(256, size=(4, 400), dtype=np.uint8), random.uniform(0.5, 2, 400)
    ranks[0, ::5] = BLANK_BIN
    signal = ranks[0] % 100 + ranks[1] / 2 + random.normal(0, 20, 400)
    y = signal if n_slots == 1 else np.digitize(signal, [90, 130])
    slots, amounts = (np.zeros(400), y * weights) if n_slots == 1 else (y, weights)
    drawn = Drawn(np.arange(400, dtype=np.uint32), slots.astype(np.uint32), amounts.copy(), weights.copy())
    votes, cells = np.zeros((400, n_slots)), np.where(ranks == BLANK_BIN, np.nan, ranks).T
    add_votes(ranks, np.arange(400), *grow_tree(ranks, drawn, n_slots, 4, 30, seed), votes)
    oracle = (DecisionTreeRegressor if n_slots == 1 else DecisionTreeClassifier)(min_samples_leaf=30).fit(
        cells, y, weights
    )
    assert_allclose(votes, oracle.predict(cells)[:, None] if n_slots == 1 else oracle.predict_proba(cells), atol=1e-9)


@pytest.mark.parametrize(("task", "n_classes"), CASES)
def test_a_frozen_forest_gives_its_trees_votes(task, n_classes):
    train = split_rows(task, n_classes)[0]
    form, votes = gw.learner("forest", task, n_trees=1)._grow(train, len(train))
    spared = votes.any(axis=1)
    expected = votes * train.spread + train.prior if task == "regression" else votes
    assert_allclose(form.outputs(train.matrix)[spared], expected[spared])
    assert 0.25 < spared.mean() < 0.5


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize(("task", "n_classes"), CASES)
@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
def test_frozen_networks(task, n_classes, activation):
    train, new = split_rows(task, n_classes)
    features = learn_features(train)
    solver = (neural_network.MLPRegressor if task == "regression" else neural_network.MLPClassifier)(
        hidden_layer_sizes=(6, 4), activation=activation.replace("sigmoid", "logistic"), max_iter=10, random_state=0
    ).fit(features.squashed(train.matrix), train.standard_y)
    form = gw.learner("mlp", task, activation=activation)._network(solver, features, train)
    assert_allclose(form.outputs(new), own_outputs(solver, features.squashed(new), train), 1e-4, 1e-6)


@pytest.mark.parametrize(("task", "n_classes"), CASES)
def test_frozen_support_vectors(task, n_classes):
    train, new = split_rows(task, n_classes)
    form = our_svm._fit(train, 1.0, 1.0)
    points, queries = form.features.squashed(train.matrix), form.features.squashed(new)
    oracle = (
        svm.SVR(gamma=form.gamma) if task == "regression" else svm.SVC(gamma=form.gamma, decision_function_shape="ovo")
    )
    oracle.fit(points, train.standard_y)
    assert_allclose(
        gaussian_kernel(queries, points, form.gamma)[0],
        np.exp(-form.gamma * ((points - queries[0]) ** 2).sum(axis=1)),
        1e-4,
    )
    if task == "regression":
        assert_allclose(form.outputs(new), own_outputs(oracle, queries, train), atol=0.01)
    else:
        margins = gaussian_kernel(queries, form.points, form.gamma) @ form.layer.weights + form.layer.biases
        expected = oracle.decision_function(queries).reshape(len(queries), -1) * (-1 if n_classes == 2 else 1)
        assert_allclose(margins / our_svm.MARGIN_LOG_ODDS, expected, atol=0.01)
        assert np.mean(form.outputs(new).argmax(axis=1) == oracle.predict(queries)) > 0.9


def test_round_cuts_are_round_to_the_ends_and_keep_a_heavy_value_apart():
    amounts = np.random.default_rng(0).normal(size=20_000)
    data = build_dataset(np.column_stack([amounts, amounts.clip(0)]), SIGNAL.repeat(67)[:20_000], "regression")
    bins = learn_bins(data, 32, round_cuts=True)
    cuts = bins.cuts[:, :31]
    assert_array_equal(cuts, cuts.round(2))
    assert (np.diff(cuts) > 0).all() and cuts[1, 0] == 0


@pytest.mark.parametrize("most", [2, 16, 255])
def test_bins_are_those_that_their_cuts_give(most):
    data = build_dataset(*mixed_table(n_rows=500), "classification")
    bins = learn_bins(data, most)
    for place, codes in enumerate(bins.codes(data.matrix)):
        cells = data.matrix[bins.columns[place]]
        known = ~np.isnan(cells)
        assert (codes[~known] == BLANK_BIN).all()
        if place in bins.levels:
            assert_array_equal(bins.levels[place][codes[known]], cells[known])
        else:
            assert_array_equal(codes[known], (cells[known, None] > bins.cuts[place]).sum(axis=1))
            assert len(set(codes[known])) == bins.n_bins[place] <= most
