"""Embeddings, against R's results, scikit-learn and known shapes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn.datasets import make_swiss_roll
from sklearn.manifold import trustworthiness

import glasswood as gw
from glasswood.exploring.embeddings.embed import METHODS

pytestmark = pytest.mark.filterwarnings("error")


def cloud(n_rows, n_columns, seed=0):
    return np.random.default_rng(seed).normal(size=(n_rows, n_columns))


def city_blocks():
    """In R: dist(cbind(1:12 %% 5, (1:12)^2 %% 7, (1:12)^3 %% 11), "manhattan")."""
    counts = np.arange(1, 13)
    return squareform(pdist(np.column_stack([counts % 5, counts**2 % 7, counts**3 % 11]), "cityblock"))


def test_classical_scaling_is_cmdscale():
    result = gw.embed(city_blocks(), "classical")
    assert_allclose(result.coordinates.abs()[:2], [[4.536981101, 3.38890423], [3.773578242, 3.103382569]], rtol=1e-7)
    assert result.faithfulness["variance"] == pytest.approx(0.7438030892)


def test_sammon_reaches_the_stress_of_mass():
    result, true = gw.embed(city_blocks(), "sammon"), squareform(city_blocks())
    stress = (np.square(true - pdist(result.coordinates)) / true).sum() / true.sum()
    assert result.faithfulness["sammon_stress"] == pytest.approx(stress)
    assert stress == pytest.approx(0.02808528468, rel=1e-4)


def test_eurodist_agrees_with_r(real_data):
    roads = gw.read(real_data / "more/eurodist.csv")
    classical = gw.embed(roads, "classical")
    assert_allclose(classical.coordinates.loc["Athens"].abs(), [2290.27467963, 1798.8029281])
    assert classical.faithfulness["variance"] == pytest.approx(0.8679134296)
    assert gw.embed(roads, "sammon").faithfulness["sammon_stress"] == pytest.approx(0.009398158, rel=1e-5)
    assert gw.embed(roads, "nonmetric").faithfulness["kruskal_stress"] < 0.07505688  # isoMDS


def test_sammon_with_twins_is_a_minimum_over_all_rows():
    points = cloud(12, 4)[[*range(12), 0, 0, 5]]
    drawn, true = gw.embed(points, "sammon", scale="none").coordinates.to_numpy(), pdist(points)

    def stress(flat):
        return (np.square(true - pdist(flat.reshape(-1, 2)))[true > 0] / true[true > 0]).sum() / true.sum()

    assert minimize(stress, drawn.ravel()).fun == pytest.approx(stress(drawn), rel=1e-4)


@pytest.mark.parametrize("landmarks", [None, 20])
@pytest.mark.parametrize("method", METHODS)
def test_twins_coincide(method, landmarks):
    rows = np.random.default_rng(1).integers(25, size=70)
    drawn = gw.embed(cloud(25, 4)[rows], method, landmarks=landmarks).coordinates
    assert np.isfinite(drawn).all(axis=None)
    assert drawn.groupby(rows).agg(np.ptp).max(axis=None) < 1e-9 < pdist(drawn.groupby(rows).first()).max()


def test_principal_components_are_the_correlations_eigenvectors():
    table = pd.DataFrame(cloud(200, 4) @ cloud(4, 4, 1) * [1, 1e-7, 1e12, 5], index=range(1000, 1200)).add_prefix("v")
    result, (values, vectors) = gw.embed(table, scale="standard"), np.linalg.eigh(table.corr())
    assert_allclose(result.variance["share"], values[::-1] / 4)
    assert_allclose(result.loadings.abs(), np.abs(vectors[:, ::-1]), atol=1e-8)
    standard = (table - table.mean()) / table.std(ddof=0)
    assert_allclose(result.coordinates, standard @ result.loadings.iloc[:, :2], atol=1e-8)
    assert result.coordinates.index.equals(table.index)


def test_faithfulness_agrees_with_the_libraries():
    points = cloud(80, 5)
    result = gw.embed(points, "metric", scale="none")
    true, drawn, figures = pdist(points), pdist(result.coordinates), result.faithfulness
    assert figures["trustworthiness"] == pytest.approx(trustworthiness(points, result.coordinates, n_neighbors=10))
    assert figures["rank_correlation"] == pytest.approx(spearmanr(true, drawn)[0])
    assert figures["stress"] == pytest.approx(np.sqrt(np.linalg.lstsq(drawn[:, None], true)[1][0] / (true @ true)))


@pytest.mark.parametrize("method", ["classical", "metric", "nonmetric", "sammon"])
@pytest.mark.parametrize("unit", [1e-7, 1e12])
def test_rows_beyond_the_landmarks_take_their_true_places(method, unit):
    true = pdist(cloud(150, 2) * unit)
    result = gw.embed(true, method, landmarks=70)
    assert result.n_fitted == 70 and "70 rows" in result.notes[0]
    assert_allclose(pdist(result.coordinates), true, atol=0.02 * unit)


@pytest.mark.parametrize("method", ["isomap", "spectral"])
def test_neighbour_methods_unroll_a_roll(method):
    points, along = make_swiss_roll(900, random_state=0)
    drawn = gw.embed(points, method, scale="none", landmarks=750, neighbours=8).coordinates
    assert abs(spearmanr(drawn["axis_1"], along)[0]) > 0.99


def test_distances_are_read_in_their_usual_forms():
    names, square = list("abcdefghijkl"), city_blocks()
    whole = pd.DataFrame(square, names, names)
    lower = whole.where(np.tri(12, k=-1, dtype=bool))
    for table in (
        whole,
        lower,
        whole[names[::-1]],
        whole.rename_axis("town").reset_index(),
        whole.reset_index(drop=True),
    ):
        drawn = gw.embed(table, "classical").coordinates
        assert list(drawn.index) == names
        assert_allclose(drawn, gw.embed(square, "classical").coordinates)


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [((0, 1), 99, "'x1' is 99. The way back"), ((2, 2), 1, "should be 0"), ((3, 1), -1, "negative")],
)
def test_faulty_distances_name_the_cell(cell, value, message):
    square = city_blocks()
    square[cell] = value
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.embed(square, distances=True)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (cloud(9, 2), {"method": "samon"}, "Did you mean 'sammon'"),
        (cloud(9, 2), {"distances": True}, "9 by 2"),
        (cloud(9, 2), {"scale": "z"}, "no scale"),
        (cloud(9, 2), {"landmarks": 10**6}, "limit is 5,000"),
        (cloud(2, 2), {}, "at least 3 rows"),
        (np.ones((9, 2)), {}, "cannot be told apart"),
        (np.eye(2)[[0, 1] * 5], {"method": "isomap"}, "5 distinct rows"),
    ],
)
def test_bad_requests_name_the_remedy(table, options, message):
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.embed(table, **options)
