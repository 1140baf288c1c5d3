"""Whatever the table and the options, every use of a model gives the answer that `predict` gives.

GLASSWOOD_SEEDS=50 tries 50 jobs for each learner and task.
"""

import os
import re
import sqlite3
import zlib

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit

import glasswood as gw
from glasswood.models.additive import Additive
from glasswood.models.tree import Tree
from printed import Reader
from synthetic import LEARNER_TASKS, QUICK_SETTINGS, complaints, mixed_table

N_UNITS, N_ROWS, N_CASES = 30, 180, 30
ORDER = ["poor", "fair", "good"]
TERMS = [
    ".",
    "log(amount) + colour * visits + grade",
    "poly(amount, 2) + amount:visits + month(opened) + insured",
    "sqrt(visits) + amount + colour:grade + year(opened)",
]


def random_table(random, task, is_ordered):
    seed = int(random.integers(2**31))
    table, signal = mixed_table("regression", N_ROWS, seed=seed, blanks=random.choice([0, 0.1]))
    table["amount"] = table["amount"].abs() + 1
    table["comment"] = complaints(n_rows=N_ROWS, seed=seed)[0]["comment"]
    signal += 3 * table["comment"].str.contains("Refund", na=False)
    table["unit"], table["period"] = np.arange(N_ROWS) % N_UNITS, np.arange(N_ROWS) // N_UNITS
    table["weight"] = random.integers(0, 4, N_ROWS) if random.random() < 0.5 else random.uniform(0.2, 3, N_ROWS)
    if task == "regression":
        return table.assign(outcome=signal.abs() + 1)
    if not is_ordered:
        return table.assign(outcome=np.where(signal > signal.median(), "good", "poor"))
    return table.assign(outcome=np.where(table["visits"] > 3, "unrated", pd.qcut(signal, 3, ORDER).astype(str)))


def random_job(key, task, seed):
    """A formula, a table, later rows of its kind, and options."""
    random = np.random.default_rng([seed, zlib.crc32(f"{key} {task}".encode())])
    has_text, has_order, has_rules, has_weights, has_prices, is_panel, selects = random.random(7) < 0.4
    is_ordered = has_order and task == "classification"
    table, later = (random_table(random, task, is_ordered) for _ in range(2))
    later.loc[::7, "colour"] = "mauve"
    later.loc[1::11, "amount"] = np.nan
    later.loc[N_ROWS - 3 :, "amount"] = [0, -2, 60]
    later.index = random.integers(9, size=N_ROWS)
    terms = random.choice(TERMS)
    unused = ["comment"] * (not has_text) + ["weight"] * (not has_weights) + ["unit", "period"] * (not is_panel)
    options = {"task": task, "exclude": unused, "settings": QUICK_SETTINGS.get(key, {})}
    if is_ordered:
        options["kinds"] = {"outcome": ORDER}
    if has_rules:
        low, high = (1, 20) if task == "regression" else ("poor", "good")
        options["rules"] = [f"{low} if visits > 2", f"{high} if colour is red or blank and amount < 5"]
    if has_weights:
        options["weights"] = "weight"
    if has_prices and task == "classification":
        by_cost = is_ordered or random.random() < 0.5
        options |= {"cost": {("poor", "good"): 4}} if by_cost else {"cutoff": 0.3}
    if is_panel:
        options |= {"group": "unit", "time": "period", "horizon": 1, "lag": ["amount", "colour"]}
    if selects:
        options["select"] = 4
    target = "log(outcome)" if task == "regression" and not is_panel and random.random() < 0.4 else "outcome"
    return f"{target} ~ {terms}" + " + comment" * int(has_text), table, later, options


def check_exports(model, cases):
    scope = {}
    exec(gw.export(model, "python"), scope)
    with sqlite3.connect(":memory:") as connection:
        pd.concat([cases, model.text_columns(cases)], axis=1).to_sql("cases", connection, index=False)
        from_sql = pd.read_sql(gw.export(model, "sql"), connection)
    for found in (from_sql, pd.DataFrame(map(scope["predict"], cases.to_dict("records")))):
        if model.target.is_numeric:
            assert_allclose(found["prediction"], model.predict(cases), 1e-8, 1e-9)
        else:
            assert_allclose(found[model.probability_names], model.predict_proba(cases), 1e-6, 1e-9)
            assert_array_equal(found["prediction"], model.predict(cases))


def check_printed(model, cases):
    """The reader knows trees with plain leaves, and sums of one score. Derived columns are worked out for it."""
    amount, opened = cases["amount"], cases["opened"]
    derived = {
        "log(amount)": np.log(amount.where(amount > 0)),
        "amount^2": amount**2,
        "sqrt(visits)": np.sqrt(cases["visits"]),
        "year(opened)": opened.dt.year,
        "month(opened)": opened.dt.month_name().str[:3],
    }
    text, form, cases = model.without_rules.describe(), model.learned, cases.assign(**derived)
    names = {name: re.sub(r"\W", "_", name) for name in cases}
    for name in sorted(names, key=len, reverse=True):
        text = text.replace(name, names[name])
    rows = [case for _, case in cases.rename(columns=names).iterrows()]
    outputs, answers = model.without_rules.outputs(cases), model.without_rules.predict(cases)
    if isinstance(form, Tree) and "├" in text and not (form.leaf_models or form.scores):
        found = [Reader(text).leaf(case).split(" (")[0] for case in rows]
        if model.target.is_numeric:
            assert_allclose(np.array(found, float), answers, 1e-3)
        else:
            assert_array_equal(found, answers)
    elif isinstance(form, Additive) and form.terms and model.target.n_outputs <= 2:
        totals = outputs[:, 0] if model.target.is_numeric else logit(outputs[:, model.decision.positive])
        if form.point:
            totals = model.points(cases)
        found, reader = [], Reader(text)
        for case, total in zip(rows, totals, strict=True):
            found.append(reader.total(case)[0] if abs(total) < 12 or model.target.is_numeric or form.point else total)
        # Each weight is printed to four digits.
        slack = np.array([0.01 + 1e-3 * np.abs(reader.parts(case)).sum() for case in rows])
        assert (np.abs(found - totals) <= slack).all()


def check_answers(model, cases):
    answers = model.predict(cases)
    assert gw.reasons(model, cases).index.equals(cases.index)
    for row in (0, N_CASES - 2):
        case = cases.iloc[[row]]
        told = gw.explain(model, case).prediction
        assert told == (pytest.approx(answers[row]) if model.target.is_numeric else answers[row])
        if model.target.is_numeric:
            want = (answers[row] + 0.2, np.inf)
        else:
            want = "fair or better" if model.target.is_ordinal else {"good": "poor", "poor": "good"}[answers[row]]
        for option in gw.recourse(model, case, want, n_options=1, time_limit=0.5).options:
            [now] = model.predict(case.assign(**option.changes))
            assert now >= want[0] - 1e-9 if model.target.is_numeric else now in (want, *ORDER[1:] * ("or b" in want))


@pytest.mark.parametrize("seed", range(int(os.environ.get("GLASSWOOD_SEEDS", 1))))
@pytest.mark.parametrize(("key", "task"), LEARNER_TASKS)
def test_every_use_agrees_with_predict(key, task, seed, tmp_path):
    formula, table, later, options = random_job(key, task, seed)
    fit = gw.train(formula, table, key, grid={}, folds=2, seed=seed, n_jobs=1, **options)
    model, outputs = gw.load(fit.save(tmp_path / "model.gw")), fit.model_.outputs(later)
    assert_array_equal(model.outputs(later), outputs)
    assert model.describe() == fit.describe()
    assert gw.evaluate(model, later).n_rows == N_ROWS
    cases = (model.panel.with_history(later) if model.panel else later)[-N_CASES:]
    assert_allclose(model.outputs(cases), outputs[-N_CASES:], 1e-5, 1e-7)
    check_answers(model, cases)
    if model.form.readable:
        check_exports(model, cases)
        check_printed(model, cases)
