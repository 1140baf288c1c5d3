"""Local models against the global one, on the same held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import ndtri

from glasswood.data.dataset import Dataset
from glasswood.errors import GlasswoodError
from glasswood.evaluation.intervals import CONFIDENCE
from glasswood.evaluation.metrics import Metric, Tested, metrics_for
from glasswood.evaluation.progress import progress_bar
from glasswood.learners.base import Learner
from glasswood.learners.mapper.graph import Graph
from glasswood.learners.mapper.learner import base_learner, local_model
from glasswood.models.atlas import Patchwork
from glasswood.models.decision import Decision

LEARNERS = ("cart", "svm", "forest", "mlp")
LEAST_TESTED = 10
"""A node with fewer held-out rows is not judged."""
LEAST_RUNS = 30
HELPS, HURTS, UNCLEAR, NO_SIGNAL = "helps", "hurts", "no clear difference", "no better than guessing"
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
    n_trained: int
    n_held_out: int


def named_learners(learners: Sequence[Any], task: str, seed: int, n_rows: int) -> dict[str, Learner]:
    bases = [base_learner(each, task, seed) for each in learners]
    for base in bases:
        # A global model on a sample would lose to local ones that, between them, see every row.
        if "max_rows" in base.get_params():
            base.set_params(max_rows=max(n_rows, 2))
    keys = [base.key for base in bases]
    return {f"{base.key}#{at + 1}" if keys.count(base.key) > 1 else base.key: base for at, base in enumerate(bases)}


def compare_locally(
    bases: dict[str, Learner], train: Dataset, test: Dataset, graph: Graph, validation: str, n_jobs: int, progress: Any
) -> LocalComparison:
    """`test` has the schema of `train`, and may have classes that it lacks."""
    metric = metrics_for(test, Decision())["rmse" if test.target.is_numeric else "accuracy"]
    routed, units = graph.atlas.members(test.matrix), _units(test)
    with progress_bar(len(bases) * (1 + len(routed)), progress) as advance:
        scored = {}
        for name, base in bases.items():
            form = _fitted(base, train, graph, n_jobs, advance)
            scored[name] = (
                _Losses.of(form, train, train, graph.members, metric),
                _Losses.of(form, train, test, routed, metric),
            )
    judged = {
        name: [node for node in held.local if len(routed[node]) >= LEAST_TESTED] for name, (_, held) in scored.items()
    }
    n_tests, overall, by_node = sum(map(len, judged.values())), {}, {}
    guess = _baseline(train, test, metric)
    for name, (trained, held) in scored.items():
        for node in judged[name]:
            rows = routed[node]
            figures = _judged(held.overall[rows], held.local[node], guess[rows], units[rows], metric, n_tests)
            on_training = _gain(trained.overall[graph.members[node]], trained.local[node], metric)
            by_node[name, node + 1] = {"held_out": len(rows), **figures, "training_gain": on_training}
        verdicts = [by_node[name, node + 1]["verdict"] for node in judged[name]]
        overall[name] = _judged(held.overall, held.blend, guess, units, metric, len(bases)) | {
            "nodes_tested": len(verdicts),
            "nodes_helped": verdicts.count(HELPS),
            "nodes_hurt": verdicts.count(HURTS),
            "improved_training": trained.improved(judged[name], graph.members),
            "improved_test": held.improved(judged[name], routed),
            "improved_training_unpaired": trained.improved(judged[name]),
            "improved_test_unpaired": held.improved(judged[name]),
        }
    index = pd.MultiIndex.from_tuples(list(by_node), names=["learner", "node"])
    return LocalComparison(
        pd.DataFrame.from_dict(overall, orient="index").rename_axis("learner"),
        pd.DataFrame(list(by_node.values()), index, ["held_out", *_SCORES, "training_gain"]),
        metric,
        validation,
        len(train),
        len(test),
    )


def _fitted(base: Learner, train: Dataset, graph: Graph, n_jobs: int, advance: Any) -> Patchwork:
    tasks = [delayed(base.freeze)(train), *(delayed(local_model)(base, train, rows) for rows in graph.members)]
    done = []
    try:
        for model in Parallel(n_jobs, backend="threading", return_as="generator", batch_size=1)(tasks):
            done.append(model)
            advance()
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
    def of(cls, form: Patchwork, train: Dataset, data: Dataset, members: list[np.ndarray], metric: Metric) -> "_Losses":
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
    y, decided = data.y[rows], codes[outputs.argmax(axis=1)] if len(codes) else None
    values = metric.row_values(Tested(y, np.zeros(len(y), np.intp), outputs, decided))
    return 1 - values if metric.higher_is_better else values


def _baseline(train: Dataset, test: Dataset, metric: Metric) -> np.ndarray:
    return _losses(np.tile(train.prior, (len(test), 1)), train, test, metric)


def _units(test: Dataset) -> np.ndarray:
    """What counts as one piece of evidence: a group, a run of rows in time, or a row."""
    if test.groups is not None:
        return np.unique(test.groups, return_inverse=True)[1]
    if test.times is None:
        return np.arange(len(test))
    n_runs = max(LEAST_RUNS, int(np.sqrt(len(test))))
    return np.argsort(np.argsort(test.times, kind="stable")) * n_runs // len(test)


def _score(losses: np.ndarray, metric: Metric) -> float:
    return float(np.sqrt(losses.mean()) if metric.is_root else 1 - losses.mean())


def _gain(rival: np.ndarray, own: np.ndarray, metric: Metric) -> float:
    return (_score(own, metric) - _score(rival, metric)) * (1 if metric.higher_is_better else -1) + 0.0


def _margin(rival: np.ndarray, own: np.ndarray, units: np.ndarray, metric: Metric, n_tests: int) -> float:
    """Half an interval for the gain that holds for all the tests at once, by Bonferroni's rule.

    The units' differences are not centred, as in McNemar's test, so a few that happen to agree cannot look certain.
    """
    error = np.linalg.norm(np.bincount(units, (rival - own) / metric.scale**2)) * metric.scale**2
    # A difference of roots is the difference of squares over the sum of roots.
    error = error / (_score(rival, metric) + _score(own, metric) or 1) if metric.is_root else max(error, 1)
    return float(ndtri(1 - (1 - CONFIDENCE) / (2 * n_tests)) * error / len(own))


def _judged(
    overall: np.ndarray, local: np.ndarray, guess: np.ndarray, units: np.ndarray, metric: Metric, n_tests: int
) -> dict[str, Any]:
    gain, margin = _gain(overall, local, metric), _margin(overall, local, units, metric, n_tests)
    verdict = HURTS if gain < -margin else UNCLEAR
    if gain > margin:
        # On noise, a blend beats an overfitted global model by being duller. That is no finding.
        has_signal = _gain(guess, local, metric) > _margin(guess, local, units, metric, n_tests)
        verdict = HELPS if has_signal else NO_SIGNAL
    low, high = np.clip([gain - margin, gain + margin], *((-1, 1) if metric.is_share else (-np.inf, np.inf))).tolist()
    scores = [_score(each, metric) for each in (overall, local, guess)]
    return dict(zip(_SCORES, [*scores, gain, low, high, verdict], strict=True))
