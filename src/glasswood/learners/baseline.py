"""The score to beat: the class shares, or the mean."""

from typing import Any

from glasswood.data.dataset import Dataset
from glasswood.learners.base import Classifier, Learner, Regressor, constant
from glasswood.models.additive import Additive


class _Baseline(Learner):
    key = "baseline"

    def search(self, data: Dataset) -> Additive:
        return constant(data)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        (tags.classifier_tags or tags.regressor_tags).poor_score = True
        return tags


class BaselineClassifier(_Baseline, Classifier):
    """Gives every row the class shares seen in training."""


class BaselineRegressor(_Baseline, Regressor):
    """Gives every row the mean seen in training."""
