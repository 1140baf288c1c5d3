"""Exploring a table: each part against pandas, SciPy or a planted truth."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2_contingency, kruskal
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def noise(n_rows, n_columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, n_columns))).add_prefix("x")


@pytest.fixture(scope="module")
def table():
    rng, table = np.random.default_rng(1), noise(200, 3)
    table["shade"] = np.where(table.x0 + rng.normal(size=200) > 0, "dark", rng.choice(["pale", "mid"], 200))
    table["side"] = np.where((table.shade == "dark") ^ (rng.random(200) < 0.2), "left", "right")
    table["day"] = pd.date_range("2024-01-01", periods=200)
    table["y"] = table.x1**2 + rng.normal(0, 0.1, 200)
    table.loc[:19, "x2"] = np.nan
    table.loc[15:24, "day"] = pd.NaT
    return table.assign(id=[f"secret{row}" for row in range(200)])


@pytest.fixture(scope="module")
def result(table):
    return gw.explore(table, "y")


def test_statistics_and_blanks_are_those_of_pandas(table, result):
    numbers = ["x0", "x2", "y"]
    own = result.columns.loc[numbers, ["mean", "sd", "min", "q1", "median", "q3", "max"]]
    assert_allclose(own, table[numbers].describe().T.drop(columns="count"))
    assert result.columns["distinct"].to_dict() == table.nunique().to_dict()
    assert result.columns.at["day", "latest"] == "2024-07-18"
    assert result.missing["rows"].to_dict() == {"x2": 15, "day": 5, "x2 and day": 5} and result.complete_rows == 175
    assert result.distributions.loc["x2", "rows"].tolist() == np.histogram(table.x2.dropna(), 20)[0].tolist()
    assert result.distributions.loc["shade"].set_index("bar")["rows"].to_dict() == table.shade.value_counts().to_dict()


def test_associations_are_those_of_scipy(table, result):
    matrix, n = result.associations, len(table)
    assert matrix.at["x0", "y"] == pytest.approx(table.x0.corr(table.y, "spearman"))
    h = kruskal(*(own for _, own in table.x0.groupby(table.shade)))[0]
    assert matrix.at["shade", "x0"] == matrix.at["x0", "shade"] == pytest.approx(np.sqrt((h - 2) / (n - 3)))
    phi = chi2_contingency(pd.crosstab(table.shade, table.side))[0] / n
    assert matrix.at["side", "shade"] == pytest.approx(np.sqrt((phi - 2 / (n - 1)) / (1 - 1 / (n - 1))))


def test_a_fall_and_rise_is_related_to_the_target(table, result):
    assert result.related.index[result.related["beyond_chance"]].tolist() == ["x1"]
    bands = result.against_target["shade"]
    assert bands["mean"].to_dict() == pytest.approx(table.y.groupby(table.shade).mean().to_dict())
    assert result.against_target["x2"].at["(blank)", "rows"] == 20


def test_the_target_has_no_part_in_the_shape(table, result):
    without = gw.explore(table.drop(columns="y"), methods="sammon")
    assert_allclose(without.embeddings["sammon"].coordinates, result.embeddings["sammon"].coordinates)
    assert without.clusters.labels.equals(result.clusters.labels)


def test_wide_noise_shows_nothing_and_makes_a_small_page(tmp_path):
    result = gw.explore(noise(60, 1500).assign(y=["a", "b", "c"] * 20), "y", methods="pca")
    assert result.related["strength"].max() > 0.3 and not result.related["beyond_chance"].any()
    assert result.clusters.separation == "none" and len(result.columns) == 1501 and len(result.associations) == 100
    assert result.report(tmp_path / "page.html").stat().st_size < 300_000


def test_planted_clusters_are_counted_and_described():
    truth = np.repeat([0, 1, 2, 3], [3000, 2000, 900, 100])
    table = noise(6000, 2) + 12 * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])[truth]
    result = gw.explore(table, methods="pca")
    clusters = result.clusters
    assert (clusters.suggested, clusters.separation) == (4, "clear") and len(result.drawn) == 1000
    assert adjusted_rand_score(truth, clusters.labels) > 0.99 and clusters.table["rows"].is_monotonic_decreasing
    for number, row in clusters.table.iterrows():
        met, inside = table.eval(row["rule"].replace("≤", "<=")), clusters.labels == number
        assert (met == (clusters.trees[number].predict(table) == "yes")).all()
        assert row["precision"] == inside[met].mean() > 0.95 and row["recall"] == met[inside].mean() > 0.95


@pytest.mark.parametrize("n_columns", [1, 2, 5])
def test_one_cloud_has_no_distinct_groups(n_columns):
    assert gw.explore(noise(300, n_columns), methods=[]).clusters.separation == "none"


def test_a_ring_has_one_lasting_loop_and_a_blob_none():
    pytest.importorskip("ripser")
    angles, blob = np.linspace(0, 2 * np.pi, 120, endpoint=False), noise(120, 2)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    (loop,) = gw.explore(ring, methods=[], scale="none").persistence.query("dimension == 1").itertuples()
    assert (loop.birth, loop.death) == pytest.approx((2 * np.sin(np.pi / 120), np.sqrt(3)))
    assert [gw.explore(each, methods=[]).persistence["stands_out"].sum() for each in (ring + blob / 10, blob)] == [1, 0]


def test_without_ripser_the_rest_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "ripser", None)
    result = gw.explore(noise(20, 2), methods="pca")
    assert result.persistence is None and result.clusters and "pip install ripser" in repr(result)


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ({"a": [1.5]}, None),
        ({"a": [1, 2, 4], "b": ["x", "y", None]}, "b"),
        ({"a": [0, 1] * 10, "same": 3, "empty": np.nan}, None),
        ({"a": [1e-9, 2e-9, 4e-9, 9e-9, None], "b": [None, None, None, None, 1e90], "y": [1, 2, 3, None, 5.5]}, "y"),
        ({"note": [f"the parcel number {row} came late" for row in range(30)], "y": [True, False] * 15}, "y"),
        ({"rows": pd.Categorical(list("abc") * 8, list("cbaz"), True), "column": [1, 2, 3, 4] * 6}, "column"),
    ],
)
def test_odd_tables_get_a_whole_result(columns, target, tmp_path):
    table = pd.DataFrame(columns)
    result = gw.explore(table, target)
    assert result.columns["blanks"].to_dict() == table.isna().sum().to_dict()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["n_rows"] == len(table)
    assert " nan" not in repr(result) + result.save(tmp_path)[0].read_text("utf-8")


def test_users_text_stays_text(table, tmp_path):
    odd = "=<script>$x$\x1b"
    table = table.rename(columns={"x0": odd, "side": f"{odd}2"}).replace({"dark": odd, "left": odd})
    result = gw.explore(table, f"{odd}2", methods="pca")
    page = result.save(tmp_path)[0].read_text("utf-8")
    assert "&lt;script&gt;$x$" in page and not any(each in page + repr(result) for each in ("\x1b", "secret"))
    assert "<script" not in page and f"'{odd}" in (tmp_path / "columns.csv").read_text("utf-8")


def test_the_command_maps_distances_and_spares_its_input(tmp_path):
    path, out = tmp_path / "columns.csv", tmp_path / "out"
    path.write_text("town,A,B,C,D\nA,0,3,4,5\nB,3,0,5,4\nC,4,5,0,3\nD,5,4,3,0\n")
    done = CliRunner().invoke(app, ["explore", str(path), "--distances", "--out", str(out), "--json"])
    assert json.loads(done.stdout)["faithfulness"][0]["stress"] == pytest.approx(0, abs=1e-6)
    drawn = pd.read_csv(out / "coordinates.csv", index_col="name").filter(like="sammon")
    assert np.linalg.norm(drawn.loc["A"] - drawn.loc["D"]) == pytest.approx(5, rel=1e-4)
    assert ">D</text>" in (out / "explore.html").read_text("utf-8")
    assert "own input" in str(CliRunner().invoke(app, ["explore", str(path), "--out", str(tmp_path)]).exception)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"target": "shad"}, "Did you mean 'shade'"), ({"target": "id"}, "identifier"), ({"k": 1}, "2 or more")],
)
def test_bad_requests_name_the_remedy(table, options, message):
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.explore(table, **options)
