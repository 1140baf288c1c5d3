"""How a slope without end is shown."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import glasswood as gw
from printed import Reader

N_ROWS = 300


@pytest.fixture(scope="module")
def model():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"smoke": 1 * (random.random(N_ROWS) < 0.4), "age": random.normal(30, 5, N_ROWS)})
    table["low"] = 1 * (table["smoke"] + (table["age"] - 30) / 5 > random.logistic(size=N_ROWS))
    return gw.train("low", table, "linear", tune=False, folds=3, n_jobs=1).model_


def test_a_column_of_0_and_1_reads_as_two_rows(model):
    text = model.describe()
    assert text.count("each unit") == 1
    cases = pd.DataFrame({"smoke": [0, 1, 0.5, 2, np.nan], "age": 33.0})
    totals = [Reader(text).total(case)[0] for case in cases.to_dict("records")]
    assert expit(totals) == pytest.approx(model.predict_proba(cases)[:, 1], abs=1e-3)


def test_a_slope_claims_no_information_value(model):
    assert model.card()[["weight_of_evidence", "information_value"]].isna().all(axis=None)
    page = model._repr_html_()
    assert "IV&nbsp;" not in page and "WoE" not in page
