import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict
from statsmodels.formula.api import ols
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app


def study(n_rows=400, seed=0):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, 4)), columns=["a", "b", "noise", "y"])
    return table.assign(y=table["y"] + 0.6 * table["a"] + 0.6 * table["b"])


def test_r_and_its_gain_are_scikit_learn_s_on_the_same_folds():
    table, folds = study(), KFold(10, shuffle=True, random_state=0)
    result = gw.validity(table, "y", "a", add="b", learner=LinearRegression(), n_jobs=1)
    base, full = (
        np.corrcoef(cross_val_predict(LinearRegression(), table[names], table["y"], cv=folds), table["y"])[0, 1]
        for names in (["a"], ["a", "b"])
    )
    assert result.table["r"].tolist() == pytest.approx([base, full, full - base], abs=0.01)
    assert result.gain.low > 0 and "raises r" in repr(result)
    assert gw.validity(table, "y", ["a", "b"], add="noise").gain.low < 0
    assert gw.validity(table, "y", learner="baseline").r.value == 0


def test_intervals_cover_the_population_s_figures():
    base, full = 0.6 / 1.72**0.5, (0.72 / 1.72) ** 0.5
    results = [gw.validity(study(200, seed), "y", "a", add="b", folds=5, n_jobs=1) for seed in range(30)]
    assert np.mean([each.r.low < full < each.r.high for each in results]) >= 0.9
    assert np.mean([each.gain.low < full - base < each.gain.high for each in results]) >= 0.9
    assert np.mean([each.r.high - each.r.low for each in results]) < 0.45


def test_remembering_a_person_or_a_period_is_no_validity():
    repeated = study(60).loc[np.arange(480) // 8].rename_axis("person_id").reset_index()
    assert gw.validity(repeated, "y", "noise", learner="forest", folds=3, group=False).r.value > 0.9
    assert gw.validity(repeated, "y", "noise", learner="forest", folds=3).r.value < 0.4
    drifting = study().assign(day=np.arange(400)).eval("y = y + day / 20").eval("noise = noise + day / 20")
    assert gw.validity(drifting, "y", "noise", time=False).r.low > 0.9
    assert gw.validity(drifting, "y", "noise", time="day").r.value < 0.3


def test_ratings_and_classes_as_targets(tmp_path):
    table = study()
    rating = pd.qcut(table["y"], 3, ["low", "middle", "high"])
    assert gw.validity(table.assign(y=rating), "y").r == gw.validity(table.assign(y=rating.cat.codes), "y").r
    with pytest.raises(gw.GlasswoodError, match="no known order"):
        gw.validity(table.assign(y=rating.astype(str)), "y")
    with pytest.raises(gw.GlasswoodError, match="'a' is added"):
        gw.validity(table, "y", "a", add="a")
    table.assign(y=np.where(table["y"] > 0, "good", "bad")).to_csv(file := tmp_path / "study.csv", index=False)
    printed = CliRunner().invoke(app, ["validity", str(file), "--target", "y", "--add", "b", "--json"]).stdout
    assert all(row["auc_low"] > 0 and row["r_low"] > 0 for row in json.loads(printed)["table"])


def test_noise_is_not_credited():
    tables = (study(100, seed).assign(y=np.random.default_rng(seed + 99).normal(size=100)) for seed in range(30))
    results = [gw.validity(table, "y", "a", add=["b", "noise"], folds=5, n_jobs=1) for table in tables]
    assert sum(each.gain.low > 0 or each.r.low > 0 for each in results) <= 1
    assert min(each.r.high - each.r.low for each in results) > 0.3


def test_a_gain_is_found_about_as_often_as_the_f_test_finds_it():
    results = []
    for seed in range(20):
        table = study(100, seed).eval("y = y - 0.25 * b")
        results.append(gw.validity(table, "y", "a", add="b", n_jobs=1))
        expected = ols("y ~ a + b", table).fit().compare_f_test(ols("y ~ a", table).fit())
        assert (results[-1].test.statistic, results[-1].test.p_value) == pytest.approx(expected[:2])
    n_classical = sum(each.test.p_value < 0.05 for each in results)
    assert 14 <= n_classical - 2 <= sum(each.gain.low > 0 for each in results)
    assert "F(1, 97)" in " ".join(repr(results[0]).split())
