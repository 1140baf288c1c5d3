import re
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import glasswood as gw
from glasswood.experiment.choice import Contest
from glasswood.scoring.metrics import Metric
from synthetic import mixed_table

QUICK = ["linear", "cart", "c45"]
LOANS = gw.demo_loans(1000)


def joined(task="classification", n_rows=300, **options):
    table, y = mixed_table(task, n_rows, **options)
    return table.assign(outcome=y)


@cache
def loans():
    return gw.compare(LOANS, "repaid", learners=[*QUICK, "knn"])


def topics(result):
    return [finding.topic for finding in result.findings]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_class_scores_are_scikit_learn_s(n_classes):
    result = gw.compare(joined(n_classes=n_classes), "outcome", learners=["linear"])
    held_out, row = result.predictions("linear"), result.table.loc["linear"]
    chances = held_out.filter(like="probability")
    assert row["accuracy"] == pytest.approx(metrics.accuracy_score(held_out.actual, held_out.prediction))
    assert row["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(held_out.actual, held_out.prediction)
    )
    assert row["log_loss"] == pytest.approx(metrics.log_loss(held_out.actual, chances))
    by_fold = [
        metrics.roc_auc_score(pd.get_dummies(held_out.actual[rows]), chances.loc[rows])
        for rows in held_out.groupby("fold").groups.values()
    ]
    assert row["auc"] == pytest.approx(np.mean(by_fold))


def test_numeric_scores_are_scikit_learn_s():
    result = gw.compare(joined("regression"), "outcome", learners=["cart"])
    held_out = result.predictions("cart")
    oracles = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
    expected = [oracle(held_out.actual, held_out.prediction) for oracle in oracles]
    assert result.table.loc["cart", ["rmse", "mae", "r2"]].tolist() == pytest.approx(expected)


def test_the_interval_is_a_little_wider_than_that_of_independent_rows():
    held_out = loans().predictions("linear")
    row = loans().table.loc["linear"]
    n_right = int((held_out.actual == held_out.prediction).sum())
    low, high = stats.binomtest(n_right, len(held_out)).proportion_ci(method="wilson")
    assert row["accuracy_low"] < low < high < row["accuracy_high"]
    assert row["accuracy_high"] - row["accuracy_low"] < 1.5 * (high - low)


def test_the_recommendation_is_the_smallest_that_is_as_good_as_the_best():
    result = loans()
    eligible = [name for name, each in result.candidates.items() if each.entrant.readable and each.sizes.max() <= 60]

    def fold_losses(name):
        held_out = result.predictions(name)
        chances = held_out.probability_yes.where(held_out.actual == "yes", held_out.probability_no)
        return -np.log(chances).groupby(held_out.fold).mean()

    losses = pd.DataFrame({name: fold_losses(name) for name in eligible})
    good = losses.mean() <= 1.005 * losses.mean().min()
    assert result.verdict.recommended == min(good.index[good], key=lambda name: result.candidates[name].sizes.mean())
    assert (
        result.verdict.expected["log_loss"].value >= result.versions.loc[result.verdict.recommended, "log_loss"] - 1e-9
    )


def test_the_size_limit_binds_the_final_model():
    result = gw.compare(LOANS, "repaid", learners=QUICK, max_size=7)
    assert 1 < result.recommended.size_ <= 7


def test_any_number_of_jobs_gives_the_same_table():
    one, two = (gw.compare(LOANS[:150], "repaid", folds=3, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert not one.skipped
    pd.testing.assert_frame_equal(*(each.versions.drop(columns="fit_time") for each in (one, two)), check_exact=True)
    assert one.recommended.describe() == two.recommended.describe()


def test_noise_with_feature_selection_beats_nothing():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(100, 2000))).add_prefix("x").assign(y=np.arange(100) % 2)
    selecting = make_pipeline(SelectKBest(k=20), LogisticRegression())
    result = gw.compare(table, "y", learners={"selecting": selecting, "cart": "cart", "naive_bayes": "naive_bayes"})
    assert result.table["accuracy"].max() < 0.68
    assert result.verdict.recommended == "baseline" and "Nothing beats the baseline" in repr(result)


@pytest.mark.parametrize("seed", range(3))
def test_a_many_level_column_with_a_random_target_beats_nothing(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"town": random.integers(0, 150, 500).astype(str), "y": random.integers(0, 2, 500)})
    result = gw.compare(table, "y", learners=[*QUICK, "naive_bayes"], kinds={"town": "category"})
    assert result.verdict.recommended == "baseline" and result.recommended.size_ == 1


def test_twenty_rows_of_three_classes():
    result = gw.compare(joined(n_rows=20, n_classes=3), "outcome", learners=QUICK)
    assert repr(result).count("Folds are reduced from 10 to 7") == 1


def test_a_failing_learner_is_listed_and_the_rest_go_on():
    result = gw.compare(LOANS, "repaid", learners={"broken": DummyClassifier(strategy="constant"), "cart": "cart"})
    assert "onstant" in result.skipped["broken"] and "broken has no score" in repr(result)
    assert "cart" in result.table.index


def test_a_user_s_estimator_is_compared_but_not_frozen():
    result = gw.compare(LOANS, "repaid", learners=[LinearSVC(), "linear"])
    assert result.table.loc["LinearSVC", "auc"] > 0.7
    with pytest.raises(gw.GlasswoodError, match="your own estimator"):
        result.model("LinearSVC")


def test_a_class_that_is_never_predicted_keeps_its_row_and_column():
    table = joined()
    table.loc[[3, 50], "outcome"] = "rare"
    result = gw.compare(table, "outcome", learners=["linear"])
    held_out = result.predictions()
    assert not (held_out.prediction == "rare").any()
    assert_array_equal(result.confusion, metrics.confusion_matrix(held_out.actual, held_out.prediction))


def test_costs_rank_decide_and_are_saved(tmp_path):
    result = gw.compare(LOANS, "repaid", learners=QUICK, cost={("no", "yes"): 4})
    held_out = result.predictions()
    prices = np.where(held_out.actual == "no", 4, 1) * (held_out.actual != held_out.prediction)
    assert result.metric == "cost"
    assert result.versions.loc[result.verdict.recommended, "cost"] == pytest.approx(prices.mean())
    model = gw.load(gw.save(result.model("linear"), tmp_path / "model.gw"))
    assert_array_equal(model.predict(LOANS) == "yes", model.predict_proba(LOANS)[:, 1] > 0.8)


def test_cutoff_and_select_top():
    model = gw.compare(LOANS, "repaid", learners=["linear"], cutoff=0.2, positive="no").recommended
    assert_array_equal(model.predict(LOANS) == "no", model.predict_proba(LOANS)[:, 0] >= 0.2)
    result = gw.compare(LOANS, "repaid", learners=["linear"], select_top=0.25)
    assert_allclose(np.mean(result.recommended.predict(LOANS) == "yes"), 0.25, atol=0.005)
    assert_allclose(result.table.loc["linear", "selected"], 0.25, atol=0.04)


def test_a_repeated_identifier_groups_the_folds_unless_undone():
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(60), 5)
    table = pd.DataFrame(random.normal(size=(60, 3))[person], columns=list("abc"))
    table = table.assign(patient_id=person, y=random.integers(0, 2, 60)[person])
    grouped, plain = (gw.compare(table, "y", learners=["knn"], group=group) for group in (None, False))
    assert grouped.predictions().groupby(table["patient_id"])["fold"].nunique().max() == 1
    assert grouped.table.loc["knn", "accuracy"] < 0.7 and plain.table.loc["knn", "accuracy"] > 0.95
    assert "grouping" not in topics(plain) and "grouping" in topics(grouped)


def test_time_order_tests_later_rows_only():
    held_out = gw.compare(LOANS, "repaid", learners=["linear"], time="applied").predictions()
    dates = LOANS["applied"].groupby(held_out["fold"])
    assert (dates.max().to_numpy()[:-1] < dates.min().to_numpy()[1:]).all()
    assert LOANS["applied"].drop(held_out.index).max() < dates.min().min()


def test_repeats_test_each_row_again():
    held_out = gw.compare(LOANS, "repaid", learners=["linear"], folds=3, repeats=2).predictions()
    assert set(held_out.index.value_counts()) == {2} and held_out["fold"].nunique() == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "repayed"}, "Did you mean 'repaid'"),
        ({"learners": ["c54"]}, "no learner 'c54'"),
        ({"metric": "rmse"}, "no metric 'rmse'"),
        ({"cutoff": 30}, "between 0 and 1"),
        ({"cost": {"maybe": 3}}, "no class 'maybe'"),
        ({"cutoff": 0.3, "select_top": 0.1}, "Give one of them"),
        ({"target": "loan_id"}, "no classes to learn"),
        ({"folds": 1}, "2 or more"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(gw.GlasswoodError, match=message):
        gw.compare(LOANS, **{"target": "repaid"} | options)


def test_a_giveaway_column_is_named(real_data):
    result = gw.compare(gw.read(real_data / "raw/electric.sav"), "CHD", learners=["cart"])
    assert next(finding.columns for finding in result.findings if finding.topic == "giveaway") == ("FIRSTCHD",)
    assert "giveaway" not in topics(loans())


def test_job_ads_group_the_resumes(real_data):
    table = gw.read(real_data / "more/resume_callbacks.csv")
    result = gw.compare(table, "received_callback", learners=["linear"])
    assert "grouped by job_ad_id" in result.validation and result.kinds["job_ad_id"] == "identifier"


def test_copied_wines_do_not_flatter_a_memoriser(real_data):
    wines = gw.read(real_data / "raw/winequality-red.csv")
    grouped, plain = (gw.compare(wines, "quality", learners=["knn"], group=each).table for each in (None, False))
    assert grouped.loc["knn", "accuracy"] < plain.loc["knn", "accuracy"] - 0.05


@pytest.mark.parametrize(
    ("losses", "unshrunk", "winner"),
    [
        ([1.002, 1.0], [1, 1], 0),
        ([1.004, 1.0], [1, 1], 1),
        ([1.004, 1.0], [0, 1], 0),
        ([1.006, 1.0], [0, 1], 1),
        ([1.011, 1.01, 1.0], [1, 1, 2], 2),
    ],
)
def test_a_smaller_model_wins_only_when_it_loses_next_to_nothing(losses, unshrunk, winner):
    noise = np.random.default_rng(0).uniform(-0.9, 0.9, (len(losses), 40))
    values = np.array(losses)[:, None] + noise - noise.mean(axis=1, keepdims=True)
    assert Contest(Metric("mae", "MAE", np.abs), values, np.array(unshrunk)).winner == winner


@pytest.mark.parametrize(("lead", "doubt", "winner"), [(0.02, 0.03, 1), (0.06, 0.03, 0), (-0.002, 0.001, 0)])
def test_a_lead_within_chance_does_not_unseat_the_card(lead, doubt, winner):
    means = np.array([1 - lead, 1.0])
    resampled = means + np.array([[doubt, 0], [-doubt, 0]])
    contest = Contest(Metric("mae", "MAE", np.abs), means[:, None], np.arange(2))
    assert contest.winner == 0
    assert contest.defended_by(1, resampled).winner == winner


def test_a_scorecard_keeps_the_size_that_it_was_given():
    learners = {"stated": gw.ScorecardClassifier(max_size=60), "by key": "scorecard"}
    result = gw.compare(LOANS[:200], "repaid", learners=learners, max_size=100, folds=2)
    assert [result.candidates[name].entrant.estimator.max_size for name in learners] == [60, 100]


def test_a_favourable_class_needs_no_audit_and_bars_no_learner():
    result = gw.compare(LOANS, "repaid", learners=["linear"], favourable="yes", folds=3)
    assert result.verdict.recommended == "linear" and result.audit is None
    with pytest.raises(gw.GlasswoodError, match="no outcome 'good'"):
        gw.compare(LOANS, "repaid", learners=["linear"], favourable="good")


def test_codes_need_a_scorecard():
    with pytest.raises(gw.GlasswoodError, match=r"codes is for the scorecard\. Add"):
        gw.compare(LOANS, "repaid", learners=["linear"], codes={"age": [-7]})
    with pytest.raises(gw.GlasswoodError, match="codes is for the scorecard, and cart cannot"):
        gw.train("repaid", LOANS, "cart", codes={"age": [-7]})


@pytest.mark.parametrize("settings", [{"points": True}, {"base_score": 600, "positive": "no"}], ids=str)
def test_a_card_states_its_pass_mark(settings):
    loans = gw.demo_loans(600)
    model = gw.compare(loans, "repaid", learners=["scorecard"], folds=2, cost={"no": 4}, **settings).model("scorecard")
    label, mark = re.search(
        r"that is (\w+) from a total of (-?\d+(?:\.\d+)?)", " ".join(model.describe().split())
    ).groups()
    totals = np.array([gw.explain(model, case).score for _, case in loans[:60].iterrows()])
    assert ((totals.round(6) >= float(mark)) == (model.predict(loans[:60]) == label)).all()


class Warns(DummyClassifier):
    def __init__(self, category=UserWarning):
        super().__init__()
        self.category = category

    def fit(self, X, y):
        warnings.warn("a library's remark", self.category, stacklevel=1)
        return super().fit(X, y)


@pytest.mark.parametrize("category", [DeprecationWarning, PendingDeprecationWarning, FutureWarning])
def test_a_deprecation_within_a_fit_fails_the_tests(category):
    with pytest.raises(category, match="a library's remark"):
        gw.compare(gw.demo_loans(100), "repaid", learners=["cart", Warns(category)], folds=2)


@pytest.mark.parametrize(
    ("category", "action"), [(FutureWarning, "always"), (UserWarning, "error"), (RuntimeWarning, "error")]
)
def test_other_warnings_within_a_fit_are_neither_shown_nor_fatal(category, action):
    with warnings.catch_warnings(record=True, action=action) as shown:
        result = gw.compare(gw.demo_loans(100), "repaid", learners=["cart", Warns(category)], folds=2)
    assert not result.skipped
    assert not shown
