"""Simple logistic regression (Landwehr, Hall and Frank 2005): LogitBoost, stopped before it uses every column."""

from collections.abc import Sequence

from glasswood.data.dataset import Dataset
from glasswood.learners.base import Classifier
from glasswood.learners.logitboost import Lines, boost
from glasswood.models.model import AnyForm

CAUTION = 0.2


class SimpleLogisticClassifier(Classifier):
    """A sparse logistic model. `max_rounds` and `max_size` stop the boosting sooner than its criterion would."""

    key = "simple_logistic"

    def __init__(self, max_rounds: int | None = None, max_size: int | None = None) -> None:
        self.max_rounds = max_rounds
        self.max_size = max_size

    def check_parameters(self) -> None:
        self.require_count("max_rounds", 1, optional=True)
        self.require_count("max_size", 1, optional=True)

    def search_sizes(self, data: Dataset, limits: Sequence[int]) -> list[AnyForm]:
        lines = Lines.over(data)
        cases = lines.cases(data)

        def within(size: int | None) -> AnyForm:
            stopping = lines.stopping(CAUTION, self.max_rounds, None if size is None else int(size) - 1)
            return lines.classifier(boost(cases, stopping, lines.start(data)))

        own = within(self.max_size)
        return [own, *(own if own.size <= limit else within(limit) for limit in limits)]
