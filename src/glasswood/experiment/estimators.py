"""Fitting a user's own scikit-learn estimator."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits
from glasswood.errors import GlasswoodError
from glasswood.experiment.preparation import Prepared
from glasswood.learners.design import learn_features
from glasswood.models.model import SMALLEST_PROBABILITY


def fit_foreign(
    template: Any, prepared: Prepared, rows: np.ndarray, train: Dataset
) -> Callable[[np.ndarray], np.ndarray]:
    """A user's estimator gets the table as it is or, if it refuses that, as numbers encoded on these rows.

    Selected or computed columns exist only as numbers.
    """
    estimator = clone(template)
    numeric = train.target.is_numeric
    if not numeric and not hasattr(estimator, "predict_proba"):
        from sklearn.calibration import CalibratedClassifierCV

        if train.uneven_weights is not None and not has_fit_parameter(estimator, "sample_weight"):
            raise GlasswoodError(f"{type(estimator).__name__} takes no case weights")
        estimator = CalibratedClassifierCV(estimator, cv=inner_splits(train.without_absent_classes(), 3, 0))
    outcome = train.y if numeric else np.array(train.target.classes)[train.y]
    weights = {} if train.uneven_weights is None else {_weight_parameter(estimator): train.weights}
    inputs: Callable[[np.ndarray], Any] = prepared.frame.take
    takes_frame = not train.hidden and not any(column.derived for column in train.schema.columns)
    try:
        if takes_frame:
            estimator.fit(inputs(rows), outcome, **weights)
            # Training rows may happen to lack the blanks that it cannot take.
            if (incomplete := np.flatnonzero(prepared.frame.isna().any(axis=1))).size:
                estimator.predict(inputs(incomplete[:1]))
    except TypeError, ValueError:
        takes_frame = False
    if not takes_frame:
        worded = train.with_words()
        features = learn_features(worded, reference_level=False)

        def inputs(each: np.ndarray) -> np.ndarray:
            return features.scaled(prepared.data.matrix_for(worded.schema, each))

        estimator.fit(inputs(rows), outcome, **weights)

    def outputs(test: np.ndarray) -> np.ndarray:
        if numeric:
            return np.asarray(estimator.predict(inputs(test)), float).reshape(-1, 1)
        chances = np.maximum(estimator.predict_proba(inputs(test)), SMALLEST_PROBABILITY)
        return chances / chances.sum(axis=1, keepdims=True)

    return outputs


def _weight_parameter(estimator: Any) -> str:
    """A pipeline hands the weights to its last step."""
    if steps := getattr(estimator, "steps", None):
        return f"{steps[-1][0]}__{_weight_parameter(steps[-1][1])}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise GlasswoodError(f"{type(estimator).__name__} takes no case weights")
    return "sample_weight"
