"""Each column's statistics and distribution, and the patterns of blanks. All rows count."""

import numpy as np
import pandas as pd

from glasswood.data.dataset import Dataset
from glasswood.data.schema import Column
from glasswood.data.targets import blank_cells
from glasswood.exploring.embeddings.spaces import blocks
from glasswood.learners.design import moments
from glasswood.models.phrases import amount, named, rounded

QUANTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}
MOST_BARS = 20
MOST_PATTERNS = 8
OTHERS = "(others)"
BLANK = "(blank)"


def blank_matrix(data: Dataset, frame: pd.DataFrame) -> np.ndarray:
    blank = np.isnan(data.matrix)
    for index, column in enumerate(data.schema.columns):
        if not column.is_usable:
            blank[index] = blank_cells(frame[column.name])
    return blank


def column_statistics(data: Dataset, frame: pd.DataFrame, blank: np.ndarray) -> pd.DataFrame:
    columns = data.schema.columns
    n_blank = blank.sum(axis=1)
    n_known = len(data) - n_blank
    distinct = np.zeros(len(columns), np.int64)
    figures = np.full((len(columns), 2 + len(QUANTILES)), np.nan)
    amounts = np.flatnonzero(np.array([each.kind in ("number", "date") for each in columns]) & (n_known > 0))
    for block in blocks(amounts, len(data)):
        cells = np.sort(data.matrix[block], axis=1)
        count = n_known[block]
        distinct[block] = 1 + (cells[:, 1:] > cells[:, :-1]).sum(axis=1)
        places = np.outer(count - 1, list(QUANTILES.values()))
        low, high = (np.take_along_axis(cells, end(places).astype(np.intp), axis=1) for end in (np.floor, np.ceil))
        means, spreads, _ = moments(data, block)
        sds = spreads * np.sqrt(count / np.where(count > 1, count - 1, np.nan))
        figures[block] = np.column_stack([means, sds, low + (high - low) * (places % 1)])

    names = ["mean", "sd", *QUANTILES]
    commonest, earliest, latest = np.full((3, len(columns)), None)
    shares = np.full(len(columns), np.nan)
    for index in np.flatnonzero(n_known).tolist():
        column = columns[index]
        if column.has_levels:
            counts = level_counts(column, data.matrix[index])
            distinct[index] = np.count_nonzero(counts)
            shares[index] = counts.max() / n_known[index]
            commonest[index] = column.levels[counts.argmax()]
        elif column.kind == "date":
            earliest[index], latest[index] = (
                amount(column, figures[index, names.index(end)]) for end in ("min", "max")
            )
            figures[index] = np.nan
        elif not column.is_usable:
            distinct[index] = frame[column.name][~blank[index]].nunique()
    table = {
        "kind": [column.kind for column in columns],
        "blanks": n_blank,
        "blank_share": n_blank / len(data),
        "distinct": distinct,
        **dict(zip(names, figures.T, strict=True)),
        "commonest": commonest,
        "commonest_share": shares,
        "earliest": earliest,
        "latest": latest,
    }
    return pd.DataFrame(table, pd.Index(data.schema.names, name="column"))


def level_counts(column: Column, cells: np.ndarray) -> np.ndarray:
    return np.bincount(cells[~np.isnan(cells)].astype(np.intp), minlength=len(column.levels))


def pooled_levels(column: Column, cells: np.ndarray, most: int) -> tuple[np.ndarray, list[str]]:
    """Each row's code, or -1 for a blank, and the codes' names. Past `most`, the rarest levels share the last code."""
    counts = level_counts(column, cells)
    held = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    kept = held if len(held) <= most else held[: most - 1]
    kept = np.sort(kept) if column.kind == "ordered" else kept
    codes = np.append(np.full(len(counts), len(kept)), -1)
    codes[kept] = np.arange(len(kept))
    names = [column.levels[each] for each in kept] + ([OTHERS] if len(kept) < len(held) else [])
    return codes[np.nan_to_num(cells, nan=-1).astype(np.intp)], names


def value_text(column: Column, value: float) -> str:
    if column.kind == "date":
        return amount(column, np.floor(value))
    return amount(column, value) if column.has_levels else rounded(value)


def span_text(column: Column, low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(value_text(column, end) for end in (low, high)))


def distributions(data: Dataset, columns: list[int]) -> pd.DataFrame:
    """A row for each bar. Bars are equally wide; a number's bar holds its `low`, and only the last holds its `high`."""
    rows: list[tuple[object, ...]] = []
    for index in columns:
        column = data.schema.columns[index]
        cells = data.matrix[index]
        known = cells[~np.isnan(cells)]
        if not len(known):
            continue
        if column.has_levels:
            codes, names = pooled_levels(column, known, MOST_BARS)
            rows += [
                (column.name, name, np.nan, np.nan, count)
                for name, count in zip(names, np.bincount(codes), strict=True)
            ]
            continue
        low = known.min()
        span = np.ptp(known)
        is_whole = not (known % 1).any()  # Bars that held unequal numbers of values would look like a comb.
        width = np.ceil((span + 1) / MOST_BARS) if is_whole else span / MOST_BARS
        counts = np.bincount(np.minimum((known - low) / (width or 1), MOST_BARS - 1).astype(np.intp))
        edges = low + width * np.arange(len(counts) + 1)
        for start, stop, count in zip(edges[:-1], edges[1:], counts, strict=True):
            ends = (np.nan, np.nan) if column.kind == "date" else (start, stop)
            rows.append((column.name, span_text(column, start, stop - is_whole), *ends, count))
    return pd.DataFrame(rows, columns=["column", "bar", "low", "high", "rows"]).set_index("column")


def blank_patterns(blank: np.ndarray, names: list[str]) -> pd.DataFrame:
    """The commonest sets of columns that are blank together."""
    gappy = np.flatnonzero(blank.any(axis=1))
    rows = []
    if len(gappy):
        packed = np.ascontiguousarray(np.packbits(blank[gappy][:, blank.any(axis=0)], axis=0).T)
        patterns, counts = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_counts=True)
        for each in np.argsort(-counts, kind="stable")[:MOST_PATTERNS]:
            members = gappy[np.flatnonzero(np.unpackbits(np.frombuffer(patterns[each], np.uint8)))]
            rows.append((named([names[index] for index in members]), counts[each], counts[each] / blank.shape[1]))
    return pd.DataFrame(rows, columns=["blank_in", "rows", "share"]).set_index("blank_in")
