"""The column to predict, as class codes or numbers."""

from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.encoding import distinct_values, encode_levels, encode_numbers, level_text
from glasswood.data.inference import own_order
from glasswood.data.schema import Column, Label, Target
from glasswood.errors import GlasswoodError

MOST_CLASSES = 1000
MOST_WHOLE_NUMBER_CLASSES = 10


def as_series(values: Any, n_rows: int, name: str) -> pd.Series:
    """One value for each row, by position. `name` serves where the values carry none."""
    if not isinstance(values, pd.Series):
        array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
        if array.ndim != 1:
            raise GlasswoodError(
                f"{name} should be a 1d array with one value for each row, not of shape {array.shape}."
            )
        own_name = getattr(values, "name", None)
        values = pd.Series(
            values if isinstance(values, pd.Categorical) else array,
            name=own_name if isinstance(own_name, str) else None,
        ).infer_objects()
    if len(values) != n_rows:
        raise GlasswoodError(f"The table has {n_rows:,} rows but {name} has {len(values):,}. Give one for each row.")
    return values if values.name else values.rename(name)


def blank_cells(values: pd.Series) -> np.ndarray:
    blank = values.isna().to_numpy()
    return blank if values.dtype.kind != "O" else blank | (values.astype(str).str.strip() == "").to_numpy()


def infer_task(values: pd.Series) -> str:
    """Words, two values, or a few whole numbers that repeat are classes; other numbers are an amount."""
    values = values.infer_objects()
    if values.dtype.kind not in "fium":
        return "classification"
    known = encode_numbers(values.dropna())
    distinct = np.unique(known)
    few = len(distinct) <= min(MOST_WHOLE_NUMBER_CLASSES, len(known) / 2) and (distinct % 1 == 0).all()
    return "classification" if len(distinct) == 2 or few else "regression"


def encode_target(values: pd.Series, task: str, kind: Any = None) -> tuple[Target, np.ndarray]:
    """`kind` is the target's stated kind, or its levels from the lowest."""
    name = str(values.name)
    if task == "regression":
        numbers = encode_numbers(values)
        _refuse_blanks(name, np.isnan(numbers))
        return Target(name), numbers.copy()  # A model may keep these, and the caller may change theirs.

    if values.infer_objects().dtype.kind == "f":
        encode_numbers(values)  # Refuses infinity.
    codes, distinct = distinct_values(values)
    labels = _plain_labels(distinct)
    _refuse_blanks(name, np.array([*(not str(label).strip() for label in labels), True])[codes])
    if len(labels) > 2 and any(isinstance(label, float) and not label.is_integer() for label in labels):
        raise GlasswoodError(f'The target {name!r} is continuous, not classes. Use task="regression".')
    if len(labels) > MOST_CLASSES:
        raise GlasswoodError(
            f"The target {name!r} has {len(labels):,} classes, such as {labels[0]!r}; the limit is {MOST_CLASSES:,}. "
            "Check that it is the right column, or merge the rare classes."
        )
    classes = tuple(sorted(set(labels)))
    position = {label: index for index, label in enumerate(classes)}
    return Target(name, classes, _order(values, classes, kind)), np.array([position[label] for label in labels])[codes]


def stated_order(values: pd.Series, kind: Any) -> Any:
    """The levels from the lowest; "ordered" for numbers that go by size; or None."""
    if not (kind is None or isinstance(kind, str)):
        return kind
    if kind in (None, "ordered") and isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.categories.tolist() if kind or values.dtype.ordered else None
    return kind if kind == "ordered" else None


def ordered_target(name: str, classes: tuple[Label, ...], order: Any) -> Target:
    """Of a stream, whose classes so far may be any few of the stated order's."""
    if order is None:
        return Target(name, classes)
    levels = own_order(pd.Series(classes, name=name)) if isinstance(order, str) else order
    return Target(name, classes, _ranked(name, classes, levels))


def _ranked(name: str, classes: tuple[Label, ...], given: Any) -> tuple[int, ...]:
    levels = tuple(map(level_text, given))
    texts = [level_text(label) for label in classes]
    if len(set(levels)) < len(levels):
        raise GlasswoodError(f"The order of {name!r} lists a level twice: {' < '.join(levels)}. List each once.")
    ranks = encode_levels(np.arange(len(texts)), texts, Column(name, "ordered", levels))
    return tuple(np.argsort(ranks, kind="stable")[: np.count_nonzero(~np.isnan(ranks))].tolist())


def _order(values: pd.Series, classes: tuple[Label, ...], kind: Any) -> tuple[int, ...]:
    """Classes stay sorted, as scikit-learn's scorers assume, so the order is kept beside them."""
    if (kind := stated_order(values, kind)) is None:
        return ()
    levels = tuple(map(level_text, own_order(values) if isinstance(kind, str) else kind))
    order = _ranked(str(values.name), classes, levels)
    texts = [level_text(label) for label in classes]
    if len(order) < min(2, len(classes)):
        raise GlasswoodError(
            f"The order {' < '.join(levels)} names fewer than two of the values of {values.name!r}, which include "
            f"{', '.join(map(repr, texts[:8]))}. List its levels from lowest to highest."
        )
    return order


def _plain_labels(labels: list[Any]) -> list[Label]:
    plain = [label.item() if isinstance(label, np.generic) else label for label in labels]
    types = set(map(type, plain))
    return plain if types <= {int, float} or types in ({str}, {bool}) else [level_text(label) for label in plain]


def _refuse_blanks(name: str, blank: np.ndarray) -> None:
    if blank.any():
        raise GlasswoodError(
            f"The target {name!r} is blank (NaN) in row {np.argmax(blank) + 1}. Leave out the rows without a target."
        )
