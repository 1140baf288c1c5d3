"""scikit-learn's own checks, on every learner class."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from synthetic import LEARNER_TASKS, draws_at_random, quick_learner

EXPECTED_WHEN_DRAWING_AT_RANDOM = {
    "check_sample_weight_equivalence_on_dense_data": (
        "a weighted row is drawn whole into a fold or a bootstrap, whereas its copies are drawn one by one"
    )
}


def failures(learner):
    results = check_estimator(learner, on_fail=None, on_skip=None)
    return {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}


@pytest.mark.parametrize(("key", "task"), LEARNER_TASKS)
def test_scikit_learn_s_checks(key, task):
    learner = quick_learner(key, task)
    expected = EXPECTED_WHEN_DRAWING_AT_RANDOM if draws_at_random(learner) else {}
    assert {name: error for name, error in failures(learner).items() if name not in expected} == {}


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_cart_at_a_stated_price_draws_nothing_and_passes_every_check(task):
    assert failures(quick_learner("cart", task, price=0.01)) == {}
