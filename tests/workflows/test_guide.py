"""Advice on methods. The commands that it prints are run."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app
from glasswood.learners.table import LEARNERS


def numbers(n_rows, n_columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, n_columns))).add_prefix("x")


def keys(methods):
    return [method.key for method in methods]


def run_python(plan, method, table):
    names = {"table": table}
    exec("\n".join([*plan.start, method.command]), names)
    return np.asarray(names["groups" if plan.aim == "group" else "points"])


@pytest.mark.parametrize(("target", "task"), [("repaid", "classification"), ("debt_ratio", "regression")])
def test_every_able_learner_is_placed_once(target, task):
    (plan,) = gw.advise(gw.demo_loans(300).dropna(), target).plans
    able = [key for key, entry in LEARNERS.items() if entry.class_name(task) and key != "baseline"]
    assert sorted(keys(plan.suited + plan.others + plan.unsuited)) == sorted(able)


def test_the_shape_changes_the_advice():
    def plan(n_rows, n_columns, n_classes=2):
        table = numbers(n_rows, n_columns).assign(y=[f"c{row % n_classes}" for row in range(n_rows)])
        return gw.advise(table, "y").plans[0]

    wide, long, crowded = plan(40, 200), plan(6000, 3), plan(600, 3, 150)
    assert "simple_logistic" in keys(wide.suited) and not {"lmt", "boosting"} & set(keys(wide.suited))
    assert {"lmt", "boosting"} <= set(keys(long.suited)) and "lmt" in long.start[0]
    assert "scorecard" in keys(crowded.unsuited) and "scorecard" not in keys(crowded.suited)


def test_commands_run_as_printed(tmp_path):
    path = tmp_path / "Bo's loans $1.csv"
    table = numbers(40, 1).assign(grade=["Bad", "Good"] * 20, years=[1, 2, 3, "some"] * 10)
    table.assign(**{"paid (in full)": table.x0 > 0}).to_csv(path, sep=":", index=False)
    given = ["--separator", ":", "--kind", "grade=Bad<Good", "--as-number", "some=0.5", "--month-first"]
    done = CliRunner().invoke(app, ["advise", str(path), "--target", "paid (in full)", "--json", *given])
    (plan,) = json.loads(done.stdout)["plans"]
    train = next(method["command"] for method in plan["suited"] if method["key"] == "naive_bayes")
    for command in (train, f"{plan['start'][0]} --learners naive_bayes --folds 2"):
        arguments = shlex.split(command)[1:]
        assert set(given) <= set(arguments)
        done = CliRunner().invoke(app, arguments)
        assert done.exit_code == 0, done.output or done.exception


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
def test_python_lines_find_the_structure():
    truth = np.arange(120) % 3
    table = (numbers(120, 3) + 9 * truth[:, None]).assign(id=range(120), kind=["a", "b", "c"] * 40)
    table.loc[0, "x0"] = np.nan
    group, reduce = gw.advise(table).plans
    assert (len(group.suited), len(reduce.suited)) == (2, 4) and "Left out: id" in group.lead
    for method in group.suited:
        assert adjusted_rand_score(truth, run_python(group, method, table)) > 0.9
    for method in reduce.suited:
        points = run_python(reduce, method, table)
        assert points.shape == (120, 2) and np.isfinite(points).all()


def test_a_table_of_distances_is_mapped():
    places = numbers(8, 2)
    table = pd.DataFrame(cdist(places, places)).add_prefix("to ")
    (plan,) = gw.advise(table, aim="reduce").plans
    assert np.corrcoef(pdist(run_python(plan, plan.suited[0], table)), pdist(places))[0, 1] > 0.99


def test_the_explore_command_keeps_the_target_out_and_the_stated_kinds():
    table = numbers(30, 1).assign(zone=[10, 20, 30] * 10, y=["a", "b"] * 15)
    (plan,) = gw.advise(table, "y", "reduce", kinds={"zone": "category"}).plans
    assert "gw.explore(" in plan.start[-1]
    expected = gw.embed(table[["x0"]].assign(zone=["p", "q", "r"] * 10)).coordinates
    assert np.allclose(pdist(run_python(plan, plan.suited[0], table)), pdist(expected))


def test_text_alone_is_grouped_by_its_words():
    themes = ["the parcel came late again", "please refund my card payment", "lovely staff helped us today"]
    table = pd.DataFrame({"remark": [f"{themes[row % 3]} {row}" for row in range(60)]})
    (plan,) = gw.advise(table, aim="group").plans
    assert adjusted_rand_score(np.arange(60) % 3, run_python(plan, plan.suited[0], table)) == 1
    assert keys(plan.unsuited) == ["spectral"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"aim": "groups"}, "Did you mean 'group'"),
        ({"aim": "predict"}, "--target .* such as 'repaid'"),
        ({"target": "repayd"}, "Did you mean 'repaid'"),
        ({"sheet": 1}, "no option 'sheet'"),
    ],
)
def test_bad_requests_name_the_remedy(options, message):
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.advise(gw.demo_loans(50), **options)


def test_a_file_gets_explore_commands_that_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    numbers(30, 3).to_csv("my rows.csv", sep=":", index=False)
    (plan,) = gw.advise("my rows.csv", "x2", "reduce", separator=":").plans
    assert plan.start == ["glasswood explore 'my rows.csv' --target x2 --out explored --separator :"]
    assert CliRunner().invoke(app, shlex.split(plan.suited[1].command)[1:]).exit_code == 0
    assert list(pd.read_csv("explored/coordinates.csv")) == ["row", "metric_1", "metric_2"]


def test_a_text_beside_its_label_is_grouped_by_its_words():
    random = np.random.default_rng(0)
    words = ["the", "room", "was", "very", "clean", "slow", "rude", "staff", "fine", "meal"]
    texts = [" ".join(random.choice(words, 12)) for _ in range(100)]
    table = pd.DataFrame({"review": texts, "label": random.choice(["good", "bad"], 100)})
    advice = repr(gw.advise(table, aim="group"))
    assert "Left out: label" in advice and "table['review']" in advice
    with pytest.raises(gw.GlasswoodError, match="groups already"):
        gw.advise(table[["label"]], aim="group")
