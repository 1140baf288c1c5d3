"""The table that a user's own estimator gets. Only one that treats all columns alike ever gets it in another form."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError
from glasswood.experiment.libraries import is_from, is_plain, picked_columns
from glasswood.experiment.preparation import Prepared
from glasswood.learners.design import learn_features
from glasswood.models.phrases import named

# LightGBM or XGBoost refuses each of these in a name.
_REFUSED_IN_NAMES = re.compile(r'[][{}<>,:"]')
_BLANK_LEVEL = ""
_FORMS = {
    "typed": "refused the table as it is, and got the same columns with words as categories and dates as days",
    "encoded": "refused the table as it is, and got scaled numbers, with a column for each level and blanks filled",
}


@dataclass(frozen=True, eq=False)
class Feeding:
    form: Literal["own", "typed", "encoded"] = "own"
    restored: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Columns that no learner of ours reads, but that this one's settings name or count."""
    order: tuple[str, ...] = ()
    """For an estimator that counts columns: all that it must get, in the table's order."""

    @property
    def remark(self) -> str:
        remarks = [_FORMS[self.form]] if self.form in _FORMS else []
        if len(self.restored.columns):
            remarks.append(f"also got {named(list(self.restored))}, since its settings pick columns")
        return ", and ".join(remarks)


def choices_for(estimator: Any, prepared: Prepared) -> list[Feeding]:
    """In the order in which to try them."""
    data = prepared.data
    picked = picked_columns(estimator)
    counts_columns = any(isinstance(each, int) for each in picked)
    offered = {column.name for column in data.schema.given} | ({prepared.time} if prepared.is_time_found else set())
    names = [name for name in prepared.whole if name in offered]
    restored = [name for name in names if name not in prepared.frame and (counts_columns or name in picked)]
    is_as_given = counts_columns and not data.hidden and len(data.schema.given) == len(data.schema.columns)
    own = Feeding("own", prepared.whole[restored], tuple(names) if is_as_given else ())
    if counts_columns and not is_as_given:
        return [Feeding(order=tuple(names))]
    if not is_plain(estimator) or (not restored and _is_bare_numbers(prepared.frame)):
        return [own]
    typed = [] if data.open_texts else [replace(own, form="typed")]
    return [own, *typed] if picked else [own, *typed, Feeding("encoded")]


def inputs_of(feeding: Feeding, prepared: Prepared, train: Dataset, estimator: Any) -> Callable[[np.ndarray], Any]:
    """From rows of the prepared table to what the estimator takes. Whatever is learned is learned from `train`."""
    if feeding.form == "encoded":
        worded = train.with_words()
        features = learn_features(worded, reference_level=False)
        return lambda rows: features.scaled(prepared.data.matrix_for(worded.schema, rows))

    columns = {
        index: column
        for index, column in enumerate(train.schema.columns)
        if index not in train.hidden and column.kind != "identifier"
    }
    names = [*(column.name for column in columns.values()), *feeding.restored]
    if feeding.order and set(names) != set(feeding.order):
        raise GlasswoodError("it picks columns by position, so it cannot be given selected or computed ones")
    is_typed = feeding.form == "typed"
    wants_filled_levels = is_typed and is_from(estimator, "catboost")
    made = {index: column for index, column in columns.items() if is_typed or column.name not in prepared.frame}

    def inputs(rows: np.ndarray) -> pd.DataFrame:
        table = prepared.frame.take(rows)
        matrix = prepared.data.matrix_for(train.schema, rows) if made else np.empty(0)
        cells: dict[str, Any] = {
            column.name: _levels(matrix[index], column.levels) if column.has_levels else matrix[index]
            for index, column in made.items()
        }
        for name, values in feeding.restored.items():
            cells[name] = (_typed(values) if is_typed else values).array.take(rows)
        if cells:
            table = pd.concat(
                [table.drop(columns=list(cells), errors="ignore"), pd.DataFrame(cells, table.index)], axis=1
            )
        table = table[list(feeding.order or names)]
        if wants_filled_levels:
            return _with_filled_levels(table)
        return _with_plain_names(table) if is_typed else table

    return inputs


def _is_bare_numbers(frame: pd.DataFrame) -> bool:
    """Which every estimator takes, so that no trial is needed."""
    are_numbers = all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in frame.dtypes)
    return are_numbers and not frame.isna().any(axis=None) and not any(map(_REFUSED_IN_NAMES.search, frame))


def _levels(codes: np.ndarray, levels: tuple[str, ...]) -> pd.Categorical:
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), list(levels))


def _typed(values: pd.Series) -> pd.Series:
    if values.dtype.kind == "M":
        return (values - values.min()).dt.total_seconds() / 86_400
    return values.astype("category") if values.dtype.kind == "O" else values


def _with_filled_levels(table: pd.DataFrame) -> pd.DataFrame:
    """CatBoost takes no blank in a category."""
    for name, values in table.select_dtypes("category").items():
        if _BLANK_LEVEL not in values.cat.categories:
            table[name] = values.cat.add_categories(_BLANK_LEVEL).fillna(_BLANK_LEVEL)
    return table


def _with_plain_names(table: pd.DataFrame) -> pd.DataFrame:
    """The position keeps apart two names that differ only in such marks."""
    names = {
        name: f"{_REFUSED_IN_NAMES.sub('_', name)}_{position}"
        for position, name in enumerate(table)
        if _REFUSED_IN_NAMES.search(name)
    }
    return table.rename(columns=names)
