"""Rules, hybrid trees, Bayes networks and combiners, against plain versions and planted structure."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import check_grad
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

import glasswood as gw
from glasswood.data.dataset import build_dataset
from glasswood.learners.bins import learn_bins
from glasswood.learners.hybrids import nbtree
from glasswood.learners.hybrids.m5 import _smoothed
from glasswood.learners.large_margin import MarginLoss
from glasswood.learners.logitboost import Lines, Stopping, boost
from glasswood.learners.naive_bayes import Categories
from glasswood.learners.trees.grown import grow
from glasswood.learners.trees.pruning import Pruning, grow_and_prune
from glasswood.models.terms import TermTable
from printed import Reader
from synthetic import mixed_table, unfamiliar_rows

pytestmark = pytest.mark.kernels


def normal_table(n_rows, n_columns=5, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(n_rows, n_columns)).round(3)).add_prefix("x"), random


def two_regimes(n_rows=3000):
    """A different oblique boundary for each kind."""
    table, random = normal_table(n_rows)
    table["kind"] = random.choice(["p", "q"], n_rows)
    return table, np.where(table["kind"] == "p", table.x0 + table.x1 + 0.8, table.x2 - table.x0 - 0.8)


def held_out_score(model, table, y):
    return model.fit(table[:-1000], y[:-1000]).score(table[-1000:], y[-1000:])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_logitboost_run_to_the_end_is_maximum_likelihood(n_classes):
    table, random = normal_table(500, 3)
    chances = softmax(table.to_numpy() @ random.normal(size=(3, n_classes)), axis=1)
    y = (random.random((500, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    data = build_dataset(table, y, "classification")
    lines = Lines.over(data)
    model = lines.classifier(boost(lines.cases(data), Stopping(1e-9, 1e-9, 5000, 3), lines.start(data)))
    assert_allclose(
        model.outputs(data.matrix),
        LogisticRegression(alpha=1e-9, tol=1e-9).fit(table, y).predict_proba(table),
        atol=1e-3,
    )


def test_simple_logistic_finds_the_few_columns_that_matter():
    table, random = normal_table(1500, 40)
    y = random.random(1500) < expit(2 * table.x3 - table.x17)
    assert gw.SimpleLogisticClassifier(max_size=3).fit(table, y).model_.columns_ == ["x3", "x17"]
    assert gw.SimpleLogisticClassifier().fit(table, y).size_ < 20


@pytest.mark.parametrize("key", ["lmt", "ft", "perceptron_tree"])
def test_hybrids_beat_both_of_their_parts(key):
    table, margin = two_regimes()
    parts = [held_out_score(gw.learner(each), table, margin > 0) for each in ("c45", "linear")]
    assert held_out_score(gw.learner(key), table, margin > 0) > max(*parts, 0.95)


def test_lmt_is_one_model_where_one_is_enough():
    table, random = normal_table(2000)
    assert gw.LMTClassifier().fit(table, random.random(2000) < expit(table.sum(axis=1))).model_.form.n_leaves == 1


def test_ft_puts_functions_where_it_is_told():
    table, margin = two_regimes()
    inner, leaves = (gw.FTClassifier(functions=each).fit(table, margin > 0).model_.form for each in ("inner", "leaves"))
    assert inner.scores and not inner.leaf_models and leaves.leaf_models and not leaves.scores


@pytest.mark.parametrize("key", ["lmt", "ft", "nbtree", "perceptron_tree"])
def test_a_hybrid_s_counts_are_the_rows_that_reach_its_leaves(key):
    table, y = mixed_table(n_rows=1500, n_classes=3)
    y = y.mask((table["visits"] > 1) ^ table["insured"] & (table["amount"] > 4), "no")
    tree = gw.learner(key).fit(table, y).model_.form
    counts = np.bincount(tree.leaves(build_dataset(table, y, "classification").matrix), minlength=len(tree.cases))
    assert tree.n_leaves > 1
    assert_array_equal(counts[counts > 0], tree.cases[counts > 0])


def test_m5_finds_two_planes_and_does_not_extrapolate():
    table, random = normal_table(2000)
    y = np.where(table.x0 > 0, 8 + 2 * table.x1, -table.x2) + random.normal(0, 0.2, 2000)
    model = gw.M5Regressor()
    assert held_out_score(model, table, y) > 0.99 and model.model_.form.n_leaves <= 8
    assert np.abs(model.predict(table * 1e6)).max() < 2 * np.abs(y).max()


def test_m5_smoothing_is_quinlan_s_blend_on_the_way_up():
    parents, cases = np.array([0, 0, 0, 2, 2]), np.array([100.0, 60, 40, 30, 10])
    lines = np.random.default_rng(0).normal(size=(5, 3))
    expected = lines[4]
    for child, parent in pairwise([4, 2, 0]):
        expected = (cases[child] * expected + 15 * lines[parent]) / (cases[child] + 15)
    assert_allclose(_smoothed(parents, cases, lines, 15.0)[4], expected)


@pytest.mark.parametrize("blanks", [0, 0.1])
def test_part_s_printed_rules_run_and_their_records_are_true(blanks):
    table, y = mixed_table(n_rows=700, n_classes=3, blanks=blanks)
    model = gw.PARTClassifier().fit(table, y)
    reader = Reader(model.describe())
    rules = [line.split(". ", 1)[1].removeprefix("if ").split(" → ") for line in reader.body.splitlines()]

    def first_match(case):
        return next(
            index
            for index, (rule, _) in enumerate(rules)
            if rule == "otherwise" or all(reader.holds(each, case) for each in rule.split(" and "))
        )

    cases = unfamiliar_rows()
    assert [rules[first_match(case)][1].split()[0] for _, case in cases.iterrows()] == model.predict(cases).tolist()
    matches, right = np.array([first_match(case) for _, case in table.iterrows()]), model.predict(table) == y
    assert len(rules) > 10
    for index, (_, answer) in enumerate(rules):
        assert f"right for {right[matches == index].sum()} of {(matches == index).sum()} case" in answer


def test_nbtree_s_errors_are_those_of_refitting_without_each_row():
    table, y = mixed_table(n_rows=80, n_classes=3)
    data = build_dataset(table, y, "classification")
    bins = learn_bins(data)
    codes = bins.codes(data.matrix)
    categories = Categories.of(bins, codes, data, np.arange(80), cut_price=0.3)
    cells = np.take_along_axis(categories.of_code, codes, axis=1)[categories.varying].T
    sizes, expected = np.diff(categories.starts)[categories.varying], 0
    for row in range(80):
        others = [cells[(data.y == label) & (np.arange(80) != row)] for label in range(3)]
        chances = [
            (len(own) + 1) * np.prod(((own == cells[row]).sum(axis=0) + 1) / (len(own) + sizes)) for own in others
        ]
        expected += np.argmax(chances) != data.y[row]
    tables = np.zeros((1, 3, len(categories.counts) + 2, 3))
    tables[0, 0, :-2], tables[0, 0, -2] = categories.counts, data.class_weights
    slots = cells + categories.starts[categories.varying]
    assert nbtree._errors.py_func(slots, data.y, data.weights, sizes, np.zeros(80, int), tables) == expected


def test_nbtree_and_tan_learn_what_naive_bayes_cannot():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice(list("ab"), (2000, 4))).add_prefix("x")
    y = (table.x0 == table.x1) ^ (random.random(2000) < 0.05)
    naive, *others = (held_out_score(gw.learner(key), table, y) for key in ("naive_bayes", "nbtree", "tan"))
    assert naive < 0.65 and min(others) > 0.92


def test_tan_is_the_network_s_own_product():
    random = np.random.default_rng(0)
    y = random.integers(0, 3, 3000)
    first = (y + random.binomial(2, 0.3, 3000)) % 3
    second = 10.0 * ((first + y + random.binomial(1, 0.3, 3000)) // 2)
    table = pd.DataFrame(
        {"first": np.take(list("abc"), first), "second": np.where(random.random(3000) < 0.1, np.nan, second)}
    )
    model = gw.TANClassifier(smoothing=1e-6).fit(table, y)
    observed = pd.get_dummies(y).groupby([table["first"], table["second"].fillna(-1)]).transform("mean")
    assert_allclose(model.predict_proba(table), observed, atol=0.01)


@pytest.mark.parametrize("key", ["c45", "cart"])
@pytest.mark.parametrize("pruning", Pruning.__args__)
def test_each_pruning_shrinks_a_noisy_tree_and_helps(key, pruning):
    table, random = normal_table(2500)
    y = (table.x0 > 0) ^ (table.x1 > 0.8) ^ (random.random(2500) < 0.2)
    whole = gw.C45Classifier(confidence=None) if key == "c45" else gw.CARTClassifier(price=0)
    model = gw.learner(key, pruning=pruning)
    assert held_out_score(model, table, y) >= held_out_score(whole, table, y) - 0.005
    assert 3 < model.size_ <= whole.size_ - (key == "cart")
    assert model.model_.form.cases[0] == 1500


@pytest.mark.parametrize("pruning", ["minimum_error", "pessimistic"])
def test_prunings_by_formula_match_a_recursive_version(pruning):
    table, y = mixed_table(n_rows=400, n_classes=3)
    data = build_dataset(table, y.mask(y.index % 4 == 0, "no"), "classification")
    tree = grow(data, c45=False, min_leaf=1)
    errors = tree.cases - tree.totals.max(axis=1)

    def all_leaves(node):
        return [leaf for child in tree.routes.children(node) for leaf in all_leaves(child)] or [node]

    def kept(node):
        below = [leaf for child in tree.routes.children(node) for leaf in kept(child)] or [node]
        if pruning == "minimum_error":
            costs = (errors + 2) / (tree.cases + 3) * tree.cases
            return [node] if costs[node] <= costs[below].sum() + 1e-9 else below
        subtree = (errors + 0.5)[all_leaves(node)].sum()
        return [node] if errors[node] + 0.5 <= subtree + np.sqrt(subtree * (1 - subtree / tree.cases[node])) else below

    assert (
        2 < grow_and_prune(data, lambda _: tree, pruning, 0).freeze(data).n_leaves == len(kept(0)) < len(all_leaves(0))
    )


def test_the_margin_loss_s_gradient_and_the_metric_that_it_gives():
    table, random = normal_table(1400, 12)
    labels = table.x0.to_numpy()[:40] > 0
    loss = MarginLoss(
        table.to_numpy()[:40, :3], random.integers(0, 40, (40, 2)), random.random((40, 2)), labels[:, None] != labels
    )
    parts = [lambda flat, part=part: np.ravel(loss(flat.reshape(3, 3))[part]) for part in (0, 1)]
    assert check_grad(lambda flat: parts[0](flat)[0], parts[1], random.normal(size=9)) < 1e-3
    plain, learned = (
        held_out_score(gw.KNNClassifier(k=3, distance=each), table, table.x0 > table.x1)
        for each in ("euclidean", "learned")
    )
    assert learned > plain + 0.05


def test_rbf_and_mcs_follow_a_curved_boundary():
    table = normal_table(2000, 2)[0]
    y = np.sin(3 * np.hypot(table.x0, table.x1)) > 0
    assert held_out_score(gw.RBFClassifier(sharpness=3), table, y) > 0.9
    assert held_out_score(mcs := gw.MCSClassifier(), table, y) > 0.93
    assert "ask the nearest neighbours" in mcs.describe()


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_stacking_is_not_fooled_by_a_member_that_memorises(task):
    table, random = normal_table(600)
    signal = table.sum(axis=1) + random.normal(0, 2, 600)
    memoriser = gw.learner("cart", task, price=0, min_leaf=1)
    model = gw.learner("stacking", task, members=["linear", memoriser]).fit(
        table, signal if task == "regression" else signal > 0
    )
    linear, tree = model.model_.form.weights.mean(axis=1)
    assert linear > 0.7 and tree < 0.2 and "It blends" in model.describe()


def test_a_meta_tree_trusts_each_member_where_it_is_good():
    table, _random = normal_table(4000, 8)
    y = (table.iloc[:, 1:].sum(axis=1) > 0) | (table.x0.abs() > 1.3)
    members = ["linear", gw.CARTClassifier(max_size=25)]
    alone = [held_out_score(gw.learner(each) if isinstance(each, str) else each, table, y) for each in members]
    assert held_out_score(model := gw.MetaTreeClassifier(members), table, y) > max(alone) + 0.02
    assert all(words in model.describe() for words in ("trust linear", "trust cart"))


def test_terms_of_a_rule_are_never_redundant():
    table, random = normal_table(800, 2)
    rules = (
        gw.PARTClassifier().fit(table, np.hypot(table.x0, table.x1) + random.normal(0, 0.2, 800) > 1).model_.form.rules
    )
    assert max(map(len, rules)) <= 4 and TermTable(rules).values(table.to_numpy().T).any(axis=1).all()
