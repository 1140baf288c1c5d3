"""`gw.map`: the graph, the node table, and local models against the global one."""

import json
import subprocess
import sys
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import DBSCAN

import glasswood as gw
from glasswood.common.options import Options
from glasswood.data.folds import outer_splits
from glasswood.data.intake import take_in
from glasswood.experiment.preparation import prepare
from synthetic import complaints, mixed_table

QUICK = ["linear", gw.CARTClassifier(price=0.0)]


def circle(n_rows, noise, seed):
    random = np.random.default_rng(seed)
    angles = random.uniform(0, 2 * np.pi, n_rows)
    return pd.DataFrame(
        np.c_[np.cos(angles), np.sin(angles)] + random.normal(0, noise, (n_rows, 2)), columns=["x", "y"]
    )


def regimes(n_rows=900):
    random = np.random.default_rng(0)
    kind, values = random.integers(2, size=n_rows), random.normal(size=(n_rows, 3))
    y = (values[:, 1] + values[:, 2]) * (2 * kind - 1)
    return pd.DataFrame({"a": 1000 * (values[:, 0] + 12 * kind), "b": values[:, 1], "c": values[:, 2] / 1000, "y": y})


def panel(seed):
    random, unit = np.random.default_rng(seed), np.tile(np.arange(90), 9)
    values = random.normal(size=(90, 4))[unit] + random.normal(0, 0.05, (len(unit), 4))
    y = (random.random(90) < 0.5)[unit]
    return pd.DataFrame(values).add_prefix("x").assign(y=y, unit=unit, period=np.arange(9).repeat(90))


def rows_of(result):
    return {node: own.index for node, own in result.members.groupby(result.members)}


@pytest.mark.parametrize("lens", [None, "x", "pca"])
@pytest.mark.parametrize(("n_rows", "noise"), [(200, 0.05), (1000, 0.15), (4000, 0.1)])
def test_a_noisy_circle_gives_one_loop(lens, n_rows, noise):
    for seed in range(3):
        result = gw.map(circle(n_rows, noise, seed) * [1, 1000], lens=lens)
        assert (result.loops, result.pieces, len(nx.cycle_basis(result.to_networkx()))) == (1, 1, 1)


def test_other_shapes():
    assert gw.map(circle(1000, 0.1, 0), lens=["x", "y"]).loops == 1
    nested = gw.map(pd.concat([circle(1000, 0.03, 0), circle(500, 0.05, 1) * 0.4]), lens="x", intervals=12)
    assert (nested.loops, nested.pieces) == (2, 2)
    cloud = gw.map(np.random.default_rng(0).normal(size=(600, 40)))
    assert (cloud.loops, len(cloud.nodes), cloud.settings["lens"]) == (0, *cloud.settings["intervals"], ["density"])


def test_the_tables_agree_with_the_rows():
    table = gw.demo_loans(1500).set_axis(np.arange(1500)[::-1] + 7)
    result = gw.map(table, "repaid", learners=[], lens=["density", "age"])
    rows = rows_of(result)
    for node, own in result.nodes.iterrows():
        shares = table.loc[rows[node], "repaid"].value_counts(normalize=True)
        assert own["size"] == len(rows[node]) and shares[own["majority"]] == shares.max()
        expected = shares.max(), shares.get("yes", 0), table.loc[rows[node], "age"].mean()
        assert_allclose(own[["majority_share", "share_of_yes", "mean_lens_2"]].astype(float), expected)
        assert_allclose(result.means.loc[node, "income"], table.loc[rows[node], "income"].mean())
    shared = [[a, b, len(rows[a].intersection(rows[b]))] for a, b in combinations(rows, 2)]
    assert result.edges.to_numpy().tolist() == [each for each in shared if each[2]]


def test_a_node_is_told_by_what_sets_it_apart():
    random = np.random.default_rng(0)
    is_odd = np.arange(400) < 100
    table = pd.DataFrame(
        {"pay": 5000 + 9000 * is_odd + random.normal(0, 1, 400), "site": np.where(is_odd, "north", "south")}
    ).assign(idle=random.normal(size=400))
    traits = gw.map(table, intervals=1).nodes.set_index("size")["apart"]
    assert set(traits[100].split("; ")) == {"site is north (100% against 25%)", "high pay (14,000 against 7,250)"}


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"lens": "same"},
        {"lens": "wild", "spacing": "widths", "intervals": 20},
        {"lens": ["amount", "colour"]},
        {"lens": ["visits", "opened"], "overlap": 0},
        {"clusterer": "single", "distance": "chebyshev"},
        {"clusterer": "dbscan"},
        {"clusterer": DBSCAN(1.5)},
        {"clusterer": "kmeans", "clusters": 50, "distance": "cosine"},
    ],
)
def test_every_row_is_in_a_node_or_counted(settings):
    table = mixed_table(n_rows=300)[0].assign(same=1.0, wild=np.append(np.linspace(0, 1, 299) ** 2, 1e15))
    result = gw.map(table, **settings)
    assert result.members.index.nunique() + result.left_out == 300 and (result.nodes["size"] > 0).all()
    blank = table[settings["lens"]].isna().any(axis=1).sum() if isinstance(settings.get("lens"), list) else 0
    assert result.left_out > 0 if "dbscan" in str(settings).lower() else result.left_out == blank
    assert (f"{result.left_out} in no node" in str(result)) == bool(result.left_out)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_regimes_give_a_large_gain(task):
    table = regimes()
    own = gw.map(table if task == "regression" else table.assign(y=table["y"] > 0), "y", learners="linear").comparison
    overall = own.table.loc["linear"]
    assert overall["verdict"] == "helps" and overall["gain_low"] > 0.3
    assert overall["nodes_helped"] >= overall["nodes_tested"] / 2 > 0


def test_scores_are_the_learner_s_on_the_same_rows_and_held_out_rows_shape_nothing():
    table = regimes(3300)
    train, test = outer_splits(prepare(take_in(table), "y", Options()).data, 3, 0)[-1]
    X, y, result = table.drop(columns="y"), table["y"], gw.map(table, "y", learners="linear")
    errors = {
        name: (model.fit(X.loc[train], y[train]).predict(X.loc[test]) - y[test]) ** 2
        for name, model in {"global": gw.LinearRegressor(), "local": gw.MapperRegressor(leaning=30)}.items()
    }
    for name, own in errors.items():
        assert_allclose(result.comparison.table.loc["linear", name], np.sqrt(own.mean()))
    for node, own in result.comparison.by_node.loc["linear"].iterrows():
        trained, tested = (rows_of(result)[node].intersection(rows) for rows in (train, test))
        local = gw.LinearRegressor().fit(X.loc[trained], y[trained]).predict(X.loc[tested]) - y[tested]
        assert_allclose([own["global"] ** 2, own["local"] ** 2], [errors["global"][tested].mean(), (local**2).mean()])
    table.loc[test] *= 3
    moved = gw.map(table, "y", learners="linear")
    assert moved.edges.equals(result.edges) and moved.nodes["trained"].equals(result.nodes["trained"])


@pytest.mark.parametrize("seed", range(4))
def test_noise_gives_no_gain(seed):
    """An unpruned tree overfits, so a blend of several does beat it, but not the baseline."""
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(3300, 5)), columns=list("abcdy"))
    result = gw.map(table, "y", learners=["linear", gw.CARTRegressor(price=0.0)], seed=seed)
    own = result.comparison.table
    assert own.loc["cart", "verdict"] == "no better than guessing" and not own["nodes_helped"].any()
    assert "no evidence that local models help" in str(result)


@pytest.mark.parametrize("bounds", [{"group": "unit", "exclude": "period"}, {"group": "unit", "time": "period"}])
def test_a_panel_with_no_signal_gains_only_when_its_units_leak(bounds):
    assert (
        gw.map(panel(0), "y", learners=QUICK, exclude=["unit", "period"], group=False)
        .comparison.table["gain_low"]
        .max()
        > 0
    )
    for seed in range(4):
        own = gw.map(panel(seed), "y", learners=QUICK, seed=seed, **bounds).comparison
        assert "helps" not in {*own.table["verdict"], *own.by_node["verdict"]}


@pytest.mark.parametrize("seed", range(4))
def test_a_panel_s_units_are_kept_apart_unasked(seed):
    assert "no evidence" in str(gw.map(panel(seed), "y", learners=QUICK, time="period", exclude="unit"))


def test_series_that_drift_apart_from_each_other_give_no_gain():
    for seed in range(12):
        walks = pd.DataFrame(np.random.default_rng(seed).normal(size=(1200, 4)).cumsum(axis=0), columns=list("abcy"))
        own = gw.map(walks.assign(day=range(1200)), "y", time="day", learners="linear").comparison
        assert "helps" not in {*own.table["verdict"], *own.by_node["verdict"]}


def test_a_gain_shows_in_time_order_too():
    own = gw.map(regimes().assign(day=range(900)), "y", time="day", learners="linear").comparison
    assert own.table.loc["linear", "verdict"] == "helps"


def test_text_a_rare_class_and_blank_targets():
    table, y = complaints()
    y = pd.Series(y).mask(table.index == 3, "odd").mask(table.index >= 390)
    result = gw.map(table.assign(y=y), "y", learners="cart")
    assert result.left_out == 10 and result.comparison.table.loc["cart", "global"] > 0.9


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"lens": "densty"}, "Did you mean 'density'"),
        ({"lens": "y", "target": "y"}, "unless it is the target"),
        ({"lens": ["a", "b", "c"]}, "one or two"),
        ({"overlap": 40}, "from 0 to 0.9"),
        ({"intervals": 10**6}, "the limit is 200"),
        ({"group": "a"}, "Give --target"),
        ({"target": "y", "learners": "mapper"}, "other than mapper"),
        ({"target": "y", "learners": "c45"}, "classes only"),
        ({"clusterer": DBSCAN(1e-9)}, "No row is in a node"),
        ({"exclude": list("abcy")}, "cannot be told apart"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(gw.GlasswoodError, match=words):
        gw.map(regimes(100), **settings)


def test_tiny_tables_have_a_graph_and_no_comparison():
    assert gw.map(regimes(2)).left_out == 0
    with pytest.raises(gw.GlasswoodError, match="--no-compare"):
        gw.map(regimes(35), "y")


def test_rows_keep_labels_of_any_kind(tmp_path):
    gw.map(regimes(50).set_axis(pd.MultiIndex.from_product([["p", "q"], range(25)]))).save(tmp_path)
    assert "('q', 24)" in set(pd.read_csv(tmp_path / "members.csv")["row"])


def test_the_command(tmp_path):
    regimes().to_csv(tmp_path / "t.csv", index=False)
    command = [sys.executable, "-m", "glasswood", "map", "t.csv", "--target", "y", "--learners", "linear", "--json"]
    printed = json.loads(subprocess.check_output([*command, "--out", "out"], cwd=tmp_path))
    graph, members = nx.read_graphml(tmp_path / "out/map.graphml"), pd.read_csv(tmp_path / "out/members.csv")
    assert printed["comparison"]["table"][0]["verdict"] == "helps"
    assert graph.number_of_edges() == len(printed["edges"]) and set(members["row"]) == set(range(1, 901))
    assert {int(node): size for node, size in graph.nodes("size")} == members["node"].value_counts().to_dict()
