"""The tree kernels against slow, plainly right versions and scikit-learn."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import beta, entropy
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import glasswood as gw
from glasswood.data.dataset import build_dataset
from glasswood.learners.trees.complexity import entropy_costs, leaves_at, prune_to_size, squared_costs
from glasswood.learners.trees.grown import grow
from glasswood.models.routes import COLUMN, LEAF
from synthetic import mixed_table

pytestmark = pytest.mark.kernels


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def leaves(model, table):
    return model.model_.form.leaves(build_dataset(table, np.zeros(len(table)), "regression").matrix)


def information(labels):
    return len(labels) * entropy(np.unique(labels, return_counts=True)[1])


def c45_split(table, y):
    """Each row's branch, by the rule in Quinlan (1993, 1996)."""

    def gain(branches):
        return information(y) - sum(information(y[branches == each]) for each in np.unique(branches))

    options = []
    for _, cells in table.items():
        if cells.dtype.kind == "f":
            least = max(2, min(0.1 * len(y) / len(set(y)), 25))
            sides = [(cells > cut).to_numpy() for cut in np.unique(cells)]
            sides = [side for side in sides if least <= side.sum() <= len(y) - least]
            best = max(sides, key=lambda side: round(gain(side), 9))
            options.append((gain(best) - np.log(len(sides)), best))
        else:
            options.append((gain(cells.to_numpy(str)), cells.to_numpy(str)))
    options = [each for each in options if each[0] > 0]
    average = np.mean([each[0] for each in options]) - 1e-3 * np.log(2) * len(y)
    return max((each for each in options if each[0] >= average), key=lambda each: each[0] / information(each[1]))[1]


@pytest.mark.parametrize("seed", range(20))
def test_c45_picks_the_split_of_the_papers(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(120, 3)).round(1), columns=list("abc"))
    table["kind"], table["a"] = random.choice(list("pqrs"), 120), table["a"].clip(0)
    signal = table[list("abc")] @ random.random(3) + random.random() * 2 * (table["kind"] == "p")
    y = pd.qcut(signal + random.normal(0, 0.3, 120), 2 + seed % 2, labels=False).to_numpy()
    stump = gw.C45Classifier(confidence=None, max_depth=1).fit(table, y)
    assert same_partition(leaves(stump, table), c45_split(table, y))


@pytest.mark.parametrize("seed", range(12))
def test_c45_prunes_a_split_when_the_binomial_limit_says_so(seed):
    random = np.random.default_rng(seed)
    kind = random.integers(0, 4, 200)
    y = random.random(200) < 0.3 + 0.45 * (seed % 2) * (kind == 0)

    def expected_errors(labels):
        errors = min(labels.sum(), (~labels).sum())
        return len(labels) * beta.ppf(0.75, errors + 1, len(labels) - errors)

    worth_it = sum(expected_errors(y[kind == each]) for each in range(4)) < expected_errors(y) - 0.1
    model = gw.C45Classifier().fit(pd.DataFrame({"kind": np.take(list("pqrs"), kind)}), y)
    assert model.model_.form.n_leaves == (4 if worth_it else 1)


def test_raising_changes_the_tree_and_keeps_its_counts_true():
    table, y = mixed_table(n_rows=1500, n_classes=3)
    y = y.mask(np.random.default_rng(0).random(len(y)) < 0.3, "no")
    raised, plain = (gw.C45Classifier(raising=each).fit(table, y) for each in (True, False))
    assert raised.describe() != plain.describe()
    tree = raised.model_.form
    is_leaf = tree.routes.nodes[:, COLUMN] == LEAF
    assert_array_equal(np.bincount(leaves(raised, table), minlength=len(is_leaf))[is_leaf], tree.cases[is_leaf])


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("seed", range(4))
def test_cart_grows_and_prunes_as_scikit_learn_does(task, seed):
    random = np.random.default_rng(seed)
    table, weights = random.normal(size=(400, 4)).astype(np.float32), 1 + random.random(400)
    y = table[:, 0] * table[:, 1] + table[:, 2] + random.normal(size=400)
    y, scale = (y, np.cov(y, aweights=weights, ddof=0)) if task == "regression" else (np.digitize(y, [-1, 1]), 1)
    oracle = (DecisionTreeRegressor if task == "regression" else DecisionTreeClassifier)(
        max_depth=3, ccp_alpha=0.015 * float(scale)
    ).fit(table, y, weights)
    model = gw.learner("cart", task, price=0.015, min_leaf=1, max_depth=3).fit(table, y, weights)
    assert oracle.get_n_leaves() > 2
    assert same_partition(leaves(model, table), oracle.apply(table))


@pytest.mark.parametrize("seed", range(6))
def test_cart_finds_the_best_of_all_groupings(seed):
    random = np.random.default_rng(seed)
    kind = random.integers(0, 7, 300)
    y = random.normal(size=7)[kind] + random.normal(size=300)
    sides = [np.isin(kind, group) for size in (1, 2, 3) for group in combinations(range(7), size)]
    best = min(sides, key=lambda side: side.sum() * y[side].var() + (~side).sum() * y[~side].var())
    table = pd.DataFrame({"kind": np.take(list("abcdefg"), kind)})
    model = gw.CARTRegressor(price=0, max_depth=1).fit(table, y)
    assert_allclose(model.predict(table), np.where(best, y[best].mean(), y[~best].mean()))


def test_pruning_at_a_price_finds_the_cheapest_of_all_subtrees():
    data = build_dataset(*mixed_table("regression"), "regression")
    tree = grow(data, c45=False, min_leaf=2, max_depth=4)

    def subtrees(node):
        below = [subtrees(child) for child in tree.routes.children(node)]
        return [[node], *([leaf for part in parts for leaf in part] for parts in product(*below) if parts)]

    for price in (0.002, 0.02, 0.2):
        costs = squared_costs(tree) + price * len(data)
        pruned = tree.pruned(leaves_at(tree, squared_costs(tree), price))
        found = (squared_costs(pruned) + price * len(data))[pruned.nodes[:, COLUMN] == LEAF].sum()
        assert found == pytest.approx(min(costs[each].sum() for each in subtrees(0)))


def test_a_larger_size_limit_never_gives_a_smaller_tree():
    data = build_dataset(*mixed_table(n_rows=600), "classification")
    tree = grow(data, c45=True, min_leaf=2)
    sizes = np.array([prune_to_size(tree, entropy_costs(tree), limit).freeze(data).size for limit in range(1, 50)])
    assert (sizes <= np.arange(1, 50)).all() and (np.diff(sizes) >= 0).all() and sizes[-1] > 35


@pytest.mark.parametrize("key", ["c45", "cart"])
def test_blanks_go_with_the_rows_that_they_resemble(key):
    amount = np.tile([1, 2, 3, 4, 5, 6, 7, np.nan], 20)
    for blank_label in (False, True):
        y = np.where(np.isnan(amount), blank_label, amount > 5)
        model = gw.learner(key).fit(amount[:, None], y)
        assert model.size_ == 3
        assert_array_equal(model.predict(amount[:, None]), y)


def test_a_tree_over_a_thousand_deep_predicts_prints_and_saves(tmp_path):
    table, y = np.arange(1200.0)[:, None], np.arange(1200) % 2
    model = gw.load(gw.save(gw.CARTClassifier(price=0, min_leaf=1).fit(table, y), tmp_path / "deep.gw"))
    assert max(line.find("─") for line in model.describe().splitlines()) > 3 * 1000
    assert len(set(model.form.leaves(table.T))) == 1200
    assert model.predict(table).shape == (1200,)


@pytest.mark.parametrize("key", ["c45", "cart", "part"])
def test_a_column_of_thousands_of_levels_does_not_crowd_out_the_others(key):
    random = np.random.default_rng(0)
    amounts, codes = random.normal(size=(8000, 2)), random.integers(2000, size=8000)
    y = amounts.sum(axis=1) + np.sin(codes) + random.logistic(size=8000) / 2 > 0
    table = pd.DataFrame(amounts).add_prefix("x").assign(place=codes.astype(str))
    with_it, without = (
        gw.learner(key).fit(own[:6000], y[:6000], kinds=kinds).score(own[6000:], y[6000:])
        for own, kinds in ((table, {"place": "category"}), (table.drop(columns="place"), None))
    )
    assert with_it > without - 0.015
