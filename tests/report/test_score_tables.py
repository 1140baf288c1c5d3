import re

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix, recall_score, roc_curve

import glasswood as gw

LEVELS = ["very poor", "poor", "middling", "good", "very good", "excellent", "outstanding"]
X = np.random.default_rng(0).normal(size=(2, 280))
GRADES = pd.DataFrame({"x": X[0], "grade": pd.qcut(X[0] + X[1] / 2, len(LEVELS), LEVELS)})


def test_compare_prints_gini_and_ks_for_two_classes():
    result = gw.compare(gw.demo_loans(300), "repaid", learners=["linear"], folds=3)
    answers = result.predictions()
    by_fold = answers.groupby("fold")["probability_yes"]
    places = (by_fold.rank() - 0.5) / by_fold.transform("size")
    false, true, _ = roc_curve(answers.actual == "yes", places.round(12))
    gini = 2 * result.versions.loc[result.verdict.recommended, "auc"] - 1
    assert f"\nGini {gini:.3f}, KS {(true - false).max():.3f}, on held-out rows.\n" in repr(result)


def test_an_ordered_comparison_follows_the_levels():
    result = gw.compare(GRADES, "grade", learners=["linear"], folds=3)
    answers, page, fields = result.predictions(), result._repr_html_(), result.to_dict()
    pair = answers.actual, answers.prediction
    assert list(result.confusion.index) == list(result.confusion.columns) == LEVELS
    assert result.confusion.to_numpy().tolist() == confusion_matrix(*pair, labels=LEVELS).tolist()
    assert fields["confusion"] == confusion_matrix(*pair, labels=fields["classes"]).tolist()
    assert list(map(int, re.findall(r'--share: [\d.]+">(\d+)', page))) == result.confusion.to_numpy().ravel().tolist()
    assert re.findall(r">recall of ([a-z ]+)<", page) == LEVELS
    assert all(f">{each:.1%}<" in page for each in recall_score(*pair, labels=LEVELS, average=None))
    assert "Gini" not in repr(result) and max(map(len, repr(result).splitlines())) <= 120


def test_a_wide_training_table_goes_on_below():
    text = repr(gw.train("grade", GRADES, "cart", grid={"min_leaf": [5, 20], "max_depth": [3]}, folds=3))
    assert max(map(len, text.splitlines())) <= 120
    assert all(text.count(f"recall of {level}") == 2 for level in LEVELS)
