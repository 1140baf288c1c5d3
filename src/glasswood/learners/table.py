"""The learner table, which feeds `compare`, the command line and the docs. Importing it loads no learner."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from glasswood.errors import GlasswoodError, suggest

if TYPE_CHECKING:
    from glasswood.learners.base import Learner

TASKS = ("classification", "regression")


@dataclass(frozen=True)
class Entry:
    key: str
    title: str
    readable: bool
    module: str
    classifier: str
    regressor: str | None = None
    is_default: bool = True
    """Whether `compare` runs it unasked."""

    def class_name(self, task: str) -> str | None:
        return self.classifier if task == "classification" else self.regressor


_ENTRIES = (
    Entry("baseline", "Class shares or mean", True, "baseline", "BaselineClassifier", "BaselineRegressor"),
    Entry("linear", "Linear model", True, "linear", "LinearClassifier", "LinearRegressor"),
    Entry("lda", "Linear discriminant", True, "lda", "LDAClassifier"),
    Entry("naive_bayes", "Naive Bayes", True, "naive_bayes", "NaiveBayesClassifier"),
    Entry("c45", "C4.5 decision tree", True, "trees.c45", "C45Classifier"),
    Entry("cart", "CART decision tree", True, "trees.cart", "CARTClassifier", "CARTRegressor"),
    Entry("scorecard", "Scorecard", True, "scorecard.learner", "ScorecardClassifier", "ScorecardRegressor"),
    Entry("knn", "Nearest neighbours", False, "knn", "KNNClassifier", "KNNRegressor"),
    Entry("svm", "Support vector machine", False, "svm", "SVMClassifier", "SVMRegressor"),
    Entry("mlp", "Neural network", False, "mlp", "MLPClassifier", "MLPRegressor"),
    Entry("forest", "Random forest", False, "ensembles.forest", "ForestClassifier", "ForestRegressor"),
    Entry("boosting", "Gradient boosting", False, "ensembles.boosting", "BoostingClassifier", "BoostingRegressor"),
)
LEARNERS = {entry.key: entry for entry in _ENTRIES}


def entry(key: str) -> Entry:
    if key not in LEARNERS:
        raise GlasswoodError(f"There is no learner {key!r}. {suggest(key, LEARNERS)}")
    return LEARNERS[key]


def learner(key: str, task: str = "classification", **parameters: Any) -> "Learner":
    """An unfitted learner. Pass `task="regression"` for a numeric target."""
    if task not in TASKS:
        raise GlasswoodError(f"There is no task {task!r}. {suggest(task, TASKS)}")
    found = entry(key)
    name = found.class_name(task)
    if name is None:
        able = ", ".join(each.key for each in _ENTRIES if each.regressor)
        raise GlasswoodError(f"{key} predicts classes only. For a numeric target use one of: {able}.")
    return getattr(import_module(f"glasswood.learners.{found.module}"), name)(**parameters)


def class_homes() -> dict[str, str]:
    """The module of each named learner class."""
    return {name: f"learners.{each.module}" for each in _ENTRIES for name in (each.classifier, each.regressor) if name}
