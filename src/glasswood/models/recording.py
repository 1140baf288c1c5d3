"""Giving a fitted model its record."""

import inspect
import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from glasswood.data.dataset import Dataset
from glasswood.data.history import history_of
from glasswood.models.model import Model
from glasswood.models.record import Record
from glasswood.models.rules import RuleList
from glasswood.models.settings_text import as_keywords
from glasswood.models.summaries import Watched, of_scores, sampled_rows, summarise_columns
from glasswood.models.tree import Tree
from glasswood.version import __version__

ROWS_PER_UNIT_OF_SIZE = 5


def recorded(model: Model, data: Dataset, learner: Any, table: Any = None) -> Model:
    """With what any fit knows. It reads a sample of the rows, whatever their number."""
    settings, score = learner.get_params(deep=False), None
    if _spreads_new_rows_alike(model, len(data)):
        score = of_scores(model.dataset_outputs(data, sampled_rows(len(data))), model.decision.positive)
    seed, columns = settings.get("random_state"), watched(model)
    columns.count_only(common := columns.common_words(data, model.schema))
    record = Record(
        __version__,
        n_rows=len(data),
        seed=int(seed) if isinstance(seed, Integral) else None,
        learner_settings={name: as_python(value) for name, value in settings.items()},
        left_out={column.name: "an identifier" for column in data.schema.given if column.kind == "identifier"},
        as_number=history_of(table).as_number,
        columns=summarise_columns(data, model.schema, columns),
        counted_words=common,
        score=score,
    )
    return replace(model, record=record)


def watched(model: Model) -> Watched:
    return Watched(model.schema, model.inputs, model.form.columns)


def _spreads_new_rows_alike(model: Model, n_rows: int) -> bool:
    """A flexible model is surer of its training rows than of any others, which would pass for drift."""
    form = model.form
    has_fixed_answers = isinstance(form, RuleList) or (isinstance(form, Tree) and not form.leaf_models)
    return has_fixed_answers or (form.readable and form.size * ROWS_PER_UNIT_OF_SIZE <= n_rows)


def as_python(value: Any) -> str:
    """Source text for a setting. What has none, such as a function, is named, and never by its address."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{as_python(key)}: {as_python(each)}" for key, each in value.items()) + "}"
    if isinstance(value, type) or inspect.isroutine(value):
        return value.__name__
    if hasattr(value, "get_params"):
        home = "gw." * type(value).__module__.startswith("glasswood.")
        return f"{home}{type(value).__name__}({as_keywords(changed(type(value), value.get_params(deep=False)))})"
    if pd.api.types.is_list_like(value):
        items = sorted(map(as_python, value)) if isinstance(value, set | frozenset) else list(map(as_python, value))
        return f"({', '.join(items)}{',' * (len(items) == 1)})" if isinstance(value, tuple) else f"[{', '.join(items)}]"
    return type(value).__name__


def changed(function: Any, given: Mapping[str, Any]) -> dict[str, str]:
    """Those of a call's arguments that differ from their defaults, as Python."""
    defaults = {name: as_python(each.default) for name, each in inspect.signature(function).parameters.items()}
    return {name: text for name, value in given.items() if (text := as_python(value)) != defaults.get(name)}
