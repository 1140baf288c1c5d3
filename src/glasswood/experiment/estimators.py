"""Fitting a user's own scikit-learn estimator."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import has_fit_parameter

from glasswood.data.dataset import Dataset
from glasswood.data.encoding import encode_levels, level_text
from glasswood.data.folds import inner_splits
from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError
from glasswood.experiment.estimator_tables import Feeding, choices_for, inputs_of
from glasswood.experiment.libraries import copy_of, is_from, parts_of, told_of_categories, weight_parameter
from glasswood.experiment.preparation import Prepared
from glasswood.models.model import SMALLEST_PROBABILITY

TRIAL_ROWS = 100
TRIAL_ROWS_OF_A_CLASS = 10
TRIAL_LEVELS = 300
"""Past the 255 that some trees take."""


class _AlreadyFitted(Feeding):
    """It may be a fair rival that was fitted on other rows, so it runs. Only its owner knows."""

    @property
    def remark(self) -> str:
        caution = "is frozen, in whole or in part, so its scores are too good if it was fitted on any of these rows"
        return ", and ".join(filter(None, [super().remark, caution]))


def feeding_for(template: Any, prepared: Prepared) -> Feeding:
    feeding = _first_taken(template, prepared)
    if any(isinstance(part, FrozenEstimator) for part in parts_of(template)):
        return _AlreadyFitted(feeding.form, feeding.restored, feeding.order)
    return feeding


def _first_taken(template: Any, prepared: Prepared) -> Feeding:
    """The first form of the table that it takes in a small trial, so that every fold gets the same one.

    If it takes none, it gets the table as it is, and fails with its own error.
    """
    choices = choices_for(template, prepared)
    if len(choices) > 1:
        rows = _trial_rows(prepared.data)
        train = replace(prepared.data.take(rows), weights=np.ones(len(rows)))
        for feeding in choices:
            # Each library has errors of its own.
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                fit_foreign(template, prepared, rows, train, feeding)(rows)
                return feeding
    return choices[0]


def fit_foreign(
    template: Any, prepared: Prepared, rows: np.ndarray, train: Dataset, feeding: Feeding
) -> Callable[[np.ndarray], np.ndarray]:
    estimator = copy_of(template)
    inputs = inputs_of(feeding, prepared, train, estimator)
    table = inputs(rows)
    if feeding.form == "typed":
        told_of_categories(estimator, table)
    is_numeric = train.target.is_numeric
    if not is_numeric and not hasattr(estimator, "predict_proba"):
        estimator = _calibrated(estimator, train)
    more = {} if train.uneven_weights is None else {weight_parameter(estimator): train.weights}
    if train.groups is not None and "Group" in type(getattr(estimator, "cv", None)).__name__:
        more["groups"] = train.groups

    if is_numeric:
        _fit(estimator, table, train.y, more)
        return lambda test: np.asarray(estimator.predict(inputs(test)), float).reshape(-1, 1)

    present, positions = np.unique(train.y, return_inverse=True)
    # XGBoost takes only 0, 1, 2. Any other may name the user's own labels in its settings.
    labels = np.arange(len(present)) if is_from(template, "xgboost") else np.array(train.target.classes)[present]
    _fit(estimator, table, labels[positions], more)
    order = _order_of(labels, getattr(estimator, "classes_", labels))

    def outputs(test: np.ndarray) -> np.ndarray:
        given = np.asarray(estimator.predict_proba(inputs(test)), float)
        chances = np.maximum(given[:, order], SMALLEST_PROBABILITY)
        return chances / chances.sum(axis=1, keepdims=True)

    return outputs


def _fit(estimator: Any, table: Any, y: np.ndarray, more: dict[str, np.ndarray]) -> None:
    try:
        estimator.fit(table, y, **more)
    except ValueError as error:
        # A search says that all its fits failed, and gives the cause only after a traceback.
        if causes := re.findall(r"^[\w.]+(?:Error|Warning): (.+)", str(error), re.MULTILINE):
            raise ValueError(causes[-1]) from error
        raise


def _calibrated(estimator: Any, train: Dataset) -> Any:
    from sklearn.calibration import CalibratedClassifierCV

    if train.uneven_weights is not None and not has_fit_parameter(estimator, "sample_weight"):
        raise GlasswoodError(f"{type(estimator).__name__} takes no case weights")
    return CalibratedClassifierCV(estimator, cv=inner_splits(train.without_absent_classes(), 3, 0))


def _order_of(labels: np.ndarray, own: Any) -> np.ndarray:
    """Each label's place among the estimator's classes, which CatBoost may spell and order in its own way."""
    classes = Column("class", "ordered", tuple(map(level_text, own)))
    places = encode_levels(np.arange(len(labels)), list(map(level_text, labels)), classes)
    return np.arange(len(labels)) if np.isnan(places).any() else places.astype(int)


def _trial_rows(data: Dataset) -> np.ndarray:
    """A few rows that hold all that an estimator might refuse: each class, each level, and each column's blank."""
    found = [np.linspace(0, len(data) - 1, TRIAL_ROWS).astype(int)]
    if not data.target.is_numeric:
        found += [np.flatnonzero(data.y == label)[:TRIAL_ROWS_OF_A_CLASS] for label in np.unique(data.y)]
    for column, cells in zip(data.schema.columns, data.matrix, strict=True):
        found.append(np.flatnonzero(np.isnan(cells))[:1])
        if column.has_levels:
            found.append(np.unique(cells, return_index=True)[1][:TRIAL_LEVELS])
    return np.unique(np.concatenate(found))
