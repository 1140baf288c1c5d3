"""Ridge regression on thousands of words at once, beside the other columns. The words stay sparse throughout."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from glasswood.data.dataset import Dataset
from glasswood.data.derived import derived_column
from glasswood.data.folds import inner_splits
from glasswood.data.schema import Schema
from glasswood.learners.design import learn_features
from glasswood.models.additive import Additive, class_scores
from glasswood.models.factors import OneOf

MOST_WORDS = 5000
WORD_PENALTIES = (1000.0, 100.0, 10.0, 3.0, 1.0, 0.3, 0.1)
USUAL_PENALTY = 3.0
COLUMN_PENALTY = 1.0
"""On the other columns, so that a text of noise can be held back without them."""


def fit_with_words(data: Dataset, penalty: float | None) -> tuple[Schema, Additive]:
    """The words are the commonest, so the target plays no part in their choice."""
    most = MOST_WORDS // len(data.open_texts)
    chosen = {index: np.sort(words.commonest(data.weights, most)) for index, words in data.open_texts.items()}
    schema = data.schema.extended(
        derived_column(data.schema.columns[index].name, "word", word)
        for index, own in chosen.items()
        for word in data.texts[index].vocabulary[own]
    )
    design = learn_features(data)
    blocks = [design.scaled(data.matrix), *(data.texts[index].present[:, own] for index, own in chosen.items())]
    features = sparse.hstack([sparse.csr_array(block) for block in blocks], "csr", np.float64)
    is_word = np.arange(features.shape[1]) >= len(design)
    solver = _solver(data)
    scales = _scales(is_word, penalty or _best_penalty(solver, features, is_word, data))
    solver.fit(features.multiply(scales).tocsr(), data.standard_y, sample_weight=data.weights)

    terms = design.terms + tuple((OneOf(index, (1,)),) for index in range(len(data.matrix), len(schema.columns)))
    weights = np.atleast_2d(solver.coef_).T * scales[:, None]
    weights[~is_word] /= design.scales[:, None]
    intercept = np.atleast_1d(solver.intercept_)
    if data.target.is_numeric:
        return schema, Additive(intercept * data.spread + data.prior, terms, weights * data.spread, "identity")
    return schema, class_scores(intercept, terms, weights)


def _solver(data: Dataset) -> Any:
    if data.target.is_numeric:
        return Ridge(1.0, tol=1e-4)
    return LogisticRegression(alpha=1.0, solver="lbfgs", max_iter=300)  # The default solver may change unannounced.


def _scales(is_word: np.ndarray, penalty: float) -> np.ndarray:
    """Scaling a feature down is penalising it more."""
    return np.where(is_word, penalty, COLUMN_PENALTY) ** -0.5


def _best_penalty(solver: Any, features: Any, is_word: np.ndarray, data: Dataset) -> float:
    """From the heaviest down, until the held-out loss rises."""
    splits = inner_splits(data, 4, 0, enough_rows=1000)
    best = USUAL_PENALTY
    least = np.inf
    for penalty in WORD_PENALTIES if splits else ():
        scaled = features.multiply(_scales(is_word, penalty)).tocsr()
        loss = 0.0
        for train, test in splits:
            solver.fit(scaled[train], data.standard_y[train], sample_weight=data.weights[train])
            if data.target.is_numeric:
                loss += data.weights[test] @ (solver.predict(scaled[test]) - data.standard_y[test]) ** 2
            else:
                loss -= data.weights[test] @ solver.predict_log_proba(scaled[test])[np.arange(len(test)), data.y[test]]
        if loss >= least:
            break
        best = penalty
        least = loss
    return best
