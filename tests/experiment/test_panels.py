"""Predicting some periods ahead, from what was known at the time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app
from glasswood.common.options import InputOptions, Options, TableOptions
from glasswood.data.folds import bootstrap_splits, inner_splits, outer_splits, three_parts
from glasswood.data.intake import take_in
from glasswood.experiment.preparation import prepare
from synthetic import rated_programmes

PANEL = {"group": "programme", "time": "quarter"}


def prepared(table, **inputs):
    return prepare(take_in(table), "rating", Options(TableOptions(**PANEL), InputOptions(**inputs)))


def test_lags_and_outcomes_are_those_of_a_join_on_the_calendar():
    table = rated_programmes().sample(frac=0.8, random_state=0).query("quarter != '2021Q1'")
    found = prepared(table, horizon=2, lag="spend", lags=2).whole
    indexed = table.set_index(["programme", pd.PeriodIndex(table["quarter"], freq="Q")])

    def at(name, shift):
        return indexed[name].reindex(
            list(zip(found["programme"], pd.PeriodIndex(found["quarter"], freq="Q") + shift, strict=True))
        )

    assert found["rating 2 periods ahead"].tolist() == at("rating", 2).tolist()
    assert_allclose(found["spend 2 periods earlier"], at("spend", -2))
    assert_allclose(found["change in spend"], at("spend", 0).to_numpy() - at("spend", -1).to_numpy(), atol=1e-9)


@pytest.mark.parametrize("horizon", [1, 3])
def test_no_future_value_reaches_a_training_row(horizon):
    """Everything after a test's first period is replaced, and its training rows must not notice."""
    table = rated_programmes(20, 16).assign(quarter=np.repeat(np.arange(16), 20), rating=lambda own: own.spend**2)

    def rows_of(given):
        return prepared(given, horizon=horizon, lag=["spend", "rating"], lags=2).data

    data = rows_of(table)
    splits = [
        *outer_splits(data, 5, 0),
        *inner_splits(data, 3, 0),
        *bootstrap_splits(data, 3, 0),
        *three_parts(data, 0),
    ]
    assert len(splits) >= 10
    for train, test in splits:
        start = data.times[test].min()
        poisoned = table.copy()
        poisoned.loc[table["quarter"] > start, ["spend", "rating"]] = 0.125
        other, first = rows_of(poisoned), test[data.times[test] == start]
        assert_array_equal(other.matrix[:, train], data.matrix[:, train])
        assert_array_equal(other.y[train], data.y[train])
        assert_array_equal(other.matrix[:, first], data.matrix[:, first])
        assert (other.y[first] == 0.125).all()


@pytest.mark.parametrize(
    "written",
    [
        lambda periods: periods.astype(str),
        lambda periods: periods.strftime("Q%q %Y"),
        lambda periods: periods.strftime("%Y-%m"),
        lambda periods: periods.end_time.normalize(),
        lambda periods: periods.start_time + pd.to_timedelta(np.arange(len(periods)) % 23, "D"),
        lambda periods: pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * periods.asi8, "D"),
        lambda periods: periods.year + (periods.quarter - 1) / 4,
    ],
)
def test_periods_however_they_are_written(written):
    table = rated_programmes(10)
    expected = prepared(table, horizon=1, lag="spend").data
    table["quarter"] = written(pd.PeriodIndex(table["quarter"], freq="Q"))
    found = prepared(table, horizon=1, lag="spend").data
    assert_array_equal(found.matrix, expected.matrix)
    assert_array_equal(found.y, expected.y)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: pd.concat([table, table[:1]]), "'P0' has a second row"),
        (lambda table: table.assign(quarter=table.quarter.str.replace("Q", "0").astype(int)), "not evenly spaced"),
        (lambda table: table.replace("2020Q2", "spring"), "'spring' is no number, date or period"),
        (lambda table: table[:10], "nothing ahead"),
    ],
)
def test_a_table_that_is_no_panel(change, message):
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.compare(change(rated_programmes(10)), "rating", horizon=1, **PANEL)


def test_sticky_ratings_recommend_same_as_last_period():
    table = rated_programmes(150)
    result = gw.compare(table, "rating", learners=["cart", "linear"], horizon=1, lag="spend", **PANEL)
    assert result.verdict.recommended == "same_as_last" and not result.verdict.beats_baseline
    assert result.recommended.predict(table).tolist() == table["rating"].tolist()
    tested = result.predictions()
    assert result.table.loc["same_as_last", "accuracy"] == np.mean(table["rating"][tested.index] == tested["actual"])
    assert not any(finding.is_warning for finding in result.findings)


def test_a_saved_model_finds_the_past_itself(tmp_path):
    table = rated_programmes(150, signal=1)
    result = gw.train("rating ~ 1", table, "cart", grid={}, horizon=1, lag="spend", **PANEL)
    assert result.verdict.beats_baseline and result.scores.index[1] == "same_as_last"
    model = gw.load(gw.save(result, tmp_path / "model.gw"))
    assert "change in spend" in model.columns_
    shuffled = table.sample(frac=1, random_state=0)
    by_hand = table.assign(**{"change in spend": table.groupby("programme")["spend"].diff().round(1)})
    by_hand["spend 1 period earlier"] = table.groupby("programme")["spend"].shift()
    assert_allclose(model.outputs(shuffled), model.outputs(by_hand.drop(columns="quarter"))[shuffled.index])
    assert gw.recourse(model, by_hand.iloc[-1], "Green", changeable=["rating", "change in spend"]).free == []


def test_the_watchlist_ranks_the_latest_period_and_gives_reasons_for_the_risk(tmp_path):
    table, order = rated_programmes(150, signal=1), {"rating": ["Red", "Yellow", "Green"]}
    model = gw.train(
        "rating", table, "scorecard", grid={}, folds=2, kinds=order, horizon=1, lag="spend", **PANEL
    ).model_
    table.to_csv(tmp_path / "table.csv", index=False)
    arguments = ["predict", gw.save(model, tmp_path / "m.gw"), tmp_path / "table.csv", "--out", tmp_path / "top.csv"]
    assert CliRunner().invoke(app, [*map(str, arguments), "--top", "5"]).exit_code == 0
    found = pd.read_csv(tmp_path / "top.csv")
    chances = model.predict_proba(table)[-150:, model.classes_.tolist().index("Red")]
    assert_allclose(found["chance"], np.sort(chances)[::-1][:5])
    assert set(found["quarter"]) == {"2022Q4"} and found["reason_1"].str.contains("change in spend ").all()
    wider = gw.watchlist(model, table, 150, "Yellow or worse")
    assert_allclose(wider["chance"], 1 - model.predict_proba(table)[wider.index, 0])
