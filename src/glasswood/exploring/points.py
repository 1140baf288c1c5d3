"""A table as points, for the methods that measure distances between rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list
from glasswood.data.dataset import Dataset, build_dataset
from glasswood.data.frames import require_columns
from glasswood.data.inference import Kinds
from glasswood.errors import GlasswoodError
from glasswood.learners.design import learn_features
from glasswood.models.features import Features


def unlabelled(frame: pd.DataFrame, *, kinds: Kinds | None = None, exclude: str | Sequence[str] = ()) -> Dataset:
    """Every row of a tidy frame, in order, and every column but those excluded. Its `y` is all zeros."""
    kinds = kinds or {}
    excluded = as_list(exclude)
    require_columns(frame, excluded, "to leave out")
    require_columns(frame, list(kinds), "given a kind")
    inputs = frame.drop(columns=excluded)
    stated = {name: kind for name, kind in kinds.items() if name in inputs}
    return build_dataset(inputs, np.zeros(len(inputs)), "regression", kinds=stated, counters=True)


def features_of(data: Dataset) -> Features:
    """Numbers in standard deviations, and each level, or a blank, as 0 or 1. No level is set apart as a reference."""
    if not len(data.usable):
        raise GlasswoodError(
            "No column of numbers, dates or categories varies, so the rows cannot be told apart. "
            "To use a column that was read as text or an identifier, state its kind with --kind (Python: kinds=)."
        )
    return learn_features(data, reference_level=False)


def points_of(data: Dataset) -> tuple[Features, np.ndarray]:
    """The features, and a point for each row, with outliers drawn in so that none swamps a distance."""
    features = features_of(data)
    return features, np.ascontiguousarray(features.squashed(data.matrix))
