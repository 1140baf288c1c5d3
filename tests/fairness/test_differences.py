import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.meta_analysis import effectsize_smd

import glasswood as gw


def hires(intercept=0.0, slope=0.0):
    random, inside = np.random.default_rng(0), np.arange(2000) < 600
    test = random.normal(50, 10, 2000) - 5 * inside
    work = 0.05 * test + inside * (intercept + slope * (test - 50)) + random.normal(size=2000)
    return pd.DataFrame({"group": np.where(inside, "b", "a"), "test": test, "work": work, "hired": test > 50})


def audited(table):
    return gw.audit(table, "group", True, decisions="hired", score="test", criterion="work")


@pytest.mark.parametrize(
    ("intercept", "slope", "verdict"),
    [
        (0, 0, "no clear difference"),
        (0.4, 0, "under-predicted"),
        (-0.4, 0, "over-predicted"),
        (0, 0.04, "slopes differ"),
    ],
)
def test_d_and_cleary_s_lines_are_statsmodels(intercept, slope, verdict):
    table = hires(intercept, slope)
    result = audited(table)
    row = result.differences.loc[("group", "b")]
    sides = table.groupby("group")["test"].agg(["mean", "std", "size"])
    d, variance = effectsize_smd(*sides.loc["b"], *sides.loc["a"])
    assert row["score_d"] == pytest.approx(d, abs=1e-3)
    assert row["score_d_high"] - row["score_d"] == pytest.approx(1.96 * variance**0.5, rel=0.05)
    for name, formula, term in (("intercept", "+", "group[T.b]"), ("slope", "*", "test:group[T.b]")):
        fit = ols(f"work ~ test {formula} group", table).fit(cov_type="HC3")
        assert row[name] == pytest.approx(fit.params[term])
        assert row[f"{name}_high"] - row[name] == pytest.approx(1.964 * fit.bse[term], rel=1e-3)
    assert row["prediction"] == verdict and verdict in repr(result) and verdict in result._repr_html_()


def test_a_group_of_one_and_blank_outcomes_are_kept():
    table = hires()
    table.loc[0, "group"], table.loc[1:50, "work"] = "lone", np.nan
    result = audited(table)
    assert result.differences.loc[("group", "lone"), "prediction"] == "too few to tell"
    assert result.table["cases"].sum() == 2000 and "blank in 50 rows" in result.notes[0]
    assert len(json.loads(json.dumps(result.to_dict(), allow_nan=False))["differences"]) == 2


def test_repeated_rows_do_not_narrow_the_intervals():
    table = (
        hires().iloc[::5].eval("good = work > 2.5")[["group", "test", "good"]].rename_axis("person_id").reset_index()
    )
    widths = []
    for rows in (table, pd.concat([table] * 4)):
        found = gw.audit(rows, "group", True, target="good", learners=["linear"], reference="a").differences.iloc[0]
        widths.append([found[f"{name}_high"] - found[name] for name in ("outcome_d", "intercept")])
    assert widths[1] == pytest.approx(widths[0], rel=0.1)
