"""Ranks, ties, and a ranking by risk where "same as last period" decides."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app
from synthetic import rated_programmes

PANEL = {"group": "programme", "time": "quarter", "horizon": 1, "folds": 3, "n_jobs": 1}


def top_rows(model, table, folder, *options):
    table.to_csv(folder / "rows.csv", index=False)
    result = CliRunner().invoke(
        app, ["predict", str(gw.save(model, folder / "m.gw")), str(folder / "rows.csv"), *options]
    )
    assert result.exit_code == 0, result.exception
    return pd.read_csv(io.StringIO(result.stdout)), result.stderr


def test_ties_share_a_rank_and_are_counted_through_a_long_file(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"grade": random.choice(list("abc"), 200_000, p=[0.00002, 0.3, 0.69998])})
    model = gw.learner("linear").fit(pd.DataFrame({"grade": list("abc") * 20}), [1, 1, 0] * 10 + [1, 0, 0] * 10)
    chances = pd.Series(model.predict_proba(table)[:, 1]).round(9)
    expected = chances.rank(method="min", ascending=False).nsmallest(10)
    found, notes = top_rows(model, table, tmp_path, "--top", "10")
    assert_array_equal(found["rank"], expected)
    assert_array_equal(found["tied"], chances.map(chances.value_counts())[expected.index])
    assert f"leaves out {(table['grade'] < 'c').sum() - 10:,} rows" in notes


def test_a_column_that_moves_the_risk_and_no_decision_ranks_the_watchlist(tmp_path):
    random = np.random.default_rng(0)
    table = rated_programmes(200).sort_values(["programme", "quarter"], ignore_index=True)
    slips = random.random((200, 12)) < np.where(table["spend"] > 105, 0.3, 0.01).reshape(200, 12)
    is_red = np.tile(random.random((200, 1)) < 0.3, 12)
    for period in range(1, 12):
        is_red[:, period] = np.where(is_red[:, period - 1], random.random(200) < 0.8, slips[:, period - 1])
    table["rating"] = np.where(is_red.ravel(), "Red", "Green")
    model = gw.compare(table, "rating", learners=["baseline"], **PANEL).recommended
    assert model.learner == "same_as_last" and model.columns_ == ["rating"]
    found, notes = top_rows(model, table, tmp_path, "--top", "200", "--watch", "Red")
    greens = found[found["rating"] == "Green"]
    assert greens["spend"].head(10).min() > 104 > greens["spend"].tail(10).max()
    assert set(greens["prediction"]) == {"Green"} and "scorecard of" in notes


def test_units_of_equal_chance_go_by_their_past(tmp_path):
    table = rated_programmes(100).drop(columns="spend")
    model = gw.compare(table, "rating", learners=["baseline"], **PANEL).recommended
    found, _ = top_rows(model, table, tmp_path, "--top", "100", "--watch", "Red")
    shares = table["rating"].eq("Red").groupby(table["programme"]).mean()
    assert_allclose(found["past_share"], shares[found["programme"]])
    merits = pd.Series(list(zip(found["chance"], found["past_share"], strict=True)))
    assert_array_equal(found["rank"], merits.rank(method="min", ascending=False))
    assert found["rank"].nunique() > 3


def test_same_as_last_gives_the_shares_seen():
    table = rated_programmes(100).drop(columns="spend")
    table["rating"] = table["rating"].mask(np.random.default_rng(0).random(len(table)) < 0.1, "NoRating")
    model = gw.compare(table, "rating", learners=["baseline"], **PANEL).recommended
    seen = pd.crosstab(table["rating"], table.groupby("programme")["rating"].shift(-1), normalize="index")
    assert model.predict_proba(seen.index.to_frame()) == pytest.approx(seen[model.classes_].to_numpy(), abs=0.005)
