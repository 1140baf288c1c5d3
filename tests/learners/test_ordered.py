"""Ordered targets and scaled points, against statsmodels, R and scikit-learn."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import brier_score_loss, cohen_kappa_score, recall_score
from statsmodels.miscmodels.ordinal_model import OrderedModel

import glasswood as gw
from glasswood.data.dataset import build_dataset
from glasswood.regression.summary import summarise
from glasswood.scoring import metrics
from ratings import ORDER, ordered_model, ratings


def plain_fit(table, y, **options):
    return gw.learner("linear", penalty=0).fit(table, y, kinds={"rating": ORDER}, **options).model_


def dummies(table):
    return pd.get_dummies(table, drop_first=True, dtype=float)


def test_linear_agrees_with_statsmodels():
    table, y = ratings(outside=False)
    reference = OrderedModel(y.map(ORDER.index), dummies(table), distr="logit").fit(method="newton", disp=False)
    model = plain_fit(table, y)
    assert_allclose(model.predict_proba(table)[:, model.target.order], reference.predict(), atol=1e-6)


def test_weighted_linear_agrees_with_polr(tmp_path):
    if not shutil.which("Rscript"):
        pytest.skip("install R to compare with MASS::polr")
    table, y = ratings(outside=False)
    weights = np.arange(len(y)) % 3 + 1
    table.assign(y=y.map(ORDER.index), w=weights).to_csv(tmp_path / "rows.csv", index=False)
    script = (
        "d <- read.csv('rows.csv'); m <- MASS::polr(factor(y) ~ slip + staff + region, d, weights = w, "
        "Hess = TRUE, control = list(reltol = 1e-14)); cat(t(fitted(m)), t(coef(summary(m))[, 1:2]), AIC(m))"
    )
    printed = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    model = plain_fit(table, y, sample_weight=weights)
    summary = summarise(model, build_dataset(table, y, "classification", weights=weights, kinds={"rating": ORDER}))
    chances, figures = model.predict_proba(table)[:, model.target.order], summary.table[["estimate", "std_error"]]
    assert_allclose(
        [*chances.flat, *figures.to_numpy().flat, summary.aic], np.array(printed.split(), float), 1e-6, 1e-5
    )
    assert summary.table.index[-2:].tolist() == ["Red|Yellow", "Yellow|Green"]


def test_the_table_clusters_as_statsmodels_does_and_says_what_it_leaves_out():
    table, y = ratings()
    groups, rated = np.arange(len(y)) // 10, y != "NoRating"
    data = build_dataset(table, y, "classification", groups=groups, kinds={"rating": ORDER})
    summary = summarise(plain_fit(table, y), data)
    reference = OrderedModel(y[rated].map(ORDER.index), dummies(table)[rated], distr="logit")
    reference = reference.fit(method="newton", disp=False, cov_type="cluster", cov_kwds={"groups": groups[rated]})
    assert_allclose(summary.table["std_error"][:5], reference.bse[:5], rtol=1e-4)
    assert "does not cover NoRating" in repr(summary)
    with pytest.raises(gw.GlasswoodError, match="without a penalty"):
        summarise(ordered_model("linear", penalty=50), data)


def test_a_level_outside_the_order_has_its_own_logistic_model():
    table, y = ratings()
    model, rated = plain_fit(table, y), y != "NoRating"
    chances = pd.DataFrame(model.predict_proba(table), columns=model.classes_)
    unrated = gw.learner("linear", penalty=0).fit(table, ~rated).predict_proba(table)[:, 1]
    within = plain_fit(table[rated], y[rated])
    assert_allclose(chances["NoRating"], unrated, atol=1e-7)
    assert_allclose(chances[within.classes_], within.predict_proba(table) * (1 - unrated[:, None]), atol=1e-6)
    assert "NoRating" in model.predict(table)
    assert model.target.order_note.endswith("still predicted: NoRating.")


def test_the_order_comes_from_kinds_or_a_categorical_and_classes_stay_sorted():
    table, y = ratings(outside=False)
    for given, kinds in [(pd.Categorical(y, ORDER, ordered=True), None), (y, {"rating": ["Black", *ORDER]})]:
        target = build_dataset(table, given, "classification", kinds=kinds).target
        assert (target.classes, target.order) == (("Green", "Red", "Yellow"), (1, 2, 0))
    for order, fault in [(["a", "b"], "fewer than two"), (["Red", "Green", "Red"], "twice"), ("ordered", "not known")]:
        with pytest.raises(gw.GlasswoodError, match=fault):
            build_dataset(table, y, "classification", kinds={"rating": order})


@pytest.mark.parametrize("key", ["linear", "scorecard"])
@pytest.mark.parametrize("labels", [ORDER * 3, ["Red"] * 4 + ["Yellow"] + ["Green"] * 4, ["Red", "Green", *"aaabbbb"]])
def test_tiny_and_separable_tables_give_sound_models(key, labels, tmp_path):
    table = pd.DataFrame({"x": [1, 1, *range(7)]})
    for settings in [{}, {"penalty": 0} if key == "linear" else {"points": True}]:
        model = gw.learner(key, **settings).fit(table, labels, kinds={"y": ORDER})
        chances = gw.load(gw.save(model, tmp_path / "m.gw")).predict_proba(table)
        assert (chances > 0).all()
        assert_allclose(chances.sum(axis=1), 1)
        assert model.describe()


def test_an_ordered_card_keeps_its_size_direction_and_whole_points():
    table, y = ratings()
    card = gw.learner("scorecard", max_size=9, monotone={"slip": "down"}, base_score=500, base_odds=4)
    model = card.fit(table, y, kinds={"rating": ORDER}).model_
    scores = model.form.totals(model.inputs.matrix(table.iloc[[0] * 50].assign(slip=np.linspace(-3, 3, 50))))[:, 0]
    assert model.size_ <= 9
    assert (np.diff(scores) <= 0).all()
    assert scores[0] > scores[-1]
    assert not (model.form.weights % 1).any()
    totals = model.form.totals(model.inputs.matrix(table))[:, 0]
    red, yellow, green = model.predict_proba(table)[:, model.target.order].T
    assert_allclose((yellow + green) / red, 4 * 2 ** ((totals - 500) / 20), rtol=1e-4)


@pytest.mark.parametrize("points", [False, True])
def test_the_printed_bands_give_the_decisions(points):
    table, _ = ratings(outside=False)
    model = ordered_model("scorecard", outside=False, points=points)
    bands = " ".join(model.describe().split()).split("likeliest level is ")[1].split(" above that")[0].split("; ")
    ends = [float(band.split(" up to ")[1]) for band in bands[:-1]]
    totals = model.form.totals(model.inputs.matrix(table))[:, 0]
    assert [bands[at].split()[0] for at in np.searchsorted(ends, totals)] == model.predict(table).tolist()


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_points_follow_the_base_score_and_the_doubling(positive, tmp_path):
    loans = gw.demo_loans(600)
    card = gw.learner("scorecard", base_score=600, base_odds=50, points_to_double=20, positive=positive)
    model = gw.load(gw.save(card.fit(loans.drop(columns="repaid"), loans["repaid"]), tmp_path / "m.gw"))
    scope = {}
    exec(gw.export(model, "python"), scope)
    exported = pd.DataFrame(map(scope["predict"], loans.to_dict("records")))
    chances = model.predict_proba(loans)[:, model.classes_.tolist().index(positive)]
    assert not (model.card()["points"] % 1).any()
    assert_allclose(chances / (1 - chances), 50 * 2 ** ((exported["points"] - 600) / 20), rtol=1e-5)
    assert_allclose(exported[f"probability_{positive}"], chances)
    assert abs(chances.mean() - (loans["repaid"] == positive).mean()) < 0.02
    assert f"At a total of 600 the odds of {positive} are 50 to 1" in " ".join(model.describe().split())
    for row in range(6):
        told = gw.explain(model, loans.iloc[row])
        assert told.score == pytest.approx(exported["points"][row])
        other = "no" if told.prediction == "yes" else "yes"
        assert gw.recourse(model, loans.iloc[row], other).status in ("optimal", "impossible")


@pytest.mark.parametrize("is_weighted", [False, True])
def test_ordered_scores_agree_with_scikit_learn(is_weighted):
    table, y = ratings()
    model, data = ordered_model("linear"), build_dataset(table, y, "classification", kinds={"rating": ORDER})
    outputs, weights = model.predict_proba(table), np.arange(len(y)) % 4 + 1.0 if is_weighted else np.ones(len(y))
    tested = metrics.Tested(data.y, 0 * data.y, outputs, outputs.argmax(axis=1), None, weights if is_weighted else None)
    kappa, rps = metrics.ordered_metrics(data.target)
    rated = (y != "NoRating").to_numpy()
    ranks, within = y[rated].map(ORDER.index), outputs[rated][:, model.target.order]
    expected = cohen_kappa_score(ranks, within.argmax(axis=1), weights="quadratic", sample_weight=weights[rated])
    assert kappa.overall(tested) == pytest.approx(expected)
    running = (within / within.sum(axis=1, keepdims=True)).cumsum(axis=1)
    briers = [brier_score_loss(ranks <= cut, running[:, cut], sample_weight=weights[rated]) for cut in range(2)]
    assert rps.overall(tested) == pytest.approx(np.mean(briers))
    recalls = recall_score(y, model.predict(table), labels=[*ORDER, "NoRating"], average=None, sample_weight=weights)
    assert_allclose([each.overall(tested) for each in kappa.details], recalls)
