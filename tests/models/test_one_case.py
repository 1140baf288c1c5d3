"""One case as a dict takes a short way, which must give what a frame gives."""

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import glasswood as gw
from synthetic import mixed_table, unfamiliar_rows

BLANKS = [None, np.nan, pd.NA, "", " ", "n/a", "NaN"]
NUMBERS = [3, 2.5, True, "4.25", " 1e1 ", "+.5", "12k", "1,5", "inf", np.inf, 1e200, np.float32(0.4), Decimal("0.3")]
LEVELS = ["green", " GREEN ", "High", "mauve", "None", 1, 1.0, False, "true", "0"]
TIMES = [
    *("2024-06-30", "2024-06-30 23:00:00-05:00", "2024-06-30T24:00", "20240630", "2023-02-29", "garbage", 19_900),
    *(date(2024, 6, 30), datetime(2024, 6, 30, 23, tzinfo=timezone(timedelta(hours=-5))), pd.NaT),
    pd.Timestamp("2024-06-30 12:00:00.123456789"),
]


def outcome(model, cases):
    try:
        return model.outputs(cases)[0].tolist()
    except gw.GlasswoodError:
        return "refused"


@pytest.mark.parametrize(
    ("name", "cells"),
    [("amount", NUMBERS), ("colour", LEVELS), ("grade", LEVELS), ("insured", LEVELS), ("opened", TIMES)],
)
def test_any_cell_is_read_as_in_a_frame(name, cells):
    table, y = mixed_table("regression")
    model = gw.LinearRegressor(1.0).fit(table, y).model_
    usual = table.dropna().to_dict("records")[0]
    for cell in [*BLANKS, *cells]:
        case = usual | {name: cell}
        assert outcome(model, case) == outcome(model, pd.DataFrame([case] * 9)), cell


@pytest.mark.parametrize("key", ["scorecard", "cart", "part", "lmt", "ft"])
def test_a_dict_gets_the_answer_of_its_row_without_making_a_frame(key, monkeypatch):
    model = gw.learner(key).fit(*mixed_table()).model_
    cases = unfamiliar_rows()
    expected = model.predict_proba(cases)
    monkeypatch.delattr("glasswood.models.model.as_frame")
    assert_array_equal(np.vstack([model.predict_proba(case) for case in cases.to_dict("records")]), expected)
