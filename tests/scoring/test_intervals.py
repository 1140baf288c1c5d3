import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from glasswood.models.decision import Decision
from glasswood.scoring import metrics
from glasswood.scoring.added_terms import added_terms
from glasswood.scoring.cutoffs import separation
from glasswood.scoring.estimates import gain_estimate, score_estimate
from glasswood.scoring.intervals import Folds

ACCURACY = metrics._CLASS_METRICS[0]
RMSE = metrics.Metric("rmse", "RMSE", metrics._squared_error, is_root=True)


def decisions(is_right, folds):
    y = np.arange(len(is_right)) % 2
    return metrics.Tested(y, folds.folds, np.full((len(y), 2), 0.5), np.where(is_right, y, 1 - y))


def with_errors(errors, folds):
    return metrics.Tested(np.zeros(len(errors)), folds.folds, errors[:, None])


@pytest.mark.parametrize(("n_right", "n_rows"), [(196, 300), (290, 300), (30, 40), (1500, 2000)])
def test_a_share_on_one_test_has_about_wilson_s_interval(n_right, n_rows):
    folds = Folds.of_one_test(n_rows)
    found = score_estimate(ACCURACY, decisions(np.arange(n_rows) < n_right, folds), folds)
    low, high = stats.binomtest(n_right, n_rows).proportion_ci(method="wilson")
    assert found.low <= low and high <= found.high
    assert found.high - found.low < 1.15 * (high - low)


@pytest.mark.parametrize("share", [0.65, 1.0])
def test_folds_that_agree_exactly_still_leave_a_margin(share):
    rows = np.arange(400)
    folds = Folds(rows, rows // 100)
    found = score_estimate(ACCURACY, decisions(rows % 100 < 100 * share, folds), folds)
    assert found.low <= stats.binomtest(int(400 * share), 400).proportion_ci(method="wilson").low


def test_copies_of_a_row_add_no_evidence():
    errors = np.random.default_rng(0).uniform(-1, 1, 60)
    once = Folds.of_one_test(60)
    rows = np.tile(np.arange(60), 5)
    margin = once.margin(errors)
    assert margin == pytest.approx(stats.sem(errors) * stats.t.ppf(0.975, 59))
    assert Folds.of_one_test(300, groups=rows).margin(errors[rows]) == pytest.approx(margin)
    assert Folds(rows, np.zeros(300, int)).margin(errors[rows]) == pytest.approx(margin)


def test_periods_that_differ_set_the_margin():
    times = np.repeat(np.arange(5), 200)
    levels = np.array([0.0, 3.0, -1.0, 2.0, -2.0])
    values = levels[times] + np.tile([-0.1, 0.1], 500)
    margin = Folds(np.arange(1000), times, times=times).margin(values)
    assert margin == pytest.approx(stats.sem(levels) * stats.t.ppf(0.975, 4))


@pytest.mark.parametrize(("spread", "n_rows"), [(0.0, 40), (0.5, 200), (1.0, 200), (1.0, 2000)])
def test_an_interval_for_rmse_holds_or_is_not_claimed(spread, n_rows):
    """Errors are normal, times a log-normal factor. Their true RMSE is known exactly."""
    random = np.random.default_rng(0)
    folds = Folds(np.arange(n_rows), np.arange(n_rows) % 10)
    samples = random.normal(size=(200, n_rows)) * random.lognormal(0, spread, (200, n_rows))
    found = [score_estimate(RMSE, with_errors(errors, folds), folds) for errors in samples]
    held = [each.low <= np.exp(spread**2) <= each.high for each in found if not np.isnan(each.low)]
    assert len(held) > 120
    assert np.mean(held) >= 0.9


def test_no_interval_is_claimed_for_errors_without_a_variance_or_for_one_group():
    folds = Folds.of_one_test(200)
    errors = np.random.default_rng(0).standard_cauchy(200)
    assert np.isnan(score_estimate(RMSE, with_errors(errors, folds), folds).high)
    one_group = Folds.of_one_test(200, np.zeros(200, int))
    assert np.isnan(score_estimate(RMSE, with_errors(np.sin(errors), one_group), one_group).high)


def test_a_gain_by_rounding_is_none():
    folds = Folds.of_one_test(50)
    errors = np.random.default_rng(0).normal(size=50)
    gain = gain_estimate(RMSE, with_errors(errors * (1 - 1e-13), folds), with_errors(errors, folds), folds)
    assert gain.value == 0 and gain.low <= 0


def test_ks_is_zero_where_each_fold_gives_one_chance():
    folds = np.repeat([0, 1], 100)
    y = np.concatenate([np.arange(100) < 20, np.arange(100) < 70]).astype(int)
    chances = np.where(folds, 0.2, 0.7)
    tested = metrics.Tested(y, folds, np.column_stack([1 - chances, chances]), (chances > 0.5).astype(int))
    assert separation(tested, Decision(), 0.5).ks == 0


@pytest.mark.parametrize("decision", [Decision(), Decision(positive=0), Decision(cutoff=0.5)])
def test_the_cut_off_in_use_settles_a_tie_as_the_model_does(decision):
    random = np.random.default_rng(0)
    chances = random.choice([0.2, 0.5, 0.8], 300)
    outputs = np.column_stack([1 - chances, chances])
    y = random.integers(0, 2, 300)
    decided = decision.decide(outputs)
    table = separation(metrics.Tested(y, np.zeros(300, int), outputs, decided), decision, 0.5).cutoffs
    row = table[table["in_use"]].iloc[0]
    assert row["false_positives"] == np.sum((decided == decision.positive) & (y != decided))
    assert row["false_negatives"] == np.sum((decided != decision.positive) & (y != decided))


@pytest.mark.parametrize("seed", range(3))
def test_added_terms_are_tested_as_statsmodels_does(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(120, 4))
    y = X[:, 0] + 0.3 * X[:, 2] + random.normal(size=120)
    with_a_copy = np.column_stack([X, X[:, 0] - X[:, 3]])
    base, full = (sm.add_constant(each) for each in (X[:, :2], X))

    found = added_terms(X[:, :2], with_a_copy, y, None)
    expected = sm.OLS(y, full).fit().compare_f_test(sm.OLS(y, base).fit())
    assert (found.statistic, found.p_value, found.n_terms) == pytest.approx(expected)

    classes = (y > 0).astype(int)
    small, large = (sm.Logit(classes, each).fit(disp=0).llf for each in (base, full))
    assert added_terms(X[:, :2], X, classes, None).statistic == pytest.approx(2 * (large - small), rel=1e-3)
    assert added_terms(X, with_a_copy, y, None) is None


def test_the_test_by_cluster_keeps_its_level():
    random = np.random.default_rng(0)
    team = np.repeat(np.arange(30), 10)
    p_values = []
    for _ in range(200):
        x, y = random.normal(size=(2, 30))[:, team] + random.normal(size=(2, 300)) / 2
        p_values.append([added_terms(np.empty((300, 0)), x[:, None], y, by).p_value for by in (team, None)])
    by_cluster, by_row = np.mean(np.array(p_values) < 0.05, axis=0)
    assert by_cluster < 0.09 < 0.3 < by_row
