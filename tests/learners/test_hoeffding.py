"""Hoeffding trees: against plain references, and the same however the rows arrive."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import glasswood as gw
from glasswood.learners.hoeffding.learner import LEAVES
from glasswood.learners.hoeffding.state import N_NODES
from synthetic import mixed_table

VARIANTS = [
    *(("hoeffding", {"leaves": leaves}) for leaves in LEAVES),
    ("hoeffding", {"adaptive": True}),
    ("online_bagging", {"n_trees": 3, "adaptive": True}),
]
every_variant = pytest.mark.parametrize(("key", "settings"), VARIANTS, ids=str)


def unruly_stream(n_rows=3000):
    """Blanks, a column that starts late, codes for classes, new levels and a new class on the way, and a drift."""
    random, row = np.random.default_rng(0), np.arange(n_rows)
    amount, shop = random.normal(size=n_rows).round(3), random.integers(1 + row // 300)
    y = np.where((amount > 0) ^ (row > n_rows / 2), -3, 15)
    y[shop == 2], y[(shop == 7) & (amount > 0)] = 0, 50
    table = pd.DataFrame(
        {
            "amount": np.where(row % 11 == 5, np.nan, amount),
            "shop": np.where(row % 13 == 0, None, np.char.add("s", shop.astype(str)).astype(object)),
            "late": np.where(row > 700, random.random(n_rows), np.nan),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(99, size=n_rows), "D"),
        }
    )
    return table, pd.Series(y, name="y")


@pytest.mark.kernels
@every_variant
def test_batch_boundaries_change_nothing(key, settings, tmp_path):
    (table, y), files = unruly_stream(), set()
    for cuts in ([], [1, 2, 650, 651], range(97, 3000, 97)):
        model = gw.learner(key, grace=30, **settings)
        for rows in np.split(np.arange(len(y)), cuts):
            model.partial_fit(table.iloc[rows], y.iloc[rows])
            model = pickle.loads(pickle.dumps(model))
        files.add(gw.save(model, tmp_path / "model.gw").read_bytes())
    assert len(files) == 1 and model.stream_.state.tallies[N_NODES] > 3 and model.classes_.tolist() == [-3, 0, 15, 50]


@pytest.mark.kernels
@every_variant
def test_prequential_is_the_loop_over_rows_and_the_frozen_tree_answers_alike(key, settings):
    table, y = unruly_stream()
    table, looped, right = table.drop(columns="day"), gw.learner(key, grace=30, **settings), []
    for row, (case, label) in enumerate(zip(table.to_dict("records"), y, strict=True)):
        right.append(looped.predict_one(case) == label)
        if row % 250 == 7:
            assert_allclose(looped.predict_proba(case)[0], list(looped.predict_proba_one(case).values()), atol=1e-9)
            looped.model_.check()
        looped.learn_one(case, label)
    batched = gw.learner(key, grace=30, **settings)
    result = gw.prequential(batched, table, y)
    assert result.accuracy == np.mean(right) and batched.describe() == looped.describe()
    assert_allclose(result.curve["recent_accuracy"], np.reshape(right, (-1, 100)).mean(axis=1))
    assert result.baselines["same as last row"] == np.mean(y == y.shift())


def test_a_leaf_is_naive_bayes():
    table, y = mixed_table(n_rows=150)
    table = table[["amount", "colour"]].dropna()
    y, chances = y[table.index], []
    for label in sorted(set(y)):
        own = table[y == label]
        variance = (own["amount"].var(ddof=0) * len(own) + table["amount"].var(ddof=0)) / (len(own) + 1)
        shares = (table["colour"].map(own["colour"].value_counts()).fillna(0) + 1) / (
            len(own) + table["colour"].nunique()
        )
        chances.append(len(own) * norm.pdf(table["amount"], own["amount"].mean(), variance**0.5) * shares)
    model = gw.HoeffdingClassifier("naive_bayes").partial_fit(table, y)
    assert_allclose(model.predict_proba(table), np.transpose(chances / np.sum(chances, axis=0)), atol=1e-8)


@pytest.mark.parametrize("share", [0.5, 0.001])
def test_noise_grows_no_tree(share):
    random = np.random.default_rng(0)
    shape = 200_000, 2
    table = np.hstack([random.normal(size=shape), random.lognormal(size=shape), random.standard_cauchy(shape)])
    assert gw.HoeffdingClassifier().partial_fit(table, random.random(len(table)) < share).stream_.n_leaves == 1


def test_a_signal_in_the_spread_alone_is_found():
    table = np.random.default_rng(0).normal(size=(20_000, 3))
    model = gw.HoeffdingClassifier("majority").partial_fit(table, np.abs(table[:, 1]) > 1)
    assert model.model_.columns_ == ["x1"] and model.score(table, np.abs(table[:, 1]) > 1) > 0.95


def test_the_adaptive_tree_recovers_from_drift_and_says_when():
    table = np.random.default_rng(0).normal(size=(40_000, 3))
    y = np.append(table[:20_000, 0] > 0, table[20_000:, 0] < 0)
    plain, adaptive = (gw.prequential(gw.HoeffdingClassifier("majority", each), table, y) for each in (False, True))
    assert 20_000 < adaptive.drifts[0] < 20_100
    assert adaptive.curve.loc[21_500, "recent_accuracy"] > 0.85 > 0.3 > plain.curve.loc[21_500, "recent_accuracy"]


@pytest.mark.parametrize("adaptive", [False, True])
def test_memory_is_bounded(adaptive):
    random, sizes = np.random.default_rng(0), []
    model = gw.HoeffdingClassifier(adaptive=adaptive, max_leaves=8)
    for batch in range(12):
        table = random.normal(size=(20_000, 4))
        model.partial_fit(table, np.sin(3 * table[:, batch % 2]) > table[:, 2])
        sizes.append(sum(array.nbytes for array in model.stream_.state))
    assert sizes[-1] == sizes[-4] and model.stream_.n_leaves <= 8 * (1 + adaptive)


def test_fit_copes_with_a_sorted_table_and_partial_fit_goes_on_from_it():
    table, y = mixed_table(n_rows=3000)
    order = y.sort_values().index
    model = gw.HoeffdingClassifier().fit(table.loc[order], y[order])
    assert model.score(table, y) > gw.HoeffdingClassifier().partial_fit(table, y).score(table, y) - 0.02
    assert model.partial_fit(table[:5], ["new"] * 5).stream_.n_rows == 3005 and "new" in model.classes_


def test_a_refused_batch_teaches_nothing():
    table, y = unruly_stream(200)
    model = gw.HoeffdingClassifier().partial_fit(table, y)
    before = model.describe()
    for batch, labels, message in [
        (table.assign(amount="much"), y, "'amount' holds 'much'"),
        (table, y.astype(float).mask(y.index == 3), "blank"),
        (table, y.astype(str), "Use one type"),
    ]:
        with pytest.raises(gw.GlasswoodError, match=message):
            model.partial_fit(batch, labels)
    assert model.describe() == before
