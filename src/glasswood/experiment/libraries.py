"""What must be known of scikit-learn, XGBoost, LightGBM and CatBoost to run a user's estimator. None is imported."""

import copy
from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from glasswood.errors import GlasswoodError

BOOSTERS = ("xgboost", "lightgbm", "catboost")
# Each holds names or positions of columns.
_LISTS_OF_COLUMNS = (
    *("cat_features", "text_features", "embedding_features", "ignored_features"),
    *("categorical_feature", "categorical_features", "interaction_constraints", "interaction_cst"),
)
# Each holds a value for every column in turn, or one for each name.
_VALUES_BY_COLUMN = ("monotone_constraints", "monotonic_cst", "feature_types", "feature_weights")
_LOG_SETTINGS = {"verbose", "verbosity", "silent", "logging_level"}


def parts_of(estimator: Any) -> list[Any]:
    """Itself, and every estimator within it."""
    return [estimator, *(each for each in estimator.get_params().values() if hasattr(each, "get_params"))]


def library_of(part: Any) -> str:
    return type(part).__module__.partition(".")[0]


def is_from(estimator: Any, library: str) -> bool:
    """Also of a subclass, and of a pipeline or a search that holds one."""
    return any(base.__module__.startswith(library) for part in parts_of(estimator) for base in type(part).__mro__)


def is_plain(estimator: Any) -> bool:
    """Whether it is known to treat all columns alike. A pipeline or a user's own class does its own preparing."""
    return all(
        library_of(part) in ("sklearn", *BOOSTERS) and not hasattr(part, "steps") for part in parts_of(estimator)
    )


def copy_of(estimator: Any) -> Any:
    """Unfitted. CatBoost copies its lists of columns, which `clone` takes for a fault."""
    try:
        return clone(estimator)
    except RuntimeError:
        if not is_from(estimator, "catboost"):
            raise
        return type(estimator)(**copy.deepcopy(estimator.get_params(deep=False)))


def ready(given: Any, seed: int) -> Any:
    """A copy that is seeded, and that neither prints nor leaves files unless the user has asked it to."""
    estimator = copy_of(given)
    unseeded = [key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None]
    estimator.set_params(**dict.fromkeys(unseeded, seed))
    for part in parts_of(estimator):
        stated = part.get_params(deep=False).keys()
        if library_of(part) in ("lightgbm", "catboost") and not stated & _LOG_SETTINGS:
            part.set_params(verbose=-1 if library_of(part) == "lightgbm" else False)
        if library_of(part) == "catboost" and not stated & {"allow_writing_files", "train_dir"}:
            part.set_params(allow_writing_files=False)
    return estimator


def picked_columns(estimator: Any) -> set[str | int]:
    """The names and positions by which its settings pick columns. Any other way of counting them shows as 0."""
    picked: set[str | int] = set()
    for part in parts_of(estimator):
        settings = part.get_params(deep=False)
        picked.update(_picked([columns for *_, columns in settings.get("transformers", ())]))
        picked.update(_picked([settings.get(name) for name in _LISTS_OF_COLUMNS]))
        for values in (settings.get(name) for name in _VALUES_BY_COLUMN):
            if values is not None:
                picked.update(_picked(values) if isinstance(values, Mapping) else [0])
    return picked - {"from_dtype", "auto", "pairwise", "no_interactions"}


def _picked(columns: Any) -> Iterator[str | int]:
    if isinstance(columns, str):
        yield columns
    elif isinstance(columns, Integral | np.bool_):
        yield int(columns)
    elif isinstance(columns, slice):
        yield from _picked([columns.start, columns.stop])
    elif pd.api.types.is_list_like(columns):
        for each in columns:
            yield from _picked(each)


def told_of_categories(estimator: Any, table: pd.DataFrame) -> None:
    """LightGBM and scikit-learn go by the columns' types. The other two must be told."""
    categories = list(table.select_dtypes("category"))
    for part in parts_of(estimator) if categories else ():
        if library_of(part) == "xgboost":
            part.set_params(enable_categorical=True)
        elif library_of(part) == "catboost":
            stated = _picked(part.get_params().get("cat_features"))
            names = [each if isinstance(each, str) else table.columns[each] for each in stated]
            # A tuple is the one kind of list that it does not copy, so that a search can clone it.
            part.set_params(cat_features=tuple(dict.fromkeys([*names, *categories])))


def weight_parameter(estimator: Any) -> str:
    """A pipeline hands the weights to its last step, and a search to its estimator."""
    if get_config()["enable_metadata_routing"] and len(parts_of(estimator)) > 1:
        return "sample_weight"
    if steps := getattr(estimator, "steps", None):
        return f"{steps[-1][0]}__{weight_parameter(steps[-1][1])}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        return weight_parameter(estimator.estimator)
    raise GlasswoodError(f"{type(estimator).__name__} takes no case weights")
