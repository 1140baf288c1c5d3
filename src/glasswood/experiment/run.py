"""The one run behind `compare`, `train`, `validity` and `map`: its set-up, its checks of the data, and its scores.

What should hold for every job that tests on held-out rows belongs here.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list, require_jobs
from glasswood.common.options import Options
from glasswood.common.progress import progress_bar
from glasswood.data.dataset import Dataset
from glasswood.data.folds import Split
from glasswood.experiment.crossvalidation import Candidate, Experiment, in_threads, join_folds, steady_arithmetic
from glasswood.experiment.dask import spread
from glasswood.experiment.entrants import Entrant
from glasswood.experiment.leakage import giveaways
from glasswood.experiment.policy_rules import try_rules
from glasswood.experiment.preparation import Finding, Prepared
from glasswood.experiment.resampling import Resampling
from glasswood.experiment.scores import score_table
from glasswood.scoring.decision import make_policy
from glasswood.scoring.intervals import Folds
from glasswood.scoring.metrics import metrics_for, ranking_metric


@dataclass(frozen=True)
class Runner:
    """Does a run's fits, here or on a cluster, and counts each on the progress bar."""

    experiment: Experiment
    advance: Callable[[], None]

    def cross_validate(self, entrants: list[Entrant], splits: list[Split]) -> tuple[list[Candidate], dict[str, str]]:
        return self.experiment.cross_validate(entrants, splits, self.advance)

    def on(self, prepared: Prepared) -> Runner:
        """For other columns of the same rows."""
        return replace(self, experiment=replace(self.experiment, prepared=prepared))

    def without(self, names: Collection[str], entrant: Entrant, version: int, splits: list[Split]) -> Candidate | None:
        """With these columns hidden, and all that is computed from them. None if it cannot do without them."""
        prepared = self.experiment.prepared
        experiment = replace(self.experiment, prepared=replace(prepared, data=prepared.data.hiding(names)))
        # A size limit that changes nothing has no version of its own.
        versions = [each for each in experiment.cross_validate([entrant], splits)[0] if each.version <= version]
        return versions[-1] if versions else None

    def each[Result](self, fits: Sequence[Callable[[], Result]]) -> list[Result]:
        """For fits that are not an entrant on a split, such as those within a map's nodes."""
        return in_threads(fits, self.experiment.n_jobs, self.advance)


class Run:
    def __init__(
        self, prepared: Prepared, resampling: Resampling, options: Options, limits: Sequence[int] = ()
    ) -> None:
        """`limits` are the sizes within which readable learners are also tried."""
        policy = make_policy(prepared.data, options.decision)
        metrics = metrics_for(prepared.data, policy.fixed)
        ranking = ranking_metric(metrics, options.search.metric)
        n_jobs = require_jobs(options.run.n_jobs)
        ruled, rule_findings = try_rules(as_list(options.decision.rules), prepared, policy)
        seed = int(options.run.seed)
        self.experiment = Experiment(prepared, policy, metrics, ranking, seed, n_jobs, limits, ruled=ruled)
        self.prepared = prepared
        self.resampling = resampling
        self.options = options
        self.findings: list[Finding] = [*prepared.findings, *resampling.findings, *rule_findings]
        """All that the user is told beside the result. Each step adds its own."""

    @property
    def data(self) -> Dataset:
        return self.prepared.data

    @property
    def splits(self) -> list[Split]:
        """Those that give the scores."""
        return self.resampling.scoring

    @cached_property
    def folds(self) -> Folds:
        """The held-out rows, which turn row values into an estimate with its interval."""
        return join_folds(self.splits, self.data)

    @property
    def is_first_test(self) -> np.ndarray:
        return self.folds.is_first_test

    @contextmanager
    def started(self, entrants: Sequence[Entrant], n_fits: int) -> Iterator[Runner]:
        """All fitting happens within this. It first looks for columns that give the target away."""
        with (
            spread(self.experiment, self.options.search.scheduler, entrants, self.resampling.splits) as experiment,
            progress_bar(n_fits, self.options.run.progress) as advance,
            steady_arithmetic(),
        ):
            self.findings += giveaways(self.prepared, experiment.seed)
            yield Runner(experiment, advance)

    def scores(self, candidates: list[Candidate]) -> pd.DataFrame:
        """With their intervals."""
        return score_table(candidates, self.experiment, self.folds)
