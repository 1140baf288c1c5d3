"""Adverse impact within a run: each learner's ratio, and the proxies that stand in for protected columns."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glasswood.common.arguments import as_list
from glasswood.data.dataset import Dataset
from glasswood.data.encoding import level_text
from glasswood.data.schema import Target
from glasswood.errors import GlasswoodError
from glasswood.experiment.crossvalidation import Candidate
from glasswood.experiment.leakage import telling_columns
from glasswood.experiment.run import Run, Runner
from glasswood.fairness.groups import Grouping, read_groupings
from glasswood.fairness.impact import Audit, Auditor, Selection, favourable_text
from glasswood.models.phrases import named, printable

PROXY_SHARE = 0.2
"""Of a grouping's Brier score, explained on held-out rows by one column alone."""


@dataclass(frozen=True)
class Impact:
    """A run's audit, of held-out decisions."""

    auditor: Auditor
    run: Run

    @classmethod
    def of(cls, run: Run) -> Impact | None:
        """None where no group is protected."""
        options = run.options.fairness
        protected = as_list(options.protected)
        reference = as_list(options.reference)
        if not protected:
            if reference:
                raise GlasswoodError("--reference is for an audit. Name the --protected groups too.")
            return None
        target = run.data.target
        if target.is_numeric:
            raise GlasswoodError(f"An audit needs decisions, and {target.name!r} is treated as a number. See --task.")
        wanted = favourable_text(options.favourable, [*map(level_text, target.classes)], repr(target.name))
        return cls(Auditor(read_groupings(run.prepared.whole, protected), wanted, reference), run)

    def selection(self, candidate: Candidate) -> Selection:
        tested = candidate.tested.take(self.run.is_first_test)
        wanted = [*map(level_text, self.run.data.target.classes)].index(self.auditor.favourable)
        marks = np.asarray(tested.decided == wanted), tested.y == wanted, tested.outputs[:, wanted]
        rows = self.run.folds.rows[self.run.is_first_test]
        groups = self.run.data.groups
        units = None if groups is None else groups[rows]
        return Selection(rows, *marks, tested.folds, units, weights=tested.weights)

    def ratios(self, candidate: Candidate) -> dict[str, float]:
        own = self.selection(candidate)
        return self.auditor.lowest_ratios(own.at_observed_rate() if own.selects_almost_nobody else own)

    def lowest_ratio(self, candidate: Candidate) -> float:
        return float(pd.Series(self.ratios(candidate)).min())

    def audit(self, chosen: Candidate, runner: Runner) -> Audit:
        """With its proxies, and the scores and ratios that the model would have without them."""
        data = self.run.data
        experiment = runner.experiment
        audit = self.auditor.audit(self.selection(chosen), f"{printable(chosen.name)}'s out-of-fold decisions")
        singles = (each for each in self.auditor.groupings if len(each.columns) == 1)
        found = {each.name: names for each in singles if (names := _revealing(data, each, experiment.seed))}
        notes = [f"{named(names)} can stand in for {printable(attribute)}." for attribute, names in found.items()]
        audit = replace(audit, stand_ins=found, notes=audit.notes + notes)
        if not found:
            return audit
        sources = {name for names in found.values() for name in names}
        without = runner.without(sources, chosen.entrant, chosen.version, self.run.splits)
        metrics = dict.fromkeys([experiment.ranking, experiment.metrics["auc"]])
        rows = {
            name: {each.title: each.overall(own.tested) for each in metrics}
            | {f"ratio, {attribute}": ratio for attribute, ratio in self.ratios(own).items()}
            for name, own in {"with": chosen, "without": without}.items()
            if own
        }
        return replace(audit, without_stand_ins=pd.DataFrame.from_dict(rows, orient="index").rename_axis("stand_ins"))


def _revealing(data: Dataset, grouping: Grouping, seed: int) -> list[str]:
    codes, groups = pd.factorize(grouping.labels)
    revealed = replace(data, target=Target(grouping.name, tuple(groups)), y=codes, times=None)
    return telling_columns(revealed, PROXY_SHARE, seed)
