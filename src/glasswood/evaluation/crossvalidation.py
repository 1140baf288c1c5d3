"""Running every entrant on the same folds."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from glasswood.data.dataset import build_dataset
from glasswood.data.demo import demo_loans
from glasswood.data.folds import Split
from glasswood.evaluation.entrants import Entrant
from glasswood.evaluation.intervals import Folds
from glasswood.evaluation.metrics import Tested
from glasswood.evaluation.policy import Policy
from glasswood.evaluation.preparation import Prepared
from glasswood.learners.table import learner

SIZE_LADDER = (1, 3 / 4, 1 / 2, 1 / 3, 1 / 4, 1 / 6, 1 / 10, 1 / 20)
"""The shares of the size limit at which a learner that can shrink is also tried."""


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

    @property
    def name(self) -> str:
        return self.entrant.name if self.limit is None else f"{self.entrant.name}@{self.limit}"


class _Version(NamedTuple):
    outputs: np.ndarray
    decided: np.ndarray | None
    size: float
    fit_time: float


def size_limits(max_size: int) -> list[int]:
    return sorted({max_size, *(limit for share in SIZE_LADDER if (limit := int(max_size * share)) >= 3)}, reverse=True)


def join_folds(splits: Sequence[Split]) -> Folds:
    tests = [test for _, test in splits]
    overlap = sum(map(len, tests)) / sum(len(train) for train, _ in splits)
    return Folds(np.concatenate(tests), np.repeat(np.arange(len(tests)), list(map(len, tests))), overlap)


@contextmanager
def steady_arithmetic() -> Iterator[None]:
    """One thread for each fit, so that sums round the same way whatever `n_jobs` is, and no library's warnings."""
    with ThreadpoolController().limit(limits=1), warnings.catch_warnings(record=True):
        warnings.simplefilter("ignore")
        yield


def cross_validate(
    entrants: list[Entrant],
    prepared: Prepared,
    splits: list[Split],
    policy: Policy,
    limits: list[int],
    *,
    seed: int,
    n_jobs: int,
    advance: Callable[[], None],
) -> tuple[list[Candidate], dict[str, str]]:
    """The candidates, and the reason for each entrant that failed."""
    for entrant in entrants:
        if entrant.is_built_in:
            _warm_up(entrant.estimator.key, prepared.task)
    # Unlike learners side by side contend less for the GIL, and the table's slow ones, listed last, start first.
    tasks = [(entrant, split) for split in splits for entrant in reversed(entrants)]
    run = partial(_run, prepared, policy, limits, seed, ThreadpoolController().select(user_api="openmp"))
    by_entrant: dict[str, list[list[_Version] | str]] = {entrant.name: [] for entrant in entrants}
    workers = Parallel(n_jobs, backend="threading", return_as="generator", batch_size=1)
    for (entrant, _), outcome in zip(tasks, workers(delayed(run)(*task) for task in tasks), strict=True):
        by_entrant[entrant.name].append(outcome)
        advance()

    candidates: list[Candidate] = []
    failures, folds = {}, join_folds(splits)
    for entrant in entrants:
        outcomes = by_entrant.pop(entrant.name)
        finished = [outcome for outcome in outcomes if not isinstance(outcome, str)]
        if len(finished) < len(outcomes):
            failures[entrant.name] = f"it failed: {next(each for each in outcomes if isinstance(each, str))}"
        else:
            candidates += _candidates(entrant, finished, prepared, folds, policy, limits)
    return candidates, failures


@cache
def _warm_up(key: str, task: str) -> None:
    """Compile or load the learner's kernels, and import its libraries, before any clock starts."""
    loans = demo_loans(40)
    data = build_dataset(loans[["income", "account"]], loans["age" if task == "regression" else "repaid"], task)
    with suppress(Exception):  # The real fits will report it.
        learner(key, task).freeze(data, [3])[-1].encoded_outputs(data.matrix)


def _run(
    prepared: Prepared,
    policy: Policy,
    limits: list[int],
    seed: int,
    openmp: ThreadpoolController,
    entrant: Entrant,
    split: Split,
) -> list[_Version] | str:
    train, test = split
    versions: list[_Version] = []
    try:
        with openmp.limit(limits=1):  # OpenMP's limit holds only in the thread that sets it.
            started = time.perf_counter()
            models = entrant.fit(prepared, train, limits if entrant.readable else ())
            fit_time = time.perf_counter() - started
            for index, fitted in enumerate(models):
                if index and fitted.model is models[index - 1].model:
                    versions.append(versions[-1])
                    continue
                outputs, decided = fitted.outputs(test), None
                if not prepared.data.target.is_numeric:
                    decision = policy.decision(partial(entrant.chances_for_cutoff, prepared, train, fitted, seed))
                    decided = decision.decide(outputs)
                versions.append(_Version(outputs, decided, fitted.model.size_ if fitted.model else np.nan, fit_time))
    except Exception as error:
        return " ".join(str(error).split())[:300] or type(error).__name__
    return versions


def _candidates(
    entrant: Entrant, by_fold: list[list[_Version]], prepared: Prepared, folds: Folds, policy: Policy, limits: list[int]
) -> Iterator[Candidate]:
    y, costs = prepared.data.y[folds.rows], None if policy.fixed.costs is None else np.array(policy.fixed.costs)
    previous = None
    for version, parts in enumerate(zip(*by_fold, strict=True)):
        sizes = np.array([part.size for part in parts])
        # A limit that changed no fold's model adds nothing.
        if previous is None or not np.array_equal(sizes, previous):
            outputs = np.vstack([part.outputs for part in parts])
            decided = [part.decided for part in parts if part.decided is not None]
            tested = Tested(y, folds.folds, outputs, np.concatenate(decided) if decided else None, costs)
            fit_time = float(np.mean([part.fit_time for part in parts]))
            yield Candidate(entrant, version, limits[version - 1] if version else None, tested, sizes, fit_time)
        previous = sizes
