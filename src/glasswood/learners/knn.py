"""Nearest neighbours, with k chosen by validation."""

from typing import Literal, get_args

import numpy as np
from msgspec.structs import replace

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits, subsample
from glasswood.learners.base import Classifier, Learner, Regressor, subsample_remark
from glasswood.learners.calibration import calibrate
from glasswood.learners.design import learn_features
from glasswood.learners.large_margin import learn_map
from glasswood.models.composites import Member
from glasswood.models.features import Layer
from glasswood.models.neighbours import Distance, Neighbours

CANDIDATE_KS = (1, 3, 5, 9, 15, 25, 45, 75)
UNVALIDATED_K = 3
VALIDATION_ROWS = 2000


class _KNN(Learner):
    key = "knn"

    def __init__(
        self,
        k: int | None = None,
        distance: Distance | Literal["learned"] = "manhattan",
        by_distance: bool = True,
        max_rows: int = 10_000,
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.distance = distance
        self.by_distance = by_distance
        self.max_rows = max_rows
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_count("k", 1, optional=True)
        self.require_count("max_rows", 2)
        self.require_choice("distance", get_args(Distance) + ("learned",) * (self.task == "classification"))

    def remark(self, data: Dataset) -> str | None:
        return subsample_remark(data, self.max_rows)

    def search(self, data: Dataset) -> Member:
        data = subsample(data, self.max_rows, self.seed)
        splits = inner_splits(data, 5, self.seed, enough_rows=VALIDATION_ROWS)
        ks = [int(self.k)] if self.k else CANDIDATE_KS if splits else [UNVALIDATED_K]
        outputs = {k: [np.empty((0, data.target.n_outputs))] for k in ks}
        for train, test in splits:
            store = self._store(data.take(train), max(ks))
            cases, distances = store.nearest(data.matrix.take(test, axis=1))
            for k in ks:
                outputs[k].append(store.vote(cases[:, :k], distances[:, :k]))
        rows = np.concatenate([np.empty(0, np.intp), *(test for _, test in splits)])
        store = self._store(data, max(ks))
        trials = [calibrate(replace(store, k=min(k, store.k)), data, rows, np.vstack(outputs[k])) for k in ks]
        return min(trials, key=lambda trial: trial[1])[0]

    def _store(self, data: Dataset, k: int) -> Neighbours:
        features = learn_features(data, reference_level=False)
        points = features.squashed(data.matrix)
        mapping = None
        distance = self.distance
        if distance == "learned":
            matrix = learn_map(points, data.y, data.weights, self.seed) if len(features) else np.empty((0, 0))
            mapping = Layer(matrix, np.zeros(matrix.shape[1]))
            distance = "euclidean"
            points = mapping.apply(points)
        votes = data.y, data.weights, len(data.target.classes), min(k, len(data))
        return Neighbours(features, points.T, *votes, distance, bool(self.by_distance), mapping)


class KNNClassifier(_KNN, Classifier):
    """A vote among the k nearest training rows, on standardised columns. The model holds those rows.

    `distance` is "manhattan", "euclidean", "chebyshev", or "learned" for a large-margin metric.
    With `by_distance` a vote counts 1/d.
    Inner validation chooses `k` unless it is given. A table of more than `max_rows` is subsampled.
    """


class KNNRegressor(_KNN, Regressor):
    """As `KNNClassifier`, giving the neighbours' weighted mean."""
