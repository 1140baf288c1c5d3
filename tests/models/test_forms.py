"""The three readable forms, built by hand, against answers worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from forms import CASES, additive_model, hybrid_tree_model, rule_model
from glasswood.models.decision import Decision
from glasswood.models.factors import Code, Threshold, merged

pytestmark = pytest.mark.kernels


def test_additive():
    totals = [
        -1 + 0.002 * 500 + 0 + 0,
        -1 + 0.002 * 3000 - 1.5 + 0.25,
        -1 + 0.002 * 1000 + 2,
        -1 + 0 - 1.5,
    ]
    model = additive_model()
    assert_allclose(model.predict_proba(CASES)[:, 1], expit(totals), 1e-7)
    assert model.size_ == 6
    assert "amount 1,000 or less 0 sliding to 4,000 or more +6 blank +4" in " ".join(model.describe().split())


def test_tree_with_a_tested_score_and_a_leaf_model():
    model = hybrid_tree_model()
    assert_allclose(model.predict(CASES), [10, 5 + 0.01 * 9000, 20, 5 + 0.01 * 200])
    assert model.size_ == 3 + 2 + 2 + 1  # Leaves, tests, the score, the leaf's term.


def test_rule_list_takes_the_first_match():
    model = rule_model()
    assert model.predict(CASES).tolist() == ["yes", "no", "no", "yes"]
    assert model.size_ == 6
    assert "1. if amount > 5,000 and account is none → no" in model.describe()


def test_merged_conditions_keep_their_codes():
    conditions = [Threshold(0, 1, codes=(99,)), Code(1, -7), Threshold(0, 5), Code(1, -8), Code(1, -7)]
    assert merged(conditions) == (Threshold(0, 5, codes=(99,)), Code(1, -7), Code(1, -8))


def test_decisions():
    chances = np.array([[0.9, 0.1], [0.8, 0.2], [0.5, 0.5], [0.1, 0.9]])
    assert_array_equal(Decision(cutoff=0.2).decide(chances), [0, 1, 1, 1])
    assert_array_equal(Decision(positive=0, cutoff=0.85).decide(chances), [0, 1, 1, 1])
    assert_array_equal(Decision(costs=((0, 1), (5, 0))).decide(chances), [0, 1, 1, 1])


def test_a_row_s_answer_is_the_same_in_a_batch_of_any_size():
    many = pd.concat([CASES] * 10_000, ignore_index=True)
    for model in (additive_model(), hybrid_tree_model(), rule_model()):
        assert_array_equal(model.outputs(many), np.tile(model.outputs(CASES), (10_000, 1)))
