import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVR
from typer.testing import CliRunner

import glasswood as gw
from glasswood.cli import app
from glasswood.data.dataset import build_dataset
from glasswood.data.folds import bootstrap_splits, three_parts
from glasswood.experiment import crossvalidation
from glasswood.experiment.entrants import drawn, splits_within
from glasswood.experiment.tuning import default_points
from glasswood.learners.table import LEARNERS
from synthetic import LEARNER_TASKS

LOANS = gw.demo_loans(400)


def line(n_rows=200, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=["x", "z", "w"])
    return table.assign(y=2 * table.x - table.z + random.normal(size=n_rows), w=random.gamma(1.0, size=n_rows))


def noise(n_rows, n_columns, seed=0):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, n_columns))).add_prefix("x")
    return table.assign(y=np.arange(n_rows) % 2)


def test_linear_is_least_squares_scored_as_scikit_learn_scores_it():
    table = line(25)
    result = gw.train("y ~ x + z + w", table, method="linear")
    inputs = table[["x", "z", "w"]]
    assert_allclose(result.predict(table), LinearRegression().fit(inputs, table.y).predict(inputs))
    held_out = cross_val_predict(LinearRegression(), inputs, table.y, cv=KFold(10, shuffle=True, random_state=0))
    assert result.verdict.expected["rmse"].value == pytest.approx(metrics.root_mean_squared_error(table.y, held_out))
    assert result.verdict.beats_baseline and "It beats the mean" in repr(result)


@pytest.mark.parametrize(("key", "task"), LEARNER_TASKS)
def test_every_default_grid_is_small_and_valid(key, task):
    learner = gw.learner(key, task)
    grid = default_points(learner)
    assert len(grid) <= 6 and all(point.keys() == LEARNERS[key].grid.keys() for point in grid)
    for point in grid:
        learner.set_params(**point).check_parameters()


def test_the_choice_is_the_grid_s_best_and_the_model_has_it():
    result = gw.train("repaid", LOANS, "cart", grid={"max_depth": [1, 3], "min_leaf": [5, 100]}, price=0, folds=4)
    assert tuple(result.best.values()) == result.table["log_loss"].idxmin() == result.table["chosen"].idxmax()
    alone = gw.learner("cart", price=0, **result.best).fit(LOANS.drop(columns="repaid"), LOANS.repaid)
    assert_allclose(result.predict_proba(LOANS), alone.predict_proba(LOANS))


def test_a_fixed_setting_leaves_the_default_grid():
    assert gw.train("repaid", LOANS, "c45", confidence=0.25, folds=2).table.index.names == ["min_leaf"]


def test_a_row_s_own_outcome_cannot_reach_its_held_out_answer():
    """Not through the fit, the selection or the tuning."""
    table = line(60)
    options = {"grid": {"k": [1, 3, 9, 27], "select": [1, 2]}, "folds": 3}
    before = gw.train("y", table, "knn", **options).predictions().query("fold == 0")
    table.loc[before.index, "y"] = np.random.default_rng(1).normal(size=len(before)) * 50
    assert_array_equal(
        gw.train("y", table, "knn", **options).predictions().query("fold == 0").prediction, before.prediction
    )


def test_the_last_part_of_a_split_only_scores():
    options = {"method": "cart", "split": True, "time": "applied"}
    first = gw.train("repaid", LOANS, **options)
    last = first.predictions().index
    assert len(last) == pytest.approx(100, abs=2) and LOANS.applied[last].min() > LOANS.applied.drop(last).max()
    assert_array_equal(first.predict(LOANS.loc[last]), first.predictions().prediction)
    second = gw.train("repaid", LOANS.assign(repaid=LOANS.repaid.mask(LOANS.index.isin(last), "no")), **options)
    pd.testing.assert_frame_equal(*(each.table.drop(columns="fit_time") for each in (first, second)))
    assert_array_equal(first.predict_proba(LOANS), second.predict_proba(LOANS))


@pytest.mark.parametrize(("grouped", "timed"), [(False, False), (True, False), (False, True), (True, True)])
@pytest.mark.parametrize("seed", range(3))
def test_groups_and_time_bind_every_split(grouped, timed, seed):
    random, table = np.random.default_rng(seed), line(seed=seed)
    groups, times = random.integers(0, 40, 200), random.integers(0, 50, 200)
    data = build_dataset(
        table[["x"]], table.y, "regression", groups=groups if grouped else None, times=times if timed else None
    )
    draws, parts = bootstrap_splits(data, 7, seed), three_parts(data, seed)
    inner = splits_within(data, draws[0][0], 3, seed)
    assert (len(draws), len(parts)) == (7, 2) and inner
    assert np.isin(np.concatenate(parts[0]), parts[1][0]).all()
    assert drawn(data, draws[0][0])[1].weights.sum() == len(draws[0][0]) > len(set(draws[0][0]))
    for train, test in draws + parts + inner:
        assert not set(train) & set(test)
        assert not grouped or not set(groups[train]) & set(groups[test])
        assert not timed or times[train].max() < times[test].min()


def test_a_very_long_table_is_split_once_and_then_fitted_whole():
    table = line(40_000)
    result = gw.train("y ~ x", table, "linear")
    assert len(result.predictions()) == 10_000
    assert_allclose(result.predict(table), LinearRegression().fit(table[["x"]], table.y).predict(table[["x"]]))


def test_a_lone_split_s_interval_is_as_wide_as_its_groups_make_it():
    table = line(100)
    copies = table.loc[table.index.repeat(9)].reset_index(names="case")
    result = gw.train("y ~ x", copies, "linear", split=True, group="case")
    held_out = result.predictions()
    by_case = (held_out.actual - held_out.prediction).abs().groupby(copies.case).mean()
    plain = by_case.sem() * stats.t.ppf(0.975, len(by_case) - 1)
    value, low, high = result.verdict.expected["mae"]
    assert 0.8 * plain < value - low < plain < high - value < 2 * plain


def test_an_identifier_outside_the_formula_still_groups_the_rows():
    table = line().assign(patient_id=np.arange(200) // 4)
    assert "grouped by patient_id" in gw.train("y ~ x", table, "linear").validation


def test_the_dot_omits_the_weights_and_the_excluded():
    table = line()
    for weights in ("w", table.w):
        result = gw.train("y ~ .", table, "linear", weights=weights, exclude="z")
        assert result.model_.columns_ == ["x"]
        assert_allclose(
            result.predict(table), LinearRegression().fit(table[["x"]], table.y, table.w).predict(table[["x"]])
        )


def test_weighted_scores_are_scikit_learn_s():
    table = line()
    result = gw.train("y ~ x", table, "linear", weights=table.w.to_numpy())
    held_out = result.predictions().join(table.w)
    oracles = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
    expected = [oracle(held_out.actual, held_out.prediction, sample_weight=held_out.w) for oracle in oracles]
    assert result.scores.loc["model", ["rmse", "mae", "r2"]].tolist() == pytest.approx(expected)

    result = gw.compare(table.assign(y=table.y > 1), "y", learners=["linear"], weights="w", folds=4)
    held_out, row = result.predictions("linear").join(table.w), result.table.loc["linear"]
    answers, weights = (held_out.actual, held_out.prediction), {"sample_weight": held_out.w}
    chances = held_out.iloc[:, 4]
    assert row["accuracy"] == pytest.approx(metrics.accuracy_score(*answers, **weights))
    assert row["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(*answers, **weights))
    assert row["log_loss"] == pytest.approx(metrics.log_loss(held_out.actual, chances, **weights))
    folds = [part for _, part in held_out.groupby("fold")]
    aucs = [metrics.roc_auc_score(part.actual, chances[part.index], sample_weight=part.w) for part in folds]
    assert row["auc"] == pytest.approx(np.average(aucs, weights=[part.w.sum() for part in folds]))
    assert_allclose(result.confusion, metrics.confusion_matrix(*answers, **weights) / table.w.mean())


def test_counts_are_copies_and_zero_is_absence():
    copies = np.random.default_rng(0).integers(0, 4, len(LOANS))
    options = {"formula": "repaid ~ income + account", "method": "c45", "grid": {}, "folds": 2}
    weighted, copied = (
        gw.train(data=LOANS, counts=copies, **options),
        gw.train(data=LOANS.loc[LOANS.index.repeat(copies)], **options),
    )
    assert_allclose(weighted.predict_proba(LOANS), copied.predict_proba(LOANS))
    assert set(weighted.predictions().index) == set(np.flatnonzero(copies))


def test_a_user_s_estimator_takes_the_weights_or_is_refused():
    table = line().eval("y = y > 0")
    own = {"piped": make_pipeline(StandardScaler(), LogisticRegression()), "near": KNeighborsClassifier()}
    result = gw.compare(table, "y", learners=own, weights="w", folds=2)
    assert "takes no case weights" in result.skipped["near"]
    test = result.predictions("piped").query("fold == 0")
    train = table.drop(test.index)
    weights = train.w / table.w.mean()
    oracle = own["piped"].fit(train[["x", "z"]], train.y, logisticregression__sample_weight=weights)
    assert_allclose(test.iloc[:, 4], oracle.predict_proba(table.loc[test.index, ["x", "z"]])[:, 1], atol=1e-6)


def test_selection_on_noise_gives_chance_scores():
    table = noise(100, 2000)
    trained = gw.train("y", table, "lda", select=20, folds=5)
    assert len(trained.model_.columns_) == 20 and not trained.verdict.beats_baseline
    compared = gw.compare(table, "y", learners=["linear", LogisticRegression()], select=20, folds=5)
    assert max(trained.scores["accuracy"].max(), compared.table["accuracy"].max()) < 0.66
    assert compared.verdict.recommended == "baseline" and not compared.skipped


def test_selection_keeps_what_matters():
    table = noise(200, 50).eval("y = x7 - x31")
    assert gw.train("y", table, "linear", select=2).model_.columns_ == ["x7", "x31"]


def test_compare_tunes_as_train_does_and_takes_a_formula():
    formula = "repaid ~ log(income) + account"
    compared = gw.compare(LOANS, formula=formula, learners=["c45"], tune=True, folds=3)
    trained = gw.train(formula, LOANS, "c45", folds=3)
    pd.testing.assert_frame_equal(compared.predictions("c45"), trained.predictions())
    assert set(compared.model("c45").columns_) <= {"income", "account"}


def test_tasks_survive_pickling(monkeypatch):
    options = {"formula": "repaid ~ . + log(income)", "data": LOANS, "method": "cart", "select": 3, "bootstrap": 2}
    expected, run = gw.train(**options).predictions(), crossvalidation.Experiment.attempt
    monkeypatch.setattr(crossvalidation.Experiment, "attempt", lambda *task: run(*pickle.loads(pickle.dumps(task))))
    pd.testing.assert_frame_equal(gw.train(**options).predictions(), expected)


def test_the_result_stands_for_its_model(tmp_path):
    result = gw.train("repaid ~ income + account", LOANS, "linear", cost={"no": 4}, folds=3)
    loaded = gw.load(gw.save(result, tmp_path / "model.gw"))
    assert_array_equal(loaded.predict(LOANS) == "yes", result.predict_proba(LOANS)[:, 1] > 0.8)
    assert gw.export(result, "sql") == gw.export(loaded, "sql")
    assert str(gw.explain(result, LOANS.iloc[0])) == str(gw.explain(loaded, LOANS.iloc[0]))
    assert gw.recourse(result, LOANS[result.predict(LOANS) == "no"].iloc[0], want="yes").status == "optimal"


@pytest.mark.parametrize("loss", ["L1", "L2"])
def test_linear_support_vectors_are_scikit_learn_s(loss):
    table = line()
    inputs, y = table[["x", "z"]], table.y
    name = "squared_" * (loss == "L2") + "epsilon_insensitive"
    oracle = make_pipeline(
        StandardScaler(), LinearSVR(C=0.5, epsilon=0.1, loss=name, tol=1e-7, max_iter=10**5, random_state=0)
    )
    expected = oracle.fit(inputs, (y - y.mean()) / y.std(ddof=0)).predict(inputs) * y.std(ddof=0) + y.mean()
    assert_allclose(
        gw.learner("linear_svm", "regression", cost=0.5, loss=loss).fit(inputs, y).predict(inputs), expected, atol=0.02
    )


def test_nothing_beats_the_mean_of_randu(real_data):
    result = gw.train("y ~ x + z", gw.read(real_data / "more/randu.csv"), method="linear_svm", bootstrap=25)
    assert result.table.index.names == ["cost", "loss"] and "25 bootstraps" in result.validation
    assert not result.verdict.beats_baseline and "It does not beat the mean" in repr(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "crat"}, "Did you mean 'cart'"),
        ({"grid": {"min_laef": [1, 2]}}, "Did you mean 'min_leaf'"),
        ({"grid": {"min_leaf": [5, -1]}}, "min_leaf is -1"),
        ({"grid": {"min_leaf": []}}, "no value for 'min_leaf'"),
        ({"grid": {"min_leaf": range(1, 5000)}}, "limit is 1,000"),
        ({"grid": {"min_leaf": [5]}, "min_leaf": 3}, "both fixed and in the grid"),
        ({"bootstrap": 25, "folds": 5}, "Give one of them"),
        ({"bootstrap": True}, "whole number"),
        ({"select": 0}, "1 or more"),
        ({"cost": 4}, "settings="),
        ({"weights": [1, 2]}, "weights has 2"),
        ({"weights": np.arange(400) - 1}, "is -1 in row 1"),
        ({"weights": "repaid"}, "cannot also be the weights"),
        ({"formula": "repaid ~ income", "exclude": "income"}, "to be left out"),
        ({"data": LOANS[:3], "split": True}, "too few rows"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.train(**{"formula": "repaid", "data": LOANS, "method": "cart"} | options)


def test_the_command_writes_the_model_that_it_reports(tmp_path):
    table = line()
    table.to_csv(file := tmp_path / "line.csv", index=False)
    flags = ["--method=linear_svm", "--grid=cost=0.001,4", "--set=loss=L1", "--folds=3", "--weights=w", "--json"]
    run = CliRunner().invoke(app, ["train", str(file), "--formula", "y ~ .", *flags, "--out", str(tmp_path / "m.gw")])
    told = json.loads(run.stdout)
    assert [row["settings"] for row in told["table"]] == [{"cost": 0.001}, {"cost": 4}] and told["best"] == {"cost": 4}
    assert gw.load(tmp_path / "m.gw").describe() == told["model"]["text"]
    refused = CliRunner().invoke(app, ["train", str(file), "--target", "y", "--out", str(file)])
    assert "own input" in str(refused.exception)
