"""What each node of a map holds, and what sets it apart."""

import numpy as np
import pandas as pd
from scipy import sparse

from glasswood.data.dataset import Dataset
from glasswood.data.encoding import level_text
from glasswood.data.schema import Schema
from glasswood.models.atlas import Space
from glasswood.models.factors import Factor, OneOf, Value
from glasswood.models.features import SOFT_LIMIT
from glasswood.models.phrases import amount, level, percent, printable, rounded

MOST_TRAITS = 3
LEAST_SHIFT = 0.25
"""In standard deviations."""
LEAST_ERRORS = 3.0
MOST_MEANS = 40


def node_means(held: sparse.sparray, values: np.ndarray) -> np.ndarray:
    """Over the known values; `values` has a row for each row of the table."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return (held @ np.where(known, values, 0)) / (held @ known.astype(float))


def outcome_columns(held: sparse.csr_array, data: Dataset) -> dict[str, np.ndarray]:
    if data.target.is_numeric:
        return {"mean_outcome": node_means(held, data.y)}
    names = [level_text(each) for each in data.target.classes]
    sizes = held.sum(axis=1)
    of_class = sparse.csr_array((np.ones(len(data)), (np.arange(len(data)), data.y)), (len(data), len(names)))
    shares = (held @ of_class).toarray() / sizes[:, None]
    labels = pd.Series(data.target.classes).to_numpy()
    by_class = {f"share_of_{names[at]}": shares[:, at] for at in data.target.ranked}
    return {"majority": labels[shares.argmax(axis=1)], "majority_share": shares.max(axis=1), **by_class}


def traits(held: sparse.csr_array, space: Space, schema: Schema, matrix: np.ndarray) -> tuple[list[str], pd.DataFrame]:
    """For each node, the columns in which it differs most from all rows; and its means of those that vary most."""
    factors = [term[0] for term in space.features.terms]
    n_rows = matrix.shape[1]
    by_row = sparse.csc_array(sparse.vstack([held, sparse.csr_array(np.ones((1, n_rows), np.int32))]))
    sums = np.zeros((by_row.shape[0], len(factors)))
    squares = np.zeros(len(factors))
    sizes = by_row.sum(axis=1)
    for rows in space.batches(np.arange(n_rows)):
        points = space.features.squashed(matrix.take(rows, axis=1))
        sums += by_row[:, rows] @ points
        squares += np.square(points).sum(axis=0)
    means = sums / sizes[:, None]
    shifts = (means[:-1] - means[-1]) / np.sqrt(np.maximum(squares / n_rows - means[-1] ** 2, 1e-12))
    # Among many columns, some differ by chance.
    errors = max(LEAST_ERRORS, np.sqrt(2 * np.log(len(factors) * len(sizes))))
    strengths = np.abs(shifts) * (np.abs(shifts) >= np.maximum(LEAST_SHIFT, errors / np.sqrt(sizes[:-1, None])))
    # Of two levels that mirror each other, the one that the node has is named.
    chosen = [_strongest(own, factors, MOST_TRAITS) for own in strengths * (1 + 1e-6 * (shifts > 0))]
    shown = sorted(_strongest(sizes[:-1] @ shifts**2 + 1e-9, factors, MOST_MEANS))
    means *= np.hypot(1, 1 / SOFT_LIMIT)  # Undoes the squashing of a 1, which makes a level's mean its share.
    for place in {*shown, *(place for own in chosen for place in own)}:
        if isinstance(factors[place], Value):
            means[:, place] = node_means(by_row, matrix[factors[place].column])
    texts = [
        "; ".join(_trait(factors[at], schema, means[node, at], means[-1, at]) for at in own)
        for node, own in enumerate(chosen)
    ]
    return texts, pd.DataFrame({_name(factors[at], schema): means[:-1, at] for at in shown})


def _strongest(strengths: np.ndarray, factors: list[Factor], most: int) -> list[int]:
    """No more than one for a column."""
    found: dict[int, int] = {}
    for place in np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)].tolist():
        found.setdefault(factors[place].column, place)
        if len(found) == most:
            break
    return list(found.values())


def _name(factor: Factor, schema: Schema, verb: str = "is") -> str:
    column = schema.columns[factor.column]
    if isinstance(factor, Value):
        return printable(column.name)
    value = level(column, factor.levels[0]) if isinstance(factor, OneOf) else "blank"
    return f"{printable(column.name)} {verb} {value}"


def _trait(factor: Factor, schema: Schema, own: float, usual: float) -> str:
    column = schema.columns[factor.column]
    name = _name(factor, schema)
    if not isinstance(factor, Value):
        if own < usual:
            name = _name(factor, schema, "is not")
            own = 1 - own
            usual = 1 - usual
        return f"{name} ({percent(round(own, 9))} against {percent(round(usual, 9))})"
    if np.isnan(own):
        return f"{name} is blank"
    if column.kind != "number":
        word = ("late", "early") if column.kind == "date" else ("high", "low")
        return f"{word[int(own < usual)]} {name} (about {amount(column, round(own))})"
    digits = next((each for each in range(3, 15) if rounded(own, each) != rounded(usual, each)), 3)
    return f"{'high' if own > usual else 'low'} {name} ({rounded(own, digits)} against {rounded(usual, digits)})"
