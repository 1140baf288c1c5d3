"""A dated table is tested on later rows wherever shuffled ones would flatter it."""

import numpy as np
import pandas as pd
import pytest

import glasswood as gw
from glasswood.common.options import Options, TableOptions
from glasswood.data.intake import take_in
from glasswood.experiment.preparation import prepare


def walk(n_rows=600):
    steps = np.random.default_rng(0).normal(size=(2, n_rows))
    days = pd.date_range("2020-01-01", periods=n_rows)
    return pd.DataFrame({"when": days, "x": steps[0].cumsum(), "y": steps[1].cumsum()})


def time_of(table, **options):
    return prepare(take_in(table), "y", Options(table=TableOptions(**options))).time


def test_a_random_walk_gets_the_score_of_later_rows():
    found, stated, shuffled = (gw.train("y", walk(), "cart", tune=False, time=each) for each in (None, "when", False))
    pd.testing.assert_frame_equal(*(each.drop(columns="fit_time") for each in (found.scores, stated.scores)))
    assert found.scores.loc["model", "r2"] < 0.3 and shuffled.scores.loc["model", "r2"] > 0.8
    assert found.model_.record.left_out == {"when": "the time"}


def test_the_date_is_found_however_it_is_held():
    table = walk()
    assert time_of(table.sample(frac=1, random_state=0)) == time_of(table, exclude="when") == "when"
    assert time_of(table.assign(when=table["when"].dt.strftime("%Y-%m-%d"))) == "when"
    assert time_of(table.assign(when=table["when"].dt.strftime("%Y-%m"))) == "when"
    assert time_of(table.assign(when=table["when"].mask(table.index % 20 == 0))) == "when"
    assert time_of(table.drop(columns="when").assign(year=1990 + table.index // 20)) == "year"
    assert time_of(table.set_index("when")) == "the table's index"


@pytest.mark.parametrize("seed", range(4))
def test_a_steady_table_stays_shuffled(seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, 600))
    assert time_of(walk().assign(x=x, y=x + noise)) is None


def test_a_date_that_describes_the_case_is_no_clock():
    table = walk().sample(frac=1, random_state=0)
    assert time_of(table.rename(columns={"when": "date_of_birth"})) is None
    assert time_of(table.drop(columns="when").assign(year=1990 + table.index // 20)) is None


def test_a_table_sorted_by_a_duration_has_no_clock():
    table = walk().drop(columns="when")
    assert time_of(table.assign(time=np.arange(600))) == "time"
    assert time_of(table.assign(time=np.sort(np.random.default_rng(0).exponential(2000, 600).round()))) is None


@pytest.mark.parametrize("seed", range(3))
def test_copied_rows_do_not_make_a_steady_table_drift(seed):
    random = np.random.default_rng(seed)
    x, noise = random.normal(size=(2, 400))
    table = walk(400).assign(x=x, y=x + noise)
    assert time_of(table.loc[table.index.repeat(random.integers(1, 4, 400))]) is None


def test_validity_and_map_test_on_later_rows():
    table = walk(300).assign(z=np.arange(300) % 7)
    assert "in order of when" in gw.validity(table, "y", "x", add="z").validation
    assert "in order of when" in gw.map(table, "y", learners=["linear"]).comparison.validation
