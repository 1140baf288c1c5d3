"""A row with no outcome is left out, however its blank is spelt."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app
from glasswood.data.outcomes import without_non_outcomes

N_ROWS = 200
IS_BLANK = np.arange(N_ROWS) % 20 == 0


def table_of(is_numeric):
    random = np.random.default_rng(0)
    x = random.uniform(1, 20, N_ROWS).round(1)
    noisy = (x + random.normal(size=N_ROWS)).clip(1, 20).round()
    return pd.DataFrame({"x": x, "y": noisy if is_numeric else np.where(noisy > 10, "stayed", "left")})


def trained(table, **options):
    return gw.train("y", table, "linear", tune=False, folds=2, n_jobs=1, **options).model_


@pytest.mark.parametrize("blank", ["NA", "n/a", "NULL", "?", "#N/A", -999, 999, -99])
def test_training_and_evaluating_are_as_with_true_blanks(blank):
    table = table_of(is_numeric=not isinstance(blank, str))
    spelt = table.assign(y=table.y.mask(IS_BLANK, blank))
    model = trained(spelt)
    assert model.describe() == trained(table[~IS_BLANK]).describe()
    assert gw.evaluate(model, spelt[:15]).n_scored == 14  # Too few rows to show the code again.
    with pytest.raises(gw.GlasswoodError, match="no outcome"):
        gw.learner("linear", "classification" if isinstance(blank, str) else "regression").fit(spelt[["x"]], spelt.y)


def test_a_stated_kind_keeps_the_word_and_an_order_keeps_its_own():
    table = table_of(is_numeric=False)
    table = table.assign(y=table.y.mask(IS_BLANK, "n/a"))
    assert "n/a" in trained(table, kinds={"y": "category"}).target.classes
    assert "n/a" in trained(table, kinds={"y": ["n/a", "left", "stayed"]}).target.classes
    assert "n/a" not in trained(table, kinds={"y": ["left", "stayed"]}).target.classes


@pytest.mark.parametrize(
    "cells",
    [["None", "Mild", "Severe"], ["found", "missing"], ["+", "-"], [0, 1, 2, 3, 4, 5, 40], [-1, 0, 1], [0, 50, 51, 52]],
)
def test_true_outcomes_are_kept(cells):
    assert not without_non_outcomes(pd.Series([*cells[:-1] * 30, cells[-1]], name="y")).values.hasnans


@pytest.mark.parametrize("cells", [["NA", "EU", "APAC"], [19, 49, 99, 999], [1, 2, 3, 4, 5, 6, 500]])
def test_what_could_be_either_is_asked(cells):
    with pytest.raises(gw.GlasswoodError, match=r"--kind.*--as-number"):
        without_non_outcomes(pd.Series(cells * 20, name="y"))


def test_an_audit_does_not_count_no_decision_as_a_refusal():
    table = pd.DataFrame({"sex": ["f"] * 90 + ["m"] * 60, "hired": ["yes", "no", "N/A"] * 30 + ["yes", "no"] * 30})
    with_blanks, without = (
        gw.audit(each, protected="sex", decisions="hired", favourable="yes").to_dict()
        for each in (table, table[table.hired != "N/A"])
    )
    assert with_blanks | {"notes": []} == without


def test_a_stream_learns_no_class_for_it(tmp_path):
    table = table_of(is_numeric=False)
    table.mask(np.c_[np.zeros(N_ROWS, bool), IS_BLANK]).to_csv(tmp_path / "t.csv", na_rep="NA", index=False)
    CliRunner().invoke(app, ["stream", str(tmp_path / "t.csv"), "--target", "y", "--out", str(tmp_path)])
    assert gw.load(tmp_path / "model.gw").target.classes == ("left", "stayed")
