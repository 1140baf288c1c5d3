"""Combining learners by their out-of-fold answers: stacking, and a tree that says which one to trust."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import nnls

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits
from glasswood.data.schema import Target
from glasswood.errors import GlasswoodError
from glasswood.learners.base import Classifier, Learner, Regressor
from glasswood.learners.calibration import held_out
from glasswood.learners.table import LEARNERS, learner
from glasswood.learners.trees.complexity import leaves_at
from glasswood.learners.trees.grown import grow
from glasswood.learners.trees.pessimistic import expected_errors
from glasswood.models.composites import Stack, Switch, confidence_schema, confidences
from glasswood.models.model import AnyForm
from glasswood.models.tree import Tree

MEMBERS = ("linear", "knn", "forest", "boosting")
COMPOSITES = ("stacking", "meta_tree", "mcs", "mapper", "online_bagging")
VALIDATION_ROWS = 2000
MOST_COLUMNS_COMPARED = 10_000
LEAST_LEAF_SHARE = 0.02
LEAF_PRICE = 0.002


class _Combiner(Learner):
    def __init__(self, members: Sequence[Any] = MEMBERS, n_folds: int = 5, random_state: int | None = 0) -> None:
        self.members = members
        self.n_folds = n_folds
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_count("n_folds", 2, 100)
        for member in self._members():
            member.check_parameters()

    def objection(self, data: Dataset) -> str | None:
        too_wide = len(data.usable) > MOST_COLUMNS_COMPARED
        return (
            f"it refits every member in inner folds, too slow past {MOST_COLUMNS_COMPARED:,} columns"
            if too_wide
            else None
        )

    def _members(self) -> list[Learner]:
        given = self.members if isinstance(self.members, list | tuple) else []
        members = [learner(each, self.task) if isinstance(each, str) and each in LEARNERS else each for each in given]
        if not members or not all(
            isinstance(each, Learner) and each.task == self.task and each.key not in COMPOSITES for each in members
        ):
            raise GlasswoodError(
                f"{self.key}'s members are {self.members!r}. Give a list of Glasswood learners for {self.task}, "
                f"other than {', '.join(COMPOSITES)}."
            )
        for member, each in zip(members, given, strict=True):
            if member is not each and "random_state" in member.get_params():
                member.set_params(random_state=self.seed)
        return members

    def _fitted_members(self, data: Dataset) -> tuple[tuple[str, ...], tuple[Any, ...], Dataset, np.ndarray]:
        """Their names and forms, the rows that were held out, and each member's outputs for those."""
        members = self._members()
        splits = inner_splits(data, self.n_folds, self.seed, enough_rows=VALIDATION_ROWS)
        keys = [member.key for member in members]
        names = tuple(key if keys.count(key) == 1 else f"{key}#{index + 1}" for index, key in enumerate(keys))
        tested = [held_out(data, splits, partial(_form, member)) for member in members]
        forms = tuple(_form(member, data) for member in members)
        return names, forms, data.take(tested[0][0]), np.array([outputs for _, outputs in tested])


def _form(member: Learner, data: Dataset) -> AnyForm:
    return member.freeze(data)[0].form


class _Stacking(_Combiner):
    key = "stacking"

    def search(self, data: Dataset) -> Stack:
        names, forms, tested, outputs = self._fitted_members(data)
        if data.target.is_numeric:
            outputs = (outputs - data.prior) / data.spread
            wanted = (tested.y[:, None] - data.prior) / data.spread
        else:
            wanted = tested.y[:, None] == np.arange(data.target.n_outputs)
        # One made-up case for each member pulls towards an even blend, which settles a rare class.
        roots = np.sqrt(tested.weights)
        even = np.full(len(forms), 1 / len(forms))
        weights = np.transpose(
            [
                nnls(np.vstack([own * roots[:, None], np.eye(len(forms))]), np.append(truth * roots, even))[0]
                for own, truth in zip(outputs.T, wanted.T, strict=True)
            ]
        )
        offset = data.prior * (1 - weights.sum()) if data.target.is_numeric else data.prior / data.weights.sum()
        return Stack(names, forms, weights, offset, is_shares=not data.target.is_numeric)


class StackingClassifier(_Stacking, Classifier):
    """Stacking (Wolpert 1992) as in Seewald's StackingC (2002).

    Each class's chance is a non-negative blend of the `members`' chances of that class alone.
    """


class StackingRegressor(_Stacking, Regressor):
    """A non-negative blend of the `members`' predictions, fitted out of fold."""


class MetaTreeClassifier(_Combiner, Classifier):
    """A meta decision tree (Todorovski and Džeroski 2003).

    It tests how sure the `members` are, and each leaf names the one to trust.
    """

    key = "meta_tree"

    def search(self, data: Dataset) -> Switch:
        names, forms, tested, outputs = self._fitted_members(data)
        if not len(tested):
            tested = data
            outputs = np.array([form.outputs(data.matrix) for form in forms])
        is_right = outputs.argmax(axis=2) == tested.y
        # A row teaches the tree, once for each member that is right, only if some member is wrong.
        members, rows = np.nonzero(is_right & ~is_right.all(axis=0))
        if not len(rows):
            best = outputs[:, np.arange(len(tested)), tested.y].sum(axis=1).argmax()
            members = np.array([best])
            rows = np.array([0])
        schema = confidence_schema(names)
        matrix = confidences(outputs)
        shares = tested.weights[rows] / np.bincount(rows)[rows]
        lesson = Dataset(schema, Target("trusted", names), matrix[:, rows], members, shares)
        tree = grow(lesson, c45=False, min_leaf=max(LEAST_LEAF_SHARE * shares.sum(), 5))

        totals = np.zeros((len(tree.nodes), 1 + len(names)))
        np.add.at(totals, tree.routes.walk(matrix), (tested.weights * np.vstack([np.ones(len(tested)), is_right])).T)
        totals = tree.added_up(totals)
        tree = replace(tree, cases=totals[:, 0], totals=totals[:, 1:])
        errors = expected_errors(tree.cases, tree.cases - tree.totals.max(axis=1), 0.1)
        tree = tree.pruned(leaves_at(tree, errors, LEAF_PRICE))
        return Switch(names, forms, Tree(tree.routes, tree.totals / tree.cases[:, None], tree.cases))
