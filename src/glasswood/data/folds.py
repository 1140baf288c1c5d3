"""Splitting rows for validation. Every split in the product comes from here, so groups and time bind them all."""

import warnings

import numpy as np
import pandas as pd

from glasswood.data.dataset import Dataset

Split = tuple[np.ndarray, np.ndarray]
"""Training rows and test rows."""

FIRST_TRAINING_SHARE = 1 / 3
GROUP_ROTATION = 3
BOOTSTRAP_PERIODS = 5


def outer_splits(data: Dataset, n_folds: int, seed: int) -> list[Split]:
    """At most `n_folds` splits, in which no row is tested twice. Plain folds are scikit-learn's, seed for seed."""
    if data.times is not None:
        return _forward_splits(data, data.times, n_folds, seed)
    n_units = _units(data).max() + 1
    if len(data.target.classes) > 1:
        # With more folds than the second class has rows, some folds would test a single class.
        n_folds = min(n_folds, max(np.sort(np.bincount(data.y, minlength=2))[-2], 2))
    n_folds = min(n_folds, n_units)
    if n_folds < 2:
        return []
    if data.groups is not None or (not data.target.is_numeric and np.bincount(data.y).max() < n_folds):
        return _splits(_deal(data, n_folds, seed), n_folds)

    from sklearn.model_selection import KFold, StratifiedKFold

    splitter = (KFold if data.target.is_numeric else StratifiedKFold)(int(n_folds), shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        return list(splitter.split(data.y, data.y))


def inner_splits(data: Dataset, n_folds: int, seed: int, *, enough_rows: float = np.inf) -> list[Split]:
    """Splits for a learner's own tuning, the latest first, and no more than it takes to test `enough_rows`.

    Each trains on every class, so there may be none.
    """
    if data.times is not None:
        splits = _forward_splits(data, data.times, n_folds, seed)[::-1]
    else:
        folds = _deal(data, n_folds, seed)
        if not data.target.is_numeric:
            # A class that lies in one fold alone is always trained on, with the groups that hold it.
            spread = np.bincount(np.unique(data.y * n_folds + folds) // n_folds)
            confined = spread[data.y] == 1
            folds[confined if data.groups is None else np.isin(data.groups, data.groups[confined])] = -1
        splits = _splits(folds, n_folds)
    if not data.target.is_numeric:
        splits = [split for split in splits if np.bincount(data.y[split[0]], minlength=data.target.n_outputs).all()]
    return splits[: 1 + np.searchsorted(np.cumsum([len(test) for _, test in splits]), enough_rows)]


def bootstrap_splits(data: Dataset, n_draws: int, seed: int) -> list[Split]:
    """Train on rows or whole groups drawn with replacement, and test on the rest. A row is listed once for each draw.

    In time order, the draw is from the rows before a period, and that period is tested.
    """
    random = np.random.default_rng(seed)
    unit = _units(data)
    everything = np.arange(len(data))
    periods = None if data.times is None else _forward_splits(data, data.times, min(n_draws, BOOTSTRAP_PERIODS), seed)
    if periods == [] or not unit.any():
        return []
    splits: list[Split] = []
    while len(splits) < n_draws:
        pool, later = periods[len(splits) % len(periods)] if periods else (everything, None)
        units, places = np.unique(unit[pool], return_inverse=True)
        copies = np.bincount(random.integers(len(units), size=len(units)), minlength=len(units))[places]
        test = pool[copies == 0] if later is None else later
        if len(test):
            splits.append((pool.repeat(copies), test))
    return splits


def three_parts(data: Dataset, seed: int) -> list[Split]:
    """Half the rows against a quarter, to choose by; then both against the last quarter. Empty if rows are too few."""
    if data.times is None:
        quarter = _deal(data, 4, seed)
    else:
        quarter = np.searchsorted(np.quantile(data.times, [0.25, 0.5, 0.75], method="higher"), data.times, side="right")
    last = _kept_apart(data, quarter < 3, quarter == 3, 0, seed)
    first = _kept_apart(data, last[0] & (quarter < 2), last[0] & (quarter == 2), 1, seed)
    splits = [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in (first, last)]
    return splits if all(len(rows) for split in splits for rows in split) else []


def with_groups_apart(data: Dataset, splits: list[Split], seed: int) -> list[Split]:
    """Splits that were drawn without regard to the groups, cut down until no group is on both sides."""
    everything = np.arange(len(data))
    apart = []
    for index, (train, test) in enumerate(splits):
        may_train, is_tested = _kept_apart(data, np.isin(everything, train), np.isin(everything, test), index, seed)
        if may_train.any() and is_tested.any():
            apart.append((train[may_train[train]], np.flatnonzero(is_tested)))
    return apart


def sampled(n_rows: int, most: int, seed: int) -> np.ndarray:
    """Positions in their own order: all, or as many as allowed."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, most, replace=False))


def subsample(data: Dataset, n_rows: int, seed: int) -> Dataset:
    """About `n_rows` random rows, with every class in proportion."""
    if len(data) <= n_rows:
        return data
    rows = np.random.default_rng(seed).permutation(len(data))
    if data.target.is_numeric:
        return data.take(np.sort(rows[:n_rows]))
    quotas = np.ceil(np.bincount(data.y) * n_rows / len(data)).astype(int)
    labels = data.y[rows]
    return data.take(np.sort(np.concatenate([rows[labels == code][:quota] for code, quota in enumerate(quotas)])))


def _splits(folds: np.ndarray, n_folds: int) -> list[Split]:
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(n_folds)]
    return [(train, test) for train, test in splits if len(train) and len(test)]


def _units(data: Dataset) -> np.ndarray:
    """Each row's group, or the row itself, numbered as met: the folds then owe nothing to how groups were coded."""
    return np.arange(len(data)) if data.groups is None else pd.factorize(data.groups)[0]


def _deal(data: Dataset, n_folds: int, seed: int) -> np.ndarray:
    """Deal whole groups, or single rows, to the folds in order of outcome, so that the folds are alike."""
    random = np.random.default_rng(seed)
    unit = _units(data)
    sizes = np.bincount(unit)
    order = np.lexsort((random.random(len(sizes)), sizes, np.bincount(unit, data.y) / sizes))
    rounds = np.tile(np.arange(n_folds), (-(-len(sizes) // n_folds), 1))
    # Classes go round in turn, which spreads even a rare one; amounts are shuffled within each round.
    folds = random.permuted(rounds, axis=1) if data.target.is_numeric else rounds
    return folds.ravel()[np.argsort(order)][unit]


def _forward_splits(data: Dataset, times: np.ndarray, n_folds: int, seed: int) -> list[Split]:
    """Test each later period on the rows before it. Rows of one moment stay together."""
    starts = np.unique(np.quantile(times, np.linspace(FIRST_TRAINING_SHARE, 1, n_folds + 1)[:-1], method="higher"))
    starts = starts[starts > times.min()]
    if not len(starts):
        starts = np.unique(times)[1:2]
    period = np.searchsorted(starts, times, side="right")
    splits = []
    for index in range(1, len(starts) + 1):
        train, test = _kept_apart(data, period < index, period == index, index, seed)
        if train.any() and test.any():
            splits.append((np.flatnonzero(train), np.flatnonzero(test)))
    return splits


def _kept_apart(data: Dataset, train: np.ndarray, test: np.ndarray, index: int, seed: int) -> Split:
    """Masks with no group on both sides.

    New groups are always tested. Those with a past take turns, and their past is withheld. A panel is there to be
    forecast from its own past, so it trains on all rows whose outcomes were known when the test began.
    """
    if data.horizon and data.times is not None:
        return train & (data.times + data.horizon <= data.times[test].min(initial=np.inf)), test
    if data.groups is None:
        return train, test
    unit = _units(data)
    turn = np.random.default_rng(seed).permutation(unit.max() + 1)[unit]
    test = test & (~np.isin(data.groups, data.groups[train]) | ((turn + index) % GROUP_ROTATION == 0))
    return train & ~np.isin(data.groups, data.groups[test]), test
