"""Local models against the global one, on the same held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import correlate

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError
from glasswood.experiment.run import Runner
from glasswood.learners.base import Learner
from glasswood.learners.mapper.graph import Graph
from glasswood.learners.mapper.learner import base_learner, local_model
from glasswood.models.atlas import Patchwork
from glasswood.models.decision import Decision
from glasswood.scoring.intervals import joint_quantile, paired_error
from glasswood.scoring.metrics import Metric, Tested, metrics_for

LEARNERS = ("linear", "cart", "svm", "forest", "mlp")
LEAST_TESTED = 10
"""A node with fewer held-out rows is not judged."""
LEAST_RUNS = 30
"""Rows in time are cut into this many runs or more, unless the outcome moves too slowly for that."""
MEMORIES_PER_RUN = 2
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
    may_repeat_units: bool
    """Whether the table looks like a panel, and no group keeps its units apart."""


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
    held = {name: list[_Losses]() for name in bases}
    trained = {}
    for name, base in bases.items():
        for trial, routed in zip(trials, routes, strict=True):
            form = _fitted(base, trial.train, trial.graph, runner)
            held[name].append(_Losses.of(form, trial.train, trial.test, routed, metric))
        trained[name] = _Losses.of(form, train, train, graph.members, metric)

    guesses = [_baseline(each.train, each.test, metric) for each in trials]
    units = _units(trials)
    routed = routes[-1]
    n_held_out = sum(map(len, guesses))
    nodes = [node for node in trained[name].local if len(routed[node]) >= LEAST_TESTED]
    in_node = _Judge(metric, joint_quantile(len(bases) * max(len(nodes), 1)))
    # Folds share training rows, which Nadeau and Bengio (2003) make up for.
    overlap = n_held_out / sum(len(each.train) for each in trials) * len(trials) * (len(trials) > 1)
    in_all = _Judge(metric, joint_quantile(len(bases)) * np.sqrt(1 + overlap))
    overall = {}
    by_node = {}
    for name, own in held.items():
        for node in nodes:
            rows = routed[node]
            figures = in_node.judged(own[-1].overall[rows], own[-1].local[node], guesses[-1][rows], units[-1][rows])
            gain = in_node.gain(trained[name].overall[graph.members[node]], trained[name].local[node])
            by_node[name, node + 1] = {"held_out": len(rows), **figures, "training_gain": gain}
        verdicts = [by_node[name, node + 1]["verdict"] for node in nodes]
        pooled = [each.overall for each in own], [each.blend for each in own], guesses, units
        overall[name] = in_all.judged(*map(np.concatenate, pooled)) | {
            "nodes_tested": len(nodes),
            "nodes_helped": verdicts.count(HELPS),
            "nodes_hurt": verdicts.count(HURTS),
            "improved_training": trained[name].improved(nodes, graph.members),
            "improved_test": own[-1].improved(nodes, routed),
            "improved_training_unpaired": trained[name].improved(nodes),
            "improved_test_unpaired": own[-1].improved(nodes),
        }
    index = pd.MultiIndex.from_tuples(list(by_node), names=["learner", "node"])
    return LocalComparison(
        pd.DataFrame.from_dict(overall, orient="index").rename_axis("learner"),
        pd.DataFrame(list(by_node.values()), index, ["held_out", *_SCORES, "training_gain"]),
        metric,
        validation,
        len(trials),
        n_held_out,
        len(train),
        len(test),
        test.groups is None and test.times is not None and 2 * len(np.unique(test.times)) < len(test),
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
class _Losses:
    """Each row's error (0 or 1), or squared error."""

    overall: np.ndarray
    blend: np.ndarray
    local: dict[int, np.ndarray]

    @classmethod
    def of(cls, form: Patchwork, train: Dataset, data: Dataset, members: list[np.ndarray], metric: Metric) -> _Losses:
        batches = np.array_split(data.matrix, 1 + len(data) // 5000, axis=1)
        overall = np.vstack([form.overall.outputs(np.ascontiguousarray(batch)) for batch in batches])
        opinions = form.opinions(data.matrix, members, overall.shape[1])
        return cls(
            _losses(overall, train, data, metric),
            _losses(form.blend(overall, members, opinions), train, data, metric),
            {node: _losses(own, train, data, metric, members[node]) for node, own in opinions.items()},
        )

    def improved(self, nodes: list[int], members: list[np.ndarray] | None = None) -> float:
        """The share of the nodes that beat the global model: on their own `members`, or else on all rows."""
        rivals = (self.overall if members is None else self.overall[members[node]] for node in nodes)
        wins = [self.local[node].mean() < rival.mean() for node, rival in zip(nodes, rivals, strict=True)]
        return float(np.mean(wins)) if wins else np.nan


def _losses(outputs: np.ndarray, train: Dataset, data: Dataset, metric: Metric, rows: Any = slice(None)) -> np.ndarray:
    codes = np.array([data.target.classes.index(each) for each in train.target.classes], np.intp)
    y = data.y[rows]
    decided = codes[outputs.argmax(axis=1)] if len(codes) else None
    values = metric.row_values(Tested(y, np.zeros(len(y), np.intp), outputs, decided))
    return 1 - values if metric.higher_is_better else values


def _baseline(train: Dataset, test: Dataset, metric: Metric) -> np.ndarray:
    return _losses(np.tile(train.prior, (len(test), 1)), train, test, metric)


def _units(trials: list[Trial]) -> list[np.ndarray]:
    """What counts as one piece of evidence: a group, a run of rows in time, or a row."""
    found = []
    first = 0
    for train, test, _ in trials:
        own = np.arange(len(test))
        if test.times is not None and test.groups is None:
            n_runs = max(LEAST_RUNS, int(np.sqrt(len(test))))
            n_runs = int(np.clip(len(test) / (MEMORIES_PER_RUN * _memory(train)), 1, n_runs))
            own = np.argsort(np.argsort(test.times, kind="stable")) * n_runs // len(test)
        found.append(first + own if test.groups is None else test.groups)
        first += int(own.max()) + 1
    return found


def _memory(data: Dataset) -> float:
    """For how many rows in time the outcome persists: its autocorrelations, summed until the first that is negative."""
    assert data.times is not None
    y = (data.standard_y if data.target.is_numeric else data.y == data.prior.argmax())[
        data.times.argsort(kind="stable")
    ]
    products = correlate(y - y.mean(), y - y.mean())[len(y) - 1 :]
    return float(2 * products[: np.argmax(products < 0)].sum() / products[0] - 1)


@dataclass(frozen=True)
class _Judge:
    """It takes the losses of rows."""

    metric: Metric
    errors: float

    def score(self, losses: np.ndarray) -> float:
        return float(np.sqrt(losses.mean()) if self.metric.is_root else 1 - losses.mean())

    def gain(self, rival: np.ndarray, own: np.ndarray) -> float:
        return (self.score(own) - self.score(rival)) * (1 if self.metric.higher_is_better else -1) + 0.0

    def margin(self, rival: np.ndarray, own: np.ndarray, units: np.ndarray) -> float:
        error = paired_error(rival - own, units)
        # A difference of roots is the difference of squares over the sum of roots.
        error = error / (self.score(rival) + self.score(own) or 1) if self.metric.is_root else max(error, 1)
        return self.errors * error / len(own)

    def judged(self, overall: np.ndarray, local: np.ndarray, guess: np.ndarray, units: np.ndarray) -> dict[str, Any]:
        gain = self.gain(overall, local)
        margin = self.margin(overall, local, units)
        verdict = HURTS if gain < -margin else UNCLEAR
        if gain > margin:
            # On noise, a blend beats an overfitted global model by being duller. That is no finding.
            verdict = HELPS if self.gain(guess, local) > self.margin(guess, local, units) else NO_SIGNAL
        most = 1 if self.metric.is_share else np.inf
        figures = [*map(self.score, (overall, local, guess)), gain, max(gain - margin, -most), min(gain + margin, most)]
        return dict(zip(_SCORES, [*figures, verdict], strict=True))
