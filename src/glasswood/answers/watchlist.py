"""The rows most in need of attention, with the reasons for their place."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from glasswood.answers.goal import read_goal
from glasswood.answers.reasons import reasons_towards
from glasswood.common.arguments import require_count
from glasswood.errors import GlasswoodError
from glasswood.models.model import Model, frozen
from glasswood.models.phrases import named


def watchlist(model: Any, table: Any, top: int = 20, watch: Any = None, *, reasons: int = 3) -> pd.DataFrame:
    """The `top` rows by their chance of the class to `watch`, under the table's own index. Of a panel, the latest.

    watch: a class, several, or words such as "Yellow or worse"; for a number, "highest" or "lowest". By default the
    positive class, the lowest level of an order, or the highest number.
    """
    model, top = frozen(model), require_count("top", top, 1, sys.maxsize)
    frame = model.aligned(table)
    if model.panel and len(frame) and model.panel.clock.column.name in frame:
        periods = model.panel.periods(frame)
        frame = frame[periods == periods.max()]
    outputs, watched = model.outputs(frame), _watched(model, watch)
    merits = outputs[:, watched].sum(axis=1) if watched else outputs[:, 0] * (-1 if watch == "lowest" else 1)
    rows = np.argsort(-merits, kind="stable")[:top]
    found = {"rank": 1 + np.arange(len(rows)), "prediction": model.answers(outputs[rows])}
    ranked = pd.DataFrame(found | ({"chance": merits[rows]} if watched else {}), frame.index[rows])
    if not reasons:
        return ranked
    ends = [index for index in (*model.target.order[:1], *model.target.order[-1:]) if index in watched]
    said = reasons_towards(model, frame.iloc[rows], reasons, next(iter(ends + watched), None))
    return ranked.assign(**{name: texts.array for name, texts in said.items()})


def _watched(model: Model, watch: Any) -> list[int]:
    target = model.target
    if target.is_numeric:
        if watch not in (None, "highest", "lowest"):
            raise GlasswoodError(f"{target.name!r} is a number, so watch 'highest' or 'lowest', not {watch!r}.")
        return []
    if watch is not None:
        return list(read_goal(model, watch, None).wanted)
    if not target.order and len(target.classes) != 2:
        classes = named([*map(str, target.classes)])
        raise GlasswoodError(f"Say which of {classes} to rank by: --watch CLASS (Python: watch=).")
    return [target.order[0] if target.order else model.decision.positive]
