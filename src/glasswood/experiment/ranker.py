"""A ranking by risk for the model "same as last period", which gives all the units of a class one chance."""

from msgspec.structs import replace

from glasswood.experiment.crossvalidation import Experiment
from glasswood.experiment.entrants import make_entrants
from glasswood.learners.same_as_last import SameAsLast
from glasswood.models.model import Model


def with_ranker(model: Model, experiment: Experiment) -> Model:
    """Other columns can say who is at risk long before they overturn a decision. A scorecard that finds any is kept."""
    if model.learner != SameAsLast.key or model.target.is_numeric:
        return model
    _, scorecard = make_entrants("scorecard", experiment.prepared.task, experiment.seed)
    ranker = experiment.final_model(scorecard)
    if set(ranker.columns_) <= set(model.columns_):
        return model
    return replace(model, ranker=ranker)
