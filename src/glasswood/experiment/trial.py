"""A quick forest that shows how a table should be split, before any learner runs. Its scores are never quoted."""

from dataclasses import replace

import numpy as np

from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split
from glasswood.learners.screening import with_strongest
from glasswood.learners.table import learner

MOST_ROWS = 4000
"""Enough to see a gap of a few percent of the error, in a fraction of a second."""
FOLDS = 3
TREES = 50
MOST_COLUMNS = 30
SEED = 0
"""The user's seed draws the folds. It must not decide what kind of table this is."""


def errors(data: Dataset, splits: list[Split]) -> np.ndarray:
    """(rows, outputs): the held-out errors, of a number in standard deviations. NaN for a row that is not tested."""
    is_numeric = data.target.is_numeric
    forest = learner("forest", "regression" if is_numeric else "classification", n_trees=TREES, random_state=SEED)
    truth = data.y[:, None] if is_numeric else data.y[:, None] == np.arange(data.target.n_outputs)
    found = np.full(truth.shape, np.nan)
    # The same forest for every way of splitting, so that only the splits differ.
    plain = replace(data, weights=np.ones(len(data)), groups=None, times=None, terms=None)
    for train_rows, test_rows in splits:
        train = with_strongest(plain.take(train_rows), MOST_COLUMNS)
        answers = np.zeros((len(test_rows), truth.shape[1]))
        is_known = slice(None) if is_numeric else train.class_weights > 0
        answers[:, is_known] = forest.freeze(train)[0].dataset_outputs(plain, test_rows)
        found[test_rows] = truth[test_rows] - answers
    return found / data.spread if is_numeric else found
