"""Rows and the distances between them, measured from a table's columns or given as a matrix."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import is_valid_y, squareform
from sklearn.decomposition import PCA

from glasswood.common.arguments import require_choice
from glasswood.data.dataset import Dataset
from glasswood.data.encoding import encode_numbers, level_text
from glasswood.data.folds import sampled
from glasswood.data.inference import Kinds
from glasswood.data.intake import take_in
from glasswood.errors import GlasswoodError
from glasswood.exploring.points import features_of
from glasswood.models.factors import Blank, OneOf, Value
from glasswood.models.features import Features
from glasswood.models.phrases import named

SCALES = {
    "soft": "numbers are in standard deviations, with outliers drawn in",
    "standard": "numbers are in standard deviations",
    "none": "numbers are in their own units",
}
FEWEST_ROWS = 3
MOST_COMPONENTS = 50
BLOCK_CELLS = 2_000_000
COMPONENT_CELLS = 20_000_000
ROUNDING = 1e-13
"""A squared distance under this share of the points' squared lengths is an error of rounding."""

Ruler = Callable[[np.ndarray], np.ndarray]
"""From rows to their distances from some fixed rows."""


def blocks(items: np.ndarray, cells_each: int) -> Iterator[np.ndarray]:
    step = max(BLOCK_CELLS // max(cells_each, 1), 1)
    return (items[start : start + step] for start in range(0, len(items), step))


def prepared_frame(table: Any, kinds: Kinds | None) -> tuple[pd.DataFrame, list[str]]:
    """Also the notes on how it was read. A flat array is taken for SciPy's condensed distances."""
    if isinstance(table, np.ndarray) and is_valid_y(table):
        table = squareform(table)
    intake = take_in(table, kinds)
    if intake.frame.empty:
        raise GlasswoodError("The table has no rows or no columns, so there is nothing to explore.")
    return intake.frame, intake.notes


class Cloud:
    """A table's rows as points. They are made a block at a time, since all of them may not fit in memory."""

    def __init__(self, data: Dataset, index: pd.Index, scale: str, seed: int) -> None:
        require_choice("scale", scale, SCALES)
        features = features_of(data)
        self.features = Features(features.terms, np.ones(len(features))) if scale == "none" else features
        self.data = data
        self.index = index
        self.scale = scale
        self.seed = seed
        self.width = max(len(features), len(data.matrix))
        self.component_rows = sampled(len(data), max(COMPONENT_CELLS // self.width, 500), seed)

    def points(self, rows: np.ndarray) -> np.ndarray:
        encode = self.features.squashed if self.scale == "soft" else self.features.scaled
        return np.concatenate([encode(self.data.matrix.take(block, axis=1)) for block in blocks(rows, self.width)])

    def ruler(self, others: np.ndarray) -> Ruler:
        fixed = self.points(others)
        fixed_squares = np.einsum("ij,ij->i", fixed, fixed)

        def measure(rows: np.ndarray) -> np.ndarray:
            points = fixed if rows is others else self.points(rows)
            lengths = np.einsum("ij,ij->i", points, points)[:, None] + fixed_squares
            squares = lengths - 2 * (points @ fixed.T)
            squares[squares < ROUNDING * lengths] = 0
            return np.sqrt(squares, out=squares)

        return measure

    @cached_property
    def pca(self) -> PCA:
        points = self.points(self.component_rows)
        n_rows, n_terms = points.shape
        if not np.ptp(points, axis=0).any():
            raise GlasswoodError(f"The {n_rows:,} rows that were sampled are all alike. Drop the duplicate rows first.")
        solver = "full" if n_rows <= 500 else "covariance_eigh" if n_terms <= 1000 else "randomized"
        n_components = min(MOST_COMPONENTS, n_rows - 1, n_terms)
        return PCA(n_components, copy=False, svd_solver=solver, random_state=self.seed).fit(points)

    def components(self, rows: np.ndarray) -> np.ndarray:
        return np.concatenate([self.pca.transform(self.points(block)) for block in blocks(rows, self.width)])

    @property
    def term_names(self) -> list[str]:
        names = []
        for (factor,) in self.features.terms:
            column = self.data.schema.columns[factor.column]
            ending = f" is {column.levels[factor.levels[0]]}" if isinstance(factor, OneOf) else ""
            names.append(column.name + (" is blank" if isinstance(factor, Blank) else ending))
        return names

    @property
    def notes(self) -> list[str]:
        kinds = {type(factor) for (factor,) in self.features.terms}
        parts = [SCALES[self.scale]] if Value in kinds else []
        parts += ["a level counts as 0 or 1"] if OneOf in kinds else []
        parts += ["a blank is taken as typical, and marked by a 1"] if Blank in kinds else []
        used = self.features.columns | self.data.hidden
        unused = [name for index, name in enumerate(self.data.schema.names) if index not in used]
        left_out = [f"Left out of distances, as text, identifiers or constants: {named(unused)}."] if unused else []
        return [f"In distances between rows, {'; '.join(parts)}.", *left_out]


@dataclass(frozen=True)
class Distances:
    matrix: np.ndarray
    index: pd.Index
    notes = ("The table holds the distances between its rows.",)

    @property
    def width(self) -> int:
        return len(self.matrix)

    def ruler(self, others: np.ndarray) -> Ruler:
        return lambda rows: self.matrix[np.ix_(rows, others)]


DistanceSpace = Cloud | Distances


def among(space: DistanceSpace, rows: np.ndarray) -> np.ndarray:
    """The distance between each two of the rows."""
    square = space.ruler(rows)(rows)
    square = np.minimum(square, square.T)
    np.fill_diagonal(square, 0)
    return square


def given_distances(frame: pd.DataFrame, stated: bool | None) -> Distances | None:
    """Where nothing is `stated`, a table is taken for distances if it is a valid matrix of them."""
    if stated is not None:
        return _read_distances(frame) if stated else None
    try:
        return _read_distances(frame)
    except GlasswoodError:
        return None


def _read_distances(frame: pd.DataFrame) -> Distances:
    n_rows, n_columns = frame.shape
    if n_rows < FEWEST_ROWS or n_columns - n_rows not in (0, 1):
        raise GlasswoodError(
            f"A table of distances has {FEWEST_ROWS} or more rows and a column for each, perhaps after a column of "
            f"names. This one is {n_rows:,} by {n_columns:,}. Leave out any other columns with --exclude."
        )
    index = frame.index
    if n_columns > n_rows:
        index = pd.Index(frame.iloc[:, 0].map(level_text), name=frame.columns[0])
        frame = frame.iloc[:, 1:]
    elif isinstance(index, pd.RangeIndex) and list(frame.columns[:2]) not in (["x0", "x1"], ["0", "1"]):
        index = frame.columns
    if sorted(names := [level_text(name) for name in index]) == sorted(frame.columns):
        frame = frame[names]
    matrix = np.column_stack([encode_numbers(values) for _, values in frame.items()])
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    slack = 1e-6 * np.abs(np.nan_to_num(matrix)).max()
    for wrong, remedy in (
        (np.isnan(matrix), "Give each distance in at least one direction."),
        (np.diag(np.abs(matrix.diagonal()) > slack), "It should be 0. Turn similarities into distances first."),
        (matrix < -slack, "A distance cannot be negative."),
        (np.abs(matrix - matrix.T) > slack, "The way back differs. Give both the same value, such as their mean."),
    ):
        if wrong.any():
            row, column = divmod(int(wrong.argmax()), n_rows)
            held = "blank" if np.isnan(matrix[row, column]) else level_text(matrix[row, column])
            raise GlasswoodError(f"The distance from {names[row]!r} to {frame.columns[column]!r} is {held}. {remedy}")
    if not slack:
        raise GlasswoodError("Every distance is 0, so there is nothing to draw. Check that it is the right table.")
    np.fill_diagonal(matrix, 0)
    return Distances(np.maximum((matrix + matrix.T) / 2, 0), index)
