"""The learners in a comparison, built in or the user's own, behind one face."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from glasswood.common.arguments import as_list, optional_count
from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split, inner_splits
from glasswood.errors import GlasswoodError, suggest
from glasswood.experiment.estimator_tables import Feeding
from glasswood.experiment.estimators import feeding_for, fit_foreign
from glasswood.experiment.libraries import ready
from glasswood.experiment.preparation import Prepared
from glasswood.experiment.tuning import Point
from glasswood.learners.base import Learner
from glasswood.learners.same_as_last import SameAsLast
from glasswood.learners.screening import with_strongest
from glasswood.learners.table import LEARNERS, entry, learner
from glasswood.models.model import Model

Learners = str | Sequence[Any] | Mapping[str, Any] | None


class Fitted(NamedTuple):
    outputs: Callable[[np.ndarray], np.ndarray]
    """For rows of the prepared table, with a column for every class of that table."""
    model: Model | None = None


@dataclass(frozen=True)
class Entrant:
    name: str
    title: str
    estimator: Any
    readable: bool
    may_win: bool = True
    """False for a learner that cannot follow what the user asked of the model."""
    select: int | None = None
    """How many columns each fit keeps, by its own rows."""
    grid: tuple[Point, ...] = ()
    """The settings among which each fit chooses, by its own rows."""
    is_from_key: bool = False
    """False for an estimator that the user made, whose settings are the user's choice."""
    feeding: Feeding | None = None
    """How a user's own estimator gets the table. By default, as it is."""

    @property
    def is_baseline(self) -> bool:
        return self.name in ("baseline", SameAsLast.key)

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.estimator, Learner)

    @property
    def is_scorecard(self) -> bool:
        return self.is_built_in and self.estimator.key == "scorecard"

    def with_settings(self, settings: Point) -> Entrant:
        """With these settings, among which may be `select`, and nothing left to tune."""
        known = [*self.estimator.get_params(), "select"]
        for name in settings:
            if name not in known:
                raise GlasswoodError(f"{self.name} has no setting {name!r}. {suggest(name, known)}")
        estimator = clone(self.estimator).set_params(**{name: settings[name] for name in settings if name != "select"})
        estimator.check_parameters()
        select = optional_count("select", settings.get("select", self.select), 1)
        return replace(self, estimator=estimator, select=select, grid=())

    def fed_from(self, prepared: Prepared) -> Entrant:
        return self if self.is_built_in else replace(self, feeding=feeding_for(self.estimator, prepared))

    def training_rows(self, data: Dataset, rows: np.ndarray) -> tuple[np.ndarray, Dataset]:
        """The distinct rows, and what the learner gets of them."""
        rows, train = drawn(data, rows)
        return rows, train if self.select is None else with_strongest(train, self.select, self._forced)

    def fit(self, prepared: Prepared, rows: np.ndarray, limits: Sequence[int] = ()) -> list[Fitted]:
        """Its own choice of model, then one for each size limit."""
        data = prepared.data
        rows, train = self.training_rows(data, rows)
        if not self.is_built_in:
            fitted = fit_foreign(self.estimator, prepared, rows, train, self.feeding or Feeding())
            return [Fitted(partial(_widened, train, fitted))]

        def outputs(model: Model, test: np.ndarray) -> np.ndarray:
            return _widened(train, partial(model.dataset_outputs, data), test)

        return [Fitted(partial(outputs, model), model) for model in self.estimator.freeze(train, limits)]

    def chances_for_cutoff(
        self, prepared: Prepared, rows: np.ndarray, fitted: Fitted, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """With the rows' weights. A black box knows its training rows too well to show how it will spread new ones."""
        for train, test in [] if self.readable else splits_within(prepared.data, rows, 4, seed)[:1]:
            fitted = self.fit(prepared, train)[0]
            rows = test
        return fitted.outputs(rows), prepared.data.weights[rows]

    @property
    def _forced(self) -> list[str]:
        return as_list(getattr(self.estimator, "force", None) or ()) if self.is_built_in else []


def drawn(data: Dataset, rows: np.ndarray) -> tuple[np.ndarray, Dataset]:
    """The distinct rows. One that is listed again gains weight, so that no later split can part its copies."""
    rows, copies = np.unique(rows, return_counts=True)
    part = data if len(rows) == len(data) else data.take(rows)
    return rows, part if copies.max() == 1 else replace(part, weights=part.weights * copies)


def splits_within(data: Dataset, rows: np.ndarray, n_folds: int, seed: int, enough_rows: float = np.inf) -> list[Split]:
    """Inner splits of these rows, as rows of the whole table."""
    distinct, part = drawn(data, rows)
    splits = inner_splits(part.without_absent_classes(), n_folds, seed, enough_rows=enough_rows)
    return [(rows[np.isin(rows, distinct[train])], distinct[test]) for train, test in splits]


def make_entrants(learners: Learners, task: str, seed: int) -> list[Entrant]:
    """The baseline always runs, since every claim is made against it."""
    if learners is None or (isinstance(learners, str) and learners == "all"):
        wanted = [each for each in LEARNERS.values() if each.class_name(task) and (each.is_default or learners)]
        learners = [each.key for each in wanted]
    elif not isinstance(learners, Mapping | list | tuple):
        learners = [learners]
    given = learners.items() if isinstance(learners, Mapping) else [(None, each) for each in learners]
    entrants = {"baseline": _entrant("baseline", "baseline", task, seed)}
    for name, each in given:
        if isinstance(each, str) and (name or each) in entrants:
            continue
        entrant = _entrant(name, each, task, seed)
        taken = sum(known.partition("#")[0] == entrant.name for known in entrants)
        name = f"{entrant.name}#{taken + 1}" if taken else entrant.name
        entrants[name] = replace(entrant, name=name)
    return list(entrants.values())


def panel_baselines(prepared: Prepared) -> list[Entrant]:
    panel = prepared.panel
    return [Entrant(SameAsLast.key, "Same as last period", SameAsLast(panel.outcome), True)] if panel else []


def _entrant(name: str | None, given: Any, task: str, seed: int) -> Entrant:
    if isinstance(given, str):
        given = learner(given, task)
        if "random_state" in given.get_params():
            given.set_params(random_state=seed)
        return replace(_entrant(name, given, task, seed), is_from_key=True)
    if isinstance(given, Learner):
        if given.task != task:
            raise GlasswoodError(f"{type(given).__name__} is for {given.task}, and this target calls for {task}.")
        return Entrant(name or given.key, entry(given.key).title, given, entry(given.key).readable)
    if isinstance(given, type) or not hasattr(given, "fit"):
        raise GlasswoodError(f"{given!r} is not a learner. Give a key such as 'c45', or a scikit-learn estimator.")
    title = type(given).__name__
    return Entrant(name or title, title, ready(given, seed), False)


def _widened(train: Dataset, outputs: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    """A class that training lacked gets the share of one unseen row, from every learner alike."""
    narrow = outputs(rows)
    if not np.isfinite(narrow).all():
        raise GlasswoodError("it gave predictions that are not numbers")
    if narrow.shape[1] == train.target.n_outputs:
        return narrow
    present = train.class_weights > 0
    wide = np.full((len(rows), len(present)), 1 / (len(train) + len(present)))
    wide[:, present] = narrow * (1 - wide[0, ~present].sum())
    return wide
