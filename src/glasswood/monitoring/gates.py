"""The user's limits on drift and on scores. One that is exceeded fails, however few the rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from glasswood.common.arguments import require_number
from glasswood.errors import GlasswoodError, suggest
from glasswood.models.phrases import printable
from glasswood.monitoring.drift import Shift
from glasswood.scoring.metrics import Metric

_MAY_BE_CHANCE = " With so few rows, that may be chance."
_ROUNDING = 1e-12
"""Of a score's size, so that a drop from 0.8 to 0.75 does not exceed 0.05."""


def psi_failures(limit: float | None, score: Shift | None, drift: pd.DataFrame) -> list[str]:
    if limit is None:
        return []
    require_number("--max-psi", limit, 0)
    shifts = [("the score", score)] if score else []
    shifts += [(printable(row.Index), Shift(row.psi, row.chance)) for row in drift.dropna(subset="psi").itertuples()]
    if not shifts:
        raise GlasswoodError("--max-psi cannot be checked: the model holds no summaries of training. Train it again.")
    failures = []
    for name, own in shifts:
        if own.psi > limit:
            doubt = "" if own.clearly_exceeds(limit) else _MAY_BE_CHANCE
            failures.append(f"The PSI of {name} is {own.psi:.3f}, above {limit:g}.{doubt}")
    return failures


def score_failures(limits: Mapping[str, float], metrics: dict[str, Metric], scores: pd.DataFrame | None) -> list[str]:
    if not isinstance(limits, Mapping):
        raise GlasswoodError('max_drop names each score, as in {"auc": 0.05}.')
    failures = []
    for key, limit in limits.items():
        require_number("--max-drop", limit, 0)
        if scores is None:
            raise GlasswoodError("--max-drop cannot be checked: no row has an outcome. See --target, or use --max-psi.")
        if key not in metrics:
            raise GlasswoodError(f"There is no metric {key!r} for this model. {suggest(key, metrics)}")
        metric = metrics[key]
        if limit >= 1 and (metric.is_share or key == "auc"):
            raise GlasswoodError(
                f"The {metric.title} runs from 0 to 1, so it cannot drop by more than {limit:g}. "
                f"For {limit:g} in 100, give {limit / 100:g}."
            )
        now, before, verdict = scores.loc[key, ["now", "training", "verdict"]]
        if verdict == "not compared":
            cause = "the model holds no such score from training" if np.isnan(before) else "the outcome does not vary"
            raise GlasswoodError(f"--max-drop cannot be checked for {key}: {cause}.")
        drop = before - now if metric.higher_is_better else now - before
        if drop > limit + _ROUNDING * metric.scale:
            doubt = "" if verdict == "worse" else _MAY_BE_CHANCE
            scores_text = f"{metric.text(now)}, against {metric.text(before)} at training"
            failures.append(f"The {metric.title} is {scores_text}: worse by more than {limit:g}.{doubt}")
    return failures
