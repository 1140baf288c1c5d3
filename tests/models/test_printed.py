"""What is printed is what runs: a reader of the text reaches the model's answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

import glasswood as gw
from printed import Reader
from synthetic import mixed_table, unfamiliar_rows

CASES = unfamiliar_rows(150).query("not amount > 1000")


@pytest.mark.parametrize("key", ["c45", "cart"])
@pytest.mark.parametrize("blanks", [0, 0.1])
def test_trees(key, blanks):
    model = gw.learner(key).fit(*mixed_table(n_rows=800, n_classes=3, blanks=blanks))
    reader = Reader(model.describe())
    assert model.size_ > 20
    for (_, case), label, chances in zip(
        CASES.iterrows(), model.predict(CASES), model.predict_proba(CASES), strict=True
    ):
        decision, detail = reader.leaf(case).split(" (")
        assert decision == label
        assert float(detail.split("%")[0].lstrip(">")) == pytest.approx(100 * chances.max(), abs=0.51)


@pytest.mark.parametrize("key", ["linear", "lda", "naive_bayes"])
@pytest.mark.parametrize("blanks", [0, 0.1])
def test_sums(key, blanks):
    model = gw.learner(key).fit(*mixed_table(n_rows=800, blanks=blanks))
    reader, chances = Reader(model.describe()), model.predict_proba(CASES)[:, 1]
    totals = np.array([reader.total(case)[0] for _, case in CASES.iterrows()])
    moderate = (chances > 1e-6) & (chances < 1 - 1e-6)
    assert moderate.sum() > 60
    assert_allclose(totals[moderate], logit(chances[moderate]), atol=0.02)


def test_control_characters_cannot_reach_a_terminal():
    table, y = mixed_table()
    model = gw.LinearClassifier().fit(table.rename(columns={"amount": "a\x1b[2J\nb"}), y)
    assert "\x1b" not in model.describe()
    assert r"a\u001b[2J\nb" in model.describe()
