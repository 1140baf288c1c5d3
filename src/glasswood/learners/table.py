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
    classifier: str | None
    regressor: str | None = None
    is_default: bool = True
    """Whether `compare` runs it unasked."""

    def class_name(self, task: str) -> str | None:
        return self.classifier if task == "classification" else self.regressor

    @property
    def grid(self) -> dict[str, tuple[Any, ...]]:
        """The settings that tuning tries by default, in every combination."""
        return _GRIDS.get(self.key, {})


_ENTRIES = (
    Entry("baseline", "Class shares or mean", True, "baseline", "BaselineClassifier", "BaselineRegressor"),
    Entry("linear", "Linear model", True, "linear", "LinearClassifier", "LinearRegressor"),
    Entry("lda", "Linear discriminant", True, "lda", "LDAClassifier"),
    Entry("naive_bayes", "Naive Bayes", True, "naive_bayes", "NaiveBayesClassifier"),
    Entry("c45", "C4.5 decision tree", True, "trees.c45", "C45Classifier"),
    Entry("cart", "CART decision tree", True, "trees.cart", "CARTClassifier", "CARTRegressor"),
    Entry("part", "PART rule list", True, "part", "PARTClassifier", is_default=False),
    Entry("simple_logistic", "Sparse logistic model", True, "simple_logistic", "SimpleLogisticClassifier"),
    Entry("m5", "M5 model tree", True, "hybrids.m5", None, "M5Regressor"),
    Entry("lmt", "Logistic model tree", True, "hybrids.lmt", "LMTClassifier", is_default=False),
    Entry("ft", "Functional tree", True, "hybrids.functional", "FTClassifier", is_default=False),
    Entry("nbtree", "Naive Bayes tree", True, "hybrids.nbtree", "NBTreeClassifier", is_default=False),
    Entry(
        "perceptron_tree", "Perceptron tree", True, "hybrids.perceptron", "PerceptronTreeClassifier", is_default=False
    ),
    Entry("tan", "Tree-augmented naive Bayes", True, "tan", "TANClassifier", is_default=False),
    Entry(
        "linear_svm",
        "Linear support vector machine",
        True,
        "linear_svm",
        "LinearSVMClassifier",
        "LinearSVMRegressor",
        is_default=False,
    ),
    Entry("hoeffding", "Hoeffding tree", True, "hoeffding.learner", "HoeffdingClassifier", is_default=False),
    Entry("scorecard", "Scorecard", True, "scorecard.learner", "ScorecardClassifier", "ScorecardRegressor"),
    Entry("knn", "Nearest neighbours", False, "knn", "KNNClassifier", "KNNRegressor"),
    Entry("svm", "Support vector machine", False, "svm", "SVMClassifier", "SVMRegressor"),
    Entry("mlp", "Neural network", False, "mlp", "MLPClassifier", "MLPRegressor"),
    Entry("forest", "Random forest", False, "ensembles.forest", "ForestClassifier", "ForestRegressor"),
    Entry("boosting", "Gradient boosting", False, "ensembles.boosting", "BoostingClassifier", "BoostingRegressor"),
    Entry("rbf", "Radial basis function network", False, "rbf", "RBFClassifier", "RBFRegressor", is_default=False),
    Entry("online_bagging", "Online bagging", False, "hoeffding.learner", "OnlineBaggingClassifier", is_default=False),
    Entry("mcs", "Model class selection", False, "hybrids.mcs", "MCSClassifier", is_default=False),
    Entry("meta_tree", "Meta decision tree", False, "stacking", "MetaTreeClassifier", is_default=False),
    Entry("stacking", "Stacking", False, "stacking", "StackingClassifier", "StackingRegressor", is_default=False),
    Entry("mapper", "Local models", False, "mapper.learner", "MapperClassifier", "MapperRegressor", is_default=False),
)
LEARNERS = {entry.key: entry for entry in _ENTRIES}

# Each runs from the plainest model to the freest, since a tie goes to the first.
_GRIDS: dict[str, dict[str, tuple[Any, ...]]] = {
    "naive_bayes": {"smoothing": (4.0, 1.0, 0.25)},
    "c45": {"confidence": (0.05, 0.25), "min_leaf": (25, 8, 2)},
    "cart": {"min_leaf": (30, 10, 3)},
    "part": {"confidence": (0.05, 0.25), "min_leaf": (20, 5)},
    "simple_logistic": {"max_size": (10, 30, None)},
    "m5": {"smoothing": (60, 15, 4)},
    "lmt": {"min_leaf": (30, 5)},
    "ft": {"min_leaf": (30, 8)},
    "nbtree": {"min_split": (120, 30)},
    "perceptron_tree": {"min_leaf": (40, 10)},
    "tan": {"smoothing": (40.0, 10.0, 2.5)},
    "linear_svm": {"cost": (0.25, 0.5, 1.0), "loss": ("L1", "L2")},
    "hoeffding": {"leaves": ("adaptive_bayes", "perceptron")},
    "scorecard": {"max_size": (20, 60)},
    "knn": {"k": (45, 15, 5, 1)},
    "svm": {"cost": (1.0, 8.0), "sharpness": (0.25, 1.0, 4.0)},
    "mlp": {"hidden": (16, 64), "penalty": (1.0, 0.01)},
    "forest": {"min_leaf": (5, 1)},
    "boosting": {"max_leaves": (4, 16, 64)},
    "rbf": {"sharpness": (0.15, 0.5, 1.5)},
    "mcs": {"min_leaf": (45, 15)},
    "mapper": {"intervals": (2, 4, 8)},
}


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
    if name is None and task == "classification":
        raise GlasswoodError(
            f"{key} predicts numbers only. For a numeric target, give --task regression (Python: task=)."
        )
    if name is None:
        able = ", ".join(each.key for each in _ENTRIES if each.regressor)
        raise GlasswoodError(f"{key} predicts classes only. For a numeric target use one of: {able}.")
    return getattr(import_module(f"glasswood.learners.{found.module}"), name)(**parameters)


def class_homes() -> dict[str, str]:
    """The module of each named learner class."""
    return {name: f"learners.{each.module}" for each in _ENTRIES for name in (each.classifier, each.regressor) if name}
