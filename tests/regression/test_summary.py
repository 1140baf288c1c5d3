import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.optimize import linprog, minimize_scalar

import glasswood as gw
from glasswood.data.dataset import build_dataset
from glasswood.data.formula import parse_formula
from glasswood.regression.summary import summarise


@pytest.fixture(scope="module")
def frame():
    random, n = np.random.default_rng(0), 300
    x, z = random.normal(50, 10, n), random.uniform(1, 3, n)
    g, h = random.choice(list("abc"), n, p=[0.2, 0.3, 0.5]), random.choice(list("uv"), n)
    y = x * z / 30 + (g == "b") * z + random.normal(size=n)
    return pd.DataFrame({"x": x, "z": z, "g": g, "h": h, "y": y}).assign(
        won=(y + random.logistic(size=n) > 4).astype(int),
        grade=np.digitize(y + random.logistic(size=n), [3, 5]),
        w=random.integers(1, 4, n),
        unit=random.integers(0, 40, n),
    )


def dataset(text, frame, **options):
    formula = parse_formula(text, frame)
    task = "regression" if formula.target == "y" else "classification"
    kinds = {name: kind for name, kind in formula.kinds.items() if name != formula.target}
    return task, formula.applied(
        build_dataset(frame[formula.columns], formula.outcome(frame), task, kinds=kinds, **options)
    )


def fitted(text, frame, penalty=0, **options):
    task, data = dataset(text, frame, **options)
    model = gw.learner("linear", task=task, penalty=penalty).freeze(data)[0]
    return model, summarise(model, data)


def assert_agrees(table, result):
    names = [name.replace("[T.", "").replace("[", "").replace("]", "") for name in result.params.index]
    expected = np.column_stack([result.params, result.bse, result.tvalues, result.pvalues, result.conf_int()])
    assert sorted(table.index) == sorted(names)
    np.testing.assert_allclose(table.loc[names].iloc[:, :6], expected, rtol=1e-5, atol=1e-12)


def own_table(summary):
    return summary.table.rename({"(Intercept)": "Intercept"})


def test_randu_prints_the_figures_of_r(real_data):
    text = " ".join(str(fitted("y ~ x + z", gw.read(real_data / "more" / "randu.csv"))[1]).split())
    assert "(Intercept) 0.54092 0.03897 13.882 <2e-16 *** x -0.04633 0.05166 -0.897 0.370 z -0.06336 0.05276" in text
    assert "R-squared: 0.005961" in text
    assert "1.19 on 2 and 397 DF" in text


@pytest.mark.parametrize(
    "terms", ["x + g", "x*z", "g*x", "g*h", "x:z", "x + x:z", "g + g:x", "x + x:g", "g:x", "g + g:h"]
)
def test_weighted_least_squares_agrees_with_statsmodels(frame, terms):
    model, summary = fitted(f"y ~ {terms}", frame, weights=frame.w)
    result = smf.wls(f"y ~ {terms}", frame, weights=frame.w).fit()
    assert_agrees(own_table(summary), result)
    np.testing.assert_allclose(model.predict(frame), result.fittedvalues)
    assert summary.f_df == (result.df_model, result.df_resid)
    assert (summary.r_squared, summary.adjusted_r_squared, summary.f_statistic, summary.f_p_value) == pytest.approx(
        (result.rsquared, result.rsquared_adj, result.fvalue, result.f_pvalue)
    )


def test_weighted_logistic_agrees_with_statsmodels(frame):
    model, summary = fitted("won ~ g*x + z", frame, weights=frame.w)
    result = smf.glm("won ~ g*x + z", frame, family=sm.families.Binomial(), freq_weights=frame.w).fit(tol=1e-13)
    assert_agrees(own_table(summary), result)
    np.testing.assert_allclose(model.predict_proba(frame)[:, 1], result.fittedvalues, atol=1e-7)
    assert (summary.deviance, summary.null_deviance, summary.aic) == pytest.approx(
        (result.deviance, result.null_deviance, result.aic)
    )
    odds = summary.table.loc["z", ["odds_ratio", "odds_low", "odds_high"]]
    np.testing.assert_allclose(odds, np.exp([result.params["z"], *result.conf_int().loc["z"]]), rtol=1e-6)


def test_weighted_multinomial_agrees_with_statsmodels_on_copies(frame):
    summary = fitted("grade ~ g + x*z", frame, weights=frame.w)[1]
    result = smf.mnlogit("grade ~ g + x*z", frame.loc[frame.index.repeat(frame.w)]).fit(disp=0)
    np.testing.assert_allclose(summary.table.estimate.loc[2], result.params[1], rtol=1e-5)
    np.testing.assert_allclose(summary.table.std_error, result.bse.T.to_numpy().ravel(), rtol=1e-5)
    assert summary.aic == pytest.approx(result.aic)
    assert "Coefficients, 2 against 0" in str(summary)


def test_clustered_errors_agree_with_statsmodels(frame):
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": frame.unit}}
    summary = fitted("y ~ g*x", frame, groups=frame.unit, weights=frame.w)[1]
    result = smf.wls("y ~ g*x", frame, weights=frame.w).fit(use_t=True, **clustered)
    assert_agrees(own_table(summary), result)
    assert (summary.f_statistic, summary.f_p_value) == pytest.approx((result.fvalue, result.f_pvalue))
    summary = fitted("won ~ g + x", frame, groups=frame.unit)[1]
    assert_agrees(own_table(summary), smf.logit("won ~ g + x", frame).fit(disp=0, **clustered))
    assert fitted("y ~ g*x", frame, groups=frame.h)[1].f_statistic is None
    assert fitted("y ~ x", frame, groups=np.zeros(len(frame)))[1].table.std_error.isna().all()


def test_with_blanks_the_table_gives_the_models_predictions(frame):
    holed = frame.assign(x=frame.x.mask(frame.index % 7 == 0), g=frame.g.mask(frame.index % 5 == 0))
    model, summary = fitted("y ~ g*x", holed)
    fill = next(term[0].fill for term in model.form.terms if hasattr(term[0], "fill"))
    values = {"(Intercept)": 1, "x": holed.x.fillna(fill), "is.na(x)": holed.x.isna(), "is.na(g)": holed.g.isna()}
    values |= {f"g{level}": holed.g == level for level in "bc"}
    total = 0
    for name, estimate in summary.table.estimate.items():
        first, _, second = name.partition(":")
        total = total + estimate * values[first] * values.get(second, 1)
    np.testing.assert_allclose(total, model.predict(holed))
    assert f"counted as {fill:g} for x" in " ".join(summary.notes)


def test_names_and_references_are_those_of_r(frame):
    table = frame.assign(n=frame.w * 5, **{"a b": frame.x**3})
    summary = fitted("y ~ factor(n) + poly(z, 2) + log(x) + `a b`", table)[1]
    assert summary.table.index.tolist() == ["(Intercept)", "n10", "n15", "z", "I(z^2)", "log(x)", "`a b`"]


def test_an_aliased_term_is_left_out_in_the_order_written(frame):
    table = frame.assign(twice=2 * frame.x + 1)
    summary = fitted("y ~ x + twice*z", table)[1]
    assert summary.aliased == ("twice",)
    assert_agrees(own_table(summary).dropna(), smf.ols("y ~ x + z + twice:z", table).fit())
    assert json.loads(json.dumps(summary.to_dict(), allow_nan=False))["table"][2]["estimate"] is None


@pytest.mark.parametrize("target", ["y", "won", "grade"])
def test_more_terms_than_rows(frame, target):
    wide = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(12, 30))).add_prefix("v").assign(**{target: frame[target]})
    )
    model, summary = fitted(f"{target} ~ .", wide)
    np.testing.assert_allclose(model.predict(wide), wide[target])
    assert summary.table.std_error.isna().all()
    assert "no error can be estimated" in " ".join(str(summary).split())
    json.dumps(summary.to_dict(), allow_nan=False)


def test_separation_is_found_where_a_linear_program_finds_it():
    random, verdicts = np.random.default_rng(0), []
    for _ in range(60):
        n = random.integers(12, 60)
        table = pd.DataFrame({"x": random.normal(size=n), "g": random.choice(list("abc"), n, p=[0.5, 0.35, 0.15])})
        table["won"] = table.x * random.choice([0.5, 2, 6]) + random.logistic(size=n) > 0
        signed = pd.get_dummies(table[["x", "g"]]).to_numpy(float) * np.where(table.won, 1, -1)[:, None]
        is_separated = -linprog(-signed.sum(axis=0), -signed, np.zeros(n), bounds=(-1, 1)).fun > 1e-7
        assert bool(fitted("won ~ x + g", table)[1].separated) == is_separated
        verdicts.append(is_separated)
    assert 10 < sum(verdicts) < 50


def test_separation_by_one_level_spares_the_other_terms(frame):
    table = frame.assign(won=frame.won.mask(frame.g == "c", 1))
    summary = fitted("won ~ x + g", table)[1]
    assert summary.separated == ("gc",)
    assert_agrees(own_table(summary).dropna(), smf.logit("won ~ x + g", table[table.g != "c"]).fit(disp=0))


@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_units_do_not_change_the_tests(frame, scale):
    plain, scaled = (fitted("y ~ x*z", frame.assign(x=frame.x * each))[1].table for each in (1, scale))
    np.testing.assert_allclose(scaled.statistic, plain.statistic)


@pytest.mark.parametrize("target", ["y", "won"])
def test_a_penalised_model_has_no_table(frame, target):
    with pytest.raises(gw.GlasswoodError, match="penalty=0"):
        fitted(f"{target} ~ x + z", frame, penalty=5)


def test_the_default_penalty_follows_interactions_too(frame):
    task, data = dataset("y ~ x*z + g:h + g:x", frame)
    model = gw.learner("linear", task=task).freeze(data)[0]
    np.testing.assert_allclose(model.predict(frame), smf.ols("y ~ x*z + g:h + g:x", frame).fit().fittedvalues)


@pytest.mark.parametrize("key", ["lda", "simple_logistic", "knn", "cart"])
@pytest.mark.parametrize("terms", ["log(x)*g + g:h", "same:z"])
def test_other_learners_take_a_formula_and_read_no_hidden_column(frame, key, terms):
    table = frame.assign(same=1.0)
    data = dataset(f"won ~ {terms}", table)[1]
    model = gw.learner(key).freeze(data)[0]
    assert model.form.columns.isdisjoint(data.hidden)
    assert (model.predict(table) == table.won).mean() > data.prior.max()


@pytest.mark.parametrize("target", ["two", "three", "ordered"])
def test_a_level_of_two_like_rows_gets_no_runaway_weight(target):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=300), "g": ["rare"] * 2 + ["common"] * 298})
    levels = np.digitize(table.x + random.logistic(size=300), [0] if target == "two" else [-1, 1])
    levels[:2] = 0
    table["y"] = pd.Categorical(np.array(["a", "b", "c"])[levels], ordered=target == "ordered")
    result = gw.train("y ~ x + g", table, "linear", folds=2, n_jobs=1)
    rare, common = result.predict_proba(pd.DataFrame({"x": 0.0, "g": ["rare", "common"]}))
    assert rare.min() > 0.01 and rare[0] > common[0]
    assert result.summary().separated == ("grare",)


def test_separated_weights_are_the_most_probable_under_the_stated_prior():
    x = np.linspace(-2, 2, 20)
    estimate = fitted("won ~ x", pd.DataFrame({"x": x, "won": x > 0}))[1].table.estimate["x"]
    oracle = minimize_scalar(lambda w: np.logaddexp(0, -w * np.abs(x)).sum() + (w * x.std() / 2.5) ** 2 / 2)
    assert estimate == pytest.approx(oracle.x, rel=1e-4)
