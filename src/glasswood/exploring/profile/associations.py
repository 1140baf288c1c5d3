"""How strongly columns of any kinds go with each other and with a target."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Column
from glasswood.exploring.embeddings.spaces import blocks
from glasswood.exploring.profile.profiles import BLANK, pooled_levels, span_text

MOST_LEVELS = 50
MOST_BANDS = 10
PLOTTED_CLASSES = 8
FEWEST_PAIRED = 10
"""Where blanks leave a pair fewer rows than this, chance would often make it the closest."""
SHUFFLES = 19
"""By chance, the true order of the target beats this many shuffles one time in twenty."""


class Outcome(NamedTuple):
    """The target. It has levels if it is to be read as classes."""

    column: Column
    cells: np.ndarray


def association_tables(data: Dataset, columns: list[int], rows: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The matrix, and its pairs from the strongest. Each pair uses the rows that have both values."""
    own = [data.schema.columns[index] for index in columns]
    cells = data.matrix[np.ix_(np.array(columns), rows)]
    codes = {
        place: pooled_levels(each, cells[place], MOST_LEVELS)[0]
        for place, each in enumerate(own)
        if each.kind == "category"
    }
    amounts = [place for place in range(len(own)) if place not in codes]
    ranked = pd.DataFrame(cells[amounts].T).rank()
    matrix = np.eye(len(own))
    ranks = ranked.to_numpy().T
    matrix[np.ix_(amounts, amounts)] = ranked.corr()
    for place, levels in codes.items():
        matrix[place, amounts] = matrix[amounts, place] = [_correlation_ratio(levels, each) for each in ranks]
    for one, other in combinations(codes, 2):
        matrix[one, other] = matrix[other, one] = _cramers_v(codes[one], codes[other])

    names = [each.name for each in own]
    known = (~np.isnan(cells)).astype(float)
    shared = known @ known.T
    measures = ("spearman", "correlation_ratio", "cramers_v")
    matrix[shared < min(FEWEST_PAIRED, len(rows))] = np.nan
    np.fill_diagonal(matrix, 1)
    pairs = [
        (
            names[one],
            names[other],
            matrix[one, other],
            measures[(one in codes) + (other in codes)],
            int(shared[one, other]),
        )
        for one, other in combinations(range(len(own)), 2)
        if not np.isnan(matrix[one, other])
    ]
    pairs.sort(key=lambda pair: -abs(pair[2]))
    listed = pd.DataFrame(pairs, columns=["column", "other", "association", "measure", "rows"])
    return pd.DataFrame(matrix, pd.Index(names, name="column"), names), listed.set_index(["column", "other"])


def _adjusted(share: np.ndarray, n_rows: int, n_groups: np.ndarray | int) -> np.ndarray:
    """The root of a share of variance, less what so many groups would explain by chance."""
    spare = n_rows - n_groups
    return np.sqrt(np.clip(1 - (1 - share) * (n_rows - 1) / np.maximum(spare, 1), 0, 1)) * (spare > 0)


def _correlation_ratio(codes: np.ndarray, values: np.ndarray) -> float:
    both = (codes >= 0) & ~np.isnan(values)
    codes = codes[both]
    values = values[both]
    if not len(values) or not np.ptp(values) or not np.ptp(codes):
        return np.nan
    values = values - values.mean()
    counts = np.bincount(codes)
    between = (np.square(np.bincount(codes, values)) / np.maximum(counts, 1)).sum()
    return float(_adjusted(between / (values @ values), len(values), int(np.count_nonzero(counts))))


def _cramers_v(one: np.ndarray, other: np.ndarray) -> float:
    """With Bergsma's (2013) correction for bias."""
    width = MOST_LEVELS + 1
    counts = np.bincount((one + 1) * width + other + 1, minlength=width**2).reshape(width, width)[1:, 1:]
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    n_rows = counts.sum()
    freedom = np.array(counts.shape) - 1
    if freedom.min() < 1 or freedom.max() >= n_rows - 1:
        return np.nan
    phi = (np.square(counts) / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    return float(
        np.sqrt(np.clip((phi - freedom.prod() / (n_rows - 1)) / (freedom - freedom**2 / (n_rows - 1)).min(), 0, 1))
    )


def _bands(cells: np.ndarray) -> np.ndarray:
    """For each row of numbers, codes for bands of about equal counts, or -1 for a blank. Ties share a band."""
    n_bands = int(np.clip(np.sqrt(cells.shape[1]) / 2, 2, MOST_BANDS))
    ranks = pd.DataFrame(cells.T).rank().to_numpy().T
    n_known = np.maximum((~np.isnan(cells)).sum(axis=1, keepdims=True), 1)
    return np.nan_to_num((ranks - 0.5) / n_known * n_bands, nan=-1).astype(np.intp)


def related_columns(data: Dataset, outcome: Outcome, rows: np.ndarray, seed: int) -> pd.DataFrame:
    """Each column's strength: the root of the share of the target's variance that its bands or levels explain.

    Bands find a rise and fall that a correlation misses. A blank is a band of its own. The variance of a number is that
    of its ranks, and that of classes is Gini's.
    """
    n_rows = len(rows)
    cells = outcome.cells[rows]
    rng = np.random.default_rng(seed)
    if is_classes := outcome.column.kind == "category":
        values = pooled_levels(outcome.column, cells, MOST_LEVELS)[0]
    else:
        values = pd.Series(cells).rank().to_numpy() - (n_rows + 1) / 2
    totals = np.bincount(values) if is_classes else np.zeros(1)
    level = np.square(totals).sum() / n_rows
    variance = (n_rows if is_classes else values @ values) - level
    orders = [values, *(rng.permutation(values) for _ in range(SHUFFLES))]
    strengths = []
    for block in blocks(data.usable, max(n_rows, MOST_LEVELS * len(totals))):
        own = data.matrix[np.ix_(block, rows)]
        codes = _bands(own)
        for place, index in enumerate(block.tolist()):
            if data.schema.columns[index].kind == "category":
                codes[place] = pooled_levels(data.schema.columns[index], own[place], MOST_LEVELS)[0]
        width = codes.max() + 2
        codes += 1 + width * np.arange(len(block))[:, None]
        counts = np.bincount(codes.ravel(), minlength=width * len(block)).reshape(len(block), width)
        shares = []
        sums: np.ndarray
        for order in orders:
            if is_classes:
                sums = np.bincount((codes * len(totals) + order).ravel(), minlength=counts.size * len(totals))
            else:
                sums = np.bincount(codes.ravel(), np.tile(order, len(block)), counts.size)
            between = (np.square(sums).reshape(*counts.shape, -1).sum(axis=2) / np.maximum(counts, 1)).sum(axis=1)
            shares.append((between - level) / (variance or np.inf))
        strengths.append(_adjusted(np.array(shares), n_rows, np.count_nonzero(counts, axis=1)))
    found = np.concatenate(strengths, axis=1)
    names = pd.Index([data.schema.columns[index].name for index in data.usable], name="column")
    table = pd.DataFrame({"strength": found[0], "beyond_chance": found[0] > found[1:].max() + 1e-9}, names)
    return table.sort_values("strength", ascending=False, kind="stable")


def against_target(column: Column, cells: np.ndarray, outcome: Outcome) -> pd.DataFrame:
    """The target within each band or level of a column."""
    has_target = ~np.isnan(outcome.cells)
    cells = cells[has_target]
    outcome = Outcome(outcome.column, outcome.cells[has_target])
    if column.kind == "category" or (column.has_levels and len(column.levels) <= MOST_BANDS):
        codes, levels = pooled_levels(column, cells, MOST_BANDS)
        names = dict(enumerate(levels))
    else:
        codes = _bands(cells[None])[0]
        ends = pd.Series(cells).groupby(codes).agg(["min", "max"]).drop(-1, errors="ignore")
        names = {code: span_text(column, low, high) for code, low, high in ends.itertuples()}
    table = outcome_by(codes, outcome).loc[[*names, *([-1] if (codes < 0).any() else [])]]
    return table.rename(index=names | {-1: BLANK}).rename_axis("band")


def outcome_by(codes: np.ndarray, outcome: Outcome) -> pd.DataFrame:
    """For each code, the rows that have a target, and each class's share or the target's mean and quartiles."""
    known = ~np.isnan(outcome.cells)
    codes = codes[known]
    cells = outcome.cells[known]
    groups = pd.Series(cells).groupby(codes)
    if outcome.column.has_levels:
        classes, names = pooled_levels(outcome.column, cells, PLOTTED_CLASSES)
        figures = pd.Series(classes).groupby(codes).value_counts(normalize=True).unstack(fill_value=0)
        figures = figures.sort_index(axis=1).set_axis([f"share_{name}" for name in names], axis=1)
    else:
        figures = groups.quantile([0.25, 0.5, 0.75]).unstack().set_axis(["q1", "median", "q3"], axis=1)
        figures["mean"] = groups.mean()
    return groups.size().to_frame("rows").join(figures)
