"""Tables of held-out scores and answers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from glasswood.data.encoding import level_text
from glasswood.data.schema import Target
from glasswood.experiment.crossvalidation import Candidate, Experiment
from glasswood.scoring.estimates import score_estimate
from glasswood.scoring.intervals import Estimate, Folds
from glasswood.scoring.metrics import Tested


def held_out_answers(tested: Tested, target: Target, row_labels: pd.Index) -> pd.DataFrame:
    answers = {"actual": tested.y, "prediction": tested.outputs[:, 0]}
    if tested.decided is not None:
        classes = pd.Index(target.classes).to_numpy()
        answers = {"actual": classes[tested.y], "prediction": classes[tested.decided]}
        answers |= {f"probability_{level_text(each)}": tested.outputs[:, at] for at, each in enumerate(target.classes)}
    weights = {} if tested.weights is None else {"weight": tested.weights}
    return pd.DataFrame({"fold": tested.folds, **answers, **weights}, index=row_labels)


def score_table(candidates: list[Candidate], experiment: Experiment, folds: Folds) -> pd.DataFrame:
    """A row for each candidate, best first."""
    metrics = experiment.metrics.values()
    policy = experiment.policy
    ranking = experiment.ranking
    rows = {}
    for candidate in candidates:
        row: dict[str, object] = {"readable": candidate.entrant.readable, "size": candidate.sizes.mean().round()}
        for metric in [*metrics, *(detail for each in metrics for detail in each.details)]:
            row |= score_estimate(metric, candidate.tested, folds).columns(metric.key)
        if policy.selects:
            row["selected"] = np.average(
                candidate.tested.decided == policy.fixed.positive, weights=candidate.tested.weights
            )
        rows[candidate.name] = row | {"fit_time": candidate.fit_time}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("learner")
    table = table.sort_values(ranking.key, ascending=not ranking.higher_is_better, kind="stable")
    return _with_frontier(table)


def as_saved(table: pd.DataFrame, name: str, size: int, scores: Mapping[str, Estimate]) -> pd.DataFrame:
    """With one row given the size and the intervals that the verdict quotes."""
    table = table.copy()
    table.loc[name, "size"] = size
    for key, estimate in scores.items():
        for column, value in estimate.columns(key).items():
            table.loc[name, column] = value
    return _with_frontier(table)


def _with_frontier(table: pd.DataFrame) -> pd.DataFrame:
    # Best first, a readable model is on the frontier when every better one is larger.
    sizes = table["size"].where(table["readable"], np.inf)
    return table.assign(on_frontier=table["readable"] & (sizes < sizes.cummin().shift(fill_value=np.inf)))
