"""Running entrants on the same splits. An `Experiment.run` is one entrant on one split."""

import dataclasses
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from msgspec.structs import replace
from threadpoolctl import ThreadpoolController

from glasswood.data.dataset import Dataset, build_dataset
from glasswood.data.demo import demo_loans
from glasswood.data.folds import Split
from glasswood.errors import GlasswoodError
from glasswood.experiment.entrants import Entrant, Fitted, drawn, splits_within
from glasswood.experiment.preparation import Prepared
from glasswood.experiment.stability import Line, lines_of
from glasswood.experiment.tuning import Point
from glasswood.learners.base import profiled
from glasswood.learners.table import learner
from glasswood.models.decision import Decision
from glasswood.models.model import Model
from glasswood.models.profile import Limits
from glasswood.models.recording import recorded
from glasswood.scoring.decision import Policy
from glasswood.scoring.intervals import Folds
from glasswood.scoring.metrics import Metric, Tested

SIZE_LADDER = (1, 3 / 4, 1 / 2, 1 / 3, 1 / 4, 1 / 6, 1 / 10, 1 / 20)
"""The shares of the size limit at which a learner that can shrink is also tried."""
TUNING_FOLDS = 3
TUNING_ROWS = 2000
"""Tuning within a split stops at the fold that has tested this many rows."""


@dataclass(frozen=True)
class Candidate:
    """An entrant's own choice of model, or its version within one size limit."""

    entrant: Entrant
    version: int
    limit: int | None
    tested: Tested
    sizes: np.ndarray
    """In each fold. NaN for a user's estimator."""
    fit_time: float
    lines: tuple[tuple[Line, ...], ...] = ()
    """Of each fold's model."""
    before_rules: Tested | None = None
    """Where policy rules have overridden some of the answers in `tested`."""

    @property
    def learned(self) -> Tested:
        return self.before_rules or self.tested

    @property
    def name(self) -> str:
        return self.entrant.name if self.limit is None else f"{self.entrant.name}@{self.limit}"


class _Version(NamedTuple):
    outputs: np.ndarray
    decided: np.ndarray | None
    size: float
    fit_time: float
    lines: tuple[Line, ...]


Task = tuple[Entrant, Split]
Outcome = list[_Version] | str
"""A task's versions, or the reason that it failed."""


class Pools:
    """The libraries' thread pools, which are slow to find. In another process they are found anew."""

    def __init__(self) -> None:
        found = ThreadpoolController()
        self.blas = found.select(user_api="blas")
        self.openmp = found.select(user_api="openmp")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()


def reason(error: Exception) -> str:
    return " ".join(str(error).split())[:300] or type(error).__name__


def size_limits(max_size: int) -> list[int]:
    return sorted({max_size, *(limit for share in SIZE_LADDER if (limit := int(max_size * share)) >= 3)}, reverse=True)


def join_folds(splits: Sequence[Split], data: Dataset) -> Folds:
    tests = [test for _, test in splits]
    rows = np.concatenate(tests)
    folds = np.repeat(np.arange(len(tests)), list(map(len, tests)))
    groups = None if data.groups is None else data.groups[rows]
    times = None if data.times is None else data.times[rows]
    return Folds(rows, folds, groups, times)


@contextmanager
def steady_arithmetic(pools: ThreadpoolController | None = None) -> Iterator[None]:
    """One thread for each fit, so that sums round the same way whatever `n_jobs` is. No library's warning is shown."""
    with (ThreadpoolController() if pools is None else pools).limit(limits=1), warnings.catch_warnings(record=True):
        # Remarks on the data never fail a fit. A deprecation does, if the caller's filters make it an error.
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("ignore", RuntimeWarning)
        yield


def in_threads[Result](fits: Sequence[Callable[[], Result]], n_jobs: int, advance: Callable[[], None]) -> list[Result]:
    """Kernels release Python's lock, so threads share one table where processes would each need a copy."""
    workers = Parallel(n_jobs, backend="threading", return_as="generator", batch_size=1)
    results = []
    for result in workers(delayed(fit)() for fit in fits):
        results.append(result)
        advance()
    return results


@dataclass(frozen=True)
class Experiment:
    """What all fits on one table share. It can be pickled, as can an entrant and a split."""

    prepared: Prepared
    policy: Policy
    metrics: dict[str, Metric]
    ranking: Metric
    seed: int
    n_jobs: int
    limits: Sequence[int] = ()
    """The sizes within which readable learners are also tried."""
    elsewhere: Callable[[Experiment, Sequence[Task], Callable[[], None]], list[Outcome]] | None = None
    """Runs the tasks in place of this machine's threads; see `dask.spread`."""
    ruled: np.ndarray | None = None
    """For each row, the outputs that policy rules give it, or NaN."""

    @property
    def quoted(self) -> list[Metric]:
        """The ranking metric, and the one that most readers know."""
        familiar = self.metrics["r2" if self.prepared.data.target.is_numeric else "accuracy"]
        return list(dict.fromkeys([self.ranking, familiar]))

    def cross_validate(
        self, entrants: list[Entrant], splits: list[Split], advance: Callable[[], None] = lambda: None
    ) -> tuple[list[Candidate], dict[str, str]]:
        """The candidates, and the reason for each entrant that failed."""
        # Unlike learners side by side contend less for the GIL, and the table's slow ones, listed last, start first.
        tasks = [(entrant, split) for split in splits for entrant in reversed(entrants)]
        run_all = self.elsewhere or Experiment._run_here
        by_entrant: dict[str, list[Outcome]] = {entrant.name: [] for entrant in entrants}
        for (entrant, _), outcome in zip(tasks, run_all(self, tasks, advance), strict=True):
            by_entrant[entrant.name].append(outcome)

        candidates: list[Candidate] = []
        failures = {}
        folds = join_folds(splits, self.prepared.data)
        for entrant in entrants:
            outcomes = by_entrant.pop(entrant.name)
            finished = [outcome for outcome in outcomes if not isinstance(outcome, str)]
            if len(finished) < len(outcomes):
                failures[entrant.name] = f"it failed: {next(each for each in outcomes if isinstance(each, str))}"
            else:
                candidates += [self._as_saved(each, folds) for each in self._candidates(entrant, finished, folds)]
        if "baseline" in failures:
            raise GlasswoodError(f"Even the baseline could not run: {failures['baseline']}")
        return candidates, failures

    def _as_saved(self, candidate: Candidate, folds: Folds) -> Candidate:
        if self.ruled is None:
            return candidate
        tested = candidate.tested.overridden(self.ruled[folds.rows])
        return dataclasses.replace(candidate, tested=tested, before_rules=candidate.tested)

    def _run_here(self, tasks: Sequence[Task], advance: Callable[[], None]) -> list[Outcome]:
        self.warm_up([entrant for entrant, _ in tasks])
        pools = Pools()
        return in_threads([partial(self.attempt, pools, *task) for task in tasks], self.n_jobs, advance)

    def warm_up(self, entrants: Sequence[Entrant]) -> None:
        for entrant in entrants:
            if entrant.is_built_in:
                _warm_up(entrant.estimator.key, self.prepared.task)

    def attempt(self, pools: Pools, entrant: Entrant, split: Split) -> Outcome:
        """One task, for a thread here or on a cluster."""
        try:
            with pools.openmp.limit(limits=1):  # OpenMP's limit holds only in the thread that sets it.
                return self.run(entrant, split, self.limits)
        except DeprecationWarning, PendingDeprecationWarning, FutureWarning:
            raise  # The caller asked for an error, which a skipped learner would hide.
        except Exception as error:
            return reason(error)

    def require_defined(self, baseline: Candidate) -> None:
        if np.isnan(self.ranking.overall(baseline.tested)):
            raise GlasswoodError(
                f"{self.ranking.title} is not defined here, as the target varies in no fold. Use another metric."
            )

    def run(self, entrant: Entrant, split: Split, limits: Sequence[int] = ()) -> list[_Version]:
        """Tune and fit on the training rows, and answer for the test rows: its own model, then one for each limit."""
        (train, test) = split
        started = time.perf_counter()
        entrant = self.tuned(entrant, train)
        models = entrant.fit(self.prepared, train, limits if entrant.readable else ())
        fit_time = time.perf_counter() - started
        versions: list[_Version] = []
        for index, fitted in enumerate(models):
            if index and fitted.model is models[index - 1].model:
                versions.append(versions[-1])
                continue
            outputs = fitted.outputs(test)
            decided = None
            if not self.prepared.data.target.is_numeric:
                decided = self._decision(entrant, train, fitted).decide(outputs)
            size = fitted.model.size_ if fitted.model else np.nan
            versions.append(_Version(outputs, decided, size, fit_time, lines_of(fitted.model)))
        return versions

    def tuned(self, entrant: Entrant, rows: np.ndarray) -> Entrant:
        return entrant.with_settings(self.best_point(entrant, rows)) if entrant.grid else entrant

    def best_point(self, entrant: Entrant, rows: np.ndarray) -> Point:
        """Of the entrant's grid, judged within these rows."""
        splits = splits_within(self.prepared.data, rows, TUNING_FOLDS, self.seed, TUNING_ROWS)
        if not splits:
            return entrant.grid[0]
        folds = join_folds(splits, self.prepared.data)
        trials = list[Candidate]()
        for point in entrant.grid:
            trial = entrant.with_settings(point)
            trials += self._candidates(trial, [self.run(trial, split) for split in splits], folds)
        return entrant.grid[self.best(trials)]

    def best(self, candidates: list[Candidate]) -> int:
        """The position of the first with the best score."""
        scores = np.array([self.ranking.overall(each.learned) for each in candidates])
        return int(np.argmin(np.nan_to_num(-scores if self.ranking.higher_is_better else scores, nan=np.inf)))

    def floor(self, candidates: list[Candidate]) -> Candidate:
        """The baseline to beat: in a panel, the stronger of the two."""
        baselines = [each for each in candidates if each.entrant.is_baseline]
        return baselines[self.best(baselines)]

    def final_model(self, entrant: Entrant, version: int = 0, rows: np.ndarray | None = None) -> Model:
        """Tuned and fitted on these rows, by default all, with its decision rule."""
        if not entrant.is_built_in:
            raise GlasswoodError(
                f"{entrant.name} is your own estimator, which can be compared but not frozen or saved."
            )
        rows = np.arange(len(self.prepared.data)) if rows is None else rows
        with steady_arithmetic():
            entrant = self.tuned(entrant, rows)
            fitted = entrant.fit(self.prepared, rows, self.limits if entrant.readable else ())[version]
            assert fitted.model is not None
            data = drawn(self.prepared.data, rows)[1]
            model = replace(profiled(fitted.model, data), decision=self._decision(entrant, rows, fitted))
            model = recorded(model, data, entrant.estimator)
        panel = self.prepared.panel
        fixed = tuple[str, ...]()
        if panel:
            # Advice cannot change the past, nor a column whose change from it the model reads.
            moved = [column.name for column in panel.lagged if f"change in {column.name}" in model.columns_]
            fixed = tuple(name for name in (panel.outcome, *panel.sources, *moved) if name in model.kinds_)
        limits = Limits(fixed=fixed, protected=self.prepared.protected)
        return replace(model, limits=limits, panel=panel)

    def _decision(self, entrant: Entrant, rows: np.ndarray, fitted: Fitted) -> Decision:
        return self.policy.decision(partial(entrant.chances_for_cutoff, self.prepared, rows, fitted, self.seed))

    def _candidates(self, entrant: Entrant, by_fold: list[list[_Version]], folds: Folds) -> Iterator[Candidate]:
        data = self.prepared.data
        prices = self.policy.fixed.costs
        costs = None if prices is None else np.array(prices)
        y = data.y[folds.rows]
        weights = None if data.uneven_weights is None else data.weights[folds.rows]
        previous = None
        for version, parts in enumerate(zip(*by_fold, strict=True)):
            sizes = np.array([part.size for part in parts])
            # A limit that changed no fold's model adds nothing.
            if previous is None or not np.array_equal(sizes, previous):
                outputs = np.vstack([part.outputs for part in parts])
                decided = [part.decided for part in parts if part.decided is not None]
                tested = Tested(y, folds.folds, outputs, np.concatenate(decided) if decided else None, costs, weights)
                limit = self.limits[version - 1] if version else None
                fit_time = float(np.mean([part.fit_time for part in parts]))
                lines = tuple(part.lines for part in parts)
                yield Candidate(entrant, version, limit, tested, sizes, fit_time, lines)
            previous = sizes


@cache
def _warm_up(key: str, task: str) -> None:
    """Compile or load the learner's kernels, and import its libraries, before any clock starts."""
    loans = demo_loans(40)
    data = build_dataset(loans[["income", "account"]], loans["age" if task == "regression" else "repaid"], task)
    with suppress(Exception):  # The real fits will report it.
        learner(key, task).freeze(data, [3])[-1].encoded_outputs(data.matrix)
