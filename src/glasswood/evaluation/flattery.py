"""What in the data would flatter the scores: a column that gives the target away, and rows with exact twins."""

from dataclasses import replace

import numpy as np
import pandas as pd

from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split, inner_splits, subsample
from glasswood.data.schema import Schema
from glasswood.evaluation.preparation import Finding
from glasswood.learners.screening import association
from glasswood.learners.trees.grown import grow
from glasswood.models.phrases import printable

SUSPECTS = 8
SUSPECT_SHARE = 0.3
GIVEAWAY_SHARE = 0.95
"""Of the target's variance (for classes, of the Brier score), explained on held-out rows by one column alone."""
LEAST_ROWS = 20
ROWS_TO_TEST = 20_000


def giveaways(data: Dataset, seed: int) -> list[Finding]:
    if len(data) < LEAST_ROWS or not len(data.usable) or data.y.min() == data.y.max():
        return []
    data = subsample(data, ROWS_TO_TEST, seed)
    shares, splits = association(data), inner_splits(data, 5, seed)
    # Bins blur a rare class, so the few strongest columns are tested whatever their share.
    strongest = np.argsort(-shares, kind="stable")[:SUSPECTS]
    suspects = data.usable[np.sort(strongest[(shares[strongest] > SUSPECT_SHARE) | (np.arange(len(strongest)) < 3)])]
    findings = []
    for column in suspects.tolist():
        described = data.schema.columns[column]
        alone = replace(data, schema=Schema((described,)), matrix=data.matrix[[column]])
        if splits and _held_out_share(alone, splits) >= GIVEAWAY_SHARE:
            name, target = printable(described.name), printable(data.target.name)
            text = (
                f"{name} gives {target} away: alone it predicts it almost perfectly. If it is not known when the "
                f"decision is made, these scores mean nothing. Leave it out with --exclude (Python: exclude=)."
            )
            findings.append(Finding("giveaway", text, (described.name,), is_warning=True))
    return findings


def _held_out_share(data: Dataset, splits: list[Split]) -> float:
    errors = np.zeros(2)
    for train_rows, test_rows in splits:
        train, test = data.take(train_rows), data.take(test_rows)
        tree = grow(train, c45=False, min_leaf=1)
        places = tree.routes.walk(test.matrix)
        if data.target.is_numeric:
            answers, truth = tree.values(train)[places], test.y[:, None]
        else:
            answers, truth = (
                tree.totals[places] / tree.cases[places, None],
                test.y[:, None] == np.arange(len(data.prior)),
            )
        errors += [np.sum((answers - truth) ** 2), np.sum((train.prior - truth) ** 2)]
    return 1 - errors[0] / errors[1] if errors[1] else 0.0


def has_twin(data: Dataset, splits: list[Split]) -> np.ndarray:
    """For the test rows of all splits, end to end: whether a training row has the same value in every column."""
    fingerprints = np.zeros(len(data), np.uint64)
    for column in data.usable:
        fingerprints = pd.util.hash_array(fingerprints + pd.util.hash_array(data.matrix[column] + 0.0))
    kind = np.unique(fingerprints, return_inverse=True)[1]
    return np.concatenate([np.bincount(kind[train], minlength=len(data))[kind[test]] > 0 for train, test in splits])
