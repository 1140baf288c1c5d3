"""The learners in a comparison, built in or the user's own, behind one face."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from sklearn.base import clone

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits
from glasswood.errors import GlasswoodError
from glasswood.evaluation.policy import Policy
from glasswood.evaluation.preparation import Prepared
from glasswood.learners.base import Learner, profiled
from glasswood.learners.design import learn_features
from glasswood.learners.scorecard.learner import MOST_SIZE
from glasswood.learners.table import LEARNERS, entry, learner
from glasswood.models.model import SMALLEST_PROBABILITY, Model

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

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.estimator, Learner)

    def fit(self, prepared: Prepared, rows: np.ndarray, limits: Sequence[int] = ()) -> list[Fitted]:
        """Its own choice of model, then one for each size limit."""
        data = prepared.data
        train = data if len(rows) == len(data) else data.take(rows)
        if not self.is_built_in:
            return [Fitted(partial(_widened, train, _fit_foreign(self.estimator, prepared, rows, train)))]

        def outputs(model: Model, test: np.ndarray) -> np.ndarray:
            return _widened(train, lambda each: model.encoded_outputs(data.matrix.take(each, axis=1)), test)

        return [Fitted(partial(outputs, model), model) for model in self.estimator.freeze(train, limits)]

    def chances_for_cutoff(self, prepared: Prepared, rows: np.ndarray, fitted: Fitted, seed: int) -> np.ndarray:
        """A black box knows its training rows too well to show how it will spread new ones."""
        splits = [] if self.readable else inner_splits(prepared.data.take(rows), 4, seed)
        if not splits:
            return fitted.outputs(rows)
        return self.fit(prepared, rows[splits[0][0]])[0].outputs(rows[splits[0][1]])

    def final_model(self, prepared: Prepared, policy: Policy, seed: int, limits: Sequence[int], version: int) -> Model:
        rows = np.arange(len(prepared.data))
        fitted = self.fit(prepared, rows, limits)[version]
        assert fitted.model is not None
        return replace(
            profiled(fitted.model, prepared.data),
            decision=policy.decision(lambda: self.chances_for_cutoff(prepared, rows, fitted, seed)),
        )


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
        entrants[name] = Entrant(name, entrant.title, entrant.estimator, entrant.readable)
    return list(entrants.values())


def with_scorecard_settings(entrants: list[Entrant], settings: dict[str, Any], max_size: int) -> list[Entrant]:
    """Only a scorecard can follow these settings, so with any of them it is the only learner that may be chosen."""
    is_card = [each.is_built_in and each.estimator.key == "scorecard" for each in entrants]
    if settings and not any(is_card):
        raise GlasswoodError(f"{next(iter(settings))} is for the scorecard. Add scorecard to the learners.")
    adjusted = entrants[:1]
    for entrant, own in zip(entrants[1:], is_card[1:], strict=True):
        estimator = clone(entrant.estimator).set_params(**settings) if own else entrant.estimator
        if own and estimator.max_size == type(estimator)().max_size:
            estimator.set_params(max_size=min(max_size, MOST_SIZE))
        adjusted.append(Entrant(entrant.name, entrant.title, estimator, entrant.readable, own or not settings))
    return adjusted


def _entrant(name: str | None, given: Any, task: str, seed: int) -> Entrant:
    if isinstance(given, str):
        given = learner(given, task)
        if "random_state" in given.get_params():
            given.set_params(random_state=seed)
    if isinstance(given, Learner):
        if given.task != task:
            raise GlasswoodError(f"{type(given).__name__} is for {given.task}, and this target calls for {task}.")
        return Entrant(name or given.key, entry(given.key).title, given, entry(given.key).readable)
    if isinstance(given, type) or not hasattr(given, "fit"):
        raise GlasswoodError(f"{given!r} is not a learner. Give a key such as 'c45', or a scikit-learn estimator.")
    estimator = clone(given)
    unseeded = [key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None]
    title = type(given).__name__
    return Entrant(name or title, title, estimator.set_params(**dict.fromkeys(unseeded, seed)), False)


def _fit_foreign(
    template: Any, prepared: Prepared, rows: np.ndarray, train: Dataset
) -> Callable[[np.ndarray], np.ndarray]:
    """A user's estimator gets the table as it is or, if it refuses that, as numbers encoded on these rows."""
    estimator = clone(template)
    numeric = train.target.is_numeric
    if not numeric and not hasattr(estimator, "predict_proba"):
        from sklearn.calibration import CalibratedClassifierCV

        estimator = CalibratedClassifierCV(estimator, cv=inner_splits(train.without_absent_classes(), 3, 0))
    outcome = train.y if numeric else np.array(train.target.classes)[train.y]
    inputs: Callable[[np.ndarray], Any] = prepared.frame.take
    try:
        estimator.fit(inputs(rows), outcome)
        # Training rows may happen to lack the blanks that it cannot take.
        if (incomplete := np.flatnonzero(prepared.frame.isna().any(axis=1))).size:
            estimator.predict(inputs(incomplete[:1]))
    except (TypeError, ValueError):
        features = learn_features(train, reference_level=False)

        def inputs(each: np.ndarray) -> np.ndarray:
            return features.scaled(prepared.data.matrix.take(each, axis=1))

        estimator.fit(inputs(rows), outcome)

    def outputs(test: np.ndarray) -> np.ndarray:
        if numeric:
            return np.asarray(estimator.predict(inputs(test)), float).reshape(-1, 1)
        chances = np.maximum(estimator.predict_proba(inputs(test)), SMALLEST_PROBABILITY)
        return chances / chances.sum(axis=1, keepdims=True)

    return outputs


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
