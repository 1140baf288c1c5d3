"""From a candidate to the model that the user keeps: with its record, and behind any policy rules."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from glasswood.common.arguments import as_list
from glasswood.data.intake import Intake
from glasswood.experiment.crossvalidation import Candidate, Experiment
from glasswood.experiment.policy_rules import rule_findings, ruled
from glasswood.experiment.provenance import Provenance
from glasswood.experiment.run import Run
from glasswood.models.model import Model
from glasswood.scoring.intervals import Estimate


@dataclass(frozen=True)
class Delivery:
    """A comparison keeps this to deliver other models later, so it holds nothing that cannot be pickled."""

    experiment: Experiment
    provenance: Provenance
    rules: list[str]
    validation: str
    is_first_test: np.ndarray

    @classmethod
    def of(cls, run: Run, intake: Intake, wanted: str) -> Delivery:
        """Made before the fits, so that a faulty rule stops the run at once."""
        rules = as_list(run.options.decision.rules)
        run.findings += rule_findings(rules, run.prepared, run.experiment.policy)
        provenance = Provenance.of(intake, wanted, run.options, run.prepared)
        return cls(run.experiment, provenance, rules, run.resampling.text, run.is_first_test)

    def refitted(self, candidate: Candidate) -> Model:
        """On all rows."""
        return self.experiment.final_model(candidate.entrant, candidate.version)

    def finished(self, model: Model, candidate: Candidate, scores: Mapping[str, Estimate], access: str) -> Model:
        """`access` takes the model from the call's result, as ".recommended" does."""
        tested = candidate.tested.take(self.is_first_test)
        model = self.provenance.stamped(model, tested, scores, self.validation, access)
        return ruled(self.rules, self.experiment.prepared, model)
