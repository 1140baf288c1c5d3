"""Local models against the global one, on the same held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError
from glasswood.experiment.run import Runner
from glasswood.learners.base import Learner
from glasswood.learners.mapper.graph import Graph
from glasswood.learners.mapper.learner import base_learner, local_model
from glasswood.models.atlas import Patchwork
from glasswood.models.decision import Decision
from glasswood.scoring.estimates import gain_estimate, has_drifting_errors, least_gain
from glasswood.scoring.intervals import Folds
from glasswood.scoring.metrics import Metric, Tested, metrics_for

LEARNERS = ("linear", "cart", "svm", "forest", "mlp")
LEAST_TESTED = 10
"""A node with fewer held-out rows is not judged."""
HELPS = "helps"
HURTS = "hurts"
UNCLEAR = "no clear difference"
NO_SIGNAL = "no better than guessing"
_SCORES = ["global", "local", "baseline", "gain", "gain_low", "gain_high", "verdict"]


@dataclass(frozen=True)
class LocalComparison:
    table: pd.DataFrame
    """For each learner: the global model, the blend of local ones and the baseline on all held-out rows, the gain with
    its interval, and the verdict. Then the share of nodes that improve on training and on held-out rows: on the same
    rows, and (`_unpaired`) against the global model's score on all rows."""
    by_node: pd.DataFrame
    """The same scores for each learner and node, of the node's own model on the node's held-out rows."""
    metric: Metric
    validation: str
    n_splits: int
    n_held_out: int
    """In all splits."""
    n_trained: int
    """The rows that built the graph that is shown."""
    n_routed: int
    """The rows held out from that graph, on which its nodes are tested."""
    giveaway: str | None = None
    """The columns that may give the answer away, with a global model's score without them."""


def named_learners(learners: Sequence[Any], task: str, seed: int, n_rows: int) -> dict[str, Learner]:
    bases = [base_learner(each, task, seed) for each in learners]
    for base in bases:
        # A global model on a sample would lose to local ones that, between them, see every row.
        if "max_rows" in base.get_params():
            base.set_params(max_rows=max(n_rows, 2))
    keys = [base.key for base in bases]
    return {f"{base.key}#{at + 1}" if keys.count(base.key) > 1 else base.key: base for at, base in enumerate(bases)}


class Trial(NamedTuple):
    """One split. `test` has the schema of `train`, and may have classes that it lacks."""

    train: Dataset
    test: Dataset
    graph: Graph


def compare_locally(bases: dict[str, Learner], trials: list[Trial], validation: str, runner: Runner) -> LocalComparison:
    """All trials count towards the overall answer. A node exists in one graph alone, which is the last trial's."""
    train, test, graph = trials[-1]
    metric = metrics_for(test, Decision())["rmse" if test.target.is_numeric else "accuracy"]
    routes = [each.graph.atlas.members(each.test.matrix) for each in trials]
    held = {name: list[_Answers]() for name in bases}
    trained = {}
    for name, base in bases.items():
        for trial, routed in zip(trials, routes, strict=True):
            form = _fitted(base, trial.train, trial.graph, runner)
            held[name].append(_Answers.of(form, trial.train, trial.test, routed))
        trained[name] = _Answers.of(form, train, train, graph.members)

    guesses = [_tested(np.tile(each.train.prior, (len(each.test), 1)), each.train, each.test) for each in trials]
    folds = _folds([each.test for each in trials])
    last_fold = _folds([test])
    routed = routes[-1]
    nodes = [node for node in trained[name].local if len(routed[node]) >= LEAST_TESTED]
    overall = {}
    by_node = {}
    for name, own in held.items():
        whole = _joined([each.overall for each in own])
        is_drifting = has_drifting_errors(whole, folds)
        in_node = _Judge(metric, len(bases) * max(len(nodes), 1), is_drifting)
        in_all = _Judge(metric, len(bases), is_drifting)
        for node in nodes:
            rows = routed[node]
            rival = own[-1].overall.take(rows)
            figures = in_node.judged(rival, own[-1].local[node], guesses[-1].take(rows), last_fold.take(rows))
            gain = _gain(metric, trained[name].local[node], trained[name].overall.take(graph.members[node]))
            by_node[name, node + 1] = {"held_out": len(rows), **figures, "training_gain": gain}
        verdicts = [by_node[name, node + 1]["verdict"] for node in nodes]
        blend = _joined([each.blend for each in own])
        overall[name] = in_all.judged(whole, blend, _joined(guesses), folds) | {
            "nodes_tested": len(nodes),
            "nodes_helped": verdicts.count(HELPS),
            "nodes_hurt": verdicts.count(HURTS),
            "improved_training": trained[name].improved(metric, nodes, graph.members),
            "improved_test": own[-1].improved(metric, nodes, routed),
            "improved_training_unpaired": trained[name].improved(metric, nodes),
            "improved_test_unpaired": own[-1].improved(metric, nodes),
        }
    index = pd.MultiIndex.from_tuples(list(by_node), names=["learner", "node"])
    return LocalComparison(
        pd.DataFrame.from_dict(overall, orient="index").rename_axis("learner"),
        pd.DataFrame(list(by_node.values()), index, ["held_out", *_SCORES, "training_gain"]),
        metric,
        validation,
        len(trials),
        len(folds.rows),
        len(train),
        len(test),
    )


def _fitted(base: Learner, train: Dataset, graph: Graph, runner: Runner) -> Patchwork:
    fits: list[Callable[[], Any]] = [partial(base.freeze, train)]
    fits += [partial(local_model, base, train, rows) for rows in graph.members]
    try:
        done = runner.each(fits)
    except GlasswoodError as error:
        raise GlasswoodError(f"{base.key} could not be fitted. {error} To do without it, give --learners.") from error
    return Patchwork(graph.atlas, base.key, done[0][0].form, tuple(done[1:]))


@dataclass(frozen=True)
class _Answers:
    """Of the global model and the blend for all rows, and of each node's model for its members."""

    overall: Tested
    blend: Tested
    local: dict[int, Tested]

    @classmethod
    def of(cls, form: Patchwork, train: Dataset, data: Dataset, members: list[np.ndarray]) -> _Answers:
        batches = np.array_split(data.matrix, 1 + len(data) // 5000, axis=1)
        overall = np.vstack([form.overall.outputs(np.ascontiguousarray(batch)) for batch in batches])
        opinions = form.opinions(data.matrix, members, overall.shape[1])
        return cls(
            _tested(overall, train, data),
            _tested(form.blend(overall, members, opinions), train, data),
            {node: _tested(own, train, data, members[node]) for node, own in opinions.items()},
        )

    def improved(self, metric: Metric, nodes: list[int], members: list[np.ndarray] | None = None) -> float:
        """The share of the nodes that beat the global model: on their own `members`, or else on all rows."""
        rivals = (self.overall if members is None else self.overall.take(members[node]) for node in nodes)
        wins = [_gain(metric, self.local[node], rival) > 0 for node, rival in zip(nodes, rivals, strict=True)]
        return float(np.mean(wins)) if wins else np.nan


def _tested(outputs: np.ndarray, train: Dataset, data: Dataset, rows: Any = slice(None)) -> Tested:
    """Classes are scored by their decisions alone, so one output is kept: trials may differ in their classes."""
    codes = np.array([data.target.classes.index(each) for each in train.target.classes], np.intp)
    y = data.y[rows]
    decided = codes[outputs.argmax(axis=1)] if len(codes) else None
    return Tested(y, np.zeros(len(y), np.intp), outputs[:, :1].copy(), decided)


def _joined(parts: list[Tested]) -> Tested:
    y, folds, outputs = (np.concatenate([getattr(each, name) for each in parts]) for name in ("y", "folds", "outputs"))
    decided = [each.decided for each in parts if each.decided is not None]
    return Tested(y, folds, outputs, np.concatenate(decided) if decided else None)


def _folds(tests: list[Dataset]) -> Folds:
    folds = np.repeat(np.arange(len(tests)), list(map(len, tests)))
    groups = [each.groups for each in tests if each.groups is not None]
    times = [each.times for each in tests if each.times is not None]
    return Folds(np.arange(len(folds)), folds, *(np.concatenate(each) if each else None for each in (groups, times)))


def _gain(metric: Metric, own: Tested, rival: Tested) -> float:
    gap = metric.overall(own) - metric.overall(rival)
    return (gap if metric.higher_is_better else -gap) + 0.0


@dataclass(frozen=True)
class _Judge:
    metric: Metric
    n_intervals: int
    """That must all hold at once."""
    is_drifting: bool
    """If the outcome drifts, a model may stay ahead of a guess for a long time by lying nearer to where it went."""

    def judged(self, overall: Tested, local: Tested, guess: Tested, folds: Folds) -> dict[str, Any]:
        def beats(own: Tested, rival: Tested) -> bool:
            return least_gain(self.metric, own, rival, folds, self.n_intervals) > 0

        verdict = HURTS if beats(overall, local) else UNCLEAR
        if beats(local, overall):
            # On noise, a blend beats an overfitted global model by being duller. That is no finding.
            verdict = HELPS if beats(local, guess) and not self.is_drifting else NO_SIGNAL
        gain = gain_estimate(self.metric, local, overall, folds, self.n_intervals)
        return dict(zip(_SCORES, [*map(self.metric.overall, (overall, local, guess)), *gain, verdict], strict=True))
