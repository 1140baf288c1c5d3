"""The choice of items, and their correlations. Each pair of items uses the rows that answer both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list
from glasswood.data.encoding import distinct_levels, encode_numbers, level_text, loose
from glasswood.data.frames import require_columns
from glasswood.data.history import history_of
from glasswood.data.inference import kinds_of
from glasswood.errors import GlasswoodError
from glasswood.exploring.questionnaires.responses import codings, is_non_answer, unknown_order
from glasswood.models.phrases import counted, named, printable, rounded

MOST_ITEMS = 500
MOST_RATINGS = 12
LEAST_PAIRS = 3
FEW_DIFFER = 5
BLANK_RULE = "Each pair of items uses the rows that answer both."
_SEARCHED_ROWS = 5000
_MOST_PARTS = 30
_SPARE_ROWS = 15
_CODES_FOR_BLANKS = (8, 9, 77, 88, 97, 98, 99, 888, 997, 998, 999, 9999)


@dataclass(frozen=True)
class Answering:
    """What the user says of the answers."""

    levels: Sequence[Any] | None = None
    blank: Any = ()
    response_range: tuple[float, float] | None = None


class Items(NamedTuple):
    values: pd.DataFrame
    """Numbers, with NaN for a blank."""
    notes: list[str]
    limits: dict[str, tuple[float, float]]
    """The lowest and highest answer on offer, where that is known."""


def expanded(frame: pd.DataFrame, names: str | Sequence[str]) -> list[str]:
    """A1:A5 stands for those two columns and all between."""
    columns = list(frame.columns)
    found = []
    for name in map(str, as_list(names)):
        ends = [name] if name in frame else name.split(":", 1)
        require_columns(frame, ends, "an item")
        first, last = sorted(columns.index(end) for end in (ends[0], ends[-1]))
        found += columns[first : last + 1]
    return found


def read_items(frame: pd.DataFrame, names: Sequence[str], answering: Answering) -> Items:
    """These columns as numbers."""
    items = _numbers(frame, names, answering, is_strict=True)
    _check_range(items.values, answering.response_range)
    return items


def choose_items(
    frame: pd.DataFrame, names: str | Sequence[str] | None, exclude: str | Sequence[str], answering: Answering
) -> Items:
    """The named columns or else all that look like items, less those that would spoil a correlation matrix."""
    banned = expanded(frame, exclude)
    wanted = [each for each in dict.fromkeys(frame if names is None else expanded(frame, names)) if each not in banned]
    if names is None:
        kinds = kinds_of(frame[wanted])
        usable = [name for name in wanted if kinds[name] in ("number", "ordered", "category")]
        values, notes, limits = _numbers(frame, usable, answering, is_strict=False)
        ratings = _ratings(values)
        values = values[ratings] if 3 * len(ratings) >= 2 * values.shape[1] else values
        if others := [name for name in wanted if name not in values]:
            notes.append(f"Left out as unlike the items: {named(others)}. To choose: --items (Python: items=).")
        _check_range(values, answering.response_range)
    else:
        values, notes, limits = read_items(frame, wanted, answering)
    values = values.dropna(how="all")
    if constant := [name for name in values if values[name].nunique() < 2]:
        notes.append(f"Left out as the same in every row: {named(constant)}.")
        values = values.drop(columns=constant)
    while redundant := _redundant(values):
        name, sources = redundant
        notes.append(f"Left out {printable(name)}: it is a total or a copy, computed from {named(sources)}.")
        values = values.drop(columns=name)
    if rare := [name for name in values if values[name].value_counts().iloc[1:].sum() < FEW_DIFFER]:
        notes.append(
            f"Fewer than {FEW_DIFFER} rows differ from the usual answer to {named(rare)}; correlations rest on them."
        )
    return Items(values, notes, limits)


def pair_sums(values: np.ndarray) -> np.ndarray:
    """For each pair, over the rows that hold both: the count, and the sums of the first, its squares and products.

    They add over sets of rows. Centre the values first, lest the squares swamp their differences.
    """
    known = (~np.isnan(values)).astype(float)
    filled = np.nan_to_num(values)
    return np.array([known.T @ known, filled.T @ known, (filled**2).T @ known, filled.T @ filled])


def covariances(sums: np.ndarray) -> np.ndarray:
    counts, firsts, _, products = sums
    with np.errstate(all="ignore"):
        return (products - firsts * firsts.T / counts) / (counts - 1)


def correlations(sums: np.ndarray) -> np.ndarray:
    """NaN for a pair of which one does not vary."""
    counts, firsts, squares, products = sums
    with np.errstate(all="ignore"):
        spreads = squares - firsts**2 / counts
        spreads = np.sqrt(np.where(spreads > 1e-12 * squares, spreads, np.nan))
        return np.clip((products - firsts * firsts.T / counts) / (spreads * spreads.T), -1, 1)


def centred(values: pd.DataFrame) -> np.ndarray:
    return (values - values.mean()).to_numpy()


def correlation_matrix(values: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Pearson's correlations, and the number of rows behind each. An undefined one is refused by name."""
    sums = pair_sums(centred(values))
    names = values.columns
    matrix = correlations(sums)
    if len(constant := names[np.isnan(np.diag(matrix))]):
        name = constant[0]
        raise GlasswoodError(f"The item {name!r} does not vary, so it has no correlations. Leave it out.")
    if len(undefined := np.argwhere(np.triu(np.isnan(matrix) | (sums[0] < LEAST_PAIRS), 1))):
        first, second = undefined[0]
        raise GlasswoodError(
            f"{names[first]!r} and {names[second]!r} are both answered in {counted(sums[0, first, second], 'row')}, "
            "too few or too alike for a correlation. Leave one of them out, or add rows."
        )
    np.fill_diagonal(matrix, 1)
    return pd.DataFrame(matrix, names, names), pd.DataFrame(sums[0].astype(int), names, names)


def _numbers(frame: pd.DataFrame, names: Sequence[str], answering: Answering, *, is_strict: bool) -> Items:
    if len(names) > MOST_ITEMS:
        raise GlasswoodError(f"There are {len(names):,} items, and the limit is {MOST_ITEMS}. Name fewer.")
    given = answering.blank if pd.api.types.is_list_like(answering.blank) else [answering.blank]
    blanks = {loose(level_text(each)) for each in given}
    labels = history_of(frame).labels
    columns = {}
    in_file = {}
    unanswered = set()
    for name in names:
        pairs = [(code, loose(level_text(code)), text) for code, text in labels.get(name, ())]
        # A file's code and its label are one answer, by whichever it is stored or named.
        void = [pair for pair in pairs if is_non_answer(pair[2]) or not blanks.isdisjoint((pair[1], loose(pair[2])))]
        in_file[name] = {loose(pair[2]): pair[0] for pair in pairs if pair not in void}
        columns[name] = _without(frame[name], blanks.union(*((code, loose(text)) for _, code, text in void)))
        if void:
            held = set(map(loose, distinct_levels(frame[name])[1]))
            unanswered |= {text for _, code, text in void if not held.isdisjoint((code, loose(text)))}
    worded = [each for each in columns.values() if each.dtype.kind not in "fiub"]
    known = codings(worded, answering.levels, in_file, are_named=is_strict)
    numbers = {}
    limits = {}
    legends = dict[str, list[str]]()
    for name, column in columns.items():
        if column.dtype.kind in "fiub":
            numbers[name] = encode_numbers(column)
        elif name in known:
            coding = known[name]
            (codes, texts) = distinct_levels(column)
            numbers[name] = np.array([*(coding.get(loose(text), np.nan) for text in texts), np.nan])[codes]
            unanswered |= {text for text in texts if text.strip() and loose(text) not in coding}
            if words := sorted((number, text) for text, number in coding.items() if any(map(str.isalpha, text))):
                limits[name] = _limits(np.unique(list(coding.values())), numbers[name])
                legends.setdefault(", ".join(f"{rounded(n)} {printable(text)}" for n, text in words), []).append(name)
        elif is_strict:
            raise unknown_order(column, answering.levels)
    notes = [f"Answers to {named(own)} count as: {legend}." for legend, own in legends.items()]
    if unanswered:
        notes.append(f"Counted as blank: {named(sorted(unanswered))}.")
    return Items(pd.DataFrame(numbers, frame.index), notes, limits)


def _limits(on_offer: np.ndarray, answers: np.ndarray) -> tuple[float, float]:
    """A file may label a code such as 99 that nobody used, in words that are not known here."""
    low, high = _usual_range(on_offer)
    kept = on_offer[((on_offer >= low) & (on_offer <= high)) | np.isin(on_offer, answers)]
    return float(kept[0]), float(kept[-1])


def _without(column: pd.Series, blanks: set[str]) -> pd.Series:
    if not blanks:
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_categories(
            [each for each in column.cat.categories if loose(level_text(each)) in blanks]
        )
    codes, texts = distinct_levels(column)
    return column.mask(np.array([*(loose(text) in blanks for text in texts), False])[codes])


def _ratings(values: pd.DataFrame) -> list[str]:
    return [name for name, own in values.items() if own.nunique() <= MOST_RATINGS and not (own.dropna() % 1).any()]


def _check_range(values: pd.DataFrame, stated: tuple[float, float] | None) -> None:
    """A code for a blank, such as 99, would pass for an answer and spoil every figure."""
    if stated is None:
        values = values[_ratings(values)]
        low, high = _usual_range(np.sort(pd.Series(values.to_numpy(float).ravel()).dropna().unique()))
    elif np.shape(stated) != (2,) or np.asarray(stated).dtype.kind not in "fiu" or not 0 < np.diff(stated) < np.inf:
        raise GlasswoodError(f"The response range {stated} is not a lowest and a highest answer, such as 1,5.")
    else:
        low, high = stated
    if len(outside := np.argwhere(((values < low) | (values > high)).to_numpy(bool))):
        row, column = outside[0]
        value = rounded(values.iloc[row, column])
        raise GlasswoodError(
            f"The item {values.columns[column]!r} holds {value} in row {row + 1}, outside the answers from "
            f"{rounded(low)} to {rounded(high)}. If it stands for no answer, give --blank {value}; if it is an answer, "
            "give a --range that holds it (Python: blank=, response_range=)."
        )


def _usual_range(answers: np.ndarray) -> tuple[float, float]:
    """That of the longest run of consecutive answers, if all beyond it are well apart and look like codes."""
    run = max(np.split(answers, np.flatnonzero(np.diff(answers) > 1) + 1), key=len)
    if not 2 <= len(run) <= MOST_RATINGS:
        return -np.inf, np.inf
    others = answers[~np.isin(answers, run)]
    are_codes = ((others < 0) & (run[0] >= 0)) | (np.isin(others, _CODES_FOR_BLANKS) & (others > run[-1] + 2))
    return (run[0], run[-1]) if are_codes.all() else (-np.inf, np.inf)


def _redundant(values: pd.DataFrame) -> tuple[str, list[str]] | None:
    """A column that others give to within rounding, and those others."""
    if len(complete := values.dropna()) > values.shape[1] + 1:
        return _dependent(complete)
    # Too few rows are complete to try all columns at once. Try each with its nearest, then as a total of all the rest.
    values = values.head(_SEARCHED_ROWS)
    is_known = values.notna().to_numpy()
    for nearest in np.argsort(-np.nan_to_num(np.abs(correlations(pair_sums(centred(values))))))[:, :_MOST_PARTS]:
        n_complete = np.logical_and.accumulate(is_known[:, nearest], axis=1).sum(axis=0)
        own = nearest[n_complete >= 2 * np.arange(len(nearest)) + _SPARE_ROWS]
        if found := _dependent(values.iloc[:, np.sort(own)].dropna()):
            return found
    totals = values.sum(axis=1)
    counts = values.count(axis=1)
    for name, column in values.items():
        for summary in (totals - column, (totals - column) / (counts - 1)):
            sums = pair_sums(centred(pd.DataFrame({"own": column, "rest": summary})))
            if sums[0, 0, 1] >= _SPARE_ROWS and correlations(sums)[0, 1] > 0.999:
                return str(name), list(values.columns.drop(name))
    return None


def _dependent(complete: pd.DataFrame) -> tuple[str, list[str]] | None:
    complete = complete.loc[:, complete.max() > complete.min()]
    n_rows, n_items = complete.shape
    if not 1 < n_items < n_rows - 1:
        return None
    eigenvalues, vectors = np.linalg.eigh(np.corrcoef(complete.to_numpy(), rowvar=False))
    # By chance alone, the smallest eigenvalue nears 0 as the items near the rows in number.
    null = vectors[:, eigenvalues < 0.003 * (1 - np.sqrt(n_items / n_rows)) ** 2]
    if not null.size:
        return None
    # A total weighs more in the dependency than any of its parts. Of two copies, the later goes.
    weights = np.abs(null @ null.T)
    position = n_items - 1 - int(np.argmax(np.diag(weights).round(6)[::-1]))
    involved = complete.columns[weights[position] > 0.01 * weights[position, position]]
    return complete.columns[position], [name for name in involved if name != complete.columns[position]]
