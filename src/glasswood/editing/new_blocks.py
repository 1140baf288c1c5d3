"""Bands for a column that an analyst names without any. They come from its values alone, never from the outcomes."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replaced

from glasswood.data.dataset import Dataset
from glasswood.data.far_values import find_codes
from glasswood.learners.scorecard.axes import learn_axes
from glasswood.models import phrases
from glasswood.models.axes import Row
from glasswood.models.row_labels import row_labels

CUT_SHARES = np.array([0.2, 0.4, 0.6, 0.8])
MOST_LEVELS = 12


def proposed_bands(data: Dataset, index: int) -> list[str]:
    own = data.only(index)
    column = own.schema.columns[0]
    cells = own.matrix[0]
    blank = ["blank"] if np.isnan(cells).any() else []
    if column.has_levels:
        counts = np.bincount(cells[~np.isnan(cells)].astype(np.intp), minlength=len(column.levels))
        kept = range(len(counts)) if column.kind == "ordered" else np.argsort(-counts, kind="stable")[:MOST_LEVELS]
        rest = ["any other"] if len(kept) < len(counts) else []
        return [phrases.level(column, position) for position in kept] + rest + blank
    if column.kind == "number":
        column = replaced(column, codes=find_codes(cells))
    (axis,) = learn_axes(replace(own, schema=replaced(own.schema, columns=(column,))), np.array([0]))
    cuts = np.unique(axis.edges[axis.round_edges(CUT_SHARES, axis.cuts)]).tolist() if len(axis.cuts) else []
    rows = [Row("band", low=low, high=high) for low, high in zip([-np.inf, *cuts], [*cuts, np.inf], strict=True)]
    rows += [Row("code", low=code, high=code) for code in column.codes]
    return row_labels(column, rows, None, other_is_zero=True) + blank
