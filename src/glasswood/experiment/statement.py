"""A verdict in a few sentences, for a reader who will not study the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from glasswood.experiment.crossvalidation import Candidate
from glasswood.models.phrases import named, printable
from glasswood.scoring.estimates import has_drifting_errors
from glasswood.scoring.intervals import Estimate, Folds
from glasswood.scoring.metrics import Metric, Tested


@dataclass(frozen=True)
class Statement:
    quoted: list[Metric]
    baseline: Candidate
    folds: Folds

    @property
    def rival(self) -> str:
        name = "the baseline" if self.baseline.name == "baseline" else 'the baseline "same as last period"'
        return name if self.baseline.before_rules is None else f"{name} behind the same rules"

    def doubt(self, subject: str, rival: str) -> str:
        scarce = "groups" if self.folds.groups is not None else "periods" if self.folds.has_many_periods else "rows"
        return f"Too few {scarce} to be sure: {subject} looks better than {rival}, but that could be chance."

    def of_scores(self, own: Candidate, expected: Mapping[str, Estimate]) -> list[str]:
        """What to expect of the model as saved, then without its rules, then of the baseline."""
        sentences = [self._expectation(expected, own.tested)]
        if own.before_rules is not None:
            sentences.append(self._before_rules(own))
        if own is not self.baseline:
            habit = "ignores every column" if self.baseline.name == "baseline" else "answers the same as last period"
            ruled = "" if own.before_rules is None else " behind the same rules"
            sentences.append(f"The baseline, which {habit}, has {self._scores(self.baseline.tested)}{ruled}.")
        return sentences

    def trade_off(self, best: Candidate, gap: Estimate, *, has_met_all: bool) -> str:
        if gap.value <= 0:
            return "It gives up nothing: no model did better." if has_met_all else "No model that ran did better."
        doubt = "" if gap.low > 0 else " That gap could be chance."
        return f"The best model compared, {printable(best.name)}, has {self._scores(best.tested)}.{doubt}"

    def _expectation(self, expected: Mapping[str, Estimate], tested: Tested) -> str:
        known = [each for each in self.quoted if not np.isnan(expected[each.key].value)]
        if not known:
            return "There are too few rows to say what to expect."
        scores = " and ".join(_with_interval(each, expected[each.key]) for each in known)
        if all(np.isnan(expected[each.key].low) for each in known):
            cause = self._why_no_interval(tested)
            return f"Held-out rows gave {scores}. As {cause}, new rows may give something quite different."
        is_one_period = self.folds.periods is not None and not self.folds.periods.any()
        rows = "rows like those of the one later period" if is_one_period else "new rows"
        return f"On {rows}, expect {scores}."

    def _why_no_interval(self, tested: Tested) -> str:
        if self.folds.units.max() == 0:
            return "one row was tested" if self.folds.groups is None else "one group was tested"
        if has_drifting_errors(tested, self.folds):
            return "the errors drift from period to period"
        return "a few large errors decide the score" if tested.decided is None else "few groups were tested"

    def _before_rules(self, own: Candidate) -> str:
        text = f"That is with the policy rules. Without them it has {self._scores(own.learned)}."
        familiar = self.quoted[-1]
        plain = familiar.overall(self.baseline.learned)
        if own is not self.baseline and familiar.overall(own.tested) < plain:
            text += f" They leave it below the {familiar.text(plain)} of a baseline that has no rules."
        return text

    def _scores(self, tested: Tested) -> str:
        return " and ".join(f"{each.title} {each.text(each.overall(tested))}" for each in self.quoted)


def absence(names: Sequence[str]) -> str:
    return f"{named(list(names))} did not run, so a better model may have been missed."


def _with_interval(metric: Metric, estimate: Estimate) -> str:
    value, low, high = map(metric.text, estimate)
    interval = "" if np.isnan(estimate.low) else f" (95% interval {low} to {high})"
    return f"{metric.title} {value}{interval}"
