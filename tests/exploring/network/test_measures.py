"""Networks of measures, against scikit-learn, the optimality conditions and figures recorded from qgraph."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.covariance import graphical_lasso

import glasswood as gw
from glasswood.exploring.network.lasso import lasso_path


def answers(n_rows=600, n_traits=3, each=4, seed=0):
    random = np.random.default_rng(seed)
    traits = random.normal(size=(n_rows, n_traits)) + 0.5 * random.normal(size=(n_rows, 1))
    latent = np.repeat(traits, each, axis=1) + random.normal(size=(n_rows, n_traits * each))
    names = [f"{chr(97 + trait)}{item}" for trait in range(n_traits) for item in range(each)]
    return pd.DataFrame(np.digitize(latent, [-2, -0.7, 0.7, 2]) + 1.0, columns=names)


def partials(precision):
    scale = np.sqrt(np.diag(precision))
    return np.eye(len(scale)) - precision / np.outer(scale, scale)


@pytest.mark.kernels
def test_the_path_agrees_with_scikit_learn():
    matrix = answers().corr().to_numpy()
    path = lasso_path(matrix, 600, 0.5, is_whole=True)
    for position in (5, 30, path.chosen, 99):
        precision = graphical_lasso(matrix, path.penalties[position], tol=1e-9, enet_tol=1e-12, max_iter=500)[1]
        n_edges = np.count_nonzero(np.triu(precision, 1))
        misfit = np.trace(matrix @ precision) - np.linalg.slogdet(precision)[1]
        assert path.n_edges[position] == n_edges
        assert path.ebic[position] == pytest.approx(600 * misfit + n_edges * np.log(600 * 12**2), abs=0.05)
        if position == path.chosen:
            assert_allclose(path.partials, partials(precision), atol=1e-6)


@pytest.mark.parametrize("seed", range(25))
def test_the_chosen_network_is_optimal_and_stopping_early_changes_nothing(seed):
    random = np.random.default_rng(seed)
    size, n_rows = int(random.integers(3, 30)), int(random.choice([20, 60, 400, 20000]))
    rows = random.normal(size=(n_rows, 3)) @ random.normal(size=(3, size)) + random.normal(size=(n_rows, size))
    matrix = np.corrcoef(rows.T)
    path, whole = lasso_path(matrix, n_rows, 0.5), lasso_path(matrix, n_rows, 0.5, is_whole=True)
    assert path.chosen == np.argmin(whole.ebic)
    covariance = np.linalg.inv(np.eye(size) - path.partials)
    gaps = matrix - covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
    penalty, is_edge = path.penalties[path.chosen], path.partials != 0
    assert np.abs(gaps).max() <= penalty + 1e-5
    assert_allclose(gaps[is_edge], penalty * np.sign(path.partials[is_edge]), atol=1e-5)


def test_bfi_gives_what_qgraph_gives_and_the_five_traits(real_data):
    """From qgraph::EBICglasso(cor(items, use = "pairwise"), 2800) and qgraph::centrality."""
    result = gw.network(pd.read_csv(real_data / "more/bfi.csv"), bootstraps=40)
    assert len(result.edges) == 155
    weights = result.weights
    found = [result.fit["penalty"], weights["N1"]["N2"], weights["A1"]["A2"], result.edges["weight"].abs().sum()]
    assert_allclose(found, [0.03772945, 0.51852246, -0.22242452, 11.98424675], atol=1e-4)
    assert result.nodes["betweenness"][["E2", "E4", "C4", "N1"]].tolist() == [24, 24, 19, 12]
    assert result.nodes["community"].tolist() == np.repeat([1, 2, 3, 4, 5], 5).tolist()
    assert result.nodes["stability"].min() > 0.7


@pytest.mark.parametrize(("n_traits", "each"), [(1, 6), (1, 15), (2, 3), (4, 5), (8, 4)])
def test_communities_are_the_traits(n_traits, each):
    result = gw.network(answers(1000, n_traits, each), bootstraps=0)
    assert result.nodes["community"].tolist() == np.repeat(np.arange(n_traits) + 1, each).tolist()


@pytest.mark.parametrize("n_rows", [1500, 2500])
def test_intervals_are_as_wide_as_the_spread_between_samples(n_rows):
    """The longer table is resampled in blocks."""
    result = gw.network(answers(n_rows, 2, 3), bootstraps=100)
    edges = result.edges.head(6)
    others = [lasso_path(answers(n_rows, 2, 3, seed).corr().to_numpy(), n_rows, 0.5).partials for seed in range(100)]
    spread = np.std(others, axis=0)[tuple(result.nodes.index.get_indexer(edges[end]) for end in ("source", "target"))]
    assert 0.8 < ((edges["high"] - edges["low"]) / (3.92 * spread)).mean() < 1.2
    assert edges["weight"].between(edges["low"], edges["high"]).all() and (edges["kept"] == 1).all()


def test_a_centrality_is_stable_only_where_nodes_differ():
    random = np.random.default_rng(0)
    hub = random.normal(size=(800, 1))
    star = gw.network(np.hstack([hub, hub + random.normal(size=(800, 7))]), bootstraps=50)
    even = gw.network(hub + random.normal(size=(800, 8)), bootstraps=50)
    assert star.stability["cs"]["strength"] == 0.75 and even.stability["cs"]["strength"] < 0.5


def test_threads_change_nothing():
    assert gw.network(answers(), bootstraps=20).to_dict() == gw.network(answers(), bootstraps=20, n_jobs=2).to_dict()


def test_correlations_and_blanks_are_as_stated():
    table = answers()
    ranked = gw.network(table**3, correlation="spearman", bootstraps=0)
    assert_allclose(ranked.correlations, table.corr("spearman"))
    table = table.mask(np.random.default_rng(1).random(table.shape) < 0.05)
    assert_allclose(gw.network(table, bootstraps=0).correlations, table.corr())
    complete = gw.network(table, missing="complete", bootstraps=0)
    assert_allclose(complete.correlations, table.dropna().corr())
    assert complete.fit["sample_size"] == len(table.dropna())


@pytest.mark.parametrize("n_rows", [200, 5000])
def test_a_noise_item_is_isolated(n_rows):
    n_spurious = 0
    for seed in range(5):
        table = answers(n_rows, seed=seed).assign(noise=np.random.default_rng(seed + 99).integers(1, 6, n_rows))
        result = gw.network(table, bootstraps=0)
        assert result.isolated == ["noise"] and result.nodes["degree"]["noise"] == 0
        n_spurious += gw.network(table, bootstraps=0, screen=False).nodes["degree"]["noise"]
    assert n_spurious


def test_pure_noise_has_no_edges():
    result = gw.network(np.random.default_rng(0).normal(size=(300, 8)), bootstraps=20)
    assert result.edges.empty and len(result.isolated) == 8 and "No edge" in repr(result)
    assert "8 items" in result._repr_html_() and result.to_dict()["modularity"] is None


@pytest.mark.parametrize("blanks", [0, 0.15])
def test_43_rows_of_37_items_give_a_sparse_network_and_a_warning(blanks):
    table = answers(43, 5, 8).iloc[:, :37]
    result = gw.network(table.mask(np.random.default_rng(0).random(table.shape) < blanks), bootstraps=20)
    assert len(result.edges) < 100 and "few for 37 items" in result.warnings[0]
    assert any("smoothed" in each for each in result.warnings) == bool(blanks)


def test_a_total_is_left_out():
    table = answers()
    result = gw.network(table.assign(total=table.sum(axis=1)), "a0:total", bootstraps=0)
    assert_allclose(result.weights, gw.network(table, bootstraps=0).weights)
    assert "Left out total" in result.notes[0]


@pytest.mark.parametrize(("n_rows", "blanks"), [(36, 0), (500, 0.1)])
@pytest.mark.parametrize("n_parts", [5, 40])
def test_a_total_is_found_where_few_rows_are_complete(n_rows, blanks, n_parts):
    table = answers(n_rows, 8, 5)
    table = table.mask(np.random.default_rng(0).random(table.shape) < blanks)
    result = gw.network(table.assign(total=table.iloc[:, :n_parts].mean(axis=1)), "a0:total", bootstraps=0)
    assert list(result.nodes.index) == list(table)


def test_resamples_that_lose_a_rare_answer_are_counted():
    result = gw.network(answers(200).assign(rare=np.arange(200) < 2), bootstraps=100)
    assert 5 < result.fit["failed"] < 25  # (1 - 2/200) ** 200 is 13%.
    assert f"{result.fit['failed']} of 100 resamples" in " ".join(result.warnings)
    assert result.edges["low"].notna().all()


def test_no_intervals_when_most_resamples_fail():
    rare = {f"rare{row}": np.arange(200) == row for row in range(0, 50, 10)}
    result = gw.network(answers(200).assign(**rare), bootstraps=20)
    assert result.edges["low"].isna().all() and "too many for intervals" in result._repr_html_()


def test_domains_decide_what_a_bridge_joins():
    table = answers()
    result = gw.network(table, domains={"x": list(table)[:2], "y": list(table)[2:]}, bootstraps=0)
    assert result.nodes["bridge_strength"]["a0"] == pytest.approx(result.weights["a0"][2:].abs().sum())
    assert result.domains["edges"].sum() == len(result.edges)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"items": ["a0", "a1"]}, "3 items or more"),
        ({"items": ["a0", "zz"]}, "no column 'zz'"),
        ({"gamma": 2}, "gamma is 2"),
        ({"correlation": "tau"}, "pearson or spearman"),
        ({"bootstraps": 3}, "20 or more"),
        ({"between": [1, 9]}, "no community '9'"),
        ({"domains": {"zz": "x"}}, "none of the nodes"),
        ({"domains": {"x": ["a0"], "y": ["a0"]}}, "more than one domain"),
        ({"source": "a0"}, "Name both"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(gw.GlasswoodError, match=cause):
        gw.network(answers(), **options)
