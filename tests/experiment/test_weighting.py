"""Sampling weights have no scale, and counts give the result of the rows written out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import glasswood as gw
from glasswood.data import counts


@pytest.fixture(scope="module")
def survey():
    random = np.random.default_rng(0)
    x = random.normal(size=300)
    table = pd.DataFrame({"x": x, "sex": random.choice(["f", "m"], 300), "w": random.integers(5000, 40_000, 300)})
    return table.assign(y=np.where(x + random.logistic(size=300) > 0, "yes", "no"))


@pytest.fixture(scope="module")
def tally():
    cells = pd.MultiIndex.from_product([["f", "m"], list("abc"), ["yes", "no"]], names=["sex", "deck", "y"])
    return cells.to_frame(index=False).assign(n=[70, 4, 45, 9, 40, 50, 30, 60, 0, 80, 40, 190])


def written_out(tally):
    return tally.loc[tally.index.repeat(tally["n"])].drop(columns="n").reset_index(drop=True)


@pytest.mark.parametrize("scale", [1e-9, 0.37, 1000])
def test_rescaling_weights_changes_nothing(survey, scale):
    options = {"learners": ["linear", "cart"], "folds": 3, "weights": "w"}
    first, second = (gw.compare(survey.assign(w=survey["w"] * each), "y", **options) for each in (1, scale))
    pd.testing.assert_frame_equal(*(each.drop(columns="fit_time") for each in (first.table, second.table)))
    assert first.recommended.describe() == second.recommended.describe()


def test_the_classical_table_has_sandwich_errors_under_sampling_weights(survey):
    found = gw.train("x ~ sex", survey, "linear", weights="w", folds=2).summary().table
    expected = smf.wls("x ~ sex", survey, weights=survey["w"]).fit(cov_type="HC1")
    np.testing.assert_allclose(found.iloc[:, :2], np.column_stack([expected.params, expected.bse]), rtol=1e-6)


def test_counts_give_the_result_of_the_rows_written_out(tally):
    options = {"learners": ["linear", "cart"], "folds": 3}
    counted, plain = gw.compare(tally, "y", counts="n", **options), gw.compare(written_out(tally), "y", **options)
    pd.testing.assert_frame_equal(*(each.drop(columns="fit_time") for each in (counted.table, plain.table)))
    assert counted.verdict.recommended != "baseline" and "grouped" not in counted.validation

    later, expected = gw.evaluate(counted.recommended, tally), gw.evaluate(plain.recommended, written_out(tally))
    pd.testing.assert_frame_equal(later.scores, expected.scores)
    pd.testing.assert_frame_equal(later.drift, expected.drift)


def test_a_census_is_taken_in_lots_that_keep_every_case(tally, monkeypatch):
    monkeypatch.setattr(counts, "MOST_WRITTEN_OUT", 1000)
    census = tally.assign(n=tally["n"] * 1_000_003)
    rows, cases = counts.written_out(census["n"].to_numpy(float))
    assert len(rows) < 1020 and (np.bincount(rows, cases) == census["n"]).all()
    model = gw.train("y", census, "linear", counts="n", folds=2).model_
    accuracy = np.average(model.predict(census) == census["y"], weights=census["n"])
    assert gw.evaluate(model, census).scores.loc["accuracy", "now"] == pytest.approx(accuracy)


def test_an_audit_of_counts_is_that_of_the_rows(tally):
    counted = gw.audit(tally, "sex", "yes", decisions="y", counts="n")
    pd.testing.assert_frame_equal(counted.table, gw.audit(written_out(tally), "sex", "yes", decisions="y").table)


def test_an_audit_weights_its_rates_and_claims_no_more_than_its_rows(survey):
    weighted, plain = (gw.audit(survey, "sex", "yes", decisions="y", weights=each).table for each in ("w", None))
    for sex, own in survey.groupby("sex"):
        assert weighted.loc[("sex", sex), "rate"] == pytest.approx(np.average(own["y"] == "yes", weights=own["w"]))
    spans = [(each["ratio_high"] / each["ratio_low"]).max() for each in (weighted, plain)]
    assert spans[0] > spans[1]


def test_a_new_models_audit_is_weighted(survey):
    table = gw.audit(survey, "sex", "yes", target="y", weights="w", learners=["linear"], folds=3).table
    women = survey[survey["sex"] == "f"]
    assert table.loc[("sex", "f"), "observed"] == pytest.approx(np.average(women["y"] == "yes", weights=women["w"]))


@pytest.mark.parametrize(("value", "message"), [(2.5, "'n' is 2.5 in row 2"), (-1, "is -1"), (np.nan, "is blank")])
def test_a_count_that_is_none_is_refused(tally, value, message):
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.compare(tally.assign(n=tally["n"].astype(float).mask(tally.index == 1, value)), "y", counts="n")
