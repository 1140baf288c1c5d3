"""Whether a model is better than the baseline: yes, no, or too few rows to be sure."""

from typing import Literal, NamedTuple

from glasswood.experiment.choice import NEGLIGIBLE_LOSS
from glasswood.experiment.crossvalidation import Candidate
from glasswood.scoring.estimates import gain_estimate, least_gain
from glasswood.scoring.intervals import Estimate, Folds, known_mean
from glasswood.scoring.metrics import Metric

Standing = Literal["better", "unsure", "not better"]


class Weighed(NamedTuple):
    standing: Standing
    gain: Estimate


def weigh(metric: Metric, own: Candidate, baseline: Candidate, folds: Folds, flattery: float = 0.0) -> Weighed:
    """`flattery` is how much of the gain may come from the model's having been picked among others."""
    gain = gain_estimate(metric, own.tested, baseline.tested, folds)
    # Rules may leave too few rows to be sure of a model, but are no reason to throw it away.
    learned = gain_estimate(metric, own.learned, baseline.learned, folds)
    negligible = NEGLIGIBLE_LOSS * metric.loss(known_mean(metric.row_values(baseline.learned)))
    standing: Standing = "not better"
    if least_gain(metric, own.tested, baseline.tested, folds) > flattery:
        standing = "better"
    elif learned.value > flattery and not learned.high < negligible:
        standing = "unsure"
    return Weighed(standing, gain._replace(low=gain.low - flattery))
