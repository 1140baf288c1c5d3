"""What in the data would flatter the scores: a column that gives the target away, and rows with exact twins."""

import numpy as np
import pandas as pd

from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split, inner_splits, subsample
from glasswood.experiment.preparation import Finding, Prepared
from glasswood.learners.screening import association
from glasswood.learners.trees.grown import grow
from glasswood.models.phrases import percent, printable

SUSPECTS = 8
SUSPECT_SHARE = 0.3
GIVEAWAY_SHARE = 0.95
"""Of the target's variance (for classes, of the Brier score), explained on held-out rows by one column alone."""
LEAST_ROWS = 20
ROWS_TO_TEST = 20_000
MANY_TWINS = 0.05
LEAST_ROWS_WITHOUT_TWIN = 30


def giveaways(prepared: Prepared, seed: int) -> list[Finding]:
    data = prepared.data
    panel = prepared.panel
    names = telling_columns(data, GIVEAWAY_SHARE, seed)
    # A sticky outcome is no leak, and "same as last period" already answers for it.
    names = [name for name in names if not panel or name not in (panel.outcome, *panel.sources)]
    text = (
        "{} gives {} away: alone it predicts it almost perfectly. If it is not known when the decision is made, "
        "these scores mean nothing. Leave it out with --exclude (Python: exclude=)."
    )
    target = printable(data.target.name)
    return [Finding("giveaway", text.format(printable(name), target), (name,), is_warning=True) for name in names]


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


def twins(data: Dataset, splits: list[Split]) -> tuple[np.ndarray | None, list[Finding]]:
    """Where twins are many, a finding, and the tested rows without one if those are enough to score."""
    twinned = has_twin(data, splits)
    if twinned.mean() < MANY_TWINS or not data.has_inputs:
        return None, []
    enough = np.count_nonzero(~twinned) >= LEAST_ROWS_WITHOUT_TWIN
    text = (
        f"{percent(twinned.mean())} of test rows have an exact twin in training, which rewards models that memorise. "
    )
    if enough:
        text += 'The "no twin" scores leave those rows out; trust them if new cases will not repeat old ones.'
    else:
        text += "If twins are one case recorded more than once, drop the repeats or name the case with --group."
    return ~twinned if enough else None, [Finding("twins", text)]


def has_twin(data: Dataset, splits: list[Split]) -> np.ndarray:
    """For the test rows of all splits, end to end: whether a training row has the same value in every column."""
    fingerprints = np.zeros(len(data), np.uint64)
    for column in data.usable:
        fingerprints = pd.util.hash_array(fingerprints + pd.util.hash_array(data.matrix[column] + 0.0))
    for words in data.open_texts.values():
        fingerprints = pd.util.hash_array(fingerprints + pd.util.hash_array(np.asarray(words.texts, object)))
    kind = np.unique(fingerprints, return_inverse=True)[1]
    return np.concatenate([np.bincount(kind[train], minlength=len(data))[kind[test]] > 0 for train, test in splits])
