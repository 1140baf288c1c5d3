import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

import glasswood as gw
from glasswood.exploring.questionnaires.items import correlation_matrix
from glasswood.exploring.questionnaires.polychoric import Polychoric


def items(n_rows, n_items=8, seed=0):
    """Two factors that correlate 0.4, with loadings of 0.7."""
    random = np.random.default_rng(seed)
    traits = random.multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]], n_rows)[:, np.arange(n_items) % 2]
    return pd.DataFrame(0.7 * traits + 0.51**0.5 * random.normal(size=traits.shape)).add_prefix("q")


def test_the_big_five_as_r_s_psych_has_them(real_data):
    result = gw.factors(gw.read(real_data / "more/bfi.csv"), "A1:O5", n_factors=5)
    expected = {
        "A2": [-0.0230, 0.0022, 0.0772, 0.6403, 0.0321, 0.4472],
        "C2": [0.1486, 0.0851, 0.6664, 0.0814, 0.0387, 0.4504],
        "E2": [0.0987, 0.6761, -0.0159, -0.0483, -0.0579, 0.5435],
        "N1": [0.8147, -0.1029, 0.0045, -0.1114, -0.0467, 0.6523],
        "O3": [0.0309, -0.1519, 0.0174, 0.0826, 0.6094, 0.4643],
    }
    found = result.loadings.assign(communality=result.communalities).loc[list(expected)]
    assert_allclose(found.abs(), np.abs(list(expected.values())), atol=3e-4)
    assert_allclose(result.correlations.iloc[0].abs(), [1, 0.2131, 0.1869, 0.0376, 0.0107], atol=3e-4)
    assert_allclose(result.variance * 25, [2.5699, 2.1993, 2.0290, 1.9852, 1.5856], atol=1e-3)
    assert result.kmo == pytest.approx(0.8458975) and result.suggested in (5, 6)


def test_pairwise_correlations_are_pandas_at_any_offset():
    table = items(200).mask(np.random.default_rng(1).random((200, 8)) < 0.3)
    assert_allclose(correlation_matrix(table + 1e6)[0], table.corr(), atol=1e-8)


@pytest.mark.parametrize("rotation", ["oblimin", "varimax", "none"])
def test_a_known_structure_is_found(rotation):
    table = items(30_000)
    result = gw.factors(table, rotation=rotation)
    implied = result.loadings @ result.correlations @ result.loadings.T
    assert result.n_factors == 2 and not result.warnings
    assert_allclose(implied + np.diag(1 - result.communalities), table.corr(), atol=0.02)
    assert result.correlations.iloc[0, 1] == pytest.approx(0.4 * (rotation == "oblimin"), abs=0.02)


def test_noise_has_no_factor():
    result = gw.factors(pd.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 10))))
    assert result.n_factors == 0 and "no factor" in repr(result) and json.dumps(result.to_dict(), allow_nan=False)


def test_awkward_items_are_named():
    table = items(200).round()
    table = table.assign(total=table.mean(axis=1).round(2), rare=np.arange(200) % 100 == 0, flat=1, twin=table["q1"])
    result = gw.factors(table.assign(noise=np.random.default_rng(3).integers(1, 6, 200)), "q0:noise")
    assert list(result.loadings.index) == [*items(1), "rare", "noise"] and "noise" in result.isolated
    for cause in ("Left out total", "Left out twin", "every row: flat", "usual answer to rare"):
        assert cause in " ".join(result.notes)


def test_few_rows_and_few_pairs():
    result = gw.factors(items(43, 37))
    assert len(result.loadings) == 37 and "43 rows are few" in result.warnings[0]
    with pytest.raises(gw.GlasswoodError, match="30 rows cannot"):
        gw.factors(items(30, 37))
    table = items(100)
    table.loc[:49, "q0"] = table.loc[50:, "q1"] = np.nan
    with pytest.raises(gw.GlasswoodError, match="'q0' and 'q1' are both answered in 0 rows"):
        gw.factors(table)


@pytest.mark.parametrize(("n_traits", "steps"), [(1, [0]), (2, [0]), (1, [-0.6, -0.2, 0.2, 0.6])])
def test_easy_and_hard_items_make_no_factors_of_their_own(n_traits, steps):
    random = np.random.default_rng(0)
    traits = random.normal(size=(800, n_traits)).repeat(12 // n_traits, axis=1)
    leanings = 0.8 * traits + 0.6 * random.normal(size=(800, 12)) + np.tile([-1.3, 1.3], 6)
    result = gw.factors(pd.DataFrame(np.searchsorted(steps, leanings)).add_prefix("q"))
    assert result.n_factors == n_traits and not result.warnings and "polychoric" in repr(result)
    assert result.loadings.abs().max(axis=1).mean() == pytest.approx(0.8, abs=0.06)


def test_unrelated_items_of_yes_and_no_have_no_factor():
    answers = np.random.default_rng(0).random((200, 12)) < np.tile([0.1, 0.9], 6)
    assert gw.factors(pd.DataFrame(answers.astype(int))).n_factors == 0


@pytest.mark.parametrize("correlation", [-0.7, 0.05, 0.55, 0.9])
def test_the_tetrachoric_correlation_is_that_of_the_normal_curve_behind_the_table(correlation):
    normal = multivariate_normal(cov=[[1, correlation], [correlation, 1]])
    below = np.array([[normal.cdf([one, other]) for other in (-9, -0.2, 9)] for one in (-9, 0.7, 9)])
    cells = (np.diff(np.diff(below), axis=0) * 50_000).round().astype(int)
    grades = pd.DataFrame(np.repeat(list(np.ndindex(2, 2)), cells.ravel(), axis=0), dtype=float)
    pearson, counts = (each.to_numpy() for each in correlation_matrix(grades))
    assert Polychoric(grades, counts).of(pearson)[0, 1] == pytest.approx(correlation, abs=0.003)
