"""Mapper's lenses, cover, nerve and learner."""

import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.decomposition import PCA
from sklearn.neighbors import KernelDensity

import glasswood as gw
from glasswood.exploring.points import points_of, unlabelled
from glasswood.learners.mapper.cover import intervals_of
from glasswood.learners.mapper.nerve import membership, nerve
from glasswood.models.atlas import ColumnLens
from synthetic import mixed_table, unfamiliar_rows

TABLE, Y = mixed_table(n_rows=400, n_classes=3)
POINTS = points_of(unlabelled(TABLE))[1]


def test_the_density_is_scikit_learn_s():
    result = gw.map(TABLE, lens="density")
    expected = KernelDensity(bandwidth=result.settings["bandwidth"]).fit(POINTS).score_samples(POINTS)
    assert_allclose(result.lens["log density"], expected, atol=1e-7)


def test_a_sampled_density_keeps_the_ranks_on_california(real_data):
    table = gw.read(real_data / "more/california_housing.csv.gz")
    result, points = gw.map(table), points_of(unlabelled(table))[1]
    exact = KernelDensity(bandwidth=result.settings["bandwidth"]).fit(points).score_samples(points[::40])
    assert spearmanr(result.lens["log density"][::40], exact).statistic > 0.99


@pytest.mark.parametrize(("distance", "name"), [("euclidean",) * 2, ("manhattan", "cityblock"), ("chebyshev",) * 2])
def test_eccentricity_is_the_mean_distance(distance, name):
    lens = gw.map(TABLE, lens="eccentricity", distance=distance).lens
    assert_allclose(lens["eccentricity"], cdist(POINTS, POINTS, name).mean(axis=1), atol=1e-5)


def test_components_are_scikit_learn_s():
    assert_allclose(gw.map(TABLE, lens=["pca", "pca2"]).lens.abs(), np.abs(PCA(2).fit_transform(POINTS)), atol=1e-7)


@given(
    st.lists(st.sampled_from([0.0, 1.0, 1e12]) | st.integers(-99, 99).map(float), min_size=1, max_size=60),
    st.integers(1, 12),
    st.floats(0, 0.9),
    st.sampled_from(["counts", "widths"]),
)
def test_the_cover_has_a_place_for_any_value(values, count, overlap, spacing):
    bounds = intervals_of(np.array(values), count, overlap, spacing)
    probes = np.concatenate([values, np.linspace(-200, 200, 801), [1e300]])[:, None]
    assert len(bounds) <= count
    assert ((probes > bounds[:, 0]) & (probes <= bounds[:, 1])).any(axis=1).all()


@pytest.mark.parametrize("spacing", ["counts", "widths"])
def test_neighbours_share_the_stated_overlap(spacing):
    result = gw.map({"x": np.random.default_rng(0).permutation(3250) / 7}, lens="x", intervals=4, overlap=0.25,
                    spacing=spacing, clusterer="none")  # fmt: skip
    assert_allclose(result.nodes["size"], [1000] * 4, atol=1)
    assert_allclose(result.edges, [[1, 2, 250], [2, 3, 250], [3, 4, 250]], atol=1, rtol=0)


@pytest.mark.parametrize("seed", range(10))
def test_loops_are_the_first_betti_number(seed):
    random = np.random.default_rng(seed)
    rows = [sorted(random.choice(12, random.integers(1, 5), replace=False).tolist()) for _ in range(16)]
    members = [np.flatnonzero([node in own for own in rows]) for node in range(12)]
    edges, faces = (sorted({each for own in rows for each in combinations(own, size)}) for size in (2, 3))
    of_edges = [[(node == b) - (node == a) for node in range(12)] for a, b in edges]
    of_faces = [[(edge == (a, b)) + (edge == (b, c)) - (edge == (a, c)) for edge in edges] for a, b, c in faces]
    links, _, loops = nerve(membership(members, len(rows)))
    assert list(map(tuple, links[:, :2].tolist())) == edges
    assert loops == len(edges) - np.linalg.matrix_rank(of_edges) - np.linalg.matrix_rank(of_faces)


def test_a_row_gets_the_mean_of_its_nodes_models_leaning_on_the_global_one():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 2)), columns=["a", "b"])
    y, new = table["a"].abs() * table["b"], pd.DataFrame({"a": [-9, 0, 9, np.nan], "b": 1.0})
    model = gw.MapperRegressor(lens="a", intervals=2, overlap=0.5, clusterer="none", leaning=50).fit(table, y)
    order = table["a"].argsort()
    whole, low, high = (
        gw.LinearRegressor().fit(table.loc[rows], y[rows]).predict(new) for rows in (order, order[:200], order[100:])
    )
    local = np.array([low[0], (low[1] + high[1]) / 2, high[2], whole[3]])
    assert_allclose(model.predict(new), 0.8 * local + 0.2 * whole)


def test_small_and_one_class_nodes_give_the_global_answer():
    table = pd.DataFrame({"site": np.repeat(list("abc"), [80, 20, 80]), "x": np.random.default_rng(0).normal(size=180)})
    y = (table["x"] > 0) | (table["site"] == "a")
    model = gw.MapperClassifier(lens="site", clusterer="none", leaning=0).fit(table, y)
    same = np.isclose(model.predict_proba(table), gw.LinearClassifier().fit(table, y).predict_proba(table), 1e-12, 0)
    assert same[:100].all() and not same[100:].any()
    assert "1 of 3 nodes" in " ".join(model.describe().split())


@pytest.mark.parametrize(
    "settings",
    [
        {"base": "cart", "lens": ["eccentricity", "amount"], "distance": "manhattan"},
        {"base": gw.StackingClassifier(("lda", "cart"), 2), "lens": "pca", "intervals": 2, "clusterer": "dbscan"},
        {"base": "knn", "clusterer": "kmeans", "distance": "cosine"},
    ],
)
def test_a_saved_model_predicts_alike_without_scikit_learn(settings, tmp_path):
    model, rows = gw.MapperClassifier(leaning=30, **settings).fit(TABLE, Y), unfamiliar_rows()
    assert_array_equal(gw.load(gw.save(model, tmp_path / "m.gw")).predict_proba(rows), model.predict_proba(rows))
    case = {"amount": 5, "visits": 1, "colour": "red", "grade": "low", "opened": "2024-03-01", "insured": True}
    script = f"import sys, glasswood as gw; print(gw.load('m.gw').predict({case})[0], 'sklearn' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.split() == [model.predict(case)[0], "False"]


@pytest.mark.filterwarnings("error")
def test_a_constant_lens_gives_one_slice_and_a_blank_one_is_refused():
    assert len(gw.MapperClassifier(lens="same").fit(TABLE.assign(same=2.0), Y).model_.form.atlas.cells) == 1
    with pytest.raises(gw.GlasswoodError, match="blank in every row"):
        gw.MapperClassifier(lens="void").fit(TABLE.assign(void=np.nan), Y)


def test_a_damaged_form_is_refused():
    model = gw.MapperClassifier(clusterer="kmeans", leaning=30).fit(TABLE, Y).model_
    form, own = model.form, next(filter(None, model.form.local))
    (lens,), (cell, *cells) = form.atlas.lenses, form.atlas.cells
    lenses = [ColumnLens(99), replace(lens, bandwidth=0.0), replace(lens, references=lens.references[:, 1:])]
    firsts = [
        replace(cell, owners=cell.owners + 1),
        replace(cell, owners=cell.owners[1:]),
        replace(cell, bounds=cell.bounds * np.nan),
    ]
    atlases = [replace(form.atlas, lenses=(each,)) for each in lenses]
    atlases += [replace(form.atlas, cells=(each, *cells)) for each in firsts]
    locals_ = [replace(own, trust=2.0), replace(own, classes=(0, 1, 7)), replace(own, classes=(0,))]
    damaged = [replace(form, atlas=each) for each in atlases] + [replace(form, local=form.local[1:])]
    for each in damaged + [replace(form, local=(each, *form.local[1:])) for each in locals_]:
        with pytest.raises(ValueError):
            each.check(model.schema, 3)
