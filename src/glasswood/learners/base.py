"""The scikit-learn face that all learners share. A learner itself only implements `search`."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from msgspec.structs import replace
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from glasswood.common import arguments
from glasswood.data.dataset import Dataset
from glasswood.data.inference import Kinds
from glasswood.data.intake import take_in
from glasswood.data.schema import Kind, Label, Schema
from glasswood.errors import GlasswoodError
from glasswood.learners.points_attribute import PointsAttribute
from glasswood.models.additive import Additive, class_scores
from glasswood.models.decision import Decision
from glasswood.models.model import AnyForm, Model
from glasswood.models.profile import learn_profiles
from glasswood.models.recording import recorded
from glasswood.models.tallies import learn_tallies

_POSITIVE_WORDS = {"1", "1.0", "true", "yes", "y", "positive"}


class Learner(BaseEstimator):
    key: ClassVar[str]
    """Its row in the learner table."""
    task: ClassVar[str]
    model_: Model
    points = PointsAttribute()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        settings: dict[str, Any] = super().get_params(deep)
        if "points" in settings:
            settings["points"] = vars(self)["points"]
        return settings

    def search(self, data: Dataset) -> AnyForm:
        """Find the form. The data has at least one usable column, a target that varies, and a row of every class."""
        raise NotImplementedError

    def search_sizes(self, data: Dataset, limits: Sequence[int]) -> list[AnyForm]:
        """The learner's own choice, then a form within each size limit, if the learner can shrink."""
        return [self.search(data)]

    def search_sparse(self, data: Dataset) -> tuple[Schema, AnyForm] | None:
        """For a learner that can take texts' words as they are. Any other gets a selection of them, as columns."""
        return None

    def objection(self, data: Dataset) -> str | None:
        """Why `compare` should skip the learner on a table of this shape."""
        return None

    def remark(self, data: Dataset) -> str | None:
        """What a reader of the scores should know, such as that a subsample was used."""
        return None

    def check_parameters(self) -> None:
        """Raise GlasswoodError for a setting that makes no sense."""

    def check_columns(self, data: Dataset) -> None:
        """Raise GlasswoodError for a setting that does not suit this table."""

    def with_codes(self, data: Dataset) -> Dataset:
        """For a learner that tells codes from amounts. They go into the schema, so that every use knows them."""
        return data

    def decision(self, data: Dataset) -> Decision:
        return default_decision(data)

    def freeze(self, data: Dataset, limits: Sequence[int] = ()) -> list[Model]:
        """The frozen model, then one within each size limit. A learner that cannot shrink repeats its one model."""
        self.require_seed()
        self.check_parameters()
        data = data.without_absent_classes()
        self.check_columns(data)
        data = self.with_codes(data)
        varies = data.y.min() < data.y.max()
        if varies and data.open_texts and (found := self.search_sparse(data)):
            schema, forms = found[0], [found[1]]
        else:
            data = data.with_words()
            schema, forms = data.schema, self.search_sizes(data, limits) if varies and len(data.usable) else []
        models = [Model(self.key, schema, data.target, form, self.decision(data)) for form in forms or [constant(data)]]
        return models + models[-1:] * (1 + len(limits) - len(models))

    def fit_dataset(self, data: Dataset) -> Model:
        """As `freeze`, for `fit` alone, so a learner may keep what it needs to go on learning."""
        return self.freeze(data)[0]

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        times: Any = None,
        kinds: Kinds | None = None,
    ) -> Self:
        """Learn from a frame or an array as it is.

        A weight counts as that many copies of its row. `groups` and `times` (a value for each row) bind the learner's
        inner validation. `kinds` overrides the inferred kind of the named columns.
        """
        if y is None:
            raise GlasswoodError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
            warnings.warn("A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 2)
            y = y.iloc[:, 0] if hasattr(y, "iloc") else np.ravel(y)
        intake = take_in(X, kinds)
        data = intake.dataset(y, self.task, sample_weight, groups, times, kinds)
        intake.warn()
        if not data.schema.columns:
            raise GlasswoodError(f"Found 0 feature(s) (shape=({len(data)}, 0)) while a minimum of 1 is required.")
        self.model_ = recorded(profiled(self.fit_dataset(data), data), data, self, X)
        self.n_features_in_ = len(data.schema.columns)
        self.__dict__.pop("feature_names_in_", None)
        if data.schema.named:
            self.feature_names_in_ = np.array(data.schema.names, dtype=object)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._fitted.predict(X)

    def card(self) -> pd.DataFrame:
        return self._fitted.card()

    def describe(self) -> str:
        return self._fitted.describe()

    @property
    def size_(self) -> int:
        return self._fitted.size_

    @property
    def kinds_(self) -> dict[str, Kind]:
        return self._fitted.kinds_

    @property
    def columns_(self) -> list[str]:
        return self._fitted.columns_

    @property
    def seed(self) -> int:
        """A whole-number seed from `random_state`, for the learners that draw at random."""
        state = getattr(self, "random_state", 0)
        if state is None or isinstance(state, np.random.RandomState):
            return int(check_random_state(state).randint(2**31))
        return int(state)

    @property
    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def require_seed(self) -> None:
        if hasattr(self, "random_state") and not isinstance(self.random_state, np.random.RandomState):
            self.require_count("random_state", 0, 2**32 - 1, optional=True)

    def require_choice(self, name: str, choices: Sequence[Any]) -> None:
        arguments.require_choice(f"{self.key} {name}", getattr(self, name), choices)

    def require_number(self, name: str, low: float, high: float = np.inf, *, optional: bool = False) -> None:
        if not optional or getattr(self, name) is not None:
            arguments.require_number(f"{self.key}'s {name}", getattr(self, name), low, high)

    def require_count(self, name: str, low: int, high: int = sys.maxsize, *, optional: bool = False) -> None:
        if not optional or getattr(self, name) is not None:
            arguments.require_count(f"{self.key}'s {name}", getattr(self, name), low, high)


class Classifier(ClassifierMixin, Learner):
    task = "classification"

    @property
    def classes_(self) -> np.ndarray:
        return self._fitted.classes_

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._fitted.predict_proba(X)


class Regressor(RegressorMixin, Learner):
    task = "regression"


def profiled(model: Model, data: Dataset) -> Model:
    """With what it remembers of its training rows: each column's range, and the cases behind a sum's rows."""
    profiles = learn_profiles(data, model.schema, model.inputs.encoded)
    return replace(model, profiles=profiles, tallies=learn_tallies(model, data))


def constant(data: Dataset) -> Additive:
    """The model that knows no column."""
    no_weights = np.empty((0, data.target.n_outputs))
    if data.target.is_numeric:
        return Additive(np.clip(data.prior, data.y.min(), data.y.max()), (), no_weights, "identity")
    if data.target.n_outputs == 1:
        return Additive(np.zeros(1), (), no_weights, "softmax")
    return class_scores(np.log(data.prior), (), no_weights)


def subsample_remark(data: Dataset, max_rows: int) -> str | None:
    return f"is fitted on a random sample of at most {max_rows:,} rows" if len(data) > max_rows else None


def default_decision(data: Dataset) -> Decision:
    """Of two classes, speak of the one that means yes, or else of the rarer."""
    classes = data.target.classes
    if len(classes) != 2:
        return Decision()
    yes = means_yes(classes)
    return Decision(positive=int(data.prior[1] <= data.prior[0]) if yes is None else yes)


def means_yes(classes: Sequence[Label]) -> int | None:
    """The position of the one of two classes that means yes, if any does."""
    is_yes = [str(label).casefold() in _POSITIVE_WORDS for label in classes]
    return is_yes.index(True) if sum(is_yes) == 1 and (isinstance(classes[0], str) or classes[1] == 1) else None
