"""A model in each of Mapper's nodes."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn.base import clone

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits
from glasswood.errors import GlasswoodError, suggest
from glasswood.learners.base import Classifier, Learner, Regressor
from glasswood.learners.mapper.cover import Spacing
from glasswood.learners.mapper.graph import USUAL_OVERLAP, MapperSettings, build_graph
from glasswood.learners.mapper.lenses import lens_column, lens_names
from glasswood.learners.table import LEARNERS, learner
from glasswood.models.atlas import Distance, LocalModel, Patchwork

LEAST_ROWS = 30
USUAL_LEANING = 30.0
LEANINGS = (30_000.0, 3000.0, 1000.0, 300.0, 100.0, USUAL_LEANING, 10.0)
VALIDATION_ROWS = 300


def base_learner(base: Any, task: str, seed: int) -> Learner:
    """From a key or an unfitted learner."""
    if isinstance(base, str):
        if base not in LEARNERS:
            raise GlasswoodError(f"There is no base learner {base!r}. {suggest(base, LEARNERS)}")
        base = learner(base, task)
        if "random_state" in base.get_params():
            base.set_params(random_state=seed)
    if not (isinstance(base, Learner) and base.task == task and base.key != "mapper"):
        raise GlasswoodError(f"The base learner is {base!r}. Give a Glasswood learner for {task}, other than mapper.")
    base.check_parameters()
    return clone(base)


def local_model(
    base: Learner, data: Dataset, rows: np.ndarray, min_rows: int = LEAST_ROWS, leaning: float = USUAL_LEANING
) -> LocalModel | None:
    """None for a node with too few rows, or with one outcome alone."""
    if len(rows) < min_rows or np.ptp(data.y[rows]) == 0:
        return None
    classes = [0] if data.target.is_numeric else np.unique(data.y[rows]).tolist()
    form: Any = base.freeze(data.take(rows))[0].form
    return LocalModel(form, tuple(classes), _trust(len(rows), leaning))


def _trust(n_rows: int, leaning: float) -> float:
    return float(n_rows / (n_rows + leaning))


def _leaned(form: Patchwork, sizes: list[int], leaning: float) -> Patchwork:
    local = (own and replace(own, trust=_trust(size, leaning)) for own, size in zip(form.local, sizes, strict=True))
    return replace(form, local=tuple(local))


class _Mapper(Learner):
    key = "mapper"

    def __init__(
        self,
        base: Any = "linear",
        lens: str | Sequence[str] | None = None,
        intervals: int | None = None,
        overlap: float = USUAL_OVERLAP,
        spacing: Spacing = "counts",
        distance: Distance = "euclidean",
        clusterer: Any = "gaps",
        clusters: int = 2,
        bandwidth: float | None = None,
        min_rows: int = LEAST_ROWS,
        leaning: float | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.base = base
        self.lens = lens
        self.intervals = intervals
        self.overlap = overlap
        self.spacing = spacing
        self.distance = distance
        self.clusterer = clusterer
        self.clusters = clusters
        self.bandwidth = bandwidth
        self.min_rows = min_rows
        self.leaning = leaning
        self.random_state = random_state

    def check_parameters(self) -> None:
        self._settings()
        self._base()
        self.require_count("min_rows", 2)
        self.require_number("leaning", 0, optional=True)

    def check_columns(self, data: Dataset) -> None:
        for name in lens_names(self.lens):
            if (column := lens_column(data, name)) is not None and np.isnan(data.matrix[column]).all():
                raise GlasswoodError(f"The lens {name!r} is blank in every row. Choose another.")

    def objection(self, data: Dataset) -> str | None:
        return self._base().objection(data)

    def remark(self, data: Dataset) -> str | None:
        return self._base().remark(data)

    def search(self, data: Dataset) -> Patchwork:
        leaning = self._best_leaning(data) if self.leaning is None else self.leaning
        return _leaned(*self._fitted_nodes(data), leaning)

    def _settings(self) -> MapperSettings:
        return MapperSettings(**{field.name: getattr(self, field.name) for field in fields(MapperSettings)})

    def _base(self) -> Learner:
        return base_learner(self.base, self.task, self.seed)

    def _fitted_nodes(self, data: Dataset) -> tuple[Patchwork, list[int]]:
        """The model, and each node's count of rows."""
        base = self._base()
        graph = build_graph(data, self._settings(), self.seed, to_save=True)
        overall: Any = base.freeze(data)[0].form
        local = tuple(local_model(base, data, rows, self.min_rows) for rows in graph.members)
        return Patchwork(graph.atlas, base.key, overall, local), list(map(len, graph.members))

    def _best_leaning(self, data: Dataset) -> float:
        """By squared error, or Brier's score, on held-out rows."""
        splits = inner_splits(data, 4, self.seed, enough_rows=VALIDATION_ROWS) if len(data) >= self.min_rows else []
        losses = np.zeros(len(LEANINGS))
        for train, test in ((data.take(train), data.take(test)) for train, test in splits):
            if not len(train.usable):
                continue
            form, sizes = self._fitted_nodes(train)
            overall = form.overall.outputs(test.matrix)
            members = form.atlas.members(test.matrix)
            opinions = form.opinions(test.matrix, members, data.target.n_outputs)
            truth = test.y[:, None]
            unit = data.spread if data.target.is_numeric else 1.0
            truth = truth if data.target.is_numeric else truth == np.arange(data.target.n_outputs)
            for place, leaning in enumerate(LEANINGS):
                errors = (_leaned(form, sizes, leaning).blend(overall, members, opinions) - truth) / unit
                losses[place] += test.weights @ np.square(errors).sum(axis=1)
        return LEANINGS[losses.argmin()] if np.ptp(losses) > 1e-9 * losses.max() else USUAL_LEANING


class MapperClassifier(_Mapper, Classifier):
    """A global model, and a local one in each node of a Mapper graph (Singh, Mémoli and Carlsson 2007).

    `base` is a learner's key or an unfitted learner; the graph's settings are those of `glasswood.map`. A new row is
    routed by its columns alone, and gets the mean answer of its nodes. A node of n rows gives its own model a share of
    n / (n + `leaning`) and the global one the rest; inner validation chooses `leaning` unless it is given. A node with
    fewer than `min_rows`, or with one class, has no model of its own. The model holds a sample of the rows.
    """


class MapperRegressor(_Mapper, Regressor):
    """As `MapperClassifier`, for a numeric target."""
