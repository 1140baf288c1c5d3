"""The rows most in need of attention, with the reasons for their place."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from glasswood.answers.goal import read_goal
from glasswood.answers.reasons import reasons_towards
from glasswood.common.arguments import require_count
from glasswood.data.encoding import distinct_levels, encode, level_text
from glasswood.data.panel import Panel
from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError
from glasswood.models.model import Model, frozen
from glasswood.models.phrases import named

SURE_DIGITS = 12
"""Past these, two like rows can differ by the order in which their terms were added."""


def watchlist(model: Any, table: Any, top: int = 20, watch: Any = None, *, reasons: int = 3) -> pd.DataFrame:
    """The `top` rows by their chance of the class to `watch`, under the table's own index. Of a panel, the latest.

    watch: a class, several, or words such as "Yellow or worse"; for a number, "highest" or "lowest". By default the
    positive class, the lowest level of an order, or the highest number.

    A panel's units of equal chance go by `past_share`: the share of their periods in the table that had that class.
    Rows that still tie share a `rank`, and `tied` counts them, with any for which the list has no room.
    """
    model = frozen(model)
    top = require_count("top", top, 1, sys.maxsize)
    ranker = model.ranker or model
    frame = model.aligned(ranker.aligned(table))
    watched = _watched(model, watch)
    past_shares = None
    if model.panel and len(frame) and model.panel.clock.column.name in frame:
        periods = model.panel.periods(frame)
        is_latest = periods == periods.max()
        if watched and model.panel.outcome in frame and not is_latest.all():
            past_shares = _past_shares(model, model.panel, frame, watched)[is_latest]
        frame = frame[is_latest]
    outputs = ranker.outputs(frame)
    merits = outputs[:, watched].sum(axis=1) if watched else outputs[:, 0] * (-1 if watch == "lowest" else 1)
    keys = -_without_noise(merits)
    if past_shares is not None:
        keys = np.unique(np.column_stack([keys, -past_shares]), axis=0, return_inverse=True)[1]
    order = np.argsort(keys, kind="stable")
    rows = order[:top]
    first, after = (np.searchsorted(keys[order], keys[rows], side) for side in ("left", "right"))
    predictions = model.predict(frame.iloc[rows]) if model.ranker else model.answers(outputs[rows])
    ranked = pd.DataFrame({"rank": 1 + first, "tied": after - first, "prediction": predictions}, frame.index[rows])
    if watched:
        ranked["chance"] = merits[rows]
    if past_shares is not None:
        ranked["past_share"] = past_shares[rows]
    if not reasons:
        return ranked
    ends = [index for index in (*model.target.order[:1], *model.target.order[-1:]) if index in watched]
    said = reasons_towards(ranker, frame.iloc[rows], reasons, next(iter(ends + watched), None))
    return ranked.assign(**{name: texts.array for name, texts in said.items()})


def last_merit(ranked: pd.DataFrame) -> float:
    """What the last row of a watchlist was ranked by."""
    return float(_without_noise(ranked.get("chance", ranked["prediction"]).to_numpy(float))[-1])


def _past_shares(model: Model, panel: Panel, frame: pd.DataFrame, watched: list[int]) -> np.ndarray:
    """For each row, its unit's. A unit that was often in a class is likelier than another to be there again."""
    classes = tuple(map(level_text, model.target.classes))
    outcomes = encode(frame[panel.outcome], Column(panel.outcome, "category", classes))
    units = distinct_levels(frame[panel.group])[0]
    n_watched = np.bincount(units, np.isin(outcomes, watched))
    n_known = np.bincount(units, ~np.isnan(outcomes))
    return (n_watched / np.maximum(n_known, 1))[units]


def _without_noise(merits: np.ndarray) -> np.ndarray:
    fractions, exponents = np.frexp(merits)
    return np.ldexp(fractions.round(SURE_DIGITS), exponents)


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
