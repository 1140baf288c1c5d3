"""From a candidate to the model that the user keeps: with its record, and behind any policy rules."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from glasswood.common.arguments import as_list
from glasswood.data.intake import Intake
from glasswood.experiment.crossvalidation import Candidate, Experiment
from glasswood.experiment.policy_rules import ruled
from glasswood.experiment.provenance import Provenance, stored_scores
from glasswood.experiment.ranker import with_ranker
from glasswood.experiment.run import Run
from glasswood.models.model import Model
from glasswood.models.record import Giveaway
from glasswood.scoring.estimates import score_estimate
from glasswood.scoring.intervals import Estimate, Folds


@dataclass(frozen=True)
class Delivery:
    """A comparison keeps this to deliver other models later, so it holds nothing that cannot be pickled."""

    experiment: Experiment
    provenance: Provenance
    rules: list[str]
    validation: str
    folds: Folds

    @classmethod
    def of(cls, run: Run, intake: Intake, wanted: str) -> Delivery:
        rules = as_list(run.options.decision.rules)
        provenance = Provenance.of(intake, wanted, run.options, run.prepared)
        return cls(run.experiment, provenance, rules, run.resampling.text, run.folds)

    def keeping(self, giveaway: Giveaway | None) -> Delivery:
        return dataclasses.replace(self, provenance=self.provenance.keeping(giveaway))

    def refitted(self, candidate: Candidate) -> Model:
        """On all rows, and behind the rules."""
        model = self.experiment.final_model(candidate.entrant, candidate.version)
        return self.behind_rules(with_ranker(model, self.experiment))

    def behind_rules(self, model: Model) -> Model:
        return ruled(self.rules, self.experiment.prepared, model)

    def finished(self, model: Model, candidate: Candidate, scores: Mapping[str, Estimate], access: str) -> Model:
        """`access` takes the model from the call's result, as ".recommended" does."""
        # Drift and calibration speak of the model's estimates, which a rule's answers are not.
        tested = candidate.learned.take(self.folds.is_first_test)
        model = self.provenance.stamped(model, tested, scores, self.validation, access)
        if not self.rules:
            return model
        assert model.record and model.record.held_out
        metrics = self.experiment.metrics
        alone = {key: score_estimate(metric, candidate.learned, self.folds) for key, metric in metrics.items()}
        held_out = replace(model.record.held_out, before_rules=stored_scores(alone))
        return replace(model, record=replace(model.record, held_out=held_out))
