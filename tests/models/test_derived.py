"""Logarithms, powers and date parts, against pandas, and through reasons and advice."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glasswood as gw
from forms import derived_model
from glasswood.data.derived import derived_column, from_amounts


def test_date_parts_are_those_of_pandas():
    days = np.append(np.random.default_rng(0).uniform(-60_000, 60_000, 500), np.nan)
    dates = pd.Series(pd.to_datetime(days, unit="D")).dt
    for how, expected in (("year", dates.year), ("month", dates.month - 1), ("weekday", dates.day_of_week)):
        assert_allclose(from_amounts(derived_column("day", how).derived, days), expected)


def test_what_is_not_defined_is_blank():
    cells = np.array([-2.0, 0.0, 100.0, np.nan])
    assert_allclose(from_amounts(derived_column("x", "log", 10).derived, cells), [np.nan, np.nan, 2, np.nan])
    assert_allclose(from_amounts(derived_column("x", "power", -1).derived, cells), [-0.5, np.nan, 0.01, np.nan])


def test_reasons_name_the_number_itself_and_add_up():
    model, cases = derived_model()
    for _, case in cases[:10].iterrows():
        found = gw.explain(model, case)
        assert sorted(each.column for each in found.reasons if "amount" in each.column) == ["amount", "log(amount)"]
        assert found.score == pytest.approx(found.prediction)


def test_advice_moves_the_number_itself():
    model, cases = derived_model()
    case = cases.iloc[20].to_dict() | {"amount": 0.5}
    goal = model.predict(case | {"amount": 3.0})[0]
    advice = gw.recourse(model, case, (goal, None), fixed="log(amount)")
    assert advice.status == "found" and advice.free == ["amount"]
    assert model.predict(case | advice.options[0].changes)[0] >= goal and advice.options[0].changes["amount"] < 3.2


def test_a_derived_column_gives_way_to_the_users_name():
    model, cases = derived_model()
    assert "log(amount) (derived)" in model.describe() and "log(amount)" in cases
