"""Columns that may give the target away, as they are known only once the outcome is."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split, inner_splits, subsample
from glasswood.data.schema import Column
from glasswood.experiment.follow_up import is_named_as_follow_up
from glasswood.experiment.preparation import Finding, Prepared
from glasswood.learners.screening import association
from glasswood.learners.trees.grown import grow
from glasswood.models.phrases import label, named, percent, printable

SUSPECTS = 8
SUSPECT_SHARE = 0.3
GIVEAWAY_SHARE = 0.95
"""Of the target's variance (for classes, of the Brier score), explained on held-out rows by one column alone."""
LEAST_ROWS = 20
ROWS_TO_TEST = 20_000
MOST_SEARCHED = 50
LEAST_MARKED = 0.5
"""The share of a class that a telltale value must mark."""
LEAST_ODDS = 100
"""How many times more often it marks that class than other rows. The best in the benchmark tables reach about 60."""
LEAST_FILLED = 0.25
LEAST_ODDS_OF_FILLING = 25
"""Where the other rows are blank. A field that one class alone fills in is suspect on less evidence."""
MOST_LEVELS = 20
"""Among more, some hold one class alone by luck."""
LEAST_PURITY = 0.95
LEAST_ROWS_OF_A_VALUE = 8
FOLLOW_UP_SHARE = 0.03
"""A time of follow-up explains this much even in a study where few leave early."""
LEAST_TWIN_CORRELATION = 0.9
"""Of ranks. A column so like a give-away carries the same answer, and would stand in for it in the score without."""
MOST_EXPLAINED = 5
"""Past this many, as with a column for each week of follow-up, the rest share one line."""


def giveaways(prepared: Prepared, seed: int) -> list[Finding]:
    data = prepared.data
    reasons = dict.fromkeys(telling_columns(data, GIVEAWAY_SHARE, seed), "alone it predicts it almost perfectly")
    for name, reason in _telltales(data, seed):
        reasons.setdefault(name, reason)
    # A sticky outcome is no leak, and "same as last period" already answers for it.
    history = (prepared.panel.outcome, *prepared.panel.sources) if prepared.panel else ()
    suspects = [name for name in reasons if name not in history]
    for name, twin in _twins(data, suspects[:MOST_EXPLAINED], seed):
        reasons.setdefault(name, f"it moves almost exactly with {printable(twin)}")
    names = [name for name in reasons if name not in history]
    target = printable(data.target.name)
    text = "{} may give {} away: {}. Exclude it unless it is known when the decision is made."
    findings = [
        Finding("giveaway", text.format(printable(name), target, reasons[name]), (name,))
        for name in names[:MOST_EXPLAINED]
    ]
    if rest := tuple(names[MOST_EXPLAINED:]):
        findings.append(Finding("giveaway", f"{named(rest)} may give {target} away too.", rest))
    return findings


def _twins(data: Dataset, suspects: Sequence[str], seed: int) -> Iterator[tuple[str, str]]:
    """Amounts that rank the rows as a suspect does, such as its ratio to income, each with that suspect."""
    if not suspects or data.target.is_numeric:  # For a number, such a column is what a good predictor looks like.
        return
    data = subsample(data, ROWS_TO_TEST, seed)
    columns = {int(index): data.schema.columns[index] for index in data.usable}
    amounts = {each.name: index for index, each in columns.items() if each.kind == "number" and not each.derived}
    ranks = pd.DataFrame({name: data.matrix[index] for name, index in amounts.items()}).rank()
    for suspect in suspects:
        # A suspect with blanks may tell by its blanks alone, which a column of like amounts does not share.
        if suspect not in ranks or ranks[suspect].isna().any():
            continue
        for name, own in ranks.items():
            is_known = own.notna()
            if is_known.sum() < LEAST_ROWS or own.nunique() < 2 or ranks[suspect][is_known].nunique() < 2:
                continue
            if abs(own.corr(ranks[suspect])) >= LEAST_TWIN_CORRELATION:
                yield str(name), suspect


def _telltales(data: Dataset, seed: int) -> Iterator[tuple[str, str]]:
    """Columns that give a class away in part, each with the reason."""
    if data.target.is_numeric or len(data) < LEAST_ROWS or data.y.min() == data.y.max():
        return
    if data.groups is not None:  # A unit's rows are one piece of evidence for each outcome that it had.
        data = data.take(np.flatnonzero(~pd.DataFrame({"group": data.groups, "y": data.y}).duplicated()))
    data = subsample(data, ROWS_TO_TEST, seed).with_words()
    if not len(data.usable):
        return
    shares = association(data)
    for place in np.argsort(-shares, kind="stable")[:MOST_SEARCHED]:
        index = int(data.usable[place])
        column = data.schema.columns[index]
        name = data.schema.names[data.schema.source(index)]
        if reason := _marks_a_class(data, column, data.matrix[index]):
            yield name, reason
        elif shares[place] >= FOLLOW_UP_SHARE and _is_follow_up(column, data.matrix[index], data.target.name):
            yield name, "it looks like the time of follow-up, which ends with the event"


def _marks_a_class(data: Dataset, column: Column, values: np.ndarray) -> str | None:
    """A field that is filled in afterwards has values, or blanks, that one class has and the others all but lack.

    An amount counts only as blank, usual or other. Large amounts in one class alone are what a good test looks like.
    """
    is_blank = np.isnan(values)
    for code, name in enumerate(data.target.classes):
        is_own = data.y == code
        if is_own.all() or not is_own.any():
            continue
        for cells in _kinds_of_value(column, values, is_own):
            own = np.bincount(cells, is_own)
            others = np.bincount(cells, ~is_own)
            is_telltale = (own >= LEAST_ROWS_OF_A_VALUE) & (own >= LEAST_PURITY * (own + others))
            marked = own[is_telltale].sum() / is_own.sum()
            n_others = others[is_telltale].sum()
            # Half a row is added, so that a few other rows cannot show that a value never occurs among them.
            odds = marked * others.sum() / (n_others + 0.5)
            is_only_filling = is_blank[~is_own].mean() >= LEAST_PURITY
            is_filled_later = is_only_filling and marked >= LEAST_FILLED and odds >= LEAST_ODDS_OF_FILLING
            if is_filled_later or (marked >= LEAST_MARKED and odds >= LEAST_ODDS):
                how = "is filled in" if is_only_filling else "has values of its own"
                if np.flatnonzero(is_telltale).tolist() == [0]:
                    how = "is blank"
                rest = "almost no other row" if n_others else "no other row"
                return f"it {how} for {percent(marked)} of {label(name)}, and for {rest}"
    return None


def _kinds_of_value(column: Column, values: np.ndarray, is_own: np.ndarray) -> Iterator[np.ndarray]:
    """A code for each row, and 0 for a blank: whether it has the other classes' usual value, and then its level."""
    is_blank = np.isnan(values)
    distinct, counts = np.unique(values[~is_own], return_counts=True)
    yield np.where(is_blank, 0, 1 + (values != distinct[counts.argmax()]))
    if column.has_levels and len(column.levels) <= MOST_LEVELS:
        yield np.where(is_blank, 0, values + 1).astype(np.intp)


def _is_follow_up(column: Column, values: np.ndarray, target: str) -> bool:
    """Only names can tell it from any other amount. That is enough to ask the question, and settles nothing."""
    # Some cases end soon after they begin, so the time starts near zero.
    if column.kind != "number" or not 0 <= np.nanmin(values) <= np.nanmedian(values) / 2:
        return False
    return is_named_as_follow_up(column.name, target)


def telling_columns(data: Dataset, least_share: float, seed: int) -> list[str]:
    """Those that alone explain this share of the target on held-out rows. A text does if one of its words does."""
    if len(data) < LEAST_ROWS or data.y.min() == data.y.max():
        return []
    data = subsample(data, ROWS_TO_TEST, seed).with_words()
    if not len(data.usable):
        return []
    shares = association(data)
    splits = inner_splits(data, 5, seed)
    # Bins blur a rare class, so the few strongest columns are tested whatever their share.
    strongest = np.argsort(-shares, kind="stable")[:SUSPECTS]
    is_suspect = (shares[strongest] > SUSPECT_SHARE * least_share) | (np.arange(len(strongest)) < 3)
    suspects = data.usable[np.sort(strongest[is_suspect])].tolist()
    found = (
        each for each in suspects if splits and _held_out_share(data.only(each), splits, least_share) >= least_share
    )
    schema = data.schema
    return list(
        dict.fromkeys(schema.names[schema.source(each) if schema.columns[each].word else each] for each in found)
    )


def _held_out_share(data: Dataset, splits: list[Split], least_share: float) -> float:
    """A near-perfect column may work through single values, and a weaker one needs larger leaves."""
    errors = np.zeros(2)
    for train_rows, test_rows in splits:
        train = data.take(train_rows)
        test = data.take(test_rows)
        tree = grow(train, c45=False, min_leaf=1 if least_share >= GIVEAWAY_SHARE else max(len(train) / 100, 5))
        places = tree.routes.walk(test.matrix)
        if data.target.is_numeric:
            answers = tree.values(train)[places]
            truth = test.y[:, None]
        else:
            answers = tree.totals[places] / tree.cases[places, None]
            truth = test.y[:, None] == np.arange(len(data.prior))
        errors += [np.sum((answers - truth) ** 2), np.sum((train.prior - truth) ** 2)]
    return 1 - errors[0] / errors[1] if errors[1] else 0.0
