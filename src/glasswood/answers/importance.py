"""How much a model leans on each column (Breiman 2001)."""

from typing import Any

import numpy as np
import pandas as pd

from glasswood.common.arguments import require_count
from glasswood.data.codes import decoded
from glasswood.data.encoding import encode, level_text
from glasswood.data.frames import require_columns
from glasswood.data.intake import take_in
from glasswood.data.schema import Column
from glasswood.errors import GlasswoodError
from glasswood.models.model import SMALLEST_PROBABILITY, Model
from glasswood.models.outcomes import actual_outcomes, outcome_column, outcome_weights


def importance(
    model: Any, held_out: Any, target: str | None = None, *, repeats: int = 5, seed: int = 0
) -> pd.DataFrame:
    """The rise in log loss or RMSE when each column is shuffled, as a mean and deviation over `repeats`, largest first.

    Give rows that the model was not trained on, with their `target`. Any fitted estimator that takes the frame will do.
    """
    own = getattr(model, "model_", model)
    frame = take_in(held_out, only=()).frame  # The model reads every column, by its own rules.
    repeats, seed = require_count("repeats", repeats, 1), require_count("seed", seed, 0, 2**64)
    if target is None and not isinstance(own, Model):
        raise GlasswoodError("Give the target's column name.")
    if isinstance(own, Model):
        own = own.without_rules
        target = target or (own.target.name if own.target.name in frame else outcome_column(own)[0])
        y = actual_outcomes(own, frame, target, [])
        weights = outcome_weights(own, frame, y, [])
        inputs = own.aligned(frame if own.panel else frame.drop(columns=target))  # A panel reads today's outcome.
    else:
        require_columns(frame, [str(target)], "the target")
        classes = tuple(map(level_text, getattr(own, "classes_", ())))
        y, weights = encode(frame[target], Column(str(target), "category" if classes else "number", classes)), None
        inputs = frame.drop(columns=target)
    if hasattr(own, "classes_"):
        _refuse_new_classes(frame[target], own)
    scored, random = ~np.isnan(y) & (True if weights is None else weights > 0), np.random.default_rng(seed)
    if not scored.any():
        raise GlasswoodError(f"No row has a value for the target {target!r}.")
    y, weights, inputs = y[scored], None if weights is None else weights[scored], inputs[scored]

    def loss(table: pd.DataFrame) -> float:
        if hasattr(own, "classes_"):
            chances = own.predict_proba(table)[np.arange(len(y)), y.astype(np.intp)]
            return float(np.average(-np.log(np.maximum(chances, SMALLEST_PROBABILITY)), weights=weights))
        return float(np.sqrt(np.average((own.predict(table) - y) ** 2, weights=weights)))

    usual, rises = loss(inputs), pd.DataFrame(0.0, pd.Index(inputs.columns, name="column"), range(repeats))
    for name in own.columns_ if isinstance(own, Model) else inputs.columns:
        shuffles = (inputs[name].array.take(random.permutation(len(inputs))) for _ in range(repeats))
        rises.loc[name] = [loss(inputs.assign(**{name: cells})) - usual for cells in shuffles]
    table = pd.DataFrame({"importance": rises.mean(axis=1), "deviation": rises.std(axis=1, ddof=0)})
    return table.sort_values("importance", ascending=False, kind="stable")


def _refuse_new_classes(values: pd.Series, model: Any) -> None:
    name, classes = str(values.name), tuple(map(level_text, model.classes_))
    if isinstance(model, Model):
        values = decoded(values.to_frame(), [Column(name, "category", classes)], model.codes)[name]
    if (is_new := encode(values, Column(name, "category", classes)) == len(classes)).any():
        odd = values.iloc[int(is_new.argmax())]
        raise GlasswoodError(f"{name!r} holds {str(odd)!r}, a class that the model does not know. Drop such rows.")
