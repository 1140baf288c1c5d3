"""Where two features meet."""

import sqlite3

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app
from glasswood.data.history import History, with_history
from synthetic import complaints, mixed_table, rated_programmes

RATINGS = ["Red", "Yellow", "Green"]


def fitted(formula, table, method="linear", **options):
    return gw.train(formula, table, method, grid={}, folds=2, n_jobs=1, **options)


def run(*words):
    result = CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.output


@pytest.fixture(scope="module")
def table():
    table, y = mixed_table("regression", 200, blanks=0)
    return table.assign(y=y + 5, high=y > y.median(), weight=np.arange(200) % 3)


@pytest.fixture(scope="module")
def panel():
    rows = rated_programmes(40, 8, signal=1).assign(side=lambda own: np.where(own.index % 2, "east", "west"))
    return rows, fitted("rating ~ spend", rows, group="programme", time="quarter", horizon=1, lag="spend")


def test_codes_mean_in_every_use_what_they_meant_in_training(table, tmp_path):
    raw = table[["amount", "visits", "y"]].astype({"amount": object}).assign(visits=table["visits"].clip(0, 3))
    raw.loc[::5, ["amount", "visits"]], raw.loc[1::5, "amount"], raw.loc[2::9, "y"] = 999, "Some", 999
    raw.to_csv(tmp_path / "t.csv", index=False)
    read = gw.read(tmp_path / "t.csv", as_number={"999": None, "some": 2.5})
    model = gw.load(fitted("y ~ amount + factor(visits)", read).save(tmp_path / "m.gw"))
    expected, scope = model.predict(read), {}
    assert_allclose(model.predict(raw), expected)
    assert_allclose(model.predict(raw.replace("Some", 2.5).astype(float)), expected)
    assert_allclose(model.predict({"amount": 999, "visits": 999}), expected[0])
    assert_frame_equal(gw.evaluate(model, raw).scores, gw.evaluate(model, read).scores)
    assert_frame_equal(gw.importance(model, raw), gw.importance(model, read))
    exec(gw.export(model, "python"), scope)
    assert_allclose([scope["predict"](case)["prediction"] for case in raw.to_dict("records")], expected)
    with sqlite3.connect(":memory:") as connection:
        raw.to_sql("cases", connection)
        assert_allclose(pd.read_sql(gw.export(model, "sql"), connection)["prediction"], expected)
    assert model.predict(gw.read(tmp_path / "t.csv", as_number={"999": 999, "some": 2.5}))[0] > 500


def test_a_meaning_is_not_read_as_another_code(table, tmp_path):
    raw = table[["visits", "y"]]
    raw.to_csv(tmp_path / "t.csv", index=False)
    read = gw.read(tmp_path / "t.csv", as_number={"1": 2, "2": 1})
    model = fitted("y ~ visits", read)
    assert_allclose(model.predict(raw), model.predict(read))
    assert_frame_equal(gw.watchlist(model, raw, 200), gw.watchlist(model, read, 200))


def test_a_panel_reads_codes_before_it_works_out_changes(panel):
    raw = panel[0].assign(spend=panel[0]["spend"].mask(panel[0].index % 7 == 0, 999))
    read = raw.replace(999, np.nan)
    read = with_history(read, History(as_number={"999": None}))
    model = fitted("rating ~ spend", read, group="programme", time="quarter", horizon=1, lag="spend")
    assert_allclose(model.predict_proba(raw), model.predict_proba(read))


def test_importance_is_on_the_scale_of_a_transformed_target_and_weighted(table):
    logged = table.assign(y=np.log(table["y"]))
    expected = gw.importance(fitted("y ~ amount + colour", logged), logged)
    model = fitted("log(y) ~ amount + colour", table)
    for target in (None, "y"):
        assert_frame_equal(gw.importance(model, table, target), expected)
    assert_frame_equal(gw.importance(gw.with_rules(model, "0 if amount > 5"), table), expected)
    weighted = fitted("y ~ amount", table, weights="weight")
    spoilt = table.assign(y=table["y"].mask(table["weight"] == 0, 1e6))
    assert_frame_equal(gw.importance(weighted, spoilt), gw.importance(weighted, table))


def test_importance_and_audit_hold_a_panel_to_what_came_next(panel):
    rows, model = panel
    name, shifted = "rating 1 period ahead", rows.groupby("programme")[["rating", "spend"]]
    earlier = shifted.shift(1)["spend"]
    by_hand = rows.assign(
        **{
            name: shifted.shift(-1)["rating"],
            "spend 1 period earlier": earlier,
            "change in spend": rows["spend"] - earlier,
        }
    )
    found = gw.importance(model, rows)
    assert found.loc["change in spend", "importance"] > 0.1
    assert_frame_equal(found, gw.importance(model, by_hand).loc[found.index])
    audits = [
        gw.audit(own, "side", "Green", decisions=model, target=target)
        for own, target in ((rows, "rating"), (by_hand, name))
    ]
    assert str(audits[0]) == str(audits[1])


def test_a_units_history_is_explained_at_its_latest_row(panel):
    rows, model = panel
    history = rows[rows["programme"] == "P3"]
    assert_allclose([*gw.explain(model, history[::-1]).probabilities.values()], model.predict_proba(history)[-1])
    with pytest.raises(gw.GlasswoodError, match="one unit's history"):
        gw.explain(model, rows)


def test_rules_name_only_the_columns_that_they_add(panel, tmp_path):
    said = run("rules", panel[1].save(tmp_path / "m.gw"), "--rule", "Red if side is east", "--out", tmp_path / "r.gw")
    assert "also have side (category)." in said


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_a_column_given_as_the_weights_is_no_input_and_weights_later_scores(table, convert):
    rows = convert(table[["amount", "weight", "y"]])
    model = fitted("y", rows, weights=rows["weight"])
    assert model.model_.columns_ == ["amount"]
    assert gw.evaluate(model, rows).n_scored == (table["weight"] > 0).sum()


def test_a_rule_cannot_read_the_column_behind_a_transformed_target(table):
    with pytest.raises(gw.GlasswoodError, match="what the model predicts"):
        fitted("log(y) ~ amount", table, rules="1 if y > 3")


def test_the_classical_table_owns_up_to_selection(table):
    for select in (None, 1):
        assert ("too small" in str(fitted("y ~ amount + visits", table, select=select).summary())) == bool(select)


def test_an_ordered_target_with_no_terms_has_its_cut_points(panel):
    rows = panel[0].assign(rating=panel[0]["rating"].mask(panel[0].index % 9 == 0, "None yet"))
    shares = rows["rating"].value_counts()[RATINGS].pipe(lambda counts: counts.cumsum() / counts.sum())[:2]
    summary = fitted("rating ~ 1", rows, kinds={"rating": RATINGS}).summary()
    assert_allclose(summary.table["estimate"], np.log(shares / (1 - shares)), 1e-4)


def test_a_model_of_many_words_is_exported_without_reasons():
    rows, y = complaints()
    model = gw.LinearClassifier().fit(rows, y)
    assert model.size_ > 101 and "reason_1" not in gw.export(model, "python")
    with pytest.raises(gw.GlasswoodError, match="100 columns"):
        gw.export(model, "python", reasons=3)
    with pytest.raises(gw.GlasswoodError, match="left out, so it cannot be scored"):
        fitted("y", rows.assign(y=y), sentiment="comment", exclude="comment")


def test_a_text_that_gives_away_the_outcome_or_a_protected_group_is_named():
    rows, y = complaints(n_rows=200)
    sex, filler = np.resize(["she", "he"], 200), complaints(n_rows=200, seed=1)[0]["comment"].fillna("")
    rows = rows.assign(y=y, sex=sex, letter=sex + (" wrote " + filler))
    leaky = rows[["y"]].assign(note=y + (" was decided " + filler))
    assert [each.columns for each in fitted("y", leaky).findings if each.topic == "giveaway"] == [("note",)]
    audit = gw.compare(rows, "y", learners=["cart"], folds=2, n_jobs=1, protected="sex", favourable="yes").audit
    assert audit.stand_ins == {"sex": ["letter"]}
    assert audit.without_stand_ins.index.tolist() == ["with", "without"]


def test_importance_of_a_model_fitted_on_an_array(table):
    model = gw.LinearRegressor().fit(table[["visits", "amount"]].to_numpy(), table["y"])
    assert gw.importance(model, table[["visits", "amount", "y"]]).index.tolist() == ["x1", "x0"]


def test_calibration_at_training_has_its_own_table(table):
    result = gw.evaluate(fitted("y ~ amount", table), table[:45])
    tables = [part.splitlines()[2:] for part in str(result).split("\n\n") if part.startswith("Calibration")]
    assert [len(each) for each in tables] == [len(result.calibration), len(result.training_calibration)]


def test_a_class_may_be_spelt_as_the_file_spells_it(table):
    model = fitted("high ~ amount", table, "scorecard", positive="false", cost={("true", "false"): 3})
    assert model.model_.decision.positive == 0
    assert gw.recourse(model, {"amount": 0}, "true").options[0].prediction is True
    assert gw.ScorecardClassifier(positive="false").fit(table[["amount"]], table["high"]).model_.decision.positive == 0
    assert gw.audit(table, "insured", "true", decisions="high").favourable == "True"


def test_a_stream_keeps_the_order_of_its_classes(panel, tmp_path):
    rows = panel[0][["spend", "rating"]]
    X, y, kinds = rows[["spend"]], rows["rating"], {"rating": RATINGS}
    rows.to_csv(tmp_path / "t.csv", index=False)
    run("stream", tmp_path / "t.csv", "--target", "rating", "--kind", "rating=Red<Yellow<Green", "--out", tmp_path)
    for model in (
        gw.load(tmp_path / "model.gw"),
        gw.learner("hoeffding").partial_fit(X[:1], y[:1], kinds=kinds).partial_fit(X, y).model_,
        gw.learner("hoeffding").partial_fit(X, y.astype(pd.CategoricalDtype(RATINGS, ordered=True))).model_,
        gw.learner("hoeffding").fit(X, y, kinds=kinds).partial_fit(X, y).model_,
    ):
        assert model.to_dict()["order"] == RATINGS
